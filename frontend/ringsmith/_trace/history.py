"""The latest steps of a circuit, which show a softmax or a sigmoid that is spelled out."""

import collections
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from .array import Array

# A layer norm takes a dozen steps, and each that is remembered keeps its arrays alive.
_REMEMBERED = 32


def same_node(node: Any, other: Any) -> bool:
    return node == other if isinstance(node, int) else node is other


class Step(NamedTuple):
    name: str
    arguments: tuple[Any, ...] = ()


class History:
    def __init__(self) -> None:
        self._steps: collections.deque[tuple[Any, Step]] = collections.deque(maxlen=_REMEMBERED)

    def add(self, result: "Array", step: Step) -> None:
        """Arrays among the arguments must be copies, which no later write changes."""
        self._steps.appendleft((result.node, step))

    def step_to(self, value: Any) -> Step:
        if hasattr(value, "node"):
            for node, step in self._steps:
                if same_node(value.node, node):
                    return step
        return Step("")

    def same(self, a: Any, b: Any) -> bool:
        """Whether they are one value, or have been computed alike."""
        if not hasattr(a, "node") or not hasattr(b, "node"):
            return type(a) is type(b) and np.array_equal(a, b)
        if a.shape != b.shape or same_node(a.node, b.node):
            return bool(a.shape == b.shape)
        first, second = self.step_to(a), self.step_to(b)
        return "" != first.name == second.name and all(
            map(self.same, first.arguments, second.arguments)
        )
