"""The limits of size, which docs/language.md lists. Each is checked before the work it bounds."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ._source import refusal

# No array has more, so this also ends the walk down a list that holds itself.
_NUMPYS_AXES = 64


class Limit(NamedTuple):
    most: int
    what: str
    remedy: str

    def check(self, count: int) -> None:
        if count > self.most:
            figure = f"{count:,}" if count < 10**18 else f"about 10**{round(math.log10(count))}"
            raise refusal(
                f"this takes {figure} {self.what}, and the limit is {self.most:,}", self.remedy
            )


# A manifest describes no more.
AXES = Limit(32, "axes in an input or a result", "merge some with reshape")

# Encrypted, these take 64 GiB or more, which is about the memory of the largest GPUs.
ELEMENTS = Limit(
    2**31, "elements in one array", "for a batch of rows, declare a first axis of None"
)

# The traced module spells out each element of a constant, and the source of each element that a
# move displaces. This many are 2 GB of text, and the compiler needs several times that.
CONSTANT = Limit(
    2**27, "elements in one constant", "keep it small, and let the operation broadcast"
)
LISTED = Limit(
    2**27,
    "elements that each move in their own way",
    "an axis that stays as it is costs nothing; let operations broadcast, and keep batches apart",
)

# At 2**16 slots to a ciphertext these are four million products of ciphertexts, each in the plan.
PRODUCTS = Limit(2**38, "products in one contraction", "declare a batch's first axis as None")

# A step of a Python loop takes some kilobytes in the compiler, so this many take gigabytes.
ITERATED = Limit(2**22, "steps over one axis", "compute on the whole array at once")

# Every round is traced, at tens of microseconds an op. Nested loops multiply.
ROUNDS = Limit(2**20, "rounds of rs.repeat", "let each round do more, on whole arrays")

# Each order of a difference is a pass over the array, and its weights reach 2**n. Modular values
# aside, that passes the range of float64 at 1,024.
DIFFERENCES = Limit(2**12, "orders of differences", "np.convolve takes their weights at once")

# Enough for any function of the residues modulo 65,537, the usual modulus of BFV and BGV.
COEFFICIENTS = Limit(2**16 + 1, "coefficients", "rs.approximate finds the least degree that serves")

# With traced coefficients, or an array of exponents, each power is traced on its own.
TERMS = Limit(2**13, "separate powers", "np.polyval takes constant coefficients at once")

# A determinant is computed from all 2**n minors, and errors grow with its n! terms.
DETERMINANT = Limit(8, "rows in a determinant", "for a triangular matrix, multiply the diagonal")

# Each bit is a squaring, and no ring has levels for a quarter of these.
EXPONENT_BITS = Limit(1024, "bits of an exponent", "each bit costs a level of depth")

# The direct call computes on Python's integers, and a product of two this long takes 0.1 s.
INTEGER_BITS = Limit(2**20, "bits in an intermediate integer", "compute modulo t with rs.modular")

# A polynomial must fit in a ciphertext of the largest ring.
POLYNOMIAL_LENGTH = Limit(2**17, "coefficients in a polynomial", "split it into shorter ones")


def row_size(shape: Iterable[int | None]) -> int:
    """The number of elements, where an axis of None counts as one row."""
    return math.prod(extent or 1 for extent in shape)


def check_shape(shape: Sequence[int | None]) -> None:
    ELEMENTS.check(row_size(shape))


def nested_size(value: Any) -> int:
    """The size of the array that NumPy would make of `value`, without making it."""
    size = 1
    for _ in range(_NUMPYS_AXES):
        if isinstance(value, range):
            return size * max(0, -((value.start - value.stop) // value.step))
        if not isinstance(value, list | tuple) or not value:
            break
        size, value = size * len(value), value[0]
    return size * (value.size if isinstance(value, np.ndarray) else 1)
