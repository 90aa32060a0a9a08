"""Comparisons and corners of two arrays, element by element."""

from typing import Any

import numpy as np

from ..._source import refusal
from ..._types import BIT, COMPLEX, INTEGER, REAL, Element, Kind
from .. import arithmetic
from ..arithmetic import bit_and, bit_or, bit_xor, invert, multiply, subtract
from ..array import Array, apply
from ..moves import convert, raise_rank
from ..operands import (
    Operand,
    broadcast_shape,
    common_element,
    engine_of,
    is_bits,
    lift,
    operand,
    stored,
)
from .notes import UNBOUNDED, as_a_whole, within


def ordered_element(*values: Operand) -> Element:
    element = common_element(values)
    if element > REAL:
        raise refusal(
            f"{element} values have no order",
            "compare their np.abs or .real" if element == COMPLEX else "declare them rs.integer",
        )
    return element


def order_op(op: str, a: Operand, b: Operand, result: Element, **more: Any) -> Any:
    shape, element = broadcast_shape(a.shape, b.shape), common_element([a, b], INTEGER)
    engine = engine_of([a, b])
    operands = [lift(engine, raise_rank(x, len(shape)), element) for x in (a, b)]
    return apply(op, operands, shape, result, **more)


def _is_whole(value: Operand) -> bool:
    return isinstance(value, Array) and value.element <= INTEGER


def _rounded(value: Any, inwards: np.ufunc) -> Any:
    """A real constant as the integer that compares alike with integers."""
    if isinstance(value, Array) or value.dtype.kind != "f":
        return value
    return operand(np.frompyfunc(int, 1, 1)(inwards(value)))


def greater(a: Any, b: Any) -> Any:
    a, b = operand(a), operand(b)
    ordered_element(a, b)
    if _is_whole(a) or _is_whole(b):
        a, b = _rounded(a, np.ceil), _rounded(b, np.floor)
    if is_bits(a) and is_bits(b):
        return bit_and(a, invert(b) if isinstance(b, Array) else b == 0)
    return order_op("greater", a, b, BIT, resolution=common_element([a, b]) == REAL or None)


def equal(a: Any, b: Any) -> Any:
    a, b = operand(a), operand(b)
    if not isinstance(a, Array):
        a, b = b, a
    element = common_element([a, b])
    if element.kind in (Kind.COMPLEX, Kind.POLYNOMIAL):
        raise refusal(f"{element} values cannot be compared", "compare their parts")
    if _is_whole(a) and not isinstance(b, Array) and b.dtype.kind == "f":
        return bit_and(equal(a, _rounded(b, np.floor)), b == np.floor(b))
    if is_bits(a) and is_bits(b):
        return invert(bit_xor(a, b))
    if element.modulus:
        a, b = (_residues(x, element) for x in (a, b))
        return order_op("equal", a, b, BIT, modulus=element.modulus)
    if element == REAL:
        # At most one of the two is above 0, so their sum is the exclusive or.
        return invert(bit_xor(greater(a, b), greater(b, a)))
    return order_op("equal", a, b, BIT)


def _residues(x: Operand, element: Element) -> Operand:
    return convert(x, element) if isinstance(x, Array) else stored(x, element) % element.modulus


def sign(x: Array) -> Any:
    difference = subtract(greater(x, 0), greater(0, x))
    return convert(difference, common_element([x], INTEGER))


def maximum(a: Any, b: Any, rough: float | None = None) -> Any:
    a, b = operand(a), operand(b)
    element = ordered_element(a, b)
    if is_bits(a) and is_bits(b):
        return bit_or(a, b)
    return order_op("maximum", a, b, element, rough=rough)


def minimum(a: Any, b: Any) -> Any:
    a, b = operand(a), operand(b)
    if is_bits(a) and is_bits(b):
        return bit_and(a, b)
    ordered_element(a, b)
    return multiply(maximum(_negated(a), _negated(b)), -1)


def _negated(x: Operand) -> Any:
    if isinstance(x, Array):
        return multiply(x, -1)
    # As Python's integers, which do not wrap.
    return operand(-x.astype(float if x.dtype.kind == "f" else object))


def absolute(x: Array) -> Any:
    if x.element == COMPLEX:
        return np.sqrt(arithmetic.squared_modulus(x))
    if ordered_element(x) == BIT:
        return x
    with as_a_whole(x) as own:
        return within(maximum(own, multiply(own, -1)), 0.0, UNBOUNDED)


def clip(x: Any, a_min: Any = None, a_max: Any = None, min: Any = None, max: Any = None) -> Any:
    low, high = (own if own is not None else other for own, other in ((a_min, min), (a_max, max)))
    x = operand(x)
    for end, open_end, limit in ((low, -np.inf, maximum), (high, np.inf, minimum)):
        if isinstance(end, float) and end == open_end:
            x = convert(x, common_element([x], REAL)) if isinstance(x, Array) else x
        elif end is not None:
            is_plain = not isinstance(x, Array) and not isinstance(operand(end), Array)
            x = getattr(np, limit.__name__)(x, end) if is_plain else limit(x, end)
    return x
