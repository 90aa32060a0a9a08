"""Figures for people, and the tables that a notebook shows."""

import html
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ._inputs import Port
from ._manifest import Manifest

_SUMMARY = (
    *("guarantee", "scheme", "ring_degree", "security", "target", "depth", "bootstraps"),
    *("request_bytes", "response_bytes", "key_file_bytes", "peak_bytes", "estimated_seconds"),
)


def _scaled(value: float, step: int, units: Sequence[str]) -> str:
    for unit in units[:-1]:
        if value < 999.5:
            return f"{value:.3g} {unit}"
        value /= step
    return f"{value:.3g} {units[-1]}"


def duration(seconds: float) -> str:
    return _scaled(seconds * 1e6, 1000, ("us", "ms", "s"))


def formatted(name: str, value: Any) -> str:
    """A value of the report, in the unit that its name implies."""
    if name.endswith("bytes"):
        return _scaled(value, 1024, ("B", "KiB", "MiB", "GiB"))
    if isinstance(value, bool):
        return "yes" if value else "NO"
    if isinstance(value, list):
        return " ".join(map(str, value)) or "none"
    if name == "security":
        return f"{value} bits" if value else "NONE: these parameters are insecure"
    if name.endswith("seconds"):
        return duration(value)
    if isinstance(value, float):
        return f"{value:.1f}" if abs(value) >= 1 else f"{value:.3g}"
    return str(value)


def _table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        # The class keeps a notebook from reading the text between two dollar signs as a formula.
        start = f'<{tag} class="tex2jax_ignore mathjax_ignore" style="text-align: left">'
        return f"<tr>{''.join(f'{start}{html.escape(cell)}</{tag}>' for cell in cells)}</tr>"

    body = "".join(row("td", cells) for cells in rows)
    return f"<table><thead>{row('th', heading)}</thead><tbody>{body}</tbody></table>"


class Report(dict[str, Any]):
    """A dict that a notebook shows as a table."""

    def _repr_html_(self) -> str:
        return _table(("report", ""), ((name, formatted(name, self[name])) for name in self))


def _values(port: Port) -> str:
    if port.kind in ("real", "integer"):
        return f"{np.min(port.low).item()} to {np.max(port.high).item()}"
    return f"modulus at most {np.max(port.high).item()}" if port.kind == "complex" else ""


def _port_row(port: Port, role: str, values: str = "") -> tuple[str, ...]:
    kind = f"{port.kind}, modulo {port.modulus}" if port.modulus else port.kind
    return port.name, role, kind, str(port.shape), values


def program_html(manifest: Manifest, report: Report) -> str:
    ports = [
        _port_row(port, "public input" if port.public else "secret input", _values(port))
        for port in manifest.inputs
    ]
    ports += [_port_row(port, "output") for port in manifest.outputs]
    summary = Report({name: report[name] for name in _SUMMARY if name in report})
    return _table(("name", "role", "type", "shape", "values"), ports) + summary._repr_html_()
