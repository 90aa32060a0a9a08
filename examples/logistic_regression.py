"""Trains a logistic regression in the clear, and scores encrypted images with it."""

import argparse
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

import digits
import ringsmith as rs


@contextmanager
def timed(step: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    print(f"  {step:<16}{time.perf_counter() - start:8.3f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", default="auto", choices=["auto", "cpu", "cuda"])
    parser.add_argument("--transform", default="auto", choices=["auto", "ntt", "dgt"])
    parser.add_argument("--mnist", type=Path, metavar="DIR", help="holds MNIST's t10k-*.gz files")
    arguments = parser.parse_args()
    try:
        images, labels = digits.load(arguments.mnist)
    except OSError as error:
        parser.error(f"cannot read MNIST: {error}")

    print(f"Scoring {len(images):,} encrypted images of {images.shape[1]} pixels", flush=True)
    with timed("train"):
        weights, bias = digits.train(images, labels)

    @rs.circuit(x=rs.real(0, 1, shape=images.shape))
    def classify(x):
        return rs.sigmoid(x @ weights + bias)

    with timed("compile"):
        program = classify.compile(
            tolerance=1e-3, target=arguments.target, transform=arguments.transform
        )
    client = program.client
    with timed("make keys"):
        keys = client.keygen()
    with timed("encrypt"):
        encrypted_images = client.encrypt(keys.public, x=images)
    with timed("evaluate"):
        encrypted_scores = program.evaluate(keys.evaluation, encrypted_images)
    with timed("decrypt"):
        scores = client.decrypt(keys.secret, encrypted_scores)

    print("The compiler chose")
    report = program.report()
    for name in "target", "scheme", "transform", "ring_degree", "log_qp", "security", "depth":
        print(f"  {name:<16}{report[name]:>8}")

    expected = 1 / (1 + np.exp(-(images @ weights + bias)))
    print(f"Largest error     {np.abs(scores - expected).max():8.1e}, for a tolerance of 1e-3")
    encrypted, plain = (np.mean(each.argmax(axis=1) == labels) for each in (scores, expected))
    print(f"Training accuracy {encrypted:8.2%}, and {plain:.2%} in the clear")
    np.testing.assert_allclose(scores, expected, rtol=0, atol=1e-3)


if __name__ == "__main__":
    main()
