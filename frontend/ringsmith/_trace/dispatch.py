"""Which of NumPy's functions, ufuncs and array methods work on traced values, and how."""

import functools
import inspect
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .._source import refusal
from . import arithmetic, moves, products
from .arithmetic import add, approximate, bit_and, bit_or, bit_xor, divide, multiply, subtract
from .array import FUNCTIONS, UFUNCS, Array
from .operands import constant, operand

Function = Callable[..., Any]


def sigmoid(x: Any) -> Any:
    return np.exp(-np.logaddexp(0, -x))


def _like_numpy(function: Function, implementation: Function) -> Function:
    """Binds arguments as `function` does, and refuses those that `implementation` lacks."""
    signature = inspect.signature(function)
    first, *_ = signature.parameters
    taken = inspect.signature(implementation).parameters

    def bound(*arguments: Any, **keywords: Any) -> Any:
        given = signature.bind(*arguments, **keywords).arguments
        x: Any = operand(given.pop(first))
        given = {k: v for k, v in given.items() if v is not signature.parameters[k].default}
        if (dtype := given.pop("dtype", None)) is not None and "dtype" not in taken:
            x = np.astype(x, dtype)
        elif dtype is not None:
            given["dtype"] = dtype
        if strays := given.keys() - taken.keys():
            raise refusal(f"np.{function.__name__} takes no `{min(strays)}` on traced values")
        return implementation(x, **given)

    return bound


def _left_shift(x: Any, count: Any) -> Array:
    shifts = constant(count)
    if shifts.dtype.kind not in "iuO" or operand(x).dtype.kind not in "iu" or (shifts < 0).any():
        raise refusal("`<<` shifts integers by a constant count from 0 up")
    return multiply(x, 2 ** shifts.astype(object))


def _outer(operation: Function) -> Function:
    return lambda a, b: operation(operand(a)[(..., *[None] * np.ndim(operand(b)))], b)


def _diff(x: Any, n: int = 1, axis: int = -1) -> Any:
    x = np.moveaxis(x, axis, -1)
    for _ in range(n):
        x = x[..., 1:] - x[..., :-1]
    return np.moveaxis(x, -1, axis)


