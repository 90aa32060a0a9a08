"""The lines that random circuits are made of.

Each form gives a line's text, a bound on its magnitude, and about the depth that it adds. Bounds
keep integers within int64 and reals near 1, and keep poles out of range.

NumPy's own rounding must stay far under the tolerance. So a value far from zero is used only in the
forms of `offsets`, which subtract exactly or multiply by something small.
"""

import dataclasses
import math
import re
from typing import Any

PREAMBLE = """\
import numpy as np
import ringsmith as rs
from numpy.lib.stride_tricks import sliding_window_view

CHANGED = False  # Whether these are the constants of a later model, on the same keys.

def ints(seed, *shape):
    return np.random.default_rng(seed).integers(-3, 4, shape) * (-1 if CHANGED else 1)
def reals(seed, *shape):
    first, later = np.random.default_rng(seed).uniform(-1, 1, (2, *shape))
    return first * (0.9 + 0.1 * later) if CHANGED else first
def bools(seed, *shape): return np.random.default_rng(seed).integers(0, 2, shape) > 0
def sparse(values):
    return values * (np.arange(values.size) == values.size // 2).reshape(values.shape)
def equal(values): return np.full_like(values, values.flat[0])
def flip(bits): return ~bits
def compared(*values): return values
"""


@dataclasses.dataclass
class Value:
    name: str
    array: Any
    bound: float
    """On the distance from `centre`."""
    depth: int = 0
    centre: float = 0

    def __str__(self):
        return self.name


