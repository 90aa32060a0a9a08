"""The memory that an array shares with its views, so that a write through one reaches them all.

As in NumPy, a view is an offset and strides. Traced values never change, so a write only notes
which element of which value now lies at each place, and a later read gathers them. After
`a = x.copy(); a[1:3] = y` with four elements in `x`:

    values    x   y          whose elements are numbered 0 1 2 3 and 4 5
    table     0 4 5 3

Reading `a[::2]` picks 0 and 5 from the table, which are x[0] and y[1]. So a loop that writes n
elements one by one costs one gather in the end, and not n of them.

Rows of an axis of None never mix, so all of them share the numbers of the first.
"""

import array
import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._limits import row_size
from .._source import refusal
from .._types import Shape

if TYPE_CHECKING:
    from .array import Array

Order = tuple[int, ...] | None
"""How an array lies in memory: its axes of more than one element, slowest first, counted from the
end. A transposed matrix has (-1, -2). `ROW_MAJOR` stands for the usual order, None for unknown."""

ROW_MAJOR: Order = ()

# NumPy ignores the stride of an axis of extent 1, so the stand-in for None must be longer.
_ROWS = 2
# Once the values in a memory hold this many times its elements, one gather replaces them. That
# frees the direct call's old arrays, and adds an eighth to the work of the writes.
_MOST_REWRITES = 8

# A loop asks about the same few shapes at each step.
_remembered = functools.lru_cache(maxsize=1024)


@_remembered
def extents_of(shape: Shape) -> tuple[int, ...]:
    return tuple(extent or _ROWS for extent in shape)


@_remembered
def long_axes(shape: Shape) -> tuple[int, ...]:
    return tuple(axis for axis in range(-len(shape), 0) if shape[axis] != 1)


@_remembered
def order_of_strides(shape: Shape, strides: tuple[int, ...]) -> Order:
    """Unknown if axes overlap, as those of a broadcast do: NumPy's functions differ on those."""
    axes = long_axes(shape)
    steps = {abs(strides[axis]) for axis in axes}
    if len(axes) > 1 and (0 in steps or len(steps) < len(axes)):
        return None
    order = tuple(sorted(axes, key=lambda axis: -abs(strides[axis])))
    return ROW_MAJOR if order == axes else order


class Layout(NamedTuple):
    """Where an array's elements lie in its memory. Offset and strides count elements."""

    offset: int
    strides: tuple[int, ...]
    writeable: bool = True
    part: Callable[[Any], Any] | None = None
    """`np.real` or `np.imag`, for a view of that part of complex elements."""

    @classmethod
    def dense(cls, shape: Shape, order: Order) -> "Layout":
        extents, strides, step = extents_of(shape), [0] * len(shape), 1
        for axis in reversed(order or long_axes(shape)):
            strides[axis], step = step, step * extents[axis]
        return cls(0, tuple(strides))

    def over(self, buffer: NDArray[Any], shape: Shape) -> NDArray[Any]:
        """The view of a contiguous `buffer` that has this layout."""
        size = buffer.itemsize
        strides = [stride * size for stride in self.strides]
        return np.ndarray(extents_of(shape), buffer.dtype, buffer, self.offset * size, strides)

    def may_overlap(self, shape: Shape) -> bool:
        """Whether some step fails to clear all that the smaller steps reach."""
        reach = 0
        for step, extent in sorted(zip(map(abs, self.strides), extents_of(shape), strict=True)):
            if extent > 1 and step <= reach:
                return True
            reach += step * (extent - 1)
        return False


@dataclass(slots=True)
class Writes:
    """Counts writes. Memories that NumPy may or may not have made one share a count."""

    count: int = 0
    remedy: tuple[str, ...] = ()
    """That of the last twin that was written to, for its source."""


