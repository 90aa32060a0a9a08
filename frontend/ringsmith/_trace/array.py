"""The array that a circuit computes on, and the engine behind it."""

import abc
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import NDArray

from .._source import Location, here, refusal
from .._types import Element, Kind, Shape

Move = Callable[..., Any]
"""A NumPy function that only moves the elements of its arguments about, or fills in zeros."""

UFUNCS: dict[tuple[str, str], Callable[..., Any]] = {}
"""By the ufunc's name and method."""

FUNCTIONS: dict[Any, Callable[..., Any]] = {}
"""By NumPy's function, or by the name of an array's method that is unlike any."""

_DTYPES = {Kind.BIT: np.uint8, Kind.REAL: np.float64, Kind.COMPLEX: np.complex128}
_COMPARISONS = {"less", "less_equal", "greater", "greater_equal"}
NO_BRANCHES = (
    "the server never sees the values, so it cannot compare them or branch on them",
    "select by a bit with np.where, or take a smooth step such as rs.sigmoid",
)


def dtype_of(element: Element) -> np.dtype[Any]:
    return np.dtype(_DTYPES.get(element.kind, np.int64))


class ArrayType(NamedTuple):
    shape: Shape
    element: Element
    secret: bool


class Engine(abc.ABC):
    """Carries out ops. What it keeps of a value is that value's `node`."""

    def __init__(self) -> None:
        self._overwritten: tuple[weakref.ref[NDArray[Any]], Location] | None = None

    @abc.abstractmethod
    def compute(self, op: str, operands: Sequence["Array"], result: ArrayType, **more: Any) -> Any:
        """The node for an op of the `fhe` dialect; `more` holds its attributes."""

    @abc.abstractmethod
    def rearrange(self, move: Move, operands: Sequence["Array"], element: Element) -> "Array": ...

    def overwrite(self, plain: NDArray[Any]) -> None:
        """`plain += traced` can only rebind the name, which is right if `plain` has no other."""
        self._overwritten = weakref.ref(plain if plain.base is None else plain.base), here()

    def check_overwritten(self) -> None:
        if self._overwritten:
            (plain, location), self._overwritten = self._overwritten, None
            if plain() is not None:
                raise refusal(
                    "a traced value cannot be stored in a plain array that is still in use",
                    "write `a = a + b` for `a += b`",
                    at=location,
                )


class Array(NDArrayOperatorsMixin):
    """A traced value: it behaves as a NumPy array whose elements cannot be seen."""

    __slots__ = ("_node", "_seen", "_writes", "engine", "type")

    def __init__(self, engine: Engine, type: ArrayType, node: Any) -> None:
        self.engine, self.type, self._node = engine, type, node
        # Views of one array share the count of writes in place, so each knows if it missed one.
        self._writes, self._seen = [0], 0

    @property
    def node(self) -> Any:
        if self._seen != self._writes[0]:
            raise refusal(
                "this array was changed in place through a slice or another view",
                "write `a = a + b` for `a += b`, or copy the slice first",
            )
        return self._node

    def as_view_of(self, base: "Array") -> "Array":
        self._writes, self._seen = base._writes, base._seen
        return self

    @property
    def shape(self) -> Shape:
        return self.type.shape

    @property
    def element(self) -> Element:
        return self.type.element

    @property
    def ndim(self) -> int:
        return len(self.type.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        return dtype_of(self.element)

    @property
    def size(self) -> int:
        return int(np.prod([self.extent(axis) for axis in range(self.ndim)]))

    def extent(self, axis: int) -> int:
        extent = self.shape[axis]
        if extent is None:
            raise refusal(
                "this needs the number of rows, or mixes them, but their axis is declared None",
                "such rows are independent; to compute across them, give the axis a fixed extent",
            )
        return extent

    T = property(np.transpose)
    mT = property(np.matrix_transpose)
    real = property(np.real)
    imag = property(np.imag)
    flat = property(np.ravel)

    def __repr__(self) -> str:
        return f"<traced {self.element} array of shape {self.shape}>"

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("len() of unsized object")
        return self.extent(0)

    def __iter__(self) -> Iterator["Array"]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, key: Any) -> "Array":
        result: Array = FUNCTIONS["getitem"](self, key)
        return result

    def __setitem__(self, key: Any, value: Any) -> NoReturn:
        raise refusal(
            "a traced array does not take assignment to its elements",
            "build the new array with np.stack, np.concatenate or np.where",
        )

    def __copy__(self) -> "Array":
        return Array(self.engine, self.type, self.node)

    def __deepcopy__(self, memo: Any) -> "Array":
        return self.__copy__()

    def __bool__(self) -> NoReturn:
        raise refusal("a circuit cannot branch on a traced value", *NO_BRANCHES)

    def __array__(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise refusal(
            "a traced value cannot become a plain array, or index one",
            "join traced values with np.stack, and index a table by bits with rs.lookup",
            "write `w @ x` for `w.dot(x)`",
        )

    def __float__(self, *arguments: Any) -> NoReturn:
        raise refusal(
            "a traced value cannot become a Python number",
            "use NumPy's functions in place of `math`, or rs.approximate(f, x)",
        )

    __int__ = __index__ = __complex__ = __round__ = __trunc__ = __float__

    def __array_function__(
        self, function: Any, types: Any, arguments: Sequence[Any], keywords: dict[str, Any]
    ) -> Any:
        if function not in FUNCTIONS:
            module = function.__module__.replace("numpy", "np")
            raise refusal(f"{module}.{function.__name__} is not supported on traced values")
        return FUNCTIONS[function](*arguments, **keywords)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
        name = ufunc.__name__
        implementation = UFUNCS.get((name, method))
        if implementation is None:
            if name in _COMPARISONS:
                raise refusal("a circuit cannot compare traced values", *NO_BRANCHES)
            call = name if method == "__call__" else f"{name}.{method}"
            raise refusal(
                f"{'np.' * hasattr(np, name)}{call} is not supported on traced values",
                "rs.approximate(f, x) fits any smooth function of one value",
            )
        (out,) = keywords.pop("out", (None,))
        result = implementation(*inputs, **keywords)
        return result if out is None else _store(result, out)


def _store(result: Array, out: Array | NDArray[Any]) -> Array:
    if result.shape != out.shape and out.shape:
        raise refusal(f"a result of shape {result.shape} does not fit in place in {out.shape}")
    if not isinstance(out, Array):
        result.engine.overwrite(out)
        return result
    if not out.shape:  # NumPy's scalars are immutable.
        return result
    out._writes[0] += 1
    out.type, out._node, out._seen = result.type, result.node, out._writes[0]
    return out


def apply(op: str, operands: Sequence[Array], shape: Shape, element: Element, **more: Any) -> Array:
    engine, secret = operands[0].engine, False
    for operand in operands:
        if operand.engine is not engine:
            raise refusal("this mixes traced values from two calls of circuits")
        secret |= operand.type.secret
    engine.check_overwritten()
    result = ArrayType(shape, element, secret)
    return Array(engine, result, engine.compute(op, operands, result, **more))
