"""Compares encrypted runs of seeded random circuits with their direct calls.

    python test/e2e/random_circuits.py --count 2000     # statistics; failures are shrunk
    python test/e2e/random_circuits.py --show 17        # one circuit, as a script

A circuit grows a line at a time from the forms in `circuit_forms`. Each line is traced as it is
drawn, which gives its shape and type, or shows that the form does not fit its operands.
"""

import argparse
import collections
import dataclasses
import itertools
import math
import random
import re
import statistics
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial

import numpy as np
from circuit_forms import PREAMBLE, Value, declare, draw_line

import ringsmith as rs
from ringsmith._source import Location
from ringsmith._trace.tracer import Tracer

TOLERANCE = 1e-6
FAMILIES = {"real": 9, "integer": 4, "modular": 3, "bit": 2, "polynomial": 2}
MODULI = [2, 3, 7, 256, 257, 1000, 65537, 2**32, 2**61 - 1, 2**62]
LARGEST_SIZE = 400
ALLOWED_REFUSAL = re.compile("depth|precision|tolerance")


@dataclasses.dataclass
class Case:
    seed: int
    inputs: dict[str, str]
    lines: dict[str, str]
    outputs: list[str]
    options: str
    rows: int

    def source(self):
        """A script that defines `f` and `options`, with only what the outputs need."""
        needed, body = set(self.outputs), []
        for name, text in reversed(self.lines.items()):
            if name in needed:
                needed |= set(re.findall(r"\b[xv]\d+\b", text))
                body.insert(0, f"    {name} = {text}\n")
        inputs = {name: text for name, text in self.inputs.items() if name in needed} or self.inputs
        return (
            f"{PREAMBLE}\n"
            f"@rs.circuit({', '.join(f'{name}={text}' for name, text in inputs.items())})\n"
            f"def f({', '.join(inputs)}):\n{''.join(body)}    return {', '.join(self.outputs)},\n\n"
            f"options = dict({self.options})\n"
        )


def _options(rng, family):
    choices = {"transform": ["auto", "ntt", "dgt"], "layout": ["auto", "direct", "transposed"]}
    if family != "real":
        choices["scheme"] = ["auto", "bfv", "bgv"]
    options = [f"{name}={rng.choice(values)!r}" for name, values in choices.items()]
    if rng.random() < 0.9:
        degree = 2 ** rng.randint(4, 8)
        options.append(f"parameters=rs.Parameters(ring_degree={degree}), insecure=True")
    return ", ".join([f"tolerance={TOLERANCE}", *options])


def generate(seed):
    rng = random.Random(seed)
    (family,) = rng.choices(list(FAMILIES), FAMILIES.values())
    ring = rng.choice(MODULI), 2 ** rng.randint(0, 4)
    extents = [1, *rng.choices([2, 3, 4, 5, 7, 9, 17, 33], [3, 4, 2, 3, 2, 1, 1, 1], k=2)]
    free = rng.random() < 0.15
    tracer, names = Tracer(Location("", 1)), {}
    exec(PREAMBLE, names)
    inputs, lines, pool = {}, {}, []
    while len(inputs) < 1 + seed % 3:
        shape = tuple(rng.choices(extents, [1, 3, 3], k=rng.choice([0, 1, 1, 2, 2, 3])))
        if math.prod(shape) <= LARGEST_SIZE:
            name = f"x{len(inputs)}"
            shape = (None, *shape[1:]) if free and (not inputs or rng.random() < 0.5) else shape
            inputs[name], bound = declare(rng, family, ring, shape, first=not inputs)
            names[name] = tracer.input(name, eval(inputs[name], names))
            pool.append(Value(name, names[name], bound, 0))
    count, least_depth = rng.randint(4, 12), rng.randint(1, 8)
    while len(lines) < count or (pool[-1].depth < least_depth and len(lines) < 24):
        try:
            text, bound, depth = draw_line(rng, family, pool)
            array = eval(text, names)
        except (rs.CompileError, ValueError, IndexError, TypeError):
            continue
        exact = family != "real" or array.dtype.kind in "iu"
        largest = math.inf if array.element.modulus else 64 if family == "real" else 2**62
        if not exact and bound > 8:
            text, bound, depth = f"({text}) / {math.ceil(bound / 2)}", 2, depth + 1
        elif exact and bound > largest:
            continue
        if math.prod(n or 5 for n in array.shape) <= LARGEST_SIZE and array.ndim < 4 and depth < 14:
            name = f"v{len(lines)}"
            lines[name], names[name] = text, array
            pool.append(Value(name, array, 1 if array.element.modulus else bound, depth))
    fit = [v for v in pool if None not in v.array.shape[1:]]
    if family in ("modular", "polynomial"):
        fit = [v for v in fit if v.array.element.modulus]
    deepest = max(reversed(fit), key=lambda value: value.depth)
    outputs = dict.fromkeys(
        v.name for v in [deepest, fit[-1], rng.choice(fit)][: rng.randint(1, 3)]
    )
    return Case(seed, inputs, lines, list(outputs), _options(rng, family), rng.choice([1, 5, 70]))


