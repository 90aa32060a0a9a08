"""Writes in place: assignment to elements, `out=`, and so `+=` and its kin."""

import contextlib
import weakref
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._source import refusal
from .._types import BIT, Element, Shape, promote
from . import moves
from .arithmetic import add, multiply
from .array import Array, Form
from .memory import extents_of
from .operands import Operand, element_of, fits_in, lift, operand
from .remedies import IN_PLAIN
from .views import order_of, twin

_OF_FLAT = (
    "this `.flat` was taken before a write to its array",
    "take `.flat` again after the write",
)


def _check_writeable(target: Array) -> None:
    if target.form is Form.SCALAR:
        raise refusal(
            "this is a scalar, which NumPy never changes in place",
            "use the result of the operation; np.copy makes an array of shape () of a scalar",
        )
    if not target.has_memory:
        return
    _, layout = target.place
    if not layout.writeable:
        raise refusal(
            "this view is read-only, as NumPy's diagonals, broadcasts and windows are",
            "write to a copy(), or to the array that it is a view of",
        )
    if layout.may_overlap(target.shape):
        raise refusal(
            "the elements of this view overlap, so a write to it has no one meaning",
            "write to a copy(), or to the array that it is a view of",
        )


def _spread(target: Array, value: Operand, shape: Shape, element: Element) -> Array:
    """A new array of `shape` and `element`, filled with `value`."""
    array = lift(target.engine, value, element)
    target.engine.require_own(array)
    array = moves.convert(array, element)
    return array if array.shape == shape else moves.broadcast_to(array, shape)


def _write(target: Array, key: Any, value: Array) -> None:
    if key is ... and not target.has_memory:
        target.become(value)
        return
    memory, layout = target.place
    whole, stored = layout._replace(part=None), value
    if layout.part:
        old = moves.getitem(memory.read(whole, target.shape), key).copied()
        real, imag = (value, old.imag) if layout.part is np.real else (old.real, value)
        stored = add(real, multiply(imag, 1j))
    memory.write(whole, target.shape, key, stored)
    if key is ...:
        target.become(value)
        target.settle(memory, layout)


def check_single(value: Operand) -> None:
    """A slice takes a value with further axes of extent 1, but an element does not."""
    if value.ndim:
        raise refusal(
            f"one element cannot be set to an array of shape {value.shape}",
            "give it a single value, as b[0] or b.sum() is, or assign to a slice such as a[0:1]",
        )


def assign(target: Array, key: Any, given: Any) -> None:
    """`target[key] = given`."""
    _check_writeable(target)
    shape, value = moves.selection_shape(target, key), operand(given)
    if not fits_in(value, target.element):
        raise _too_wide(element_of(value), target.element)
    if 0 in shape:
        return
    parts = key if isinstance(key, tuple) else (key,)
    if not shape and not any(part is ... for part in parts):
        check_single(value)
    while value.ndim > len(shape) and value.shape[0] == 1:
        value = value[0, ...]
    if all(part is ... or (isinstance(part, slice) and part == slice(None)) for part in parts):
        key = ...
    _write(target, key, _spread(target, value, shape, target.element))


def _too_wide(given: Element, held: Element) -> Exception:
    return refusal(
        f"{given} values cannot be stored in an array of {held} values",
        "start from a wider array, as with astype(int), astype(float) or np.zeros_like(x, float)",
    )


