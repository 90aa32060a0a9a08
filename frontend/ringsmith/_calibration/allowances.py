"""How much error each cut may have.

The samples run with a small nudge at some cuts, which shows how far that moves the results. Half of
the tolerance is shared among the cuts by those gains. The other half is for what follows the last
cut, whose errors the compiler still proves.

Say a nudge of 1e-7 after one function moves a result by 1e-6, and after another by 1e-4. Of 1e-3,
each fit may then spend 1e-3 / 2 / 2, over the safety factor of 4. So they may err by 6e-6 and 6e-8.
Noise is independent from cut to cut, so n cuts share theirs by the root of n.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .._source import refusal
from .._trace.array import Array
from .._trace.cuts import Cut, Treat, Use
from .spans import Span
from .trials import Trial

# For inputs on which an error grows more than on any sample. docs/accuracy.md states it.
SAFETY_FACTOR = 4
# Of the cuts after functions, and of the others. Each group takes two runs.
_MOST_GROUPS = 12
# Of a cut's half width: far over rounding, and far under where anything bends.
_NUDGE = 1e-7
# A larger error would no longer act by its gain alone, and would use up the witness's margin.
_MOST_ERROR = 2**-8
# The polynomials for a maximum err in full where its operands are this many errors apart, or less.
_WIDTH_OF_CORNER = 16
# Four trials find the best power of two under this one.
_MOST_DOUBLINGS = 16
# Stands for an effect of 0, so that dividing by it gives a finite error, which is then capped.
_NO_EFFECT = 1e-200


def _grouped(cuts: Sequence[Cut]) -> list[Sequence[Cut]]:
    size = max(-(-len(cuts) // _MOST_GROUPS), 1)
    return [cuts[first : first + size] for first in range(0, len(cuts), size)]


def _coarse(error: float) -> float:
    """Tells little of the samples, and hides their rounding."""
    return float(2.0 ** (math.floor(2 * math.log2(error)) / 2))


def _as_polynomials(errors: Mapping[Cut, float]) -> Treat:
    """Gives maxima the shape of error that a chain of polynomials has."""

    def treat(cut: Cut, value: Array, sources: Sequence[Array]) -> Any:
        if cut not in errors:
            return value.node
        error, gap = errors[cut], np.abs(sources[0].node - sources[1].node)
        ripple = error * gap / max(gap.max(), error) * np.cos(gap / error)
        near = np.minimum(gap / 2, error)
        return np.asarray(value.node - np.where(gap < _WIDTH_OF_CORNER * error, near, ripple))

    return treat


class Allowances:
    def __init__(self, trial: Trial, seen: Mapping[Cut, Span], ranges: Mapping[Cut, Span]) -> None:
        self._seen = seen
        self._reach = {cut: span.reach(cut.use) for cut, span in ranges.items()}
        self.fits: dict[Cut, float] = {}
        self.noise: dict[Cut, float] = {}
        # The error that spends the whole tolerance, if its signs are random.
        self._scattered: dict[Cut, float] = {}
        kinds = [
            self._measure(trial, [cut for cut in ranges if cut.use.is_result == is_result])
            for is_result in (False, True)
        ]
        count = max(sum(groups for _, groups in kinds), 1)
        for wholes, groups in kinds:
            for cut, whole in wholes.items():
                self.fits[cut] = self._capped(cut, whole / (2 * max(groups, 1) * SAFETY_FACTOR))
                self.noise[cut] = self._capped(cut, whole / (math.sqrt(count) * SAFETY_FACTOR))
        self._loosen_corners(trial)

    def _capped(self, cut: Cut, error: float) -> float:
        return _coarse(min(error, _MOST_ERROR * self._reach[cut]))

    def _measure(self, trial: Trial, cuts: Sequence[Cut]) -> tuple[dict[Cut, float], int]:
        """The errors at which a group alone spends the tolerance, and how many groups matter."""
        wholes, count = {}, 0
        for group in _grouped(cuts):
            nudges = {cut: _NUDGE * self._reach[cut] for cut in group}
            # Errors of fits are alike on equal values, and noise is not.
            scattered, alike = (trial.effect(self._nudging(nudges, own)) for own in (False, True))
            if not math.isfinite(scattered + alike):
                raise refusal(
                    "on the samples, a tiny error here makes a result infinite or NaN",
                    at=group[0].at,
                )
            count += scattered + alike > 0
            for cut, nudge in nudges.items():
                wholes[cut] = nudge / max(scattered, alike, _NO_EFFECT)
                self._scattered[cut] = nudge / max(scattered, _NO_EFFECT)
        return wholes, count

    def _nudging(self, nudges: Mapping[Cut, float], alike: bool) -> Treat:
        signs = np.random.default_rng(0)

        def nudge(cut: Cut, value: Array, _: object) -> Any:
            if cut not in nudges:
                return value.node
            moved = value.node + nudges[cut] * (
                1 if alike else signs.choice((-1, 1), value.node.shape)
            )
            # A root's input may be 0, but no less.
            return np.asarray(np.abs(moved) if self._seen[cut].low >= 0 else moved)

        return nudge

    def _loosen_corners(self, trial: Trial) -> None:
        """Few elements lie near a corner, so together they may err far more than gains suggest.

        On other inputs more may lie there, and so no error passes half of a scattered one.
        """
        corners = {cut: error for cut, error in self.fits.items() if cut.use is Use.CORNER}

        def loosened(doublings: int) -> dict[Cut, float]:
            return {
                cut: max(
                    error, self._capped(cut, min(error * 2**doublings, self._scattered[cut] / 2))
                )
                for cut, error in corners.items()
            }

        good, bad = 0, _MOST_DOUBLINGS
        while corners and bad - good > 1:
            middle = (good + bad) // 2
            with np.errstate(all="ignore"):
                holds = trial.effect(_as_polynomials(loosened(middle))) <= 1 / SAFETY_FACTOR
            good, bad = (middle, bad) if holds else (good, middle)
        self.fits |= loosened(good)

    def usual_noise(self) -> Treat:
        """Noise seldom comes within a quarter of its bound."""
        return self._nudging({cut: noise / 4 for cut, noise in self.noise.items()}, alike=False)

    def tighten(self, factor: float) -> None:
        for errors in self.fits, self.noise:
            errors.update({cut: error / factor for cut, error in errors.items()})