class Forms:
    """The lines that can be made of `a`, and of `b` and `c`, which are drawn from the pool."""

    def __init__(self, rng, family, a, pool):
        self.rng, self.family, self.a = rng, family, a
        self.b, self.c = rng.choices(pool, k=2)
        self.shape = self.a.array.shape
        self.axis = rng.randrange(len(self.shape)) if self.shape else 0
        self.n = (self.shape[self.axis] if self.shape else 1) or 1
        self.size = math.prod(extent or 1 for extent in self.shape)
        self.last = (self.shape[-1] if self.shape else 1) or 1

    def constant(self, *shape, kind=None):
        kind = kind or self.rng.choice(["reals"] * 3 * (self.family == "real") + ["ints"])
        extents = "".join(f", {extent or 1}" for extent in shape)
        text = f"{kind}({self.rng.randrange(100)}{extents})"
        patterns = ["{}"] * 6 + ["sparse({})", "equal({})"]
        if kind == "reals":
            patterns += ["sparse({} * 1e-9)", "np.float32({})"]
        return self.rng.choice(patterns).format(text)

    def draw(self, group):
        """The text of a line, its bound and its depth. It may not fit its operands."""
        text, bound, depth = self.rng.choice(list(group(self)))
        used = [v.depth for v in (self.a, self.b, self.c) if re.search(rf"\b{v}\b", text)]
        return text, bound, max(used) + depth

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
            f"np.broadcast_to({a}, (3, *{a}.shape))",
        ):
            yield text, a.bound, 0
        for join in ("stack", "concatenate"):
            yield f"np.{join}([{a}, {b}], axis={axis})", max(a.bound, b.bound), 0

    def iterations(self):
        """Too deep for one chain, alone or a few together. Their errors do not grow."""
        c, rng = f"({self.a} / {5 * math.ceil(self.a.bound + 0.01)})", self.rng
        moved = f"np.roll(s, 1, axis={self.axis})" if self.shape else "s"
        for count in rng.randint(5, 20), rng.randint(110, 160):
            for step in (
                f"s * s + {c}",
                f"s * {moved} - {c}",
                f"s * s.conj() * {self.constant(*self.shape, kind='reals')} + {c}",
                f"np.tanh({moved}) / 4 + {c}",
            ):
                yield f"rs.repeat({count}, lambda s: {step}, {c})", 0.3, 0
            step = f"(s[1], s[0] * s[1] + {c}, s[2] + s[0] / {count})"
            yield f"sum(rs.repeat({count}, lambda s: {step}, ({c}, -{c}, {c})))", 1.1, 0

    def views(self):
        """Some of these are copies, by the strides of `a`."""
        a, lead, k = self.a, ":, " * self.axis, self.rng.randrange(self.n)
        for text in (
            f"{a}[{lead}{k}, ...]",
            f"{a}[{lead}{k}:]",
            f"{a}[{lead}::-2]",
            f"{a}.T",
            f"{a}.T.reshape(-1)",
            f"{a}.reshape(-1)",
            f"{a}.ravel()",
            f"{a}.copy()",
            f"np.atleast_2d({a})",
            f"np.diagonal({a})",
            f"np.einsum('...ii->...i', {a})",
            f"np.array_split({a}, 2, {self.axis})[0]",
        ):
            yield text, a.bound, 0
        if self.family == "real":
            for text in ("real", "imag", "conj()", "astype(float, copy=False)"):
                yield f"{a}.{text}", a.bound, 0

    def writes(self):
        """Statements that change `a`, with the bound of what it then holds."""
        a, b, rng = self.a, self.b, self.rng
        lead, k = ":, " * self.axis, rng.randrange(self.n)
        mask = f"np.arange({self.n}) % 2 == {k % 2}"
        key = lead + rng.choice([f"{k}", f"{k}:", f":{k + 1}", f"[{k}, 0]", mask])
        yield f"{a}[{key}] = {b}", max(a.bound, b.bound), 0
        yield f"{a}[{key}] = np.flip({a}, {self.axis})[{key}]", a.bound, 0
        yield f"{a}[{key}] = 1", max(a.bound, 1), 0
        if a.array.dtype == "uint8":
            yield f"{a}[{key}] ^= 1", 1, 0
            yield f"{a} {rng.choice('^&|')}= {b}", 1, 1
            return
        yield f"{a} += {b}", a.bound + b.bound, 0
        yield f"{a} *= {b}", a.bound * b.bound, 1
        yield f"{a} *= {self.constant(self.last)}", a.bound * 3, 1
        yield f"{a}[{key}] -= {b}", a.bound + b.bound, 0
        yield f"{a}[{key}] *= {a}[{key}]", max(a.bound, a.bound**2), 1
        yield f"{a}[{lead}1:] += {a}[{lead}:-1]", 2 * a.bound, 0
        yield f"np.subtract(1, {b}, out={a})", b.bound + 1, 0
        yield f"np.cumsum({a}, {self.axis}, out={a})", a.bound * self.n, 0

    def keywords(self):
        a, axis, n, rng = self.a, self.axis, self.n, self.rng
        mode = rng.choice(["full", "same", "valid"])
        yield f"{a}.reshape({self.last}, -1, order='F')", a.bound, 0
        yield (
            f"{a}.take([-1, {n + 1}], axis={axis}, mode={rng.choice(['wrap', 'clip'])!r})",
            a.bound,
            0,
        )
        yield f"np.pad({a}, 1, constant_values=1)", max(a.bound, 1), 0
        yield f"np.triu({a}, k={rng.randint(-1, 1)})", a.bound, 0
        yield f"np.trace({a}, offset=1, axis1=-1, axis2=0)", a.bound * self.last, 0
        yield f"np.diff({a}, n={rng.randint(1, 2)}, axis={axis})", 4 * a.bound, 0
        yield f"np.add.reduce({a}, axis=({axis},), keepdims=True)", a.bound * n, 0
        yield f"np.convolve({a}, {self.constant(3)}, mode={mode!r})", 9 * a.bound, 1
        if self.family == "real":
            weights = f"np.float32(2 + reals({rng.randrange(100)}, {n}))"
            yield f"{a}.sum({axis}, dtype={rng.choice(['float', 'complex'])})", a.bound * n, 0
            yield f"np.average({a}, {axis}, weights={weights}, keepdims=True)", a.bound, 1
            yield f"{a}.var(axis={axis}, ddof=1)", 8 * a.bound**2, 2

    def offsets(self):
        """For an `a` far from zero, or a public one that is tiny."""
        a, b = self.a, self.b
        if not a.centre:
            yield (
                f"{b} * (np.{self.rng.choice(['log1p', 'expm1'])}({a}) / {a.bound})",
                1.01 * b.bound,
                1,
            )
            yield f"{b} + {a} / {a.bound}", b.bound + 1, 0
            return
        yield f"{a} - {a.centre!r}", a.bound, 0
        yield f"{b} * ({a} - {a.centre!r})", a.bound * b.bound, 1
        yield f"{a} - np.roll({a}, 1, -1)", a.bound, 0
        yield f"np.diff({a}, axis={self.axis})", a.bound, 0
        if self.family != "real":
            yield f"{a} + {b}", abs(a.centre) + a.bound + b.bound, 0
            return
        yield f"{b} * (({a} - {a.centre!r}) / 3)", a.bound * b.bound / 3, 1
        if abs(a.centre) <= 1e6:
            largest = abs(a.centre) + a.bound
            small = f"({self.constant(self.last, kind='reals')} / {largest!r})"
            yield f"{a} - {a}.mean(axis={self.axis}, keepdims=True)", a.bound, 1
            yield f"{a}.var(axis={self.axis})", a.bound**2, 2
            yield f"{a} * {small}", 1, 1
            if not b.array.type.secret and b.bound <= 1:
                yield from [(f"{a} * {b}", largest * b.bound, 1)] * 3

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
        yield f"{a}.cumsum()", a.bound * self.size, 0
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
        yield f"np.prod({a}, keepdims=True)", a.bound ** min(self.size, 99), self.size.bit_length()
        yield f"np.polyval({self.constant(k + 1)}, {a})", 3 * (k + 1) * max(a.bound, 1) ** k, 3

    def logic(self):
        a, b, c, rng = self.a, self.b, self.c, self.rng
        k = min(self.last, rng.randint(1, 4))
        # Any other condition would be compared with 0.
        mask = b if b.array.dtype == "uint8" else self.constant(self.last, kind="bools")
        yield f"np.where({mask}, {a}, {c})", a.bound + 2 * c.bound, 1
        if a.array.dtype == "uint8":
            kind = "bools" if self.family == "bit" or rng.random() < 0.3 else None
            table = self.constant(2**k, *[3][: rng.randint(0, 1)], kind=kind)
            yield f"rs.lookup({table}, {a}[..., :{k}])", 3, k // 2 + 1
            yield f"{a} {rng.choice('^&|')} {b}", 1, 1
            yield f"flip({a}) {rng.choice('^&|')} np.roll({a}, 1, -1)", 1, 1
            yield f"{a} {rng.choice('^&|')} {self.constant(self.last, kind='bools')}", 1, 0
            yield f"np.bitwise_xor.reduce({a}, {self.axis})", 1, math.ceil(math.log2(self.n))
            yield f"{a}.{rng.choice(['all', 'any'])}({self.axis})", 1, self.n.bit_length()
            yield f"np.{rng.choice(['all', 'any'])}({a})", 1, self.size.bit_length()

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
    """A line's text, bound and depth, and the value that it changes if it is a statement."""
    public = [value for value in pool if not value.array.type.secret]
    if public and rng.random() < 0.2:
        a, pool = rng.choice(public), public
    else:
        # Recent and secret values are likelier, which makes circuits deep.
        weights = [6**i * (1 if v.array.type.secret else 0.01) for i, v in enumerate(pool)]
        (a,) = rng.choices(pool, weights)
    groups = {
        Forms.moves: 2,
        Forms.views: 1.5,
        Forms.writes: 3,
        Forms.keywords: 1.5,
        Forms.linear: 0.3 if family == "bit" else 2,
        Forms.products: 0.3 if family == "bit" else 4,
        Forms.logic: 8 if family == "bit" else 2,
        Forms.reals: 3 * (family == "real"),
    }
    (group,) = rng.choices(list(groups), groups.values())
    return *Forms(rng, family, a, pool).draw(group), a if group is Forms.writes else None
