"""Times `rs.bigint` on word arrays in ordinary memory, whole calls, and checks each result.

With --ntl, one thread of NTL does the same work beside it.
"""

import argparse
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

from ringsmith import bigint

rng = np.random.default_rng(0)


def integers(words: np.ndarray) -> list[int]:
    return [int.from_bytes(row.tobytes(), "little") for row in words]


def measure(name: str, work: Callable[[], Any], check: Callable[[Any], bool], repeats: int) -> None:
    """Prints the median of the calls after the first."""
    seconds = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    if not check(result):
        raise SystemExit(f"{name}: wrong result")
    print(f"{name:<52}{1e3 * statistics.median(seconds[1:]):10.2f} ms", flush=True)


def time_matvec(size: int, targets: list[str]) -> None:
    modulus = 2**1024 - 105
    # Drawing 11 GB would take longer than all the rest, so rows are windows on one random sequence.
    sequence = rng.integers(0, 2**64, (2 * size, 16), np.uint64)
    matrix = np.stack([sequence[row : row + size] for row in range(size)])
    vector = rng.integers(0, 2**64, (size, 16), np.uint64)
    rows = [0, *rng.integers(0, size, 20), size - 1]
    expected = [
        sum(map(int.__mul__, integers(matrix[r]), integers(vector))) % modulus for r in rows
    ]

    def run(target: str, note: str = "") -> None:
        measure(
            f"matvec, {size}² of 1,024 bits, {target}{note}",
            lambda: bigint.matvec(matrix, vector, modulus, target=target),
            lambda result: integers(result[rows]) == expected,
            repeats=3 if target == "cuda" else 1,
        )

    for target in targets:
        run(target)
    if "cuda" in targets:
        with mock.patch.object(bigint, "_SECTIONS_IN_FLIGHT", 1):
            run("cuda", ", no overlap")


def time_polymul(length: int, targets: list[str]) -> None:
    modulus = 2**1088 - 89
    a, b = rng.integers(0, 2**64, (2, length, 17), np.uint64)
    left, right = integers(a), integers(b)
    places = [0, *rng.integers(0, length, 10), length - 1]
    expected = [
        sum(x * right[k - i] * (1 if i <= k else -1) for i, x in enumerate(left)) % modulus
        for k in places
    ]
    for target in targets:
        measure(
            f"negacyclic product, {length} of 1,088 bits, {target}",
            lambda target=target: bigint.polymul(a, b, modulus, negacyclic=True, target=target),
            lambda result: integers(result[places]) == expected,
            repeats=11,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--targets", nargs="+", choices=["cpu", "cuda"], default=["cuda", "cpu"])
    parser.add_argument("--size", type=int, default=9326, help="the side of the matrix")
    parser.add_argument("--length", type=int, default=2**15, help="of the polynomials")
    parser.add_argument("--ntl", type=Path, help="the program that CMake builds as benchmark-ntl")
    arguments = parser.parse_args()
    time_polymul(arguments.length, arguments.targets)
    time_matvec(arguments.size, arguments.targets)
    if arguments.ntl:
        sizes = map(str, (arguments.size, arguments.length))
        subprocess.run([arguments.ntl.resolve(), *sizes], check=True)


if __name__ == "__main__":
    main()
