"""The options that say how a program is fed: with how many rows, and with its own results."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from ._inputs import Values
from ._limits import ROUNDS
from ._options import checked_count
from ._types import InputType, promote
from .errors import CompileError

if TYPE_CHECKING:
    from ._trace.array import Array

# Part of the interface, as the defaults of `_options` are.
DEFAULT_MAX_ROWS = 1_000_000
# As many as the elements of an array in a file.
_MOST_ROWS = 2**40

# A maximum keeps each chunk apart until the last has come, and each party starts a new chunk.
_PARTIES_OF_MAXIMUM = 8
# The slots of the ring in which circuits bootstrap.
_LARGEST_CHUNK = 2**15

_Output = TypeVar("_Output")


class JointManifest(bytes):
    """A manifest to follow, all of whose keys and inputs the new one is to keep."""


@dataclasses.dataclass(frozen=True)
class Deployment:
    max_rows: int = DEFAULT_MAX_ROWS
    carry: tuple[str, ...] = ()
    rounds: int = 1
    joins: bool = False
    """Whether the circuit is one of several under a `JointManifest`."""

    @classmethod
    def checked(
        cls, inputs: Mapping[str, InputType], max_rows: Any, carry: Any, rounds: Any, manifest: Any
    ) -> "Deployment":
        names = [carry] if isinstance(carry, str) else [] if carry is None else carry
        if not isinstance(names, list | tuple | set) or not all(isinstance(x, str) for x in names):
            raise CompileError(f"carry must be a list of names, not {carry!r}")
        if bool(names) != (rounds is not None):
            raise CompileError(
                "carry= names the outputs that come back as inputs, and rounds= says in how many "
                "evaluations at most; give both"
            )
        for name in names:
            if name not in inputs:
                raise CompileError(f"carry names {name!r}, but the inputs are {list(inputs)}")
            if inputs[name].public or None in inputs[name].shape:
                raise CompileError(f"to be carried, {name} must be secret, and of a fixed shape")
        return cls(
            checked_count("max_rows", max_rows, _MOST_ROWS),
            tuple(sorted(set(names))),
            checked_count("rounds", rounds, ROUNDS.most) if names else 1,
            isinstance(manifest, JointManifest),
        )

    @property
    def places(self) -> tuple[int, int]:
        """The chunks that a maximum has room for, and the rows of each.

        They are so small that the parties' last chunks at most double their number: 1,000 rows
        take 15 chunks of 128.
        """
        rows = min(
            max(2 ** (self.max_rows - 1).bit_length() // _PARTIES_OF_MAXIMUM, 1), _LARGEST_CHUNK
        )
        return min((self.max_rows - 1) // rows + _PARTIES_OF_MAXIMUM, self.max_rows), rows

    def named(self, structure: str, outputs: dict[str, _Output]) -> dict[str, _Output]:
        """A circuit's one value takes the name of its one carried input."""
        if structure == "value" and len(self.carry) == 1:
            return {self.carry[0]: outputs["0"]}
        for name in self.carry:
            if name not in outputs:
                raise CompileError(
                    f"carry names {name!r}, but the outputs are {list(outputs)}; "
                    f"return a dict that has the next {name} under that name"
                )
        return outputs

    def check_state(self, name: str, first: InputType, next: "Array") -> None:
        if next.shape != first.shape or promote(first.element, next.element) != first.element:
            raise CompileError(
                f"the carried {name} enters as {first.element} values of shape {first.shape}, "
                f"but leaves as {next.element} values of shape {next.shape}"
            )

    def fresh(self, inputs: Mapping[str, _Output]) -> list[_Output]:
        """Those that keep to their declared ranges in all rounds."""
        return [value for name, value in inputs.items() if name not in self.carry]


def through_rounds(
    step: Callable[[Mapping[str, Values]], Mapping[str, Values]],
    inputs: Mapping[str, Values],
    carry: Iterable[str],
    rounds: int,
) -> Mapping[str, Values]:
    """The outputs of all rounds, stacked. The inputs that are not carried stay as they are."""
    results = []
    for _ in range(rounds):
        results.append(step(inputs))
        inputs = {
            **inputs,
            **{name: results[-1][name].astype(inputs[name].dtype) for name in carry},
        }
    if rounds == 1:
        return results[0]
    return {name: np.stack([own[name] for own in results]) for name in results[0]}
