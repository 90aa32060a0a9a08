"""The activations and norms of neural networks. They take traced and plain arrays alike."""

import math
import numbers
from typing import Any

import numpy as np

from ._functions import approximate
from ._source import refusal
from ._trace import normalizations
from ._trace.array import Array
from ._trace.operands import holds_traced, operand
from ._trace.reductions import Axes

_erfc = np.vectorize(math.erfc, otypes=[float])


def _array(x: Any) -> Any:
    return operand(x) if holds_traced(x) else np.asarray(x)


def relu(x: Any) -> Any:
    """max(x, 0)."""
    return np.maximum(_array(x), 0)


def _gelu(x: Any) -> Any:
    return x * _erfc(-x / math.sqrt(2)) / 2


def _silu(x: Any) -> Any:
    return x * normalizations.sigmoid(x)


def gelu(x: Any) -> Any:
    """x times the probability that a standard normal number is under x."""
    return approximate(_gelu, x)


def silu(x: Any) -> Any:
    """x times its sigmoid."""
    return approximate(_silu, x)


def softmax(x: Any, axis: Axes = -1) -> Any:
    """exp(x) over its sum along `axis`."""
    if isinstance(x := _array(x), Array):
        return normalizations.softmax(x, axis).copied()
    powers = np.exp(x - np.max(x * 1.0, axis, keepdims=True))
    return powers / powers.sum(axis, keepdims=True)


def layer_norm(x: Any, axis: Axes = -1, eps: float = 1e-5) -> Any:
    """(x - mean) / sqrt(variance + eps), along `axis`."""
    if not isinstance(eps, numbers.Real) or not 0 <= float(eps) < math.inf:
        raise refusal(f"eps is a finite number from 0 up, not {eps!r}")
    x = _array(x)
    centred = x - x.mean(axis, keepdims=True)
    return centred / np.sqrt((centred * centred).mean(axis, keepdims=True) + eps)
