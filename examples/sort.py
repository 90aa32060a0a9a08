"""A sort of 128 encrypted reals, some of which are equal or nearly so."""

import argparse

import numpy as np

import ringsmith as rs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", default="auto", choices=["auto", "cpu", "cuda"])
    parser.add_argument("--count", type=int, help="128 under --target cuda, and else 4")
    arguments = parser.parse_args()
    count = arguments.count or (128 if arguments.target == "cuda" else 4)

    @rs.circuit(x=rs.real(0, 1, shape=count))
    def in_order(x):
        return np.sort(x)

    x = np.random.default_rng(0).random(count)
    x[1::4], x[2::4] = x[::4], x[::4] * (1 - 1e-4)
    program = in_order.compile(tolerance=0.01, target=arguments.target)
    result = program.run(x=x)
    print(f"{count} reals, {program.report()['bootstraps']} bootstraps:", result.round(3))
    np.testing.assert_allclose(result, np.sort(x), rtol=0, atol=0.01)


if __name__ == "__main__":
    main()
