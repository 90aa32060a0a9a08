"""Column names: where a declaration gets them, and how data frames are matched to them.

pandas is never imported here. If the user has not imported it, no value can be one of its own.
"""

import collections
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from ._source import refusal
from .errors import InputError

# So that a message about a wide table stays within a line or two.
_MOST_QUOTED = 8


def _is_pandas(value: Any, kind: str) -> bool:
    return isinstance(value, getattr(sys.modules.get("pandas"), kind, ()))


def _labels(value: Any) -> list[str] | None:
    """Those along the last axis of a Series or a data frame."""
    if _is_pandas(value, "Series") or _is_pandas(value, "DataFrame"):
        return [str(label) for label in value.axes[-1]]
    # Other libraries' frames, such as those of Polars, list their names so.
    columns = getattr(value, "columns", None)
    named = isinstance(columns, list) and all(isinstance(name, str) for name in columns)
    return columns if named else None


def _picked(value: Any, labels: Sequence[str], names: Sequence[str]) -> Any:
    if not hasattr(value, "iloc"):
        return value[list(names)]
    places = {label: place for place, label in enumerate(labels)}
    return value.take([places[name] for name in names], axis=value.ndim - 1)


def is_numbering(labels: Sequence[str]) -> bool:
    """pandas labels what has no names with 0, 1, 2..."""
    return all(label == str(place) for place, label in enumerate(labels))


def quoted(names: Sequence[str]) -> str:
    rest = len(names) - _MOST_QUOTED
    return ", ".join(map(repr, names[:_MOST_QUOTED])) + (f" and {rest} more" if rest > 0 else "")


def _repeated(labels: Iterable[str]) -> list[str]:
    return [label for label, count in collections.Counter(labels).items() if count > 1]


def _names(end: Any, extent: int | None) -> list[str]:
    labels = _labels(end) or []
    return labels if len(labels) == extent and not is_numbering(labels) else []


def named_range(lo: Any, hi: Any, extent: int | None) -> tuple[Any, Any, tuple[str, ...]]:
    """The ends of a range in one order, and the names that they give a last axis of `extent`."""
    low, high = _names(lo, extent), _names(hi, extent)
    if repeated := _repeated(low) or _repeated(high):
        raise refusal(f"this range names the column {repeated[0]!r} more than once")
    if low and high:
        if strays := sorted(set(low) ^ set(high)):
            raise refusal(f"only one end of this range has the columns {quoted(strays)}")
        hi = _picked(hi, high, low)
    return lo, hi, tuple(low or high)


def in_declared_order(value: Any, name: str, columns: Sequence[str]) -> Any:
    """The declared `columns` of the input `name`. A value without names goes by position."""
    if not columns:
        return value
    if isinstance(value, list | tuple):
        return [in_declared_order(row, name, columns) for row in value]
    if (labels := _labels(value)) is None:
        return value
    present = set(labels)
    if missing := [column for column in columns if column not in present]:
        if is_numbering(labels):
            return value
        raise InputError(
            f"{name} lacks the column{'s' * (len(missing) > 1)} {quoted(missing)}: "
            f"it has {quoted(labels)}. To go by position, pass a NumPy array"
        )
    if repeated := [label for label in _repeated(labels) if label in columns]:
        raise InputError(f"{name} has several columns named {repeated[0]!r}")
    return _picked(value, labels, columns)
