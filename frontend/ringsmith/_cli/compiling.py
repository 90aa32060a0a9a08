"""Compiles a circuit with the command line's options."""

import argparse
import dataclasses

from .._circuit import Circuit
from .._inputs import Array, Port
from .._models import require
from .._options import CHOICES, COUNTS, Parameters
from .._program import Program
from ..errors import InputError
from .circuits import load_circuit, running, split_suffix
from .reading import read_inputs

_OPTIONS = (*CHOICES, *COUNTS, "bandwidth", "tolerance", "rtol", "manifest", "margin")
_OPTIONS += ("resolution", "max_rows", "carry", "rounds")


def _samples(arguments: argparse.Namespace, ports: list[Port]) -> list[dict[str, Array]]:
    """A name that comes again starts the next set."""
    sets: list[dict[str, str]] = []
    for word in arguments.samples:
        name = word.partition("=")[0]
        if not sets or name in sets[-1]:
            sets.append({})
        sets[-1][name] = word
    marks = {name: getattr(arguments, name, None) for name in ("decimal", "header")}
    return [
        block
        for words in sets
        for block in read_inputs(argparse.Namespace(inputs=words.values(), **marks), ports, None)
    ]


def chosen_circuit(arguments: argparse.Namespace) -> Circuit:
    path, name = split_suffix(arguments.circuit)
    if path.lower().endswith(".onnx"):
        require("onnx", "onnx")
        from .models import load_model

        return load_model(path, name, arguments)
    if arguments.range or arguments.shape:
        raise InputError(f"--range and --shape are for .onnx files; {path} declares its own inputs")
    return load_circuit(arguments.circuit)


def compile_circuit(arguments: argparse.Namespace) -> Program:
    given = {name: value for name, value in vars(arguments).items() if value is not None}
    pinned = {f.name: given[f.name] for f in dataclasses.fields(Parameters) if f.name in given}
    options = {name: given[name] for name in _OPTIONS if name in given}
    circuit = chosen_circuit(arguments)
    if arguments.samples:
        options["samples"] = _samples(arguments, circuit._ports)
    with running(split_suffix(arguments.circuit)[0]):
        return circuit.compile(parameters=Parameters(**pinned), **options)


def given_options(arguments: argparse.Namespace) -> set[str]:
    """The options of `compile` that the command line sets to other than their defaults."""
    names = (*_OPTIONS, "samples", *(field.name for field in dataclasses.fields(Parameters)))
    return {n for n in names if getattr(arguments, n, None) not in (None, *CHOICES.get(n, ())[:1])}
