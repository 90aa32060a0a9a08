"""Solves `a @ x = b` for a traced matrix, by the iteration of Newton and Schulz.

From a first guess G at the inverse, start with x = G b and the residual R = I - G a. The solution
is always (I - R)^-1 x, and a step keeps it so while it squares the residual:

    x = (I + R) x        R = R R

So the result is right if R has become small, and an assumption on R checks that under encryption.

The guess and the number of steps come from the range of each element, or from bounds on the
singular values. With those in [1, 10], G = a^T / 50.5 puts the eigenvalues of R within ±0.98.
Steps that centre them on 0 again take that to 0.92, 0.74, 0.38, 0.078 and 0.003, where plain ones
would be at 0.52.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._source import here, refusal, render
from .._types import REAL
from ..errors import AssumptionError
from .array import Array, apply
from .operands import real_operand, uniform_range

# The norm that R is checked for. The guard may pass an eighth more, and the steps that follow raise
# that to the power 16, which is float64's rounding.
_CHECKED, _LAST_STEPS = 0.1, 4
# The steps aim at less, which leaves room for noise.
_AIMED = _CHECKED / 2
# A matrix that keeps its bounds exactly must pass, whatever its rounding.
_SLACK = 1.01
# No ciphertext is precise enough for more, and at 2**53 no step would change a thing.
_LARGEST_CONDITION = 1e12


class Spectrum(NamedTuple):
    """Bounds on singular values, and whether the matrix is symmetric and positive definite."""

    low: float
    high: float
    definite: bool

    @classmethod
    def of(cls, matrices: NDArray[Any]) -> "Spectrum":
        values = np.linalg.svd(matrices, compute_uv=False)
        skew = np.abs(matrices - np.swapaxes(matrices, -1, -2)).max()
        definite = skew <= 1e-6 * values.min() and np.linalg.eigvalsh(matrices).min() > 0
        return cls(float(values.min()), float(values.max()), bool(definite))

    def check(self, matrices: NDArray[Any]) -> None:
        own = Spectrum.of(matrices)
        if own.low * _SLACK < self.low or self.high * _SLACK < own.high:
            raise AssumptionError(render(here(), "a singular value is outside its assumed range"))
        if self.definite and not own.definite:
            raise AssumptionError(render(here(), "the matrix is not symmetric positive definite"))


def side_of(a: Any) -> int:
    if a.ndim < 2 or a.shape[-1] != a.shape[-2]:
        raise refusal(f"this takes square matrices, not the shape {a.shape}")
    return int(a.shape[-1])


def _within(x: Array, bound: float) -> Any:
    return apply("assume", [x], x.shape, REAL, **uniform_range(x, -bound, bound))


def _guess_of_spectrum(a: Any, b: Any, spectrum: Spectrum) -> tuple[Any, Any]:
    """x and a small R."""
    side, power = side_of(a), 1 if spectrum.definite else 2
    low, high = spectrum.low / _SLACK**2, spectrum.high * _SLACK**2
    if not low or high / low > _LARGEST_CONDITION ** (1 / power):
        raise refusal(
            f"singular values in [{spectrum.low:.3g}, {spectrum.high:.3g}] are too far apart",
            "scale the columns alike, or add a multiple of np.eye",
        )
    # Calibration gives each value its range. Without it, ranges would grow by `side` in each step.
    is_calibrated = a.engine.cuts and a.type.secret
    within = (lambda x, bound: x) if is_calibrated else _within
    identity, a = np.eye(side), within(a, high)
    centre = (high**power + low**power) / 2
    radius = high**power / centre - 1
    if spectrum.definite:
        x, residual = identity if b is None else b, identity - a / centre
    else:
        x, residual = a.mT if b is None else a.mT @ b, identity - a.mT @ a / centre
    x = x / centre
    while side * radius > _AIMED:
        residual, gain = within(residual, radius), 2 / (2 - radius**2)
        x = within(gain * (x + residual @ x), 2 / low)
        residual = gain * (residual @ residual) + (1 - gain) * identity
        radius = gain - 1
    return x, residual


def _guess_of_ranges(a: Any, low: NDArray[Any], high: NDArray[Any]) -> tuple[Any, Any] | None:
    """x and a small R, if the inverse of the ranges' middle is a guess for all their matrices."""
    shape = np.broadcast_shapes(low.shape, high.shape, a.shape[-2:])
    middle = np.broadcast_to(high / 2 + low / 2, shape)
    if np.linalg.cond(middle).max() > _LARGEST_CONDITION:
        return None
    x: Any = np.linalg.inv(middle)
    bound = np.abs(x) @ (high - middle)
    if np.abs(np.linalg.eigvals(bound)).max() * _SLACK > 1:
        return None
    residual = x @ (middle - a)
    while side_of(a) * bound.max() > _AIMED:
        x, residual, bound = x + residual @ x, residual @ residual, bound @ bound
    return x, residual


def solve(given: Array, b: Any = None, *, spectrum: Spectrum | None = None) -> Any:
    """The inverse, or its product with `b`. `spectrum` is the user's promise."""
    engine, side, a = given.engine, side_of(given), real_operand(given)
    if spectrum and not engine.encrypts and not engine.cuts:
        spectrum.check(a.node)
    if engine.cuts and not spectrum:
        spectrum = engine.cuts.spectrum(a)
    if not engine.encrypts and not (engine.cuts and spectrum):
        inverse = Array(engine, a.type, np.linalg.inv(a.node))
        return inverse if b is None else inverse @ b

    # With a range for x, `b` can go through the steps, which is cheaper than the whole inverse.
    early = b if engine.cuts and a.type.secret and b is not None and b.dtype.kind != "c" else None
    found: tuple[Any, Any] | None
    if spectrum:
        found = _guess_of_spectrum(a, early, spectrum)
    elif not (ends := engine.declared.get(given.node)) or not (found := _guess_of_ranges(a, *ends)):
        raise refusal(
            "nothing bounds the condition of this matrix, so it may be singular",
            "give samples=, or promise bounds on its singular values with rs.inv(a, lo, hi)",
            "or declare or rs.assume a range for each element, such that the diagonal dominates",
        )
    x, residual = found
    # A residual near 0 varies by orders of magnitude, so samples cannot show its range.
    with engine.as_one_op():
        residual = _within(residual, _CHECKED / side) if engine.encrypts else residual
        for _ in range(_LAST_STEPS):
            x, residual = x + residual @ x, residual @ residual
    return x if early is b else x @ b
