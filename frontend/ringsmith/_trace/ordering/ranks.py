"""The greatest element, the sorted order, and the places of both.

Comparing all pairs at once has the depth of one comparison, and suits integers and short lines.
But a comparison of reals that nearly tie is undecided, while their maximum is not. So the values of
reals come from maxima alone, and their indices come with a check.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import NDArray

from ..._source import refusal
from ..._types import BIT, INTEGER, REAL
from .. import reductions
from ..array import Array, remembered
from ..cuts import Use
from ..operands import constant, stored
from ..reductions import Axes, in_line, reduced_axes, with_kept_axes
from .notes import among, as_a_whole, within
from .pairs import equal, greater, maximum, ordered_element

# The pairs of this many fill half a ciphertext.
_MOST_BY_PAIRS = 128
# Of reals, whose errors add up over all pairs, fewer are worth it.
_MOST_REALS_BY_PAIRS = 32


def _precedes(line: Any, descending: bool) -> Any:
    """At [..., i, j], whether a stable sort leaves element i no later than element j."""
    i, j = np.indices(2 * [line.extent(-1)])
    earlier, later = line[..., np.minimum(i, j)], line[..., np.maximum(i, j)]
    return (greater(later, earlier) if descending else greater(earlier, later)) ^ (i <= j)


def _places(line: Any) -> Any:
    """At [..., k, i], whether element i is the k-th least."""
    count = line.extent(-1)
    ranks = count - _precedes(line, descending=False).sum(axis=-1)
    return equal(within(ranks, 0, count - 1)[..., None, :], np.arange(count)[:, None])


def _goes_by_pairs(line: Any) -> bool:
    return bool(line.element <= INTEGER and 2 < line.extent(-1) <= _MOST_BY_PAIRS)


def _extreme(line: Any, descending: bool) -> Any:
    if _goes_by_pairs(line):
        return among((_precedes(line, descending).all(axis=-1) * line).sum(axis=-1), line)
    if descending:
        return reductions.fold(maximum, line, -1)
    return -reductions.fold(maximum, -line, -1)


def extreme(x: Array, axis: Axes, keepdims: bool, descending: bool) -> Any:
    if ordered_element(x) == BIT:
        return (reductions.any_bits if descending else reductions.all_bits)(x, axis, keepdims)
    axes, _ = reduced_axes(x, axis)
    with as_a_whole(x) as own:
        result = with_kept_axes(_extreme(in_line(own, axis), descending), axes, keepdims)
    return remembered(result, "max" if descending else "min", x, axes)


def _index(marks: Any, is_real: bool, most: int | None = None) -> Any:
    """The place of the one mark along the last axis. Undecided ones add up to `most` at most.

    The doubt is 0 only if one mark is 1 and the rest are 0. It moves the index by under twice the
    count times itself, and may pass its limit by half unnoticed: that is 0.21 in all.
    """
    count = marks.extent(-1)
    if is_real:
        weights = marks * 1.0
        lacking = 1 - within(weights.sum(axis=-1), 0.0, float(most or count))
        doubt = (weights * (1 - weights)).sum(axis=-1) + lacking * lacking
        doubt = np.moveaxis(doubt, doubt.shape.index(None), 0) if None in doubt.shape else doubt
        marks.engine.require_decided(doubt, 0.07 / count)
    return within(marks @ np.arange(count), 0, count - 1)


def place_of_extreme(x: Array, axis: int | None, keepdims: bool, descending: bool) -> Any:
    is_real = ordered_element(x) == REAL
    axes, count = reduced_axes(x, axis)
    with as_a_whole(x, Use.PRODUCT) as own:
        line = in_line(own, axis)
        if count <= 2:
            pair = line[..., 0], line[..., -1]
            index = (greater(*pair[::-1]) if descending else greater(*pair)) + 0
        elif count <= (_MOST_REALS_BY_PAIRS if is_real else _MOST_BY_PAIRS):
            index = _index(_precedes(line, descending).all(axis=-1), is_real)
        else:
            best = extreme(line, -1, True, descending)
            hits = ~(greater(best, line) if descending else greater(line, best))
            # The first hit is the one element that has more hits than all before it together.
            # Among undecided hits each such one doubles that total, so there are only a few.
            firsts = greater(hits + 0, within(hits.cumsum(axis=-1) - hits, 0, count))
            index = _index(firsts, is_real, most=4)
    return with_kept_axes(index, axes, keepdims)


def _network(count: int) -> Iterator[NDArray[np.int64]]:
    """Batcher's merge exchange: each element's partner in each stage, which may be itself.

    For 4 elements the stages pair 0-2 and 1-3; then 0-1 and 2-3; then 1-2.
    """
    places = np.arange(count)
    spans = [1 << bit for bit in reversed(range((count - 1).bit_length()))]
    for span in spans:
        for distance, side in [
            (span, 0),
            *((wider - span, span) for wider in spans if wider > span),
        ]:
            lower = places[(places & span == side) & (places + distance < count)]
            partners = places.copy()
            partners[lower], partners[lower + distance] = lower + distance, lower
            if len(lower):
                yield partners


def _sorted(line: Any) -> Any:
    if line.element == BIT:
        return greater(line.sum(axis=-1, keepdims=True), np.arange(line.extent(-1))[::-1])
    if _goes_by_pairs(line):
        return among((_places(line) * line[..., None, :]).sum(axis=-1), line)
    for partners in _network(line.extent(-1)):
        # The lower place of a pair takes the minimum, which is the maximum under the other sign.
        signs = np.where(partners > np.arange(len(partners)), -1, 1)
        line = signs * maximum(signs * line[..., partners], signs * line)
    return line


def _moved_last(x: Any, axis: int | None) -> tuple[Any, int]:
    ordered_element(x)
    if axis is None:
        return in_line(x, None), 0
    axis = normalize_axis_index(axis, x.ndim)
    return in_line(x, axis), axis


# Every sort here is stable, whatever its `kind`.
def sort(x: Array, axis: int | None = -1, kind: Any = None, stable: Any = None) -> Any:
    with as_a_whole(x) as own:
        line, axis = _moved_last(own, axis)
        return np.moveaxis(_sorted(line), -1, axis)


def argsort(x: Array, axis: int | None = -1, kind: Any = None, stable: Any = None) -> Any:
    with as_a_whole(x, Use.PRODUCT) as own:
        line, axis = _moved_last(own, axis)
        return np.moveaxis(_index(_places(line), x.element == REAL), -1, axis)


def quantile(x: Array, q: Any, axis: Axes = None, keepdims: bool = False) -> Any:
    """Between two elements it is interpolated, as by NumPy's default `method`."""
    if isinstance(q, Array):
        raise refusal("the quantile must be a constant")
    shares = stored(constant(q), REAL)
    if not ((shares >= 0) & (shares <= 1)).all():
        raise refusal("a quantile lies in [0, 1], and a percentile in [0, 100]")
    axes, count = reduced_axes(x, axis)
    weights = np.maximum(0, 1 - np.abs(shares[..., None] * (count - 1) - np.arange(count)))
    result: Any = np.tensordot(weights, sort(in_line(x, axis)), (-1, -1))
    return with_kept_axes(result, tuple(axis + shares.ndim for axis in axes), keepdims)
