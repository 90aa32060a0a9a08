"""Sums, products and running totals along fixed axes. `pooling` extends them to a free one."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from .._limits import ELEMENTS, LISTED, row_size
from .._types import INTEGER, promote
from .arithmetic import (
    add,
    as_bits,
    bit_and,
    bit_xor,
    divide,
    invert,
    multiply,
    squared_modulus,
    subtract,
)
from .array import Array, apply, remembered
from .moves import convert, raise_rank, rearrange
from .operands import constant

Axes = int | tuple[int, ...] | None

# Each step of a running sum costs a level, and about 2 sqrt(radix) rotations.
_SCAN_RADIX = 32


def named_axes(x: Any, axis: Axes) -> tuple[int, ...]:
    """From 0 up, in the given order. None names all."""
    return normalize_axis_tuple(range(x.ndim) if axis is None else axis, x.ndim)


def reduced_axes(x: Array, axis: Axes) -> tuple[tuple[int, ...], int]:
    """The axes in order, and the number of elements that they span."""
    if not x.ndim and axis in (0, -1):  # NumPy lets a scalar pass for a vector here.
        axis = None
    axes = sorted(named_axes(x, axis))
    return tuple(axes), math.prod(x.extent(axis) for axis in axes)


def with_kept_axes(result: Array, axes: tuple[int, ...], keepdims: bool) -> Array:
    return rearrange(lambda a: np.expand_dims(a, axes), result) if keepdims else result


def total(x: Array, axis: Axes = None, keepdims: bool = False) -> Array:
    axes, _ = reduced_axes(x, axis)
    element = promote(x.element, INTEGER)
    if not axes:
        return convert(x, element)
    shape = tuple(extent for axis, extent in enumerate(x.shape) if axis not in axes)
    summed = with_kept_axes(apply("sum", [x], shape, element, axes=list(axes)), axes, keepdims)
    return remembered(summed, "sum", x, axes)


def mean(x: Array, axis: Axes = None, keepdims: bool = False) -> Array:
    return divide(total(x, axis, keepdims), reduced_axes(x, axis)[1])


def variance(x: Array, axis: Axes = None, keepdims: bool = False, ddof: float = 0) -> Array:
    squares = squared_modulus(subtract(x, mean(x, axis, keepdims=True)))
    freedom = reduced_axes(x, axis)[1] - constant(ddof).item()
    return divide(total(squares, axis, keepdims), max(freedom, 0))


def in_line(x: Array, axis: Axes) -> Any:
    """`x`, with those axes moved to the end and made one."""
    axes, count = reduced_axes(x, axis)
    ends = tuple(range(x.ndim - len(axes), x.ndim))

    def flatten(a: Any) -> Any:
        moved = np.moveaxis(a, axes, ends)
        return moved.reshape(*moved.shape[: a.ndim - len(axes)], count)

    return rearrange(flatten, x)


def fold(
    combine: Callable[[Any, Any], Array], x: Array, axis: Axes = None, keepdims: bool = False
) -> Array:
    """Reduces by a balanced tree."""
    axes, count = reduced_axes(x, axis)
    line = in_line(x, axis)
    while count > 1:
        half, odd = divmod(count, 2)
        paired = combine(line[..., :half], line[..., half : 2 * half])
        line = np.concatenate([paired, line[..., -1:]], axis=-1) if odd else paired
        count = half + odd
    return with_kept_axes(line[..., 0], axes, keepdims)


def _is_encrypted(x: Array) -> bool:
    return x.type.secret and x.engine.encrypts


def _folded_product(
    times: Callable[[Any, Any], Array], x: Array, axis: Axes, keepdims: bool
) -> Array:
    """As one op, the compiler can fold it inside the slots. Slices would each need a mask."""
    axes, count = reduced_axes(x, axis)
    if count == 1 or not _is_encrypted(x):
        return fold(times, x, axis, keepdims)
    shape = tuple(extent for axis, extent in enumerate(x.shape) if axis not in axes)
    return with_kept_axes(apply("prod", [x], shape, x.element, axes=list(axes)), axes, keepdims)


def product(x: Array, axis: Axes = None, keepdims: bool = False) -> Array:
    return _folded_product(multiply, convert(x, promote(x.element, INTEGER)), axis, keepdims)


def all_bits(x: Array, axis: Axes = None, keepdims: bool = False) -> Array:
    as_bits(x)
    return _folded_product(bit_and, x, axis, keepdims)


def any_bits(x: Array, axis: Axes = None, keepdims: bool = False) -> Array:
    as_bits(x)
    return invert(all_bits(invert(x), axis, keepdims))


def parity(x: Array, axis: Axes = None, keepdims: bool = False) -> Array:
    as_bits(x)
    return fold(bit_xor, x, axis, keepdims)


def _scan_by_doubling(combine: Callable[[Any, Any], Array], line: Any) -> Any:
    """Running sums or products along the last axis, in log2(n) steps."""
    step = 1
    while step < line.extent(-1):
        combined = combine(line[..., step:], line[..., :-step])
        line, step = np.concatenate([line[..., :step], combined], axis=-1), 2 * step
    return line


def _sum_by_windows(line: Array) -> Array:
    """Running sums along the last axis. A step is y[i] += y[i - step] + ... + y[i - 31 step].

    Of 1,000 elements, the first step sums the 32 up to each, and the second sums 32 such sums.
    """
    count, step = line.extent(-1), 1
    carried = [*range(line.ndim - 1), -1, -1]
    while step < count:
        lags = np.arange(0, min(count, _SCAN_RADIX * step), step)
        # The index -1 stands for a zero.
        indices = np.maximum(np.arange(count)[:, None] - lags, -1).ravel().tolist()
        shape = (*line.shape, len(lags))
        windows = apply("gather", [line], shape, line.element, carried=carried, indices=indices)
        line, step = total(windows, -1), _SCAN_RADIX * step
    return line


def _scan(along_last: Callable[[Any], Any], x: Array, axis: int | None) -> Array:
    line: Any = convert(raise_rank(x, 1), promote(x.element, INTEGER))
    line = along_last(np.ravel(line) if axis is None else np.moveaxis(line, axis, -1))
    result: Array = line if axis is None else np.moveaxis(line, -1, axis)
    return result


def running_total(x: Array, axis: int | None) -> Array:
    def along_last(line: Array) -> Any:
        count = line.extent(-1)
        elements = row_size(line.shape)
        radix = min(count, _SCAN_RADIX)
        fits = radix * count <= LISTED.most and radix * elements <= ELEMENTS.most
        if fits and _is_encrypted(line):
            return _sum_by_windows(line)
        return _scan_by_doubling(add, line)

    return _scan(along_last, x, axis)


def running(combine: Callable[[Any, Any], Array], x: Array, axis: int | None) -> Array:
    return _scan(functools.partial(_scan_by_doubling, combine), x, axis)
