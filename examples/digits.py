"""Handwritten digits, and a model of them, for the examples that score images."""

import gzip
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression


def load(mnist: Path | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Rows of pixels in [0, 1], and labels: scikit-learn's 8 × 8 digits, or MNIST's test set."""
    if mnist is None:
        images, labels = load_digits(return_X_y=True)
        return images / 16, labels

    def read(name: str, header: int) -> np.ndarray:
        return np.frombuffer(gzip.decompress((mnist / name).read_bytes()), np.uint8, offset=header)

    images = read("t10k-images-idx3-ubyte.gz", 16).reshape(-1, 28 * 28)
    return images / 255, read("t10k-labels-idx1-ubyte.gz", 8)


def train(features: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weights and the bias of a logistic regression, in the clear."""
    model = LogisticRegression(C=1, max_iter=1000).fit(features, labels)
    return model.coef_.T, model.intercept_
