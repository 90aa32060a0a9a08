"""The declared inputs of random circuits, and the values that they are given."""

from typing import NamedTuple

import numpy as np


class Declaration(NamedTuple):
    text: str
    bound: float
    """On the distance of its values from `centre`."""
    centre: float = 0


# The offsets and widths of ranges far from zero, by family, type and whether they are public.
# Secret reals stay where a tolerance of 1e-6 is within reach. Public ones are like timestamps.
_FAR = {
    ("real", "real", False): [(1000.0, 1), (-1e4, 4), (1e5, 2)],
    ("real", "real", True): [(1e6, 2), (1.7e9, 365), (1.7e15, 365), (-1.7e15, 8)],
    ("real", "integer", False): [(10**4, 8)],
    ("real", "integer", True): [(17 * 10**8, 8), (17 * 10**17, 749)],
    ("integer", "integer", False): [(10**9, 8), (-(2**40), 1000), (17 * 10**17, 749)],
    ("integer", "integer", True): [(-(10**9), 8), (17 * 10**17, 749)],
}


def declare(rng, family, ring, shape, first):
    """The first input is secret, near zero, and of the family."""
    others = {"real": ["complex", "integer", "integer", "bit"], "integer": ["bit"], "bit": []}
    kinds = [family] * 4 + others.get(family, ["integer"]) * (not first)
    kind = "complex" if family == "real" and rng.random() < 0.1 else rng.choice(kinds)
    public = not first and rng.random() < 0.45
    rest = f"shape={shape}" + ", public=True" * public
    if kind in ("modular", "polynomial"):
        figures = ", ".join(map(str, ring[: 1 + (kind == "polynomial")]))
        return Declaration(f"rs.{kind}({figures}, {rest})", 1)
    if kind == "bit":
        return Declaration(f"rs.bit({rest})", 1)
    if kind == "complex":
        return Declaration(f"rs.complex(1.5, {rest})", 1.5)
    if not first and (family, kind, public) in _FAR and rng.random() < 0.4:
        centre, width = rng.choice(_FAR[family, kind, public])
        return Declaration(f"rs.{kind}({centre!r}, {centre + width!r}, {rest})", width, centre)
    if kind == "real":
        tiny = [(0, 1e-9), (0, 1e-15)] * public
        low, high = rng.choice([(-1, 1), (0, 1), (-3, 2), (2, 5), (-0.01, 0.02), (-4, -1), *tiny])
    else:
        wide = [(0, 255), (-1000, 10), (-(2**30), 2**30)] * (family == "integer")
        low, high = rng.choice([(-1, 1), (0, 3), (-3, 2), *wide])
    bound = max(-low, high)
    if shape and shape[-1] and kind == "real" and rng.random() < 0.3:
        high = f"np.linspace({(low + high) / 2}, {high}, {shape[-1]})"
    return Declaration(f"rs.{kind}({low}, {high}, {rest})", bound)


def draw_input(rng, declared, rows):
    """Values at the ends of their range and between them, or all equal, or sparse, or tiny."""
    shape = tuple(rows if extent is None else extent for extent in declared.shape)
    _, modulus, length = declared.element
    shape += (length,) * bool(length)
    low, high = declared.low, declared.high
    if high is None:
        low, high = np.int64(0), np.int64((modulus or 2) - 1)
    is_complex, low = low is None, 0.0 if low is None else low
    if high.dtype.kind == "f":
        inside = rng.uniform(low, high, shape)
    else:
        inside = rng.integers(low, high, shape, endpoint=True)
    pattern = rng.choice(
        ["ends", "one end", "equal", "sparse", "tiny"], p=[0.45, 0.15, 0.15, 0.15, 0.1]
    )
    if pattern in ("ends", "one end"):
        ends = rng.integers(0, 3, shape) if pattern == "ends" else np.full(shape, rng.integers(2))
        values = np.choose(ends, [low, high, inside])
    elif pattern == "equal":
        values = np.full(shape, inside.flat[0])
    else:
        values = np.zeros_like(inside)
        place = rng.integers(values.size)
        tiny = pattern == "tiny" and high.dtype.kind == "f"
        values.flat[place] = inside.flat[place] * (10.0 ** -rng.integers(6, 13) if tiny else 1)
    values = np.asarray(np.clip(values, low, high))
    turns = rng.random(() if pattern == "equal" else shape)
    return np.asarray(values * np.exp(2j * np.pi * turns)) if is_complex else values
