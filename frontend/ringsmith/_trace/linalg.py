"""`np.linalg` and `np.fft`, written in NumPy. The inverse of a traced matrix is in `inverses`."""

import functools
import itertools
import math
import operator
from typing import Any

import numpy as np

from .._limits import CONSTANT, DETERMINANT, EXPONENT_BITS
from .._source import refusal
from .._types import COMPLEX
from . import inverses, products
from .arguments import recipe
from .arithmetic import squared_modulus
from .array import FUNCTIONS, Array, Function
from .inverses import side_of
from .operands import inexact, operand
from .reductions import named_axes

FUNCTIONS[np.linalg.matrix_transpose] = lambda x: np.matrix_transpose(x)
FUNCTIONS[np.linalg.diagonal] = lambda x, offset=0: np.diagonal(x, offset, -2, -1)
recipe(np.linalg.matmul)(products.matmul)
recipe(np.linalg.tensordot)(products.tensordot)
recipe(np.linalg.trace)(lambda x, offset=0, dtype=None: np.trace(x, offset, -2, -1, dtype))


def _along(x: Any, axis: int) -> Any:
    array: Any = operand(x)
    return np.moveaxis(array, axis, -1)


@recipe(np.linalg.vecdot)
def _vecdot(a: Any, b: Any, axis: int = -1) -> Any:
    return products.vecdot(_along(a, axis), _along(b, axis))


@recipe(np.linalg.outer)
def _outer(a: Any, b: Any) -> Any:
    if operand(a).ndim != 1 or operand(b).ndim != 1:
        raise refusal("np.linalg.outer takes two vectors")
    return products.outer(a, b)


@recipe(np.cross, np.linalg.cross)
def _cross(a: Any, b: Any, axis: int | None = None) -> Any:
    axis = -1 if axis is None else axis
    a, b = _along(a, axis), _along(b, axis)
    if a.shape[-1] != 3 or b.shape[-1] != 3:
        raise refusal(
            "a cross product takes vectors of three elements",
            "in the plane, write a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]",
        )
    ahead, behind = [1, 2, 0], [2, 0, 1]
    return np.moveaxis(a[..., ahead] * b[..., behind] - a[..., behind] * b[..., ahead], -1, axis)


@recipe(np.linalg.multi_dot)
def _multi_dot(arrays: Any) -> Any:
    """As one einsum, which multiplies plain neighbours first."""
    arrays = [operand(x) for x in arrays]
    labels = [[index, index + 1] for index in range(len(arrays))]
    ends = [0] * (arrays[0].ndim - 1) + [len(arrays)] * (arrays[-1].ndim - 1)
    labels[0], labels[-1] = labels[0][-arrays[0].ndim :], labels[-1][: arrays[-1].ndim]
    if any(a.shape[-1:] != b.shape[:1] for a, b in itertools.pairwise(arrays)):
        raise refusal(f"the shapes {[x.shape for x in arrays]} do not match in this product")
    return products.einsum(*itertools.chain(*zip(arrays, labels, strict=True)), ends)


@recipe(np.linalg.matrix_power)
def _matrix_power(a: Any, n: int) -> Any:
    side, n = side_of(a), operator.index(n)
    EXPONENT_BITS.check(n.bit_length())
    if n == 0:
        return np.zeros_like(a) + np.eye(side, dtype=int)
    squares = [np.linalg.inv(a) if n < 0 else a]
    while len(squares) < n.bit_length():
        squares.append(squares[-1] @ squares[-1])
    return functools.reduce(np.matmul, (x for bit, x in enumerate(squares) if abs(n) >> bit & 1))


@recipe(np.linalg.det)
def _determinant(a: Any) -> Any:
    """By Laplace's expansion: all minors of the first k rows, from those of one row fewer."""
    DETERMINANT.check(side := side_of(a))
    minors = inexact(a)[..., 0, :]
    for row in range(1, side):
        smaller = list(itertools.combinations(range(side), row))
        columns = list(itertools.combinations(range(side), row + 1))
        rest = [[smaller.index(own[:k] + own[k + 1 :]) for k in range(row + 1)] for own in columns]
        signs = (-1) ** (row + np.arange(row + 1))
        minors = (a[..., row, np.array(columns)] * signs * minors[..., rest]).sum(axis=-1)
    return minors[..., 0]


@recipe(np.linalg.vector_norm)
def _vector_norm(x: Any, axis: Any = None, keepdims: bool = False, ord: Any = 2) -> Any:
    x, along = inexact(x), {"axis": axis, "keepdims": keepdims}
    if isinstance(ord, str):
        raise refusal(f"vectors have no norm of `ord` {ord!r}")
    if ord == 0:
        return inexact(np.count_nonzero(x, **along))
    if math.isinf(ord):
        return np.abs(x).max(**along) if ord > 0 else np.abs(x).min(**along)
    terms = squared_modulus(x) ** (ord / 2) if ord % 2 == 0 else np.abs(x) ** ord
    return terms.sum(**along) ** (1 / ord)


