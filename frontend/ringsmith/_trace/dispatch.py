"""Which of NumPy's functions, ufuncs and array methods work on traced values, and how."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .._source import refusal
from . import (
    arithmetic,
    moves,
    normalizations,
    ordering,
    pooling,
    products,
    statistics,
    views,
    writes,
)
from .arguments import like_numpy, like_ufunc, making
from .arithmetic import add, approximate, bit_and, bit_or, bit_xor, divide, multiply, subtract
from .array import FUNCTIONS, UFUNCS, Array, Form
from .normalizations import sigmoid
from .operands import constant, holds_traced, operand
from .statistics import in_dtype
from .views import common_order, elementwise_order, product_order

Function = Callable[..., Any]


def _outer(operation: Function) -> Function:
    return lambda a, b: operation(operand(a)[(..., *[None] * np.ndim(operand(b)))], b)


def _append(arr: Any, values: Any, axis: int | None = None) -> Any:
    return np.concatenate([operand(arr), operand(values)], axis=axis)


def _filled_like(a: Array, fill_value: Any, dtype: Any = None) -> Array:
    return arithmetic.full_like(a, fill_value, dtype).copied(a.order, Form.ARRAY)


def _take(a: Array, indices: Any, axis: int | None = None, mode: str = "raise") -> Any:
    if not holds_traced(indices):
        return views.moving(np.take)(a, indices, axis=axis, mode=mode)
    if mode != "raise":
        raise refusal("np.take takes no `mode` with a traced index", "use np.clip or `%` on it")
    return ordering.tables.take(a, indices, axis).copied()


def _getitem(x: Array, key: Any) -> Any:
    return ordering.tables.getitem(x, key).copied() if holds_traced(key) else views.getitem(x, key)


_LOGIC: dict[str, Function] = {"and": bit_and, "or": bit_or, "xor": bit_xor}
_BINARY: dict[str, Function] = {
    "add": add,
    "subtract": subtract,
    "multiply": multiply,
    "divide": normalizations.divide,
    "power": arithmetic.power,
    "float_power": lambda x, k: arithmetic.power(x, constant(k) * 1.0),
    "left_shift": arithmetic.left_shift,
    **{f"logical_{name}": op for name, op in _LOGIC.items()},
    **ordering.BINARY,
}
_CALLS: dict[str, Function] = {
    **_BINARY,
    **ordering.UNARY,
    "negative": lambda x: multiply(x, -1),
    "positive": lambda x: multiply(x, 1),
    "square": lambda x: multiply(x, x),
    "reciprocal": lambda x: arithmetic.power(x, -1),
    "conjugate": arithmetic.conjugate,
    "invert": arithmetic.invert,
    "logical_not": lambda x: bit_xor(x, 1),
    "expit": lambda x: approximate(x, sigmoid, "sigmoid"),
    "exp2": lambda x: arithmetic.power(2.0, x),
    "expm1": lambda x: (
        subtract(np.exp(x), 1) if x.type.secret else approximate(x, np.expm1, "expm1")
    ),
    "log1p": lambda x: np.log(add(x, 1)) if x.type.secret else approximate(x, np.log1p, "log1p"),
    "log2": lambda x: divide(np.log(x), math.log(2)),
    "log10": lambda x: divide(np.log(x), math.log(10)),
}
for _name in ("tanh", "exp", "log", "sqrt"):
    _CALLS[_name] = functools.partial(approximate, exact=getattr(np, _name), name=_name)
for _name in ("sin", "cos", "arctan", "sinh", "cosh", "arcsinh"):
    _CALLS[_name] = functools.partial(approximate, exact=getattr(np, _name))

_FOLDS = {
    "and": pooling.collecting(arithmetic.all_bits),
    "or": pooling.collecting(arithmetic.any_bits),
    "xor": arithmetic.parity,
}
_SUM, _PRODUCT = in_dtype(pooling.total, counts=True), in_dtype(arithmetic.product, counts=True)
_REDUCTIONS: dict[str, Function] = {
    "add": _SUM,
    "multiply": _PRODUCT,
    "maximum": ordering.GREATEST,
    "minimum": ordering.LEAST,
    **{f"{kind}_{name}": op for kind in ("bitwise", "logical") for name, op in _FOLDS.items()},
}

for _name, _op in _CALLS.items():
    UFUNCS[_name, "__call__"] = like_ufunc(_name, _op, elementwise_order, broadcasts=True)
for _name, _op in _BINARY.items():
    UFUNCS[_name, "outer"] = like_ufunc(
        f"{_name}.outer", _outer(_op), common_order, broadcasts=True
    )
for _name, _op in _REDUCTIONS.items():
    _op = functools.partial(_op, axis=0)
    UFUNCS[_name, "reduce"] = like_ufunc(f"{_name}.reduce", _op, common_order, reduces=True)
UFUNCS["divmod", "__call__"] = lambda x, c: (x // c, x % c)
UFUNCS["matmul", "__call__"] = like_ufunc("matmul", products.matmul, product_order)
UFUNCS["vecdot", "__call__"] = like_ufunc("vecdot", products.vecdot, common_order)

# These make new arrays, and a scalar where the shape is ().
_NEW: dict[Function, Function] = {
    **ordering.NEW,
    np.sum: _SUM,
    np.prod: _PRODUCT,
    np.mean: in_dtype(pooling.mean),
    np.var: in_dtype(pooling.variance),
    np.std: in_dtype(statistics.deviation),
    np.average: statistics.average,
    np.all: _FOLDS["and"],
    np.any: _FOLDS["or"],
    np.cumsum: in_dtype(lambda x, axis=None: arithmetic.running_total(x, axis), counts=True),
    np.cumprod: in_dtype(lambda x, axis=None: arithmetic.running_product(x, axis), counts=True),
    np.trace: in_dtype(statistics.trace, counts=True),
    np.polyval: arithmetic.polyval,
    np.dot: products.dot,
    np.inner: products.inner,
    np.outer: products.outer,
    np.vdot: lambda a, b: products.vecdot(np.ravel(operand(a)), np.ravel(operand(b))),
    np.kron: products.kron,
    np.convolve: products.convolve,
    np.correlate: products.correlate,
    np.append: _append,
    **{f: moves.joining(f) for f in (np.concatenate, np.stack, np.hstack, np.vstack)},
    **{f: moves.joining(f) for f in (np.dstack, np.column_stack)},
}
# These make arrays even of the shape ().
_NEW_ARRAYS: dict[Function, Function] = {
    np.cov: in_dtype(statistics.covariance),
    np.tensordot: products.tensordot,
    np.pad: moves.pad,
}
# NumPy's own function says whether the result is a view.
_MOVES: list[Function] = [
    *(np.transpose, np.matrix_transpose, np.swapaxes, np.moveaxis, np.rollaxis, np.rot90),
    *(np.expand_dims, np.squeeze, np.flip, np.fliplr, np.flipud, np.diagonal, sliding_window_view),
    *(np.take_along_axis, np.tile, np.repeat, np.diag, np.triu, np.tril, np.delete),
]
_IMPLEMENTATIONS: dict[Function, Function] = {
    **{f: making(own, common_order) for f, own in _NEW.items()},
    **{f: making(own, common_order, Form.ARRAY) for f, own in _NEW_ARRAYS.items()},
    **{f: views.moving(f) for f in _MOVES},
    **{f: views.splitting(f) for f in (np.split, np.array_split)},
    **{f: views.at_least(f) for f in (np.atleast_1d, np.atleast_2d, np.atleast_3d)},
    np.where: making(arithmetic.where, elementwise_order, Form.ARRAY),
    np.diff: statistics.diff,
    np.histogram: ordering.tables.histogram,
    np.take: _take,
    np.einsum: views.einsum,
    np.reshape: views.reshape,
    np.ravel: views.ravel,
    np.broadcast_to: views.broadcast_to,
    np.roll: views.roll,
    np.real: views.real,
    np.imag: views.imag,
    np.astype: views.astype,
    np.copy: lambda x, order="K": views.copy(x.copied(x.order, Form.ARRAY), order),
    np.full_like: _filled_like,
    np.zeros_like: lambda x, dtype=None: _filled_like(x, 0, dtype),
    np.ones_like: lambda x, dtype=None: _filled_like(x, 1, dtype),
    np.shape: lambda a: a.shape,
    np.ndim: lambda a: a.ndim,
    np.size: lambda a, axis=None: a.size if axis is None else arithmetic.reduced_axes(a, axis)[1],
    np.iscomplexobj: lambda x: x.dtype.kind == "c",
    np.isrealobj: lambda x: x.dtype.kind != "c",
}
# NumPy has these in C, with no signature before its release 2.4.
_PROTOTYPES: dict[Function, Function] = {
    np.concatenate: lambda arrays, /, axis=0, out=None, *, dtype=None, casting="same_kind": ...,
    np.where: lambda condition, x, y, /: ...,
    np.dot: lambda a, b, out=None: ...,
    np.inner: lambda a, b, /: ...,
    np.vdot: lambda a, b, /: ...,
}

for _function, _own in _IMPLEMENTATIONS.items():
    _prototype = _PROTOTYPES.get(_function, _function)
    FUNCTIONS[_function] = like_numpy(f"np.{_function.__name__}", _prototype, _own)
FUNCTIONS.update(getitem=_getitem, setitem=writes.assign, flat=writes.Flat)


def _spread(arguments: tuple[Any, ...]) -> Any:
    """Some methods take a tuple, or its items."""
    return arguments[0] if len(arguments) == 1 else arguments or None


def _unsupported(name: str) -> Function:
    def method(*arguments: Any, **keywords: Any) -> Any:
        raise refusal(f"`.{name}()` is not supported on traced values")

    return method


def _method(function: Function) -> Function:
    return lambda *arguments, **keywords: function(*arguments, **keywords)


def _conjugate(x: Array) -> Any:
    """Unlike the ufunc, the method returns a real array itself."""
    return np.conjugate(x) if x.dtype.kind == "c" else x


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
    "conj": _conjugate,
    "conjugate": _conjugate,
}
for _name, _member in vars(np.ndarray).items():
    if callable(_member) and not _name.startswith("_"):
        _same = getattr(np, _name, None)
        _own = _method(_same) if _same and _same in FUNCTIONS else _unsupported(_name)
        setattr(Array, _name, _METHODS.get(_name, _own))
