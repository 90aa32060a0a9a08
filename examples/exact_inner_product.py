"""The inner product of two encrypted vectors of 4,096 bytes: exact, with no wrap-around."""

import argparse

import numpy as np

import ringsmith as rs

vector = rs.integer(0, 255, shape=(4096,))


@rs.circuit(x=vector, y=vector)
def inner_product(x, y):
    return x @ y


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", default="auto", choices=["auto", "cpu", "cuda"])
    parser.add_argument("--scheme", default="auto", choices=["auto", "bfv", "bgv"])
    program = inner_product.compile(**vars(parser.parse_args()))

    x, y = np.random.default_rng(0).integers(0, 256, (2, 4096))
    result = program.run(x=x, y=y)
    print(f"encrypted under {program.report()['scheme']} {result}, NumPy {x @ y}")
    np.testing.assert_equal(result, x @ y)


if __name__ == "__main__":
    main()
