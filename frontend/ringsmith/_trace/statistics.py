"""NumPy's statistics and differences, written in NumPy."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from .._limits import DIFFERENCES
from .._source import refusal
from .._types import BIT, REAL, Element, is_whole
from . import arithmetic, moves, pooling, reductions
from .arguments import recipe
from .array import Array
from .operands import (
    constant,
    element_of,
    engine_of,
    fits_in,
    inexact,
    joined_element,
    lift,
    operand,
    stored,
    truth,
)
from .reductions import Axes, named_axes
from .views import common_order


def _masked(x: Any, where: Any, neutral: Any) -> Any:
    """`x`, with the `neutral` element wherever a reduction is to skip it."""
    if where is None:
        return x
    x, mask = operand(x), truth(where)
    if not moves.broadcasts(mask.shape, x.shape):
        raise refusal(f"a `where` of shape {mask.shape} does not broadcast to {x.shape}")
    return np.where(mask, x, neutral)


def _count(x: Any, axis: Axes, keepdims: bool, where: Any) -> Any:
    mask = truth(where)
    axes = named_axes(x, axis)
    # It keeps the extent 1 along the other axes, which may be free.
    mask = moves.raise_rank(mask, x.ndim)
    shape = [x.shape[own] if own in axes else n for own, n in enumerate(mask.shape)]
    return np.broadcast_to(mask, shape).sum(axis, keepdims=keepdims)


def total(
    x: Any, axis: Axes = None, keepdims: bool = False, initial: Any = None, where: Any = None
) -> Any:
    result = pooling.total(_masked(x, where, 0), axis, keepdims)
    return result if initial is None else result + _initial(initial, result.element)


def product(
    x: Any, axis: Axes = None, keepdims: bool = False, initial: Any = None, where: Any = None
) -> Any:
    result = reductions.product(_masked(x, where, 1), axis, keepdims)
    return result if initial is None else result * _initial(initial, result.element)


def _initial(value: Any, element: Element) -> Any:
    """NumPy would cut it down to `element`."""
    start = operand(value)
    if start.ndim or not fits_in(start, element):
        raise refusal(f"`initial` must be one {element} value")
    return start


def from_initial(extreme: Callable[..., Any], of_two: np.ufunc) -> Callable[..., Any]:
    """Adds `initial` and `where` to the greatest or the least."""

    def implementation(
        x: Any, axis: Axes = None, keepdims: bool = False, initial: Any = None, where: Any = None
    ) -> Any:
        if initial is None:
            if where is not None:
                raise refusal("an extreme under `where` needs an `initial` value, as in NumPy")
            return extreme(x, axis, keepdims)
        result = extreme(
            _masked(x, where, _initial(initial, element_of(operand(x)))), axis, keepdims
        )
        return of_two(result, initial)

    return implementation


def every(x: Any, axis: Axes = None, keepdims: bool = False, where: Any = None) -> Array:
    return pooling.collecting(reductions.all_bits)(_masked(truth(x), where, 1), axis, keepdims)


def some(x: Any, axis: Axes = None, keepdims: bool = False, where: Any = None) -> Array:
    return pooling.collecting(reductions.any_bits)(_masked(truth(x), where, 0), axis, keepdims)


def mean(x: Any, axis: Axes = None, keepdims: bool = False, where: Any = None) -> Any:
    if where is None:
        return pooling.mean(x, axis, keepdims)
    return total(x, axis, keepdims, where=where) / _count(operand(x), axis, keepdims, where)


def variance(
    x: Any, axis: Axes = None, keepdims: bool = False, ddof: float = 0, where: Any = None
) -> Any:
    if where is None:
        return pooling.variance(x, axis, keepdims, ddof)
    squares = arithmetic.squared_modulus(operand(x) - mean(x, axis, True, where))
    freedom = _count(squares, axis, keepdims, where) - constant(ddof).item()
    if not isinstance(freedom, Array):
        freedom = np.maximum(freedom, 0)
    return total(squares, axis, keepdims, where=where) / freedom


def deviation(
    x: Any, axis: Axes = None, keepdims: bool = False, ddof: float = 0, where: Any = None
) -> Any:
    return np.sqrt(variance(x, axis, keepdims, ddof, where))


def cumulative(
    scan: Callable[..., Any],
    neutral: int,
    x: Any,
    axis: int | None = None,
    dtype: Any = None,
    include_initial: bool = False,
) -> Any:
    if axis is None and x.ndim > 1:
        raise refusal("this needs an `axis`")
    result = scan(x, axis, dtype)
    widths = [(int(own == (axis or 0) % result.ndim), 0) for own in range(result.ndim)]
    return np.pad(result, widths, constant_values=neutral) if include_initial else result


def diff(x: Any, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Any:
    if n < 0:
        raise refusal(f"the order `n` of a difference is from 0 up, not {n}")
    if n == 0:
        return x
    DIFFERENCES.check(int(n))
    x = operand(x)
    if prepend is not None or append is not None:
        edge = [1 if own == axis % x.ndim else extent for own, extent in enumerate(x.shape)]
        parts = [operand(part) for part in (prepend, x, append) if part is not None]
        traced = [lift(engine_of(parts), part, joined_element(parts)) for part in parts]
        x = np.concatenate([p if p.ndim else np.broadcast_to(p, edge) for p in traced], axis)
    line = np.moveaxis(x, axis, -1)
    if n >= line.extent(-1):
        raise refusal(f"a difference of order {n} along {line.shape[-1]} values has no elements")
    for _ in range(n):
        line = line[..., 1:] - line[..., :-1]
    return np.moveaxis(line, -1, axis).copied(common_order([x], x.shape))


@recipe(np.ediff1d)
def _ediff1d(ary: Any, to_end: Any = None, to_begin: Any = None) -> Any:
    parts = to_begin, np.diff(np.ravel(operand(ary))), to_end
    return np.concatenate([np.ravel(operand(part)) for part in parts if part is not None])


@recipe(np.gradient)
def _gradient(f: Any, *spacings: Any, axis: Axes = None) -> Any:
    axes = named_axes(f, axis)
    spacings = spacings * len(axes) if len(spacings) == 1 else spacings or (1,) * len(axes)
    results = []
    for own, spacing in zip(axes, map(inexact, spacings), strict=True):
        line = np.moveaxis(inexact(f), own, -1)
        steps = np.diff(spacing) if spacing.ndim else spacing
        # Between two slopes, that of the shorter step weighs more. Each end has only one.
        at = np.arange(line.extent(-1))
        before, after = np.maximum(at - 1, 0), np.minimum(at, len(at) - 2)
        share = steps[after] / (steps[before] + steps[after]) if spacing.ndim else 0.5
        slopes = np.diff(line) / steps
        mixed = slopes[..., before] * share + slopes[..., after] * (1 - share)
        results.append(np.moveaxis(mixed, -1, own).copied())
    return results[0] if len(results) == 1 else tuple(results)


@recipe(np.trapezoid)
def _trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: int = -1) -> Any:
    y = np.moveaxis(inexact(y), axis, -1)
    if x is not None:
        x = inexact(x)
        dx = np.diff(np.moveaxis(x, axis, -1) if x.ndim > 1 else x)
    elif operand(dx).ndim:
        raise refusal("`dx` is one number; give the places as `x`")
    return ((y[..., 1:] + y[..., :-1]) * dx).sum(axis=-1) / 2


def trace(x: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Any:
    return np.diagonal(x, offset, axis1, axis2).sum(axis=-1)


def average(x: Any, axis: Any = None, weights: Any = None, keepdims: bool = False) -> Any:
    if weights is None:
        return np.mean(x, axis, keepdims=keepdims)
    x, weights = operand(x), operand(weights)
    if weights.shape != x.shape:
        if not is_whole(axis) or weights.shape != (x.shape[axis],):
            raise refusal("the weights must have the array's shape, or lie along `axis`")
        weights = weights.reshape([-1 if a == axis % x.ndim else 1 for a in range(x.ndim)])
    # As reals, since a sum of plain integers may wrap.
    summed: Any = weights if isinstance(weights, Array) else stored(weights, REAL)
    return (x * weights).sum(axis, keepdims=keepdims) / summed.sum(axis, keepdims=keepdims)


def covariance(
    m: Any, y: Any = None, rowvar: bool = True, bias: bool = False, ddof: int | None = None
) -> Any:
    parts = [operand(part) for part in (m, y) if part is not None]
    if any(part.ndim > 2 for part in parts):
        raise refusal(f"this takes a vector or a matrix, not the shape {parts[-1].shape}")
    parts = [np.atleast_2d(part if rowvar else part.T) for part in parts]
    rows: Any = parts[0] if y is None else np.concatenate(parts)
    spent = int(not bias) if ddof is None else constant(ddof).item()
    if rows.shape[1] is None:
        return np.squeeze(pooling.covariance(rows, spent))
    centred = rows - rows.mean(axis=1, keepdims=True)
    freedom = rows.extent(1) - spent
    return np.squeeze(centred @ np.conj(centred).T / max(freedom, 0))


@recipe(np.corrcoef)
def _correlation(x: Any, y: Any = None, rowvar: bool = True) -> Any:
    products = np.atleast_2d(covariance(x, y, rowvar, bias=True))
    scales = 1 / np.sqrt(np.diagonal(products).real)
    identity = np.eye(len(products))
    return np.squeeze(products * (1 - identity) * np.outer(scales, scales) + identity)


def _counts_exactly(dtype: np.dtype[Any], count: int) -> bool:
    if dtype.kind in "fc":
        return bool(count <= 2 ** (np.finfo(dtype).nmant + 1))
    return count <= (1 if dtype.kind == "b" else np.iinfo(dtype).max)


def in_dtype(reduction: Callable[..., Array], counts: bool = False) -> Callable[..., Array]:
    """Adds NumPy's `dtype`, the type to compute in, for the types that neither wrap nor round.

    A reduction that `counts` makes whole numbers of bits, and none above their number. It also
    takes the narrow types that hold those.
    """

    def implementation(x: Array, dtype: Any = None, **options: Any) -> Array:
        if dtype is None:
            return reduction(x, **options)
        wanted = np.dtype(dtype)
        if moves.converted_element(x, wanted) is not None:
            result = reduction(moves.astype(x, wanted), **options)
            if np.can_cast(result.dtype, wanted) or wanted in (np.float32, np.complex64):
                return moves.astype(result, wanted)
            if counts and x.element == BIT:
                _, terms = reductions.reduced_axes(x, options.get("axis"))
                if _counts_exactly(wanted, terms):
                    return result
        raise refusal(
            f"this would wrap or round {x.element} values in `dtype` {wanted}",
            "leave out `dtype`: traced values are 64 bits wide, and never wrap",
        )

    # The binder reads which options there are from the signature.
    own = inspect.signature(reduction)
    dtype = inspect.Parameter("dtype", inspect.Parameter.KEYWORD_ONLY, default=None)
    vars(implementation)["__signature__"] = own.replace(
        parameters=[*own.parameters.values(), dtype]
    )
    return implementation
