"""The engine that writes a circuit as MLIR, in the form of docs/compiler-interface.md."""

import contextlib
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._deployment import Deployment
from .._manifest import ROW_COUNT, ROW_MASK
from .._options import DEFAULT_RESOLUTION
from .._source import Location, here, refusal
from .._types import BIT, INTEGER, Element, InputType
from ..errors import CompileError
from . import spelling
from .array import Array
from .engine import ArrayType, Engine, Move
from .gather import Planner
from .history import History
from .loops import Boundary, Form, Op, Rounds, Value, rolled
from .operands import checked_shape, uniform_range
from .printer import Names, Printer
from .sampling import UserFunctions
from .spelling import UNIT, attribute, tensor_type

_COUNT, _MASK = ArrayType((), INTEGER, secret=False), ArrayType((None,), BIT, secret=False)


class Tracer(Engine):
    """A node is a `Value`."""

    encrypts = True

    def __init__(
        self,
        definition: Location,
        files: dict[str, bytes] | None = None,
        resolution: float = DEFAULT_RESOLUTION,
        deployment: Deployment | None = None,
    ) -> None:
        super().__init__()
        self.history = History()
        self.resolution = resolution
        self._doubts: list[tuple[Array, float, int]] = []
        self._deployment = deployment or Deployment()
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
        # The values that are known only once all rows have come, and the fewest rows they need.
        self._pooled: set[Value] = set()
        self._least_rows = 0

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

    def _supplied(self, name: str, result: ArrayType) -> Array:
        """An input that the evaluator supplies. `module` spells it out, once its range is known."""
        return Array(self, result, self._source(name, self._definition))

    def _spelt(self, source: Op) -> Op:
        assert isinstance(source.form, Form)
        ends = {"low": np.array(self._least_rows), "high": np.array(self._deployment.max_rows)}
        texts = {
            ROW_COUNT: f'fhe.input "{ROW_COUNT}" {attribute(ends)} -> {tensor_type(_COUNT)}',
            ROW_MASK: f'fhe.input "{ROW_MASK}" -> {tensor_type(_MASK)}',
        }
        text = texts.get(source.form.before)
        return source._replace(form=source.form._replace(before=text)) if text else source

    def row_count(self, least: int) -> Array:
        if least > (most := self._deployment.max_rows):
            raise refusal(f"this needs at least {least} rows, but max_rows={most}")
        self._least_rows = max(self._least_rows, least)
        count = self._supplied(ROW_COUNT, _COUNT)
        self._pooled.add(count.node)
        return count

    def _pool(self, x: Array, result: ArrayType, *share: Array, **more: Any) -> Array:
        operands = [x, self._supplied(ROW_MASK, _MASK), *share]
        node = self.compute("pool", operands, result, max_rows=self._deployment.max_rows, **more)
        self._pooled.add(node)
        return Array(self, result, node)

    def pool(self, x: Array, element: Element, share: Array | None) -> Array:
        self.row_count(least=0)
        result = ArrayType(tuple(filter(None, x.shape)), element, secret=True)
        return self._pool(x, result, *([] if share is None else [share]))

    def collect(self, x: Array) -> Array:
        self.row_count(least=1)
        shape = checked_shape((*self._deployment.places, *x.shape[1:]))
        return self._pool(x, ArrayType(shape, x.element, secret=True), collects=UNIT)

    def middle_of(self, x: Array) -> NDArray[Any] | None:
        ends = self.declared.get(x.node)
        return None if ends is None else np.asarray(ends[0] / 2 + ends[1] / 2)

    def never_negative(self, x: Array) -> Array:
        ends = uniform_range(x, 0.0, sys.float_info.max)
        return Array(self, x.type, self.compute("assume", [x], x.type, **ends, proved=UNIT))

    def compute(self, op: str, operands: Sequence[Array], result: ArrayType, **more: Any) -> Value:
        at = self._alias(here())
        if op == "constant":
            value = spelling.dense_or_named(more["value"], self._files)
            return self._source(f"fhe.constant {value} -> {tensor_type(result)}", at)
        if op == "approximate":
            exact = more.pop("exact")
            more["function"] = more["function"] or self.functions.name(exact, result.shape)
        if more.get("resolution"):
            more["resolution"] = self.resolution
        nodes = tuple([operand.node for operand in operands])
        if not self._pooled.isdisjoint(nodes):
            if None in result.shape:
                raise refusal(
                    "a result for all rows may not feed back into the rows, which pass only once",
                    "return it, and give it to another circuit as an input; or use var, std or cov",
                )
            self._pooled.add(len(self._ops))
        inputs = ", ".join([tensor_type(operand.type) for operand in operands])
        attributes = f" {attribute(more)}" if more else ""
        form = Form(f"fhe.{op} ", f"{attributes} : ({inputs}) -> {tensor_type(result)}", at)
        self._ops.append(Op(self._forms.setdefault(form, form), nodes, (len(self._ops),)))
        if op == "assume" and "proved" not in more and "unused" not in more:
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
        ops = [*map(self._spelt, self._sources.values()), *rolled(self._ops, self._calls, needed)]
        names: Names = {}
        at = f"loc(#at{self._definition})"
        lines = [
            *(f"#at{alias} = {spelling.location(own)}" for own, alias in self._aliases.items()),
            f"rs.circuit options {spelling.options(options)} returns #rs.structure<{structure}>"
            f"{' attributes {joins}' * self._deployment.joins} {{",
            *Printer().lines(ops, names, "  "),
        ]
        for name, output in outputs.items():
            tolerance, rtol = accuracies[name]
            rounds = self._deployment.rounds if name in self._deployment.carry else None
            accuracy = attribute({"tolerance": tolerance, "rtol": rtol, "rounds": rounds})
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
