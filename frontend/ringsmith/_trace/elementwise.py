"""Calls a user's function on many points, and checks that each value depends on its point alone.

The check calls it again on the same points, shuffled and one at a time. A softmax gives 1 for any
single point, `np.sort` and `np.cumsum` follow the order, and a random function never repeats.
"""

import contextlib
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._source import refusal
from .._types import Shape
from ..errors import CompileError
from .array import Function

Reals = NDArray[np.float64]

# Places in [0, 1) in no order. Their number is prime, and so hardly the length of an array that
# the function itself holds.
_SCATTERED = np.arange(1, 212) ** 2 * np.pi % 1
# Vector instructions and BLAS round a value by its place in the array. These bound that: as a share
# of the span of the values, and in units of their last place.
_SPAN_SHARE, _LAST_PLACES = 1e-9, 256


def _not_elementwise() -> CompileError:
    return refusal(
        "this function is not elementwise: its value at a point depends on more than that point",
        "rs.approximate fits a function of one number; write sums and moves in the circuit itself",
        "if the function is meant for single numbers, wrap it in np.vectorize",
    )


def _on_array(function: Function, points: Reals) -> NDArray[Any] | None:
    """None if the function takes no such array."""
    try:
        return np.asarray(function(points.copy()))
    except (TypeError, ValueError):
        return None


def _changes_shape(function: Function, line: Reals) -> bool:
    """As `np.mean` and `np.diff` do. A constant function may give one number for all."""
    found = _on_array(function, line)
    if found is None or found.shape == line.shape:
        return False
    return found.size > 1 or any(function(point) != found for point in line.tolist())


def _values(function: Function, points: Reals) -> Reals:
    """The function may take whole arrays, or only one number at a time."""
    values = _on_array(function, points)
    if values is not None and values.shape != points.shape:
        # It may take single numbers, and have fitted this shape by chance.
        if _changes_shape(function, np.resize(points, len(_SCATTERED))):
            raise _not_elementwise()
        values = None
    if values is None:
        values = np.array([function(point) for point in points.ravel().tolist()])
        if values.size != points.size:
            raise _not_elementwise()
    return values.reshape(points.shape).astype(np.float64, order="C", casting="same_kind")


def values_or_nan(function: Function, points: Reals) -> Reals:
    """NaN stands where the function has no real value."""
    try:
        with np.errstate(all="ignore"):
            return _values(function, points)
    except (ArithmeticError, TypeError, ValueError):
        if not points.ndim:
            return np.array(np.nan)
        return np.array([values_or_nan(function, np.array(point)) for point in points])


def _small(shape: Shape) -> list[int]:
    """A shape of few elements, whose extents are equal where those of `shape` are."""
    distinct = list(dict.fromkeys([1, *shape]))
    return [1 + distinct.index(extent) for extent in shape]


def check(function: Function, points: Reals, values: Reals, shapes: Iterable[Shape] = ()) -> None:
    """Refuses a function that gives other `values` in other company, or in these `shapes`."""
    if isinstance(function, np.ufunc) or not (finite := np.isfinite(values)).any():
        return
    points, values = points[finite], values[finite]
    if points.min() == points.max():
        # Equal points would not tell `x - x.mean()` from 0.
        nearby = points[:1] + (1 + abs(points[:1])) / 1024
        points = np.append(points[0], nearby)
        values = np.append(values[0], _attempt(function, nearby))
    picks = (_SCATTERED * len(points)).astype(int)
    few = np.array([points.argmin(), points.argmax(), *picks[:2]])
    trials = [few]  # For a function of single numbers, which can only be random.
    with np.errstate(all="ignore"), contextlib.suppress(Exception):
        if _on_array(function, points[picks]) is not None:
            trials = [picks, *few[:, None]]
            trials += [np.resize(picks, _small(shape)) for shape in shapes if len(shape) > 1]

    with np.errstate(over="ignore"):
        precision = np.float32 if (values.astype(np.float32) == values).all() else np.float64
    low, high = np.nanmin(values), np.nanmax(values)
    last_place = float(np.finfo(precision).eps) * max(-low, high)
    allowed = _SPAN_SHARE * (high - low) + _LAST_PLACES * last_place
    for trial in trials:
        if (np.abs(_attempt(function, points[trial]) - values[trial]) > allowed).any():
            raise _not_elementwise()


def _attempt(function: Function, points: Reals) -> Reals:
    """All NaN if the function fails, as it may on points or shapes that it was not meant for."""
    try:
        with np.errstate(all="ignore"):
            return _values(function, points)
    except CompileError:
        raise
    except Exception:
        return np.full(points.shape, np.nan)


def sample(function: Function, points: Reals, checked: bool) -> Reals:
    """A real function of each element. Ringsmith's own need not be `checked`."""
    values = _values(function, points)
    if checked:
        check(function, points, values)
    return values
