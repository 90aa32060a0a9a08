"""Circuits: Python functions with declared inputs."""

import contextlib
import functools
import inspect
import itertools
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ._calibration import Calibration, Samples, offering_samples
from ._columns import in_declared_order
from ._compiler import run_compiler
from ._deployment import DEFAULT_MAX_ROWS, Deployment, through_rounds
from ._inputs import Port, Values, check_inputs
from ._limits import AXES
from ._manifest import structured
from ._options import (
    DEFAULT_BANDWIDTH,
    DEFAULT_EVALUATIONS,
    DEFAULT_MARGIN,
    DEFAULT_RESOLUTION,
    DEFAULT_TOLERANCE,
    Parameters,
    PerOutput,
    accuracies,
    checked_margin,
    checked_resolution,
    choose,
    earlier_manifest,
    module_options,
)
from ._program import Program
from ._source import Location, blaming, here, origin, refusal, render
from ._trace.array import Array, Form
from ._trace.calculator import Calculator
from ._trace.cuts import Cuts, Treat
from ._trace.engine import Engine
from ._trace.history import History
from ._trace.memory import ROW_MAJOR
from ._trace.moves import convert
from ._trace.operands import common_element, engine_of, holds_traced, is_bits, lift, operand
from ._trace.sampling import UserFunctions
from ._trace.tracer import Tracer
from ._trace.views import order_of
from ._trace.writes import standing_in
from ._types import InputType
from .errors import CompileError, Error, InputError, ResourceError

_POSITIONAL = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
# That of a circuit which is given no option about rows or state.
_ALONE = Deployment()


def _port(name: str, declared: InputType) -> Port:
    kind, modulus, length = declared.element
    low, high = (0 if end is None else end for end in (declared.low, declared.high))
    return Port(
        name,
        kind.name.lower(),
        declared.shape,
        low,
        high,
        modulus,
        length,
        declared.public,
        declared.columns,
        declared.clip,
    )


