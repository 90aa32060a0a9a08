"""The array that a circuit computes on."""

import copy
import enum
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from .._limits import ITERATED
from .._source import refusal
from .._types import REAL, Element, Kind, Shape
from .engine import ArrayType, Engine
from .history import Step
from .memory import ROW_MAJOR, Layout, Memory, Order, Writes, long_axes, order_of_strides
from .remedies import name_of, not_plain, unsupported

Function = Callable[..., Any]

UFUNCS: dict[tuple[str, str], Function] = {}
"""By the ufunc's name and method."""

FUNCTIONS: dict[Any, Function] = {}
"""By NumPy's function, or by the name of an array's method that is unlike any."""

LIKES: dict[Any, Function] = {}
"""By NumPy's function that takes `like=`. That array comes first among the arguments."""

_DTYPES = {Kind.BIT: np.uint8, Kind.REAL: np.float64, Kind.COMPLEX: np.complex128}


def dtype_of(element: Element) -> np.dtype[Any]:
    return np.dtype(_DTYPES.get(element.kind, np.int64))


class Form(enum.Enum):
    """What NumPy would make of a value. Of shape (), it has both arrays and immutable scalars."""

    ARRAY = enum.auto()
    SCALAR = enum.auto()
    EITHER = enum.auto()
    """An input of shape (). It is a scalar to `+=`, but takes the writes that only arrays take."""


