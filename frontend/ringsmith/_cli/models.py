"""Loads an ONNX model, with the ranges and shapes that the command line gives its inputs."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .._circuit import Circuit
from .._inputs import Port
from .._models.binding import circuit_of, keyword_of
from .._models.graph import Declared
from .._models.reading import read
from .._source import blaming
from .._types import InputType, Shape, bit, integer, real
from ..errors import InputError
from .circuits import split_suffix
from .reading import read_inputs


def _by_name(flag: str, words: Sequence[str] | None) -> dict[str, str]:
    given: dict[str, str] = {}
    for word in words or ():
        name, _, value = word.partition("=")
        if not value or name in given:
            raise InputError(f"{flag} takes NAME=VALUE, once for an input, and not {word!r}")
        given[name] = value
    return given


def _shape(name: str, text: str | None, declared: Declared) -> Shape:
    if text is None:
        if declared.shape is None or None in declared.shape[1:]:
            raise InputError(f"the model leaves the shape of {name} open; give --shape {name}=N,N")
        return declared.shape
    try:
        return tuple(None if part.strip() == "None" else int(part) for part in text.split(","))
    except ValueError:
        raise InputError(f"{text!r} is not a shape, such as 1,28,28 or None,30") from None


def _ends(name: str, text: str, shape: Shape, arguments: argparse.Namespace) -> tuple[Any, Any]:
    if not Path(split_suffix(text)[0]).exists():
        try:
            low, high = map(float, text.split(","))
        except ValueError:
            raise InputError(f"the range {text!r} is neither LOW,HIGH nor a file") from None
        return low, high
    row = shape[1:] if len(shape) > 1 else ()
    port = Port(name, "real", (None, *row), -np.inf, np.inf)
    (block,) = read_inputs([f"{name}={text}"], [port], None, arguments)
    rows = block[name]
    if rows.shape[1:] != row or not rows.size or rows.dtype.kind == "c":
        raise InputError(f"{text} holds the shape {rows.shape}, and not real rows of {port.shape}")
    return rows.min(axis=0), rows.max(axis=0)


def load_model(path: str, output: str, arguments: argparse.Namespace) -> Circuit:
    graph = read(path, output=output)
    ranges, shapes = _by_name("--range", arguments.range), _by_name("--shape", arguments.shape)
    declared = {keyword_of(name): own for name, own in graph.inputs.items()}
    named = ranges.keys() | shapes.keys()
    if len(declared) == len(named) == 1:
        declared = dict(zip(named, declared.values(), strict=True))
    if strays := sorted(named - declared.keys()):
        raise InputError(f"the inputs of {path} are {', '.join(declared)}, and not {strays[0]!r}")
    inputs: dict[str, InputType] = {}
    with blaming(graph.at):
        for name, own in declared.items():
            shape = _shape(name, shapes.get(name), own)
            if own.kind == "b":
                inputs[name] = bit(shape=shape)
            elif name in ranges:
                ends = _ends(name, ranges[name], shape, arguments)
                inputs[name] = (integer if own.kind in "iu" else real)(*ends, shape=shape)
            else:
                raise InputError(f"{path} needs the range of {name}: give --range {name}=LOW,HIGH")
        return circuit_of(graph, inputs)
