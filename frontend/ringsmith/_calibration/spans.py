"""The range that the samples show at a cut, and the one that is promised for it."""

import math
from collections.abc import Callable
from typing import NamedTuple

from .._trace.cuts import Use


class Span(NamedTuple):
    low: float
    high: float

    def widened(self, margin: float, use: Use) -> "Span":
        """Before a pole at 0 it widens by ratio, and so stays on its side."""
        if use is Use.POLE and self.high < 0:
            return Span(self.low * margin, self.high / margin)
        if use is Use.POLE and self.low >= 0:
            return Span(self.low / margin, self.high * margin)
        middle, half = (self.low + self.high) / 2, margin * self.half
        return Span(middle - half, middle + half)

    @property
    def half(self) -> float:
        """Samples that never vary still get some room."""
        return max((self.high - self.low) / 2, 2**-10 * abs(self.high), 2**-30)

    def reach(self, use: Use) -> float:
        """What an error must be far under: the half width, and the way to a pole."""
        distance = max(self.low, -self.high)
        return min(self.half, distance) if use is Use.POLE and distance > 0 else self.half

    def coarse(self) -> "Span":
        """With ends of a few bits, which tell little of the samples and hide their rounding."""

        def outward(end: float, rounded: Callable[[float], int]) -> float:
            # An end moves by at most a 32nd of its distance from 0 or -1, and so passes neither.
            size = min(self.half, abs(end), abs(end + 1)) or self.half
            unit = 2.0 ** (math.floor(math.log2(size)) - 5)
            return rounded(end / unit) * unit

        return Span(outward(self.low, math.floor), outward(self.high, math.ceil))
