"""The engine of the direct call, which is the reference for compiled programs.

It shares nothing with the compiler. Exact values are int64 where a bound shows that they fit, and
Python integers elsewhere.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._inputs import Values
from .._limits import INTEGER_BITS
from .._source import here, render
from .._types import INTEGER, REAL, Element, InputType, Kind, Shape
from ..errors import AssumptionError, InputError
from .array import Array, dtype_of
from .elementwise import sample
from .engine import ArrayType, Engine, Move
from .gather import Planner
from .operands import checked_shape

# The share of a range's magnitude by which rounding may pass its end.
_ROUNDING = 1e-12


class _Polynomial:
    """An element of Z_t[X]/(X^n + 1). Object arrays of these compute as NumPy's own numbers do."""

    def __init__(self, coefficients: Any, modulus: int) -> None:
        self.coefficients: Values = np.asarray(coefficients, dtype=object) % modulus
        self.modulus = modulus

    def __add__(self, other: "_Polynomial | int") -> "_Polynomial":
        if not isinstance(other, _Polynomial):
            other = _Polynomial([other] + [0] * (len(self.coefficients) - 1), self.modulus)
        return _Polynomial(self.coefficients + other.coefficients, self.modulus)

    __radd__ = __add__

    def __sub__(self, other: "_Polynomial") -> "_Polynomial":
        return _Polynomial(self.coefficients - other.coefficients, self.modulus)

    def _packed(self, width: int) -> int:
        words = (x.to_bytes(width, "little") for x in self.coefficients)
        return int.from_bytes(b"".join(words), "little")

    def __mul__(self, other: "_Polynomial") -> "_Polynomial":
        # Kronecker substitution: evaluate both at 256^width, multiply, and read off the digits.
        n = len(self.coefficients)
        width = (n * self.modulus**2).bit_length() // 8 + 1
        raw = (self._packed(width) * other._packed(width)).to_bytes(2 * n * width, "little")
        full = [int.from_bytes(raw[i * width : (i + 1) * width], "little") for i in range(2 * n)]
        return _Polynomial([full[i] - full[n + i] for i in range(n)], self.modulus)


def _cast(values: Any, element: Element) -> Values:
    """Promotes values to `element`, and reduces them."""
    values = np.asarray(values)
    match element.kind:
        case Kind.REAL:
            return np.asarray(values.real, np.float64)
        case Kind.COMPLEX:
            return np.asarray(values, np.complex128)
        case Kind.BIT | Kind.MODULAR:
            return np.asarray(values % (element.modulus or 2), np.int64)
        case Kind.POLYNOMIAL:
            zero = _Polynomial([0] * element.length, element.modulus)
            return np.asarray(values.astype(object) + zero, object)
    return np.asarray(values)


_unboxed = np.frompyfunc(lambda x: x.item() if isinstance(x, np.generic) else x, 1, 1)


def _magnitude(values: Values) -> int:
    return max(int(values.max(initial=0)), -int(values.min(initial=0)))


def check_assumption(values: Values, low: Values, high: Values) -> None:
    slack = _ROUNDING * np.maximum(abs(low), abs(high)) if low.dtype.kind == "f" else 0
    broken = np.argwhere(~np.asarray((values >= low - slack) & (values <= high + slack), bool))
    if len(broken):
        element = f" at element {broken[0].tolist()}" if values.ndim else ""
        raise AssumptionError(render(here(), f"the assumed range does not hold{element}"))


def look_up(table: Values, bits: Values) -> Values:
    return np.asarray(table[bits @ (1 << np.arange(bits.shape[-1])[::-1])])


def _ordered(op: str, a: Values, b: Values) -> Values:
    function = np.floor_divide if op == "quotient" else getattr(np, op)
    # A scalar Python integer must not become a uint64 or a float.
    return np.asarray(function(a, b), object if object in (a.dtype, b.dtype) else None)


