"""Operations that move elements about. NumPy's own functions do the moving.

These give values. Which of them are views is decided in `views`.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._limits import CONSTANT, ITERATED, nested_size
from .._source import refusal
from .._types import BIT, INTEGER, Element, Shape
from . import growth
from .array import Array, apply
from .engine import Move
from .operands import (
    Operand,
    checked_shape,
    constant,
    element_of,
    engine_of,
    joined_element,
    lift,
    operand,
    truth,
)


def rearrange(move: Move, *values: Operand) -> Array:
    engine, element = engine_of(values), joined_element(values)
    arrays = [lift(engine, value, element) for value in values]
    for array in arrays:
        engine.require_own(array)
    engine.check_overwritten()
    return engine.rearrange(move, arrays, element)


def convert(x: Array, element: Element) -> Array:
    """A new array of the same values, promoted."""
    return x.copied() if x.element == element else x.engine.rearrange(np.asarray, [x], element)


def converted_element(x: Array, wanted: np.dtype[Any]) -> Element | None:
    """That of `x.astype(wanted)`; None if NumPy would wrap or round the values."""
    if wanted == x.dtype:
        return x.element
    if wanted.kind not in "biufc":
        return None
    element = element_of(np.zeros(1, wanted))
    # Single precision only rounds a little more, and rounding is no part of a circuit's meaning.
    narrow = wanted.itemsize < (4 if wanted.kind == "f" else 8) or wanted.kind == "u"
    return None if x.element > element or (narrow and x.element != BIT) else element


def astype(x: Array, dtype: Any) -> Array:
    if np.dtype(dtype) == bool:
        x = truth(x)
    element = converted_element(x, np.dtype(dtype))
    if element is None:
        raise refusal(
            f"{x.element} values cannot become {np.dtype(dtype)}",
            "traced values never wrap or round; convert the result, or take a type of 64 bits",
        )
    return convert(x, element)


def raise_rank(x: Any, rank: int) -> Any:
    key = (None,) * (rank - len(x.shape))
    return x if not key else getitem(x, key) if isinstance(x, Array) else x[*key, ...]


def _checked_keys(x: Array, key: Any) -> tuple[Any, ...]:
    """The parts of an index, with an ellipsis among them."""
    keys = key if isinstance(key, tuple) else (key,)
    arrays = [part for part in keys if isinstance(part, np.ndarray | Sequence)]
    for part in arrays:
        CONSTANT.check(nested_size(part))
    if not any(part is ... for part in keys):
        keys = (*keys, ...)
    if None in x.shape:
        # A bound that lies beyond the trial extents would pass for a whole slice.
        free = x.shape.index(None)
        if _key_of(keys, free, x.ndim) not in (slice(None), slice(0, None)):
            x.extent(free)
    if arrays:
        growth.check_growth(x.shape, _selected(x.shape, keys))
    return keys


def _selected(shape: Shape, keys: tuple[Any, ...]) -> tuple[int, ...]:
    """With one more axis of extent 0, NumPy finds the shape and has no elements to move."""
    if len(shape) < sum(map(_span, keys)):
        raise refusal(f"too many indices for an array of shape {shape}")
    return np.empty([*(extent or 1 for extent in shape), 0])[*keys, :].shape[:-1]


def selection_shape(x: Array, key: Any) -> Shape:
    """That of `x[key]`, which may have no elements."""
    keys = _checked_keys(x, key)
    shape = _selected(x.shape, keys)
    return getitem(x, key).shape if None in x.shape and 0 not in shape else shape


def getitem(x: Array, key: Any) -> Array:
    if type(key) is int and x.shape and -(extent := x.extent(0)) <= key < extent:
        axes = list(range(1, x.ndim))
        return apply("gather", [x], x.shape[1:], x.element, carried=axes, indices=[key % extent])
    keys = _checked_keys(x, key)
    return rearrange(lambda a: a[keys], x)


def _span(part: Any) -> int:
    """The number of axes that a part of an index takes."""
    if part is None or part is ...:
        return 0
    return np.ndim(part) if np.asarray(part).dtype == bool else 1


def _key_of(keys: Sequence[Any], axis: int, rank: int) -> slice | None:
    """The slice that an index with an ellipsis takes of `axis`; None if it takes anything else."""
    for part in keys:
        axis -= rank - sum(map(_span, keys)) if part is ... else _span(part)
        if axis < 0:
            return slice(None) if part is ... else part if isinstance(part, slice) else None
    return None


def reshaping(x: Array, shape: Any, order: Any, **options: Any) -> Move:
    extents = list(shape) if np.iterable(shape) else [shape]
    if order not in ("C", "F"):
        raise refusal("traced values are reshaped in the `order` 'C' or 'F'")

    def move(a: Any) -> Any:
        rows = a.shape[x.shape.index(None)] if None in x.shape else None
        return a.reshape([rows if n is None else n for n in extents], order=order, **options)

    return move


def broadcasts(shape: Shape, target: Shape) -> bool:
    pairs = zip(shape[::-1], target[::-1], strict=False)
    return len(shape) <= len(target) and all(own in (1, extent) for own, extent in pairs)


def broadcast_to(x: Array, shape: Any) -> Array:
    extents = shape if np.iterable(shape) else (shape,)
    target = tuple(None if extent is None else operator.index(extent) for extent in extents)
    if not broadcasts(x.shape, target):
        raise refusal(f"the shape {x.shape} does not broadcast to {target}")
    growth.check_growth(x.shape, checked_shape(target))
    x = raise_rank(x, len(target))

    def move(a: Any) -> Any:
        return np.broadcast_to(a, [n or own for n, own in zip(target, a.shape, strict=True)])

    result = rearrange(move, x)
    if result.shape == target:
        return result
    carried = [-1 if extent is None else axis for axis, extent in enumerate(target)]
    return apply("gather", [result], target, x.element, carried=carried, indices=[0])


def pad(
    array: Array,
    pad_width: Any,
    mode: Any = "constant",
    constant_values: Any = None,
) -> Array:
    if mode not in ("constant", "edge", "wrap", "reflect", "symmetric"):
        raise refusal(
            "np.pad takes the modes constant, edge, wrap, reflect and symmetric on traced values"
        )
    if constant_values is not None and mode != "constant":
        raise refusal(f"np.pad takes no `constant_values` in the mode {mode}")
    growth.check_call(np.pad, array.shape, pad_width)
    fill = constant(0 if constant_values is None else constant_values)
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


def joining(function: Callable[..., Any]) -> Callable[..., Array]:
    """For a NumPy function that joins a sequence of arrays."""

    def implementation(arrays: Any, axis: Any = ...) -> Array:
        options = {} if axis is ... else {"axis": axis}
        ITERATED.check(len(arrays))
        parts = [operand(array) for array in arrays]

        def join(*pieces: Any) -> Any:
            return function(pieces, **options)

        growth.check_join(join, [part.shape for part in parts])
        return rearrange(join, *parts)

    return implementation
