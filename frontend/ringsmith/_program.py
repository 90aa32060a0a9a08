"""Compiled circuits."""

import functools
import json
import os
import statistics
from collections.abc import Mapping
from typing import Any

from ._atomic import replacing
from ._display import Report, program_html
from ._evaluator import Evaluator
from ._executable import write_executable
from ._manifest import structured
from ._os_errors import reporting_os_errors
from ._runtime import cuda_available, native_target
from ._saved import append_archive, read_archive
from ._types import is_whole
from .client import Ciphertext, Client, EvaluationKey
from .errors import CompileError, FormatError, InputError

STAGES = {"fhe": "fhe.mlir", "rlwe": "rlwe.mlir", "poly": "poly.mlir", "source": "source.cpp"}

# As `minimumLength` in runtime/cuda/CudaBackend.h.
_SMALLEST_CUDA_RING = 2**10


class Program:
    """What `Circuit.compile` returns. It pickles, and threads and forked processes may share it."""

    def __init__(self, files: Mapping[str, bytes], target: str) -> None:
        self._files = dict(files)
        self._explanation: dict[str, Any] = json.loads(files["report.json"])
        degree = self._explanation["report"]["ring_degree"]
        if degree < _SMALLEST_CUDA_RING and target == "cuda":
            raise CompileError(
                f"target='cuda' needs a ring degree of at least {_SMALLEST_CUDA_RING}, not {degree}"
            )
        self._requested = target if degree >= _SMALLEST_CUDA_RING else "cpu"

    @property
    def _target(self) -> str:
        if self._requested == "auto":
            return "cuda" if cuda_available() else "cpu"
        return self._requested

    @functools.cached_property
    def _evaluator(self) -> Evaluator:
        return Evaluator(self._files["steps.bin"], self._files["plan.bin"], self._requested)

    @functools.cached_property
    def client(self) -> Client:
        """The client of this program."""
        return self._evaluator.client()

    def run(self, /, **inputs: object) -> Any:
        """Makes keys, encrypts, evaluates and decrypts."""
        return structured(self._evaluator.manifest.structure, self._evaluator.run(inputs))

    def simulate(self, /, **inputs: object) -> Any:
        """Runs the compiled circuit in the clear, with its fitted polynomials but no noise."""
        return structured(self._evaluator.manifest.structure, self._evaluator.simulate(inputs))

    def evaluate(
        self, evaluation_key: EvaluationKey, /, *ciphertexts: Ciphertext, **public_inputs: object
    ) -> Ciphertext:
        """The server's step. The ciphertexts know their inputs' names, so any order will do."""
        return self._evaluator.evaluate(evaluation_key, ciphertexts, public_inputs)

    def ir(self, stage: str) -> str:
        """The text after the stage "fhe", "rlwe" or "poly", or the generated "source"."""
        if stage not in STAGES:
            raise InputError(f"the stages are {', '.join(STAGES)}; there is no {stage!r}")
        return self._files[STAGES[stage]].decode()

    def report(self) -> Report:
        """What the compiler chose, and the counts and bytes of one evaluation."""
        return Report({"target": self._target, **self._explanation["report"]})

    def benchmark(self, repeats: int = 10) -> dict[str, Any]:
        """Times warm evaluations of random encrypted inputs that already lie on the device."""
        if not is_whole(repeats) or repeats < 1:
            raise InputError(f"repeats must be a positive whole number, not {repeats!r}")
        seconds = self._evaluator.benchmark(repeats)
        return {
            "target": self._target,
            "evaluate_seconds": statistics.median(seconds),
            "seconds": seconds,
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the server's executable to `path`, and the manifest to `path` + ".json".

        `rs.load_program` reads the executable back.
        """
        with replacing(path, 0o777) as executable, replacing(f"{os.fspath(path)}.json") as manifest:
            with reporting_os_errors(f"cannot write {path}"):
                write_executable(executable, self._files, self._target)
                append_archive(executable, self._files, self._requested)
                # A full disk must show before either file is replaced.
                executable.flush()
            manifest.write(self._files["manifest.json"])

    def __reduce__(self) -> tuple[Any, ...]:
        return Program, (self._files, self._requested)

    def __repr__(self) -> str:
        report = self._explanation["report"]
        # A program that the first release has pickled states no guarantee.
        guarantee = report.get("guarantee", "proved")
        return f"<{guarantee} program under {report['scheme']}, of degree {report['ring_degree']}>"

    def _repr_html_(self) -> str:
        return program_html(self._evaluator.manifest, self.report())


def load_program(path: str | os.PathLike[str], *, target: str | None = None) -> Program:
    """Reads the executable that `Program.save` wrote, with no compiler and without running it.

    `target` is "cpu", "cuda" or "auto", in place of the one that the program was compiled with.
    """
    if target is not None:
        native_target(target)
    try:
        files, saved_target = read_archive(path)
        program = Program(files, target or saved_target)
        # Making the evaluator checks the plan.
        planned, stated = map(
            json.loads, (program._evaluator.manifest.text, files["manifest.json"])
        )
        if planned["parameters"] != stated["parameters"]:
            raise FormatError("its plan and its manifest are of different programs")
    except FormatError as error:
        raise FormatError(f"cannot load {path}: {error}") from None
    return program
