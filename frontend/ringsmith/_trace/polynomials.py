"""NumPy's functions on vectors of coefficients, highest power first."""

import functools
from typing import Any

import numpy as np

from .._source import refusal
from .arguments import recipe
from .operands import inexact, operand


def _coefficients(p: Any) -> Any:
    vector = np.atleast_1d(operand(p.coeffs if isinstance(p, np.poly1d) else p))
    if vector.ndim != 1:
        raise refusal(f"coefficients come in a vector, not in the shape {vector.shape}")
    return vector


def _aligned(*polynomials: Any) -> list[Any]:
    vectors = [_coefficients(p) for p in polynomials]
    return [np.pad(p, (max(map(len, vectors)) - len(p), 0)) for p in vectors]


recipe(np.polyadd)(lambda a, b: np.add(*_aligned(a, b)))
recipe(np.polysub)(lambda a, b: np.subtract(*_aligned(a, b)))
recipe(np.polymul)(lambda a, b: np.convolve(_coefficients(a), _coefficients(b)))


@recipe(np.polyder)
def _derivative(p: Any, m: int = 1) -> Any:
    p = _coefficients(p)
    if not 0 <= m < len(p):
        raise refusal(f"the order `m` is from 0 to the degree, {len(p) - 1}")
    return p[: len(p) - m] * np.polyder(np.ones(len(p), object), m)


@recipe(np.polyint)
def _integral(p: Any, m: int = 1) -> Any:
    p = _coefficients(p)
    return np.pad(p * np.polyint(np.ones(len(p)), m)[: len(p)], (0, m)) if m else p


@recipe(np.poly)
def _of_roots(roots: Any) -> Any:
    factors = [np.stack([1, -root]) for root in inexact(_coefficients(roots))]
    while len(factors) > 1:  # In pairs, which keeps the depth logarithmic.
        pairs = (factors[first : first + 2] for first in range(0, len(factors), 2))
        factors = [functools.reduce(np.convolve, pair) for pair in pairs]
    return factors[0]
