"""Operations that move elements about. NumPy's own functions do the moving."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from .._source import refusal
from .._types import BIT, INTEGER, Element, Shape, promote
from .array import Array, Move, apply
from .operands import (
    Operand,
    broadcast_shape,
    constant,
    element_of,
    engine_of,
    holds_traced,
    joined_element,
    lift,
    operand,
)


def rearrange(move: Move, *values: Operand) -> Array:
    engine, element = engine_of(values), joined_element(values)
    arrays = [lift(engine, value, element) for value in values]
    if any(array.engine is not engine for array in arrays):
        raise refusal("this mixes traced values from two calls of circuits")
    engine.check_overwritten()
    return engine.rearrange(move, arrays, element)


def view(move: Move, x: Array) -> Array:
    return rearrange(move, x).as_view_of(x)


def convert(x: Array, element: Element) -> Array:
    """A new array of the same values, promoted."""
    return x.__copy__() if x.element == element else x.engine.rearrange(np.asarray, [x], element)


def astype(x: Array, dtype: Any, copy: bool = True) -> Array:
    wanted = np.dtype(dtype)
    element = element_of(np.zeros(1, wanted)) if wanted.kind in "biufc" else None
    if wanted == x.dtype:
        return x.__copy__() if copy else x
    # Narrow types would wrap or round values, which traced ones never do.
    narrow = wanted.itemsize < 8 * (2 if wanted.kind == "c" else 1) or wanted.kind == "u"
    if element is None or promote(x.element, element) != element or (narrow and x.dtype != "u1"):
        raise refusal(f"{x.element} values cannot become {wanted}")
    return convert(x, element)


def raise_rank(x: Any, rank: int) -> Any:
    missing = rank - len(x.shape)
    return x[(None,) * missing + (...,)] if missing else x


def getitem(x: Array, key: Any) -> Array:
    if type(key) is int and x.shape and -(extent := x.extent(0)) <= key < extent:
        axes = list(range(1, x.ndim))
        row = apply("gather", [x], x.shape[1:], x.element, carried=axes, indices=[key % extent])
        return row.as_view_of(x) if axes else row
    keys = key if isinstance(key, tuple) else (key,)
    if holds_traced(keys):
        raise refusal("an index cannot be traced", "rs.lookup indexes a constant table by bits")
    if not any(part is ... for part in keys):
        keys = (*keys, ...)
    if None in x.shape:
        # A bound that lies beyond the trial extents would pass for a whole slice.
        free = x.shape.index(None)
        if _key_of(keys, free, x.ndim) not in (slice(None), slice(0, None)):
            x.extent(free)
    result = rearrange(lambda a: a[keys], x)
    return result.as_view_of(x) if result.shape and _is_basic(keys) else result


def _key_of(keys: Sequence[Any], axis: int, rank: int) -> slice | None:
    """The slice that an index with an ellipsis takes of `axis`; None if it takes anything else."""

    def span(part: Any) -> int:
        if part is None or part is ...:
            return 0
        return np.ndim(part) if np.asarray(part).dtype == bool else 1

    for part in keys:
        axis -= rank - sum(map(span, keys)) if part is ... else span(part)
        if axis < 0:
            return slice(None) if part is ... else part if isinstance(part, slice) else None
    return None


def _is_basic(keys: Sequence[Any]) -> bool:
    return not any(isinstance(part, np.ndarray | Sequence | bool) for part in keys)


def reshape(x: Array, shape: Any, order: Any = "C") -> Array:
    extents = list(shape) if np.iterable(shape) else [shape]
    if order not in ("C", "F"):
        raise refusal("a traced array has no order in memory; use order='C' or 'F'")

    def move(a: Any) -> Any:
        rows = a.shape[x.shape.index(None)] if None in x.shape else None
        return a.reshape([rows if n is None else n for n in extents], order=order)

    return view(move, x)


def broadcast_to(x: Array, shape: Any) -> Array:
    target: Shape = tuple(shape) if np.iterable(shape) else (shape,)
    if broadcast_shape(x.shape, target) != target:
        raise refusal(f"the shape {x.shape} does not broadcast to {target}")
    x = raise_rank(x, len(target))

    def move(a: Any) -> Any:
        return np.broadcast_to(a, [n or own for n, own in zip(target, a.shape, strict=True)])

    result = view(move, x)
    if result.shape == target:
        return result
    carried = [-1 if extent is None else axis for axis, extent in enumerate(target)]
    return apply("gather", [result], target, x.element, carried=carried, indices=[0]).as_view_of(x)


def roll(a: Array, shift: Any, axis: Any = None) -> Array:
    # A shift by a multiple of the trial extents would pass for none.
    for rolled in range(a.ndim) if axis is None else normalize_axis_tuple(axis, a.ndim, None, True):
        a.extent(rolled)
    return rearrange(lambda values: np.roll(values, shift, axis), a)


def pad(array: Array, pad_width: Any, mode: Any = "constant", **keywords: Any) -> Array:
    fill = keywords.pop("constant_values", 0) if mode == "constant" else 0
    if mode not in ("constant", "edge", "wrap", "reflect", "symmetric") or keywords:
        raise refusal(
            "np.pad takes the modes constant, edge, wrap, reflect and symmetric on traced values"
        )
    fill = constant(fill)
    padded = rearrange(lambda a: np.pad(a, pad_width, mode), array)
    if not fill.any():
        return padded
    element = joined_element([array, fill])
    if element > max(array.element, INTEGER):
        raise refusal(f"{element} values cannot pad an array of {array.element} values")
    inner: Any = [1 if m == n else m for m, n in zip(array.shape, padded.shape, strict=True)]
    border = np.pad(np.zeros(inner, fill.dtype), pad_width, constant_values=fill)
    result: Array = padded ^ border if element == BIT else padded + border
    return result


def moving(function: Callable[..., Any], is_view: bool = False) -> Callable[..., Array]:
    """For a NumPy function that moves the elements of its first argument."""

    def implementation(x: Any, /, *arguments: Any, **keywords: Any) -> Array:
        if holds_traced([*arguments, *keywords.values()]) or keywords.get("out") is not None:
            raise refusal(f"only the first argument of np.{function.__name__} may be traced")
        result = rearrange(lambda a: function(a, *arguments, **keywords), operand(x))
        return result.as_view_of(x) if is_view else result

    return implementation


def fixed(function: Callable[..., Any]) -> Callable[..., Array]:
    """As `moving`, for a function that might treat only the rows beyond the trial ones unlike."""

    def implementation(x: Array, /, *arguments: Any, **keywords: Any) -> Array:
        if None in x.shape:
            x.extent(x.shape.index(None))
        return moving(function)(x, *arguments, **keywords)

    return implementation


def joining(function: Callable[..., Any]) -> Callable[..., Array]:
    """For a NumPy function that joins a sequence of arrays."""

    def implementation(arrays: Any, /, *axis: Any, **keywords: Any) -> Array:
        if len(axis) > 1 or keywords.keys() - {"axis"}:
            raise refusal(f"np.{function.__name__} takes no `out` or `dtype` on traced values")
        parts = [operand(array) for array in arrays]
        return rearrange(lambda *a: function(a, *axis, **keywords), *parts)

    return implementation


def splitting(function: Callable[..., Any]) -> Callable[..., list[Array]]:
    def implementation(ary: Array, indices_or_sections: Any, axis: int = 0) -> list[Array]:
        lead = (slice(None),) * normalize_axis_tuple(axis, ary.ndim)[0]
        pieces = function(np.arange(ary.extent(axis)), indices_or_sections)
        return [ary[(*lead, slice(p[0], p[-1] + 1) if len(p) else slice(0))] for p in pieces]

    return implementation
