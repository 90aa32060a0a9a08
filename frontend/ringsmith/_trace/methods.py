"""Gives `Array` the methods of NumPy's arrays. Those that cannot be traced name a remedy."""

from typing import Any

import numpy as np

from . import views, writes
from .arguments import like_numpy
from .arithmetic import conjugated
from .array import FUNCTIONS, Array, Function
from .remedies import REMEDIES, unsupported


def _spread(arguments: tuple[Any, ...]) -> Any:
    """Some methods take a tuple, or its items."""
    return arguments[0] if len(arguments) == 1 else arguments or None


def _method(name: str) -> Function:
    """The method that calls NumPy's function of its name."""

    def method(*arguments: Any, **keywords: Any) -> Any:
        if f".{name}" in REMEDIES or getattr(np, name) not in FUNCTIONS:
            raise unsupported(f".{name}()")
        return getattr(np, name)(*arguments, **keywords)

    return method


def _missing(name: str) -> property:
    def attribute(x: Array) -> Any:
        # Not a CompileError, since libraries ask with `hasattr`.
        raise AttributeError(f"`.{name}` is not supported: {REMEDIES[f'.{name}']}")

    return property(attribute)


# The methods that are unlike NumPy's function of their name.
_METHODS: dict[str, Function] = {
    "reshape": lambda x, *shape, **options: np.reshape(x, _spread(shape), **options),
    "transpose": lambda x, *axes: np.transpose(x, _spread(axes)),
    "flatten": lambda x, order="C": views.ravel(x.copied(), order).copied(),
    "copy": lambda x, order="C": views.copy(x, order),
    "astype": like_numpy(
        "`.astype()`",
        lambda x, dtype, order="K", casting="unsafe", subok=True, copy=True: ...,
        views.astype,
    ),
    "sort": lambda x, axis=-1, **options: x.__setitem__(..., np.sort(x, axis, **options)),
    "clip": lambda x, min=None, max=None, out=None: np.clip(x, min, max, out),
    "fill": writes.fill,
    "compress": lambda x, condition, axis=None, out=None: np.compress(condition, x, axis, out),
    "choose": lambda x, *choices, **options: np.choose(x, _spread(choices), **options),
    "partition": lambda x, *arguments, **options: x.__setitem__(
        ..., np.partition(x, *arguments, **options)
    ),
    "conj": conjugated,
    "conjugate": conjugated,
}
for _name, _member in vars(np.ndarray).items():
    if callable(_member) and not _name.startswith("_"):
        setattr(Array, _name, _METHODS.get(_name) or _method(_name))
    elif f".{_name}" in REMEDIES:
        setattr(Array, _name, _missing(_name))
