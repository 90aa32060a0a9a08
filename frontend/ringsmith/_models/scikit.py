"""scikit-learn's estimators, by way of skl2onnx.

The converter's graph is tried against the estimator on points of the declared range. That finds
where the two disagree, and gives the shape that the estimator's own method returns.
"""

import copy
import dataclasses
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import skl2onnx
from skl2onnx.common.data_types import FloatTensorType
from sklearn.base import is_classifier
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC, NuSVC

from .._circuit import Circuit, check_declarations
from .._columns import quoted
from .._source import blaming, refusal
from .._types import REAL, InputType
from .graph import Graph
from .reading import read
from .rewrites import simplify

_METHODS = ("predict", "predict_proba", "decision_function", "transform")
# A converter's fault shows on most points, so few will do.
_PROBES = 64
# Shares of the results' spread and size. LIBSVM stops its search for probabilities 0.005 from the
# answer, and the graph's weights are float32.
_AGREEMENT, _ROUNDING = 6e-3, 1e-6
# A probe may lie on a threshold, or between two classes.
_STRAY_PROBES = _PROBES // 8


@dataclasses.dataclass
class Estimator:
    """The function of an estimator's circuit."""

    graph: Graph
    order: list[int]
    """The declared column for each of the estimator's."""
    result: tuple[int, ...]
    """The shape of one row of the result."""
    column: int
    """Which to take, where the graph scores two classes and scikit-learn only the second."""

    def __call__(self, /, **inputs: Any) -> Any:
        (x,) = inputs.values()
        rows = x[None] if x.ndim == 1 else x
        rows = rows if self.order == sorted(self.order) else rows[:, self.order]
        names = list(self.graph.inputs)
        parts = np.split(rows, len(names), axis=1) if len(names) > 1 else [rows]
        (y,) = self.graph.run(dict(zip(names, parts, strict=True))).values()
        if not self.result and y.ndim > 1:
            y = y[:, self.column]
        return y.reshape(*x.shape[:-1], *self.result) if x.ndim > 1 or self.result else y[0]


def _steps(model: Any) -> list[Any]:
    """Those of a pipeline, or of the winner of a search."""
    if isinstance(model, Pipeline):
        return [own for _, step in model.steps for own in _steps(step)]
    return _steps(model.best_estimator_) if hasattr(model, "best_estimator_") else [model]


def _converted(model: Any, method: str, names: list[str], width: int) -> Graph:
    model = copy.deepcopy(getattr(model, "best_estimator_", model))
    steps = _steps(model)
    last, options = steps[-1], {}
    if is_classifier(model):
        # With these classes, a label is the index of the true one.
        last.classes_ = np.arange(len(last.classes_))
        if method == "decision_function" and not isinstance(last, SVC | NuSVC):
            options["raw_scores"] = True
    # A transformer that picks columns by name needs each as an input of that name.
    by_name = names and isinstance(steps[0], ColumnTransformer)
    widths = dict.fromkeys(names, 1) if by_name else {"x": width}
    types = [(name, FloatTensorType([None, count])) for name, count in widths.items()]
    proto = skl2onnx.convert_sklearn(model, initial_types=types, options={id(last): options})
    # A classifier gives its label and then its scores, and k-means its label and its distances.
    output = proto.graph.output[0 if method == "predict" else -1].name
    graph = read(proto, type(model).__name__, output)
    for node in graph.nodes:
        if node.attributes.get("norm") == "MAX":
            node.attributes["norm"] = "MAXABS"  # Unlike ONNX's, scikit-learn's takes magnitudes.
    return graph


def _probes(declared: InputType) -> np.ndarray:
    shape = _PROBES, declared.shape[-1] or 1
    low = 0 if declared.low is None else np.atleast_2d(declared.low).min(axis=0)
    high = 1 if declared.high is None else np.atleast_2d(declared.high).max(axis=0)
    random = np.random.default_rng(0)
    if declared.element == REAL:
        return random.uniform(low, high, shape)
    return random.integers(low, high, shape, endpoint=True).astype(float)


def _answers(model: Any, method: str, rows: np.ndarray, names: list[str]) -> Any:
    given: Any = rows
    if names and isinstance(_steps(model)[0], ColumnTransformer):
        import pandas  # The model was fitted on one of its frames.

        given = pandas.DataFrame(rows, columns=names)
    answers = getattr(model, method)(given)
    if method == "predict" and is_classifier(model):
        return np.argmax(np.asarray(answers)[:, None] == model.classes_, axis=1)
    return np.asarray(answers.toarray() if hasattr(answers, "toarray") else answers)


def _agrees(function: Estimator, probes: np.ndarray, expected: np.ndarray) -> bool:
    try:
        errors = np.abs(function(x=probes) - expected).reshape(_PROBES, -1).max(axis=1)
    except ValueError:  # Its results have another shape.
        return False
    allowed = _AGREEMENT * np.ptp(expected) + _ROUNDING * np.abs(expected).max()
    has_trees = any(node.operator.startswith("Tree") for node in function.graph.nodes)
    strays = _STRAY_PROBES if has_trees or expected.dtype.kind == "i" else 0
    return bool(np.sum(~(errors <= allowed)) <= strays)


def _column_order(declared: InputType, names: list[str]) -> list[int]:
    if not (names and declared.columns):
        return list(range(declared.shape[-1] or 0))
    if strays := sorted(set(names) ^ set(declared.columns)):
        raise refusal(f"the model and the declared range differ in the columns {quoted(strays)}")
    return [declared.columns.index(name) for name in names]


def circuit_of(model: Any, method: str, inputs: Mapping[str, InputType]) -> Circuit:
    title = type(model).__name__
    if method not in _METHODS:
        raise refusal(f"method is one of {', '.join(map(repr, _METHODS))}, not {method!r}")
    if not hasattr(model, "n_features_in_"):
        raise refusal(f"this {title} is no fitted estimator of scikit-learn")
    if not hasattr(model, method):
        has = [repr(name) for name in _METHODS if hasattr(model, name)]
        raise refusal(f"this {title} has no {method}; for method=, it has {', '.join(has)}")
    check_declarations(inputs)
    (keyword, declared), width = next(iter(inputs.items())), model.n_features_in_
    if len(inputs) > 1 or declared.element > REAL or declared.shape[-1:] != (width,):
        raise refusal(f"this {title} takes one input of reals, with a shape like (None, {width})")
    if len(declared.shape) > 2:
        raise refusal(f"this {title} takes rows of features, not the shape {declared.shape}")
    names = [str(name) for name in getattr(model, "feature_names_in_", ())]
    order, probes = _column_order(declared, names), _probes(declared)

    with warnings.catch_warnings():
        # The probes have no names, and the converter reads deprecated attributes.
        warnings.simplefilter("ignore")
        try:
            expected = _answers(model, method, probes[:, order], names)
        except ValueError as error:
            raise refusal(f"this {title} fails on the declared range: {error}") from error
        try:
            graph = _converted(model, method, names, width)
        except (RuntimeError, ValueError, TypeError, AttributeError, NameError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise refusal(f"skl2onnx cannot convert this {title}: {cause}") from error
    simplify(graph)
    # LIBSVM's scores have the other sign.
    column = 0 if isinstance(_steps(model)[-1], SVC | NuSVC) else -1
    function = Estimator(graph, order, expected.shape[1:], column)
    if not _agrees(function, probes, expected):
        raise refusal(f"skl2onnx's graph of this {title} does not compute its {method}")
    with blaming(graph.at):
        declared = dataclasses.replace(declared, columns=declared.columns or tuple(names))
        return Circuit(function, {keyword: declared})
