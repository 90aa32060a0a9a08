"""The engine that writes a circuit as MLIR, in the form of docs/compiler-interface.md."""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from .._source import Location, here, refusal
from .._types import Element, InputType
from ..errors import CompileError
from . import spelling
from .array import Array, ArrayType, Engine, Move
from .gather import Planner
from .history import History
from .loops import Boundary, Form, Op, Rounds, Value, rolled
from .printer import Names, Printer
from .sampling import UserFunctions
from .spelling import UNIT, attribute, tensor_type


class Tracer(Engine):
    """A node is a `Value`."""

    encrypts = True

    def __init__(
        self, definition: Location, files: dict[str, bytes] | None, resolution: float
    ) -> None:
        super().__init__()
        self.history = History()
        self._resolution = resolution
        self._doubts: list[tuple[Array, float, int]] = []
        self._files = files
        self.functions = UserFunctions()
        self._planner = Planner()
        self._aliases: dict[Location, int] = {}
        self._definition = self._alias(definition)
        # Inputs and constants, by their text. They come first, and so lie outside every loop.
        self._sources: dict[str, Op] = {}
        self._ops: list[Op] = []
        # The rounds of a loop share one copy of each op's text.
        self._forms: dict[Form, Form] = {}
        self._calls: list[Rounds] = []

    def _alias(self, location: Location) -> int:
        return self._aliases.setdefault(location, len(self._aliases))

    def _source(self, text: str, location: int) -> Value:
        op = Op(Form(text, "", location), (), (-1 - len(self._sources),))
        return self._sources.setdefault(text, op).results[0]

    def input(self, name: str, declared: InputType) -> Array:
        result = ArrayType(declared.shape, declared.element, not declared.public)
        text = f"fhe.input {spelling.string(name)}"
        if declared.high is not None:
            ends = {"low": declared.low, "high": declared.high}
            text += " " + attribute(
                ends
                | {"columns": declared.columns or None, "clip": UNIT if declared.clip else None}
            )
        node = self._source(f"{text} -> {tensor_type(result)}", self._definition)
        if declared.low is not None:
            self.declared[node] = declared.low, declared.high
        return Array(self, result, node)

    def compute(self, op: str, operands: Sequence[Array], result: ArrayType, **more: Any) -> Value:
        at = self._alias(here())
        if op == "constant":
            value = spelling.dense_or_named(more["value"], self._files)
            return self._source(f"fhe.constant {value} -> {tensor_type(result)}", at)
        if op == "approximate":
            exact = more.pop("exact")
            more["function"] = more["function"] or self.functions.name(exact, result.shape)
        if more.get("resolution"):
            more["resolution"] = self._resolution
        nodes = tuple([operand.node for operand in operands])
        inputs = ", ".join([tensor_type(operand.type) for operand in operands])
        attributes = f" {attribute(more)}" if more else ""
        form = Form(f"fhe.{op} ", f"{attributes} : ({inputs}) -> {tensor_type(result)}", at)
        self._ops.append(Op(self._forms.setdefault(form, form), nodes, (len(self._ops),)))
        if op == "assume" and "proved" not in more:
            self.declared[len(self._ops) - 1] = more["low"], more["high"]
        return len(self._ops) - 1

    def require_decided(self, doubt: Array, limit: float) -> None:
        if doubt.type.secret:
            self._doubts.append((doubt, limit, self._alias(here())))

    def are_equal(self, first: Array, second: Array) -> bool:
        """They are if the same ops made them, as in `y[x > 0] = x[x > 0]`."""
        pairs, seen = [(first.node, second.node)], set()
        while pairs:
            pair = pairs.pop()
            if pair[0] != pair[1] and pair not in seen:
                seen.add(pair)
                if min(pair) < 0 or self._ops[pair[0]].form[:2] != self._ops[pair[1]].form[:2]:
                    return False
                pairs += zip(*(self._ops[node].operands for node in pair), strict=True)
        return True

    @contextlib.contextmanager
    def repeating(self, count: int, at: Location) -> Iterator[Callable[[Sequence[Array]], None]]:
        call = Rounds(self._alias(at), [])

        def mark(arrays: Sequence[Array]) -> None:
            start_round(arrays)
            state = []
            for array in arrays:
                # An array whose values are in doubt is refused only if the circuit reads it.
                with contextlib.suppress(CompileError):
                    if array.engine is self:
                        array.forget_writes()
                        state.append((array.node, array.type))
            call.boundaries.append(Boundary(len(self._ops), state))

        try:
            with super().repeating(count, at) as start_round:
                yield mark
        finally:
            self._calls.append(call)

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
        returned = {name: output.node for name, output in outputs.items()}
        needed = [*returned.values(), *(doubt.node for doubt, _, _ in self._doubts)]
        ops = [*self._sources.values(), *rolled(self._ops, self._calls, needed)]
        names: Names = {}
        at = f"loc(#at{self._definition})"
        lines = [
            *(f"#at{alias} = {spelling.location(own)}" for own, alias in self._aliases.items()),
            f"rs.circuit options {spelling.options(options)} returns #rs.structure<{structure}> {{",
            *Printer().lines(ops, names, "  "),
        ]
        for name, output in outputs.items():
            tolerance, rtol = accuracies[name]
            accuracy = attribute({"tolerance": tolerance, "rtol": rtol})
            lines.append(
                f"  fhe.output {spelling.string(name)} {names[returned[name]]} {accuracy}"
                f" : {tensor_type(output.type)} {at}"
            )
        for doubt, limit, alias in self._doubts:
            # Errors of half the limit raise no false alarm.
            limits = f"threshold = {attribute(limit)}, tolerance = {attribute(limit / 2)}"
            lines.append(
                f'  fhe.output "" {names[doubt.node]} {{witness = 0 : i32, {limits}}}'
                f" : {tensor_type(doubt.type)} loc(#at{alias})"
            )
        return "\n".join([*lines, f"}} {at}\n"])
