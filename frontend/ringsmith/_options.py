"""The options of `Circuit.compile`, checked before any work is done."""

import dataclasses
import math
import numbers
import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from ._types import COMPLEX, REAL, Element, is_whole
from .client import Client
from .errors import CompileError

PerOutput = float | Sequence[float] | Mapping[str, float]

# These are part of the interface: docs/language.md states them.
DEFAULT_TOLERANCE = 1e-3
DEFAULT_BANDWIDTH = 1.25e8  # 1 Gbit/s.
DEFAULT_EVALUATIONS = 100
DEFAULT_MARGIN = 2.0
DEFAULT_RESOLUTION = 1e-3

# The options that price a request, and that are whole numbers.
_COUNTS = ("evaluations", "rows", "max_request_bytes", "max_key_bytes", "max_peak_bytes")
# The compiler adds sizes as signed integers of 64 bits.
_LARGEST_COUNT = 2**62

# The first of each is its default.
CHOICES: dict[str, tuple[Any, ...]] = {
    "target": ("auto", "cpu", "cuda"),
    "scheme": ("auto", "ckks", "bfv", "bgv", "ltv"),
    "transform": ("auto", "ntt", "dgt"),
    "layout": ("auto", "direct", "transposed"),
    "security": (128, 192, 256),
    "insecure": (False, True),
    "share_results": (False, True),
    "standard_ring": (False, True),
    "bootstrap": (True, False),
    "guard": (True, False),
}


@dataclasses.dataclass(frozen=True, kw_only=True)
class Parameters:
    """Parameters to pin. The compiler chooses those that are left out."""

    ring_degree: int | None = None
    log_q: int | None = None
    """The total bits of Q. Inputs then enter with all of it."""
    log_p: int | None = None
    """The total bits of P, the special primes of key switching."""
    digits: int | None = None
    """The number of digits into which key switching cuts Q."""

    def __post_init__(self) -> None:
        for name, value in dataclasses.asdict(self).items():
            if value is not None and not (is_whole(value) and 1 <= value < 2**31):
                raise CompileError(f"{name} must be a positive whole number, not {value!r}")
        if self.ring_degree and self.ring_degree & (self.ring_degree - 1):
            raise CompileError(f"ring_degree must be a power of two, not {self.ring_degree}")


def choose(name: str, value: Any) -> Any:
    choices = CHOICES[name]
    if value not in choices:
        raise CompileError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return choices[choices.index(value)]


def _is_between(value: Any, low: float, high: float) -> bool:
    if not isinstance(value, numbers.Real) or isinstance(value, bool):
        return False
    # As Python's own number: NumPy would round the bounds to the value's type.
    return low <= (int(value) if isinstance(value, numbers.Integral) else float(value)) <= high


def checked_count(name: str, value: Any, most: int) -> int:
    """A whole float passes, since people write 1e9."""
    if not _is_between(value, 1, most) or value != int(value):
        limit = "2**62" if most == _LARGEST_COUNT else f"{most:,}"
        raise CompileError(f"{name} must be a whole number from 1 to {limit}, not {value!r}")
    return int(value)


def _prices(chosen: Mapping[str, Any]) -> dict[str, float | int]:
    bandwidth = chosen.get("bandwidth", DEFAULT_BANDWIDTH)
    if not _is_between(bandwidth, 1, sys.float_info.max):
        raise CompileError(
            f"bandwidth must be a finite number of bytes a second, from 1 up, not {bandwidth!r}"
        )
    prices: dict[str, float | int] = {"bandwidth": float(bandwidth)}
    given = {"evaluations": DEFAULT_EVALUATIONS, **chosen}
    for name in _COUNTS:
        if given.get(name) is not None or name == "evaluations":
            prices[name] = checked_count(name, given[name], _LARGEST_COUNT)
    return prices


def module_options(parameters: Parameters | None = None, **chosen: Any) -> dict[str, Any]:
    """The `rs.options` of the traced module. An option that is not chosen has its default."""
    options = {
        name: choose(name, chosen.get(name, choices[0]))
        for name, choices in CHOICES.items()
        if name != "target"
    }
    options |= _prices(chosen)
    if parameters is not None:
        if not isinstance(parameters, Parameters):
            raise CompileError(f"parameters must be an rs.Parameters, not {parameters!r}")
        options |= {name: int(x) for name, x in dataclasses.asdict(parameters).items() if x}
    return options


def checked_margin(margin: float) -> float:
    if not _is_between(margin, 1, 2**20):
        raise CompileError(f"margin must be a number from 1 to 2**20, not {margin!r}")
    return float(margin)


def checked_resolution(resolution: float) -> float:
    if not _is_between(resolution, sys.float_info.min, sys.float_info.max):
        raise CompileError(f"resolution must be a finite number above 0, not {resolution!r}")
    return float(resolution)


def earlier_manifest(source: str | os.PathLike[str] | bytes | None, insecure: bool) -> bytes | None:
    """The text of the manifest to follow, once a client has accepted it."""
    if source is None:
        return None
    if not isinstance(source, str | os.PathLike | bytes):
        raise CompileError("manifest must be the path of a manifest, or its content as bytes")
    return Client(source, insecure=insecure, target="cpu")._manifest.text


def _per_output(name: str, given: PerOutput, outputs: list[str], default: float) -> list[float]:
    values: list[Any]
    if isinstance(given, Mapping):
        named = {str(key): value for key, value in given.items()}
        if strays := named.keys() - set(outputs):
            raise CompileError(f"{name} names {min(strays)!r}, but the outputs are {outputs}")
        values = [named.get(output, default) for output in outputs]
    else:
        values = list(given) if isinstance(given, tuple | list) else [given] * len(outputs)
    if len(values) != len(outputs):
        raise CompileError(f"{name} has {len(values)} values for {len(outputs)} outputs")
    for value in values:
        if not isinstance(value, numbers.Real) or not 0 <= float(value) < math.inf:
            raise CompileError(f"{name} must be a finite number from 0 up, not {value!r}")
    return [float(value) for value in values]


def accuracies(
    outputs: Mapping[str, Element], tolerance: PerOutput, rtol: PerOutput
) -> dict[str, tuple[float, float]]:
    """The absolute and the relative tolerance of each output."""
    absolute = _per_output("tolerance", tolerance, list(outputs), DEFAULT_TOLERANCE)
    relative = _per_output("rtol", rtol, list(outputs), 0.0)
    pairs = dict(zip(outputs, zip(absolute, relative, strict=True), strict=True))
    if any(outputs[name] in (REAL, COMPLEX) and not any(pair) for name, pair in pairs.items()):
        raise CompileError("real results are approximate, so tolerance or rtol must be above 0")
    return pairs
