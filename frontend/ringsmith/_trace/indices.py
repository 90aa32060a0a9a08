"""Writes and counts at traced indices. Every place takes part, times whether it is the one."""

from typing import Any

import numpy as np

from .._limits import CONSTANT
from .._source import refusal
from .._types import INTEGER, is_whole
from . import views, writes
from .arguments import recipe
from .array import Array
from .operands import constant, element_of, extent_of, holds_traced, index_operand, inexact, operand
from .ordering.notes import among
from .spelling import UNIT


def _marks(given: Any, count: int, wraps: bool = True) -> Any:
    """On a new last axis, a bit for each of `count` places. Indices under 0 count if it `wraps`."""
    index = index_operand(given)
    least, places = -count * wraps, np.arange(count)
    if isinstance(index, Array):
        index = among(index + 0, constant([least, count - 1]), index=UNIT)
    else:
        CONSTANT.check(index.size * count)
        if not least <= index.min() <= index.max() < count:
            raise refusal(f"an index here is outside [{least}, {count - 1}]")
    marks = index[..., None] == places
    return marks ^ (index[..., None] == places - count) if wraps else marks


def assign(x: Any, key: Any, value: Any) -> None:
    """`x[key] = value`, for a key with single traced indices."""
    parts = key if isinstance(key, tuple) else (key,)
    if not all(is_whole(k) or isinstance(k, slice) or getattr(k, "ndim", 1) == 0 for k in parts):
        raise refusal(
            "a write takes single traced indices, beside integers and slices",
            "write np.add.at(y, indices, values), or `labels[:, None] == np.arange(k)` for one-hot",
        )
    view = x[tuple(slice(None) if isinstance(k, Array) else k for k in parts)]
    kept = [k for k in parts if isinstance(k, Array | slice)]
    axes = [axis for axis, k in enumerate(kept) if isinstance(k, Array)]
    chosen = True
    for axis in axes:
        marks = _marks(kept[axis], view.extent(axis))
        chosen = chosen & marks[(..., *[None] * (view.ndim - 1 - axis))]
    value = operand(value)
    if view.ndim == len(axes):
        writes.check_single(value)
    value = value[(*[None] * (view.ndim - len(axes) - value.ndim), ...)]
    view[...] = np.where(chosen, np.expand_dims(value, axes), view)


def add_at(a: Any, key: Any, b: Any) -> None:
    """Unlike `a[key] += b`, it counts an index as often as it stands there."""
    writes.check_traced(a)
    if isinstance(key, tuple | slice) or (element_of(index := operand(key)) < INTEGER):
        raise refusal("`at` takes integer indices into the first axis", "index a view or a reshape")
    values = np.broadcast_to(operand(b), index.shape + a.shape[1:])
    axes = [*range(index.ndim)]
    a[...] = a + np.tensordot(_marks(index, a.extent(0)) + 0, values, (axes, axes))


def take_along_axis(arr: Any, indices: Any, axis: int | None = -1) -> Any:
    if not holds_traced(indices):
        return views.moving(np.take_along_axis)(arr, indices, axis=axis)
    arr, indices = operand(arr), operand(indices)
    arr, axis = (np.ravel(arr), 0) if axis is None else (arr, axis)
    if arr.ndim != indices.ndim:
        raise refusal("the array and its indices must have equally many axes")
    line = np.moveaxis(arr, axis, -1)[..., None, :]
    count = extent_of(line, -1)
    picked = among((_marks(np.moveaxis(indices, axis, -1), count) * line).sum(axis=-1), arr)
    return np.moveaxis(picked > 0 if element_of(arr) < INTEGER else picked, -1, axis).copied()


@recipe(np.choose)
def _choose(a: Any, choices: Any) -> Any:
    marks = _marks(a, len(choices), wraps=False)
    return np.select([marks[..., k] for k in range(len(choices))], list(choices))


@recipe(np.bincount, prototype=lambda x, /, weights=None, minlength=0: ...)
def _bincount(x: Any, weights: Any = None, minlength: int = 0) -> Any:
    if (x := operand(x)).ndim != 1 or (isinstance(x, Array) and minlength < 1):
        raise refusal(
            "np.bincount takes a vector, and a `minlength` if that is traced",
            "the result has that length, so it must be above every value",
        )
    count = minlength if isinstance(x, Array) else max(minlength, int(x.max()) + 1)
    marks = _marks(x, count, wraps=False)
    return marks.sum(axis=0) if weights is None else inexact(weights) @ marks
