"""Bins, and indices that are traced."""

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from ..._source import refusal
from ..._types import BIT
from ..array import Array
from ..operands import constant, element_of, extent_of, holds_traced, index_operand, operand
from ..reductions import in_line
from ..spelling import UNIT
from .notes import among
from .pairs import equal, greater


def digitize(x: Any, bins: Any, right: bool = False) -> Any:
    x, edges = operand(x), operand(bins)
    if edges.ndim != 1:
        raise refusal(f"the bins are a list of edges, not an array of shape {edges.shape}")
    if isinstance(edges, Array):
        raise refusal("the bins must be constants", "for rising bins, sum `x[..., None] >= bins`")
    rises = (edges[1:] >= edges[:-1]).all()
    if not rises and not (edges[1:] <= edges[:-1]).all():
        raise refusal("the bins must rise or fall throughout")
    passed = greater(x[..., None], edges) if right else ~greater(edges, x[..., None])
    return (passed if rises else ~passed).sum(axis=-1)


def histogram(
    a: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None
) -> tuple[Any, Any]:
    if (
        isinstance(bins, str)
        or holds_traced([bins, range])
        or (not np.ndim(bins) and range is None)
    ):
        raise refusal(
            "the edges of the bins must be constants, and so cannot follow the data",
            "give `range=(lo, hi)`, or the edges themselves as `bins`",
        )
    edges = np.histogram_bin_edges([], bins, range)
    if not isinstance(a := operand(a), Array):
        raise refusal("only the weights are traced", "multiply them by a matrix of the bins")
    if weights is not None and (weights := operand(weights)).shape != a.shape:
        raise refusal("the weights must have the array's shape")
    column = (a if a.ndim == 1 else in_line(a, None))[:, None]
    own = 1 if weights is None else (weights if a.ndim == 1 else np.ravel(weights))[:, None]
    # Each bin holds its left edge, and the last its right one too.
    below = [greater(edges[:-1], column), ~greater(column, edges[-1:])]
    counts = np.diff(np.concatenate([(part * own).sum(axis=0) for part in below]))
    return counts / np.diff(edges) / counts.sum() if density else counts, edges


def take(table: Any, index: Any, axis: int | None) -> Any:
    """The index is traced. All rows are read, each times whether it is the one."""
    table, index = operand(table), index_operand(index)
    if axis is None:
        table, axis = np.ravel(table), 0
    axis = normalize_axis_index(axis, table.ndim)
    count = extent_of(table, axis)
    own: Any = among(index + 0, constant([-count, count - 1]), index=UNIT)[..., None]
    # For an index that is never negative, the compiler drops the second.
    chosen = equal(own, np.arange(count)) + equal(own, np.arange(-count, 0))
    picked = among(np.tensordot(chosen, table, (-1, axis)), table)
    if element_of(table) == BIT:
        picked = greater(picked, 0)
    axes = np.arange(index.ndim)
    return np.moveaxis(picked, tuple(axes), tuple(axes + axis))


def getitem(x: Any, key: Any) -> Any:
    """For a key with a traced part."""
    parts = list(key) if isinstance(key, tuple) else [key]
    place = next(place for place, part in enumerate(parts) if holds_traced(part))
    index, parts[place] = operand(parts[place]), slice(None)
    if index.ndim and element_of(index) == BIT:
        raise refusal(
            "a traced mask would give an array whose shape is a secret",
            "write np.where(mask, x, 0), or x.sum(where=mask)",
        )
    is_basic = [part is None or part is ... or isinstance(part, slice) for part in parts]
    is_scalar = [
        not basic and not operand(part).ndim for basic, part in zip(is_basic, parts, strict=True)
    ]
    if not all(
        basic or (scalar and not index.ndim)
        for basic, scalar in zip(is_basic, is_scalar, strict=True)
    ):
        raise refusal(
            "a traced index goes with slices, and a single one also with other single indices",
            "index one axis at a time",
        )
    if any(part is ... for part in parts[:place]):
        axis = -1 - is_basic[place + 1 :].count(True)
    else:
        axis = is_basic[:place].count(True)
    return take(x[tuple(parts)], index, axis)
