"""Matrix products and their kin. Each is an einsum, and that is gathers, sums and contractions."""

import itertools
import math
import operator
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.lib.stride_tricks import sliding_window_view

from .._limits import LISTED, PRODUCTS, row_size
from .._source import refusal
from .._types import INTEGER, Element
from .arithmetic import conjugated, multiply
from .array import Array, apply
from .growth import check_growth
from .moves import convert, raise_rank, rearrange
from .operands import checked_shape, common_element, engine_of, lift, operand
from .pooling import total

Labels = Sequence[Hashable]

# What an axis of None counts as in choosing the order of products: longer than the usual fixed one.
_MANY_ROWS = 2**20


class _Term(NamedTuple):
    array: Array
    labels: list[Hashable]


def _distinct(term: _Term, extents: dict[Hashable, int | None]) -> _Term:
    """Drops the axes that broadcast, and takes the diagonal of those that share a label."""
    array, labels = term
    axes = [axis for axis, label in enumerate(labels) if array.shape[axis] == extents[label]]
    kept = list(dict.fromkeys(labels[axis] for axis in axes))
    if kept == labels:
        return term
    key = tuple(slice(None) if axis in axes else 0 for axis in range(array.ndim))
    numbers = [kept.index(labels[axis]) for axis in axes]
    return _Term(
        rearrange(lambda a: np.einsum(a[*key, ...], numbers, range(len(kept))), array), kept
    )


def _summed(term: _Term, needed: set[Hashable]) -> _Term:
    axes = tuple(axis for axis, label in enumerate(term.labels) if label not in needed)
    kept = [label for label in term.labels if label in needed]
    return _Term(total(term.array, axes), kept) if axes else term


def _pair(lhs: _Term, rhs: _Term, kept: list[Hashable], element: Element) -> _Term:
    if lhs.array is rhs.array and lhs.labels == rhs.labels:
        # As a square, its range has no negative part.
        return _summed(_Term(multiply(lhs.array, lhs.array), lhs.labels), set(kept))
    extents = {
        label: n
        for term in (lhs, rhs)
        for label, n in zip(term.labels, term.array.shape, strict=True)
    }
    if rows := [label for label, n in extents.items() if n is None and label not in kept]:
        return _summed(_pair(lhs, rhs, rows + kept, element), set(kept))
    order = kept + [label for label in extents if label not in kept]
    shape = checked_shape(tuple(extents[label] for label in kept))
    PRODUCTS.check(row_size(extents.values()))
    array = apply(
        "contract",
        [lhs.array, rhs.array],
        shape,
        element,
        lhs_labels=[order.index(label) for label in lhs.labels],
        rhs_labels=[order.index(label) for label in rhs.labels],
    )
    return _Term(array, kept)


def _contract(values: Sequence[Any], labels: Sequence[Labels], output: Labels) -> Array:
    engine, least = engine_of(values), common_element(values, INTEGER)
    extents: dict[Hashable, int | None] = {}
    for value, own in zip(values, labels, strict=True):
        if len(own) != value.ndim:
            raise refusal(f"{len(own)} subscripts do not fit an array of shape {value.shape}")
        for label, extent in zip(own, value.shape, strict=True):
            if extents.get(label, 1) == 1:
                extents[label] = extent
            elif extent not in (1, extents[label]):
                raise _mismatch(values)
    if len(set(output)) < len(output) or set(output) - extents.keys():
        raise refusal("each subscript of the output must stand once there, and in an input")
    terms = [
        _distinct(_Term(lift(engine, value, least), list(own)), extents)
        for value, own in zip(values, labels, strict=True)
    ]

    def needed(*skipped: int) -> set[Hashable]:
        others = (term.labels for index, term in enumerate(terms) if index not in skipped)
        return set(output).union(*others)

    def kept(pair: tuple[int, int]) -> list[Hashable]:
        present = terms[pair[0]].labels + terms[pair[1]].labels
        order = dict.fromkeys([*output, *present])
        return [label for label in order if label in present and label in needed(*pair)]

    def cost(pair: tuple[int, int]) -> tuple[bool, float]:
        """Public pairs are free, and then the smallest result wins."""
        size = math.prod(extents[label] or _MANY_ROWS for label in kept(pair))
        return any(terms[index].array.type.secret for index in pair), size

    terms = [_summed(term, needed(index)) for index, term in enumerate(terms)]
    while len(terms) > 1:
        i, j = pair = min(itertools.combinations(range(len(terms)), 2), key=cost)
        element = common_element([terms[i].array, terms[j].array], INTEGER)
        terms[i] = _pair(terms[i], terms[j], kept(pair), element)
        del terms[j]
    array, own = terms[0]
    if own != list(output):
        array = rearrange(lambda a: a.transpose([own.index(label) for label in output]), array)
    return convert(array, array.element if len(values) == 1 else least)


def _mismatch(values: Sequence[Any]) -> Exception:
    shapes = " and ".join(str(value.shape) for value in values)
    return refusal(f"the shapes {shapes} do not match in this product")


