"""The sigmoid of encrypted values: by its Taylor polynomial, and fitted to the tolerance.

The Taylor polynomial of degree 7 serves only near zero. The fit serves any declared range.
"""

import argparse

import numpy as np

import ringsmith as rs


@rs.circuit(x=rs.real(-1.5, 1.5, shape=(7,)))
def sigmoids(x):
    return {"taylor": rs.sigmoid(x, taylor=7), "fitted": rs.sigmoid(x)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", default="auto", choices=["auto", "cpu", "cuda"])
    program = sigmoids.compile(tolerance=1e-5, target=parser.parse_args().target)

    x = np.linspace(-1.5, 1.5, 7)
    result = program.run(x=x)
    exact = 1 / (1 + np.exp(-x))
    for name, values in {"x": x, **result, "exact": exact}.items():
        print(f"{name:>6}", *(f"{value:8.5f}" for value in values))

    series = 1 / 2 + x / 4 - x**3 / 48 + x**5 / 480 - 17 * x**7 / 80640
    np.testing.assert_allclose(result["taylor"], series, rtol=0, atol=1e-5)
    np.testing.assert_allclose(result["fitted"], exact, rtol=0, atol=1e-5)


if __name__ == "__main__":
    main()
