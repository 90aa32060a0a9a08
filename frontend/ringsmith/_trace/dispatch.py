"""Which of NumPy's functions and ufuncs work on traced values, and how."""

import functools
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .._source import refusal
from . import (
    arithmetic,
    creation,
    indices,
    logic,
    masks,
    moves,
    normalizations,
    ordering,
    pooling,
    products,
    reductions,
    smooth,
    statistics,
    views,
    writes,
)
from .arguments import like_numpy, like_ufunc, making
from .arithmetic import add, multiply, subtract
from .array import FUNCTIONS, UFUNCS, Array, Form, Function
from .operands import holds_traced, operand, truth
from .remedies import unsupported, unsupported_ufunc
from .statistics import in_dtype
from .views import common_order, elementwise_order, product_order


def _outer(operation: Function) -> Function:
    return lambda a, b: operation(operand(a)[(..., *[None] * np.ndim(operand(b)))], b)


def _append(arr: Any, values: Any, axis: int | None = None) -> Any:
    return np.concatenate([operand(arr), operand(values)], axis=axis)


def _where(condition: Any, x: Any = None, y: Any = None) -> Array:
    if x is None or y is None:
        raise unsupported("np.nonzero")
    return arithmetic.where(truth(condition), x, y)


def _hollow(x: Array) -> Any:
    return np.broadcast_to(0, [x.extent(axis) for axis in range(x.ndim)])


def _foreign(ufunc: np.ufunc, method: str) -> Function:
    if method != "__call__" or not (own := smooth.of_scipy(ufunc)):
        raise unsupported_ufunc(ufunc, method)
    return own


def _take(a: Array, indices: Any, axis: int | None = None, mode: str = "raise") -> Any:
    if not holds_traced(indices):
        return views.moving(np.take)(a, indices, axis=axis, mode=mode)
    if mode != "raise":
        raise refusal("np.take takes no `mode` with a traced index", "use np.clip or `%` on it")
    return ordering.tables.take(a, indices, axis).copied()


def _getitem(x: Array, key: Any) -> Any:
    if not holds_traced(key):
        return views.getitem(x, key)
    return masks.select(x, key) if masks.is_mask(key) else ordering.tables.getitem(x, key).copied()


def _setitem(x: Array, key: Any, value: Any) -> None:
    module = masks if masks.is_mask(key) else indices if holds_traced(key) else writes
    module.assign(x, key, value)


def _running(combine: Function) -> Function:
    return lambda x, axis=0: reductions.running(combine, x, axis)


_BINARY: dict[str, Function] = {
    "add": add,
    "subtract": subtract,
    "multiply": multiply,
    "divide": normalizations.divide,
    "left_shift": arithmetic.left_shift,
    **smooth.BINARY,
    **logic.BINARY,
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
    **smooth.UNARY,
    **logic.UNARY,
}

