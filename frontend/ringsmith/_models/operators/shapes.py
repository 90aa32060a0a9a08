"""Operators that make constants, or move elements about."""

import math
from typing import Any

import numpy as np

import ringsmith as rs

from ..._limits import CONSTANT, row_size
from ..._source import refusal
from ..._trace.array import Array
from ..._trace.operands import element_of, lift, operand
from .common import Operator, Rows, Tensor, axes_of, choice, plain

# Exporters write the largest int32 or int64 for a slice that runs to the end.
_OPEN_END = 2**31 - 1


def _sized(shape: Any) -> Any:
    """A few bytes of a model may ask for any number of elements."""
    CONSTANT.check(row_size(shape))
    return shape


def _extents(shape: Any) -> Tensor:
    return np.array(shape, object if None in np.ravel(shape) else np.int64)


def _settled(x: Tensor) -> Tensor:
    """A part of a shape is integers again, if the free axis is not in it."""
    if x is None or isinstance(x, int) or (x.dtype == object and None not in x.flat):
        return _extents(x)
    return x


def _constant(**value: Any) -> Tensor:
    (only,) = value.values()
    return np.asarray(only)


def _constant_of_shape(shape: Tensor, value: Tensor = 0.0, *, rows: Rows) -> Tensor:
    return _expand(np.reshape(value, ()), shape, rows=rows)


def _expand(x: Tensor, shape: Tensor, *, rows: Rows) -> Tensor:
    wanted = plain(shape, "shape")
    rank = max(x.ndim, len(wanted))
    pairs = zip(*([1] * (rank - len(own)) + list(own) for own in (x.shape, wanted)), strict=True)
    target = [own if extent == 1 else extent for own, extent in pairs]
    if None in target and rows.engine:
        x = lift(rows.engine, operand(x), element_of(operand(x)))
    return np.broadcast_to(x, target if isinstance(x, Array) else _sized(target))


def _range(start: Tensor, limit: Tensor, delta: Tensor, stash_type: int = 1) -> Tensor:
    start, limit, delta = (plain(own.reshape(()), "ends") for own in (start, limit, delta))
    return start + delta * np.arange(*_sized([max(math.ceil((limit - start) / delta), 0)]))


def _reshape(x: Tensor, shape: Tensor, allowzero: int = 0, *, rows: Rows) -> Tensor:
    extents = plain(shape, "shape")
    if not allowzero:
        extents = [x.shape[axis] if n == 0 else n for axis, n in enumerate(extents)]
    if rows.stand_for_one and x.shape[:1] == (None,) and extents[:1] == [1]:
        extents[0] = None
    return x.reshape(extents)


def flatten(x: Tensor, axis: int = 1) -> Tensor:
    sides = x.shape[:axis], x.shape[axis:]
    return x.reshape([-1 if None in side else math.prod(side) for side in sides])


def _squeeze(x: Tensor, axes: Any = None, *, rows: Rows) -> Tensor:
    if axes is None:
        axes = [
            axis for axis, n in enumerate(x.shape) if n == 1 or (rows.stand_for_one and n is None)
        ]
    return np.squeeze(x, axes_of(x, axes))


def _unsqueeze(x: Tensor, axes: Any) -> Tensor:
    return np.expand_dims(x, plain(axes, "axes"))


def _concat(*parts: Tensor, axis: int) -> Tensor:
    # A circuit has no empty arrays.
    return np.concatenate([part for part in parts if 0 not in part.shape] or parts, axis)


def _slice(x: Tensor, starts: Any, ends: Any, axes: Any = None, steps: Any = None) -> Tensor:
    starts, ends = plain(starts, "starts"), plain(ends, "ends")
    steps = plain(steps, "steps") or [1] * len(starts)
    axes = axes_of(x, range(len(starts)) if axes is None else axes)
    key = [slice(None)] * x.ndim
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        if x.shape[axis] is not None:
            # Going backward from before the first element, ONNX takes that one, and Python none.
            key[axis] = slice(max(start, -x.shape[axis]), end, step)
        elif (start, step) != (0, 1) or (end is not None and end < _OPEN_END):
            x.extent(axis)
    return _settled(x[*key, ...])


