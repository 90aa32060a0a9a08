"""The user's own functions in `rs.approximate`, which the compiler samples after tracing.

Only the compiler knows the range, and by then the variables that a function reads may have changed,
as those of a loop do. So each call takes a snapshot of its function, and that is what is sampled.
"""

import contextlib
from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np

from .._source import Location, blaming, here, refusal, user_package
from .._types import Shape
from ..errors import CompileError
from . import elementwise
from .array import Function
from .snapshot import Snapshot

# A last guard against state that no snapshot sees, such as a file's: points of each sign and size.
_PROBES = np.array([-7.3, -0.61, 0.037, 0.43, 1.9, 23.0, 517.0])
_BIND = "it must depend on its argument alone; bind the rest, as in `lambda t, k=k: ...`"


def _fingerprint(function: Function) -> bytes:
    # The probes may lie where the function is never meant to be called.
    with contextlib.suppress(Exception):
        return elementwise.values_or_nan(function, _PROBES).tobytes()
    return b""


@dataclass
class _Entry:
    function: Function
    snapshot: Snapshot
    fingerprint: bytes
    location: Location
    shapes: set[Shape] = field(default_factory=set)


class UserFunctions:
    def __init__(self) -> None:
        self._names: dict[Hashable, str] = {}
        self._entries: dict[str, _Entry] = {}
        self._buffers: dict[bytes, bytes] = {}

    def name(self, function: Function, shape: Shape) -> str:
        """One for all calls of a function, and never that of one which the compiler knows."""
        if isinstance(function, np.ufunc) and function in self._names:
            return self._names[function]
        # The probes go first, so that caches which the function fills are part of its snapshot.
        fingerprint = _fingerprint(function)
        try:
            snapshot = Snapshot(function, user_package(), self._buffers)
        except Exception as error:
            raise refusal(f"the state of this function cannot be kept: {error}", _BIND) from error
        key = function if isinstance(function, np.ufunc) else (snapshot.key, fingerprint)
        if key not in self._names:
            name = self._names[key] = f"{getattr(function, '__name__', 'f')}#{len(self._names)}"
            self._entries[name] = _Entry(function, snapshot, fingerprint, here())
        self._entries[self._names[key]].shapes.add(shape)
        return self._names[key]

    def restore(self) -> None:
        """After tracing, takes each function back to the moment of its call."""
        for entry in self._entries.values():
            try:
                restored = entry.snapshot.restored()
            except Exception as error:
                raise _changed(entry) from error
            if restored is None:
                raise _changed(entry)
            entry.function = restored

    def samples(self, name: str, points: list[float]) -> bytes:
        """NaN stands where the function has no real value, so that the compiler names the place."""
        entry, grid = self._entries[name], np.array(points, np.float64)
        with blaming(entry.location):
            try:
                values = elementwise.values_or_nan(entry.function, grid)
            except (LookupError, AttributeError) as error:
                raise refusal(f"this function fails on its range: {error!r}") from error
            elementwise.check(entry.function, grid, values, entry.shapes)
        if _fingerprint(entry.function) != entry.fingerprint:
            raise _changed(entry)
        return values.astype("<f8").tobytes()


def _changed(entry: _Entry) -> CompileError:
    message = "this function may give other values now than when the circuit called it"
    return refusal(message, _BIND, at=entry.location)
