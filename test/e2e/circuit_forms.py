"""The inputs and lines that random circuits are made of.

Each form gives a line's text, a bound on its magnitude, and about the depth that it adds. Bounds
keep integers within int64 and reals near 1, and keep poles out of range.
"""

import math
import re
from typing import Any, NamedTuple

PREAMBLE = """\
import numpy as np
import ringsmith as rs
from numpy.lib.stride_tricks import sliding_window_view

def ints(seed, *shape): return np.random.default_rng(seed).integers(-3, 4, shape)
def reals(seed, *shape): return np.random.default_rng(seed).uniform(-1, 1, shape)
def bools(seed, *shape): return ints(seed, *shape) > 0
"""


class Value(NamedTuple):
    name: str
    array: Any
    bound: float
    depth: int

    def __str__(self):
        return self.name


def declare(rng, family, ring, shape, first):
    """The text of an input's type, and its bound. The first input is secret, and of the family."""
    others = {"real": ["complex", "integer", "bit"], "integer": ["bit"], "bit": []}
    kinds = [family] * 3 + others.get(family, ["integer"]) * (not first)
    kind = "complex" if family == "real" and rng.random() < 0.1 else rng.choice(kinds)
    rest = f"shape={shape}" + ", public=True" * (not first and rng.random() < 0.25)
    if kind in ("modular", "polynomial"):
        return f"rs.{kind}({', '.join(map(str, ring[: 1 + (kind == 'polynomial')]))}, {rest})", 1
    if kind == "bit":
        return f"rs.bit({rest})", 1
    if kind == "complex":
        return f"rs.complex(1.5, {rest})", 1.5
    if kind == "real":
        low, high = rng.choice([(-1, 1), (0, 1), (-3, 2), (2, 5), (-0.01, 0.02), (-4, -1)])
    else:
        wide = [(0, 255), (-1000, 10), (-(2**30), 2**30)] * (family == "integer")
        low, high = rng.choice([(-1, 1), (0, 3), (-3, 2), *wide])
    bound = max(-low, high)
    if shape and shape[-1] and kind == "real" and rng.random() < 0.3:
        high = f"np.linspace({(low + high) / 2}, {high}, {shape[-1]})"
    return f"rs.{kind}({low}, {high}, {rest})", bound


