"""A model as a list of nodes, which runs on plain and traced arrays alike."""

import collections
import dataclasses
import inspect
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from .._source import Location, blaming, refusal, render
from .._trace.array import Array
from .._trace.moves import astype
from .._types import Shape
from ..errors import Error, ResourceError
from .operators import OPERATORS
from .operators.common import Rows, widened


class Declared(NamedTuple):
    """What a model says of an input. An extent of None is left open."""

    shape: Shape | None
    kind: str
    """That of its NumPy type."""


@dataclasses.dataclass
class Node:
    operator: str
    inputs: list[str]
    """An optional one that is left out has the name ""."""
    outputs: list[str]
    attributes: dict[str, Any]
    opset: int
    at: Location

    def run(self, values: Mapping[str, Any], wanted: set[str], rows: Rows) -> dict[str, Any]:
        """Those of its outputs that are `wanted`."""
        function = OPERATORS[self.operator]
        parameters = inspect.signature(function).parameters
        offered = {"opset": self.opset, "outputs": len(self.outputs), "rows": rows}
        keywords = self.attributes | {key: offered[key] for key in offered.keys() & parameters}
        given = [values[name] if name else None for name in self.inputs]
        # CastLike is the only operator that asks how narrow a type is.
        operands = given if self.operator == "CastLike" else list(map(widened, given))
        try:
            with blaming(self.at), np.errstate(all="ignore"):
                results = function(*operands, **keywords)
                results = results if isinstance(results, tuple) else (results,)
                if wanted.intersection(self.outputs[len(results) :]):
                    raise refusal(f"Ringsmith computes only {len(results)} of this node's outputs")
                pairs = zip(self.outputs, results, strict=False)
                found = {name: x() if callable(x) else x for name, x in pairs if name in wanted}
        except MemoryError as error:
            raise ResourceError(render(self.at, "there is too little memory for this")) from error
        except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError) as error:
            if isinstance(error.__cause__, Error):
                raise error.__cause__ from None
            shapes = ", ".join(str(x.shape) for x in given if x is not None)
            notes = [f"the shapes of its inputs are {shapes}"] if shapes else []
            if any(isinstance(x, np.ndarray) and None in x.flat for x in given):
                notes.append("it needs the number of rows, so give the first axis a fixed extent")
            raise refusal(str(error), *notes, at=self.at) from error
        return {name: x if isinstance(x, Array) else np.asarray(x) for name, x in found.items()}


@dataclasses.dataclass
class Graph:
    title: str
    inputs: dict[str, Declared]
    outputs: list[str]
    nodes: list[Node]
    constants: dict[str, Any]

    def prune(self) -> None:
        """Drops the nodes and constants that no output needs."""
        needed, kept = set(self.outputs), []
        for node in reversed(self.nodes):
            if needed.intersection(filter(None, node.outputs)):
                needed.update(node.inputs)
                kept.append(node)
        self.nodes = kept[::-1]
        self.constants = {name: self.constants[name] for name in needed & self.constants.keys()}

    @property
    def at(self) -> Location:
        return Location(self.title, 0)

    def uses(self) -> collections.Counter[str]:
        operands = (name for node in self.nodes for name in node.inputs if name)
        return collections.Counter([*operands, *self.outputs])

    def _as_declared(self, name: str, value: Any) -> Any:
        """Integers become reals, or Div would round them. But trees compare them exactly."""
        if not isinstance(value, Array):
            return value
        users = (node.operator for node in self.nodes if name in node.inputs)
        only_trees = name not in self.outputs and all(own.startswith("Tree") for own in users)
        return astype(value, float) if self.inputs[name].kind in "fV" and not only_trees else value

    def run(self, inputs: Mapping[str, Any], one_row: bool = False) -> dict[str, Any]:
        """With `one_row`, the model was made for a batch of 1, which the free axis replaces."""
        values = self.constants | {name: self._as_declared(name, x) for name, x in inputs.items()}
        uses = self.uses()
        wanted = set(uses)
        engine = next((x.engine for x in inputs.values() if isinstance(x, Array)), None)
        for node in self.nodes:
            values |= node.run(values, wanted, Rows(engine, one_row))
            for name in filter(None, node.inputs):
                uses[name] -= 1
                if not uses[name]:
                    del values[name]
        return {name: widened(values[name]) for name in self.outputs}
