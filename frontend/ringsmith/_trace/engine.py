"""What `Tracer` and `Calculator` have in common."""

import abc
import contextlib
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._limits import ROUNDS
from .._source import Location, blaming, here, refusal
from .._types import Element, Shape
from .history import History

if TYPE_CHECKING:
    from .array import Array
    from .cuts import Cuts

Move = Callable[..., Any]
"""A NumPy function that only moves the elements of its arguments about, or fills in zeros."""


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

    def require_own(self, array: "Array") -> None:
        if array.engine is not self:
            raise refusal("this mixes traced values from two calls of circuits")

    def as_one_op(self) -> contextlib.AbstractContextManager[None]:
        """Spans steps whose ranges and errors are better proved than calibrated."""
        return self.cuts.suspended() if self.cuts else contextlib.nullcontext()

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
