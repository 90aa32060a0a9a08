"""Binds the arguments of a NumPy call. Each one works as in NumPy, or is refused by its name.

An implementation takes NumPy's required arguments by position, and has a parameter of the same name
for each option that it supports. `out` is served here, for all of them.
"""

import functools
import inspect
from collections.abc import Callable, Container, Mapping, Sequence
from typing import Any

import numpy as np

from .._source import refusal
from .._types import Shape
from .array import FUNCTIONS, Array, Form, Function
from .masks import Selection
from .memory import Order
from .operands import holds_traced
from .remedies import OF_OPTIONS, name_of
from .writes import store

OrderRule = Callable[[Sequence[Any], Shape], Order]

# NumPy's signatures give `<no value>` for these defaults, and those of ufuncs are not all there.
_DEFAULTS = {"where": True, "keepdims": False}
_UFUNC_DEFAULTS = {"casting": "same_kind", "order": "K", "subok": True, **_DEFAULTS}
_UFUNC_DEFAULTS |= {"dtype": None, "signature": None}
_NO_VALUE = inspect.signature(np.sum).parameters["keepdims"].default


def _chosen(options: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """The options that differ from their defaults."""

    def is_default(value: Any, default: Any) -> bool:
        return value is default or value is _NO_VALUE or (type(value) is str and value == default)

    return {key: x for key, x in options.items() if not is_default(x, defaults.get(key, _NO_VALUE))}


def _refuse_strays(name: str, options: Mapping[str, Any], taken: Container[str]) -> None:
    for option in options:
        if option not in taken:
            notes = [OF_OPTIONS[option]] if option in OF_OPTIONS else []
            raise refusal(f"{name} takes no `{option}` on traced values", *notes)


def _check_traced(name: str, arguments: Sequence[Any]) -> None:
    if not holds_traced(arguments):
        raise refusal(
            f"{name} of plain arrays takes no traced `out`",
            "assign its result: `a[...] = result`",
        )


def like_numpy(name: str, prototype: Function, implementation: Function) -> Function:
    """Takes arguments as `prototype` does."""
    signature = inspect.signature(prototype)
    defaults = {key: parameter.default for key, parameter in signature.parameters.items()}
    defaults |= {key: x for key, x in _DEFAULTS.items() if defaults.get(key) is _NO_VALUE}
    own = inspect.signature(implementation).parameters
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in own.values())

    def bound(*arguments: Any, **keywords: Any) -> Any:
        required: list[Any] = []
        options: dict[str, Any] = {}
        for key, value in signature.bind(*arguments, **keywords).arguments.items():
            parameter = signature.parameters[key]
            if parameter.kind is parameter.VAR_POSITIONAL:
                required += value
            elif parameter.kind is parameter.VAR_KEYWORD:
                options |= value
            elif parameter.default is parameter.empty:
                required.append(value)
            else:
                options[key] = value
        options = _chosen(options, defaults)
        out = options.pop("out", None)
        if not takes_any:
            _refuse_strays(name, options, own)
        if out is not None:
            _check_traced(name, [*required, *options.values()])
        result = implementation(*required, **options)
        return result if out is None else store(result, out)

    return bound


def making(implementation: Function, order: OrderRule, form: Form = Form.SCALAR) -> Function:
    """For a function whose result is a new array, even where it has an argument's values."""

    @functools.wraps(implementation)
    def new(*arguments: Any, **options: Any) -> Array:
        result: Array = implementation(*arguments, **options)
        return result.copied(order([*arguments, *options.values()], result.shape), form)

    return new


def recipe(
    *functions: Function, prototype: Function | None = None
) -> Callable[[Function], Function]:
    """Registers the implementation of NumPy's `functions`, whose result is new or a tuple.

    Its order in memory counts as unknown. One that NumPy has in C needs a `prototype`.
    """

    def register(implementation: Function) -> Function:
        @functools.wraps(implementation)
        def new(*arguments: Any, **options: Any) -> Any:
            result = implementation(*arguments, **options)
            return result.copied() if isinstance(result, Array) else result

        for function in functions:
            FUNCTIONS[function] = like_numpy(name_of(function), prototype or function, new)
        return implementation

    return register


def like_ufunc(
    name: str,
    implementation: Function,
    order: OrderRule,
    broadcasts: bool = False,
    reduces: bool = False,
) -> Function:
    """NumPy passes a ufunc's operands by position and all else by name, with `out` in a tuple.

    One that `broadcasts` fills a larger `out`. One that `reduces` has options, and computes in the
    type of its `out`.
    """
    taken = inspect.signature(implementation).parameters if reduces else ()

    def bound(*operands: Any, out: Any = (None,), **options: Any) -> Any:
        if any(isinstance(x, Selection) for x in operands):
            return NotImplemented
        if options:
            options = _chosen(options, _UFUNC_DEFAULTS)
            _refuse_strays(f"np.{name}", options, taken)
        if out[0] is not None:
            _check_traced(f"np.{name}", operands)
            return store(implementation(*operands, **options), out[0], broadcasts, not reduces)
        result: Array = implementation(*operands, **options)
        return result.copied(order(operands, result.shape) if result.ndim > 1 else None)

    return bound
