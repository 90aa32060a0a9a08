"""The engine that writes a circuit as MLIR, in the form of docs/compiler-interface.md."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._source import Location, here, refusal
from .._types import Element, InputType, Kind
from .array import Array, ArrayType, Engine, Move
from .gather import Planner
from .sampling import UserFunctions

_MNEMONICS = {Kind.INTEGER: "int", Kind.MODULAR: "mod"}
_SCALARS = {"i": "i64", "f": "f64", "c": "complex<f64>"}
_LONGEST_READABLE_CONSTANT = 16


def _string(text: str) -> str:
    raw = text.encode(errors="replace")
    return '"' + re.sub(rb'[^ -~]|["\\]', lambda byte: b"\\%02X" % byte[0][0], raw).decode() + '"'


def _literal(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, complex):
        return f"({_literal(value.real)}, {_literal(value.imag)})"
    text = repr(value)
    # MLIR wants a point in every float.
    return text if "." in text else text.replace("e", ".0e")


def _tensor(shape: Sequence[int | None], element: str) -> str:
    return "tensor<" + "x".join([*(str(extent or "?") for extent in shape), element]) + ">"


def _dense(values: NDArray[Any]) -> str:
    if values.size == 1:
        text = _literal(values.item())
    elif values.size <= _LONGEST_READABLE_CONSTANT:
        text = _literal(values.tolist())
    else:
        text = f'"0x{values.tobytes().hex()}"'
    return f"dense<{text}> : {_tensor(values.shape, _SCALARS[values.dtype.kind])}"


def _attribute(value: Any) -> str:
    match value:
        case bool():
            return str(value).lower()
        case str():
            return _string(value)
        case np.ndarray():
            return _dense(value)
        case []:
            return "array<i64>"
        case [float(), *_]:
            return f"array<f64: {', '.join(map(_literal, value))}>"
        case [*_]:
            return f"array<i64: {', '.join(map(str, value))}>"
        case dict():
            pairs = (f"{key} = {_attribute(x)}" for key, x in value.items() if x is not None)
            return "{" + ", ".join(pairs) + "}"
    return _literal(value)


def _type(array: ArrayType) -> str:
    kind, figures = array.element.kind, array.element[1:]
    element = "!fhe." + _MNEMONICS.get(kind, kind.name.lower())
    if any(figures):
        element += f"<{', '.join(str(figure) for figure in figures if figure)}>"
    return _tensor(array.shape, f"!fhe.secret<{element}>" if array.secret else element)


class _Types(dict[ArrayType, str]):
    def __missing__(self, key: ArrayType) -> str:
        return self.setdefault(key, _type(key))


class Tracer(Engine):
    """A node is the name of an SSA value."""

    def __init__(self, definition: Location) -> None:
        super().__init__()
        self.functions = UserFunctions()
        self._planner = Planner()
        self._types = _Types()
        self._aliases: dict[Location, int] = {}
        self._constants: dict[str, str] = {}
        self._arguments: list[str] = []
        self._body: list[str] = []
        self._definition = f"#at{self._alias(definition)}"

    def _alias(self, location: Location) -> int:
        return self._aliases.setdefault(location, len(self._aliases))

    def _emit(self, text: str) -> str:
        name = f"%{len(self._body)}"
        self._body.append(f"    {name} = {text} loc(#at{self._alias(here())})")
        return name

    def input(self, name: str, declared: InputType) -> Array:
        result = ArrayType(declared.shape, declared.element, not declared.public)
        node = f"%arg{len(self._arguments)}"
        attributes = {"fhe.name": name, "fhe.low": declared.low, "fhe.high": declared.high}
        self._arguments.append(
            f"{node}: {self._types[result]} {_attribute(attributes)} loc({self._definition})"
        )
        return Array(self, result, node)

    def compute(self, op: str, operands: Sequence[Array], result: ArrayType, **more: Any) -> str:
        types = self._types
        if op == "constant":
            text = f"fhe.constant {_dense(more['value'])} -> {types[result]}"
            if text not in self._constants:
                self._constants[text] = self._emit(text)
            return self._constants[text]
        if op == "approximate":
            exact = more.pop("exact")
            more["function"] = more["function"] or self.functions.name(exact, result.shape)
        nodes = ", ".join([operand.node for operand in operands])
        inputs = ", ".join([types[operand.type] for operand in operands])
        attributes = f" {_attribute(more)}" if more else ""
        return self._emit(f"fhe.{op} {nodes}{attributes} : ({inputs}) -> {types[result]}")

    def rearrange(self, move: Move, operands: Sequence[Array], element: Element) -> Array:
        shape, used, carried, indices = self._planner.plan(move, [x.shape for x in operands])
        if not used:
            raise refusal("this keeps no element of the traced array")
        inputs = [operands[index] for index in used]
        result = ArrayType(shape, element, any(x.type.secret for x in inputs))
        unmoved = all(axis in (-1, own) for own, axis in enumerate(carried[0]))
        if unmoved and result == inputs[0].type and indices == list(range(len(indices))):
            return inputs[0].copied()
        axes = [axis for own in carried for axis in own]
        node = self.compute("gather", inputs, result, carried=axes, indices=indices)
        return Array(self, result, node)

    def module(
        self,
        structure: str,
        outputs: Mapping[str, Array],
        accuracies: Mapping[str, tuple[float, float]],
        options: Mapping[str, Any],
    ) -> str:
        types = [self._types[output.type] for output in outputs.values()]
        results = []
        for name, type in zip(outputs, types, strict=True):
            tolerance, rtol = accuracies[name]
            attributes = {"fhe.name": name, "fhe.tolerance": tolerance, "fhe.rtol": rtol}
            results.append(f"{type} {_attribute(attributes)}")
        nodes = ", ".join(output.node for output in outputs.values())
        lines = [
            f"#at{alias} = loc({_string(at.file)}:{at.line}:{at.column}"
            + (f" to {at.end_line}:{at.end_column})" if at.end_line else ")")
            for at, alias in self._aliases.items()
        ]
        lines += [
            f"module attributes {_attribute({'rs.options': dict(options)})} {{",
            f"  func.func @circuit({', '.join(self._arguments)})",
            f"      -> ({', '.join(results)})",
            f"      attributes {_attribute({'fhe.structure': structure})} {{",
            *self._body,
            f"    return {nodes} : {', '.join(types)} loc({self._definition})",
            f"  }} loc({self._definition})",
            "}\n",
        ]
        return "\n".join(lines)
