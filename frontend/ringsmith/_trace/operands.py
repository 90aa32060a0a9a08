"""Turns what the user passes to an op, traced or plain, into arrays of one engine."""

import cmath
import numbers
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._limits import CONSTANT, check_shape, nested_size
from .._source import refusal
from .._types import BIT, COMPLEX, INTEGER, REAL, Element, Kind, Shape, promote
from .array import FUNCTIONS, Array
from .engine import ArrayType, Engine

Operand = Array | NDArray[Any]

_ELEMENTS = {"b": BIT, "i": INTEGER, "u": INTEGER, "O": INTEGER, "f": REAL, "c": COMPLEX}
_WIDEST = {"i": np.int64, "u": np.int64, "f": np.float64, "c": np.complex128}


def holds_traced(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(holds_traced, value))
    return isinstance(value, Array)


def constant(value: Any) -> NDArray[Any]:
    """A checked array of finite numbers. One of objects holds only Python integers.

    Narrow types are widened, so that nothing computed from it rounds or wraps as they would.
    """
    if type(value) in (int, float) and abs(value) < 2**63:
        return np.array(value)
    if isinstance(value, np.ma.MaskedArray | np.matrix):
        raise refusal(f"a {type(value).__name__} is no constant; pass a plain NumPy array")
    CONSTANT.check(nested_size(value))
    # NumPy would make floats of a list that holds both -1 and 2**63.
    values = np.array(value, dtype=object) if isinstance(value, list | tuple) else np.asarray(value)
    if values.dtype == object:
        items = values.ravel().tolist()
        if strays := [x for x in items if not isinstance(x, numbers.Number | np.bool_)]:
            raise refusal(f"a circuit computes on numbers, not on {type(strays[0]).__name__}")
        if all(isinstance(x, bool | np.bool_) for x in items):
            values = values.astype(bool)
        elif all(isinstance(x, numbers.Integral | np.bool_) for x in items):
            values = np.array([int(x) for x in items], dtype=object).reshape(values.shape)
        else:
            values = values.astype(complex if any(map(np.iscomplexobj, items)) else float)
    if values.dtype.kind not in _ELEMENTS:
        raise refusal(f"a circuit computes on numbers, not on {type(value).__name__}")
    if not values.size:
        raise refusal(f"a constant of shape {values.shape} has no elements")
    if values.dtype.kind in _WIDEST and values.dtype != np.uint64:
        with np.errstate(over="ignore"):
            values = values.astype(_WIDEST[values.dtype.kind], copy=False)
    if values.dtype.kind in "fc" and not np.isfinite(values).all():
        stray = values[~np.isfinite(values)][0]
        raise refusal(f"a constant here is {'NaN' if cmath.isnan(stray) else 'infinite'}")
    return values


def operand(value: Any) -> Operand:
    if isinstance(value, Array):
        return value
    if isinstance(value, list | tuple):
        CONSTANT.check(nested_size(value))
        if holds_traced(value):
            stacked: Array = FUNCTIONS[np.stack](value)
            return stacked
    return constant(value)


def operand_if_traced(value: Any) -> Any:
    """For the functions that leave plain values to NumPy, unchecked."""
    return operand(value) if holds_traced(value) else value


def inexact(value: Any) -> Any:
    """An operand in which bits and integers have become reals."""
    given: Any = operand(value)
    return given if element_of(given) in (REAL, COMPLEX) else given.astype(float)


def real_operand(value: Any) -> Any:
    if element_of(given := operand(value)) > REAL:
        raise refusal(f"this takes real values, not {element_of(given)} ones")
    return inexact(given)


def element_of(value: Operand) -> Element:
    return value.element if isinstance(value, Array) else _ELEMENTS[value.dtype.kind]


def is_bits(value: Operand) -> bool:
    """Integer constants that are all 0 or 1 count as bits."""
    if isinstance(value, Array):
        return value.element == BIT
    return element_of(value) <= INTEGER and bool(((value == 0) | (value == 1)).all())


def fits_in(value: Operand, element: Element) -> bool:
    """Whether an array of `element` holds it with no loss."""
    return promote(BIT if is_bits(value) else element_of(value), element) == element


def index_operand(value: Any) -> Any:
    if element_of(index := operand(value)) > INTEGER:
        raise refusal(f"an index is an integer, not a {element_of(index)} value")
    return index


def extent_of(value: Operand, axis: int) -> int:
    return value.extent(axis) if isinstance(value, Array) else value.shape[axis]


def uniform_range(x: Array, low: float, high: float) -> dict[str, NDArray[Any]]:
    """The attributes of an `fhe.assume` that has one range for all elements."""
    return {"low": np.full((1,) * x.ndim, low), "high": np.full((1,) * x.ndim, high)}


def truth(value: Any) -> Any:
    """Bits that say where an operand is not 0."""
    given = operand(value)
    return given if isinstance(given, Array) and is_bits(given) else given != 0


def common_element(values: Iterable[Operand], least: Element = BIT) -> Element:
    return reduce(promote, map(element_of, values), least)


def joined_element(values: Sequence[Operand]) -> Element:
    """The element of an array that is put together from these, without arithmetic."""
    traced = any(isinstance(value, Array) for value in values)
    return BIT if traced and all(map(is_bits, values)) else common_element(values)


def engine_of(values: Iterable[Operand]) -> Engine:
    for value in values:
        if isinstance(value, Array):
            return value.engine
    raise refusal("a traced value cannot be an index, a shape or an option")


def stored(values: NDArray[Any], element: Element) -> NDArray[Any]:
    """A constant as int64, float64 or complex128, for an op that computes in `element`."""
    if element.kind in (Kind.REAL, Kind.COMPLEX):
        return values.astype(np.complex128 if values.dtype.kind == "c" else np.float64)
    if values.dtype.kind in "uO" and not -(2**63) <= int(values.min()) <= int(values.max()) < 2**63:
        if not element.modulus:
            raise refusal("an integer constant here does not fit in int64")
        values = np.asarray(values.astype(object) % element.modulus)
    return values.astype(np.int64)


def lift(engine: Engine, value: Operand, element: Element) -> Array:
    """A constant as a public array, for an op that computes in `element`."""
    if isinstance(value, Array):
        return value
    values = stored(value, element)
    result = ArrayType(values.shape, BIT if element == BIT else element_of(values), secret=False)
    return Array(engine, result, engine.compute("constant", (), result, value=values))


def broadcast_shape(first: Shape, second: Shape) -> Shape:
    if first == second:
        return first
    rank = max(len(first), len(second))
    pairs = list(zip(*((1,) * (rank - len(s)) + s for s in (first, second)), strict=True))
    if any(m != n and 1 not in (m, n) for m, n in pairs):
        raise refusal(f"the shapes {first} and {second} do not broadcast together")
    return checked_shape(tuple(n if m == 1 else m for m, n in pairs))


def checked_shape(shape: Shape) -> Shape:
    if shape.count(None) > 1:
        raise refusal("this pairs each row with the others, but their axis is declared None")
    if 0 in shape:
        raise refusal(f"the result, of shape {shape}, has no elements")
    check_shape(shape)
    return shape
