"""NumPy's statistics and differences, written in NumPy."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from .._limits import DIFFERENCES
from .._source import refusal
from .._types import BIT, REAL, is_whole
from . import arithmetic, moves, pooling
from .array import Array
from .operands import constant, operand, stored
from .views import common_order


def diff(x: Any, n: int = 1, axis: int = -1) -> Any:
    if n < 0:
        raise refusal(f"the order `n` of a difference is from 0 up, not {n}")
    if n == 0:
        return x
    DIFFERENCES.check(int(n))
    line = np.moveaxis(x, axis, -1)
    if n >= line.extent(-1):
        raise refusal(f"a difference of order {n} along {line.shape[-1]} values has no elements")
    for _ in range(n):
        line = line[..., 1:] - line[..., :-1]
    return np.moveaxis(line, -1, axis).copied(common_order([x], x.shape))


def trace(x: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Any:
    return np.diagonal(x, offset, axis1, axis2).sum(axis=-1)


def average(x: Any, axis: Any = None, weights: Any = None, keepdims: bool = False) -> Any:
    if weights is None:
        return np.mean(x, axis, keepdims=keepdims)
    x, weights = operand(x), operand(weights)
    if weights.shape != x.shape:
        if not is_whole(axis) or weights.shape != (x.shape[axis],):
            raise refusal("the weights must have the array's shape, or lie along `axis`")
        weights = weights.reshape([-1 if a == axis % x.ndim else 1 for a in range(x.ndim)])
    # As reals, since a sum of plain integers may wrap.
    summed: Any = weights if isinstance(weights, Array) else stored(weights, REAL)
    return (x * weights).sum(axis, keepdims=keepdims) / summed.sum(axis, keepdims=keepdims)


def covariance(x: Any, rowvar: bool = True, bias: bool = False, ddof: int | None = None) -> Any:
    if x.ndim > 2:
        raise refusal(f"np.cov takes a vector or a matrix, not the shape {x.shape}")
    rows: Any = np.atleast_2d(x if rowvar else x.T)
    spent = int(not bias) if ddof is None else constant(ddof).item()
    if rows.shape[1] is None:
        return np.squeeze(pooling.covariance(rows, spent))
    centred = rows - rows.mean(axis=1, keepdims=True)
    freedom = rows.extent(1) - spent
    return np.squeeze(centred @ np.conj(centred).T / max(freedom, 0))


def deviation(x: Array, axis: Any = None, keepdims: bool = False, ddof: float = 0) -> Array:
    return arithmetic.approximate(pooling.variance(x, axis, keepdims, ddof), np.sqrt, "sqrt")


def _counts_exactly(dtype: np.dtype[Any], count: int) -> bool:
    if dtype.kind in "fc":
        return bool(count <= 2 ** (np.finfo(dtype).nmant + 1))
    return count <= (1 if dtype.kind == "b" else np.iinfo(dtype).max)


def in_dtype(reduction: Callable[..., Array], counts: bool = False) -> Callable[..., Array]:
    """Adds NumPy's `dtype`, the type to compute in, for the types that neither wrap nor round.

    A reduction that `counts` makes whole numbers of bits, and none above their number. It also
    takes the narrow types that hold those.
    """

    def implementation(x: Array, dtype: Any = None, **options: Any) -> Array:
        if dtype is None:
            return reduction(x, **options)
        wanted = np.dtype(dtype)
        if moves.converted_element(x, wanted) is not None:
            result = reduction(moves.astype(x, wanted), **options)
            if np.can_cast(result.dtype, wanted):
                return moves.astype(result, wanted)
            if counts and x.element == BIT:
                _, terms = arithmetic.reduced_axes(x, options.get("axis"))
                if _counts_exactly(wanted, terms):
                    return result
        raise refusal(
            f"this would wrap or round {x.element} values in `dtype` {wanted}",
            "leave out `dtype`: traced values are 64 bits wide, and never wrap",
        )

    # The binder reads which options there are from the signature.
    own = inspect.signature(reduction)
    dtype = inspect.Parameter("dtype", inspect.Parameter.KEYWORD_ONLY, default=None)
    vars(implementation)["__signature__"] = own.replace(
        parameters=[*own.parameters.values(), dtype]
    )
    return implementation
