"""The places at which calibration watches a circuit: the secret reals around nonlinear ops.

Each run of the circuit's function meets them in the same order, whatever its engine. So a cut is
known by its line, its shape, and how often those have come before. The rounds of an `rs.repeat`
share their cuts, so that they stay alike.

Later ops take a value from its cut too. In `w - f(x @ w)` the cut of `w` then lies on the way to
the next step, whose range and errors start anew.
"""

import collections
import contextlib
import enum
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from .._source import Location, here
from .._types import REAL, Shape
from .array import Array
from .history import same_node

# A shortcut passes few cuts, and each that is remembered keeps an array alive.
_REMEMBERED = 8
_WITHOUT_POLES = ("sigmoid", "tanh", "exp")


class Use(enum.Enum):
    """What a cut's value goes into, or comes from."""

    PRODUCT = enum.auto()
    FUNCTION = enum.auto()
    POLE = enum.auto()
    """A function that may have a pole or an end at 0, as may any of the user's."""
    COMPARISON = enum.auto()
    """No cut, but an operand whose error counts as that of a result does."""
    INVERSE = enum.auto()
    """Such a cut leaves its matrix alone, and asks for bounds on the singular values."""
    RESULT = enum.auto()
    """Of a function. Its error is measured here, but its range stays the proved one."""
    CORNER = enum.auto()
    """The result of a maximum, whose error is large only where its operands are close."""

    @property
    def is_result(self) -> bool:
        return self in (Use.RESULT, Use.CORNER)


class Cut(NamedTuple):
    at: Location
    shape: Shape
    use: Use
    operand: int
    loops: int
    """How many have begun before it, which tells two loops on one line apart."""
    occurrence: int


Treat = Callable[[Cut, Array, Sequence[Array]], Any]
"""Gives the node that goes on from a cut. After a corner it is also given the two operands."""


class Cuts:
    """The `inputs` have their declared ranges, which are good enough for a product."""

    def __init__(self, inputs: Iterable[Array], treat: Treat) -> None:
        self._inputs = [array.node for array in inputs]
        self._treat = treat
        self._loops = 0
        self._is_suspended = False
        # The nodes before and after the latest cuts.
        self._latest: collections.deque[tuple[Any, Any]] = collections.deque(maxlen=_REMEMBERED)
        self._met: collections.Counter[tuple[Location, Shape, Use, int]] = collections.Counter()

    def looping(self) -> Callable[[], None]:
        """The result is to be called before each round of a loop that starts now, and after it."""
        before = self._met.copy()
        self._loops += 1
        number = self._loops

        def start_round() -> None:
            self._met, self._loops = before.copy(), number
            self._latest.clear()

        return start_round

    def before(
        self, op: str, operands: Sequence[Array], more: Mapping[str, Any]
    ) -> Sequence[Array]:
        operands = [self._after_its_cut(x) for x in operands]
        if op == "greater" and more.get("resolution"):
            return [
                self._compared(self.cut(x, Use.PRODUCT, side)) for side, x in enumerate(operands)
            ]
        if op == "maximum":
            use = Use.FUNCTION
        elif op == "approximate":
            use = Use.FUNCTION if more["function"] in _WITHOUT_POLES else Use.POLE
        elif op in ("mul", "contract", "polyval") and all(x.type.secret for x in operands):
            use = Use.PRODUCT
        else:
            return operands
        # A square stays one, since its range is tighter than a product's.
        if all(same_node(x.node, operands[0].node) for x in operands):
            return [self.cut(operands[0], use, 0)] * len(operands)
        return [self.cut(x, use, number) for number, x in enumerate(operands)]

    def after(self, op: str, operands: Sequence[Array], result: Array) -> Array:
        if op == "maximum":
            return self.cut(result, Use.CORNER, sources=operands)
        return self.cut(result, Use.RESULT) if op == "approximate" else result

    def spectrum(self, matrix: Array) -> Any:
        return self._treat(Cut(here(), matrix.shape, Use.INVERSE, 0, 0, 0), matrix, ())

    def _after_its_cut(self, value: Array) -> Array:
        for node, after in self._latest:
            if same_node(value.node, node):
                value = Array(value.engine, value.type, after)
        return value

    @contextlib.contextmanager
    def suspended(self) -> Iterator[None]:
        before, self._is_suspended = self._is_suspended, True
        try:
            yield
        finally:
            self._is_suspended = before

    def _compared(self, value: Array) -> Array:
        cut = Cut(here(), value.shape, Use.COMPARISON, 0, self._loops, 0)
        return Array(value.engine, value.type, self._treat(cut, value, ()))

    def cut(self, value: Array, use: Use, operand: int = 0, sources: Sequence[Array] = ()) -> Array:
        known = [*self._inputs, *(after for _, after in self._latest)]
        # The samples show one value of what is pooled, and so no range.
        if value.engine.has_pooled and None not in value.shape:
            return value
        if (
            self._is_suspended
            or not value.type.secret
            or value.element != REAL
            or (use is Use.PRODUCT and any(same_node(value.node, node) for node in known))
        ):
            return value
        key = here(), value.shape, use, operand
        self._met[key] += 1
        after = self._treat(Cut(*key, self._loops, self._met[key]), value, sources)
        # Like a traced one, a computed node must differ from the one before it.
        after = after.view() if after is value.node and not isinstance(after, int) else after
        if not use.is_result:
            self._latest.append((value.node, after))
        return Array(value.engine, value.type, after)
