"""Gives each result the place in memory that NumPy would: as a view, or as a copy in some order.

NumPy itself decides for the functions that move elements. They run on a *ghost*: an array of bytes
with the traced array's strides, whose content nobody looks at. If the result lies in the ghost's
buffer it is a view, and its strides are the view's.

The order of a copy matters because `reshape` and `ravel` give a view of some orders and a copy of
others. Where it is not known, their result is a *twin*: a copy whose source may not be used after a
write to it, nor it after a write to the source.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import NDArray

from .._limits import ITERATED, LISTED, nested_size
from .._source import refusal
from .._types import COMPLEX, Shape
from . import arithmetic, growth, moves, products
from .array import Array, Form
from .engine import Move
from .memory import ROW_MAJOR, Layout, Order, extents_of, long_axes, order_of_strides
from .operands import checked_shape, holds_traced, operand

# These might treat only the rows beyond the planner's trial ones differently.
_BY_POSITION = (np.diag, np.triu, np.tril, np.delete)

# Why a twin may not be used, by the way that it was made.
_OF_ORDER = (
    "this array may share memory with one that was changed in place, or may be a copy",
    "NumPy decides that by their order in memory; copy() before the reshape to settle it",
)
_OF_SCALAR = (
    "this value may share memory with one that was changed in place, or may be a copy",
    "an input of shape () may be a number or an array; start from np.copy(x), which is an array",
)
_OF_BROADCAST = (
    "this broadcast to an axis of None was made before a write to its array",
    "broadcast again after the write, or broadcast a copy()",
)


def order_of(value: Any) -> Order:
    """Of an argument as the user gave it."""
    if isinstance(value, Array):
        return value.order
    if not hasattr(type(value), "__array__"):
        return ROW_MAJOR
    plain = np.asarray(value)
    return order_of_strides(plain.shape, plain.strides)


def common_order(arguments: Sequence[Any], shape: Shape) -> Order:
    """Most functions make row-major results of row-major arguments, and each its own of others."""
    # The arrays that a function joins come in a list.
    arrays = (x for own in arguments for x in (own if isinstance(own, list | tuple) else [own]))
    return ROW_MAJOR if all(order_of(x) == ROW_MAJOR for x in arrays) else None


def elementwise_order(arguments: Sequence[Any], shape: Shape) -> Order:
    """A ufunc keeps the order that its arguments agree on."""
    orders = [order_of(x) for x in arguments]
    if None in orders:
        return None
    if not any(orders):
        return ROW_MAJOR
    orders = [own or long_axes(operand(x).shape) for own, x in zip(orders, arguments, strict=True)]
    longest = max(filter(None, orders), key=len)
    agree = all(own == tuple(a for a in longest if a in own) for own in filter(None, orders))
    return longest if agree and len(longest) == len(long_axes(shape)) else None


def product_order(arguments: Sequence[Any], shape: Shape) -> Order:
    """The product of two matrices is row-major, whatever they are."""
    return ROW_MAJOR if len(shape) <= 2 else common_order(arguments, shape)


def _address(array: NDArray[Any]) -> int:
    return int(array.__array_interface__["data"][0])


def twin(value: Array, source: Array, remedy: tuple[str, str]) -> Array:
    value.take_memory(source.place[0].writes)
    value.place[0].remedy = remedy
    return value


def placed(value: Array, move: Move, x: Array, order_decides: bool = False) -> Array:
    """Makes `value`, which is `move(x)`, a view of `x` if NumPy would."""
    if x.form is not Form.ARRAY:
        if not value.shape and isinstance(move(np.uint8()), np.generic):
            return value.copied(form=x.form)
        array = x.copied(form=Form.ARRAY)
        x = twin(array, x, _OF_SCALAR) if x.form is Form.EITHER else array
    memory, layout = x.place
    if order_decides and not memory.order_is_known and long_axes(x.shape):
        return twin(value.copied(form=Form.ARRAY), x, _OF_ORDER)

    # The parts of complex numbers alternate, so that neither is contiguous.
    spacing = 2 if layout.part else 1
    buffer = np.empty(memory.size * spacing, np.uint8)
    spaced = Layout(layout.offset * spacing, tuple(step * spacing for step in layout.strides))
    ghost = spaced.over(buffer, x.shape)
    ghost.flags.writeable = layout.writeable
    result = move(ghost)
    if not isinstance(result, np.ndarray):
        return value.copied()
    offset = _address(result) - _address(buffer)
    if not 0 <= offset < len(buffer):
        order = None if x.order is None else order_of_strides(value.shape, result.strides)
        return value.copied(order, Form.ARRAY)
    strides = tuple(
        0 if extent == 1 else step // spacing
        for extent, step in zip(result.shape, result.strides, strict=True)
    )
    view = Layout(offset // spacing, strides, result.flags.writeable, layout.part)
    return value.copied(form=Form.ARRAY).settle(memory, view)


def moved(move: Move, x: Array) -> Array:
    return placed(moves.rearrange(move, x), move, x)


def moving(function: Callable[..., Any]) -> Callable[..., Array]:
    """For a NumPy function that moves the elements of its first argument."""

    def implementation(x: Any, /, *arguments: Any, **keywords: Any) -> Array:
        if not isinstance(x, Array) or holds_traced([*arguments, *keywords.values()]):
            raise refusal(f"only the first argument of np.{function.__name__} may be traced")
        if function in _BY_POSITION and None in x.shape:
            x.extent(x.shape.index(None))
        growth.check_call(function, x.shape, *arguments, **keywords)
        return moved(lambda a: function(a, *arguments, **keywords), x)

    return implementation


def alias(value: Array, x: Array) -> Array:
    """Makes `value`, which equals `x`, another name for it."""
    result = value.copied(form=x.form)
    return result if x.form is Form.SCALAR else result.settle(*x.place)


def getitem(x: Array, key: Any) -> Array:
    if x.is_stale and None not in x.shape:
        # Reading all of `x` would make a loop that writes and reads its elements quadratic.
        memory, layout = x.place
        shape = checked_shape(moves.selection_shape(x, key))
        value = memory.gather(np.asarray(memory.numbers(layout, x.shape)[key]), shape)
        value = layout.part(value.copied()) if layout.part else value
    else:
        value = moves.getitem(x, key)
    if type(key) is not int:
        return placed(value, lambda a: a[key], x)
    # Loops spend their time here, so this does without a ghost.
    if not value.shape:
        return value.copied()
    memory, (offset, (step, *strides), writeable, part) = x.place
    row = Layout(offset + key % x.extent(0) * step, tuple(strides), writeable, part)
    return value.copied().settle(memory, row)


def reshape(x: Array, shape: Any, order: Any = "C", copy: bool | None = None) -> Array:
    value = moves.rearrange(moves.reshaping(x, shape, order), x)
    move = moves.reshaping(x, shape, order, **({} if copy is None else {"copy": copy}))
    return placed(value, move, x, order_decides=not copy)


def ravel(x: Array, order: Any = "C") -> Array:
    value = moves.rearrange(moves.reshaping(x, -1, order), x)
    return placed(value, lambda a: np.ravel(a, order), x, order_decides=True)


def copy(x: Array, order: Any = "K") -> Array:
    if order not in ("K", "C", "F"):
        raise refusal("a copy of traced values takes `order` 'K', 'C' or 'F'")
    orders = {"K": x.order, "C": ROW_MAJOR, "F": long_axes(x.shape)[::-1]}
    return x.copied(orders[order], x.form)


def astype(x: Array, dtype: Any, copy: bool = True) -> Array:
    if not copy and np.dtype(dtype) == x.dtype:
        return x
    return moves.astype(x, dtype).copied(x.order, x.form)


def roll(x: Array, shift: Any, axis: Any = None) -> Array:
    axes = range(x.ndim) if axis is None else normalize_axis_tuple(axis, x.ndim, None, True)
    # Asking for the extents refuses None: a shift by a multiple of the trial ones would pass.
    LISTED.check(math.prod(x.extent(rolled) for rolled in set(axes)))
    return moved(lambda a: np.roll(a, shift, axis), x)


def broadcast_to(x: Array, shape: Any) -> Array:
    value = moves.broadcast_to(x, shape)
    if None in x.shape or None not in value.shape:
        return placed(value, lambda a: np.broadcast_to(a, extents_of(value.shape)), x)
    # The memory of `x` has no rows to be viewed.
    return _read_only(twin(value.copied(), x, _OF_BROADCAST))


def _read_only(array: Array) -> Array:
    memory, layout = array.place
    return array.settle(memory, layout._replace(writeable=False))


def _part(value: Array, part: Callable[[Any], Any], x: Array) -> Array:
    result = value.copied(form=x.form)
    if x.form is Form.SCALAR:
        return result
    memory, layout = x.place
    return result.settle(memory, layout._replace(part=part))


def real(x: Array) -> Array:
    return _part(arithmetic.real_part(x), np.real, x) if x.element == COMPLEX else x


def imag(x: Array) -> Array:
    value = arithmetic.imaginary_part(x)
    if x.element == COMPLEX:
        return _part(value, np.imag, x)
    return _read_only(value.copied(form=x.form))


def einsum(*arguments: Any, optimize: Any = False) -> Array:
    """With one operand and nothing to sum, the result is a view."""
    value = products.einsum(*arguments)
    at = (
        range(1, len(arguments))
        if isinstance(arguments[0], str)
        else range(0, len(arguments) - 1, 2)
    )

    def move(*arrays: Any) -> Any:
        given = dict(zip(at, arrays, strict=True))
        return np.einsum(*(given.get(i, x) for i, x in enumerate(arguments)), optimize=optimize)

    operands = [operand(arguments[index]) for index in at]
    if len(operands) == 1 and isinstance(operands[0], Array):
        return placed(value, move, operands[0])
    if optimize is False:
        return value.copied()
    # No path changes the values, but NumPy checks it, and some give an array for a scalar.
    small = move(*(np.zeros([min(n, 2) for n in extents_of(x.shape)]) for x in operands))
    return value.copied(form=Form.SCALAR if np.isscalar(small) else Form.ARRAY)


def at_least(rank: Callable[..., Any]) -> Callable[..., Any]:
    def implementation(*arrays: Any) -> Any:
        results = [moved(rank, x) if isinstance(x, Array) else rank(x) for x in arrays]
        return results[0] if len(results) == 1 else tuple(results)

    return implementation


def splitting(function: Callable[..., Any]) -> Callable[..., list[Array]]:
    def implementation(ary: Array, indices_or_sections: Any, axis: int = 0) -> list[Array]:
        cuts = indices_or_sections
        ITERATED.check(nested_size(cuts) if np.iterable(cuts) else int(cuts))
        lead = (slice(None),) * normalize_axis_tuple(axis, ary.ndim)[0]
        # A line of bytes, so that the address of each piece is where it starts.
        line = np.empty(ary.extent(axis), np.uint8)
        pieces = [(_address(p) - _address(line), len(p)) for p in function(line, cuts)]
        return [ary[(*lead, slice(start, start + length))] for start, length in pieces]

    return implementation
