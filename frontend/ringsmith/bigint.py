"""Products of large integers, in the clear, on the CPU or the GPU.

An operand holds Python integers, in lists or a NumPy array. It may also be an array of an unsigned
type with one more axis, the last, along which lie each number's words, least significant first.

A result is a list if the operands are lists, and words, of the first operand's type, if they are
words and it cannot be negative. Otherwise it is an array of Python integers.
"""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._runtime import call, cuda_available, native_target
from .errors import InputError, ResourceError

__all__ = ["matvec", "polymul"]

_Words = NDArray[np.uint64]

# The most words in two coefficients together for which the longest transform has enough primes.
_WIDEST = 160
# Wider coefficients are cut into digits of this many words, two of which are well within that.
_DIGIT_WORDS = 16
# Sections of a matrix on their way to the GPU at once: being copied, sent and multiplied.
_SECTIONS_IN_FLIGHT = 3


@dataclass(frozen=True)
class _Integers:
    """Contiguous 64-bit words on the last axis, in two's complement if `signed`."""

    words: _Words
    signed: bool = False

    @classmethod
    def of(cls, values: Sequence[int], shape: tuple[int, ...] = (-1,)) -> "_Integers":
        signed = min(values, default=0) < 0
        width = max(1, (max(map(int.bit_length, values), default=0) + signed + 63) // 64)
        data = b"".join(value.to_bytes(8 * width, "little", signed=signed) for value in values)
        return cls(np.frombuffer(data, np.uint64).reshape(*shape, width), signed)

    @property
    def width(self) -> int:
        return int(self.words.shape[-1])

    def __len__(self) -> int:
        return len(self.words)

    def values(self) -> list[int]:
        return [int.from_bytes(row.tobytes(), "little", signed=self.signed) for row in self.words]

    def arguments(self) -> tuple[_Words, int, int]:
        return self.words, self.words.size // self.width, self.width


def matvec(matrix: Any, vector: Any, modulus: int, *, target: str = "auto") -> Any:
    """`matrix @ vector`, with each entry of the result in [0, `modulus`).

    The matrix streams through the GPU in sections, so it may be larger than the card and, as a
    contiguous memory map of words, larger than memory.
    """
    modulus, where = _read_modulus(modulus), _read_target(target)
    left, right = _read("matrix", matrix, 2, modulus), _read("vector", vector, 1, modulus)
    if len(left) and left.words.shape[1] != len(right):
        raise InputError(
            f"matrix has {left.words.shape[1]} columns, but vector has {len(right)} entries"
        )
    divisor = _Integers.of([modulus])
    result = np.zeros((len(left), divisor.width), np.uint64)
    if left.words.size:
        arguments = *left.arguments(), *right.arguments(), divisor.words, divisor.width
        call("matvec", *arguments, where, _SECTIONS_IN_FLIGHT, result)
    return _present(_Integers(result), modulus, (matrix, 2), (vector, 1))


def polymul(
    a: Any, b: Any, modulus: int | None = None, negacyclic: bool = False, *, target: str = "auto"
) -> Any:
    """The product of two polynomials, lowest power first: len(a) + len(b) - 1 coefficients.

    They lie in [0, `modulus`), if there is one. With `negacyclic`, both operands have one length n,
    any at all, and the product is taken modulo X^n + 1. An empty operand gives an empty product.
    """
    modulus, where = None if modulus is None else _read_modulus(modulus), _read_target(target)
    left, right = _read("a", a, 1, modulus), _read("b", b, 1, modulus)
    if negacyclic and len(left) != len(right):
        raise InputError(
            f"a negacyclic product needs equal lengths, but a has {len(left)} coefficients "
            f"and b has {len(right)}"
        )
    if not len(left) or not len(right):
        result = _Integers.of([])
    elif left.width + right.width > _WIDEST:
        values = _multiply_in_digits(left, right, bool(negacyclic), where)
        result = _Integers.of(values if modulus is None else [value % modulus for value in values])
    else:
        result = _multiply(left, right, modulus, bool(negacyclic), where)
    signed = negacyclic and modulus is None
    return _present(result, modulus, (a, 1), (b, 1), may_be_negative=signed)


def _multiply(
    a: _Integers, b: _Integers, modulus: int | None, negacyclic: bool, target: int
) -> _Integers:
    # With no modulus, a power of two above twice any coefficient gives two's complement.
    divisor = _Integers.of([modulus or 1 << 64 * (a.width + b.width + 1)])
    length = len(a) if negacyclic else len(a) + len(b) - 1
    result = np.empty((length, divisor.width - (modulus is None)), np.uint64)
    arguments = *a.arguments(), a.signed, *b.arguments(), b.signed, divisor.words, divisor.width
    call("polymul", *arguments, negacyclic, target, result, result.shape[1])
    return _Integers(result, signed=modulus is None)


def _multiply_in_digits(a: _Integers, b: _Integers, negacyclic: bool, target: int) -> list[int]:
    """Cuts wide coefficients into digits in a base Y, and substitutes X = Y^stride (Kronecker)."""
    counts = [-(-operand.width // _DIGIT_WORDS) for operand in (a, b)]
    stride = sum(counts) - 1

    def spread(operand: _Integers, count: int) -> _Integers:
        digits = []
        for value in operand.values():
            for _ in range(count - 1):
                digits.append(value & ((1 << 64 * _DIGIT_WORDS) - 1))
                value >>= 64 * _DIGIT_WORDS
            digits += [value] + [0] * (stride - count)
        return _Integers.of(digits)

    left, right = map(spread, (a, b), counts)
    digits = _multiply(left, right, None, negacyclic, target).values()
    return [
        sum(
            digit << 64 * _DIGIT_WORDS * place
            for place, digit in enumerate(digits[start : start + stride])
        )
        for start in range(0, len(digits) - stride + 1, stride)
    ]


def _read_target(target: str) -> int:
    if target == "auto":
        return native_target("cuda" if cuda_available() else "cpu")
    if target == "cuda" and not cuda_available():
        raise ResourceError("target='cuda' needs a GPU and a build with CUDA: see ringsmith doctor")
    return native_target(target)


def _read_modulus(modulus: int) -> int:
    modulus = _integer(modulus, "modulus")
    if modulus < 1:
        raise InputError("modulus must be positive")
    return modulus


def _integer(value: Any, name: str, *position: int) -> int:
    try:
        return operator.index(value)
    except TypeError:
        element = f"{name}{list(position) or ''}"
        raise InputError(f"{element} must be an integer, not {type(value).__name__}") from None


def _entries(value: Any, name: str) -> Sequence[Any]:
    entries = value.tolist() if isinstance(value, np.ndarray) else value
    if not isinstance(entries, Sequence) or isinstance(entries, str):
        raise InputError(f"{name} must be a list or an array, not {type(entries).__name__}")
    return entries


def _is_words(value: Any, rank: int) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind == "u" and value.ndim == rank + 1


def _read(name: str, value: Any, rank: int, modulus: int | None) -> _Integers:
    """Words are used as they are, with no copy if they fill 64-bit ones. Integers are reduced."""
    if _is_words(value, rank):
        data = np.ascontiguousarray(value, value.dtype.newbyteorder("<")).view(np.uint8)
        if padding := -data.shape[-1] % 8 if data.shape[-1] else 8:
            data = np.pad(data, [(0, 0)] * rank + [(0, padding)])
        return _Integers(np.require(data.view(np.uint64), requirements="A"))

    entries = _entries(value, name)
    if rank == 1:
        shape: tuple[int, ...] = (len(entries),)
        values = [_integer(entry, name, i) for i, entry in enumerate(entries)]
    else:
        rows = [_entries(row, f"{name}[{i}]") for i, row in enumerate(entries)]
        shape = len(rows), len(rows[0]) if rows else 0
        values = []
        for i, row in enumerate(rows):
            if len(row) != shape[1]:
                raise InputError(
                    f"{name}[{i}] has {len(row)} entries, but {name}[0] has {shape[1]}"
                )
            values += [_integer(entry, name, i, j) for j, entry in enumerate(row)]
    return _Integers.of([value % modulus for value in values] if modulus else values, shape)


def _present(
    result: _Integers,
    modulus: int | None,
    *operands: tuple[Any, int],
    may_be_negative: bool = False,
) -> Any:
    """Gives a result the form of its operands, each named with its rank."""
    if not any(isinstance(operand, np.ndarray) for operand, _ in operands):
        return result.values()
    if may_be_negative or not all(_is_words(*operand) for operand in operands):
        return np.array(result.values(), object)
    words = result.words.view(operands[0][0].dtype.newbyteorder("<"))
    if modulus is None:
        return np.require(words, requirements="W")
    width = max(1, -(-(modulus - 1).bit_length() // (8 * words.itemsize)))
    if width > words.shape[1]:
        words = np.pad(words, [(0, 0), (0, width - words.shape[1])])
    return np.require(words[:, :width], requirements=["C", "W"])
