"""What follows from comparisons, written in NumPy. A number is true where it is not 0."""

import functools
from typing import Any

import numpy as np

from .._source import refusal
from .._types import INTEGER
from . import arithmetic
from .arguments import recipe
from .array import Array, Function
from .operands import constant, inexact, operand, real_operand, truth


def _always(answer: bool) -> Function:
    """No traced value is NaN or infinite: inputs are checked, and poles refused."""
    return lambda x: np.full_like(x, answer, bool)


def _whole(name: str, x: Any) -> Any:
    if x.element > INTEGER:
        raise refusal(
            f"np.{name} takes integers, since rounding {x.element} values would jump at each step",
            "np.digitize(x, edges) counts a few steps; or return the value, and round the result",
        )
    return x


def _fmod(a: Any, b: Any) -> Any:
    """The remainder takes the sign of `a`, where `%` takes that of `b`."""
    return np.sign(operand(a)) * (np.abs(operand(a)) % np.abs(operand(b)))


UNARY: dict[str, Function] = {
    "logical_not": lambda x: arithmetic.bit_xor(truth(x), 1),
    "isnan": _always(False),
    "isinf": _always(False),
    "isfinite": _always(True),
    "signbit": lambda x: x < 0,
    "rint": lambda x: inexact(_whole("rint", x)),
    **{name: functools.partial(_whole, name) for name in ("floor", "ceil", "trunc")},
}
BINARY: dict[str, Function] = {
    "logical_and": lambda a, b: arithmetic.bit_and(truth(a), truth(b)),
    "logical_or": lambda a, b: arithmetic.bit_or(truth(a), truth(b)),
    "logical_xor": lambda a, b: arithmetic.bit_xor(truth(a), truth(b)),
    "heaviside": lambda x, at_zero: (
        (operand(x) > 0) * (1 - real_operand(at_zero)) + (operand(x) >= 0) * real_operand(at_zero)
    ),
    "copysign": lambda x, y: np.abs(real_operand(x)) * (1 - 2 * np.signbit(operand(y))),
    "fmod": _fmod,
}

recipe(np.isneginf, np.isposinf)(_always(False))
recipe(np.nan_to_num)(lambda x, nan=0, posinf=None, neginf=None: x)
recipe(np.iscomplex)(lambda x: x.imag != 0 if np.iscomplexobj(x) else _always(False)(x))
recipe(np.isreal)(lambda x: ~np.iscomplex(x))
recipe(np.fix)(functools.partial(_whole, "fix"))
recipe(np.count_nonzero)(lambda a, axis=None, keepdims=False: truth(a).sum(axis, keepdims=keepdims))
recipe(np.partition)(lambda a, kth, axis=-1: np.sort(a, axis))


@recipe(np.round, np.around)
def _round(a: Any, decimals: int = 0) -> Any:
    if decimals < 0:
        raise refusal("np.round takes no `decimals` under 0", "write (n + k // 2) // k * k")
    return _whole("round", a)


@recipe(np.ptp)
def _ptp(a: Any, axis: Any = None, keepdims: bool = False) -> Any:
    return a.max(axis, keepdims=keepdims) - a.min(axis, keepdims=keepdims)


@recipe(np.isclose)
def _isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> Any:
    a, b = inexact(a), inexact(b)
    return np.abs(a - b) <= (atol + rtol * np.abs(b) if np.any(constant(rtol)) else atol)


@recipe(np.allclose)
def _allclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> Any:
    return _isclose(a, b, rtol, atol).all()


@recipe(np.array_equal)
def _array_equal(a: Any, b: Any, equal_nan: bool = False) -> Any:
    a, b = operand(a), operand(b)
    if a.shape != b.shape and None in a.shape + b.shape:
        raise refusal("this needs the number of rows, but their axis is declared None")
    return a.shape == b.shape and np.all(a == b)


recipe(np.array_equiv)(lambda a, b: np.all(operand(a) == operand(b)))


@recipe(np.isin)
def _isin(
    element: Any, test_elements: Any, assume_unique: bool = False, invert: bool = False
) -> Any:
    members: Any = np.ravel(operand(test_elements))
    found = np.any(operand(element)[..., None] == members, axis=-1)
    return ~found if invert else found


@recipe(np.searchsorted)
def _searchsorted(a: Any, v: Any, side: str = "left") -> Any:
    a, v = operand(a), operand(v)[..., None]
    if a.ndim != 1 or side not in ("left", "right"):
        raise refusal("np.searchsorted takes a vector, and the `side` left or right")
    return (a < v if side == "left" else a <= v).sum(axis=-1)


@recipe(np.select)
def _select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    for condition, choice in reversed(list(zip(condlist, choicelist, strict=True))):
        default = np.where(operand(condition), operand(choice), operand(default))
    return default


@recipe(np.compress)
def _compress(condition: Any, a: Any, axis: int | None = None) -> Any:
    if isinstance(condition := operand(condition), Array) or condition.ndim != 1:
        raise refusal(
            "this takes a plain vector as its condition, since the result's length would be secret",
            "keep the mask, as in np.where(mask, x, 0) or x[mask].sum()",
        )
    return np.take(operand(a), np.flatnonzero(condition), axis)


recipe(np.extract)(lambda condition, a: _compress(np.ravel(operand(condition)), a))


@recipe(np.interp)
def _interp(x: Any, xp: Any, fp: Any) -> Any:
    """Each segment adds its slope, times the part of it that lies under x."""
    x, xp, fp = real_operand(x)[..., None], real_operand(xp), inexact(fp)
    if isinstance(xp, Array) or xp.shape != fp.shape or xp.ndim != 1 or (np.diff(xp) <= 0).any():
        raise refusal("np.interp takes a plain rising vector `xp`, and as many values `fp`")
    return fp[0] + (np.clip(x, xp[:-1], xp[1:]) - xp[:-1]) @ (np.diff(fp) / np.diff(xp))
