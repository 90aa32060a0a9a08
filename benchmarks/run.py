"""Times the headline workloads, checks each by decrypting it, and compares it with its baselines.

Peers were measured on an H100, and the papers' figures are as published, on their own hardware.
"""

import argparse
import json
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import measure
from measure import ON_CARD, Workload, duration
from workloads import aes, ltv_sboxes, mnist, product, rotation

US, MS = 1e-6, 1e-3

# The H100's measured ceilings, a second.
BYTES = 3.0e12
BUTTERFLIES = 3.9e12


@dataclass
class Row:
    name: str
    goal: float | None = None
    peer: float | None = None
    paper: float | None = None
    seconds: float = math.nan
    floor: float = math.nan
    report: dict[str, object] | None = None

    @property
    def baseline(self) -> float | None:
        return self.peer or self.paper

    def cells(self) -> list[str]:
        times = map(duration, (self.seconds, self.floor, self.goal, self.peer, self.paper))
        return [self.name, *times, f"{self.baseline / self.seconds:.3g}" if self.baseline else ""]


def floor(length: int, transforms: int, moved_bytes: int) -> float:
    """The longer of the time for the butterflies, and for moving each byte once."""
    return max(transforms * length / 2 * math.log2(length) / BUTTERFLIES, moved_bytes / BYTES)


def transform_rows(arguments: argparse.Namespace) -> Iterator[Row]:
    """A step waits for the one before it, so a short step also pays for filling the card."""
    for count in 48, 960:
        case = {kind: f"forward:{kind}:16:{count}" for kind in ("ntt", "dgt")}
        name = {kind: f"{kind.upper()}, N = 2^16, a limb, {count} in a step" for kind in case}
        if not any(map(arguments.only.search, name.values())):
            continue
        kernels = arguments.bin / "benchmark-kernels"
        steps = measure.native_seconds(kernels, arguments.target, *case.values())
        ntt, dgt = (steps[each] / count for each in case.values())
        least = floor(2**16, 1, 2 * 4 * 2**16)
        yield Row(name["ntt"], 0.32 * US, 0.56 * US if count == 48 else None, None, ntt, least)
        yield Row(name["dgt"], 1.25 * ntt, None, None, dgt, least)


def programs(folder: Path | None) -> Iterator[tuple[Row, Callable[[], Workload], int]]:
    """Each row, its workload, and the number of items among which its time is shared."""
    large = 16, 1396, 372, 4
    yield Row("CKKS x*y (16, 1396, 372)", 235 * US, 470 * US), partial(product, "ckks", *large), 1
    yield Row("CKKS rotation (16, 1396, 372)", 210 * US, 443 * US), partial(rotation, *large), 1
    for scheme, sizes, goal, peer, paper in [
        ("ckks", (14, 340, 60), 110, 321, None),
        ("bfv", (13, 120, 60), 75, 220, 472),
        ("bfv", (14, 360, 60), 160, 367, 823),
        ("bfv", (15, 600, 120), 290, 588, 2325),
        ("bgv", (15, 798, 120), 260, 432, None),
    ]:
        row = Row(f"{scheme.upper()} x*y {sizes}", goal * US, peer * US, paper and paper * US)
        yield row, partial(product, scheme, *sizes), 1
    if folder:
        scores = partial(mnist, folder)
        for row, options in [
            (Row("MNIST logits", 0.8 * MS, 1.4 * MS, 152 * MS), {}),
            (Row("MNIST logits, model encrypted", 15 * MS, None, 2.268), {"encrypt_model": True}),
            (Row("MNIST with the sigmoid", 25 * MS, None, 325 * MS), {"sigmoid": True}),
            (
                Row("MNIST logits, one image", 0.5 * MS, None, 12.8 * MS),
                {"count": 1, "layout": "direct"},
            ),
        ]:
            yield row, partial(scores, **options), 1
    yield Row("AES-128, a block of 2,048", 1 * MS, None, 439 * MS), partial(aes, 2048), 2048
    yield Row("LTV, a layer of S-boxes on 2,048 blocks", paper=90), partial(ltv_sboxes, 2048), 1


def program_rows(arguments: argparse.Namespace) -> Iterator[Row]:
    for row, make, items in programs(arguments.mnist):
        if not arguments.only.search(row.name):
            continue
        workload = make()
        program, compile_seconds = measure.timed(
            partial(workload.compile, target=arguments.target, **ON_CARD)
        )
        report = program.report()
        row.seconds = workload.seconds(program) / items
        read = report["input_bytes"] + report["key_bytes"]
        row.floor = floor(report["ring_degree"], report["transforms"], read) / items
        row.report = report | {"compile_seconds": compile_seconds}
        yield row


def main() -> None:
    parser = measure.parser(__doc__)
    parser.add_argument("--only", type=re.compile, default="", help="a pattern of rows' names")
    parser.add_argument("--output", type=Path, default=Path("build/speed"), help="less its suffix")
    arguments = parser.parse_args()
    if not arguments.mnist:
        print("The MNIST rows need --mnist.")
    rows: list[Row] = []

    def measured() -> Iterator[list[str]]:
        for source in transform_rows, program_rows:
            for row in source(arguments):
                rows.append(row)
                yield row.cells()

    header = ["Work", "Time", "Floor", "Goal", "Peer", "Paper", "Speed-up"]
    measure.print_table(header, measured())
    arguments.output.parent.mkdir(parents=True, exist_ok=True)
    arguments.output.with_suffix(".json").write_text(json.dumps([*map(asdict, rows)], indent=1))


if __name__ == "__main__":
    main()