class Memory:
    def __init__(self, value: "Array", order: Order, writes: Writes) -> None:
        self.size = math.prod(extents_of(value.shape))
        self.element = value.element
        self.order_is_known = order is not None
        self.writes, self._seen = writes, writes.count
        self.remedy: tuple[str, ...] = ()
        """Of a twin: the message and the note for using it after a write that it has missed."""
        self.on_write: Callable[[], None] | None = None
        self._hold(value, Layout.dense(value.shape, order))

    def _hold(self, value: "Array", layout: Layout) -> None:
        self._values, self._starts = [value], array.array("q", [0])
        self._first_layout = layout
        self._table: NDArray[np.int64] | None = None

    def _count_write(self) -> None:
        self._check()
        self._seen = self.writes.count = self._seen + 1
        self.writes.remedy = self.remedy or self.writes.remedy
        if self.on_write:
            self.on_write()

    def _check(self) -> None:
        if self._seen != self.writes.count:
            raise refusal(*(self.remedy or self.writes.remedy))

    def abandon(self, message: str, note: str) -> None:
        """Any later use of an array that is left here is refused."""
        self._count_write()
        self.writes.count += 1
        self.remedy = self.writes.remedy = message, note

    def numbers(self, layout: Layout, shape: Shape) -> NDArray[np.int64]:
        """The part of the table that a view covers."""
        if self._table is None:
            self._table = np.empty(self.size, np.int64)
            first = self._values[0].shape
            self._first_layout.over(self._table, first)[...] = _numbered(first, 0)
        return layout.over(self._table, shape)

    def write(self, layout: Layout, shape: Shape, key: Any, value: "Array") -> None:
        """`view[key] = value`. The value has the selection's shape, and never changes."""
        self._count_write()
        if key is ... and math.prod(extents_of(shape)) == self.size:
            self._hold(value, layout)
            return
        numbers = self.numbers(layout, shape)
        start = self._starts[-1] + row_size(self._values[-1].shape)
        numbers[key] = _numbered(value.shape, start)
        self._values.append(value)
        self._starts.append(start)
        whole = self._first_layout, self._values[0].shape
        if start > _MOST_REWRITES * row_size(whole[1]):
            self._hold(self.read(*whole), self._first_layout)

    def restart(self, layout: Layout, value: "Array") -> None:
        """`value` is what a view holds now. Nothing changes unless that view has each element."""
        fills = math.prod(extents_of(value.shape)) == self.size
        if fills and not layout.part and not layout.may_overlap(value.shape):
            self._hold(value, layout)

    def read(self, layout: Layout, shape: Shape) -> "Array":
        self._check()
        first, own = self._values[0], self._first_layout
        if self._table is None and (shape, layout[:2]) == (first.shape, own[:2]):
            return first
        return self.gather(self.numbers(layout, shape), shape)

    def gather(self, numbers: NDArray[np.int64], shape: Shape) -> "Array":
        """The elements that have these numbers."""
        self._check()
        if None in shape:
            numbers = np.asarray(numbers.take(0, shape.index(None)))
        used, places = self._owners(numbers)
        values = [self._values[index] for index in used]
        if not shape and not values[0].shape:
            return values[0]

        def move(*arrays: Any) -> Any:
            if None not in shape:
                return _joined([own.ravel() for own in arrays])[places]
            # With the rows last, picking the elements of one row picks them in all.
            rows_last = (
                np.moveaxis(own, value.shape.index(None), -1).reshape(row_size(value.shape), -1)
                for own, value in zip(arrays, values, strict=True)
            )
            return np.moveaxis(_joined(list(rows_last))[places], -1, shape.index(None))

        return values[0].engine.rearrange(move, values, self.element)

    def _owners(self, numbers: NDArray[np.int64]) -> tuple[list[int], NDArray[np.int64]]:
        """The values that own these elements, and their numbers among those values alone."""
        starts = np.asarray(self._starts)
        owners = np.searchsorted(starts, numbers, side="right") - 1
        used = np.unique(owners)
        sizes = np.array([row_size(self._values[index].shape) for index in used])
        shifts = starts[used] - (np.cumsum(sizes) - sizes)
        return used.tolist(), numbers - shifts[np.searchsorted(used, owners)]


def _joined(arrays: list[NDArray[Any]]) -> NDArray[Any]:
    # A copy of one large array would make each read of an element as slow as that of all.
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def _numbered(shape: Shape, start: int) -> NDArray[np.int64]:
    return np.arange(start, start + row_size(shape)).reshape([extent or 1 for extent in shape])
