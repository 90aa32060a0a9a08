"""A small convolutional network on encrypted digits: two convolutions, each squared, then a layer.

The filters are random and only the last layer is trained, which keeps the example short.
"""

import argparse

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import digits
import ringsmith as rs

rng = np.random.default_rng(0)
first = rng.normal(size=(3, 1, 3, 3)) / 3  # (out, in, height, width)
second = rng.normal(size=(4, 3, 3, 3)) / 5


def convolve(x, filters):
    windows = sliding_window_view(x, filters.shape[2:], axis=(2, 3))
    return np.einsum("ncyxij,ocij->noyx", windows, filters)


def features(images):
    hidden = convolve(images, first) ** 2
    return (convolve(hidden, second) ** 2).reshape(len(images), -1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", default="auto", choices=["auto", "cpu", "cuda"])
    images, labels = digits.load()
    images = images.reshape(-1, 1, 8, 8)
    weights, bias = digits.train(features(images[:1000]), labels[:1000])
    images, labels = images[1000:], labels[1000:]

    @rs.circuit(x=rs.real(0, 1, shape=images.shape))
    def network(x):
        return features(x) @ weights + bias

    logits = network.compile(tolerance=1e-2, target=parser.parse_args().target).run(x=images)
    expected = features(images) @ weights + bias
    print(f"accuracy {np.mean(logits.argmax(axis=1) == labels):.1%} on {len(images)} unseen images")
    print(f"largest error {np.abs(logits - expected).max():.1e}")
    np.testing.assert_allclose(logits, expected, rtol=0, atol=1e-2)


if __name__ == "__main__":
    main()
