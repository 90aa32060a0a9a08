"""Makes a random circuit of a seed.

A circuit grows a line at a time from the forms in `circuit_forms`. Each line is run as it is drawn,
by NumPy and by the tracer. That gives its shape, its type and the arrays that it shares memory
with, or shows that the form does not fit its operands.
"""

import dataclasses
import math
import random
import re
import warnings
from typing import NamedTuple

import numpy as np
from circuit_forms import PREAMBLE, Forms, Value, draw_line
from circuit_inputs import declare, draw_input
from circuit_orders import draw_order
from circuit_reference import RESOLUTION, Reference

import ringsmith as rs
from ringsmith._source import Location
from ringsmith._trace.memory import ROW_MAJOR
from ringsmith._trace.tracer import Tracer

TOLERANCE = 1e-6
FAMILIES = {"real": 10, "integer": 4, "modular": 3, "bit": 2, "polynomial": 2}
MODULI = [2, 3, 7, 256, 257, 1000, 65537, 2**32, 2**61 - 1, 2**62]
# Computed residues are compared by a table, unless their modulus is a prime.
MODULI_TO_COMPARE = [2, 3, 7, 257]
LARGEST_SIZE = 400
LARGEST_DEEP_INPUT = 20
MISFITS = (rs.CompileError, ValueError, IndexError, TypeError, Warning)


class Line(NamedTuple):
    name: str
    """The variable that it sets or writes to."""
    text: str

    @property
    def writes(self):
        return not self.text.startswith(f"{self.name} = ")


@dataclasses.dataclass
class Case:
    seed: int
    inputs: dict[str, str]
    lines: list[Line]
    outputs: list[str]
    options: str
    rows: int
    recompiled: str | None
    """Whether it is compiled again under its manifest, with the `same` constants or `changed`."""

    def needed_lines(self):
        """Those that the outputs need, and every write, since it may reach them through a view."""
        needed, lines = set(self.outputs), []
        for line in reversed(self.lines):
            if line.writes or line.name in needed:
                needed |= set(re.findall(r"\b[xv]\d+\b", line.text))
                lines.insert(0, line)
        return lines

    def source(self):
        """A script that defines `f` and `options`."""
        body = "".join(f"    {line.text}\n" for line in self.needed_lines())
        body += f"    return {', '.join(self.outputs)},\n"
        inputs = {name: text for name, text in self.inputs.items() if name in body or name == "x0"}
        again = f"# Then under its manifest, with {self.recompiled} constants.\n"
        return (
            f"{PREAMBLE}\n"
            f"@rs.circuit({', '.join(f'{name}={text}' for name, text in inputs.items())})\n"
            f"def f({', '.join(inputs)}):\n{body}\n"
            f"options = dict({self.options})\n{again if self.recompiled else ''}"
        )