def store(result: Array, out: Any, broadcasts: bool = False, widens: bool = False) -> Array:
    """Puts a function's result in its `out`, and returns what the function is to return.

    If it `widens`, then `out` may take the result's type, as an array of bits must for `+=`.
    """
    if not isinstance(out, Array | np.ndarray):
        raise refusal(f"`out` is an array, not {type(out).__name__}")
    if result.shape != out.shape and not (broadcasts and moves.broadcasts(result.shape, out.shape)):
        raise refusal(f"a result of shape {result.shape} does not fit in place in {out.shape}")
    held = out.element if isinstance(out, Array) else element_of(operand(np.zeros((), out.dtype)))
    element = promote(result.element, held)
    if element != held and not widens:
        raise _too_wide(result.element, held)
    if not isinstance(out, Array):
        # In a plain array of integers, bits stay bits, as that array's zeros and ones are.
        keeps = result.element == BIT and out.dtype.kind in "iu"
        return _replace_plain(out, _spread(result, result, out.shape, BIT if keeps else element))
    _check_writeable(out)
    value = _spread(out, result, out.shape, element)
    if element == held:
        _write(out, ..., value)
        return out
    if out.has_memory:
        out.place[0].abandon(
            f"a view of this array of {held} values was changed in place to {element} values",
            "start from a wider array, as with astype(int) or astype(float)",
        )
    out.become(value)
    return out


def _replace_plain(plain: NDArray[Any], value: Array) -> Array:
    if not plain.flags.writeable:
        raise refusal("this plain array is read-only", "write `a = a + b` for `a += b`")
    value.engine.overwrite(plain)
    return value.copied(order_of(plain), Form.ARRAY)


def check_traced(target: Any) -> None:
    if not isinstance(target, Array):
        raise refusal(*IN_PLAIN)


def fill(a: Array, value: Any) -> None:
    check_single(value := operand(value))
    assign(a, ..., value)


def copy_to(dst: Any, src: Any, where: Any = None) -> None:
    check_traced(dst)
    dst[...] = src if where is None else np.where(operand(where), operand(src), dst)


def put_mask(a: Any, mask: Any, values: Any) -> None:
    """Unlike `a[mask] = values`, it repeats the values over all of `a`."""
    values = operand(values)
    repeated = values if values.shape in ((), a.shape) else np.resize(values, a.shape)
    copy_to(a, repeated, np.reshape(operand(mask), a.shape))


def put(a: Any, ind: Any, v: Any) -> None:
    check_traced(a)
    places = np.ravel(ind)
    a.flat[places] = np.resize(operand(v), places.shape)


def put_along_axis(arr: Any, indices: Any, values: Any, axis: int | None) -> None:
    check_traced(arr)
    numbers = np.arange(arr.size).reshape(arr.shape)
    places = np.take_along_axis(numbers, np.asarray(indices), axis)
    put(arr, places, np.broadcast_to(operand(values), places.shape))


def fill_diagonal(a: Any, val: Any) -> None:
    if a.ndim < 2 or (a.ndim > 2 and len(set(a.shape)) > 1):
        raise refusal(f"an array of shape {a.shape} has no diagonal to fill")
    line = np.arange(min(map(a.extent, range(a.ndim))))
    a[(line,) * a.ndim] = np.resize(operand(val), line.shape)


@contextlib.contextmanager
def standing_in(array: Array, plain: NDArray[Any]) -> Iterator[None]:
    """A nested circuit gets `array` for `plain`, so a write to it is one to a plain array."""
    memory, _ = array.place
    owner = weakref.ref(plain if plain.base is None else plain.base)

    def overwrite() -> None:
        if (alive := owner()) is not None:
            array.engine.overwrite(alive)

    yield
    memory.on_write = overwrite
    if memory.writes.count:
        overwrite()


class Flat(Array):
    """`x.flat`, whose slices are copies, though assignment to it reaches `x`."""

    __slots__ = ("_source",)

    def __init__(self, source: Array) -> None:
        line = moves.rearrange(moves.reshaping(source, -1, "C"), source)
        super().__init__(line.engine, line.type, line.node)
        twin(self, source, _OF_FLAT)
        self._source = source

    def __getitem__(self, key: Any) -> Array:
        return super().__getitem__(key).copied()

    def __setitem__(self, key: Any, value: Any) -> None:
        if not np.ndim(places := np.arange(self.size)[key]):
            check_single(operand(value))
        places = np.ravel(places)
        source: Any = np.atleast_1d(self._source)
        source[np.unravel_index(places, extents_of(source.shape))] = np.ravel(operand(value))