_FOLDS = {"and": statistics.every, "or": statistics.some, "xor": reductions.parity}
_SUM, _PRODUCT = in_dtype(statistics.total, counts=True), in_dtype(statistics.product, counts=True)
_GREATEST = statistics.from_initial(pooling.collecting(ordering.GREATEST), np.maximum)
_LEAST = statistics.from_initial(pooling.collecting(ordering.LEAST), np.minimum)
_SCANS: dict[str, Function] = {
    "add": lambda x, axis=0, dtype=None: np.cumsum(x, axis, dtype),
    "multiply": lambda x, axis=0, dtype=None: np.cumprod(x, axis, dtype),
    **{name: _running(getattr(np, name)) for name in ("maximum", "minimum")},
}
_REDUCTIONS: dict[str, Function] = {
    "add": _SUM,
    "multiply": _PRODUCT,
    **dict.fromkeys(("maximum", "fmax"), _GREATEST),
    **dict.fromkeys(("minimum", "fmin"), _LEAST),
    **{f"bitwise_{name}": op for name, op in _FOLDS.items()},
    "logical_and": statistics.every,
    "logical_or": statistics.some,
    "logical_xor": lambda x, axis, keepdims=False: reductions.parity(truth(x), axis, keepdims),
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
for _name, _op in _SCANS.items():
    UFUNCS[_name, "accumulate"] = like_ufunc(f"{_name}.accumulate", _op, common_order, reduces=True)
UFUNCS["add", "at"] = indices.add_at
UFUNCS["subtract", "at"] = lambda a, key, b: indices.add_at(a, key, -operand(b))
UFUNCS["divmod", "__call__"] = lambda x, c: (x // c, x % c)
UFUNCS["matvec", "__call__"] = like_ufunc("matvec", products.matvec, common_order)
UFUNCS["vecmat", "__call__"] = like_ufunc("vecmat", products.vecmat, common_order)
UFUNCS["matmul", "__call__"] = like_ufunc("matmul", products.matmul, product_order)
UFUNCS["vecdot", "__call__"] = like_ufunc("vecdot", products.vecdot, common_order)

# These make new arrays, and a scalar where the shape is ().
_NEW: dict[Function, Function] = {
    **ordering.NEW,
    **dict.fromkeys((np.max, np.amax), _GREATEST),
    **dict.fromkeys((np.min, np.amin), _LEAST),
    np.sum: _SUM,
    np.prod: _PRODUCT,
    np.mean: in_dtype(statistics.mean),
    np.var: in_dtype(statistics.variance),
    np.std: in_dtype(statistics.deviation),
    np.average: statistics.average,
    np.all: statistics.every,
    np.any: statistics.some,
    np.cumsum: in_dtype(lambda x, axis=None: reductions.running_total(x, axis), counts=True),
    np.cumprod: in_dtype(lambda x, axis=None: reductions.running(multiply, x, axis), counts=True),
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
    *(np.tile, np.repeat, np.diag, np.triu, np.tril, np.delete),
]
_IMPLEMENTATIONS: dict[Function, Function] = {
    **{f: making(own, common_order) for f, own in _NEW.items()},
    **{f: making(own, common_order, Form.ARRAY) for f, own in _NEW_ARRAYS.items()},
    **{f: views.moving(f) for f in _MOVES},
    **{f: views.splitting(f) for f in (np.split, np.array_split)},
    np.hsplit: lambda ary, cuts: np.split(ary, cuts, min(ary.ndim - 1, 1)),
    np.vsplit: lambda ary, cuts: np.split(ary, cuts, 0),
    np.dsplit: lambda ary, cuts: np.split(ary, cuts, 2),
    **{f: views.at_least(f) for f in (np.atleast_1d, np.atleast_2d, np.atleast_3d)},
    np.where: making(_where, elementwise_order, Form.ARRAY),
    np.diff: statistics.diff,
    np.histogram: ordering.tables.histogram,
    np.take: _take,
    np.take_along_axis: indices.take_along_axis,
    np.einsum: views.einsum,
    np.reshape: views.reshape,
    np.ravel: views.ravel,
    np.broadcast_to: views.broadcast_to,
    np.roll: views.roll,
    np.real: views.real,
    np.imag: views.imag,
    np.astype: views.astype,
    np.copy: lambda x, order="K": views.copy(x.copied(x.order, Form.ARRAY), order),
    np.full_like: creation.full_like,
    np.zeros_like: functools.partial(creation.filled_like, 0),
    np.empty_like: functools.partial(creation.filled_like, 0),
    np.ones_like: functools.partial(creation.filled_like, 1),
    np.shape: lambda a: a.shape,
    np.ndim: lambda a: a.ndim,
    np.size: lambda a, axis=None: a.size if axis is None else reductions.reduced_axes(a, axis)[1],
    np.result_type: lambda *given: np.result_type(
        *(x.dtype if isinstance(x, Array) else x for x in given)
    ),
    np.diag_indices_from: lambda arr: np.diag_indices_from(_hollow(arr)),
    np.tril_indices_from: lambda arr, k=0: np.tril_indices_from(_hollow(arr), k),
    np.triu_indices_from: lambda arr, k=0: np.triu_indices_from(_hollow(arr), k),
    np.copyto: writes.copy_to,
    np.putmask: writes.put_mask,
    np.put: writes.put,
    np.put_along_axis: writes.put_along_axis,
    np.fill_diagonal: writes.fill_diagonal,
    np.iscomplexobj: lambda x: x.dtype.kind == "c",
    np.isrealobj: lambda x: x.dtype.kind != "c",
}
if hasattr(np, "unstack"):  # These came with NumPy 2.1.
    _IMPLEMENTATIONS[np.unstack] = lambda x, axis=0: tuple(np.moveaxis(x, axis, 0))
    _IMPLEMENTATIONS[np.cumulative_sum] = functools.partial(statistics.cumulative, np.cumsum, 0)
    _IMPLEMENTATIONS[np.cumulative_prod] = functools.partial(statistics.cumulative, np.cumprod, 1)
# NumPy has these in C, with no signature before its release 2.4.
_PROTOTYPES: dict[Function, Function] = {
    np.concatenate: lambda arrays, /, axis=0, out=None, *, dtype=None, casting="same_kind": ...,
    np.where: lambda condition, x=None, y=None, /: ...,
    np.dot: lambda a, b, out=None: ...,
    np.inner: lambda a, b, /: ...,
    np.vdot: lambda a, b, /: ...,
    np.empty_like: lambda prototype, /, dtype=None, order="K", subok=True, shape=None: ...,
    np.result_type: lambda *given: ...,
    np.copyto: lambda dst, src, casting="same_kind", where=True: ...,
    np.putmask: lambda a, /, mask, values: ...,
}

for _function, _own in _IMPLEMENTATIONS.items():
    _prototype = _PROTOTYPES.get(_function, _function)
    FUNCTIONS[_function] = like_numpy(f"np.{_function.__name__}", _prototype, _own)
FUNCTIONS.update(getitem=_getitem, setitem=_setitem, flat=writes.Flat)
FUNCTIONS["foreign ufunc"] = _foreign

# No traced value is NaN, so there is none to skip.
for _name in sorted(np.__all__):
    if _name.startswith("nan") and callable(_same := getattr(np, _name[3:] or "nan", None)):
        FUNCTIONS[getattr(np, _name)] = _same
