"""Softmax and layer norm, with the ranges that they have as a whole.

A division may be the last step of one of them, or of a sigmoid, that the user has spelled out. Step
by step, exp(z) / exp(z).sum() on [-12, 12] would divide by anything from 6e-5 to 2e6.
"""

import functools
import math
from typing import Any

import numpy as np

from .._types import REAL
from . import arithmetic, reductions
from .arithmetic import approximate, multiply
from .array import Array
from .cuts import Use
from .history import History
from .operands import operand
from .ordering.notes import UNBOUNDED, as_a_whole, cut, within
from .ordering.pairs import maximum, ordered_element
from .reductions import Axes, reduced_axes

# What is taken off the exponents need only be this near to their maximum.
_ROUGHNESS = 1.0


def sigmoid(x: Any) -> Any:
    return np.exp(-np.logaddexp(0, -x))


def softplus(x: Any) -> Any:
    return np.logaddexp(0, x)


def softmax(x: Array, axis: Axes) -> Any:
    ordered_element(x)
    count = reduced_axes(x, axis)[1]
    rough = _ROUGHNESS / max((count - 1).bit_length(), 1)
    with as_a_whole(multiply(x, 1.0) if x.element != REAL else x) as z:
        top = reductions.fold(functools.partial(maximum, rough=rough), z, axis, keepdims=True)
        exponents = within(z - top, -UNBOUNDED, _ROUGHNESS)
    with as_a_whole(exponents, Use.RESULT) as exponents:
        powers = np.exp(exponents)
        total = within(powers.sum(axis, keepdims=True), math.exp(-_ROUGHNESS), UNBOUNDED)
    with as_a_whole(total, Use.RESULT) as total:
        shares = within(powers * arithmetic.reciprocal(total), 0.0, 1.0)
    return cut(shares, Use.RESULT)


def _over_root(x: Any, square: Array) -> Array:
    return multiply(x, approximate(square, lambda y: 1 / np.sqrt(y), "rsqrt"))


def _reduction_of(history: History, value: Any, name: str, rank: int) -> tuple[Any, ...]:
    """The operand and the axes of a reduction whose result lines up with that operand."""
    step = history.step_to(value)
    if step.name != name:
        return ()
    x, axes = step.arguments
    kept = tuple(1 if axis in axes else extent for axis, extent in enumerate(x.shape))
    lines_up = x.ndim == rank and (1,) * (rank - value.ndim) + value.shape == kept
    return step.arguments if lines_up else ()


def _plus_constant(history: History, value: Any) -> tuple[Any, float]:
    """Parts `value` into an array and a number that has been added to it, which may be 0."""
    name, terms = history.step_to(value)
    for own, other in (terms, terms[::-1]) if name == "add" else ():
        if not isinstance(other, Array) and not other.ndim and other.dtype.kind != "c":
            return own, float(other)
    return value, 0.0


def _as_softmax(history: History, top: Any, bottom: Array) -> Any:
    name, exponent = history.step_to(top)
    summed = _reduction_of(history, bottom, "sum", top.ndim)
    if name != "exp" or not summed or not history.same(top, summed[0]):
        return None
    z, axes = exponent[0], summed[1]
    name, terms = history.step_to(z)
    if name == "sub" and (largest := _reduction_of(history, terms[1], "max", z.ndim)):
        z = terms[0] if largest[1] == axes and terms[0].shape == z.shape else z
    return softmax(z, axes)


def _as_sigmoid(history: History, top: Any, bottom: Array) -> Any:
    power, one = _plus_constant(history, bottom)
    name, exponent = history.step_to(power)
    if name != "exp" or one != 1:
        return None
    if history.same(top, power):
        return approximate(exponent[0], sigmoid, "sigmoid")
    return multiply(top, approximate(-exponent[0], sigmoid, "sigmoid"))


def _as_norm(history: History, top: Any, bottom: Array) -> Any:
    """x / sqrt(sum(x * x) / n + eps) is within sqrt n, and any x / sqrt(y) takes only one fit."""
    name, square = history.step_to(bottom)
    if name != "sqrt":
        return None
    result = _over_root(top, square[0])
    mean, eps = _plus_constant(history, square[0])
    name, terms = history.step_to(mean)
    total, count = terms if name == "div" and not terms[1].ndim else (mean, 1)
    if total.shape != mean.shape or eps < 0 or not count > 0:
        return result
    summed = _reduction_of(history, total, "sum", top.ndim)
    name, factors = history.step_to(summed[0] if summed else None)
    if name == "mul" and all(history.same(top, factor) for factor in factors):
        return within(result, -math.sqrt(count), math.sqrt(count))
    return result


def divide(top: Any, bottom: Any) -> Any:
    top, bottom = operand(top), operand(bottom)
    if isinstance(bottom, Array) and (history := bottom.engine.history) and top.dtype.kind != "c":
        for form in (_as_softmax, _as_sigmoid, _as_norm):
            if (result := form(history, top, bottom)) is not None:
                return result
    return arithmetic.divide(top, bottom)