@recipe(np.linalg.norm)
def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    axes = named_axes(x, axis)
    if len(axes) not in (1, 2) and (ord is not None or axis is not None):
        raise refusal(f"a norm is taken along one `axis` or two, not {len(axes)}")
    if len(axes) != 2 or ord in (None, "fro", "f"):
        order = ord if len(axes) == 1 and ord is not None else 2
        return _vector_norm(x, axes, keepdims, order)
    if ord not in (1, -1, math.inf, -math.inf):
        raise refusal(
            f"a matrix norm of `ord` {ord!r} needs singular values",
            "the orders 'fro', 1 and np.inf work, and 'fro' bounds the order 2",
        )
    sums = np.abs(inexact(x)).sum(axes[math.isinf(ord)], keepdims=True)
    return (np.max if ord > 0 else np.min)(sums, axes, keepdims=keepdims)


@recipe(np.linalg.matrix_norm)
def _matrix_norm(x: Any, keepdims: bool = False, ord: Any = "fro") -> Any:
    return _norm(x, ord, (-2, -1), keepdims)


recipe(np.linalg.inv)(inverses.solve)


@recipe(np.linalg.solve)
def _solve(a: Any, b: Any) -> Any:
    a, b = operand(a), inexact(b)
    columns = b[:, None] if b.ndim == 1 else b
    if columns.shape[-2:-1] != (side_of(a),):
        raise refusal(f"the shapes {a.shape} and {b.shape} do not match in this system")
    x = inverses.solve(a, columns) if isinstance(a, Array) else np.linalg.inv(inexact(a)) @ columns
    return x[..., 0] if b.ndim == 1 else x


@recipe(np.linalg.lstsq)
def _least_squares(a: Any, b: Any, rcond: float | None = None) -> Any:
    a, b = inexact(a), inexact(b)
    if isinstance(a, Array):
        raise refusal(
            "np.linalg.lstsq takes a plain matrix", "write np.linalg.solve(a.T @ a, a.T @ b)"
        )
    CONSTANT.check(len(a) ** 2)
    inverse, _, rank, singular_values = np.linalg.lstsq(a, np.eye(len(a)), rcond)
    x = inverse @ b
    residuals = np.atleast_1d(np.sum(squared_modulus(b - a @ x), axis=0))
    return x, residuals if len(a) > rank == a.shape[1] else np.empty(0), rank, singular_values


@recipe(np.polyfit)
def _polyfit(x: Any, y: Any, deg: int, w: Any = None) -> Any:
    x, w = inexact(x), None if w is None else inexact(w)
    if isinstance(x, Array) or isinstance(w, Array):
        raise refusal(
            "np.polyfit takes plain `x` and `w`",
            "with a = np.vander(x, deg + 1), write np.linalg.solve(a.T @ a, a.T @ y)",
        )
    CONSTANT.check(x.size**2)
    return np.polyfit(x, np.eye(x.size), deg, w=w) @ operand(y)


def _transform(function: Function, a: Any, n: Any = None, axis: int = -1, norm: Any = None) -> Any:
    """NumPy's transforms of the unit vectors are the rows of a constant matrix."""
    line = np.moveaxis(a, axis, -1)
    CONSTANT.check((length := line.extent(-1)) * max(length, n or 0))
    if a.element == COMPLEX and function in (np.fft.rfft, np.fft.ihfft):
        raise refusal(f"np.fft.{function.__name__} takes real values")
    matrix = function(np.eye(length), n, norm=norm)
    if a.element == COMPLEX and matrix.dtype.kind == "f":
        # A transform to reals weighs the real and the imaginary parts apart.
        result = (line @ (matrix - 1j * function(1j * np.eye(length), n, norm=norm))).real
    else:
        result = line @ matrix
    return np.moveaxis(result, -1, axis)


def _transform_axes(others: Function, last: Function, usual: Any) -> Function:
    def implementation(a: Any, s: Any = None, axes: Any = usual, norm: Any = None) -> Any:
        axes = range(-(a.ndim if s is None else len(s)), 0) if axes is None else axes
        sizes = [None] * len(axes) if s is None else s
        steps = [
            (others, a.shape[axis] if n == -1 else n, axis)
            for n, axis in zip(sizes, axes, strict=True)
        ]
        steps[-1] = (last, *steps[-1][1:])
        # The transform from reals goes first, and that to reals last.
        for function, n, axis in steps if last is np.fft.irfft else reversed(steps):
            a = _transform(function, a, n, axis, norm)
        return a

    return implementation


def _shift(sign: int, x: Any, axes: Any = None) -> Any:
    axes = named_axes(x, axes)
    return np.roll(x, [sign * (x.extent(axis) // 2) for axis in axes], axes)


for _name in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft"):
    _line = getattr(np.fft, _name)
    recipe(_line)(functools.partial(_transform, _line))
for _name in ("fft", "ifft", "rfft", "irfft"):
    # Only along the last axis is a transform one of reals.
    _others, _last = getattr(np.fft, _name.replace("r", "")), getattr(np.fft, _name)
    recipe(getattr(np.fft, f"{_name}2"))(_transform_axes(_others, _last, (-2, -1)))
    recipe(getattr(np.fft, f"{_name}n"))(_transform_axes(_others, _last, None))
recipe(np.fft.fftshift)(functools.partial(_shift, 1))
recipe(np.fft.ifftshift)(functools.partial(_shift, -1))