def _split(
    x: Tensor, split: Any = None, axis: int = 0, num_outputs: int = 0, *, outputs: int
) -> Tensor:
    sizes = plain(split, "sizes") or [math.ceil(x.shape[axis] / outputs)] * outputs
    return tuple(map(_settled, np.split(x, np.cumsum(sizes[:-1], dtype=int), axis)))


def gather(x: Tensor, indices: Tensor, axis: int = 0) -> Tensor:
    return (
        rs.take(x, indices, axis)
        if isinstance(indices, Array)
        else _settled(np.take(x, indices, axis))
    )


def _gather_elements(x: Tensor, indices: Tensor, axis: int = 0) -> Tensor:
    places = list(np.indices(indices.shape, sparse=True))
    places[axis] = np.array(plain(indices, "indices"), int)
    return x[*places]


def _pad(
    x: Tensor,
    pads: Any,
    value: Tensor = None,
    axes: Any = None,
    mode: str = "constant",
) -> Tensor:
    mode = choice("mode", mode, {name: name for name in ("constant", "edge", "reflect", "wrap")})
    widths = np.zeros((x.ndim, 2), int)
    along = list(range(x.ndim) if axes is None else axes_of(x, axes))
    widths[along] = np.reshape(plain(pads, "pads"), (2, -1)).T
    # A negative width crops. Constant padding comes first, since the crop may reach into it.
    crop = tuple(slice(max(-a, 0), min(b, 0) or None) for a, b in widths.tolist())
    widths = np.maximum(widths, 0)
    if not isinstance(x, Array):
        _sized([n + a + b for n, (a, b) in zip(x.shape, widths.tolist(), strict=True)])
    if mode != "constant":
        return np.pad(x[crop], widths, mode)
    fill = 0 if value is None else np.array(plain(value, "value")).item()
    return np.pad(x, widths, constant_values=fill)[crop]


def _tile(x: Tensor, repeats: Tensor) -> Tensor:
    counts = plain(repeats, "repeats")
    if not isinstance(x, Array):
        _sized([*x.shape, *counts])
    return np.tile(x, counts)


def _depth_to_space(x: Tensor, blocksize: int, mode: str = "DCR") -> Tensor:
    (rows, _, height, width), b = x.shape, blocksize
    orders = {"DCR": ((b, b, -1), (0, 3, 4, 1, 5, 2)), "CRD": ((-1, b, b), (0, 1, 4, 2, 5, 3))}
    depth, order = choice("mode", mode, orders)
    blocks = x.reshape(rows, *depth, height, width).transpose(order)
    return blocks.reshape(rows, -1, height * b, width * b)


def _space_to_depth(x: Tensor, blocksize: int, mode: str = "DCR") -> Tensor:
    (rows, channels, height, width), b = x.shape, blocksize
    order = choice("mode", mode, {"DCR": (0, 3, 5, 1, 2, 4), "CRD": (0, 1, 3, 5, 2, 4)})
    blocks = x.reshape(rows, channels, height // b, b, width // b, b).transpose(order)
    return blocks.reshape(rows, -1, height // b, width // b)


def _trilu(x: Tensor, k: Tensor = None, upper: int = 1) -> Tensor:
    offset = 0 if k is None else plain(k.reshape(()), "diagonal")
    return np.triu(x, offset) if upper else np.tril(x, offset)


def _size(x: Tensor) -> Tensor:
    if None in x.shape:
        raise refusal("this needs the number of rows, so give the first axis a fixed extent")
    return np.array(x.size)


OPERATORS: dict[str, Operator] = {
    "Concat": _concat,
    "Constant": _constant,
    "ConstantOfShape": _constant_of_shape,
    "DepthToSpace": _depth_to_space,
    "Expand": _expand,
    "Flatten": flatten,
    "Gather": gather,
    "GatherElements": _gather_elements,
    "Pad": _pad,
    "Range": _range,
    "Reshape": _reshape,
    "Shape": lambda x, start=0, end=None: _extents(x.shape[start:end]),
    "Size": _size,
    "Slice": _slice,
    "SpaceToDepth": _space_to_depth,
    "Split": _split,
    "Squeeze": _squeeze,
    "Tile": _tile,
    "Transpose": lambda x, perm=None: np.transpose(x, perm),
    "Trilu": _trilu,
    "Unsqueeze": _unsqueeze,
}
