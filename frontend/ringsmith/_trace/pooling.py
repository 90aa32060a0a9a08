"""Reductions that may take in the free axis, and so *pool* the rows of all chunks and parties.

The rows pass only once. So a variance is E[x²] - E[x]², and nothing pooled may meet the rows again.
"""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .._source import refusal
from .._types import INTEGER, REAL, promote
from . import reductions
from .arithmetic import add, divide, multiply, squared_modulus, subtract
from .array import Array
from .engine import Engine
from .moves import rearrange
from .operands import constant
from .ordering.notes import as_variance
from .reductions import Axes, named_axes


def _axes(x: Array, axis: Axes) -> tuple[int, ...]:
    return tuple(sorted(named_axes(x, axis)))


def takes_rows(x: Array, axis: Axes) -> bool:
    return None in x.shape and x.shape.index(None) in _axes(x, axis)


def _others(x: Array, axis: Axes) -> tuple[int, ...]:
    """The other axes that are reduced, as they are numbered once the free one is gone."""
    free = x.shape.index(None)
    return tuple(own - (own > free) for own in _axes(x, axis) if own != free)


def _kept(result: Array, x: Array, axis: Axes, keepdims: bool) -> Array:
    return reductions.with_kept_axes(result, _axes(x, axis), keepdims)


def _pooled(x: Array, share: Array | None = None) -> Array:
    engine = x.engine
    engine.check_overwritten()
    engine.has_pooled = True
    engine.sums_rows |= share is None
    return engine.pool(x, promote(x.element, REAL if share is not None else INTEGER), share)


def _mean_of_rows(x: Array) -> Array:
    if x.element.modulus:
        raise refusal(f"{x.element} values have no mean")
    return _pooled(x, divide(1, x.engine.row_count(least=1)))


def _unbiased(biased: Array, elements: int, ddof: Any) -> Array:
    """Multiplies by n / (n - ddof), where n counts that many `elements` of each row."""
    spent = constant(ddof).item() / elements
    if not spent:
        return biased
    rows = biased.engine.row_count(least=max(int(spent) + 1, 1))
    return multiply(biased, add(divide(spent, subtract(rows, spent)), 1))


@contextlib.contextmanager
def _uncut(engine: Engine) -> Iterator[None]:
    """Calibration must meet the same cuts in both engines, whose steps differ here."""
    cuts, engine.cuts = engine.cuts, None
    try:
        yield
    finally:
        engine.cuts = cuts


def total(x: Array, axis: Axes = None, keepdims: bool = False) -> Array:
    if not takes_rows(x, axis):
        return reductions.total(x, axis, keepdims)
    return _kept(reductions.total(_pooled(x), _others(x, axis)), x, axis, keepdims)


def mean(x: Array, axis: Axes = None, keepdims: bool = False) -> Array:
    if not takes_rows(x, axis):
        return reductions.mean(x, axis, keepdims)
    result, others = _mean_of_rows(x), _others(x, axis)
    return _kept(reductions.mean(result, others) if others else result, x, axis, keepdims)


def collecting(reduction: Callable[[Array, Axes, bool], Array]) -> Callable[..., Array]:
    """Extends to the free axis a reduction that copies of a row do not change, as a maximum."""

    def extended(x: Array, axis: Axes = None, keepdims: bool = False) -> Array:
        if not takes_rows(x, axis):
            return reduction(x, axis, keepdims)
        free = x.shape.index(None)
        x.engine.check_overwritten()
        x.engine.has_pooled = True
        places = x.engine.collect(rearrange(lambda a: np.moveaxis(a, free, 0), x))
        # The chunks go first: they lie in different ciphertexts, so that takes no rotation.
        rest = (0, *(other + 1 for other in _others(x, axis)))
        return _kept(reduction(reduction(places, 0, False), rest, False), x, axis, keepdims)

    return extended


def _centred(x: Array, axis: Axes) -> Array:
    """Less something near its mean, so that little cancels. Only the direct call has that mean."""
    if not x.engine.encrypts:
        return subtract(x, mean(x, axis, keepdims=True))
    middle = x.engine.middle_of(x)
    return x if middle is None else subtract(x, middle.mean(_axes(x, axis), keepdims=True))


def variance(x: Array, axis: Axes = None, keepdims: bool = False, ddof: float = 0) -> Array:
    if not takes_rows(x, axis):
        return as_variance(reductions.variance(x, axis, keepdims, ddof), x, axis, ddof)
    with _uncut(x.engine):
        y = _centred(x, axis)
        means = mean(y, axis)
        biased = subtract(mean(squared_modulus(y), axis), squared_modulus(means))
        _, elements = reductions.reduced_axes(x, tuple(set(_axes(x, axis)) - {x.shape.index(None)}))
        result = _unbiased(x.engine.never_negative(biased), elements, ddof)
    return _kept(result, x, axis, keepdims)


def covariance(rows: Array, ddof: Any) -> Array:
    """Of variables along the first axis, and observations along the second, which is free."""
    with _uncut(rows.engine):
        y: Any = _centred(rows, 1)
        means: Any = _mean_of_rows(y)
        products = _mean_of_rows(y[:, None] * np.conj(y)[None])
        return _unbiased(subtract(products, means[:, None] * np.conj(means)[None]), 1, ddof)
