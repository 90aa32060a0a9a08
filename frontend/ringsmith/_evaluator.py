"""The server's side: runs a compiled plan."""

import ctypes
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ._deployment import through_rounds
from ._inputs import Array, check_inputs
from ._manifest import Manifest
from ._runtime import Handle, call, create, query
from ._source import warn
from .client import _TARGETS, Ciphertext, Client, EvaluationKey, _handle_of
from .errors import AccuracyWarning, InputError


class Evaluator:
    """Takes the compiler's `steps.bin` and `plan.bin`, and "cpu", "cuda" or "auto".

    It claims its memory at the first evaluation. Threads take turns; each process has its own.
    """

    def __init__(self, steps: bytes, plan: bytes, target: str) -> None:
        self._arguments = steps, plan, target
        self._handles: dict[int, Handle] = {}
        text = ctypes.c_char_p()
        call("manifest", self._handle, ctypes.byref(text))
        self.manifest = Manifest(text.value or b"")

    @property
    def _handle(self) -> Handle:
        # A forked child must not use its parent's: that may be locked, or hold a GPU's memory.
        process = os.getpid()
        if process not in self._handles:
            steps, plan, target = self._arguments
            handle = create("evaluator", steps, len(steps), plan, len(plan), _TARGETS[target])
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
        for port in self.manifest.inputs:
            if not port.public and port.name in public:
                raise InputError(f"{port.name} is secret: encrypt it, and pass the ciphertext")
        arrays = check_inputs((port for port in self.manifest.inputs if port.public), public)
        arguments = *self.manifest.arguments(arrays), int(subtotal)
        if self.manifest.max_rows:
            free = next(port.name for port in self.manifest.inputs if port.any_rows)
            tables = [own._handle for own in ciphertexts if free in own._inputs()]
            self.manifest.check_rows(sum(query("rows", table) for table in tables))
        return Ciphertext(
            create("evaluate", self._handle, key_handle, handles, len(handles), *arguments)
        )

    def run(self, inputs: Mapping[str, object]) -> Any:
        """Makes keys, encrypts, evaluates and decrypts, after checking any assumptions."""
        return self._answer("run", inputs)

    def simulate(self, inputs: Mapping[str, object]) -> Any:
        return self._answer("simulate", inputs)

    def simulate_named(self, inputs: Mapping[str, object]) -> Mapping[str, Array]:
        """With carried state, the outputs of all rounds, stacked.

        It gives none if a comparison has been too close to call.
        """
        manifest, warnings = self.manifest, []

        def step(arrays: Mapping[str, Array]) -> Mapping[str, Array]:
            outputs, warning = self._compute("simulate", arrays)
            warnings.append(warning)
            return manifest.named(outputs)

        arrays = check_inputs(manifest.inputs, inputs)
        results = through_rounds(step, arrays, manifest.carry, manifest.rounds)
        return {} if any(warnings) else results

    def benchmark(self, repeats: int) -> list[float]:
        """The seconds of each of `repeats` warm evaluations of one chunk of random inputs."""
        seconds = np.empty(repeats)
        call("benchmark", self._handle, len(seconds), seconds)
        return list(map(float, seconds))

    def _answer(self, function: str, inputs: Mapping[str, object]) -> Any:
        outputs, warning = self._compute(function, check_inputs(self.manifest.inputs, inputs))
        if warning:
            warn(warning, AccuracyWarning)
        return self.manifest.structured(outputs)

    def _compute(self, function: str, inputs: Mapping[str, Array]) -> tuple[list[Array], str]:
        arrays, rows = self.manifest.arguments(inputs)
        words = self.manifest.empty_words(rows)
        warning = ctypes.c_char_p()
        call(function, self._handle, arrays, rows, words, ctypes.byref(warning))
        return self.manifest.joined(words), (warning.value or b"").decode(errors="replace")

    def __reduce__(self) -> tuple[Any, ...]:
        return Evaluator, self._arguments
