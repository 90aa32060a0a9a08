"""Finds the `fhe.gather` that does what a NumPy function does.

1. Apply the function to arrays that hold their elements' numbers. If it returns a view, its strides
   say the same without touching any element.
2. A result axis is carried if a step along it is always a step along one axis of each operand.
   Cut it down to its first slice, which makes the next axis cheap to test.
3. Number what is left without the carried axes.

An axis of None takes two trial extents, and both must give the same gather.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._limits import ELEMENTS, LISTED
from .._source import refusal
from .._types import Shape
from .engine import Move
from .operands import checked_shape

# Two small primes, so that no reshape splits both alike.
_TRIAL_ROWS = (5, 7)

Extents = tuple[int, ...]
Indices = NDArray[np.int64]


class Gather(NamedTuple):
    shape: Shape
    used: list[int]
    """The operands that have elements in the result."""
    carried: list[list[int]]
    indices: list[int]


def _strides(shape: Extents) -> list[int]:
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


def _axis_with(shape: Extents, extent: int, stride: int) -> int:
    for axis, step in enumerate(_strides(shape)):
        if step == stride and shape[axis] == extent:
            return axis
    return -1


def _without(numbers: Any, cuts: list[tuple[int, Any]]) -> tuple[Any, bool]:
    """Renumbers elements without some (extent, stride) axes, and says if all lay at their 0."""
    if not np.any(numbers):  # As in a transpose, where all axes are carried.
        return numbers, True
    at_zero = True
    while cuts:
        (extent, stride), *cuts = cuts
        at_zero &= not np.any(numbers // stride % extent)
        numbers = numbers // (stride * extent) * stride + numbers % stride
        cuts = [(n, np.where(s > stride, s // extent, s)) for n, s in cuts]
    return numbers, at_zero


def _of_view(move: Move, shape: Extents) -> Gather | None:
    memory = np.empty(shape, np.uint8)
    view = move(memory)
    if not isinstance(view, np.ndarray) or not np.may_share_memory(view, memory):
        return None
    checked_shape(view.shape)
    numbers = np.array(view.ctypes.data - memory.ctypes.data)
    carried, cuts, active = [], [], []
    for extent, stride in zip(view.shape, view.strides, strict=True):
        axis = _axis_with(shape, extent, stride) if extent > 1 else -1
        if axis < 0 or axis in carried:
            carried.append(-1)
            active.append((extent, stride))
        else:
            carried.append(axis)
            cuts.append((extent, stride))
    LISTED.check(math.prod(extent for extent, _ in active))
    for extent, stride in active:
        numbers = np.add.outer(numbers, np.arange(extent) * stride)
    numbers, at_zero = _without(numbers, cuts)
    return Gather(view.shape, [0], [carried], numbers.ravel().tolist()) if at_zero else None


class Planner:
    def __init__(self) -> None:
        # Kept, so that picking a few elements of a large array costs only their count.
        self._numbers = np.arange(0)

    def plan(self, move: Move, shapes: Sequence[Shape]) -> Gather:
        def trial(rows: int) -> Gather:
            extents = [tuple(rows if n is None else n for n in shape) for shape in shapes]
            view = _of_view(move, extents[0]) if len(extents) == 1 else None
            return view or self._of_copy(move, extents)

        if not any(None in shape for shape in shapes):
            return trial(0)
        mixes = refusal(
            "this mixes, moves or drops rows, but their axis is declared None",
            "such rows are independent; to compute across them, give the axis a fixed extent",
        )
        try:
            first, second = map(trial, _TRIAL_ROWS)
        except (ValueError, IndexError) as error:
            mixes.add_note(f"NumPy, given a trial number of rows: {error}")
            raise mixes from None
        pairs = zip(first.shape, second.shape, strict=False)
        shape = tuple(None if pair == _TRIAL_ROWS else pair[0] for pair in pairs)
        if first[1:] != second[1:] or shape.count(None) != 1:
            raise mixes
        for operand, carried in zip(first.used, first.carried, strict=True):
            axis = carried[shape.index(None)]
            if axis < 0 or shapes[operand][axis] is not None:
                raise mixes
        return first._replace(shape=shape)

    def _of_copy(self, move: Move, shapes: list[Extents]) -> Gather:
        # Numbers start at 1, which leaves 0 for the zeros of padding.
        starts = np.cumsum([1, *map(math.prod, shapes)])
        ELEMENTS.check(int(starts[-1]) - 1)
        if len(self._numbers) < starts[-1]:
            self._numbers = np.arange(starts[-1])
        pieces = zip(starts[:-1], starts[1:], shapes, strict=True)
        table = np.asarray(move(*(self._numbers[a:b].reshape(shape) for a, b, shape in pieces)))
        checked_shape(shape := table.shape)

        axes = np.full((len(shapes), table.ndim), -1)
        steps: dict[int, Indices] = {}
        for axis in sorted(range(table.ndim), key=lambda axis: -table.shape[axis]):
            if found := _carried_steps(table, axis, starts, shapes):
                axes[:, axis], steps[axis] = found
                table = table.take([0], axis)

        LISTED.check(table.size)
        filled = np.flatnonzero(table)
        numbers = table.ravel()[filled]
        owners = np.searchsorted(starts, numbers, side="right") - 1
        cuts = [(shape[axis], step[owners]) for axis, step in steps.items()]
        local, _ = _without(numbers - starts[owners], cuts)
        used = np.unique(owners)
        active = np.diff(starts)[used] // math.prod(extent for extent, _ in cuts)
        indices = np.full(table.size, -1)
        indices[filled] = local + (np.cumsum(active) - active)[np.searchsorted(used, owners)]
        return Gather(shape, used.tolist(), axes[used].tolist(), indices.tolist())


def _carried_steps(
    table: Indices, axis: int, starts: Indices, shapes: list[Extents]
) -> tuple[Indices, Indices] | None:
    """If the result's `axis` is carried: each operand's axis, and the stride of that."""
    extent = table.shape[axis]
    if extent == 1:
        return None
    lines = np.moveaxis(table, axis, 0)
    first, step = np.asarray(lines[0]), np.asarray(lines[1] - lines[0])
    filled = first > 0
    owners = np.searchsorted(starts, first[filled], side="right") - 1
    axes, steps = np.full(len(shapes), -1), np.ones(len(shapes), np.int64)
    steps[owners] = step[filled]
    if step[~filled].any() or (steps[owners] != step[filled]).any():
        return None
    for owner in np.unique(owners).tolist():
        axes[owner] = _axis_with(shapes[owner], extent, int(steps[owner]))
        if axes[owner] < 0:
            return None
    if ((first[filled] - starts[owners]) // steps[owners] % extent).any():
        return None
    return (axes, steps) if (lines[1:] - lines[:-1] == step).all() else None
