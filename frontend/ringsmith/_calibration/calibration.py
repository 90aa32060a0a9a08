"""Finds a range for each cut, and how much error it may have.

1. The samples run in the clear. A cut's range is `margin` times what it has seen.
2. They run again with a small nudge at some cuts, which shows how far that moves the results. Half
   of the tolerance is shared among the cuts by those gains. The other half is for what follows the
   last cut, whose errors the compiler still proves.
3. The compiled program is tried on the samples that were held back, and so is noise of the size
   that the cuts allow. If that misses, the cuts get less and the circuit is compiled again.

Say a nudge of 1e-7 at one cut moves a result by 1e-6, and at another by 1e-4. Of 1e-3, each
may then spend 1e-3 / 2 / 2, over the safety factor of 4. So they allow errors of 6e-6 and 6e-8.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._inputs import Array as Values
from .._options import PerOutput, accuracies
from .._program import Program
from .._source import refusal, render, warn
from .._trace.array import Array, Engine
from .._trace.cuts import Cut, Treat, Use
from .._trace.operands import element_of
from ..errors import AccuracyWarning, AssumptionError, CompileError
from .samples import Batch, Samples
from .spectra import Spectra

Run = Callable[[Batch, Treat], Mapping[str, Values]]
"""Computes a batch in the clear, and gives its outputs by name."""

Results = Mapping[Any, Values]
"""The outputs by name, and the operands of comparisons by number."""

SAFETY_FACTOR = 4
_MOST_TRIES = 3
# With fewer, a new input leaves the samples' own range more than one time in ten.
_FEWEST_SAMPLES = 20
# Each group takes two runs of these few samples.
_MOST_GROUPS, _FEW_BATCHES, _FEW_ROWS = 24, 8, 128
# Of a cut's half width: far over rounding, and far under where anything bends.
_NUDGE = 1e-7
# A larger error would no longer act by its gain alone, and would use up the witness's margin.
_MOST_ERROR = 2**-8
# A witness takes several products. It pays before a function as soon as the fit shrinks by a third,
# but before a product it saves only the bits of the range.
_WORTH_OF_FUNCTION, _WORTH_OF_PRODUCT = 1.5, 64.0
# Whole results are rounded, and the compiler gives what follows the last cut 0.25.
_TOLERANCE_OF_WHOLE = 0.45
# A tie stays one if each operand moves by this share of the resolution.
_SHARE_OF_RESOLUTION = 1 / 16


class _Span(NamedTuple):
    low: float
    high: float

    def widened(self, margin: float, use: Use) -> "_Span":
        pole = {Use.POLE: 0.0, Use.LOG1P: -1.0}.get(use, math.nan)
        if self.high < pole:
            return _Span(self.low * margin, self.high / margin)
        if self.low >= pole:
            return _Span(pole + (self.low - pole) / margin, pole + (self.high - pole) * margin)
        middle, half = (self.low + self.high) / 2, margin * self.half
        return _Span(middle - half, middle + half)

    @property
    def half(self) -> float:
        """Samples that never vary still get some room."""
        return max((self.high - self.low) / 2, 2**-10 * abs(self.high), 2**-30)

    def coarse(self) -> "_Span":
        """With ends of a few bits, which tell little of the samples and hide their rounding."""

        def outward(end: float, rounded: Callable[[float], int]) -> float:
            size = min(self.half, abs(end), abs(end + 1)) or self.half
            unit = 2.0 ** (math.floor(math.log2(size)) - 5)
            return rounded(end / unit) * unit

        return _Span(outward(self.low, math.floor), outward(self.high, math.ceil))


class Calibration:
    def __init__(self, run: Run, samples: Samples, margin: float, resolution: float) -> None:
        self._calculate, self._samples, self._resolution = run, samples, resolution
        self._spectra = Spectra(margin)
        self._seen: dict[Cut, _Span] = {}
        self._tolerances: Mapping[str, tuple[float, float]] = {}
        self._allowed: dict[Cut, float] = {}
        self._engine: Engine | None = None
        for batch in samples.kept:
            self._run(batch, self._watch)
        if self._spectra.settle(lambda: [self._run(own, self._watch) for own in samples.held]):
            self._seen.clear()
            for batch in samples.kept:
                self._run(batch, self._watch)
        early = {cut: span.widened(margin, cut.use).coarse() for cut, span in self._seen.items()}
        self._expected = [self._run(batch, self._watch) for batch in samples.held]
        self._ranges = {
            cut: span.widened(margin, cut.use).coarse() for cut, span in self._seen.items()
        }
        self._warn_if_few(early)

    def _run(self, batch: Batch, treat: Treat, steady: Results | None = None) -> Results:
        """A bit shows no gain until it flips, so the operands of comparisons count as results.

        The comparisons themselves get those of a `steady` run, or a nudge would break their ties.
        """
        compared: dict[str | int, Values] = {}

        def at_cut(cut: Cut, value: Array) -> Any:
            if cut.use is Use.INVERSE:
                return self._spectra.watch(cut, value)
            if cut.use is not Use.COMPARISON:
                return treat(cut, value)
            number = len(compared)
            compared[number] = value.node * 1.0
            return steady[number] if steady else value.node

        return {**self._calculate(batch, at_cut), **compared}

    def _watch(self, cut: Cut, value: Array) -> Any:
        self._engine = value.engine
        low, high = float(np.min(value.node)), float(np.max(value.node))
        if not math.isfinite(high - low):
            raise refusal("on the samples, this is given a value that is infinite or NaN")
        seen = self._seen.get(cut, _Span(low, high))
        self._seen[cut] = _Span(min(seen.low, low), max(seen.high, high))
        return value.node

    def _warn_if_few(self, early: Mapping[Cut, _Span]) -> None:
        """`early` are the ranges that the samples gave before those that were held back."""
        count = self._samples.count
        enough = _FEWEST_SAMPLES if count < _FEWEST_SAMPLES else 4 * count
        for cut, span in self._seen.items():
            own = early.get(cut, span)
            if count < _FEWEST_SAMPLES or span.low < own.low or own.high < span.high:
                message = (
                    f"{count} samples are too few to show the range of this value, so new inputs "
                    f"may often be refused; {enough} would do, or a wider margin="
                )
                warn(render(cut.at, message, severity="warning"), AccuracyWarning)
                return

    def compile(
        self, build: Callable[["Calibration"], Program], tolerance: PerOutput, rtol: PerOutput
    ) -> Program:
        self._share(tolerance, rtol)
        for _ in range(_MOST_TRIES):
            program = build(self)
            if not self.has_cuts or self._confirms(program._evaluator.simulate_named):
                return program
        raise CompileError(
            "on the samples that were held back, the results miss the tolerance, though on the "
            "others they would not; give more samples, or loosen tolerance="
        )

    def _share(self, tolerance: PerOutput, rtol: PerOutput) -> None:
        batches = self._samples.few_kept(_FEW_BATCHES, _FEW_ROWS)
        expected = [self._run(batch, lambda _, value: value.node) for batch in batches]
        elements = {
            name: element_of(values)
            for name, values in expected[0].items()
            if isinstance(name, str)
        }
        self._tolerances = accuracies(elements, tolerance, rtol)
        cuts = list(self._ranges)
        size = max(-(-len(cuts) // _MOST_GROUPS), 1)
        groups = [cuts[first : first + size] for first in range(0, len(cuts), size)]
        for group in groups:
            nudges = {cut: _NUDGE * self._reach(cut) for cut in group}
            # Errors of fits are alike on equal values, and noise is not.
            effect = max(self._effect(batches, expected, nudges, alike) for alike in (False, True))
            spendable = 2 * len(groups) * SAFETY_FACTOR * effect
            if not math.isfinite(spendable):
                raise refusal(
                    "on the samples, a tiny error here makes a result infinite or NaN",
                    at=group[0].at,
                )
            for cut in group:
                allowed = min(nudges[cut] / max(spendable, 1e-300), _MOST_ERROR * self._reach(cut))
                self._allowed[cut] = 2.0 ** math.floor(math.log2(allowed))

    def _reach(self, cut: Cut) -> float:
        """What an error at `cut` must be far under: its half width, and its way to a pole."""
        span = self._ranges[cut]
        pole = -1.0 if cut.use is Use.LOG1P else 0.0
        distance = max(span.low - pole, pole - span.high)
        return (
            min(span.half, distance)
            if cut.use in (Use.POLE, Use.LOG1P) and distance > 0
            else span.half
        )

    def _effect(
        self,
        batches: Sequence[Batch],
        expected: Sequence[Results],
        nudges: Mapping[Cut, float],
        alike: bool,
    ) -> float:
        """How far errors of these sizes move any result, as a share of its tolerance."""
        signs = np.random.default_rng(0)

        def nudge(cut: Cut, value: Array) -> Any:
            if cut not in nudges:
                return value.node
            moved = value.node + nudges[cut] * (
                1 if alike else signs.choice((-1, 1), value.node.shape)
            )
            # A root's input may be 0, but no less.
            return np.abs(moved) if self._ranges[cut].low >= 0 else np.asarray(moved)

        runs = [self._run(batch, nudge, own) for batch, own in zip(batches, expected, strict=True)]
        return self._miss(runs, expected)

    def _miss(self, found: Sequence[Results], expected: Sequence[Results]) -> float:
        shares = [0.0]
        of_operands = _SHARE_OF_RESOLUTION * self._resolution, 0.0
        for own, right in zip(found, expected, strict=True):
            for name in own:
                values = right[name]
                absolute, relative = self._tolerances.get(name, of_operands)
                is_real = values.dtype.kind in "fc"
                tolerance = absolute + relative * np.abs(values) if is_real else _TOLERANCE_OF_WHOLE
                shares.append(
                    np.max(np.abs(own[name] - values * 1.0) / np.maximum(tolerance, 1e-300))
                )
        return float(np.max(shares))

    def assume(self, cut: Cut, value: Array) -> Any:
        """What a cut becomes in the traced circuit."""
        if cut.use is Use.INVERSE:
            return self._spectra.bounds.get(cut)
        if cut not in self._ranges:
            return value.node
        low, high = (np.full((1,) * value.ndim, end) for end in self._ranges[cut])
        worth = _WORTH_OF_PRODUCT if cut.use is Use.PRODUCT else _WORTH_OF_FUNCTION
        more = {"low": low, "high": high, "allowed": self._allowed[cut], "worth": worth}
        # Errors grow with the rows of a sum, which the samples do not show. So they are proved.
        if self._engine and self._engine.sums_rows:
            del more["allowed"]
        return value.engine.compute("assume", [value], value.type, **more)

    def _confirms(self, simulate: Callable[[Batch], Mapping[str, Values]]) -> bool:
        """Tries the samples that were held back. If they miss, the cuts allow less from now on."""
        # The rest is for the noise after the last cut, whose bound lies far above its usual size.
        most = 0.75
        held = self._samples.held
        noise = {cut: allowed / 2 for cut, allowed in self._allowed.items()}
        try:
            miss = self._miss(list(map(simulate, held)), self._expected)
        except AssumptionError:
            miss = 1
        miss += self._effect(held, self._expected, noise, alike=False)
        if miss <= most:
            return True
        if not math.isfinite(miss):
            raise CompileError("on the samples that were held back, a result is infinite or NaN")
        self._allowed = {
            cut: allowed / (SAFETY_FACTOR * max(miss, 1)) for cut, allowed in self._allowed.items()
        }
        return False

    @property
    def has_cuts(self) -> bool:
        return bool(self._ranges)