def draw_input(rng, declared, rows):
    """A third of the elements lie at each end of their range, or all lie at one end."""
    shape = tuple(rows if extent is None else extent for extent in declared.shape)
    _, modulus, length = declared.element
    shape += (length,) * bool(length)
    low, high = declared.low, declared.high
    if high is None:
        low, high = np.int64(0), np.int64((modulus or 2) - 1)
    turn = np.exp(2j * np.pi * rng.random(shape)) if low is None else 1
    low = 0.0 if low is None else low
    if high.dtype.kind == "f":
        inside = rng.uniform(low, high, shape)
    else:
        inside = rng.integers(low, high, shape, endpoint=True)
    ends = rng.integers(0, 3, shape) if rng.random() < 0.75 else np.full(shape, rng.integers(2))
    return np.choose(ends, [low, high, inside]) * turn


@dataclasses.dataclass
class Outcome:
    verdict: str
    """`right` and `refused` are sound. Any other names a fault."""
    detail: str = ""
    depth: int = 0
    spare_bits: float | None = None


def _largest_error(results, expected):
    """Of the approximate results; infinite if a shape, a type or an exact value differs."""
    errors = [0.0]
    for found, wanted in zip(results, expected, strict=True):
        if (found.shape, found.dtype) != (wanted.shape, wanted.dtype):
            return math.inf
        if wanted.dtype.kind in "fc":
            errors.append(np.nan_to_num(np.abs(found - wanted).max(), nan=math.inf))
        elif not np.array_equal(found, wanted):
            return math.inf
    return max(errors)


def _through_a_client(program, declared, **inputs):
    """Each secret input comes from a party of its own, as bytes, under either key."""
    client, keys = program.client, program.client.keygen()
    public = {name: inputs.pop(name) for name, own in declared.items() if own.public}
    ciphertexts = [
        rs.load(client.encrypt(key, **{name: value}).to_bytes())
        for (name, value), key in zip(inputs.items(), itertools.cycle([keys.public, keys.secret]))
    ]
    return client.decrypt(keys.secret, program.evaluate(keys.evaluation, *ciphertexts, **public))


def check(case, target="cpu"):
    names = {}
    exec(compile(case.source(), f"seed{case.seed}.py", "exec"), names)
    circuit, rng = names["f"], np.random.default_rng(case.seed)
    inputs = {name: draw_input(rng, own, case.rows) for name, own in circuit._inputs.items()}
    options = names["options"] | {"target": target}
    if target == "cuda" and "parameters" in options:
        options["parameters"] = rs.Parameters(ring_degree=1024)
    expected = circuit(**inputs)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", rs.AccuracyWarning)
            program = circuit.compile(**options)
    except rs.CompileError as error:
        reason = str(error).split("\nnote:")[0]
        allowed = ALLOWED_REFUSAL.search(reason) and "internal error" not in reason
        return Outcome("refused" if allowed else "refused for another reason", str(error))
    depth = program.report()["depth"]
    apart = partial(_through_a_client, program, circuit._inputs)
    for step, compute in (
        ("simulate", program.simulate),
        ("run", [program.run, apart][case.seed % 2]),
    ):
        try:
            error = _largest_error(compute(**inputs), expected)
        except rs.Error as failure:
            return Outcome(f"{step} raises", repr(failure), depth)
        if error > TOLERANCE:
            return Outcome(f"{step} is wrong", f"by {error:.3g}", depth)
    return Outcome("right", "", depth, math.log2(TOLERANCE / error) if error else None)


def _check_apart(case, target):
    with ProcessPoolExecutor(1) as pool:
        try:
            return pool.submit(check, case, target).result()
        except BrokenProcessPool:
            return Outcome("crash")


def _investigate(target, seed):
    """Checks one seed, and shrinks a failure to the first value that shows it."""
    start, case = time.monotonic(), generate(seed)
    outcome = _check_apart(case, target)
    if outcome.verdict not in ("right", "refused"):
        for name in [*case.inputs, *case.lines]:
            smaller = dataclasses.replace(case, outputs=[name])
            try:
                found = _check_apart(smaller, target)
            except rs.CompileError:  # Not every value can be a result.
                continue
            if found.verdict == outcome.verdict:
                case, outcome = smaller, found
                break
    return case, outcome, time.monotonic() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--target", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--show", type=int, metavar="SEED")
    arguments = parser.parse_args()
    if arguments.show is not None:
        print(generate(arguments.show).source())
        return 0
    outcomes, slowest = [], (0.0, 0)
    seeds = range(arguments.first, arguments.first + arguments.count)
    with ProcessPoolExecutor(arguments.jobs) as pool:
        for case, outcome, seconds in pool.map(partial(_investigate, arguments.target), seeds):
            outcomes.append(outcome)
            slowest = max(slowest, (seconds, case.seed))
            if outcome.verdict != "right":
                print(f"# seed {case.seed}: {outcome.verdict}: {outcome.detail}", flush=True)
            if outcome.verdict not in ("right", "refused"):
                print(case.source().removeprefix(PREAMBLE), flush=True)
    verdicts = collections.Counter(outcome.verdict for outcome in outcomes)
    depths = [outcome.depth for outcome in outcomes if outcome.verdict == "right"]
    spare = [outcome.spare_bits for outcome in outcomes if outcome.spare_bits is not None]
    print("verdicts:", dict(verdicts))
    print("depths:", dict(sorted(collections.Counter(depths).items())))
    print(f"depth 3 or more: {sum(depth >= 3 for depth in depths)} of {len(depths)}")
    if spare:
        print(f"median log2(tolerance / error): {statistics.median(spare):.1f}, of {len(spare)}")
        print(f"least log2(tolerance / error): {min(spare):.1f}")
    print("slowest: {:.1f} s, seed {}".format(*slowest))
    return int(bool(verdicts.keys() - {"right", "refused"}))


if __name__ == "__main__":
    sys.exit(main())
