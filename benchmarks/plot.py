"""Draws docs/speed.svg from the rows of docs/performance.md that have a peer."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

import matplotlib.pyplot as plt
from measure import ROOT

UNITS = {"µs": 1e-6, "ms": 1e-3, "s": 1}


class Row(NamedTuple):
    name: str
    ours: str
    peer: str
    """Its name, and then its time."""


def seconds(cell: str) -> float:
    number, unit = re.search(r"([\d.]+) (µs|ms|s)\b", cell).groups()
    return float(number) * UNITS[unit]


def rows_of(page: str) -> Iterator[Row]:
    for table in re.findall(r"(?m)(?:^\|.*\n)+", page):
        header, _, *lines = ([*map(str.strip, line.split("|"))] for line in table.splitlines())
        for cells in map(dict, map(zip, itertools.repeat(header), lines)):
            if "Time" in cells and cells.get("Peer"):
                name = cells.get("Work") or f"Bootstrap of {cells['Slots']} slots"
                yield Row(name.replace("`", ""), cells["Time"], cells["Peer"])


def main() -> None:
    rows = list(rows_of((ROOT / "docs/performance.md").read_text()))
    # Text stays text, and the same figures give the same file.
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "ringsmith"})
    figure, axes = plt.subplots(figsize=(10, 0.9 + 0.27 * len(rows)), layout="constrained")
    ratios = [seconds(row.peer) / seconds(row.ours) for row in rows]
    bars = axes.barh([row.name for row in rows], ratios, color="#3b6ea8")
    axes.bar_label(bars, [f"{row.ours}; {row.peer}" for row in rows], padding=4)
    axes.axvline(1, color="black", linewidth=1)
    axes.set(xlabel="Ringsmith's speed on one H100, over the peer's", xlim=(0, 1.5 * max(ratios)))
    axes.margins(y=0.02)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(ROOT / "docs/speed.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
