"""Arithmetic, comparisons, activations and casts."""

import functools
import math
from typing import Any

import numpy as np
from onnx import helper, numpy_helper

import ringsmith as rs

from ..._source import refusal
from ..._trace.array import Array
from ..._trace.moves import astype
from ..._trace.normalizations import softplus
from .common import Operator, Tensor, choice, is_real, plain, widened

# Exporters write the largest float32 for a bound that is not there.
_UNBOUNDED = float(np.finfo(np.float32).max)


def _fitted(function: Operator) -> Operator:
    return lambda x: rs.approximate(function, x) if isinstance(x, Array) else function(x)


def _erf(x: Tensor) -> Tensor:
    return np.vectorize(math.erf, otypes=[float])(x)


def _mish(x: Tensor) -> Tensor:
    return x * np.tanh(softplus(x))


def _gelu_by_tanh(x: Tensor) -> Tensor:
    return x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))


def _gelu(x: Tensor, approximate: str = "none") -> Tensor:
    return choice("approximate", approximate, {"none": rs.gelu, "tanh": _fitted(_gelu_by_tanh)})(x)


def _leaky_relu(x: Tensor, alpha: Tensor = 0.01) -> Tensor:
    return alpha * x + (1 - alpha) * rs.relu(x)


def _elu(x: Tensor, alpha: float = 1.0, width: float = 1.0) -> Tensor:
    return rs.relu(x) + alpha * (np.exp(np.minimum(x, 0) / width) - 1)


def _selu(
    x: Tensor, alpha: float = 1.6732631921768188, gamma: float = 1.0507010221481323
) -> Tensor:
    return gamma * _elu(x, alpha)


def _hard_sigmoid(x: Tensor, alpha: float = 0.2, beta: float = 0.5) -> Tensor:
    return np.clip(alpha * x + beta, 0, 1)


def _clip(x: Tensor, min: Tensor = None, max: Tensor = None) -> Tensor:
    low, high = (
        None if end is None or (not isinstance(end, Array) and abs(end) >= _UNBOUNDED) else end
        for end in (min, max)
    )
    x = x if low is None else np.maximum(x, low)
    return x if high is None else np.minimum(x, high)


