"""Compiles a circuit with the command line's options."""

import argparse
import dataclasses
import inspect

from .._circuit import Circuit
from .._extras import require
from .._inputs import Port, Values
from .._options import CHOICES, Parameters
from .._program import Program
from ..errors import InputError
from .circuits import load_circuit, running, split_suffix
from .reading import read_inputs

# Each of these is a flag of the same name.
_OPTIONS = inspect.signature(Circuit.compile).parameters.keys() - {"self", "parameters"}
_PINNED = [field.name for field in dataclasses.fields(Parameters)]


def _samples(arguments: argparse.Namespace, ports: list[Port]) -> list[dict[str, Values]]:
    """A name that comes again starts the next set."""
    sets: list[dict[str, str]] = []
    for word in arguments.samples:
        name = word.partition("=")[0]
        if not sets or name in sets[-1]:
            sets.append({})
        sets[-1][name] = word
    return [
        block for words in sets for block in read_inputs(words.values(), ports, None, arguments)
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
    pinned = {name: given[name] for name in _PINNED if name in given}
    options = {name: given[name] for name in _OPTIONS if name in given}
    circuit = chosen_circuit(arguments)
    if arguments.samples:
        options["samples"] = _samples(arguments, circuit._ports)
    with running(split_suffix(arguments.circuit)[0]):
        return circuit.compile(parameters=Parameters(**pinned), **options)


def given_options(arguments: argparse.Namespace) -> set[str]:
    """The options for compiling that the command line sets to other than their defaults."""
    return {
        name
        for name in (*_OPTIONS, *_PINNED, "range", "shape")
        if getattr(arguments, name) not in (None, *CHOICES.get(name, ())[:1])
    }
