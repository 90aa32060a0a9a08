"""Checks users' arrays against declared types. No message shows a value: it may be a secret."""

import cmath
import numbers
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._columns import in_declared_order
from .errors import InputError

Values = NDArray[Any]
"""A plain array. `Array` is the traced one."""


@dataclass(frozen=True, eq=False)
class Port:
    """The declaration of an input or an output."""

    name: str
    kind: str
    """One of real, complex, integer, bit, modular and polynomial."""
    shape: tuple[int | None, ...]
    """Without a polynomial's axis of coefficients. The first extent may be None."""
    low: ArrayLike = 0
    high: ArrayLike = 0
    """With `low`, the range of reals and integers; alone, the largest modulus of complex values."""
    modulus: int = 0
    length: int = 0
    public: bool = False
    columns: tuple[str, ...] = ()
    """The names along the last axis, if it has any."""
    clip: bool = False

    @property
    def any_rows(self) -> bool:
        return self.shape[:1] == (None,)

    @property
    def dtype(self) -> type[np.number[Any]]:
        """The type in which values reach and leave the runtime."""
        if self.kind == "real":
            return np.float64
        return np.complex128 if self.kind == "complex" else np.int64

    def array_shape(self, rows: int) -> tuple[int, ...]:
        shape = tuple(rows if extent is None else extent for extent in self.shape)
        return (*shape, self.length) if self.kind == "polynomial" else shape


class _Checker:
    def __init__(self, port: Port, first_row: int) -> None:
        self.port = port
        self.first_row = first_row

    def require(self, holds: ArrayLike, fault: str) -> None:
        if not np.all(holds):
            raise InputError(f"{self.element(_first_false(holds))} {fault}")

    def element(self, index: tuple[int, ...]) -> str:
        if not index:
            return self.port.name
        place = (index[0] + self.first_row, *index[1:])
        column = f" (column {self.port.columns[index[-1]]!r})" if self.port.columns else ""
        return f"{self.port.name}[{', '.join(map(str, place))}]{column}"

    def shaped(self, value: object) -> Values:
        port = self.port
        try:
            array = np.asarray(value)
        except (TypeError, ValueError):
            raise InputError(f"{port.name} is not a rectangular array of numbers") from None
        if isinstance(value, list | tuple) and array.dtype.kind in "fc" and port.dtype is np.int64:
            # NumPy rounds the large integers of a list that also holds floats.
            array = np.array(value, dtype=object)
        if array.dtype.kind not in "biufcO":
            raise InputError(f"{port.name} must hold numbers, not {array.dtype.name} values")
        expected = port.array_shape(len(array) if array.ndim else 0)
        if array.shape != expected:
            declared = (*port.shape, *expected[len(port.shape) :])
            raise InputError(f"{port.name} has shape {array.shape}, but is declared {declared}")
        if isinstance(value, np.ma.MaskedArray):
            self.require(~np.ma.getmaskarray(value), "is masked")
        return array

    def numeric(self, array: Values) -> Values:
        """Brings finite numbers of any type to the port's, never by truncation."""
        dtype = self.port.dtype
        if array.dtype.kind == "O":
            self.require(_each(_is_finite, array), "is not a finite number")
            if dtype is not np.complex128:
                self.require(_each(lambda x: x.imag == 0, array), "is not real")
                array = _each(lambda x: x.real, array, object)
            if dtype is np.int64:
                self.require(_each(lambda x: -(2**63) <= x < 2**63, array), "does not fit 64 bits")
                self.require(_each(lambda x: int(x) == x, array), "is not a whole number")
        elif array.dtype.kind in "fc":
            self.require(np.isfinite(array), "is NaN or infinite")
            if array.dtype.kind == "c" and dtype is not np.complex128:
                self.require(array.imag == 0, "is not real")
                array = array.real
            if dtype is np.int64:
                limit = np.float64(2**63)
                self.require((array >= -limit) & (array < limit), "does not fit 64 bits")
                self.require(array == np.floor(array), "is not a whole number")
        elif array.dtype == np.uint64 and dtype is np.int64:
            self.require(array < np.uint64(2**63), "does not fit 64 bits")
        with np.errstate(over="ignore"):
            return np.asarray(array, dtype=dtype, order="C")

    def in_range(self, array: Values) -> None:
        port = self.port
        if port.kind == "complex":
            # The modulus of bound * exp(1j * angle) may round upwards.
            inside = np.abs(array) <= np.multiply(port.high, 1 + 2.0**-50)
            self.require(inside, "has a modulus above its declared bound")
            return
        largest = {"bit": 1, "modular": port.modulus - 1, "polynomial": port.modulus - 1}
        low, high = (0, largest[port.kind]) if port.kind in largest else (port.low, port.high)
        inside = (array >= np.asarray(low)) & (array <= np.asarray(high))
        if not inside.all():
            index = _first_false(inside)
            ends = [np.broadcast_to(end, array.shape)[index].item() for end in (low, high)]
            raise InputError(f"{self.element(index)} is outside its declared range {ends}")


def _first_false(holds: ArrayLike) -> tuple[int, ...]:
    return tuple(map(int, np.unravel_index(np.argmin(holds), np.shape(holds))))


def _each(function: Any, array: Values, dtype: type = bool) -> Values:
    return np.array([function(x) for x in array.flat], dtype=dtype).reshape(array.shape)


def _is_finite(value: Any) -> bool:
    try:
        return isinstance(value, numbers.Complex | Decimal | np.bool_) and cmath.isfinite(value)
    except (OverflowError, ValueError):
        return False


def check_input(port: Port, value: object, first_row: int = 0) -> Values:
    """Returns `value` as a contiguous array of `port.dtype`, which may share its memory.

    Messages number the rows from `first_row`, for a block of a longer input.
    """
    checker = _Checker(port, first_row)
    array = checker.numeric(checker.shaped(in_declared_order(value, port.name, port.columns)))
    if port.clip:
        array = np.asarray(np.clip(array, port.low, port.high), order="C")
    checker.in_range(array)
    return array


def check_inputs(
    ports: Iterable[Port], values: Mapping[str, object], first_row: int = 0
) -> dict[str, Values]:
    """Checks that `values` has exactly these inputs, with equally many rows where that is free."""
    declared = {port.name: port for port in ports}
    for name in values:
        if name not in declared:
            expected = ", ".join(declared) or "none"
            raise InputError(f"there is no input {name!r} here; expected: {expected}")
    if missing := [name for name in declared if name not in values]:
        raise InputError(f"missing input: {', '.join(missing)}")
    arrays = {
        name: check_input(port, values[name], first_row if port.any_rows else 0)
        for name, port in declared.items()
    }
    rows = {name: len(arrays[name]) for name, port in declared.items() if port.any_rows}
    if len(set(rows.values())) > 1:
        counts = ", ".join(f"{name} has {count}" for name, count in rows.items())
        raise InputError(f"inputs must have equally many rows, but {counts}")
    return arrays
