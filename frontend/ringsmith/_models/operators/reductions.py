"""Operators that work along whole axes."""

from typing import Any

import numpy as np

import ringsmith as rs

from .common import Operator, Tensor, axes_of, is_real, plain
from .shapes import flatten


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
        return function(x, **along, **({"initial": of_nothing} if 0 in x.shape else {}))

    return extreme


def _log_sum_exp(x: Tensor, **along: Any) -> Tensor:
    if isinstance(x, np.ndarray):
        return np.logaddexp.reduce(x, **along)
    # About the mean, the sum is at least the number of its terms, and so far from the pole.
    middle = x.mean(axis=along["axis"], keepdims=True)
    return np.log(np.exp(x - middle).sum(**along)) + x.mean(**along)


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
        # It then worked on all the axes from `axis` on.
        return function(flatten(x, 1 if axis is None else axis), 1).reshape(x.shape)

    return operator


def _hardmax(x: Tensor, axis: int) -> Tensor:
    chosen = np.expand_dims(np.argmax(x, axis=axis), -1) == np.arange(x.shape[axis])
    return np.moveaxis(chosen, -1, axis).astype(float)


def _cumulative_sum(x: Tensor, axis: Tensor, exclusive: int = 0, reverse: int = 0) -> Tensor:
    (along,) = axes_of(x, axis)
    sums = np.flip(np.cumsum(np.flip(x, along), along), along) if reverse else np.cumsum(x, along)
    return sums - x if exclusive else sums


def _l1(x: Tensor, **along: Any) -> Tensor:
    return abs(x).sum(**along)


def _sum_of_squares(x: Tensor, **along: Any) -> Tensor:
    return (x * x).sum(**along)


OPERATORS: dict[str, Operator] = {
    "ArgMax": _position(np.argmax),
    "ArgMin": _position(np.argmin),
    "CumSum": _cumulative_sum,
    "Hardmax": _along_axis(_hardmax),
    "LogSoftmax": _along_axis(lambda x, axis: x - _log_sum_exp(x, axis=axis, keepdims=True)),
    "ReduceL1": _reducing(_l1),
    "ReduceL2": _reducing(lambda x, **along: np.sqrt(_sum_of_squares(x, **along))),
    "ReduceLogSum": _reducing(lambda x, **along: np.log(x.sum(**along))),
    "ReduceLogSumExp": _reducing(_log_sum_exp),
    "ReduceMax": _reducing(_extreme(np.max, -np.inf)),
    "ReduceMean": _reducing(np.mean),
    "ReduceMin": _reducing(_extreme(np.min, np.inf)),
    "ReduceProd": _reducing(np.prod),
    "ReduceSum": _reducing(np.sum),
    "ReduceSumSquare": _reducing(_sum_of_squares),
    "Softmax": _along_axis(lambda x, axis: rs.softmax(x, axis=axis)),
}
