"""The inner product of two encrypted vectors of reals."""

import argparse

import numpy as np

import ringsmith as rs

vector = rs.real(-1, 1, shape=(1000,))


@rs.circuit(x=vector, y=vector)
def inner_product(x, y):
    return x @ y


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", default="auto", choices=["auto", "cpu", "cuda"])
    program = inner_product.compile(tolerance=1e-4, target=parser.parse_args().target)

    x, y = np.random.default_rng(0).uniform(-1, 1, (2, 1000))
    result = program.run(x=x, y=y)
    print(f"encrypted {result:.6f}, NumPy {x @ y:.6f}")
    np.testing.assert_allclose(result, x @ y, rtol=0, atol=1e-4)


if __name__ == "__main__":
    main()
