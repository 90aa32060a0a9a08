"""The shapes that some moves give, so that their size is checked before NumPy makes them."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .._limits import CONSTANT, LISTED, check_shape, nested_size, row_size
from .._types import Shape

Extents = list[int]


def check_growth(before: Shape, after: Sequence[int | None]) -> None:
    """Only an axis that keeps its extent can be carried. The elements of the others are listed."""
    check_shape(after)
    spare, listed = list(before), 1
    for extent in after:
        if extent in spare:
            spare.remove(extent)
        else:
            listed *= extent or 1
    LISTED.check(listed)


def _whole(counts: Any) -> Any:
    """As Python's integers, which do not wrap."""
    CONSTANT.check(nested_size(counts))
    return np.frompyfunc(int, 1, 1)(np.atleast_1d(counts))


def _along(shape: Extents, axis: int | None) -> tuple[Extents, int, Extents]:
    """The extents before `axis`, its own and those after it. None stands for the flat array."""
    if axis is None or not shape:
        return [], math.prod(shape), []
    axis = normalize_axis_index(axis, len(shape))
    return shape[:axis], shape[axis], shape[axis + 1 :]


def _tile(shape: Extents, reps: Any) -> Extents:
    pairs = itertools.zip_longest(shape[::-1], _whole(reps)[::-1], fillvalue=1)
    return [extent * count for extent, count in pairs]


def _repeat(shape: Extents, repeats: Any, axis: int | None = None) -> Extents:
    (before, extent, after), counts = _along(shape, axis), _whole(repeats)
    return [*before, counts.sum() * (extent if counts.size == 1 else 1), *after]


def _take(shape: Extents, indices: Any, axis: int | None = None, mode: str = "") -> Extents:
    CONSTANT.check(nested_size(indices))
    before, _, after = _along(shape, axis)
    return [*before, *np.shape(indices), *after]


def _take_along_axis(shape: Extents, indices: Any, axis: int | None = -1) -> Extents:
    before, _, after = _along(shape, axis)
    return list(np.broadcast_shapes((*before, 1, *after), np.shape(indices)))


def _diag(shape: Extents, k: int = 0) -> Extents:
    return [shape[0] + abs(int(k))] * 2 if len(shape) == 1 else [1]


def _triangle(shape: Extents, k: int = 0) -> Extents:
    """Along neither axis do all elements move alike, so this counts them as one."""
    return [*shape[:-2], math.prod(shape[-2:]) if len(shape) > 1 else math.prod(shape) ** 2]


def _pad(shape: Extents, pad_width: Any) -> Extents:
    if isinstance(pad_width, dict):
        own = {normalize_axis_index(axis, len(shape)): x for axis, x in pad_width.items()}
        pad_width = [np.broadcast_to(own.get(axis, 0), 2) for axis in range(len(shape))]
    widths = np.broadcast_to(_whole(pad_width), (len(shape), 2))
    return [extent + sum(pair) for extent, pair in zip(shape, widths, strict=True)]


_GROWN: dict[Callable[..., Any], Callable[..., Extents]] = {
    np.tile: _tile,
    np.repeat: _repeat,
    np.take: _take,
    np.take_along_axis: _take_along_axis,
    np.diag: _diag,
    np.triu: _triangle,
    np.tril: _triangle,
    np.pad: _pad,
}


def check_join(join: Callable[..., Any], shapes: Sequence[Shape]) -> None:
    """Arrays whose elements have no bytes are joined at no cost."""
    if sum(row_size(shape) for shape in shapes) > LISTED.most:
        hollow = [np.empty([extent or 1 for extent in shape], []) for shape in shapes]
        check_growth(shapes[0], join(*hollow).shape)


def check_call(function: Callable[..., Any], shape: Shape, *arguments: Any, **options: Any) -> None:
    """For `function(x, *arguments, **options)`, where `x` has `shape`."""
    if function in _GROWN:
        check_growth(shape, _GROWN[function]([n or 1 for n in shape], *arguments, **options))
