"""The smooth ufuncs of NumPy and SciPy. Each is a fitted polynomial, or arithmetic on such."""

import functools
import math
import sys
from typing import Any

import numpy as np

from .._source import refusal
from .._types import COMPLEX, REAL
from . import arithmetic
from .arguments import like_ufunc, recipe
from .arithmetic import add, approximate, divide, multiply, subtract
from .array import Array, Function
from .normalizations import sigmoid, softplus
from .operands import element_of, holds_traced, operand, real_operand
from .views import elementwise_order


def _exp(x: Array) -> Any:
    if x.element != COMPLEX:
        return approximate(x, np.exp, "exp")
    angle = np.imag(x)
    return np.exp(np.real(x)) * (np.cos(angle) + 1j * np.sin(angle))


def _by_exp(function: Function, turn: complex, sign: int, divisor: complex) -> Function:
    """On complex values, `function(z)` is (exp(turn z) + sign exp(-turn z)) / divisor."""
    return lambda x: (
        (np.exp(turn * x) + sign * np.exp(-turn * x)) / divisor
        if x.element == COMPLEX
        else approximate(x, function)
    )


def _logaddexp(a: Any, b: Any) -> Array:
    return add(b, approximate(subtract(a, b), softplus))


def _hypot(a: Any, b: Any) -> Any:
    return np.sqrt(real_operand(a) ** 2 + real_operand(b) ** 2)


def _arctan2(y: Any, x: Any) -> Any:
    """By the half angle. The pole is on the negative axis, where the angle jumps."""
    return 2 * np.arctan(divide(y, add(_hypot(x, y), x)))


def _power(base: Any, exponent: Any) -> Array:
    if holds_traced(base) and holds_traced(exponent):
        base, exponent = operand(base), operand(exponent)
        if element_of(exponent) == REAL:
            return approximate(multiply(exponent, np.log(base)), np.exp, "exp")
    return arithmetic.power(base, exponent)


def _scaling(factor: float) -> Function:
    return lambda x: multiply(real_operand(x), factor)


UNARY: dict[str, Function] = {
    "exp": _exp,
    "expit": lambda x: approximate(x, sigmoid, "sigmoid"),
    "exp2": lambda x: arithmetic.power(2.0, x),
    # Only in the clear are these two more precise than what they stand for.
    "expm1": lambda x: (
        subtract(np.exp(x), 1) if x.type.secret else approximate(x, np.expm1, "expm1")
    ),
    "log1p": lambda x: np.log(add(x, 1)) if x.type.secret else approximate(x, np.log1p, "log1p"),
    "log2": lambda x: divide(np.log(x), math.log(2)),
    "log10": lambda x: divide(np.log(x), math.log(10)),
    "sin": _by_exp(np.sin, 1j, -1, 2j),
    "cos": _by_exp(np.cos, 1j, 1, 2),
    "sinh": _by_exp(np.sinh, 1, -1, 2),
    "cosh": _by_exp(np.cosh, 1, 1, 2),
    **dict.fromkeys(("deg2rad", "radians"), _scaling(math.pi / 180)),
    **dict.fromkeys(("rad2deg", "degrees"), _scaling(180 / math.pi)),
}
for _name in ("tanh", "log", "sqrt"):
    UNARY[_name] = functools.partial(approximate, exact=getattr(np, _name), name=_name)
for _name in ("tan", "arcsin", "arccos", "arctan", "arcsinh", "arccosh", "arctanh", "cbrt"):
    UNARY[_name] = functools.partial(approximate, exact=getattr(np, _name))

BINARY: dict[str, Function] = {
    "power": _power,
    "float_power": lambda x, k: _power(x, operand(k) * 1.0),
    "ldexp": lambda x, k: multiply(real_operand(x), np.exp2(real_operand(k))),
    "hypot": _hypot,
    "arctan2": _arctan2,
    "logaddexp": _logaddexp,
    "logaddexp2": lambda a, b: divide(
        _logaddexp(operand(a) * math.log(2), operand(b) * math.log(2)), math.log(2)
    ),
}

for _function in (np.sinc, np.i0):
    recipe(_function)(functools.partial(approximate, exact=_function))


@recipe(np.angle)
def _angle(z: Any, deg: bool = False) -> Any:
    angle = np.arctan2(z.imag, z.real)
    return np.degrees(angle) if deg else angle


def _special(ufunc: np.ufunc, *inputs: Any) -> Any:
    """With the other arguments fixed, the ufunc is a function of the traced one."""
    values: list[Any] = [operand(value) for value in inputs]
    name = ufunc.__name__
    if name in ("xlogy", "xlog1py"):
        return values[0] * (np.log if name == "xlogy" else np.log1p)(values[1])
    (at, *others) = [index for index, x in enumerate(values) if isinstance(x, Array) or x.ndim]
    if others or np.result_type(ufunc(*[1.0] * ufunc.nin)).kind != "f":
        raise refusal(
            f"scipy.special.{name} is fitted as a real function of one traced argument",
            "its other arguments must be single numbers",
        )
    before, x, after = values[:at], values[at], values[at + 1 :]
    return approximate(x, ufunc if ufunc.nin == 1 else lambda t: ufunc(*before, t, *after))


def of_scipy(ufunc: np.ufunc) -> Function | None:
    """How to call `ufunc`, if it is one of scipy.special's and has one result."""
    special = vars(sys.modules.get("scipy.special", sys))
    if ufunc.nout != 1 or ufunc.signature or not any(x is ufunc for x in special.values()):
        return None
    own = functools.partial(_special, ufunc)
    return like_ufunc(ufunc.__name__, own, elementwise_order, broadcasts=True)
