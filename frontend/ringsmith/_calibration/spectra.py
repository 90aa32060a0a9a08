"""The singular values of the matrices that a circuit inverts, which decide its number of steps.

So they are found first, with exact inverses. The cuts within the steps are watched after that.
"""

from collections.abc import Callable

from .._trace.array import Array
from .._trace.cuts import Cut
from .._trace.inverses import Spectrum


class Spectra:
    def __init__(self, margin: float) -> None:
        self._margin = margin
        self._seen: dict[Cut, list[Spectrum]] = {}
        self.bounds: dict[Cut, Spectrum] = {}

    def watch(self, cut: Cut, matrix: Array) -> Spectrum | None:
        """None until the bounds are settled."""
        if cut not in self.bounds:
            self._seen.setdefault(cut, []).append(Spectrum.of(matrix.node))
        return self.bounds.get(cut)

    def settle(self, run_the_rest: Callable[[], object]) -> bool:
        """Fixes the bounds, and says whether there are any."""
        if self._seen:
            run_the_rest()
        for cut, seen in self._seen.items():
            lows, highs, definite = zip(*seen, strict=True)
            # Two digits tell little of the samples, and hide their rounding.
            low, high = (float(f"{x:.1e}") for x in (min(lows) / 1.05, max(highs) * 1.05))
            self.bounds[cut] = Spectrum(low / self._margin, high * self._margin, all(definite))
        return bool(self.bounds)
