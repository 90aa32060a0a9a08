"""Compiles twenty ordinary circuits, and holds each to what an expert's packing would cost.

Requests, keys and peak memory are in megabytes, and compile times in seconds on two idle cores.
The status is 1 if any row is over a limit, is refused or is wrong.
"""

import argparse
import math
import sys
from collections.abc import Callable
from typing import NamedTuple

import kinds
from kinds import Case
from measure import print_table, timed

import ringsmith as rs

MOST_GROWTH = 15
MEGABYTES = {"request": "request_bytes", "keys": "key_file_bytes", "peak": "peak_bytes"}


class Row(NamedTuple):
    kind: Callable[..., Case]
    sizes: tuple[int, ...]
    other_sizes: tuple[int, ...]
    """With about ten times the data or the constants; or a tenth, where those are vast already."""
    limits: dict[str, float]


ROWS = {
    "matvec": Row(
        kinds.matvec, (4096, 4096), (1295, 1295), {"request": 0.2, "rotations": 140, "compile": 10}
    ),
    "search": Row(
        kinds.matvec, (100_000, 384), (10_000, 384), {"request": 0.2, "keys": 40, "compile": 20}
    ),
    "matmul": Row(kinds.matmul, (256,) * 3, (810,) * 3, {"request": 20, "keys": 300}),
    "conv": Row(
        kinds.convolution, (16, 16, 32, 32), (16, 16, 101, 101), {"depth": 1, "rotations": 80}
    ),
    "strided": Row(
        kinds.convolution,
        (16, 32, 32, 32, 2),
        (16, 32, 101, 101, 2),
        {"depth": 1, "rotations": 130, "request": 1},
    ),
    "convs": Row(kinds.convolutions, (16, 32, 32), (16, 101, 101), {"depth": 5, "keys": 250}),
    "cnn": Row(
        kinds.classifier, (28, 5, 100), (88, 5, 100), {"depth": 5, "keys": 150, "request": 1.5}
    ),
    "mnist": Row(kinds.logistic, (10_000, 784, 10), (100_000, 784, 10), {"request": 600}),
    "one-row": Row(kinds.one_row, (30, 1), (300, 1), {"request": 3}),
    "any": Row(kinds.membership, (1000, 32), (10_000, 32), {"relinearizations": 40, "peak": 2000}),
    # Each pair of bids is compared, so the work grows with the square of the bidders.
    "auction": Row(kinds.auction, (32, 16), (101, 16), {"relinearizations": 200, "peak": 2000}),
    "aes": Row(kinds.aes, (2048,), (20_480,), {"request": 3000}),
    "cumsum": Row(kinds.cumsum, (1000,), (10_000,), {"depth": 2, "keys": 30}),
    "prod": Row(kinds.prod, (1000,), (10_000,), {"depth": 11}),
    "transpose": Row(kinds.symmetrize, (300,), (949,), {"request": 10, "keys": 100}),
    "reverse": Row(kinds.reverse, (100_000,), (1_000_000,), {"request": 20, "keys": 200}),
    "shuffle": Row(kinds.shuffle, (10_000,), (100_000,), {"request": 10, "keys": 300}),
    "recurrence": Row(kinds.recurrence, (300,), (3000,), {"depth": 2, "keys": 30}),
    "cubic-loop": Row(kinds.cubic_loop, (64,), (640,), {"relinearizations": 3}),
    "edge-loop": Row(kinds.edge_loop, (64, 64), (202, 202), {"rotations": 12, "depth": 2}),
}


def figures(case: Case, arguments: argparse.Namespace) -> dict[str, float]:
    program, seconds = timed(lambda: case.compile(target=arguments.target))
    if arguments.run:
        case.check(program, case.inputs())
    report = program.report()
    return report | {"compile": seconds} | {k: report[name] / 1e6 for k, name in MEGABYTES.items()}


def against_limits(row: Row, arguments: argparse.Namespace) -> tuple[bool, str]:
    found = figures(row.kind(*row.sizes), arguments)
    text = ", ".join(f"{name} {found[name]:.4g} of {most}" for name, most in row.limits.items())
    return all(found[name] <= most for name, most in row.limits.items()), text


def growth(row: Row, arguments: argparse.Namespace) -> tuple[bool, str]:
    both = sorted([row.sizes, row.other_sizes], key=math.prod)
    small, large = (figures(row.kind(*sizes), arguments) for sizes in both)
    ratios = {name: large[name] / small[name] for name in ("request", "compile")}
    text = ", ".join(
        f"{name} {small[name]:.3g} to {large[name]:.3g} (× {ratio:.1f})"
        for name, ratio in ratios.items()
    )
    return max(ratios.values()) <= MOST_GROWTH, text


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"some of: {', '.join(ROWS)}")
    add("--run", action="store_true", help="also run each encrypted, and check it against NumPy")
    add(
        "--growth", action="store_true", help=f"hold a tenfold size to {MOST_GROWTH} times the cost"
    )
    add("--target", default="auto", choices=["auto", "cpu", "cuda"])
    arguments = parser.parse_args()
    if strays := [name for name in arguments.names if name not in ROWS]:
        parser.error(f"there is no row {strays[0]!r}; the rows are {', '.join(ROWS)}")
    judge = growth if arguments.growth else against_limits
    verdicts = []

    def cells(name: str) -> list[str]:
        try:
            holds, text = judge(ROWS[name], arguments)
            verdict = "ok" if holds else "OVER"
        except (rs.Error, AssertionError) as error:
            verdict, text = "FAILED", " ".join(str(error).split())[:300]
        verdicts.append(verdict)
        return [name, verdict, text]

    print_table(["Circuit", "Verdict", "Figures"], map(cells, arguments.names or ROWS))
    return int(set(verdicts) != {"ok"})


if __name__ == "__main__":
    sys.exit(main())
