"""What an algorithm knows of its own values, and intervals through its steps would not show."""

import contextlib
from collections.abc import Iterator
from typing import Any

from ..._types import INTEGER, REAL
from ..array import Array, apply, remembered
from ..cuts import Use
from ..history import Step
from ..operands import Operand, element_of, lift, uniform_range
from ..reductions import Axes, reduced_axes
from ..spelling import UNIT

# For an end that promises nothing. The compiler refuses any real whose range passes it.
UNBOUNDED = 1e300


def within(x: Array, low: float, high: float) -> Any:
    return apply("assume", [x], x.shape, x.element, proved=UNIT, **uniform_range(x, low, high))


def among(x: Any, others: Operand, **kind: Any) -> Any:
    """`x`, which lies between the least and the greatest of `others`."""
    if x.element not in (INTEGER, REAL):
        return x
    operands = [x, lift(x.engine, others, element_of(others))]
    return apply("among", operands, x.shape, x.element, **kind)


def as_variance(value: Array, x: Array, axis: Axes, ddof: float) -> Array:
    """The variance of `x` is greatest with half of it at each end of its range."""
    count, ddof = reduced_axes(x, axis)[1], float(ddof)
    if x.element > REAL or not x.type.secret or count <= ddof:
        return value
    noted = among(value, x, spread=count / (count - ddof) / 4)
    step = x.engine.history.step_to(value) if x.engine.history else Step("")
    return remembered(noted, step.name, *step.arguments)


def cut(x: Array, use: Use) -> Array:
    return x.engine.cuts.cut(x, use) if x.engine.cuts else x


@contextlib.contextmanager
def as_a_whole(x: Array, use: Use = Use.FUNCTION) -> Iterator[Any]:
    """Gives `x`. Calibration sees that, and none of the steps that follow."""
    x = cut(x, use)
    with x.engine.as_one_op():
        yield x
