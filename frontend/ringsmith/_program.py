"""Compiled circuits."""

import functools
import json
import os
import shlex
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ._atomic import replacing, reporting_os_errors
from ._display import Report, program_html
from ._evaluator import Evaluator
from ._options import CHOICES
from ._runtime import NATIVE, cuda_available
from ._saved import append_archive, read_archive
from ._types import is_whole
from .client import Ciphertext, Client, EvaluationKey
from .errors import CompileError, FormatError, InputError, ResourceError

STAGES = {"fhe": "fhe.mlir", "rlwe": "rlwe.mlir", "poly": "poly.mlir", "source": "source.cpp"}

_SMALLEST_CUDA_RING = 2**10
_LIBRARIES = ("-l:libgmp.so.10", "-pthread", "-ldl", "-lrt")


def host_compiler() -> list[str]:
    command = shlex.split(os.environ.get("CXX", "")) or ["c++"]
    if not shutil.which(command[0]):
        raise ResourceError(
            f"an executable needs a C++ compiler, and `{command[0]}` was not found; "
            "install g++, or name another in CXX"
        )
    return command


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
        return self._evaluator.run(inputs)

    def simulate(self, /, **inputs: object) -> Any:
        """Runs the compiled circuit in the clear, with its fitted polynomials but no noise."""
        return self._evaluator.simulate(inputs)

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
        command = [
            *host_compiler(),
            *("-std=c++20", "-O1", "-s", "-Wl,--gc-sections", f"-I{NATIVE / 'include'}"),
            *(f"-DRINGSMITH_TARGET={self._target.capitalize()}", "source.cpp", "-o", "program"),
            *(str(NATIVE / "lib" / "libringsmith_runtime.a"), *_LIBRARIES),
        ]
        with replacing(path, 0o777) as executable, replacing(f"{os.fspath(path)}.json") as manifest:
            with (
                reporting_os_errors(f"cannot write {path}"),
                tempfile.TemporaryDirectory() as folder,
            ):
                for name in ("source.cpp", "plan.bin"):
                    Path(folder, name).write_bytes(self._files[name])
                build = subprocess.run(command, cwd=folder, capture_output=True, check=False)
                if build.returncode:
                    detail = build.stderr.decode(errors="replace")[-2000:].strip()
                    raise ResourceError(f"`{command[0]}` could not build the executable:\n{detail}")
                with Path(folder, "program").open("rb") as built:
                    shutil.copyfileobj(built, executable)
                append_archive(executable, self._files, self._requested)
                # A full disk must show before either file is replaced.
                executable.flush()
            manifest.write(self._files["manifest.json"])

    def __reduce__(self) -> tuple[Any, ...]:
        return Program, (self._files, self._requested)

    def __repr__(self) -> str:
        report = self._explanation["report"]
        guarantee = report.get("guarantee", "proved")
        return f"<{guarantee} program under {report['scheme']}, of degree {report['ring_degree']}>"

    def _repr_html_(self) -> str:
        return program_html(self._evaluator.manifest, self.report())


def load_program(path: str | os.PathLike[str], *, target: str | None = None) -> Program:
    """Reads the executable that `Program.save` wrote, with no compiler and without running it.

    `target` is "cpu", "cuda" or "auto", in place of the one that the program was compiled with.
    """
    if target not in (None, *CHOICES["target"]):
        raise InputError(f"target must be 'auto', 'cpu' or 'cuda', not {target!r}")
    try:
        files, saved_target = read_archive(path)
        program = Program(files, target or saved_target)
        # Making the evaluator checks the plan.
        if (
            json.loads(program._evaluator.manifest.text)["parameters"]
            != (json.loads(files["manifest.json"])["parameters"])
        ):
            raise FormatError("its plan and its manifest are of different programs")
    except FormatError as error:
        raise FormatError(f"cannot load {path}: {error}") from None
    return program