class Calculator(Engine):
    """A node is a NumPy array."""

    def __init__(self) -> None:
        super().__init__()
        self._planner = Planner()
        self._rows = 0

    def input(self, values: Values, declared: InputType) -> Array:
        element = declared.element
        if declared.shape[:1] == (None,):
            self._rows = len(values)
        if element.length:
            rows = values.reshape(-1, element.length).tolist()
            polynomials = [_Polynomial(row, element.modulus) for row in rows]
            node = np.array(polynomials, object).reshape(values.shape[:-1])
        else:
            node = _cast(values.astype(np.result_type(dtype_of(element), np.int64)), element)
        return Array(self, ArrayType(declared.shape, element, not declared.public), node)

    def output(self, array: Array) -> Values:
        values, element = _cast(array.node, array.element), array.element
        if element.length:
            rows = [polynomial.coefficients for polynomial in values.flat]
            return np.array(rows, np.int64).reshape(*values.shape, element.length)
        return values.astype(dtype_of(element), order="C")

    def pool(self, x: Array, element: Element, share: Array | None) -> Array:
        axis = x.shape.index(None)
        values = self._arithmetic("sum", [x.node], element, {"axes": [axis]})
        result = ArrayType(x.shape[:axis] + x.shape[axis + 1 :], element, secret=True)
        return Array(self, result, values if share is None else np.asarray(values / self._rows))

    def collect(self, x: Array) -> Array:
        self.row_count(least=1)
        return Array(self, ArrayType((1, self._rows, *x.shape[1:]), x.element, True), x.node[None])

    def row_count(self, least: int) -> Array:
        if self._rows < least:
            raise InputError(
                f"there are {self._rows} rows, and what this circuit makes of them needs at least "
                f"{least}"
            )
        return Array(self, ArrayType((), INTEGER, secret=False), np.array(self._rows))

    def chosen(self, result: Array, choice: Array, x: Array, y: Array) -> Array:
        """Rounding would break a tie with `x`. Under calibration the result holds its errors."""
        if self.cuts or result.element != REAL:
            return result
        return Array(self, result.type, _cast(np.where(choice.node, x.node, y.node), REAL))

    def rearrange(self, move: Move, operands: Sequence[Array], element: Element) -> Array:
        shapes = [operand.shape for operand in operands]
        free = any(None in shape for shape in shapes)
        shape = self._planner.plan(move, shapes).shape if free else None
        nodes = [x.node if x.element == element else _cast(x.node, element) for x in operands]
        values = move(*nodes)
        values = np.asarray(values, None if hasattr(values, "dtype") else object)
        if values.dtype == object:  # `np.pad` fills in zeros of int64, which would wrap.
            values = np.asarray(_unboxed(values), object)
        if shape is not None:  # `np.squeeze` would take a single row for an axis of extent 1.
            values = values.reshape(self._extents(shape))
        else:
            checked_shape(values.shape)
        secret = any(operand.type.secret for operand in operands)
        return Array(self, ArrayType(shape or values.shape, element, secret), values)

    def compute(self, op: str, operands: Sequence[Array], result: ArrayType, **more: Any) -> Values:
        element = result.element
        nodes: list[Values] = [operand.node for operand in operands]
        if op in ("add", "sub", "mul", "sum", "contract", "polyval"):
            return self._arithmetic(op, nodes, element, more | {"rank": len(result.shape)})
        match op:
            case "constant":
                values = more["value"]
            case "div":
                values = nodes[0].astype(dtype_of(element)) / nodes[1]
            case "conj":
                values = np.conj(nodes[0])
            case "gather":
                values = self._gather(nodes[0], result, more)
            case "approximate":
                values = sample(
                    more["exact"], _cast(nodes[0], element), checked=not more["function"]
                )
            case "lookup":
                values = look_up(more["table"], nodes[0])
            case "greater" | "equal" | "maximum" | "quotient":
                values = _ordered(op, *nodes)
            case "among":
                values = nodes[0]
                if more.get("index") and not np.all(
                    (values >= nodes[1][0]) & (values <= nodes[1][1])
                ):
                    raise InputError(render(here(), "this index is out of bounds"))
            case "assume":
                if not more.get("proved"):
                    check_assumption(nodes[0], more["low"], more["high"])
                values = nodes[0]
            case _:
                raise NotImplementedError(op)
        return _cast(values, element)

    def _gather(self, values: Values, result: ArrayType, more: dict[str, Any]) -> Values:
        """The two gathers that need no plan: one row, and a broadcast over the free axis."""
        if values.ndim > len(result.shape):
            return np.asarray(values[more["indices"][0], ...])
        return np.broadcast_to(values, self._extents(result.shape))

    def _extents(self, shape: Shape) -> list[int]:
        return [self._rows if extent is None else extent for extent in shape]

    def _arithmetic(
        self, op: str, nodes: list[Values], element: Element, more: dict[str, Any]
    ) -> Values:
        if op == "polyval":
            total = np.zeros(nodes[0].shape, np.int64)
            for value in more["coefficients"][::-1]:
                total = self._arithmetic("mul", [total, nodes[0]], element, {})
                total = self._arithmetic("add", [total, np.asarray(value)], element, {})
            return total
        # A real result of complex operands has no imaginary part to lose, but they have.
        if not any(map(np.iscomplexobj, nodes)) or element.kind != Kind.REAL:
            nodes = [_cast(node, element) for node in nodes]
        if element.kind in (Kind.INTEGER, Kind.MODULAR):
            sizes = [_magnitude(node) + 1 for node in nodes]
            terms = 1 if op in ("add", "sub", "mul") else min(node.size for node in nodes)
            bound = sum(sizes) if op in ("add", "sub") else math.prod(sizes) * max(terms, 1)
            INTEGER_BITS.check(bound.bit_length())
            nodes = [node.astype(np.int64 if bound < 2**63 else object) for node in nodes]
        if op == "sum":
            values = nodes[0].sum(axis=tuple(more["axes"]))
        elif op == "contract":
            lhs, rhs = more["lhs_labels"], more["rhs_labels"]
            kept = list(range(more["rank"]))
            values = np.einsum(
                nodes[0], lhs, nodes[1], rhs, kept, optimize=nodes[0].dtype != object
            )
        else:
            values = {"add": np.add, "sub": np.subtract, "mul": np.multiply}[op](*nodes)
        # A scalar Python integer must not become a uint64 or a float.
        return _cast(np.asarray(values, object if nodes[0].dtype == object else None), element)