class _Draft:
    """The lines so far, and the values that further ones may use."""

    def __init__(self, family, inputs, rows):
        self.family, self.inputs, self.rows, self.lines, self.pool = family, inputs, rows, [], []
        self._start_over()

    def _start_over(self):
        self.tracer, rng = Tracer(Location("", 1)), np.random.default_rng(0)
        self.traced, self.plain = {}, Reference()
        exec(PREAMBLE, self.traced)
        for name, text in self.inputs.items():
            declared = eval(text, self.traced)
            self.traced[name] = self.tracer.input(name, declared).copied(ROW_MAJOR)
            self.plain.give(name, declared, draw_input(rng, declared, self.rows))
        for line in self.lines:
            self._run(line)
        for value in self.pool:
            value.array = self.traced[value.name]

    def _run(self, line):
        with warnings.catch_warnings(action="error"):
            self.tracer.has_pooled = False
            exec(line.text, self.traced)
            if self.tracer.has_pooled:
                raise ValueError("the bounds hold for one row")
            self.plain.run(*line)
        return self.traced[line.name]

    def _largest(self, array):
        if array.element.modulus:
            return math.inf
        return 2**62 if self.family != "real" else 64 if array.dtype.kind in "iu" else 8

    def add(self, text, bound, depth, scaled=True):
        """Appends an expression if it fits, divided by its bound if that is large."""
        name = f"v{len(self.lines)}"
        try:
            array = self._run(line := Line(name, f"{name} = {text}"))
            if bound > self._largest(array) and self.family == "real" and scaled:
                array = self._run(line := Line(name, f"{name} = ({text}) / {math.ceil(bound / 2)}"))
                bound, depth = 2, depth + 1
        except MISFITS:
            return False
        size = math.prod(extent or 5 for extent in array.shape)
        too_large = bound > (self._largest(array) if scaled else 2**62)
        if too_large or size > LARGEST_SIZE or array.ndim > 3 or depth > 13:
            return False
        self.lines.append(line)
        self.pool.append(Value(name, array, 1 if array.element.modulus else bound, depth))
        return True

    def write(self, text, bound, depth, target):
        """Appends a statement that changes `target`, if it fits and leaves every value usable."""
        if bound > 2 * self._largest(target.array) or bound > 2**62 or depth > 13:
            return
        before = self.plain.names[target.name]
        try:
            target.array = self._run(line := Line(target.name, text))
            for value in self.pool:
                value.array.copy()
        except MISFITS:
            self._start_over()
            return
        self.lines.append(line)
        others = [v for v in self.pool if np.shares_memory(self.plain.names[v.name], before)]
        for value in [target, *others]:
            # A write to one part of complex values adds to the other part.
            parted = value.array.dtype != target.array.dtype
            grown = value.bound + bound if parted else max(value.bound, bound)
            value.bound = 1 if value.array.element.modulus else grown
            value.depth = max(value.depth, depth)
        # The oldest of these becomes the likeliest operand, which shows if the write reached it.
        self.pool.sort(key=lambda value: bool(others) and value is others[0])


def _options(rng, family, deep, ordering):
    choices = {"transform": ["auto", "ntt", "dgt"], "layout": ["auto", "direct", "transposed"]}
    if family != "real":
        choices["scheme"] = ["auto", "bfv", "bgv"]
    options = [f"{name}={rng.choice(values)!r}" for name, values in choices.items()]
    if deep:
        pinned = f"ring_degree={2 ** rng.randint(4, 8)}, log_q={rng.randint(1400, 1700)}"
        options.append(f"parameters=rs.Parameters({pinned}), insecure=True")
    elif ordering or rng.random() < 0.9:
        degree = 2 ** rng.randint(4, 8)
        options.append(f"parameters=rs.Parameters(ring_degree={degree}), insecure=True")
    options += [f"resolution={RESOLUTION}"] * ordering
    return ", ".join([f"tolerance={TOLERANCE}", *options])


def _declarations(rng, family, count, largest, moduli):
    ring = rng.choice(moduli), 2 ** rng.randint(0, 4)
    extents = [1, *rng.choices([2, 3, 4, 5, 7, 9, 17, 33], [3, 4, 2, 3, 2, 1, 1, 1], k=2)]
    free, declarations = rng.random() < 0.15, {}
    while len(declarations) < count:
        shape = tuple(rng.choices(extents, [1, 3, 3], k=rng.choice([0, 1, 1, 2, 2, 3])))
        if math.prod(shape) <= largest:
            first = not declarations
            shape = (None, *shape[1:]) if free and (first or rng.random() < 0.5) else shape
            declarations[f"x{len(declarations)}"] = declare(rng, family, ring, shape, first)
    return declarations


def _add_offset(rng, draft, far, scaled):
    """Tries some forms on a value that is far from zero, or tiny. Says whether one fitted."""
    forms = (Forms(rng, draft.family, far, draft.pool).draw(Forms.offsets) for _ in range(8))
    return any(draft.add(*form, scaled) for form in forms)


def _add_iteration(rng, draft):
    """Makes the newest secret value far deeper, and lists the result. Its depth starts again."""
    for value in reversed(draft.pool):
        text, bound, _ = Forms(rng, draft.family, value, draft.pool).draw(Forms.iterations)
        if value.array.type.secret and draft.add(text, bound, 0):
            return draft.pool[-1:]
    return []


