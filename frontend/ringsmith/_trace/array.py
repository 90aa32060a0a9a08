"""The array that a circuit computes on, and the engine behind it."""

import abc
import contextlib
import copy
import enum
import math
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import NDArray

from .._limits import ITERATED, ROUNDS
from .._source import Location, blaming, here, refusal
from .._types import REAL, Element, Kind, Shape
from .history import History, Step
from .memory import ROW_MAJOR, Layout, Memory, Order, Writes, long_axes, order_of_strides
from .remedies import name_of, not_plain, unsupported

if TYPE_CHECKING:
    from .cuts import Cuts

Move = Callable[..., Any]
"""A NumPy function that only moves the elements of its arguments about, or fills in zeros."""

UFUNCS: dict[tuple[str, str], Callable[..., Any]] = {}
"""By the ufunc's name and method."""

FUNCTIONS: dict[Any, Callable[..., Any]] = {}
"""By NumPy's function, or by the name of an array's method that is unlike any."""

LIKES: dict[Any, Callable[..., Any]] = {}
"""By NumPy's function that takes `like=`. That array comes first among the arguments."""

_DTYPES = {Kind.BIT: np.uint8, Kind.REAL: np.float64, Kind.COMPLEX: np.complex128}


def dtype_of(element: Element) -> np.dtype[Any]:
    return np.dtype(_DTYPES.get(element.kind, np.int64))


class ArrayType(NamedTuple):
    shape: Shape
    element: Element
    secret: bool


class Engine(abc.ABC):
    """Carries out ops. What it keeps of a value is that value's `node`."""

    encrypts = False
    """Whether secret values become ciphertexts, for which some reductions take other steps."""
    resolution = 0.0
    """Reals that differ by this much compare exactly."""

    def __init__(self) -> None:
        self._overwritten: list[tuple[weakref.ref[Any], Location]] = []
        self._rounds = 1
        self.cuts: Cuts | None = None
        # Whether rows have been pooled yet, and whether into a sum, which grows with their number.
        self.has_pooled = self.sums_rows = False
        self.declared: dict[Any, tuple[Any, Any]] = {}
        """The tracer notes the ends of the ranges of inputs and assumptions here, by node."""
        self.history: History | None = None
        """The direct call keeps none, and so computes just what is written."""

    def require_decided(self, doubt: "Array", limit: float) -> None:  # noqa: B027
        """Has decryption fail where `doubt` passes `limit`. In the clear it is always 0."""

    @abc.abstractmethod
    def compute(self, op: str, operands: Sequence["Array"], result: ArrayType, **more: Any) -> Any:
        """The node for an op of the `fhe` dialect; `more` holds its attributes."""

    @abc.abstractmethod
    def rearrange(self, move: Move, operands: Sequence["Array"], element: Element) -> "Array": ...

    @abc.abstractmethod
    def pool(self, x: "Array", element: Element, share: "Array | None") -> "Array":
        """The sum over the free axis. A mean has a `share`, which is 1 over the number of rows."""

    @abc.abstractmethod
    def collect(self, x: "Array") -> "Array":
        """Two fixed axes in place of the free first one, with each row at least once."""

    @abc.abstractmethod
    def row_count(self, least: int) -> "Array":
        """The number of all rows, as a public integer. Fewer than `least` are refused."""

    def middle_of(self, x: "Array") -> NDArray[Any] | None:
        """The middle of its range, if that is known."""
        return None

    def never_negative(self, x: "Array") -> "Array":
        """Notes of a real value what its intervals do not show."""
        return x

    def chosen(self, result: "Array", choice: "Array", x: "Array", y: "Array") -> "Array":
        """Notes that each element of `result` is that of `x` or of `y`, but for rounding."""
        return result

    def are_equal(self, first: "Array", second: "Array") -> bool:
        """Whether two arrays are known to hold the same values."""
        return np.array_equal(first.node, second.node)

    @contextlib.contextmanager
    def repeating(self, count: int, at: Location) -> Iterator[Callable[[Sequence["Array"]], None]]:
        """Spans the rounds of an `rs.repeat`. The result is told the state around each of them."""
        enclosing = self._rounds
        with blaming(at):
            ROUNDS.check(enclosing * count)
        self._rounds *= count
        try:
            start_round = self.cuts.looping() if self.cuts else lambda: None
            yield lambda state: start_round()
        finally:
            self._rounds = enclosing

    def overwrite(self, plain: NDArray[Any]) -> None:
        """`plain += traced` can only rebind the name, which is right if `plain` has no other."""
        self._overwritten.append((weakref.ref(plain if plain.base is None else plain.base), here()))

    def check_overwritten(self) -> None:
        while self._overwritten:
            plain, location = self._overwritten.pop()
            if plain() is not None:
                raise refusal(
                    "a traced value cannot be stored in a plain array that is still in use",
                    "write `a = a + b` for `a += b`, or start from np.zeros(n, like=x)",
                    at=location,
                )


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
        if operand.engine is not engine:
            raise refusal("this mixes traced values from two calls of circuits")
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
