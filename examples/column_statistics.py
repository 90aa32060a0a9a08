"""The means, variances and correlations of the columns of an encrypted table."""

import argparse

import numpy as np
from sklearn.datasets import load_iris

import ringsmith as rs


# Each column has its own range: the lengths and widths of sepals and petals, in centimetres.
@rs.circuit(table=rs.real([4, 2, 1, 0], [8, 5, 7, 3], shape=(150, 4)))
def describe(table):
    mean, variance = table.mean(axis=0), table.var(axis=0)
    centred = table - mean
    covariance = centred.T @ centred / len(table)
    # A constant column has no correlation, so the division needs a promise that there is none.
    scale = rs.approximate(lambda value: value**-0.5, rs.assume(variance, 0.15, 4))
    correlation = covariance * (scale[:, None] * scale[None, :])
    return {"mean": mean, "variance": variance, "correlation": correlation}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", default="auto", choices=["auto", "cpu", "cuda"])
    program = describe.compile(tolerance=1e-3, target=parser.parse_args().target)

    table = load_iris().data
    result = program.run(table=table)
    expected = {
        "mean": table.mean(axis=0),
        "variance": table.var(axis=0),
        "correlation": np.corrcoef(table.T),
    }
    for name, values in result.items():
        print(name, values.round(3), sep="\n")
        np.testing.assert_allclose(values, expected[name], rtol=0, atol=1e-3)


if __name__ == "__main__":
    main()
