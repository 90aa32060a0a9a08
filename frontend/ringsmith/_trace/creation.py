"""New arrays: those that NumPy makes `like=` a traced one, and those of traced parts."""

import functools
import math
from typing import Any

import numpy as np

from .._limits import CONSTANT, ITERATED, TERMS
from .._source import refusal
from . import growth, moves, views
from .arguments import like_numpy, recipe
from .array import FUNCTIONS, LIKES, Array, Form, Function
from .engine import Engine
from .memory import ROW_MAJOR
from .operands import (
    broadcast_shape,
    constant,
    element_of,
    fits_in,
    holds_traced,
    inexact,
    is_bits,
    lift,
    operand,
)


def _traced(engine: Engine, plain: Any) -> Array:
    values = constant(plain)
    return lift(engine, values, element_of(values)).copied(views.order_of(plain), Form.ARRAY)


def _made(function: Function, like: Array, *arguments: Any, **options: Any) -> Array:
    return _traced(like.engine, function(*arguments, **options))


def full_like(a: Array, fill_value: Any, dtype: Any = None, shape: Any = None) -> Array:
    value = operand(fill_value)
    element = a.element if dtype is None else element_of(constant(np.zeros(1, dtype)))
    if not fits_in(value, element):
        raise refusal(f"{element_of(value)} values do not fill an array of {element} values")
    if dtype is not None and isinstance(value, Array):
        value = moves.astype(value, dtype)
    elif dtype is not None:
        value = constant(np.full(value.shape, fill_value, dtype))
    value = moves.convert(lift(a.engine, value, element), element)
    if shape is None:
        return moves.broadcast_to(value, a.shape).copied(a.order, Form.ARRAY)
    order = ROW_MAJOR if a.order == ROW_MAJOR else None
    return moves.broadcast_to(value, shape).copied(order, Form.ARRAY)


def filled_like(fill: int, a: Array, dtype: Any = None, shape: Any = None) -> Array:
    return full_like(a, fill, dtype, shape)


def _full(
    like: Array,
    shape: Any,
    fill_value: Any,
    dtype: Any = None,
    order: Any = "C",
    device: Any = None,
) -> Array:
    value = operand(fill_value)
    model = value if isinstance(value, Array) else _traced(like.engine, value)
    return views.copy(full_like(model, fill_value, dtype, shape), order)


def _filled(
    fill: int, like: Array, shape: Any, dtype: Any = None, *arguments: Any, **options: Any
) -> Array:
    return _full(like, shape, fill, dtype or float, *arguments, **options)


def _as_array(like: Array, a: Any, dtype: Any = None, *, copy: bool = False) -> Array:
    if not holds_traced(a):
        return _traced(like.engine, np.array(a, dtype))
    array: Any = operand(a)
    if copy or array.form is not Form.ARRAY:
        array = array.copied(array.order, Form.ARRAY)
    return views.astype(array, dtype or array.dtype, copy=False)


LIKES[np.zeros] = LIKES[np.empty] = functools.partial(_filled, 0)
LIKES[np.ones] = functools.partial(_filled, 1)
LIKES[np.full] = _full
LIKES[np.array] = functools.partial(_as_array, copy=True)
LIKES[np.asarray] = LIKES[np.asanyarray] = _as_array
for _function in (np.arange, np.eye, np.identity, np.tri):
    LIKES[_function] = functools.partial(_made, _function)


@recipe(np.block)
def _block(arrays: Any) -> Array:
    parts: list[Any] = []

    def numbered(nest: Any) -> Any:
        if isinstance(nest, list):
            return [numbered(part) for part in nest]
        parts.append(operand(nest))
        return len(parts) - 1

    def filled(nest: Any, pieces: Any) -> Any:
        return [filled(part, pieces) for part in nest] if isinstance(nest, list) else pieces[nest]

    plan = numbered(arrays)
    return moves.rearrange(lambda *pieces: np.block(filled(plan, pieces)), *parts)


@recipe(np.insert)
def _insert(arr: Any, obj: Any, values: Any, axis: int | None = None) -> Array:
    arr, values = operand(arr), operand(values)
    if None in arr.shape or (element_of(values) > element_of(arr) and not is_bits(values)):
        raise refusal("np.insert takes fixed shapes, and no wider type", "write np.concatenate")
    return moves.rearrange(lambda a, new: np.insert(a, obj, new, axis), arr, values)


@recipe(np.resize)
def _resize(a: Array, new_shape: Any) -> Array:
    growth.check_growth((a.size,), np.atleast_1d(new_shape).tolist())
    return moves.rearrange(lambda own: np.resize(own, new_shape), a)


recipe(np.diagflat)(lambda v, k=0: np.diag(np.ravel(v), k))


def _broadcast(*arrays: Any) -> tuple[Any, ...]:
    operands = [operand(x) for x in arrays]
    shape: Any = functools.reduce(broadcast_shape, (x.shape for x in operands))
    return tuple(x if x.shape == shape else np.broadcast_to(x, shape) for x in operands)


FUNCTIONS[np.broadcast_arrays] = like_numpy("np.broadcast_arrays", np.broadcast_arrays, _broadcast)


@recipe(np.meshgrid)
def _meshgrid(*lines: Any, sparse: bool = False, indexing: Any = "xy") -> tuple[Any, ...]:
    shapes = np.meshgrid(*([0, 0] for _ in lines), sparse=True, indexing=indexing)
    grids = [
        np.reshape(operand(line), [-1 if n == 2 else 1 for n in own.shape])
        for line, own in zip(lines, shapes, strict=True)
    ]
    return tuple(grid.copy() for grid in (grids if sparse else _broadcast(*grids)))


@recipe(np.linspace)
def _linspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True) -> Any:
    CONSTANT.check(num)
    start, stop = inexact(start), inexact(stop)
    return start + np.multiply.outer(np.linspace(0, 1, num, endpoint), stop - start)


@recipe(np.logspace)
def _logspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True, base: Any = 10) -> Any:
    return constant(base).item() ** _linspace(start, stop, num, endpoint)


@recipe(np.geomspace)
def _geomspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True) -> Any:
    return operand(start) * np.exp(
        _linspace(0, np.log(operand(stop) / operand(start)), num, endpoint)
    )


@recipe(np.vander)
def _vander(x: Any, N: int | None = None, increasing: bool = False) -> Any:
    if x.ndim != 1:
        raise refusal(f"np.vander takes a vector, not the shape {x.shape}")
    TERMS.check(count := len(x) if N is None else N)
    return np.stack([x**k for k in range(count)][:: 1 if increasing else -1], axis=-1)


@recipe(np.apply_along_axis)
def _apply_along_axis(
    func1d: Function, axis: int, arr: Any, *arguments: Any, **keywords: Any
) -> Any:
    lines = np.moveaxis(arr, axis, -1)
    ITERATED.check(math.prod(outer := [lines.extent(own) for own in range(arr.ndim - 1)]))
    found = np.stack([func1d(lines[at], *arguments, **keywords) for at in np.ndindex(*outer)])
    found, inner = found.reshape((*outer, *found.shape[1:])), np.arange(found.ndim - 1)
    return np.moveaxis(found, inner + len(outer), inner + axis % arr.ndim)
