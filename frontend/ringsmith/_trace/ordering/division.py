"""Quotients, remainders and bit fields of integers, by constants."""

import functools
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from ..._limits import TERMS
from ..._source import refusal
from ..._types import INTEGER
from .. import arithmetic
from ..arithmetic import add, multiply, subtract
from ..array import Array
from ..moves import convert
from ..operands import constant, element_of, is_bits, operand
from .notes import within
from .pairs import order_op

Operation = Callable[[Any, Any], Any]


def _by_constant(symbol: str, remedy: str) -> Callable[[Callable[[Array, int], Any]], Operation]:
    """Takes an operation by one number to one by an array of them."""

    def decorate(by_number: Callable[[Array, int], Any]) -> Operation:
        def operation(x: Any, numbers: Any) -> Any:
            x, numbers = operand(x), operand(numbers)
            if isinstance(numbers, Array) or max(element_of(x), element_of(numbers)) > INTEGER:
                raise refusal(f"`{symbol}` takes a traced integer and a constant one", remedy)
            assert isinstance(x, Array)
            x, distinct = convert(x, INTEGER), np.unique(numbers)
            if not numbers.ndim:
                return by_number(x, int(numbers))
            TERMS.check(len(distinct))
            terms = (multiply(by_number(x, int(own)), numbers == own) for own in distinct)
            return functools.reduce(add, terms)

        return operation

    return decorate


_DIVIDING = "for reals or a traced divisor write `/`, and find the whole part with np.digitize"
_MASKING = "declare bits with rs.bit(), to combine traced ones"


def _quotient(x: Array, divisor: int) -> Any:
    if divisor == 0:
        raise refusal("this divides by zero")
    if divisor < 0:
        return _quotient(multiply(x, -1), -divisor)
    return x if divisor == 1 else order_op("quotient", x, constant(divisor), INTEGER)


def _remainder(x: Array, divisor: int) -> Any:
    rest = subtract(x, multiply(_quotient(x, divisor), divisor))
    return within(rest, min(divisor + 1, 0), max(divisor - 1, 0))


def _shifted(x: Array, count: int) -> Any:
    if count < 0:
        raise refusal("`>>` shifts by a count from 0 up")
    # A divisor must fit in int64, and after 64 bits only the sign is left.
    return _quotient(x, 1 << count) if count < 63 else _shifted(_shifted(x, 62), min(count - 62, 2))


def _masked(x: Array, mask: int) -> Any:
    """Each run of ones keeps a field: x & 0b1100 is 4 (x // 4 - 4 (x // 16))."""
    if mask < 0:
        return subtract(x, _masked(x, ~mask))
    total = multiply(x, 0)
    for run in re.finditer("1+", f"{mask:b}"[::-1]):
        low, size = run.start(), 1 << len(run[0])
        field = subtract(_shifted(x, low), multiply(_shifted(x, run.end()), size))
        total = add(total, multiply(within(field, 0, size - 1), 1 << low))
    return total


floor_divide = _by_constant("//", _DIVIDING)(_quotient)
remainder = _by_constant("%", _DIVIDING)(_remainder)
right_shift = _by_constant(">>", "for reals write `/`")(_shifted)


def _bitwise(symbol: str, of_bits: Operation, of_integer: Callable[[Array, int], Any]) -> Operation:
    by_constant = _by_constant(symbol, _MASKING)(of_integer)

    def operation(a: Any, b: Any) -> Any:
        a, b = operand(a), operand(b)
        if is_bits(a) and is_bits(b):
            return of_bits(a, b)
        return by_constant(a, b) if isinstance(a, Array) else by_constant(b, a)

    return operation


bitwise_and = _bitwise("&", arithmetic.bit_and, _masked)
bitwise_or = _bitwise("|", arithmetic.bit_or, lambda x, c: add(_masked(x, ~c), c))
bitwise_xor = _bitwise(
    "^", arithmetic.bit_xor, lambda x, c: subtract(add(x, c), multiply(_masked(x, c), 2))
)