class _Forms:
    def __init__(self, rng, family, pool):
        self.rng, self.family = rng, family
        # Recent and secret values are likelier, which makes circuits deep.
        weights = [6**i * (1 if v.array.type.secret else 0.01) for i, v in enumerate(pool)]
        (self.a,) = rng.choices(pool, weights)
        self.b, self.c = rng.choices(pool, k=2)
        self.shape = self.a.array.shape
        self.axis = rng.randrange(len(self.shape)) if self.shape else 0
        self.n = (self.shape[self.axis] if self.shape else 1) or 1
        self.size = math.prod(extent or 1 for extent in self.shape)
        self.last = (self.shape[-1] if self.shape else 1) or 1

    def constant(self, *shape, kind=None):
        kind = kind or self.rng.choice(["reals"] * 3 * (self.family == "real") + ["ints"])
        extents = "".join(f", {extent or 1}" for extent in shape)
        return f"{kind}({self.rng.randrange(100)}{extents})"

    def moves(self):
        a, b, axis, n, rng = self.a, self.b, self.axis, self.n, self.rng
        lead, k = ":, " * axis, rng.randrange(n)
        widths = [(0, 0) if own != axis else (k % 3, 1) for own in range(len(self.shape))]
        factor = rng.choice([d for d in range(1, self.size + 1) if self.size % d == 0])
        for text in (
            f"{a}[{lead}{k}]",
            f"{a}[{lead}{k}::{rng.choice([1, 2, -1])}]",
            f"{a}[{lead}{rng.choices(range(n), k=rng.randint(1, 5))}]",
            f"{a}[{lead}None]",
            f"{a}.T",
            f"{a}.transpose({rng.sample(range(len(self.shape)), len(self.shape))})",
            f"{a}.reshape({factor}, -1)",
            f"{a}.ravel()",
            f"np.roll({a}, {rng.randint(-3, 3)}, axis={rng.choice([axis, None])})",
            f"np.pad({a}, {widths}, {rng.choice(['constant', 'wrap', 'edge'])!r})",
            f"sliding_window_view({a}, {k % 3 + 1}, axis={axis})",
            f"np.broadcast_to({a}, {(3, *self.shape)})",
        ):
            yield text, a.bound, 0
        for join in ("stack", "concatenate"):
            yield f"np.{join}([{a}, {b}], axis={axis})", max(a.bound, b.bound), 0

    def linear(self):
        a, b, rng = self.a, self.b, self.rng
        tail = self.shape[rng.randint(0, len(self.shape)) :]
        keep = ", keepdims=True" * (rng.random() < 0.3)
        yield f"{a} + {b}", a.bound + b.bound, 0
        yield f"{b} - {a}", a.bound + b.bound, 0
        yield f"-{a}", a.bound, 0
        yield f"{self.constant(*tail)} - {a}", a.bound + 3, 0
        yield f"{a} * {self.constant(*tail)}", a.bound * 3, 1
        yield f"{a}.sum(axis={self.axis}{keep})", a.bound * self.n, 0
        yield f"{a}.sum()", a.bound * self.size, 0
        yield f"np.cumsum({a}, {self.axis})", a.bound * self.n, 0
        yield (
            f"sum({a}[..., i] * (i - 2) for i in range({self.last}))",
            a.bound * 2 * self.last**2,
            0,
        )
        yield f"{a} @ {self.constant(self.last, rng.randint(1, 9))}", a.bound * 3 * self.last, 1
        yield (
            f"np.tensordot({self.constant(3, self.n)}, {a}, (1, {self.axis}))",
            a.bound * 3 * self.n,
            1,
        )

    def products(self):
        a, b, rng = self.a, self.b, self.rng
        both, k = a.bound * b.bound, rng.randint(2, 5)
        yield f"{a} * {b}", both, 1
        yield f"{a} * {b} + {self.c}", both + self.c.bound, 1
        yield f"{a} * np.roll({a}, 1, -1)", a.bound**2, 1
        yield f"np.square({a})", a.bound**2, 1
        yield f"{a} ** {k}", a.bound**k, math.ceil(math.log2(k))
        yield f"{a} @ {b}", both * self.last, 1
        yield f"np.inner({a}, {b})", both * self.last, 1
        yield f"np.einsum('...i,...j->...ji', {a}, {b})", both, 1
        yield f"np.einsum('...i,...i->...', {a}, {b})", both * 40, 1
        yield (
            f"{a}.prod(axis={self.axis})",
            a.bound ** min(self.n, 99),
            math.ceil(math.log2(self.n)),
        )
        yield f"np.polyval({self.constant(k + 1)}, {a})", 3 * (k + 1) * max(a.bound, 1) ** k, 3

    def logic(self):
        a, b, c, rng = self.a, self.b, self.c, self.rng
        k = min(self.last, rng.randint(1, 4))
        yield f"np.where({b}, {a}, {c})", a.bound + 2 * c.bound, 1
        if a.array.dtype == "uint8":
            kind = "bools" if self.family == "bit" or rng.random() < 0.3 else None
            table = self.constant(2**k, *[3][: rng.randint(0, 1)], kind=kind)
            yield f"rs.lookup({table}, {a}[..., :{k}])", 3, k // 2 + 1
            yield f"{a} {rng.choice('^&|')} {b}", 1, 1
            yield f"~{a} {rng.choice('^&|')} np.roll({a}, 1, -1)", 1, 1
            yield f"{a} {rng.choice('^&|')} {self.constant(self.last, kind='bools')}", 1, 0
            yield f"np.bitwise_xor.reduce({a}, {self.axis})", 1, math.ceil(math.log2(self.n))

    def reals(self):
        a, b, bound = self.a, self.b, self.a.bound
        positive = f"(2 + {a} / {math.ceil(bound)})"
        yield f"{a} / 3", bound / 3, 1
        yield f"{a}.mean(axis={self.axis})", bound, 1
        yield f"{a}.var(axis={self.axis})", 4 * bound**2, 2
        yield f"np.conj({a} * (0.6 + 0.8j)) + {b}", bound + b.bound, 1
        yield f"{a}.{self.rng.choice(['real', 'imag'])}", bound, 1
        yield f"rs.assume({a} * 1.0, {-bound * 1.01}, {bound * 1.01})", bound * 1.01, 0
        yield f"rs.sigmoid({a})", 1, 6
        yield f"rs.sigmoid({a} / {math.ceil(bound)}, taylor=5)", 1, 3
        yield f"np.tanh({a} / 2)", 1, 6
        yield f"np.exp({a} / {math.ceil(bound)})", 3, 4
        yield f"np.log{positive}", 1.1, 5
        yield f"np.sqrt{positive}", 1.8, 5
        yield f"{b} / {positive}", b.bound * (3 if a.array.dtype.kind == "c" else 1), 6
        yield f"rs.approximate(np.cos, {a})", 1, 5


def draw_line(rng, family, pool):
    """The text of a line, its bound and its depth. It may not fit its operands' types or shapes."""
    forms = _Forms(rng, family, pool)
    weights = {
        forms.moves: 3,
        forms.linear: 0.3 if family == "bit" else 2,
        forms.products: 0.3 if family == "bit" else 4,
        forms.logic: 8 if family == "bit" else 2,
        forms.reals: 3 * (family == "real"),
    }
    (group,) = rng.choices(list(weights), weights.values())
    text, bound, depth = rng.choice(list(group()))
    used = [
        value.depth for value in (forms.a, forms.b, forms.c) if re.search(rf"\b{value}\b", text)
    ]
    return text, bound, max(used) + depth
