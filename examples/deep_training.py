"""Logistic regression by many steps of gradient descent, on encrypted features and labels.

In the worst case each step would multiply the errors of those before, so no proof helps. Other
resamples of the data show the ranges, and how little errors really grow. Decryption checks that
the weights were found within those ranges.
"""

import argparse

import numpy as np
from sklearn.datasets import load_breast_cancer

import ringsmith as rs


def descend(x, y, steps, sigmoid, repeat):
    def step(weights):
        return weights - (sigmoid(x @ weights) - y) @ x / len(x)

    return repeat(steps, step, np.zeros(x.shape[1]))


def python_loop(count, step, state):
    for _ in range(count):
        state = step(state)
    return state


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", default="auto", choices=["auto", "cpu", "cuda"])
    parser.add_argument("--steps", type=int, help="100 under --target cuda, and else 2")
    arguments = parser.parse_args()
    steps = arguments.steps or (100 if arguments.target == "cuda" else 2)

    x, y = load_breast_cancer(return_X_y=True)
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    resamples = np.random.default_rng(0).integers(len(x), size=(20, len(x)))

    @rs.circuit(x=rs.real(-13, 13, shape=x.shape), y=rs.real(0, 1, shape=y.shape))
    def train(x, y):
        return descend(x, y, steps, rs.sigmoid, rs.repeat)

    samples = [{"x": x[rows], "y": y[rows]} for rows in resamples]
    program = train.compile(samples=samples, tolerance=0.01, target=arguments.target)
    weights = program.run(x=x, y=y)
    accuracy, report = np.mean((x @ weights > 0) == y), program.report()
    print(f"{steps} steps, {report['bootstraps']} bootstraps: accuracy {accuracy:.1%}")
    expected = descend(x, y, steps, lambda z: 1 / (1 + np.exp(-z)), python_loop)
    np.testing.assert_allclose(weights, expected, rtol=0, atol=0.01)


if __name__ == "__main__":
    main()
