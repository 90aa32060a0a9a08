"""The range that the samples show at a cut, and the one that is promised for it."""

import math
from collections.abc import Callable
from typing import NamedTuple

from .._trace.cuts import Use

_POLES = {Use.POLE: 0.0, Use.LOG1P: -1.0}


class Span(NamedTuple):
    low: float
    high: float

    def widened(self, margin: float, use: Use) -> "Span":
        pole = _POLES.get(use, math.nan)
        if self.high < pole:
            return Span(self.low * margin, self.high / margin)
        if self.low >= pole:
            return Span(pole + (self.low - pole) / margin, pole + (self.high - pole) * margin)
        middle, half = (self.low + self.high) / 2, margin * self.half
        return Span(middle - half, middle + half)

    @property
    def half(self) -> float:
        """Samples that never vary still get some room."""
        return max((self.high - self.low) / 2, 2**-10 * abs(self.high), 2**-30)

    def reach(self, use: Use) -> float:
        """What an error must be far under: the half width, and the way to a pole."""
        pole = _POLES.get(use, math.nan)
        distance = max(self.low - pole, pole - self.high)
        return min(self.half, distance) if distance > 0 else self.half

    def coarse(self) -> "Span":
        """With ends of a few bits, which tell little of the samples and hide their rounding."""

        def outward(end: float, rounded: Callable[[float], int]) -> float:
            size = min(self.half, abs(end), abs(end + 1)) or self.half
            unit = 2.0 ** (math.floor(math.log2(size)) - 5)
            return rounded(end / unit) * unit

        return Span(outward(self.low, math.floor), outward(self.high, math.ceil))