def einsum(*arguments: Any) -> Array:
    subscripts: list[list[Any]]
    if isinstance(arguments[0], str):
        inputs, arrow, result = arguments[0].replace(" ", "").partition("->")
        texts = [text.replace("...", "…") for text in (*inputs.split(","), result)]
        if not all(letter.isalpha() or letter == "…" for letter in "".join(texts)):
            raise refusal(f"{arguments[0]!r} is not a list of subscripts")
        *subscripts, output = [[... if c == "…" else c for c in text] for text in texts]
        values, explicit = [operand(value) for value in arguments[1:]], bool(arrow)
    else:
        explicit = len(arguments) % 2 == 1
        subscripts = [list(own) for own in arguments[1::2]]
        values = [operand(value) for value in arguments[: 2 * len(subscripts) : 2]]
        output = list(arguments[-1]) if explicit else []
    if len(values) != len(subscripts):
        raise refusal(f"{len(subscripts)} lists of subscripts do not fit {len(values)} arrays")
    if not explicit:
        named = [label for own in subscripts for label in own if label is not ...]
        output = [..., *sorted(label for label in named if named.count(label) == 1)]

    def expand(own: list[Any], count: int) -> list[Hashable]:
        batch = [("batch", axis) for axis in range(-count, 0)]
        return [x for label in own for x in (batch if label is ... else [label])]

    pairs = list(zip(values, subscripts, strict=True))
    counts = [value.ndim - len(own) + 1 if ... in own else 0 for value, own in pairs]
    if max(counts) > 0 and ... not in output:
        raise refusal("the output's subscripts need `...` for the axes that it stands for")
    return _contract(values, list(map(expand, subscripts, counts)), expand(output, max(counts)))


def matmul(lhs: Any, rhs: Any) -> Array:
    lhs, rhs = operand(lhs), operand(rhs)
    if not lhs.ndim or not rhs.ndim or lhs.shape[-1] != rhs.shape[-min(rhs.ndim, 2)]:
        raise _mismatch([lhs, rhs])
    i, k = "i" * (lhs.ndim > 1), "k" * (rhs.ndim > 1)
    return einsum(f"...{i}j,...j{k}->...{i}{k}", lhs, rhs)


def tensordot(a: Any, b: Any, axes: Any = 2) -> Array:
    a, b = operand(a), operand(b)
    if not np.iterable(axes):
        count = operator.index(axes)
        if count > min(a.ndim, b.ndim):
            raise _mismatch([a, b])
        axes = range(-count, 0), range(count)
    left, right = axes
    left, right = normalize_axis_tuple(left, a.ndim), normalize_axis_tuple(right, b.ndim)
    if [a.shape[axis] for axis in left] != [b.shape[axis] for axis in right]:
        raise _mismatch([a, b])
    own = [left[right.index(axis)] if axis in right else a.ndim + axis for axis in range(b.ndim)]
    output = [label for label in [*range(a.ndim), *own] if label not in left]
    return _contract([a, b], [range(a.ndim), own], output)


def dot(a: Any, b: Any) -> Array:
    a, b = operand(a), operand(b)
    return tensordot(a, b, (-1, -min(b.ndim, 2)) if a.ndim and b.ndim else 0)


def inner(a: Any, b: Any) -> Array:
    a, b = operand(a), operand(b)
    return tensordot(a, b, (-1, -1) if a.ndim and b.ndim else 0)


def outer(a: Any, b: Any) -> Array:
    return tensordot(np.ravel(operand(a)), np.ravel(operand(b)), 0)


def kron(a: Any, b: Any) -> Any:
    rank = max(np.ndim(a := operand(a)), np.ndim(b := operand(b)))
    a, b = raise_rank(a, rank), raise_rank(b, rank)
    check_growth(
        a.shape + b.shape, [(m or 1) * (n or 1) for m, n in zip(a.shape, b.shape, strict=True)]
    )
    product = _contract([a, b], [range(0, 2 * rank, 2), range(1, 2 * rank, 2)], range(2 * rank))
    return np.reshape(product, np.multiply(a.shape, b.shape))


def vecdot(a: Any, b: Any) -> Array:
    a, b = operand(a), operand(b)
    if a.shape[-1:] != b.shape[-1:]:
        raise _mismatch([a, b])
    return einsum("...i,...i->...", conjugated(a), b)


def matvec(a: Any, v: Any) -> Array:
    a, v = operand(a), operand(v)
    if a.shape[-1:] != v.shape[-1:]:
        raise _mismatch([a, v])
    return einsum("...ij,...j->...i", a, v)


def vecmat(v: Any, a: Any) -> Array:
    return matvec(operand(a).mT, conjugated(operand(v)))


def convolve(a: Any, v: Any, mode: str = "full") -> Array:
    long, short = sorted((np.atleast_1d(operand(x)) for x in (a, v)), key=len, reverse=True)
    n = len(short)
    widths = {"full": (n - 1, n - 1), "same": (n // 2, (n - 1) // 2), "valid": (0, 0)}
    if mode not in widths or long.ndim != 1 or short.ndim != 1:
        raise refusal("np.convolve takes two vectors, and the mode full, same or valid")

    LISTED.check((len(long) + sum(widths[mode]) - n + 1) * n)

    def windows(values: Any) -> Any:
        return sliding_window_view(np.pad(values, widths[mode]), n)[:, ::-1]

    return matmul(rearrange(windows, long) if isinstance(long, Array) else windows(long), short)


def correlate(a: Any, v: Any, mode: str = "valid") -> Array:
    a, v = operand(a), operand(v)
    if len(v) > len(a):
        flipped: Array = conjugated(correlate(v, a, mode))[::-1]
        return flipped
    return convolve(a, conjugated(v)[::-1], mode)
