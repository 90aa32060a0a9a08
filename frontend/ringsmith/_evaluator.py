"""The server's side: runs a compiled plan."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ._deployment import through_rounds
from ._inputs import Values, check_inputs
from ._manifest import Manifest
from ._runtime import Handle, call, create, native_target, query, query_text
from ._source import warn
from .client import Ciphertext, Client, EvaluationKey, _handle_of
from .errors import AccuracyWarning


class Evaluator:
    """Takes the compiler's `steps.bin` and `plan.bin`, and "cpu", "cuda" or "auto".

    It claims its memory at the first evaluation. Threads take turns; each process has its own.
    """

    def __init__(self, steps: bytes, plan: bytes, target: str) -> None:
        self._arguments = steps, plan, target
        self._handles: dict[int, Handle] = {}
        self.manifest = Manifest(query_text("manifest", self._handle))

    @property
    def _handle(self) -> Handle:
        # A forked child must not use its parent's: that may be locked, or hold a GPU's memory.
        process = os.getpid()
        if process not in self._handles:
            steps, plan, target = self._arguments
            handle = create("evaluator", steps, len(steps), plan, len(plan), native_target(target))
            self._handles.setdefault(process, handle)
        return self._handles[process]

    def client(self) -> Client:
        """The client of this program, which accepts its security whatever that is."""
        target = "cpu" if self._arguments[2] == "cpu" else "auto"
        return Client(self.manifest.text, insecure=True, target=target)

    def evaluate(
        self,
        key: EvaluationKey,
        ciphertexts: Sequence[Ciphertext],
        public: Mapping[str, object],
        subtotal: bool = False,
    ) -> Ciphertext:
        """A `subtotal` leaves pools unfinished. Later evaluations take it in place of its rows."""
        key_handle = _handle_of(key, EvaluationKey)
        handles = [_handle_of(ciphertext, Ciphertext) for ciphertext in ciphertexts]
        arguments = *self.manifest.arguments(self.manifest.check_public(public)), int(subtotal)
        if self.manifest.max_rows:
            free = next(port.name for port in self.manifest.inputs if port.any_rows)
            tables = [own._handle for own in ciphertexts if free in own._inputs()]
            self.manifest.check_rows(sum(query("rows", table) for table in tables))
        return Ciphertext(
            create("evaluate", self._handle, key_handle, handles, len(handles), *arguments)
        )

    def run(self, inputs: Mapping[str, object]) -> dict[str, Values]:
        """Makes keys, encrypts, evaluates and decrypts, after checking any assumptions."""
        return self._answer("run", inputs)

    def simulate(self, inputs: Mapping[str, object]) -> dict[str, Values]:
        return self._answer("simulate", inputs)

    def simulate_rounds(self, inputs: Mapping[str, object]) -> Mapping[str, Values]:
        """With carried state, the outputs of all rounds, stacked.

        It gives none if a comparison has been too close to call.
        """
        manifest, warnings = self.manifest, []

        def step(arrays: Mapping[str, Values]) -> Mapping[str, Values]:
            outputs, warning = self._compute("simulate", arrays)
            warnings.append(warning)
            return outputs

        arrays = check_inputs(manifest.inputs, inputs)
        results = through_rounds(step, arrays, manifest.carry, manifest.rounds)
        return {} if any(warnings) else results

    def benchmark(self, repeats: int) -> list[float]:
        """The seconds of each of `repeats` warm evaluations of one chunk of random inputs."""
        seconds = np.empty(repeats)
        call("benchmark", self._handle, len(seconds), seconds)
        return list(map(float, seconds))

    def _answer(self, function: str, inputs: Mapping[str, object]) -> dict[str, Values]:
        outputs, warning = self._compute(function, check_inputs(self.manifest.inputs, inputs))
        if warning:
            warn(warning, AccuracyWarning)
        return outputs

    def _compute(
        self, function: str, inputs: Mapping[str, Values]
    ) -> tuple[dict[str, Values], str]:
        arrays, rows = self.manifest.arguments(inputs)
        words = self.manifest.empty_words(rows)
        warning = query_text(function, self._handle, arrays, rows, words)
        return self.manifest.named(self.manifest.joined(words)), warning.decode(errors="replace")

    def __reduce__(self) -> tuple[Any, ...]:
        return Evaluator, self._arguments
