"""`x[mask]` for traced bits. The length of that is secret, so it is never made.

A `Selection` keeps all of `x` beside the mask. Ufuncs compute on every element, and the mask counts
only at the end: in an assignment such as `y[mask] += 1`, or a reduction such as `x[mask].mean()`.
"""

import functools
from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.lib.mixins import NDArrayOperatorsMixin

from .._source import refusal
from .._types import BIT, is_whole
from .array import Array
from .operands import operand

_REDUCTIONS = (np.sum, np.prod, np.mean, np.var, np.std, np.all, np.any, np.max, np.min)


def _refuse(*arguments: Any, **keywords: Any) -> NoReturn:
    raise refusal(
        "this needs the length of a selection by a traced mask, which is secret",
        "`x[mask]` takes ufuncs, `y[mask] = `, and reductions such as sum, mean and max(initial=)",
        "write np.where(mask, x, other) for an array, and mask.sum() for the length",
    )


def is_mask(key: Any) -> bool:
    """Whether an index has an array of traced bits."""
    parts = key if isinstance(key, tuple) else (key,)
    return any(isinstance(x, Array) and x.element == BIT and x.ndim > 0 for x in parts)


class Selection(NDArrayOperatorsMixin):
    """The mask covers the first axes of `values`. NumPy would make one axis of those."""

    def __init__(self, values: Any, mask: Array) -> None:
        self._values, self._mask = values, mask

    @property
    def _spread_mask(self) -> Any:
        return self._mask[(..., *[None] * (self._values.ndim - self._mask.ndim))]

    def _beside(self, other: Any) -> Any:
        """The values of an operand, whose elements must pair with these whatever the mask is."""
        if not isinstance(other, Selection):
            value = operand(other)
            return value if value.ndim <= self._values.ndim - self._mask.ndim else _refuse()
        if not self._mask.engine.are_equal(self._mask, other._mask):
            raise refusal("selections by different traced masks do not pair up")
        return other._values if other._values.ndim == self._values.ndim else _refuse()

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
        (out,) = keywords.pop("out", [None])
        if method != "__call__" or ufunc.signature or ufunc.nout != 1 or keywords:
            _refuse()
        if out is None:
            return Selection(ufunc(*map(self._beside, inputs)), self._mask)
        if not isinstance(out, Selection):
            _refuse()
        ufunc(*map(self._beside, inputs), out=self._beside(out))
        return out

    def __array_function__(
        self, function: Any, types: Any, arguments: Sequence[Any], keywords: dict[str, Any]
    ) -> Any:
        if (
            function not in _REDUCTIONS
            or len(arguments) > 2
            or keywords.keys() - {"axis", "ddof", "initial"}
        ):
            _refuse()
        axis = keywords.pop("axis", None) if len(arguments) == 1 else arguments[1]
        if axis is not None:
            if normalize_axis_tuple(axis, self._values.ndim - self._mask.ndim + 1) != (0,):
                _refuse()
            axis = tuple(range(self._mask.ndim))
        return function(self._values, axis, where=self._spread_mask, **keywords)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        function = getattr(np, name, None)
        return (
            functools.partial(function, self) if function and function in _REDUCTIONS else _refuse()
        )

    __array__ = __bool__ = __len__ = __iter__ = __getitem__ = __setitem__ = _refuse


def _view_and_mask(x: Array, key: Any) -> tuple[Any, Array]:
    mask, *rest = key if isinstance(key, tuple) else (key,)
    if not is_mask(mask) or not all(is_whole(k) or isinstance(k, slice) or k is ... for k in rest):
        raise refusal(
            "a traced mask comes first in an index, and only integers and slices follow it",
            "write np.where(mask, new, x), with the mask broadcast along the other axes",
        )
    if mask.shape != x.shape[: mask.ndim]:
        raise refusal(f"a mask of shape {mask.shape} does not fit an array of shape {x.shape}")
    return x[(*[slice(None)] * mask.ndim, *rest)], mask.copied()


def select(x: Array, key: Any) -> Selection:
    view, mask = _view_and_mask(x, key)
    return Selection(view.copied(), mask)


def assign(x: Array, key: Any, value: Any) -> None:
    view, mask = _view_and_mask(x, key)
    own = Selection(view, mask)
    view[...] = np.where(own._spread_mask, own._beside(value), view)
