"""Elementwise operations, in terms of the ops of the `fhe` dialect."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from .._limits import COEFFICIENTS, EXPONENT_BITS, TERMS
from .._source import refusal
from .._types import BIT, COMPLEX, INTEGER, REAL, Element, promote
from .array import Array, apply, remembered
from .moves import convert, raise_rank
from .operands import (
    Operand,
    broadcast_shape,
    common_element,
    constant,
    element_of,
    engine_of,
    is_bits,
    joined_element,
    lift,
    operand,
    stored,
)


def elementwise(op: str, lhs: Operand, rhs: Operand, element: Element) -> Array:
    shape = broadcast_shape(lhs.shape, rhs.shape)
    engine, rank = engine_of((lhs, rhs)), len(shape)
    operands = [lift(engine, raise_rank(x, rank), element) for x in (lhs, rhs)]
    return remembered(apply(op, operands, shape, element), op, lhs, rhs)


def _refuse_coefficients(lhs: Operand, rhs: Operand, length: int) -> None:
    plain, traced = (rhs, lhs) if isinstance(lhs, Array) else (lhs, rhs)
    if not isinstance(plain, Array) and plain.shape[-1:] == (length,) != traced.shape[-1:]:
        raise refusal(
            f"this constant looks like a polynomial's coefficients, but would be {length} integers",
            "pass a polynomial as a public input; for integers, first use np.broadcast_to",
        )


def _arithmetic(op: str) -> Callable[[Any, Any], Array]:
    def operation(lhs: Any, rhs: Any) -> Array:
        lhs, rhs = operand(lhs), operand(rhs)
        element = promote(promote(element_of(lhs), element_of(rhs)), INTEGER)
        if element.length > 1:
            _refuse_coefficients(lhs, rhs, element.length)
        return elementwise(op, lhs, rhs, element)

    return operation


add, subtract, multiply = map(_arithmetic, ("add", "sub", "mul"))


def as_bits(value: Any) -> Operand:
    bits = operand(value)
    if not is_bits(bits):
        raise refusal(
            f"this takes bits, not {element_of(bits)} values",
            "bits come from rs.bit(), comparisons, `^ & | ~` and bool tables; write `x != 0`",
        )
    return bits


def bit_xor(lhs: Any, rhs: Any) -> Array:
    return elementwise("add", as_bits(lhs), as_bits(rhs), BIT)


def bit_and(lhs: Any, rhs: Any) -> Array:
    return elementwise("mul", as_bits(lhs), as_bits(rhs), BIT)


def bit_or(lhs: Any, rhs: Any) -> Array:
    bits = as_bits(lhs), as_bits(rhs)
    return invert(bit_and(*(invert(x) if isinstance(x, Array) else x == 0 for x in bits)))


def invert(x: Array) -> Array:
    return subtract(-1, x) if x.element == INTEGER else bit_xor(x, 1)


def where(condition: Any, x: Any, y: Any) -> Array:
    choice, x, y = operand(condition), operand(x), operand(y)
    bits = joined_element([x, y]) == BIT
    plus, minus, times = (bit_xor, bit_xor, bit_and) if bits else (add, subtract, multiply)
    engine, element = engine_of([choice, x, y]), joined_element([x, y])
    x, y = lift(engine, x, element), lift(engine, y, element)
    if not isinstance(choice, Array):
        return plus(times(choice != 0, x), times(choice == 0, y))
    return engine.chosen(plus(y, times(as_bits(choice), minus(x, y))), choice, x, y)


def conjugate(x: Array) -> Array:
    return apply("conj", [x], x.shape, COMPLEX) if x.element == COMPLEX else x


def conjugated(x: Any) -> Any:
    """As the method `conj`: it takes plain arrays too, and returns a real one itself."""
    return np.conj(x) if x.dtype.kind == "c" else x


def real_part(x: Array) -> Array:
    return multiply(elementwise("add", x, conjugate(x), REAL), 0.5)


def imaginary_part(x: Array) -> Array:
    return real_part(multiply(x, -1j)) if x.element == COMPLEX else multiply(x, 0)


def squared_modulus(x: Array) -> Array:
    return elementwise("mul", x, conjugate(x), REAL) if x.element == COMPLEX else multiply(x, x)


def approximate(
    x: Array, exact: Callable[..., Any], name: str | None = None, degree: int | None = None
) -> Array:
    """`name` is that of a function which the compiler knows."""
    if x.element > REAL:
        raise refusal(f"fitted functions take real values, not {x.element} ones")
    result = apply("approximate", [x], x.shape, REAL, function=name, degree=degree, exact=exact)
    return remembered(result, name, x) if name and not degree else result


def reciprocal(x: Array) -> Array:
    if x.element == COMPLEX:
        return multiply(conjugate(x), reciprocal(squared_modulus(x)))
    return approximate(x, np.reciprocal, "reciprocal")


def divide(lhs: Any, rhs: Any) -> Array:
    lhs, rhs = operand(lhs), operand(rhs)
    if (element := common_element([lhs, rhs])).modulus:
        raise refusal(f"{element} values have no `/`", "multiply by an inverse: pow(c, -1, t)")
    if isinstance(rhs, Array):
        return multiply(lhs, reciprocal(rhs))
    if not rhs.all():
        raise refusal("this divides by zero")
    return elementwise("div", lhs, rhs, promote(element, REAL))


def _whole_power(x: Array, exponent: int) -> Array:
    if exponent == 0:
        return add(multiply(x, 0), 1)
    EXPONENT_BITS.check(exponent.bit_length())
    # The low powers go first, which keeps the depth at ceil(log2(exponent)).
    total = None
    while exponent:
        if exponent & 1:
            total = x if total is None else multiply(total, x)
        if exponent := exponent >> 1:
            x = multiply(x, x)
    assert total is not None
    return total


def power(base: Any, exponent: Any) -> Array:
    base, exponent = operand(base), operand(exponent)
    if not isinstance(base, Array):
        if element_of(base) > REAL or (base <= 0).any():
            raise refusal("a traced exponent needs a positive real base")
        return approximate(multiply(exponent, np.log(base.astype(float))), np.exp, "exp")
    if isinstance(exponent, Array) or element_of(exponent) == COMPLEX:
        raise refusal("the exponent of a traced value must be a real constant")
    if exponent.ndim:
        TERMS.check(len(distinct := np.unique(exponent)))
        terms = (multiply(power(base, k), exponent == k) for k in distinct)
        return functools.reduce(add, terms)
    k = exponent.item()
    x = convert(base, common_element([base, exponent], INTEGER))
    if k != int(k):
        if k == 0.5:
            return approximate(x, np.sqrt, "sqrt")
        return approximate(x, lambda points: points**k)
    if k < 0 and x.element not in (REAL, COMPLEX):
        raise refusal(f"{x.element} values have no negative powers")
    return _whole_power(reciprocal(x) if k < 0 else x, abs(int(k)))


def left_shift(x: Any, count: Any) -> Array:
    x, shifts = operand(x), constant(count)
    if shifts.dtype.kind not in "iuO" or x.dtype.kind not in "iu" or (shifts < 0).any():
        raise refusal("`<<` shifts integers by a constant count from 0 up")
    if modulus := element_of(x).modulus:
        return multiply(x, np.frompyfunc(pow, 3, 1)(2, shifts.astype(object), modulus))
    if shifts.max() >= 63:
        raise refusal(
            f"a shift by {shifts.max()} bits does not fit in int64, and the limit is 62",
            "modular values take any shift",
        )
    return multiply(x, 1 << shifts.astype(np.int64))


def polyval(p: Any, x: Any) -> Array:
    p, x = operand(p.coeffs if isinstance(p, np.poly1d) else p), operand(x)
    if isinstance(p, Array) or p.ndim != 1:
        x = lift(engine_of([p, x]), x, common_element([p, x], INTEGER))
        degree = len(p) - 1
        TERMS.check(degree + 1)
        terms = (multiply(p[degree - k], power(x, k)) for k in range(degree + 1))
        return functools.reduce(add, terms)
    assert isinstance(x, Array)
    COEFFICIENTS.check(len(p))
    element = common_element([p, x], INTEGER)
    return apply("polyval", [x], x.shape, element, coefficients=stored(p[::-1], element))