def _add_assumption(rng, draft):
    """Promises that the newest value is up to a thousand times smaller than it may be."""
    value = draft.pool[-1]
    end = value.bound * rng.choice([1e-3, 0.03, 0.3, 0.6, 0.9])
    end = math.ceil(end) if draft.family == "integer" else end
    added = value.array.type.secret and draft.add(
        f"rs.assume({value} + 0, {-end}, {end})", value.bound, value.depth
    )
    return draft.pool[-1:] if added else []


def _add_order(rng, draft):
    """Compares a recent secret value, and lists the result. Its depth starts again."""
    ordered = [value for value in draft.pool if value.array.dtype.kind != "c"]
    secret = [value for value in ordered if value.array.type.secret]
    for a in rng.choices(secret, [2**i for i in range(len(secret))], k=12) if secret else ():
        if (line := draw_order(rng, draft.family, a, ordered)) and draft.add(*line):
            return draft.pool[-1:]
    return []


def generate(seed, deep=False, assuming=False, ordering=False):
    """A `deep` circuit has iterations between its lines, and so needs bootstraps. An `assuming` one
    has promises that its inputs may break. An `ordering` one has comparisons and corners."""
    rng = random.Random(seed)
    families = {"real": 4, "integer": 1} if assuming else FAMILIES
    families = {"real": 6, "integer": 3, "modular": 1} if ordering else families
    (family,) = ["real"] if deep else rng.choices(list(families), families.values())
    largest = LARGEST_DEEP_INPUT if deep or ordering else LARGEST_SIZE
    moduli = MODULI_TO_COMPARE if ordering else MODULI
    declarations = _declarations(rng, family, 1 + seed % 4, largest, moduli)
    rows = rng.choice([1, 5, 70])
    if family == "polynomial" or deep or ordering:
        rows = min(rows, 5)  # The reference multiplies by the schoolbook, and bootstraps are slow.
    draft = _Draft(family, {name: own.text for name, own in declarations.items()}, rows)
    values = [
        Value(name, draft.traced[name], own.bound, 0, own.centre)
        for name, own in declarations.items()
    ]
    draft.pool += [value for value in values if not value.centre]
    extreme = [value for value in values if value.centre or value.bound < 1e-6]
    for value in extreme:
        _add_offset(rng, draft, value, scaled=True)

    marked = _add_iteration(rng, draft) if deep else []
    count, least_depth = rng.randint(4, 14), rng.randint(1, 8)
    if ordering:
        count, least_depth = count // 3, 0
    while len(draft.lines) < count or (
        draft.pool[-1].depth < least_depth and len(draft.lines) < 24
    ):
        *line, target = draw_line(rng, family, draft.pool)
        draft.write(*line, target) if target else draft.add(*line)
        if deep and rng.random() < 0.15:
            marked += _add_iteration(rng, draft)
        if assuming and rng.random() < (0.1 if marked else 0.4):
            marked += _add_assumption(rng, draft)
        if ordering and rng.random() < 0.4:
            marked += _add_order(rng, draft)
    if ordering:
        marked += _add_order(rng, draft)

    def fit(values):
        needs_modulus = family in ("modular", "polynomial")
        rows_first = [v for v in values if None not in v.array.shape[1:]]
        return [v for v in rows_first if v.array.element.modulus or not needs_modulus]

    pool = fit(draft.pool)
    deepest = max(reversed(pool), key=lambda value: value.depth)
    outputs = [deepest, pool[-1], rng.choice(pool)][: rng.randint(1, 3)] + fit(marked)
    # At its full size, such a result shows errors that a division would hide.
    for value in extreme:
        value.array = draft.traced[value.name]
        if value.centre and _add_offset(rng, draft, value, scaled=False):
            outputs += fit([draft.pool.pop()])
    (recompiled,) = rng.choices([None, "same", "changed"], [15, 2, 3])
    names = list(dict.fromkeys(value.name for value in outputs))
    options = _options(rng, family, deep, ordering)
    return Case(seed, draft.inputs, draft.lines, names, options, rows, recompiled)
