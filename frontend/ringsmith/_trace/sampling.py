"""The user's own functions in `rs.approximate`, which the compiler samples after tracing."""

import contextlib
from collections.abc import Callable, Hashable
from types import CellType, FunctionType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._source import Location, here, refusal

Function = Callable[..., Any]

_PROBES = [-7.3, -0.61, 0.037, 0.43, 1.9, 23.0, 517.0]


def sample(function: Function, points: NDArray[np.float64]) -> NDArray[np.float64]:
    """A real function of each element. It may take whole arrays, or only one number at a time."""
    try:
        values = np.asarray(function(points.copy()))
    except (TypeError, ValueError):
        values = None
    if values is None or values.shape != points.shape:
        values = np.reshape([function(point) for point in points.ravel().tolist()], points.shape)
    return values.astype(np.float64, casting="same_kind")


def _sample_or_nan(function: Function, points: Any) -> Any:
    try:
        with np.errstate(all="ignore"):
            return sample(function, np.array(points, np.float64))
    except (ArithmeticError, TypeError, ValueError):
        return [_sample_or_nan(function, x) for x in points] if isinstance(points, list) else np.nan


def _fingerprint(function: Function) -> bytes:
    # The probes may lie where the function is never meant to be called.
    with contextlib.suppress(Exception):
        return np.array(_sample_or_nan(function, _PROBES)).tobytes()
    return b""


def _frozen(function: Function) -> tuple[Function, Hashable]:
    """A copy that keeps its closure's present values, and a key that its like copies share."""
    if not isinstance(function, FunctionType) or function.__kwdefaults__:
        return function, id(function)
    values = [cell.cell_contents for cell in function.__closure__ or ()]
    code, defaults = function.__code__, function.__defaults__ or ()
    copy = FunctionType(code, function.__globals__, None, defaults, tuple(map(CellType, values)))
    return copy, tuple(map(id, [code, *values, *defaults]))


class _Entry(NamedTuple):
    function: Function
    fingerprint: bytes
    location: Location


class UserFunctions:
    """A lambda in a loop must be sampled with that step's variables, not with the last step's."""

    def __init__(self) -> None:
        self._names: dict[Hashable, str] = {}
        self._entries: dict[str, _Entry] = {}

    def name(self, function: Function) -> str:
        """Never that of a function which the compiler knows."""
        frozen, key = _frozen(function)
        fingerprint = _fingerprint(frozen)
        if (key, fingerprint) not in self._names:
            name = f"{getattr(function, '__name__', 'f')}#{len(self._names)}"
            self._names[key, fingerprint] = name
            self._entries[name] = _Entry(frozen, fingerprint, here())
        return self._names[key, fingerprint]

    def samples(self, name: str, points: list[float]) -> bytes:
        """NaN stands where the function has no real value, so that the compiler names the place."""
        function, fingerprint, location = self._entries[name]
        if _fingerprint(function) != fingerprint:
            raise refusal(
                "this function gives other values now than when the circuit called it",
                "it must depend on its argument alone; bind the rest, as in `lambda t, k=k: ...`",
                at=location,
            )
        return np.asarray(_sample_or_nan(function, points), "<f8").tobytes()
