"""Compiles several circuits for one key set.

They are first compiled as one circuit that has all their inputs and outputs. Each then follows that
one's manifest, and keeps all its keys and inputs.
"""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ._circuit import Circuit
from ._deployment import JointManifest
from ._options import DEFAULT_TOLERANCE, PerOutput, accuracies
from ._program import Program
from ._source import here
from ._trace.array import Array
from ._trace.tracer import Tracer
from ._types import InputType
from .errors import CompileError

# Alone, a circuit may place its values at other levels, whose scales were chosen for other values.
# If it then misses its tolerance, the joint circuit's is divided by the next of these.
_SLACKS = (1, 16, 1024)


def compile_all(circuits: Iterable[Circuit], **options: Any) -> list[Program]:
    """Compiles the circuits under one scheme and for one key set, or raises `CompileError`.

    Secret inputs of one name share a ciphertext. The client of any of the programs makes keys and
    encrypts for all, and each decrypts its own results. The options are those of `Circuit.compile`.
    A dict of tolerances names outputs of any circuit, and a list has an entry for each circuit.
    """
    listed = list(circuits) if isinstance(circuits, Iterable) else []
    if not listed or not all(isinstance(circuit, Circuit) for circuit in listed):
        raise CompileError("rs.compile_all takes a list of circuits")
    if options.get("carry"):
        raise CompileError("state comes back only to its own program, so carry= needs `compile`")
    joint = _joined(listed)
    outputs = list(map(_elements, listed))
    tolerances = _for_each("tolerance", options.pop("tolerance", DEFAULT_TOLERANCE), outputs)
    rtols = _for_each("rtol", options.pop("rtol", 0.0), outputs)
    accuracy = {
        f"{number}.{name}": pair
        for number, own in enumerate(map(accuracies, outputs, tolerances, rtols))
        for name, pair in own.items()
    }

    slacks = list(_SLACKS)
    while True:
        shared = options | _shared_options(joint, accuracy, slacks.pop(0), options)
        try:
            return [
                circuit.compile(tolerance=tolerance, rtol=rtol, **_narrowed(shared, circuit))
                for circuit, tolerance, rtol in zip(listed, tolerances, rtols, strict=True)
            ]
        except CompileError:
            if not slacks or shared["scheme"] != "ckks":
                raise


def _shared_options(
    joint: Circuit, accuracy: Mapping[str, tuple[float, float]], slack: int, options: dict[str, Any]
) -> dict[str, Any]:
    """Compiles the joint circuit, and gives the options by which each circuit follows it."""
    with warnings.catch_warnings():
        # Each circuit gives its own again.
        warnings.simplefilter("ignore")
        whole = joint.compile(
            tolerance={name: pair[0] / slack for name, pair in accuracy.items()},
            rtol={name: pair[1] / slack for name, pair in accuracy.items()},
            **options,
        )
    manifest = JointManifest(whole._files["manifest.json"])
    return {"manifest": manifest, "scheme": whole.report()["scheme"]}


def _is_alike(first: InputType, second: InputType) -> bool:
    return all(np.array_equal(own, vars(second)[name]) for name, own in vars(first).items())


def _joined(circuits: Sequence[Circuit]) -> Circuit:
    declared: dict[str, InputType] = {}
    for circuit in circuits:
        for name, own in circuit._inputs.items():
            if not _is_alike(declared.setdefault(name, own), own):
                raise CompileError(
                    f"{circuit!r} declares {name} otherwise than an earlier circuit; inputs of one "
                    "name are one input, so give them one type and range, or two names"
                )

    def all_circuits(**inputs: Array) -> dict[str, Array]:
        engine = next(iter(inputs.values())).engine
        return {
            f"{number}.{name}": output
            for number, circuit in enumerate(circuits)
            for name, output in circuit._outputs(engine, _of(circuit, inputs))[1].items()
        }

    joint = Circuit(all_circuits, declared)
    joint._definition = here()
    return joint


def _of(circuit: Circuit, inputs: Mapping[str, Any]) -> dict[str, Any]:
    return {name: inputs[name] for name in circuit._inputs}


def _elements(circuit: Circuit) -> dict[str, Any]:
    """Those of its outputs."""
    tracer = Tracer(circuit._definition, files={})
    inputs = {name: tracer.input(name, declared) for name, declared in circuit._inputs.items()}
    return {name: output.element for name, output in circuit._outputs(tracer, inputs)[1].items()}


def _for_each(option: str, given: Any, outputs: Sequence[Mapping[str, Any]]) -> list[PerOutput]:
    if isinstance(given, Mapping):
        if strays := [name for name in given if all(str(name) not in own for own in outputs)]:
            raise CompileError(f"{option} names {strays[0]!r}, which no circuit returns")
        return [{name: x for name, x in given.items() if str(name) in own} for own in outputs]
    if not isinstance(given, tuple | list):
        return [given] * len(outputs)
    if len(given) != len(outputs):
        raise CompileError(f"{option} has {len(given)} values for {len(outputs)} circuits")
    return list(given)


def _narrowed(options: dict[str, Any], circuit: Circuit) -> dict[str, Any]:
    """The options, with samples of this circuit's inputs alone."""
    samples = options.get("samples")
    if samples is None:
        return options
    listed = [samples] if isinstance(samples, Mapping) else samples
    return options | {"samples": [_of(circuit, own) for own in listed]}
