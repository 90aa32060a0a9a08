"""Finds a range for each cut, and how much error it may have.

1. The samples run in the clear. A cut's range is `margin` times what it has seen.
2. A few run again with errors at the cuts, which shows what each may be allowed.
3. The compiled program is tried on the samples that were held back, and so is noise of the size
   that the cuts allow. If that misses, the cuts get less and the circuit is compiled again.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from .._inputs import Values
from .._options import PerOutput, accuracies
from .._program import Program
from .._source import refusal, render, warn
from .._trace.array import Array
from .._trace.cuts import Cut, Use
from .._trace.operands import element_of, uniform_range
from .._trace.ordering.notes import UNBOUNDED
from .._trace.spelling import UNIT
from ..errors import AccuracyWarning, AssumptionError, CompileError
from .allowances import SAFETY_FACTOR, Allowances
from .samples import Batch, Samples
from .spans import Span
from .spectra import Spectra
from .trials import Results, Run, Runner, Trial

# Each compiles the circuit, and allows the cuts at most a quarter of what the one before did.
_MOST_TRIES = 3
# With fewer, a new input leaves the samples' own range more than one time in ten.
_FEWEST_SAMPLES = 20
# Gains are measured on these few.
_FEW_BATCHES, _FEW_ROWS = 8, 128
# A witness takes several products. It pays before a function as soon as the fit shrinks by a third,
# but before a product it saves only the bits of the range.
_WORTH_OF_FUNCTION, _WORTH_OF_PRODUCT = 1.5, 64.0


class Calibration:
    def __init__(self, run: Run, samples: Samples, margin: float, resolution: float) -> None:
        self._spectra = Spectra(margin)
        self._run, self._samples, self._resolution = Runner(run, self._spectra), samples, resolution
        self._seen: dict[Cut, Span] = {}
        # The results whose errors a proof would overstate: those before a cut or a reduction.
        self._amplified: set[Cut] = set()
        self._sums_rows = False
        for batch in samples.kept:
            self._watch(batch)
        if self._spectra.settle(lambda: list(map(self._watch, samples.held))):
            self._seen.clear()
            for batch in samples.kept:
                self._watch(batch)
        early = self._widened(margin)
        self._expected = list(map(self._watch, samples.held))
        self._ranges = self._widened(margin)
        self._warn_if_few(early)

    def _watch(self, batch: Batch) -> Results:
        latest: dict[Cut, int] = {}

        def note(cut: Cut, value: Array, _: object) -> Any:
            low, high = float(np.min(value.node)), float(np.max(value.node))
            if not math.isfinite(high - low):
                raise refusal("on the samples, a value here is infinite or NaN")
            seen = self._seen.get(cut, Span(low, high))
            self._seen[cut] = Span(min(seen.low, low), max(seen.high, high))
            if cut.use.is_result:
                latest[cut] = value.node.size
            else:
                self._amplified.update(latest)
                latest.clear()
            engines.add(value.engine)
            return value.node

        engines: set[Any] = set()
        results = self._run(batch, note)
        self._sums_rows |= any(engine.sums_rows for engine in engines)
        outputs = sum(values.size for values in results.values())
        self._amplified.update(cut for cut, size in latest.items() if size > outputs)
        return results

    def _widened(self, margin: float) -> dict[Cut, Span]:
        return {
            cut: span.widened(margin, cut.use).coarse()
            for cut, span in self._seen.items()
            if not cut.use.is_result or (cut in self._amplified and not self._sums_rows)
        }

    def _warn_if_few(self, early: Mapping[Cut, Span]) -> None:
        """`early` are the ranges that the samples gave before those that were held back."""
        count = self._samples.count
        enough = _FEWEST_SAMPLES if count < _FEWEST_SAMPLES else 4 * count
        for cut, span in self._seen.items():
            own = early.get(cut, span)
            is_left = span.low < own.low or own.high < span.high
            if not cut.use.is_result and (count < _FEWEST_SAMPLES or is_left):
                message = (
                    f"{count} samples are too few to show the range of this value, so new inputs "
                    f"may often be refused; {enough} would do, or a wider margin="
                )
                warn(render(cut.at, message, severity="warning"), AccuracyWarning)
                return

    def compile(
        self, build: Callable[["Calibration"], Program], tolerance: PerOutput, rtol: PerOutput
    ) -> Program:
        batches = self._samples.few_kept(_FEW_BATCHES, _FEW_ROWS)
        expected = [self._run(batch, lambda _, value, __: value.node) for batch in batches]
        elements = {
            name: element_of(values)
            for name, values in expected[0].items()
            if isinstance(name, str)
        }
        tolerances = accuracies(elements, tolerance, rtol)
        few = Trial(self._run, batches, expected, tolerances, self._resolution)
        held = few._replace(batches=self._samples.held, expected=self._expected)
        self._allowances = Allowances(few, self._seen, self._ranges)
        for _ in range(_MOST_TRIES):
            program = build(self)
            if not self.has_cuts or self._confirms(held, program._evaluator.simulate_rounds):
                return program
        raise CompileError(
            "on the samples that were held back, the results miss the tolerance, though on the "
            "others they would not; give more samples, or loosen tolerance="
        )

    def assume(self, cut: Cut, value: Array, _: object) -> Any:
        """What a cut becomes in the traced circuit."""
        if cut.use is Use.INVERSE:
            return self._spectra.bounds.get(cut)
        if cut not in self._ranges:
            return value.node
        ends = (-UNBOUNDED, UNBOUNDED) if cut.use.is_result else self._ranges[cut]
        worth = _WORTH_OF_PRODUCT if cut.use is Use.PRODUCT else _WORTH_OF_FUNCTION
        more: dict[str, Any] = {**uniform_range(value, *ends), "worth": worth}
        if cut.use.is_result:
            more["unused"] = UNIT
        # Errors grow with the rows of a sum, which the samples do not show. So they are proved.
        if not self._sums_rows:
            noise = self._allowances.noise[cut]
            more |= {"allowed": self._allowances.fits[cut] + noise, "noise": noise}
        return value.engine.compute("assume", [value], value.type, **more)

    def _confirms(self, held: Trial, simulate: Callable[[Batch], Mapping[str, Values]]) -> bool:
        """If the samples that were held back miss, the cuts allow less from now on."""
        # The rest is for the noise after the last cut, whose bound lies far above its usual size.
        most = 0.75
        try:
            miss = held.miss(list(map(simulate, held.batches)))
        except AssumptionError:
            miss = 1
        miss += held.effect(self._allowances.usual_noise())
        if miss <= most:
            return True
        if not math.isfinite(miss):
            raise CompileError("on the samples that were held back, a result is infinite or NaN")
        self._allowances.tighten(SAFETY_FACTOR * max(miss, 1))
        return False

    @property
    def has_cuts(self) -> bool:
        return bool(self._ranges)