class Array(NDArrayOperatorsMixin):
    """A traced value: it behaves as a NumPy array whose elements cannot be seen.

    It gets a memory when it is first viewed or written to. Its type and node are then a cache of
    what that memory held after a number of writes.
    """

    __slots__ = ("_node", "_order", "_place", "_seen", "_type", "engine", "form")

    def __init__(
        self,
        engine: Engine,
        type: ArrayType,
        node: Any,
        order: Order = None,
        form: Form = Form.SCALAR,
    ) -> None:
        self.engine, self._type, self._node, self._order = engine, type, node, order
        self.form = Form.ARRAY if type.shape else form
        self._place: tuple[Memory, Layout] | None = None
        self._seen = 0

    def copied(self, order: Order = None, form: Form = Form.SCALAR) -> "Array":
        """A new array of the present values. `form` matters only for the shape ()."""
        node = self.node
        return Array(self.engine, self._type, node, order, form)

    @property
    def has_memory(self) -> bool:
        return self._place is not None

    @property
    def place(self) -> tuple[Memory, Layout]:
        if self._place is None:
            self.take_memory(Writes())
        assert self._place
        return self._place

    def take_memory(self, writes: Writes) -> None:
        """Moves to a memory of its own."""
        order = self.order
        self.settle(Memory(self.copied(), order, writes), Layout.dense(self.shape, order))

    def settle(self, memory: Memory, layout: Layout) -> "Array":
        """Becomes a view of `memory`, which now holds its values there."""
        self._place, self._seen = (memory, layout), memory.writes.count
        return self

    def become(self, value: "Array") -> None:
        """Leaves its memory, for another value."""
        self._order, self._place = self.order, None
        self._type, self._node = value.type, value.node

    def forget_writes(self) -> None:
        """If it fills its memory, later reads take its present value, not the values written."""
        if self._place:
            memory, layout = self._place
            memory.restart(layout, self.copied())

    @property
    def is_stale(self) -> bool:
        return self._place is not None and self._seen != self._place[0].writes.count

    def _refresh(self) -> None:
        memory, layout = self.place
        value = memory.read(layout, self.shape)
        value = layout.part(value.copied()) if layout.part else value
        self._type, self._node, self._seen = value.type, value.node, memory.writes.count

    @property
    def node(self) -> Any:
        if self._place and self.is_stale:
            self._refresh()
        return self._node

    @property
    def type(self) -> ArrayType:
        """A write may make a public array secret, but never changes its shape or element."""
        if self._place and self.is_stale:
            self._refresh()
        return self._type

    @property
    def order(self) -> Order:
        if len(long_axes(self._type.shape)) < 2:
            return ROW_MAJOR
        if self._place is None:
            return self._order
        memory, layout = self._place
        return order_of_strides(self.shape, layout.strides) if memory.order_is_known else None

    @property
    def shape(self) -> Shape:
        return self._type.shape

    @property
    def element(self) -> Element:
        return self._type.element

    @property
    def ndim(self) -> int:
        return len(self._type.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        return dtype_of(self.element)

    @property
    def size(self) -> int:
        return math.prod(self.extent(axis) for axis in range(self.ndim))

    def extent(self, axis: int) -> int:
        extent = self.shape[axis]
        if extent is None:
            raise refusal(
                "this needs the number of rows, or mixes them, but their axis is declared None",
                "sum, mean, var, std, cov, max, min, any, all and x.T @ y can take in all such "
                "rows; for anything else across them, give the axis a fixed extent",
            )
        return extent

    # pandas leaves `series * x` to the operand of higher priority, and a data frame has 4000.
    __pandas_priority__ = 5000

    T = property(np.transpose)
    mT = property(np.matrix_transpose)
    real = property(np.real, lambda self, value: np.real(self).__setitem__(..., value))
    imag = property(np.imag, lambda self, value: np.imag(self).__setitem__(..., value))
    flat = property(lambda self: FUNCTIONS["flat"](self))

    def __repr__(self) -> str:
        return f"<traced {self.element} array of shape {self.shape}>"

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("len() of unsized object")
        return self.extent(0)

    def __iter__(self) -> Iterator["Array"]:
        ITERATED.check(len(self))
        return (self[index] for index in range(len(self)))

    def __getitem__(self, key: Any) -> "Array":
        result: Array = FUNCTIONS["getitem"](self, key)
        history = self.engine.history
        if history and type(key) is tuple and all(map(_only_adds_axes, key)):
            history.add(result, history.step_to(self))
        return result

    def __setitem__(self, key: Any, value: Any) -> None:
        FUNCTIONS["setitem"](self, key, value)

    def __copy__(self) -> "Array":
        return self.copied(self.order, self.form)

    def __deepcopy__(self, memo: Any) -> "Array":
        return self.__copy__()

    def __bool__(self) -> NoReturn:
        raise refusal(
            "a circuit cannot branch on a traced value",
            "the server never sees the values, so it must compute both branches",
            "write np.where for `if`, `&` and `|` for `and` and `or`, and np.maximum for `max`",
        )

    def __array__(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise not_plain(
            "a plain array, or index one",
            "join a list with np.stack, as in np.stack([0, 1, x]) or np.stack([a, b]).mean(axis=0)",
            "write x.copy() for np.array(x) or np.ascontiguousarray(x), and w @ x for w.dot(x)",
            "write rs.take(table, i) for table[i], and np.where(mask, w, 0) for w[mask]",
        )

    def __float__(self, *arguments: Any) -> NoReturn:
        raise not_plain(
            "a Python number",
            "use NumPy's functions in place of `math`, or rs.approximate(f, x)",
            "write rs.take(table, i) for table[i]",
        )

    __int__ = __index__ = __complex__ = __round__ = __trunc__ = __float__

    def __array_function__(
        self, function: Any, types: Any, arguments: Sequence[Any], keywords: dict[str, Any]
    ) -> Any:
        if function in LIKES:
            return LIKES[function](self, *arguments, **keywords)
        if function not in FUNCTIONS:
            raise unsupported(name_of(function))
        return FUNCTIONS[function](*arguments, **keywords)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
        name = ufunc.__name__
        implementation = UFUNCS.get((name, method))
        if implementation is None:
            implementation = FUNCTIONS["foreign ufunc"](ufunc, method)
        return implementation(*inputs, **keywords)


def _only_adds_axes(part: Any) -> bool:
    return part is None or part is ... or (isinstance(part, slice) and part == slice(None))


def _in_place(name: str) -> Callable[[Array, Any], Any]:
    """A scalar has no `+=`, so Python falls back on `+` and rebinds the name."""
    operator = getattr(NDArrayOperatorsMixin, name)
    return lambda self, other: operator(self, other) if self.form is Form.ARRAY else NotImplemented


for _name in "add sub mul matmul truediv floordiv mod pow lshift rshift and or xor".split():  # noqa: SIM905
    setattr(Array, f"__i{_name}__", _in_place(f"__i{_name}__"))


def apply(op: str, operands: Sequence[Array], shape: Shape, element: Element, **more: Any) -> Array:
    engine, secret = operands[0].engine, False
    for operand in operands:
        engine.require_own(operand)
        secret |= operand.type.secret
    engine.check_overwritten()
    cuts, type = engine.cuts if secret else None, ArrayType(shape, element, secret)
    if cuts:
        operands = cuts.before(op, operands, more)
    result = Array(engine, type, engine.compute(op, operands, type, **more))
    return cuts.after(op, operands, result) if cuts else result


def remembered(result: Array, name: str, *arguments: Any) -> Array:
    if result.engine.history and result.type.secret and result.element == REAL:
        kept = tuple(x.copied() if isinstance(x, Array) else copy.copy(x) for x in arguments)
        result.engine.history.add(result, Step(name, kept))
    return result
