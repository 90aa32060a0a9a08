"""The functions that Ringsmith adds to NumPy's. They take traced and plain arrays alike."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ._source import here, refusal
from ._trace import arithmetic, calculator, elementwise, inverses, normalizations, views
from ._trace.array import Array, Form, apply
from ._trace.memory import ROW_MAJOR
from ._trace.operands import (
    checked_shape,
    constant,
    element_of,
    holds_traced,
    operand,
    operand_if_traced,
    real_operand,
    stored,
)
from ._trace.ordering import tables
from ._types import BIT, REAL, is_whole, range_arrays

_State = TypeVar("_State")

# Above the compiler's own limit, whose refusal has the figure. This only keeps the number sane.
_LARGEST_DEGREE = 2**16
# The coefficients are exact fractions, whose work grows faster than the square of the degree.
_LARGEST_TAYLOR_DEGREE = 255
# A byte, as for an S-box. A table of k bits is a polynomial of up to 2**k terms.
_LARGEST_INDEX_BITS = 8
# A Taylor polynomial is useful where it stays this near to the sigmoid.
_USEFUL_ERROR = 0.01


def _degree(name: str, degree: int, largest: int = _LARGEST_DEGREE) -> int:
    if not is_whole(degree) or not 1 <= degree <= largest:
        raise refusal(f"{name} is a whole number from 1 to {largest}, not {degree!r}")
    return int(degree)


def _fitted(f: Callable[..., Any], x: Any, degree: int | None, name: str | None) -> Any:
    degree = None if degree is None else _degree("degree", degree)
    if isinstance(value := operand_if_traced(x), Array):
        return arithmetic.approximate(value, f, name, degree).copied(ROW_MAJOR)
    return elementwise.sample(f, np.asarray(x, np.float64), checked=not name)[()]


@functools.cache
def _taylor_series(degree: int) -> tuple[list[float], float]:
    """The sigmoid's coefficients, from s' = s - s², and the radius in which they are useful."""
    exact = [Fraction(1, 2)]
    for k in range(degree):
        exact.append((exact[k] - sum(exact[i] * exact[k - i] for i in range(k + 1))) / (k + 1))
    coefficients = [float(coefficient) for coefficient in exact]
    points = np.arange(400) / 100
    errors = np.abs(np.polyval(coefficients[::-1], points) - normalizations.sigmoid(points))
    return coefficients, float(points[np.argmax(errors > _USEFUL_ERROR) - 1])


def sigmoid(x: Any, *, degree: int | None = None, taylor: int | None = None) -> Any:
    """1 / (1 + exp(-x)).

    A circuit computes a polynomial, fitted on the range of `x`: of the degree that the tolerance
    needs, or of `degree`. With `taylor`, the function is the Taylor polynomial of that degree.
    """
    if taylor is None:
        return _fitted(normalizations.sigmoid, x, degree, "sigmoid")
    if degree is not None:
        raise refusal("give `degree` or `taylor`, not both")
    series, radius = _taylor_series(_degree("taylor", taylor, _LARGEST_TAYLOR_DEGREE))
    if not isinstance(value := operand_if_traced(x), Array):
        return np.polyval(series[::-1], np.asarray(x, np.float64))
    if value.element > REAL:
        raise refusal(f"rs.sigmoid takes real values, not {value.element} ones")
    attributes = {"coefficients": np.array(series), "useful": [-radius, radius]}
    return apply("polyval", [value], value.shape, REAL, **attributes).copied(value.order)


def approximate(f: Callable[..., Any], x: Any, *, degree: int | None = None) -> Any:
    """f of each element of `x`, where f is a smooth function from reals to reals.

    A circuit computes a polynomial, fitted to samples of f on the range of `x`: of the degree that
    the tolerance needs, or of `degree`.
    """
    if not callable(f):
        raise refusal("the first argument of rs.approximate is the function")
    return _fitted(f, x, degree, None)


def assume(x: Any, lo: ArrayLike, hi: ArrayLike) -> Any:
    """Returns `x`, with the promise that it lies in [lo, hi]. The ends may be arrays.

    `run`, `simulate` and the direct call raise `AssumptionError` if it does not. Through `evaluate`
    the results are then still right, or decryption raises `DecryptionError`.
    """
    if not isinstance(value := operand_if_traced(x), Array):
        calculator.check_assumption(np.asarray(x), *range_arrays(lo, hi, np.shape(x), exact=False))
        return x
    if value.element > REAL:
        raise refusal(f"{value.element} values have no range to assume")
    exact = value.element != REAL
    if exact:
        lo, hi = _rounded(lo, np.ceil), _rounded(hi, np.floor)
    low, high = range_arrays(lo, hi, value.shape, exact)
    assumed = apply("assume", [value], value.shape, value.element, low=low, high=high)
    return views.alias(assumed, value)


def inv(a: Any, lo: float, hi: float, *, definite: bool = False) -> Any:
    """`np.linalg.inv(a)`, with the promise that the singular values of `a` lie in [lo, hi].

    The promise that `a` is symmetric and positive `definite` halves the steps. A broken promise
    gives the errors of `rs.assume`, or a result that is still right.
    """
    low, high = range_arrays(lo, hi, (), exact=False)
    if low <= 0:
        raise refusal(f"the least singular value must be above 0, not {lo!r}")
    spectrum = inverses.Spectrum(float(low), float(high), bool(definite))
    if isinstance(value := operand(a), Array):
        return inverses.solve(value, spectrum=spectrum).copied()
    inverses.side_of(matrix := real_operand(value))
    spectrum.check(matrix)
    return np.linalg.inv(matrix)


def _rounded(bound: ArrayLike, inwards: Callable[..., Any]) -> Any:
    return inwards(bound) if np.asarray(bound).dtype.kind == "f" else bound


def lookup(table: ArrayLike, bits: Any) -> Any:
    """`table[index]`, the index being the bits on the last axis, most significant first.

    For k bits, up to 8, the table has 2^k rows and any further axes. A bool table gives bits.
    """
    if holds_traced(table):
        raise refusal("the table of rs.lookup must be a constant")
    rows, index = constant(table), arithmetic.as_bits(bits)
    count = index.shape[-1] if index.ndim else None
    if not count or count > _LARGEST_INDEX_BITS or rows.shape[:1] != (2**count,):
        raise refusal(
            f"a table of shape {rows.shape} does not fit bits of shape {index.shape}",
            f"k bits on the last axis, up to {_LARGEST_INDEX_BITS}, index a table of 2**k rows",
        )
    element = element_of(rows)
    if not isinstance(index, Array):
        found = calculator.look_up(stored(rows, element), index.astype(np.int64))
        return found.astype(np.uint8) if element == BIT else found
    shape = checked_shape(index.shape[:-1] + rows.shape[1:])
    result = apply("lookup", [index], shape, element, table=stored(rows, element))
    return result.copied(form=Form.ARRAY)


def take(table: Any, index: Any, axis: int = 0) -> Any:
    """`table[index]`, along `axis`. The index may be traced though the table is plain."""
    if holds_traced(index):
        return tables.take(table, index, axis).copied()
    return np.take(operand_if_traced(table), index, axis)


def repeat(count: int, step: Callable[[_State], _State], state: _State) -> _State:
    """`state = step(state)`, `count` times. The state is an array, or a tuple or dict of states.

    It means just what that Python loop does, but rounds that are alike are compiled only once.
    """
    if isinstance(count, Array):
        raise refusal("the count of rs.repeat must be a constant, not a traced value")
    if not is_whole(count) or count < 0:
        raise refusal(f"the count of rs.repeat is a whole number from 0 up, not {count!r}")
    if not callable(step):
        raise refusal("the second argument of rs.repeat is the step, a function of the state")
    with contextlib.ExitStack() as stack:
        mark = None
        for left in range(int(count), 0, -1):
            # A plain state may become traced in any round, through what the step reads.
            if not mark and (first := next(_traced_in(state), None)) is not None:
                mark = stack.enter_context(first.engine.repeating(left, here()))
            if mark:
                mark(list(_traced_in(state)))
            given, state = state is not None, step(state)
            if given and state is None:
                raise refusal("the step of rs.repeat returned None; it must return the next state")
        if mark:
            mark(list(_traced_in(state)))
    return state


def _traced_in(state: Any) -> Iterator[Array]:
    if isinstance(state, Array):
        yield state
    elif isinstance(state, Mapping):
        for key in sorted(state, key=str):
            yield from _traced_in(state[key])
    elif isinstance(state, tuple | list):
        for part in state:
            yield from _traced_in(part)
