"""Operators that work along whole axes."""

from typing import Any

import numpy as np

import ringsmith as rs

from ..._trace.array import Array
from ..._trace.normalizations import softplus
from ..._trace.reductions import fold
from .common import Operator, Tensor, axes_of, choice, is_real, plain


def _reducing(function: Operator) -> Operator:
    def operator(
        x: Tensor, axes: Any = None, keepdims: int = 1, noop_with_empty_axes: int = 0
    ) -> Tensor:
        axes = plain(axes, "axes") or ([] if noop_with_empty_axes else range(x.ndim))
        result = function(x, axis=axes_of(x, axes), keepdims=bool(keepdims))
        # ONNX rounds the mean of integers. A traced real refuses that.
        return result.astype(np.int64) if is_real(result) and not is_real(x) else result

    return operator


def _extreme(function: Operator, of_nothing: float) -> Operator:
    def extreme(x: Tensor, **along: Any) -> Tensor:
        if 0 in x.shape:
            along["initial"] = of_nothing > 0 if x.dtype == bool else of_nothing
        return function(x, **along)

    return extreme


def _log_sum_exp(x: Tensor, **along: Any) -> Tensor:
    """By pairs, since the exponentials themselves span more than a fit can."""
    if not isinstance(x, Array):
        return np.logaddexp.reduce(x, **along)
    return fold(lambda a, b: b + rs.approximate(softplus, a - b), x, **along)


def _position(function: Operator) -> Operator:
    def operator(x: Tensor, axis: int = 0, keepdims: int = 1, select_last_index: int = 0) -> Tensor:
        if select_last_index:
            return x.shape[axis] - 1 - operator(np.flip(x, axis), axis, keepdims)
        found = function(x, axis=axis)
        return np.expand_dims(found, axis) if keepdims else found

    return operator


def _along_axis(function: Operator) -> Operator:
    def operator(x: Tensor, axis: int | None = None, *, opset: int) -> Tensor:
        if opset >= 13:
            return function(x, -1 if axis is None else axis)
        # In these opsets it works on all the axes from `axis` on.
        return function(x.reshape(*x.shape[: 1 if axis is None else axis], -1), -1).reshape(x.shape)

    return operator


def one_hot_maximum(x: Tensor, axis: int) -> Tensor:
    chosen = np.expand_dims(np.argmax(x, axis=axis), -1) == np.arange(x.shape[axis])
    return np.moveaxis(chosen, -1, axis)


def _cumulative_sum(x: Tensor, axis: Tensor, exclusive: int = 0, reverse: int = 0) -> Tensor:
    (along,) = axes_of(x, axis)
    sums = np.flip(np.cumsum(np.flip(x, along), along), along) if reverse else np.cumsum(x, along)
    return sums - x if exclusive else sums


def _l1(x: Tensor, **along: Any) -> Tensor:
    return abs(x).sum(**along)


def _sum_of_squares(x: Tensor, **along: Any) -> Tensor:
    return (x * x).sum(**along)


def _l2(x: Tensor, **along: Any) -> Tensor:
    return np.sqrt(_sum_of_squares(x, **along))


def unit(x: Tensor, size: Tensor) -> Tensor:
    """x / size. Zeros stay as they are, but in a circuit a range that holds the pole is refused."""
    return x / (size + np.finfo(float).tiny)


def lp_normalization(x: Tensor, axis: int = -1, p: int = 2) -> Tensor:
    return unit(x, choice("p", p, {1: _l1, 2: _l2})(x, axis=axis, keepdims=True))


OPERATORS: dict[str, Operator] = {
    "ArgMax": _position(np.argmax),
    "ArgMin": _position(np.argmin),
    "CumSum": _cumulative_sum,
    "Hardmax": _along_axis(lambda x, axis: one_hot_maximum(x, axis).astype(float)),
    "LogSoftmax": _along_axis(lambda x, axis: x - _log_sum_exp(x, axis=axis, keepdims=True)),
    "LpNormalization": lp_normalization,
    "ReduceL1": _reducing(_l1),
    "ReduceL2": _reducing(_l2),
    "ReduceLogSum": _reducing(lambda x, **along: np.log(x.sum(**along))),
    "ReduceLogSumExp": _reducing(_log_sum_exp),
    "ReduceMax": _reducing(_extreme(np.max, -np.inf)),
    "ReduceMean": _reducing(np.mean),
    "ReduceMin": _reducing(_extreme(np.min, np.inf)),
    "ReduceProd": _reducing(np.prod),
    "ReduceSum": _reducing(np.sum),
    "ReduceSumSquare": _reducing(_sum_of_squares),
    "Softmax": _along_axis(rs.softmax),
}
