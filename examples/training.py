"""Three steps of gradient descent for a logistic regression, on encrypted features and labels."""

import argparse

import numpy as np
from sklearn.datasets import load_iris

import ringsmith as rs

STEPS, RATE = 3, 1.0


def descend(x, y, sigmoid):
    weights = np.zeros(x.shape[1])
    for _ in range(STEPS):
        weights = weights - (RATE / len(x)) * ((sigmoid(x @ weights) - y) @ x)
    return weights


@rs.circuit(x=rs.real(-1, 1, shape=(100, 4)), y=rs.real(0, 1, shape=(100,)))
def train(x, y):
    return descend(x, y, rs.sigmoid)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", default="auto", choices=["auto", "cpu", "cuda"])
    program = train.compile(tolerance=1e-2, target=parser.parse_args().target)

    # Two species of iris, with each feature centred and scaled into [-1, 1].
    x, y = (part[50:] for part in load_iris(return_X_y=True))
    x, y = x - x.mean(axis=0), y - 1
    x /= np.abs(x).max(axis=0)

    weights = program.run(x=x, y=y)
    print(f"weights {weights.round(3)}, accuracy {np.mean((x @ weights > 0) == y):.0%}")
    expected = descend(x, y, lambda z: 1 / (1 + np.exp(-z)))
    np.testing.assert_allclose(weights, expected, rtol=0, atol=1e-2)


if __name__ == "__main__":
    main()
