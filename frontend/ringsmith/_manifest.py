"""What Python needs of a manifest: how arrays enter and leave the runtime."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from ._inputs import Port, Values, check_inputs
from .errors import InputError

# The public inputs that the evaluator supplies itself; see runtime/format/Manifest.h.
ROW_COUNT, ROW_MASK = "#rows", "#mask"


def structured(structure: str, outputs: dict[str, Values]) -> Any:
    """The outputs as the circuit returns them: in a "dict", in a "tuple", or as one "value"."""
    if structure == "dict":
        return outputs
    return tuple(outputs.values()) if structure == "tuple" else next(iter(outputs.values()))


def _port(entry: Mapping[str, Any]) -> Port:
    kind, shape = entry["type"]["kind"], entry["shape"]
    ends = {
        end: np.array(entry[end], np.int64 if kind == "integer" else np.float64).reshape(
            entry["range_shape"]
        )
        for end in ("low", "high")
        if entry.get(end)
    }
    return Port(
        entry["name"],
        kind,
        (None, *shape[1:]) if entry["any_rows"] else tuple(shape),
        low=ends.get("low", 0),
        high=ends.get("high", 0),
        modulus=entry["type"]["modulus"],
        length=entry["type"]["length"],
        public=entry.get("public", False),
        columns=tuple(entry.get("columns", ())),
        clip=entry.get("clip", False),
    )


def _array_named(name: str, arrays: Mapping[str, Values]) -> Values | None:
    source, _, divisor = name.partition("//")
    array = arrays.get(source)
    return np.asarray(array // int(divisor), order="C") if divisor and array is not None else array


class Manifest:
    """A manifest that the runtime has validated."""

    def __init__(self, text: bytes) -> None:
        content = json.loads(text)
        self.text = text
        entries = {entry["name"]: entry for entry in content["inputs"]}
        self._names = list(entries)
        count, _ = (entries.pop(name, None) for name in (ROW_COUNT, ROW_MASK))
        self.max_rows: int | None = count and int(count["high"][0])
        """Only a program that pools its rows has a limit."""
        self.joint_inputs = [_port(entry) for name, entry in entries.items() if "//" not in name]
        """With those that only the other programs of `rs.compile_all` read.

        The user gives none that is named like "x//16": that is a quotient of `x`.
        """
        self.inputs = [port for port in self.joint_inputs if "unused" not in entries[port.name]]
        self.public_inputs = [port for port in self.inputs if port.public]
        carried = {own["name"]: own["rounds"] for own in content["outputs"] if "rounds" in own}
        self.carry, self.rounds = list(carried), max(carried.values(), default=1)
        results = [entry for entry in content["outputs"] if "witness" not in entry]
        self._words = [(_port(entry), "high_word" in entry) for entry in results]
        self.outputs = [port for port, is_high in self._words if not is_high]
        self.structure: str = content["structure"]
        self.chunk_rows: int | None = next(
            (entry["shape"][0] for entry in content["inputs"] if entry["any_rows"]), None
        )

    def check_public(self, values: Mapping[str, object]) -> dict[str, Values]:
        """Checks the inputs that an evaluation takes beside its ciphertexts."""
        for port in self.inputs:
            if not port.public and port.name in values:
                raise InputError(f"{port.name} is secret: encrypt it, and pass the ciphertext")
        return check_inputs(self.public_inputs, values)

    def arguments(self, arrays: Mapping[str, Values]) -> tuple[list[Values | None], int]:
        """Checked arrays in the order of the inputs, and their number of rows, or -1."""
        rows = [len(arrays[p.name]) for p in self.joint_inputs if p.any_rows and p.name in arrays]
        return [_array_named(name, arrays) for name in self._names], rows[0] if rows else -1

    def check_rows(self, rows: int) -> None:
        """The runtime checks this too, but only once it has come that far."""
        if self.max_rows and rows > self.max_rows:
            raise InputError(
                f"there are more rows than max_rows={self.max_rows}; compile the circuit for more"
            )

    def empty_words(self, rows: int) -> list[Values]:
        """For the runtime to fill. An output that may be any int64 comes as two."""
        return [np.empty(port.array_shape(max(rows, 0)), port.dtype) for port, _ in self._words]

    def joined(self, words: list[Values]) -> list[Values]:
        outputs: list[Values] = []
        for (_, is_high), array in zip(self._words, words, strict=True):
            if is_high:
                outputs[-1] += array << 32
            else:
                outputs.append(array)
        return outputs

    def named(self, outputs: list[Values]) -> dict[str, Values]:
        return {
            port.name: array.astype(np.uint8) if port.kind == "bit" else array
            for port, array in zip(self.outputs, outputs, strict=True)
        }

    def structured(self, outputs: list[Values]) -> Any:
        return structured(self.structure, self.named(outputs))