class Circuit:
    """What `rs.circuit` makes of a function. Call it to compute in the clear, or compile it."""

    def __init__(self, function: Callable[..., Any], inputs: Mapping[str, InputType]) -> None:
        # The function's own attributes stay behind: it may be another circuit.
        functools.update_wrapper(self, function, updated=())
        self._function = function
        code = getattr(inspect.unwrap(function), "__code__", None)
        self._definition = Location(code.co_filename, code.co_firstlineno) if code else here()
        parameters = inspect.signature(function).parameters
        leading = [name for name, own in parameters.items() if own.kind in _POSITIONAL]
        # Inputs go by position as far as they can, since some parameters take no keyword.
        self._positional = list(itertools.takewhile(inputs.__contains__, leading))
        order = [name for name in parameters if name in inputs]
        self._inputs = {name: inputs[name] for name in dict.fromkeys([*order, *inputs])}
        try:
            arguments, keywords = self._arrange(self._inputs)
            inspect.signature(function).bind(*arguments, **keywords)
        except TypeError as error:
            raise refusal(
                f"the declared inputs ({', '.join(inputs)}) do not match the function: {error}",
                at=self._definition,
            ) from None

    def _arrange(self, values: Mapping[str, Any]) -> tuple[list[Any], dict[str, Any]]:
        keywords = {name: value for name, value in values.items() if name not in self._positional}
        return [values[name] for name in self._positional], keywords

    def _invoke(self, values: Mapping[str, Any]) -> Any:
        arguments, keywords = self._arrange(values)
        return self._function(*arguments, **keywords)

    def _outputs(self, engine: Engine, inputs: dict[str, Array]) -> tuple[str, dict[str, Array]]:
        """Runs the function, and returns the structure of its result and the named outputs."""
        inputs = {name: x.copied(ROW_MAJOR, Form.EITHER) for name, x in inputs.items()}
        try:
            result = self._invoke(inputs)
        except MemoryError as error:
            at = origin(error) or self._definition
            raise ResourceError(render(at, "there is too little memory for this")) from error
        except (TypeError, ValueError, IndexError, AttributeError, ArithmeticError) as error:
            # NumPy turns our refusal to become a number into an error of its own.
            if isinstance(error.__cause__, Error):
                raise error.__cause__ from None
            raise refusal(str(error), at=origin(error) or self._definition) from error
        engine.check_overwritten()
        if isinstance(result, Mapping):
            structure, named = "dict", dict(result)
        elif isinstance(result, tuple | list):
            structure, named = "tuple", {str(index): value for index, value in enumerate(result)}
        else:
            structure, named = "value", {"0": result}
        if not named or not all(isinstance(name, str) and name for name in named):
            raise self._refusal("a circuit returns at least one value, and its keys are strings")
        with blaming(self._definition):
            return structure, {name: self._output(engine, value) for name, value in named.items()}

    def _output(self, engine: Engine, value: Any) -> Array:
        if value is None or isinstance(value, Mapping):
            raise self._refusal("a circuit returns an array, or a tuple or dict of arrays")
        given = operand(value)
        array = lift(engine, given, common_element([given]))
        if array.engine is not engine:
            raise self._refusal("this returns a traced value from another call of a circuit")
        AXES.check(array.ndim)
        if None in array.shape[1:]:
            raise self._refusal(f"a result has shape {array.shape}, but None must stay first")
        return array.copied()

    def _carried(
        self, structure: str, outputs: dict[str, Array], deployment: Deployment
    ) -> dict[str, Array]:
        """The outputs, of which the carried ones have the names and the types of their inputs."""
        outputs = deployment.named(structure, outputs)
        for name in deployment.carry:
            deployment.check_state(name, self._inputs[name], outputs[name])
            outputs[name] = convert(outputs[name], self._inputs[name].element)
        return outputs

    def _refusal(self, message: str) -> Exception:
        return refusal(message, at=self._definition)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        """Checks the inputs and computes in the clear. Inside another circuit, it is inlined."""
        values = dict(zip(self._inputs, arguments, strict=False))
        if len(arguments) > len(values) or values.keys() & keywords.keys():
            raise InputError(f"give each of these inputs once: {', '.join(self._inputs)}")
        values |= keywords
        if holds_traced(list(values.values())):
            return self._inline(values)
        return structured(*self._calculate(check_inputs(self._ports, values)))

    @property
    def _ports(self) -> list[Port]:
        return list(itertools.starmap(_port, self._inputs.items()))

    def _calculate(
        self,
        arrays: Mapping[str, Values],
        treat: Treat | None = None,
        deployment: Deployment = _ALONE,
    ) -> tuple[str, dict[str, Values]]:
        engine = Calculator()
        inputs = {name: engine.input(arrays[name], own) for name, own in self._inputs.items()}
        if treat:
            engine.cuts, engine.history = Cuts(deployment.fresh(inputs), treat), History()
        structure, outputs = self._outputs(engine, inputs)
        outputs = self._carried(structure, outputs, deployment)
        # Its arrays refer back to the engine, so they would wait for the garbage collector.
        engine.history = None
        try:
            return structure, {name: engine.output(output) for name, output in outputs.items()}
        except OverflowError:
            raise self._refusal("an integer result does not fit in int64") from None

    def _calculate_rounds(
        self, deployment: Deployment, arrays: Mapping[str, Values], treat: Treat
    ) -> Mapping[str, Values]:
        def step(own: Mapping[str, Values]) -> Mapping[str, Values]:
            return self._calculate(own, treat, deployment)[1]

        return through_rounds(step, arrays, deployment.carry, deployment.rounds)

    def _inline(self, values: dict[str, Any]) -> Any:
        if values.keys() != self._inputs.keys():
            raise refusal(f"this circuit takes the inputs {', '.join(self._inputs)}")
        values = {
            name: in_declared_order(value, name, self._inputs[name].columns)
            for name, value in values.items()
        }
        operands = {name: operand(value) for name, value in values.items()}
        engine = engine_of(operands.values())
        with contextlib.ExitStack() as stack:
            for name, value in operands.items():
                if isinstance(value, np.ndarray):
                    given, declared = values[name], self._inputs[name].element
                    element = common_element([] if is_bits(value) else [value], declared)
                    array = convert(lift(engine, value, element), element)
                    if isinstance(given, np.ndarray):
                        array = array.copied(order_of(given), Form.ARRAY)
                        stack.enter_context(standing_in(array, given))
                    operands[name] = array
            return self._invoke(operands)

    def _trace(
        self,
        options: Mapping[str, Any] | None = None,
        tolerance: PerOutput = DEFAULT_TOLERANCE,
        rtol: PerOutput = 0.0,
        files: dict[str, bytes] | None = None,
        calibration: Calibration | None = None,
        resolution: float = DEFAULT_RESOLUTION,
        deployment: Deployment = _ALONE,
    ) -> tuple[str, UserFunctions]:
        """The circuit as MLIR, and the user's functions that it approximates.

        Large constants go into `files`, if that is given.
        """
        tracer = Tracer(self._definition, files, resolution, deployment)
        inputs = {name: tracer.input(name, declared) for name, declared in self._inputs.items()}
        if calibration:
            tracer.cuts = Cuts(deployment.fresh(inputs), calibration.assume)
        structure, outputs = self._outputs(tracer, inputs)
        outputs = self._carried(structure, outputs, deployment)
        elements = {name: output.element for name, output in outputs.items()}
        accuracy = accuracies(elements, tolerance, rtol)
        if calibration and calibration.has_cuts:
            # The cuts share the other half.
            accuracy = {name: (own[0] / 2, own[1] / 2) for name, own in accuracy.items()}
        text = tracer.module(structure, outputs, accuracy, options or module_options())
        tracer.functions.restore()
        return text, tracer.functions

    def compile(
        self,
        *,
        target: str = "auto",
        tolerance: PerOutput = DEFAULT_TOLERANCE,
        rtol: PerOutput = 0.0,
        scheme: str = "auto",
        transform: str = "auto",
        layout: str = "auto",
        security: int = 128,
        parameters: Parameters | None = None,
        insecure: bool = False,
        share_results: bool = False,
        standard_ring: bool = False,
        manifest: str | os.PathLike[str] | bytes | None = None,
        bandwidth: float = DEFAULT_BANDWIDTH,
        evaluations: float = DEFAULT_EVALUATIONS,
        rows: float | None = None,
        max_request_bytes: float | None = None,
        max_key_bytes: float | None = None,
        max_peak_bytes: float | None = None,
        bootstrap: bool = True,
        samples: Mapping[str, object] | Sequence[Mapping[str, object]] | None = None,
        margin: float = DEFAULT_MARGIN,
        guard: bool = True,
        resolution: float = DEFAULT_RESOLUTION,
        max_rows: float = DEFAULT_MAX_ROWS,
        carry: Sequence[str] | None = None,
        rounds: float | None = None,
    ) -> Program:
        """Compiles the circuit, or raises `CompileError`.

        Each real output is within `tolerance + rtol * abs(reference)` of the direct call's; a dict
        or a tuple sets these for each output. Of the programs within the three limits, it takes
        the one whose requests are quickest, with transfers at `bandwidth` bytes a second, and one
        upload of the keys for every `evaluations`. With `samples`, ranges are `margin` times
        those that they show, and the tolerance is empirical. docs/language.md has every option.
        """
        choose("target", target)
        options = module_options(
            parameters,
            scheme=scheme,
            transform=transform,
            layout=layout,
            security=security,
            insecure=insecure,
            share_results=share_results,
            standard_ring=standard_ring,
            bandwidth=bandwidth,
            evaluations=evaluations,
            rows=rows,
            max_request_bytes=max_request_bytes,
            max_key_bytes=max_key_bytes,
            max_peak_bytes=max_peak_bytes,
            bootstrap=bootstrap,
            guard=guard,
        )
        earlier = earlier_manifest(manifest, options["insecure"])
        margin, resolution = checked_margin(margin), checked_resolution(resolution)
        deployment = Deployment.checked(self._inputs, max_rows, carry, rounds, manifest)

        def build(calibration: Calibration | None) -> Program:
            constants: dict[str, bytes] = {}
            chosen = options | ({"calibrated": True} if calibration else {})
            module, functions = self._trace(
                chosen, tolerance, rtol, constants, calibration, resolution, deployment
            )
            return Program(run_compiler(module, functions, earlier, constants), target)

        if samples is None:
            with offering_samples(self._inputs.values()):
                return build(None)
        if share_results:
            raise CompileError(
                "share_results=True needs a proved bound on noise to size its flooding, and so "
                "does not go with samples="
            )
        run = functools.partial(self._calculate_rounds, deployment)
        calibration = Calibration(run, Samples(samples, self._ports), margin, resolution)
        return calibration.compile(build, tolerance, rtol)

    def __repr__(self) -> str:
        return f"<circuit {getattr(self, '__name__', '')}({', '.join(self._inputs)})>"

    def __reduce__(self) -> str | tuple[Any, ...]:
        # Used as a decorator, a circuit has taken its function's name, so pickle finds only it.
        name = getattr(self, "__qualname__", "")
        if getattr(sys.modules.get(self.__module__), name, None) is self:
            return name
        return Circuit, (self._function, self._inputs)


def circuit(*misplaced: object, **inputs: InputType) -> Callable[[Callable[..., Any]], Circuit]:
    """Makes a circuit of a function. Each keyword declares the type of the input of that name."""
    check_declarations({} if misplaced else inputs)
    return lambda function: Circuit(function, inputs)


def check_declarations(inputs: Mapping[str, InputType]) -> None:
    if not inputs:
        raise refusal("declare the inputs by name, as in @rs.circuit(x=rs.real(0, 1))")
    for name, declared in inputs.items():
        if name.startswith("_") or not name.isidentifier():
            raise refusal(f"an input's name is an identifier with no leading underscore: {name!r}")
        if not isinstance(declared, InputType):
            raise refusal(f"{name} needs a type such as rs.real(0, 1), not {declared!r}")
