"""Eight ways to score images: two layouts, the model plain or encrypted, a sigmoid or none.

Under "direct" the pixels of an image lie in the slots of a ciphertext, which suits a few images.
Under "transposed" one pixel of every image does, which suits many.
"""

import argparse
import itertools
from pathlib import Path

import numpy as np

import digits
import ringsmith as rs


def make_circuit(images, weights, bias, *, encrypt_model: bool, sigmoid: bool):
    """A circuit, and the inputs for it."""

    def score(x, w=weights, b=bias):
        return rs.sigmoid(x @ w + b) if sigmoid else x @ w + b

    pixels = rs.real(0, 1, shape=images.shape)
    if not encrypt_model:
        return rs.circuit(x=pixels)(lambda x: score(x)), {"x": images}

    # The ranges of an encrypted model are public, so they are rounded up.
    w, b = (
        rs.real(-np.floor(abs(part)) - 1, np.floor(abs(part)) + 1, shape=part.shape)
        for part in (weights, bias)
    )
    return rs.circuit(x=pixels, w=w, b=b)(score), {"x": images, "w": weights, "b": bias}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", default="auto", choices=["auto", "cpu", "cuda"])
    parser.add_argument("--mnist", type=Path, metavar="DIR", help="holds MNIST's t10k-*.gz files")
    parser.add_argument("--images", type=int, default=8, help="how many to score")
    arguments = parser.parse_args()
    images, labels = digits.load(arguments.mnist)
    weights, bias = digits.train(images, labels)
    images = images[: arguments.images]
    logits = images @ weights + bias

    print("layout      model      output   degree  log QP  rotations  evaluate     error")
    cases = itertools.product(
        ["direct", "transposed"], ["plain", "encrypted"], ["logits", "sigmoid"]
    )
    for layout, model, output in cases:
        circuit, inputs = make_circuit(
            images, weights, bias, encrypt_model=model == "encrypted", sigmoid=output == "sigmoid"
        )
        program = circuit.compile(tolerance=1e-3, layout=layout, target=arguments.target)
        result = program.run(**inputs)
        expected = 1 / (1 + np.exp(-logits)) if output == "sigmoid" else logits

        report, seconds = program.report(), program.benchmark(repeats=1)["evaluate_seconds"]
        print(
            f"{layout:<12}{model:<11}{output:<8}{report['ring_degree']:7}{report['log_qp']:8.0f}"
            f"{report['rotations']:11}{seconds:8.4f} s{np.abs(result - expected).max():10.1e}",
            flush=True,
        )
        np.testing.assert_allclose(result, expected, rtol=0, atol=1e-3)


if __name__ == "__main__":
    main()
