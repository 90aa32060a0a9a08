"""The types that a user declares for a circuit's inputs, and how they mix."""

import enum
import math
import numbers
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._columns import named_range
from ._limits import AXES, CONSTANT, POLYNOMIAL_LENGTH, check_shape, nested_size
from ._source import refusal

Shape = tuple[int | None, ...]
"""An extent of None stands for any number of independent rows."""

ShapeLike = int | Sequence[int | None]


class Kind(enum.IntEnum):
    """The first four promote in this order."""

    BIT = 0
    INTEGER = 1
    REAL = 2
    COMPLEX = 3
    MODULAR = 4
    POLYNOMIAL = 5


class Element(NamedTuple):
    kind: Kind
    modulus: int = 0
    length: int = 0

    def __str__(self) -> str:
        figures = ", ".join(str(figure) for figure in self[1:] if figure)
        return self.kind.name.lower() + (f"({figures})" if figures else "")


BIT, INTEGER, REAL, COMPLEX = (Element(Kind(kind)) for kind in range(4))


def promote(first: Element, second: Element) -> Element:
    low, high = (first, second) if first <= second else (second, first)
    if high.modulus and low != high and low.kind > Kind.INTEGER:
        raise refusal(
            f"{high} values do not mix with {low} values",
            "modular and polynomial values mix with their own type and with integers",
        )
    return high


@dataclass(frozen=True, eq=False)
class InputType:
    """`low` and `high` have the input's rank, and broadcast to its shape."""

    element: Element
    shape: Shape
    public: bool
    low: NDArray[Any] | None = None
    high: NDArray[Any] | None = None
    columns: tuple[str, ...] = ()
    """The names along the last axis, if the range gave it any."""
    clip: bool = False


def is_whole(value: object) -> bool:
    return isinstance(value, numbers.Integral) and not isinstance(value, bool)


def _shape(shape: ShapeLike) -> Shape:
    extents = shape if isinstance(shape, Sequence) else (shape,)
    AXES.check(len(extents))
    for axis, extent in enumerate(extents):
        if extent is None and axis == 0 and shape is not None:
            continue
        if extent is None or not is_whole(extent) or extent < 1:
            raise refusal(
                f"{shape!r} is not a shape: extents are whole numbers from 1 up",
                "the first alone may be None, as in shape=(None, 784)",
            )
    result = tuple(None if extent is None else int(extent) for extent in extents)
    check_shape(result)
    return result


def _is_finite_real(value: Any) -> bool:
    try:
        return isinstance(value, numbers.Real) and math.isfinite(value)
    except OverflowError:  # An integer too large for a float.
        return False


def _bound_array(bound: ArrayLike, shape: Shape, exact: bool) -> NDArray[Any]:
    """One end of a range, as int64 or float64 values of the rank of `shape`."""
    CONSTANT.check(nested_size(bound))
    # As objects, the integers of a list keep all their digits.
    given = np.asarray(bound, None if isinstance(bound, np.ndarray) else object)
    ends = given.reshape((1,) * (len(shape) - given.ndim) + given.shape)
    if ends.ndim > len(shape) or any(
        n not in (1, m) for n, m in zip(ends.shape, shape, strict=True)
    ):
        raise refusal(f"a range of shape {given.shape} does not broadcast to the shape {shape}")
    distinct: list[Any] = (
        given.ravel().tolist() if given.dtype == object else np.unique(given).tolist()
    )
    if not all(map(_is_finite_real, distinct)):
        raise refusal("the ends of a range must be finite real numbers")
    if exact and not all(end == int(end) and -(2**63) <= int(end) < 2**63 for end in distinct):
        raise refusal("the ends of an integer range must be whole numbers that fit in int64")
    return ends.astype(np.int64 if exact else np.float64)


def range_arrays(
    lo: ArrayLike, hi: ArrayLike, shape: Shape, exact: bool
) -> tuple[NDArray[Any], NDArray[Any]]:
    low, high = np.broadcast_arrays(_bound_array(lo, shape, exact), _bound_array(hi, shape, exact))
    CONSTANT.check(low.size)
    if (empty := low > high).any():
        raise refusal(f"the range [{low[empty][0]}, {high[empty][0]}] is empty")
    return low, high


def _ranged(
    element: Element,
    lo: ArrayLike,
    hi: ArrayLike,
    shape: ShapeLike,
    public: bool,
    clip: bool = False,
) -> InputType:
    extents = _shape(shape)
    lo, hi, columns = named_range(lo, hi, extents[-1] if extents else None)
    low, high = range_arrays(lo, hi, extents, exact=element == INTEGER)
    return InputType(
        element,
        extents,
        bool(public),
        None if element == COMPLEX else low,
        high,
        columns,
        bool(clip),
    )


def _modulus(t: int) -> int:
    if not is_whole(t) or not 2 <= t <= 2**62:
        raise refusal(f"a modulus is a whole number from 2 to 2**62, not {t!r}")
    return int(t)


def real(
    lo: ArrayLike, hi: ArrayLike, *, shape: ShapeLike = (), public: bool = False, clip: bool = False
) -> InputType:
    """Floats in [lo, hi], computed within the tolerance.

    The ends may be arrays. If they are pandas Series, their labels name the last axis. With
    `clip`, a value outside the range is clamped to it, and not refused.
    """
    return _ranged(REAL, lo, hi, shape, public, clip)


def complex(bound: ArrayLike, *, shape: ShapeLike = (), public: bool = False) -> InputType:
    """Complex numbers of modulus up to `bound`, computed within the tolerance."""
    return _ranged(COMPLEX, 0, bound, shape, public)


def integer(
    lo: ArrayLike, hi: ArrayLike, *, shape: ShapeLike = (), public: bool = False, clip: bool = False
) -> InputType:
    """Integers in [lo, hi]. Results are exact and never wrap. The rest is as in `rs.real`."""
    return _ranged(INTEGER, lo, hi, shape, public, clip)


def modular(t: int, *, shape: ShapeLike = (), public: bool = False) -> InputType:
    """Integers in [0, t), with arithmetic modulo t."""
    return InputType(Element(Kind.MODULAR, _modulus(t)), _shape(shape), bool(public))


def bit(*, shape: ShapeLike = (), public: bool = False) -> InputType:
    """0 or 1. `^ & | ~` give bits; under `+ - * @ sum` they are the integers 0 and 1."""
    return InputType(BIT, _shape(shape), bool(public))


def polynomial(t: int, length: int, *, shape: ShapeLike = (), public: bool = False) -> InputType:
    """Elements of Z_t[X]/(X^length + 1).

    Inputs and results hold the coefficients on one more axis than `shape`, lowest power first.
    """
    if not is_whole(length) or length < 1 or length & (length - 1):
        raise refusal(f"a polynomial's length is a power of two, not {length!r}")
    POLYNOMIAL_LENGTH.check(int(length))
    extents = _shape(shape)
    check_shape((*extents, int(length)))
    return InputType(Element(Kind.POLYNOMIAL, _modulus(t), int(length)), extents, bool(public))
