"""Matches the user's declarations to a model's inputs, and makes the circuit."""

import dataclasses
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .._circuit import Circuit, check_declarations
from .._columns import quoted
from .._source import blaming, refusal
from .._trace.array import Array
from .._types import BIT, INTEGER, REAL, InputType, Shape
from .graph import Declared, Graph
from .rewrites import simplify

# The widest element that may stand for each kind of NumPy type. "V" has bfloat16 and its kin.
_WIDEST = {"b": BIT, "i": INTEGER, "u": INTEGER, "f": REAL, "V": REAL}


class Model:
    """The function of a model's circuit. Unlike a closure, it pickles."""

    def __init__(self, graph: Graph, names: dict[str, str]) -> None:
        self.__name__ = Path(graph.title).stem
        self._graph, self._names = graph, names

    def __call__(self, /, **inputs: Any) -> Any:
        graph, values, one_row = self._graph, {}, False
        for keyword, value in inputs.items():
            declared = graph.inputs[self._names[keyword]]
            _check_shape(keyword, value.shape, declared.shape)
            one_row |= None in value.shape and (declared.shape or ())[:1] == (1,)
            values[self._names[keyword]] = value
        results = graph.run(values, one_row)
        if one_row and not all(isinstance(x, Array) and None in x.shape for x in results.values()):
            raise refusal("this model takes one row at a time: declare 1 for None", at=graph.at)
        return results if len(results) > 1 else results[graph.outputs[0]]


def _check_shape(keyword: str, shape: Shape, wanted: Shape | None) -> None:
    if wanted is None:
        return
    pairs = zip(shape, wanted, strict=False)
    if len(shape) != len(wanted) or any(m not in (None, n or 1) for n, m in pairs):
        raise refusal(f"{keyword} has the shape {shape}, but the model takes {wanted}")


def keyword_of(name: str) -> str:
    """`input.1` is `input_1`."""
    keyword = re.sub(r"\W", "_", name).lstrip("_")
    return keyword if keyword.isidentifier() else f"input_{keyword}"


def match_names(graph: Graph, keywords: list[str]) -> dict[str, str]:
    """The model's input for each keyword."""
    if len(keywords) == len(graph.inputs) == 1:
        return dict(zip(keywords, graph.inputs, strict=True))
    names = {keyword_of(name): name for name in graph.inputs}
    if len(names) < len(graph.inputs):
        raise refusal(f"the inputs {quoted(list(graph.inputs))} differ only in punctuation")
    if names.keys() != set(keywords):
        raise refusal(
            f"the inputs of {graph.title} are {quoted(list(names)) or 'none'}; declare each once, "
            f"and not {quoted(keywords) or 'none'}"
        )
    return names


def _completed(keyword: str, given: InputType, wanted: Declared) -> InputType:
    """A declaration with no shape takes the model's."""
    if wanted.kind not in _WIDEST:
        raise refusal(f"the model's input {keyword} is no array of real numbers")
    if given.element > _WIDEST[wanted.kind]:
        raise refusal(f"{keyword} is {given.element}, but the model takes {_WIDEST[wanted.kind]}s")
    if not given.shape and wanted.shape:
        if None in wanted.shape[1:]:
            raise refusal(f"the model takes {wanted.shape}, so {keyword} needs its shape declared")
        ones = (1,) * len(wanted.shape)
        low, high = (None if end is None else end.reshape(ones) for end in (given.low, given.high))
        given = dataclasses.replace(given, shape=wanted.shape, low=low, high=high)
    _check_shape(keyword, given.shape, wanted.shape)
    return given


def circuit_of(graph: Graph, inputs: Mapping[str, InputType]) -> Circuit:
    names = match_names(graph, list(inputs))
    check_declarations(inputs)
    inputs = {key: _completed(key, own, graph.inputs[names[key]]) for key, own in inputs.items()}
    simplify(graph)
    with blaming(graph.at):
        return Circuit(Model(graph, names), inputs)
