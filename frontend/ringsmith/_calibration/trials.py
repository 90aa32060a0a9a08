"""Runs samples with errors at some cuts, and tells how far that moves the results."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._inputs import Values
from .._trace.array import Array
from .._trace.cuts import Cut, Treat, Use
from .samples import Batch
from .spectra import Spectra

Run = Callable[[Batch, Treat], Mapping[str, Values]]
"""Computes a batch in the clear, and gives its outputs by name."""

Results = Mapping[Any, Values]
"""The outputs by name, and the operands of comparisons by number."""

# Whole results are rounded, and the compiler gives what follows the last cut 0.25.
_TOLERANCE_OF_WHOLE = 0.45
# A tie stays one if each operand moves by this share of the resolution.
_SHARE_OF_RESOLUTION = 1 / 16


class Runner(NamedTuple):
    calculate: Run
    spectra: Spectra

    def __call__(self, batch: Batch, treat: Treat, steady: Results | None = None) -> Results:
        """A bit shows no gain until it flips, so the operands of comparisons count as results.

        The comparisons themselves get those of a `steady` run, or an error would break their ties.
        """
        compared: dict[str | int, Values] = {}

        def at_cut(cut: Cut, value: Array, sources: Sequence[Array]) -> Any:
            if cut.use is Use.INVERSE:
                return self.spectra.watch(cut, value)
            if cut.use is not Use.COMPARISON:
                return treat(cut, value, sources)
            number = len(compared)
            compared[number] = value.node * 1.0
            return steady[number] if steady else value.node

        return {**self.calculate(batch, at_cut), **compared}


class Trial(NamedTuple):
    """Some samples, and their right results."""

    run: Runner
    batches: Sequence[Batch]
    expected: Sequence[Results]
    tolerances: Mapping[str, tuple[float, float]]
    resolution: float

    def effect(self, treat: Treat) -> float:
        pairs = zip(self.batches, self.expected, strict=True)
        return self.miss([self.run(batch, treat, own) for batch, own in pairs])

    def miss(self, found: Sequence[Results]) -> float:
        """The largest error of any result, as a share of its tolerance."""
        shares = [0.0]
        of_operands = _SHARE_OF_RESOLUTION * self.resolution, 0.0
        for own, right in zip(found, self.expected, strict=True):
            for name in own:
                values = right[name]
                absolute, relative = self.tolerances.get(name, of_operands)
                is_real = values.dtype.kind in "fc"
                tolerance = absolute + relative * np.abs(values) if is_real else _TOLERANCE_OF_WHOLE
                shares.append(
                    np.max(np.abs(own[name] - values * 1.0) / np.maximum(tolerance, 1e-300))
                )
        return float(np.max(shares))
