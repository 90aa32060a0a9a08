"""What the benchmarks share: options, checked timings, and tables."""

import argparse
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

import ringsmith as rs

ROOT = Path(__file__).resolve().parent.parent
rng = np.random.default_rng(0)

# For a program that is timed on the card, transfers should cost what they do over the card's bus.
ON_CARD = {"bandwidth": 1e10}


def parser(description: str | None) -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(description=description)
    result.add_argument("--target", default="cuda", choices=["cpu", "cuda"])
    result.add_argument("--bin", type=Path, default=ROOT / "build/bin", help="of the CMake build")
    result.add_argument("--mnist", type=Path, metavar="DIR", help="holds MNIST's t10k-*.gz files")
    return result


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def median_seconds(work: Callable[[], Any], repeats: int = 11) -> float:
    """The median of the calls after a first."""
    work()
    return statistics.median(timed(work)[1] for _ in range(repeats))


def native_seconds(executable: Path, *arguments: str) -> dict[str, float]:
    """Runs a benchmark that prints a name and its microseconds on each line."""
    output = subprocess.run([executable, *arguments], stdout=subprocess.PIPE, text=True, check=True)
    return {name: 1e-6 * float(us) for name, us in map(str.split, output.stdout.splitlines())}


@dataclass
class Workload:
    """A circuit, with the options that compile it and inputs that check it."""

    circuit: Any
    inputs: dict[str, np.ndarray]
    options: dict[str, Any] = field(default_factory=dict)

    def compile(self, **options: Any) -> rs.Program:
        return self.circuit.compile(**self.options | options)

    def check(self, result: np.ndarray) -> None:
        """Real results must be within the default tolerance, and others exact."""
        tolerance = 1e-3 if result.dtype.kind == "f" else 0
        np.testing.assert_allclose(result, self.circuit(**self.inputs), rtol=0, atol=tolerance)

    def seconds(self, program: rs.Program) -> float:
        """Checks a whole round trip, then times warm evaluations, for about half a second."""
        self.check(program.run(**self.inputs))
        repeats = int(np.clip(0.5 / program.report()["estimated_seconds"], 3, 200))
        on_gpu = program.report()["target"] == "cuda"
        return program.benchmark(repeats if on_gpu else min(repeats, 21))["evaluate_seconds"]


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    unit, name = (1e-6, "µs") if seconds < 1e-3 else (1e-3, "ms") if seconds < 1 else (1, "s")
    return f"{seconds / unit:.3g} {name}"


def print_table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    """Prints Markdown, a row as soon as it is measured."""
    print("\n|", " | ".join(map(str, header)), "|\n|" + " --- |" * len(header))
    for row in rows:
        print("|", " | ".join(map(str, row)), "|", flush=True)
