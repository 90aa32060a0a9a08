"""ONNX-ML, but for its trees: scalers, linear models and support vector machines."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

import ringsmith as rs

from ..._source import refusal
from ..._trace.array import Array
from .common import Operator, Tensor, choice
from .reductions import lp_normalization, unit
from .shapes import flatten, gather

Floats = Sequence[float]

# Three votes of six are a tie, though in float32 three sixths are over a half.
_ROUNDING = 2**-23


def rows_of(x: Tensor) -> Tensor:
    """[row, feature], as reals."""
    return (x[None] if x.ndim == 1 else x).astype(float)


def transformed(scores: Tensor, post_transform: str) -> Tensor:
    functions = {"NONE": lambda x: x, "LOGISTIC": rs.sigmoid, "SOFTMAX": rs.softmax}
    return choice("post_transform", post_transform, functions)(scores)


def _labels(classes: Any, index: Tensor) -> Tensor:
    """A circuit returns numbers, so the index stands for a label that is a string."""
    classes = np.asarray(classes)
    if classes.dtype.kind in "OU" or np.array_equal(classes, np.arange(len(classes))):
        return index
    return gather(classes, index)


def classified(scores: Tensor, classes: Any, post_transform: str, middle: float = 0.0) -> Tensor:
    """The label and the scores. One score stands for two classes, which meet at `middle`.

    No transform changes the order of the scores, so the label does without it.
    """
    if scores.shape[1] > 1 or len(classes) != 2:
        return (
            lambda: _labels(classes, np.argmax(scores, axis=1)),
            lambda: transformed(scores, post_transform),
        )

    def both() -> Tensor:
        if post_transform == "LOGISTIC":
            return rs.sigmoid(scores) * [-1, 1] + [1, 0]
        return transformed(scores * [-1, 1] + [2 * middle, 0], post_transform)

    def label() -> Tensor:
        return _labels(classes, (scores[:, 0] > middle * (1 + _ROUNDING)).astype(np.int64))

    return label, both


def _linear(x: Tensor, coefficients: Floats, intercepts: Floats) -> Tensor:
    x = rows_of(x)
    return x @ np.reshape(coefficients, (-1, x.shape[1])).T + np.array(intercepts or 0.0)


def _linear_classifier(
    x: Tensor,
    coefficients: Floats,
    intercepts: Floats = (),
    classlabels_ints: Sequence[int] = (),
    classlabels_strings: Sequence[str] = (),
    multi_class: int = 0,
    post_transform: str = "NONE",
) -> Tensor:
    scores = _linear(x, coefficients, intercepts)
    return classified(scores, classlabels_ints or classlabels_strings, post_transform)


def _linear_regressor(
    x: Tensor,
    coefficients: Floats,
    intercepts: Floats = (),
    targets: int = 1,
    post_transform: str = "NONE",
) -> Tensor:
    return transformed(_linear(x, coefficients, intercepts), post_transform)


def _kernel_sums(
    x: Tensor,
    weights: Tensor,
    support_vectors: Floats,
    kernel_type: str = "LINEAR",
    kernel_params: Floats = (0, 0, 0),
) -> Tensor:
    """kernel(x, vectors) @ weights."""
    x = rows_of(x)
    vectors = np.reshape(support_vectors, (-1, x.shape[1]))
    gamma, shift, degree = kernel_params
    if kernel_type == "LINEAR":
        return x @ (vectors.T @ weights)
    kernels = {
        "POLY": lambda: (x @ (gamma * vectors.T) + shift) ** degree,
        # x·x - 2 x·v + v·v takes fewer products, but its proved range reaches far below 0.
        "RBF": lambda: np.exp(-gamma * np.square(x[:, None] - vectors).sum(axis=2)),
        "SIGMOID": lambda: np.tanh(x @ (gamma * vectors.T) + shift),
    }
    return choice("kernel_type", kernel_type, kernels)() @ weights


def _svm_regressor(
    x: Tensor,
    coefficients: Floats,
    rho: Floats,
    n_supports: int = 0,
    one_class: int = 0,
    post_transform: str = "NONE",
    **kernel: Any,
) -> Tensor:
    if n_supports:
        y = _kernel_sums(x, np.array(coefficients)[:, None], **kernel) + rho[0]
    else:
        y = _linear(x, coefficients, rho)
    return transformed(2.0 * (y > 0) - 1 if one_class else y, post_transform)


def _svm_classifier(
    x: Tensor,
    coefficients: Floats,
    rho: Floats,
    vectors_per_class: Sequence[int],
    classlabels_ints: Sequence[int] = (),
    classlabels_strings: Sequence[str] = (),
    prob_a: Floats = (),
    prob_b: Floats = (),
    post_transform: str = "NONE",
    **kernel: Any,
) -> Tensor:
    """As in LIBSVM, each pair of classes has a machine, whose positive scores vote for the first.

    The machine of i < j weighs the vectors of i by row j - 1 of the coefficients, and those of j by
    row i.
    """
    count, classes = len(vectors_per_class), classlabels_ints or classlabels_strings
    first, second = np.array(list(itertools.combinations(range(count), 2))).T
    owner = np.repeat(np.arange(count), vectors_per_class)[:, None]
    table = np.reshape(coefficients, (count - 1, -1)).T
    weights = table[:, second - 1] * (owner == first) + table[:, first] * (owner == second)
    scores = _kernel_sums(x, weights, **kernel) + np.array(rho)

    def label() -> Tensor:
        if count == 2:
            return _labels(classes, (scores[:, 0] <= 0).astype(np.int64))
        ballots = np.eye(count, dtype=int)
        votes = (scores > 0) @ (ballots[first] - ballots[second]) + ballots[second].sum(axis=0)
        return _labels(classes, np.argmax(votes, axis=1))

    def confidence() -> Tensor:
        if not prob_a:
            return transformed(scores * [-1, 1] if count == 2 else scores, post_transform)
        if count > 2:
            raise refusal(
                "LIBSVM finds the probabilities of several classes by a loop of no fixed length",
                "take the decision function, or calibrate it as CalibratedClassifierCV does",
            )
        platt = rs.sigmoid(scores * prob_a[0] + prob_b[0])
        return transformed(platt * [-1, 1] + [1, 0], post_transform)

    return label, confidence


def _normalizer(x: Tensor, norm: str = "MAX") -> Tensor:
    if norm in ("MAX", "MAXABS"):
        return unit(x, (x if norm == "MAX" else abs(x)).max(axis=-1, keepdims=True))
    return lp_normalization(x, p=choice("norm", norm, {"L1": 1, "L2": 2}))


def _features(x: Tensor, indices: Tensor) -> Tensor:
    indices = indices.reshape(-1)
    if x.ndim > 1:
        return gather(x, indices, -1)
    # skl2onnx turns the index of each row's class into its label in this way.
    is_table = isinstance(indices, Array) and not isinstance(x, Array)
    return (_labels if is_table else gather)(x, indices)[None]


def _imputer(
    x: Tensor,
    imputed_value_floats: Floats = (),
    imputed_value_int64s: Sequence[int] = (),
    replaced_value_float: float = 0.0,
    replaced_value_int64: int = 0,
) -> Tensor:
    replaced = replaced_value_float if imputed_value_floats else replaced_value_int64
    if np.isnan(replaced) and isinstance(x, Array):
        return x  # No input is NaN.
    missing = np.isnan(x) if np.isnan(replaced) else x == replaced
    return np.where(missing, np.array(imputed_value_floats or imputed_value_int64s), x)


def _vectorizer(*parts: Tensor, inputdimensions: Sequence[int]) -> Tensor:
    pairs = zip((flatten(rows_of(x)) for x in parts), inputdimensions, strict=True)
    return np.hstack([np.pad(x[:, :n], [(0, 0), (0, max(n - x.shape[1], 0))]) for x, n in pairs])


OPERATORS: dict[str, Operator] = {
    "ArrayFeatureExtractor": _features,
    "Binarizer": lambda x, threshold=0.0: (x > threshold).astype(x.dtype),
    "FeatureVectorizer": _vectorizer,
    "Imputer": _imputer,
    "LinearClassifier": _linear_classifier,
    "LinearRegressor": _linear_regressor,
    "Normalizer": _normalizer,
    "Scaler": lambda x, offset=0.0, scale=1.0: (x - np.array(offset)) * np.array(scale),
    "SVMClassifier": _svm_classifier,
    "SVMRegressor": _svm_regressor,
    # A circuit returns arrays, so the scores stay one, in the order of the labels.
    "ZipMap": lambda scores, **labels: scores,
}