def _divide(a: Tensor, b: Tensor) -> Tensor:
    """Integers round toward zero."""
    if is_real(a) or is_real(b):
        return a / b
    return np.where(a < 0, -(-a // abs(b)), a // abs(b)) * np.sign(b)


def _mod(a: Tensor, b: Tensor, fmod: int = 0) -> Tensor:
    if not fmod:
        return a % b
    return a - _divide(a, b) * b if isinstance(a, Array) and not is_real(a) else np.fmod(a, b)


def _power(x: Tensor, exponent: Tensor) -> Tensor:
    """The result has the type of the base."""
    if is_real(x) or isinstance(exponent, Array):
        result = x**exponent
    else:
        whole = (exponent == np.trunc(exponent)).all()
        result = x ** (exponent.astype(np.int64) if whole else exponent)
    return result if is_real(x) else _converted(result, np.dtype(np.int64))


def _converted(
    x: Tensor, dtype: np.dtype[Any], saturate: int = 1, round_mode: str = "up"
) -> Tensor:
    if dtype.kind in "OUS":
        raise refusal("a circuit has no strings")
    if not isinstance(x, Array):
        x = widened(np.asarray(x))
        if x.dtype == object and None in x.flat:
            return x
        if "e8m0" in dtype.name:
            return numpy_helper.to_float8e8m0(x, bool(saturate), round_mode)
        saturates = saturate and dtype.name.startswith("float8")
        return numpy_helper.saturate_cast(x, dtype) if saturates else x.astype(dtype)
    if dtype.kind == "b":
        return x if x.dtype == np.uint8 else x != 0
    if "int" not in dtype.name and dtype.itemsize > 1:
        return astype(x, float)
    if dtype.kind not in "iu" or is_real(x):
        raise refusal(f"this rounds to {dtype}, which Ringsmith does only to constants")
    if x.dtype == np.uint8 or dtype == np.int64:
        return astype(x, np.int64)
    # A value that would wrap gives an error.
    return rs.assume(x, np.iinfo(dtype).min, min(np.iinfo(dtype).max, 2**63 - 1))


def _cast(x: Tensor, to: int, **rounding: Any) -> Tensor:
    return _converted(x, helper.tensor_dtype_to_np_dtype(to), **rounding)


def _cast_like(x: Tensor, like: Tensor, **rounding: Any) -> Tensor:
    is_bit = isinstance(like, Array) and like.dtype == np.uint8
    return _converted(x, np.dtype(bool) if is_bit else like.dtype, **rounding)


def _dropout(x: Tensor, ratio: Tensor = 0.5, training_mode: Tensor = None, seed: int = 0) -> Tensor:
    if plain(training_mode, "mode") and plain(ratio, "ratio") != 0:
        raise refusal("this drops values at random; export the model for inference")
    return x, lambda: np.ones(x.shape, bool)


def _shrink(x: Tensor, bias: float = 0.0, lambd: float = 0.5) -> Tensor:
    return (x < -lambd) * (x + bias) + (x > lambd) * (x - bias)


def _fold(function: Operator) -> Operator:
    return lambda *operands: functools.reduce(function, operands)


_UFUNCS: dict[str, Operator] = {
    "Abs": np.abs,
    "Add": np.add,
    "And": np.logical_and,
    "Atan": np.arctan,
    "Asinh": np.arcsinh,
    "Ceil": np.ceil,
    "Cos": np.cos,
    "Cosh": np.cosh,
    "Equal": np.equal,
    "Exp": np.exp,
    "Expm1": np.expm1,
    "Floor": np.floor,
    "Greater": np.greater,
    "GreaterOrEqual": np.greater_equal,
    "Less": np.less,
    "LessOrEqual": np.less_equal,
    "Log": np.log,
    "Log1p": np.log1p,
    "Mul": np.multiply,
    "Neg": np.negative,
    "Not": np.logical_not,
    "Or": np.logical_or,
    "Reciprocal": np.reciprocal,
    "Round": np.rint,
    "Sign": np.sign,
    "Sin": np.sin,
    "Sinh": np.sinh,
    "Sqrt": np.sqrt,
    "Sub": np.subtract,
    "Tanh": np.tanh,
    "Where": np.where,
    "Xor": np.logical_xor,
}

OPERATORS: dict[str, Operator] = {
    **_UFUNCS,
    "Acos": _fitted(np.arccos),
    "Acosh": _fitted(np.arccosh),
    "Asin": _fitted(np.arcsin),
    "Atanh": _fitted(np.arctanh),
    "Cast": _cast,
    "CastLike": _cast_like,
    "Celu": lambda x, alpha=1.0: _elu(x, alpha, alpha),
    "Clip": _clip,
    "Div": _divide,
    "Dropout": _dropout,
    "Elu": _elu,
    "Erf": _fitted(_erf),
    "Gelu": _gelu,
    "HardSigmoid": _hard_sigmoid,
    "HardSwish": lambda x: x * _hard_sigmoid(x, 1 / 6),
    "Identity": lambda x: x,
    "IsNaN": lambda x: np.zeros_like(x, bool) if isinstance(x, Array) else np.isnan(x),
    "LeakyRelu": _leaky_relu,
    "Max": _fold(np.maximum),
    "Mean": lambda *operands: functools.reduce(np.add, operands) / len(operands),
    "Min": _fold(np.minimum),
    "Mish": _fitted(_mish),
    "Mod": _mod,
    "Pow": _power,
    "PRelu": _leaky_relu,
    "Relu": rs.relu,
    "Selu": _selu,
    "Shrink": _shrink,
    "Sigmoid": rs.sigmoid,
    "Softplus": _fitted(softplus),
    "Softsign": lambda x: x / (1 + abs(x)),
    "Sum": _fold(np.add),
    "Swish": lambda x, alpha=1.0: rs.silu(alpha * x) / alpha if alpha else x / 2,
    "Tan": _fitted(np.tan),
    "ThresholdedRelu": lambda x, alpha=1.0: (x > alpha) * x,
}
