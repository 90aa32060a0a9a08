"""`ringsmith explain`: what the compiler chose, why, and what each line costs."""

import argparse
import linecache
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .._atomic import replacing
from .._display import duration, formatted
from .._extras import require
from ..errors import InputError
from .compiling import compile_circuit

# These keep a table within one screen, and the labels of a plot apart.
_LONGEST_QUOTE, _MOST_CANDIDATES, _MOST_LABELS = 60, 8, 24
_LABELS = {
    "target": "target",
    "security": "security",
    "guarantee": "guarantee",
    "guard": "every assumed range is checked",
    "ring_degree": "ring degree",
    "slots": "slots",
    "log_q": "bits of Q",
    "log_qp": "bits of QP",
    "depth": "depth",
    "bootstraps": "bootstraps",
    "relinearizations": "relinearizations",
    "rotations": "rotations",
    "transforms": "transforms",
    "key_bytes": "evaluation key",
    "input_bytes": "encrypted inputs",
    "output_bytes": "encrypted results",
    "peak_bytes": "peak memory",
    "estimated_seconds": "time on an H100, estimated",
}
_FILES = {"request_bytes": "request", "response_bytes": "response", "key_file_bytes": "key file"}
_PRICES = {**_FILES, "kernel_seconds": "kernels", "seconds": "in all"}


def _print_table(title: str, rows: Sequence[Sequence[str]]) -> None:
    print(title)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  " + "  ".join(map(str.ljust, row, widths)).rstrip())


def _place(line: dict[str, Any]) -> str:
    return f"{Path(line['file']).name}:{line['line']}" if line["line"] else str(line["file"])


def _quoted(line: dict[str, Any]) -> str:
    source = linecache.getline(line["file"], line["line"]).strip()
    return source if len(source) <= _LONGEST_QUOTE else source[: _LONGEST_QUOTE - 3] + "..."


def _line_row(line: dict[str, Any], counts: list[str]) -> list[str]:
    return [
        _place(line),
        *(str(line[name]) for name in counts),
        f"{line['modulus_bits']:.0f} bits",
        "none" if line["error_bits"] is None else f"2^{line['error_bits']:.1f}",
        duration(line["seconds"]),
        _quoted(line),
    ]


def _candidate_row(candidate: dict[str, Any], names: list[str], chosen: bool) -> list[str]:
    return [
        *(str(candidate[name]) for name in names),
        *(formatted(name, candidate[name]) for name in _PRICES),
        "chosen" if chosen else "" if candidate["within_limits"] else "over a limit",
    ]


def _print_candidates(candidates: list[dict[str, Any]]) -> None:
    """The chosen one, and the quickest of the others."""
    chosen, *others = candidates
    others.sort(key=lambda candidate: candidate["seconds"])
    shown = [chosen, *others][:_MOST_CANDIDATES]
    names = ["scheme", "ring_degree", "packing"]
    names += ["bootstraps"] if any(candidate["bootstraps"] for candidate in shown) else []
    rows = [_candidate_row(candidate, names, candidate is chosen) for candidate in shown]
    heading = [*(name.replace("_", " ") for name in names), *_PRICES.values(), ""]
    _print_table("\nCandidates, with the estimated time of a request", [heading, *rows])


def _plot(path: str, lines: list[dict[str, Any]], error: str) -> None:
    require("plot", "matplotlib")
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 5), layout="constrained")
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in figure.canvas.get_supported_filetypes():
        raise InputError(f"{path} must end in the name of a picture format, such as .png or .svg")
    above, below = figure.subplots(2, sharex=True)
    steps = range(len(lines))
    above.plot(steps, [line["modulus_bits"] for line in lines], "o-")
    above.set_ylabel("bits of modulus")
    above.set_ylim(0, 1.1 * above.get_ylim()[1])
    below.plot(steps, [line["error_bits"] for line in lines], "o-", color="tab:red")
    below.set_ylabel(f"log₂ of {error}")
    labelled = steps[:: len(lines) // _MOST_LABELS + 1]
    labels = [_place(lines[step]) for step in labelled]
    below.set_xticks(labelled, labels, rotation=30, ha="right", parse_math=False)
    for axes in (above, below):
        axes.grid(alpha=0.3)
    with replacing(path) as file:
        figure.savefig(file, format=kind, dpi=150)


def explain(arguments: argparse.Namespace) -> None:
    """Shows what the compiler chose and why, and depth, error and time by source line."""
    program = compile_circuit(arguments)
    report, lines = program.report(), program._explanation["lines"]
    error = "error" if report["scheme"] == "ckks" else "noise / modulus"
    if arguments.plot:
        _plot(arguments.plot, lines, error)
    choices = program._explanation["choices"]
    _print_table("Choices", [[c["what"], str(c["choice"]), c["reason"]] for c in choices])
    rows = program._evaluator.manifest.chunk_rows
    _print_table(
        "\nOne evaluation" + (f", of a chunk of {rows:,} rows" if rows else ""),
        [[label, formatted(name, report[name])] for name, label in _LABELS.items()],
    )
    _print_table(
        "\nFiles", [[label, formatted(name, report[name])] for name, label in _FILES.items()]
    )
    if candidates := program._explanation["candidates"]:
        _print_candidates(candidates)
    if assumptions := report["security_assumptions"]:
        _print_table("\nSecurity also assumes that", [[text] for text in assumptions])
    if witnesses := program._explanation["assumptions"]:
        checked = [[str(own["number"]), _place(own), _quoted(own)] for own in witnesses]
        _print_table("\nAssumptions that decryption checks", checked)
    counts = ["depth", "bootstraps"] if report["bootstraps"] else ["depth"]
    place, source = ("line", "source") if any(line["line"] for line in lines) else ("node", "")
    heading = [place, *counts, "modulus", error, "est. time", source]
    _print_table(f"\nBy {place}", [heading, *(_line_row(line, counts) for line in lines)])