def _trace(x: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Any:
    return np.diagonal(x, offset, axis1, axis2).sum(axis=-1)


def _average(x: Any, axis: Any = None, weights: Any = None, keepdims: bool = False) -> Any:
    if weights is None:
        return np.mean(x, axis, keepdims=keepdims)
    weights = operand(weights)
    if weights.shape != x.shape:
        if not isinstance(axis, int) or weights.shape != (x.shape[axis],):
            raise refusal("the weights must have the array's shape, or lie along `axis`")
        weights = weights.reshape([-1 if a == axis % x.ndim else 1 for a in range(x.ndim)])
    return (x * weights).sum(axis, keepdims=keepdims) / weights.sum(axis, keepdims=keepdims)


def _covariance(x: Any, rowvar: bool = True, bias: bool = False, ddof: int | None = None) -> Any:
    rows = np.atleast_2d(x if rowvar else x.T)
    centred = rows - rows.mean(axis=1, keepdims=True)
    freedom = rows.shape[1] - (int(not bias) if ddof is None else ddof)
    return np.squeeze(centred @ np.conj(centred).T / max(freedom, 0))


def _deviation(x: Array, axis: Any = None, keepdims: bool = False, ddof: float = 0) -> Array:
    return approximate(arithmetic.variance(x, axis, keepdims, ddof), np.sqrt, "sqrt")


def _append(arr: Any, values: Any, axis: int | None = None) -> Any:
    return np.concatenate([operand(arr), operand(values)], axis=axis)


def _at_least(rank: Function) -> Function:
    def implementation(*arrays: Any) -> Any:
        results = [moves.view(rank, x) if isinstance(x, Array) else rank(x) for x in arrays]
        return results[0] if len(results) == 1 else tuple(results)

    return implementation


_LOGIC: dict[str, Function] = {"and": bit_and, "or": bit_or, "xor": bit_xor}
_BINARY: dict[str, Function] = {
    "add": add,
    "subtract": subtract,
    "multiply": multiply,
    "divide": divide,
    "power": arithmetic.power,
    "float_power": lambda x, k: arithmetic.power(x, constant(k) * 1.0),
    "left_shift": _left_shift,
    "not_equal": arithmetic.not_equal,
    "equal": lambda a, b: bit_xor(arithmetic.not_equal(a, b), 1),
    **{f"{kind}_{name}": op for kind in ("bitwise", "logical") for name, op in _LOGIC.items()},
}
_CALLS: dict[str, Function] = {
    **_BINARY,
    "negative": lambda x: multiply(x, -1),
    "positive": lambda x: multiply(x, 1),
    "square": lambda x: multiply(x, x),
    "reciprocal": lambda x: arithmetic.power(x, -1),
    "conjugate": arithmetic.conjugate,
    "invert": arithmetic.invert,
    "logical_not": lambda x: bit_xor(x, 1),
    "matmul": products.matmul,
    "vecdot": products.vecdot,
    "expit": lambda x: approximate(x, sigmoid, "sigmoid"),
    "exp2": lambda x: arithmetic.power(2.0, x),
    "expm1": lambda x: subtract(np.exp(x), 1) if x.type.secret else approximate(x, np.expm1, "expm1"),
    "log1p": lambda x: np.log(add(x, 1)) if x.type.secret else approximate(x, np.log1p, "log1p"),
    "log2": lambda x: divide(np.log(x), math.log(2)),
    "log10": lambda x: divide(np.log(x), math.log(10)),
}
for _name in ("tanh", "exp", "log", "sqrt"):
    _CALLS[_name] = functools.partial(approximate, exact=getattr(np, _name), name=_name)
for _name in ("sin", "cos", "arctan", "sinh", "cosh", "arcsinh"):
    _CALLS[_name] = functools.partial(approximate, exact=getattr(np, _name))

_FOLDS = {name: arithmetic.fold_bits(op) for name, op in _LOGIC.items()}
_REDUCTIONS: dict[str, Function] = {
    "add": arithmetic.total,
    "multiply": arithmetic.product,
    **{f"{kind}_{name}": op for kind in ("bitwise", "logical") for name, op in _FOLDS.items()},
}

UFUNCS.update({(name, "__call__"): op for name, op in _CALLS.items()})
UFUNCS.update({(name, "outer"): _outer(op) for name, op in _BINARY.items()})
UFUNCS.update({(name, "reduce"): functools.partial(op, axis=0) for name, op in _REDUCTIONS.items()})

_WITH_OPTIONS: dict[Function, Function] = {
    np.sum: arithmetic.total,
    np.prod: arithmetic.product,
    np.mean: arithmetic.mean,
    np.var: arithmetic.variance,
    np.std: _deviation,
    np.average: _average,
    np.cov: _covariance,
    np.all: _FOLDS["and"],
    np.any: _FOLDS["or"],
    np.cumsum: lambda x, axis=None: arithmetic.scan(add, x, axis),
    np.cumprod: lambda x, axis=None: arithmetic.scan(multiply, x, axis),
    np.diff: _diff,
    np.trace: _trace,
    np.copy: Array.__copy__,
    np.ravel: lambda x, order="C": moves.reshape(x, -1, order),
    np.full_like: arithmetic.full_like,
    np.zeros_like: lambda x, dtype=None: arithmetic.full_like(x, 0, dtype),
    np.ones_like: lambda x, dtype=None: arithmetic.full_like(x, 1, dtype),
}
_VIEWS: list[Function] = [
    *(np.transpose, np.matrix_transpose, np.swapaxes, np.moveaxis, np.rollaxis, np.rot90),
    *(np.expand_dims, np.squeeze, np.flip, np.fliplr, np.flipud, np.diagonal, sliding_window_view),
]
_JOINS: list[Function] = [
    *(np.concatenate, np.stack, np.hstack, np.vstack, np.dstack, np.column_stack),
]

FUNCTIONS.update({f: _like_numpy(f, own) for f, own in _WITH_OPTIONS.items()})
FUNCTIONS.update({f: moves.moving(f, is_view=True) for f in _VIEWS})
FUNCTIONS.update({f: moves.moving(f) for f in (np.take, np.take_along_axis, np.tile, np.repeat)})
FUNCTIONS.update({f: moves.fixed(f) for f in (np.diag, np.triu, np.tril, np.delete)})
FUNCTIONS.update({f: moves.joining(f) for f in _JOINS})
FUNCTIONS.update({f: moves.splitting(f) for f in (np.split, np.array_split)})
FUNCTIONS.update({f: _at_least(f) for f in (np.atleast_1d, np.atleast_2d, np.atleast_3d)})
FUNCTIONS.update(
    {
        "getitem": moves.getitem,
        np.shape: lambda a: a.shape,
        np.ndim: lambda a: a.ndim,
        np.size: lambda a, axis=None: a.size if axis is None else a.extent(axis),
        np.iscomplexobj: lambda x: x.dtype.kind == "c",
        np.isrealobj: lambda x: x.dtype.kind != "c",
        np.astype: moves.astype,
        np.reshape: moves.reshape,
        np.broadcast_to: moves.broadcast_to,
        np.roll: moves.roll,
        np.pad: moves.pad,
        np.append: _append,
        np.real: arithmetic.real_part,
        np.imag: arithmetic.imaginary_part,
        np.where: arithmetic.where,
        np.polyval: arithmetic.polyval,
        np.einsum: products.einsum,
        np.tensordot: products.tensordot,
        np.dot: products.dot,
        np.inner: products.inner,
        np.outer: products.outer,
        np.vdot: lambda a, b: products.vecdot(np.ravel(operand(a)), np.ravel(operand(b))),
        np.kron: products.kron,
        np.convolve: products.convolve,
        np.correlate: products.correlate,
    }
)


def _spread(arguments: tuple[Any, ...]) -> Any:
    """Some methods take a tuple, or its items."""
    return arguments[0] if len(arguments) == 1 else arguments or None


def _unsupported(name: str) -> Function:
    def method(*arguments: Any, **keywords: Any) -> Any:
        raise refusal(f"`.{name}()` is not supported on traced values")

    return method


def _method(function: Function) -> Function:
    return lambda *arguments, **keywords: function(*arguments, **keywords)


_METHODS: dict[str, Function] = {
    "reshape": lambda x, *shape, order="C": moves.reshape(x, _spread(shape), order),
    "transpose": lambda x, *axes: np.transpose(x, _spread(axes)),
    "flatten": lambda x, order="C": np.ravel(x, order).copy(),
    "astype": moves.astype,
    "conj": arithmetic.conjugate,
    "conjugate": arithmetic.conjugate,
}
for _name, _member in vars(np.ndarray).items():
    if callable(_member) and not _name.startswith("_"):
        _function = getattr(np, _name, None)
        _own = _method(_function) if _function and _function in FUNCTIONS else _unsupported(_name)
        setattr(Array, _name, _METHODS.get(_name, _own))
