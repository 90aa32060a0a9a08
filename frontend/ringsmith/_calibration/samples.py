"""The user's samples, checked, and parted into those to measure on and those to hold back."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from .._inputs import Port, Values, check_inputs
from .._types import REAL, InputType
from ..errors import CompileError, InputError

Batch = dict[str, Values]
"""The inputs of one run. With a free axis, each row is a sample."""

# Enough to try the program on, and few enough to leave the others their ranges and gains.
_HELD_ONE_IN = 5


class Samples:
    def __init__(self, given: object, ports: Sequence[Port]) -> None:
        listed = [given] if isinstance(given, Mapping) else given
        if not isinstance(listed, list | tuple) or not all(isinstance(x, Mapping) for x in listed):
            raise CompileError(
                "samples must be a dict of inputs as `run` takes them, or a list of such"
            )
        self._free = [port.name for port in ports if port.any_rows]
        batches = []
        for number, values in enumerate(listed):
            try:
                batches.append(check_inputs(ports, values))
            except InputError as error:
                raise InputError(f"in samples[{number}]: {error}") from None
        self.count = sum(map(self._size, batches))
        if not self.count:
            raise CompileError("samples must hold one sample at least")
        is_held = np.arange(self.count) % _HELD_ONE_IN == _HELD_ONE_IN - 1
        self.kept = self._chosen(batches, ~is_held)
        self.held = self._chosen(batches, is_held)

    def few_kept(self, batches: int, rows: int) -> list[Batch]:
        """Up to that many batches or rows, spread evenly."""
        count = sum(map(self._size, self.kept))
        some = self.kept[:: -(-len(self.kept) // batches)]
        return self._chosen(some, np.arange(count) % -(-count // rows) == 0) if self._free else some

    def _size(self, batch: Batch) -> int:
        return len(batch[self._free[0]]) if self._free else 1

    def _chosen(self, batches: list[Batch], mask: Values) -> list[Batch]:
        ends = np.cumsum([self._size(batch) for batch in batches])
        return [
            batch | {name: batch[name][own] for name in self._free}
            for batch, own in zip(batches, np.split(mask, ends), strict=False)
            if own.any()
        ]


@contextlib.contextmanager
def offering_samples(inputs: Iterable[InputType]) -> Iterator[None]:
    """Adds a note to a refusal for lack of proof, which is one that suggests `rs.assume`."""
    try:
        yield
    except CompileError as error:
        lacks_proof = "rs.assume" in str(error) and "give samples=" not in str(error)
        if lacks_proof and any(declared.element == REAL for declared in inputs):
            note = "or give samples=, to take ranges and gains from data and not the worst case"
            error.args = (f"{error}\nnote: {note}",)
        raise
