"""How MLIR spells the attributes, types and locations of a traced circuit."""

import functools
import hashlib
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._source import Location
from .._types import Kind
from .engine import ArrayType

UNIT = object()
"""An attribute that is only there or not."""

_MNEMONICS = {Kind.INTEGER: "int", Kind.MODULAR: "mod"}
_SCALARS = {"i": "i64", "f": "f64", "c": "complex<f64>"}
# Longer ones are spelt in hexadecimal, which is quicker to write and to parse.
_LONGEST_READABLE_CONSTANT = 16
# That is a megabyte of text.
_LONGEST_SPELT_CONSTANT = 1 << 16


def string(text: str) -> str:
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


def dense(values: NDArray[Any]) -> str:
    if values.size == 1:
        text = _literal(values.item())
    elif values.size <= _LONGEST_READABLE_CONSTANT:
        text = _literal(values.tolist())
    else:
        text = f'"0x{values.tobytes().hex()}"'
    return f"dense<{text}> : {_tensor(values.shape, _SCALARS[values.dtype.kind])}"


def dense_or_named(values: NDArray[Any], files: dict[str, bytes] | None) -> str:
    """A large constant goes into `files`, if there are any, since its text would be slow."""
    if files is None or values.size <= _LONGEST_SPELT_CONSTANT:
        return dense(values)
    data = values.tobytes()
    name = f"constant_{hashlib.sha256(data).hexdigest()}"
    files[name] = data
    return f"dense_resource<{name}> : {_tensor(values.shape, _SCALARS[values.dtype.kind])}"


def attribute(value: Any) -> str:
    match value:
        case bool():
            return str(value).lower()
        case str():
            return string(value)
        case np.ndarray():
            return dense(value)
        case []:
            return "array<i64>"
        case [float(), *_]:
            return f"array<f64: {', '.join(map(_literal, value))}>"
        case [str(), *_]:
            return f"[{', '.join(map(string, value))}]"
        case [*_]:
            return f"array<i64: {', '.join(map(str, value))}>"
        case dict():
            pairs = (f"{key} = {attribute(x)}" for key, x in value.items() if x is not None)
            return "{" + ", ".join(pairs) + "}"
    return "unit" if value is UNIT else _literal(value)


@functools.lru_cache(maxsize=1024)
def tensor_type(array: ArrayType) -> str:
    kind, figures = array.element.kind, array.element[1:]
    element = "!fhe." + _MNEMONICS.get(kind, kind.name.lower())
    if any(figures):
        element += f"<{', '.join(str(figure) for figure in figures if figure)}>"
    return _tensor(array.shape, f"!fhe.secret<{element}>" if array.secret else element)


def location(at: Location) -> str:
    end = f" to {at.end_line}:{at.end_column}" if at.end_line else ""
    return f"loc({string(at.file)}:{at.line}:{at.column}{end})"


def options(chosen: Mapping[str, Any]) -> str:
    """Keywords are bare, and what is left to the compiler is left out."""
    pairs = (
        f"{name} = {value if isinstance(value, str) else attribute(value)}"
        for name, value in chosen.items()
        if value != "auto"
    )
    return f"#rs.options<{', '.join(pairs)}>"
