"""What operators share."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..._source import refusal
from ..._trace.array import Array
from ..._trace.engine import Engine

Operator = Callable[..., Any]

Tensor = Any
"""A plain or a traced array. A shape with a free axis is a plain one of objects, with a None."""


class Rows(NamedTuple):
    """What an operator may need to know of a free axis."""

    engine: Engine | None = None
    """It makes the constants that have such an axis."""
    stand_for_one: bool = False
    """Whether the model was made for a batch of 1."""


def widened(x: Tensor) -> Tensor:
    """A constant in 64 bits, so that nothing computed from it rounds or wraps."""
    if not isinstance(x, np.ndarray) or x.dtype.kind in "bOUSc" or x.dtype == np.uint64:
        return x
    if x.dtype.itemsize == 8:
        return x
    # int4, bfloat16 and their kin have no kind of NumPy's.
    return x.astype(np.int64 if "int" in x.dtype.name else np.float64)


def plain(x: Any, what: str) -> Any:
    """An attribute, or an input that must be a constant, as Python's numbers and lists."""
    if isinstance(x, Array):
        raise refusal(f"here the {what} must be constant, and not depend on the model's inputs")
    return x.tolist() if isinstance(x, np.ndarray) else x


def is_real(x: Tensor) -> bool:
    return bool(x.dtype.kind == "f")


def axes_of(x: Tensor, axes: Any) -> tuple[int, ...]:
    return np.lib.array_utils.normalize_axis_tuple(plain(axes, "axes"), x.ndim)


def by_channel(values: Tensor, x: Tensor) -> Tensor:
    """`values`, to broadcast along the axis 1 of `x`."""
    return values.reshape(*values.shape, *[1] * (x.ndim - 1 - values.ndim))


def choice(name: str, value: Any, options: dict[Any, Any]) -> Any:
    if value not in options:
        raise refusal(f"{name} is {value!r}, and Ringsmith has {', '.join(map(str, options))}")
    return options[value]
