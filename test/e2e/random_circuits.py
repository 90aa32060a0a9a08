"""Compares encrypted runs of seeded random circuits with plain NumPy.

    python test/e2e/random_circuits.py --count 5000     # statistics; failures are shrunk
    python test/e2e/random_circuits.py --deep           # with bootstraps
    python test/e2e/random_circuits.py --assuming       # with promises that may be broken
    python test/e2e/random_circuits.py --ordering       # with comparisons and corners
    python test/e2e/random_circuits.py --show 17        # one circuit, as a script

The status is 1 if any is wrong, or if too many are refused.
"""

import argparse
import collections
import dataclasses
import itertools
import math
import re
import statistics
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial

import numpy as np
from circuit_forms import PREAMBLE
from circuit_generator import TOLERANCE, generate
from circuit_inputs import draw_input
from circuit_reference import Reference

import ringsmith as rs

# An input of shape () may be a scalar or an array, which differ in what shares their memory.
ALLOWED_REFUSAL = re.compile("depth|precision|tolerance|pole|may share memory|a table over")
# Other constants may need a key, a level or a modulus that the first ones did without.
ALLOWED_WITH_NEW_CONSTANTS = re.compile(f"{ALLOWED_REFUSAL.pattern}|manifest|modulus|more noise")
REFUSED_SHARE = 0.02
# A promise may be false for every input, or for these. Then decryption has `caught` it.
# Reals that are compared at less than their resolution are `undecided`.
SOUND = ("right", "refused", "never holds", "caught", "undecided")


@dataclasses.dataclass
class Outcome:
    verdict: str
    """One of `SOUND`, or else it names a fault."""
    detail: str = ""
    depth: int = 0
    spare_bits: float | None = None
    bootstraps: int = 0


def _largest_error(results, expected):
    """Of the approximate results; infinite if a shape, a kind of type or an exact value differs."""
    errors = [0.0]
    for found, wanted in zip(results, expected, strict=True):
        if (found.shape, found.dtype.kind.replace("u", "i")) != (wanted.shape, wanted.dtype.kind):
            return math.inf
        if wanted.dtype.kind in "fc":
            errors.append(np.nan_to_num(np.abs(found - wanted).max(), nan=math.inf))
        elif not np.array_equal(found, wanted):
            return math.inf
    return max(errors)


def _expected(case, declared, inputs):
    """None, if a comparison is undecided."""
    reference = Reference(changed=case.recompiled == "changed")
    for name, values in inputs.items():
        reference.give(name, declared[name], values)
    for line in case.needed_lines():
        reference.run(*line)
    return None if reference.has_near_ties else [reference.result(name) for name in case.outputs]


def _through_a_client(client, program, declared, **inputs):
    """Each secret input comes from a party of its own, as bytes, under either key."""
    keys = client.keygen()
    public = {name: inputs.pop(name) for name, own in declared.items() if own.public}
    ciphertexts = [
        rs.load(client.encrypt(key, **{name: value}).to_bytes())
        for (name, value), key in zip(inputs.items(), itertools.cycle([keys.public, keys.secret]))
    ]
    results = program.evaluate(keys.evaluation, *ciphertexts, **public)
    return program.client.decrypt(keys.secret, results)


def _compile(circuit, options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", rs.AccuracyWarning)
        return circuit.compile(**options)


def check(case, target="cpu"):
    names = {}
    exec(compile(case.source(), f"seed{case.seed}.py", "exec"), names)
    circuit, rng = names["f"], np.random.default_rng(case.seed)
    declared = circuit._inputs
    inputs = {name: draw_input(rng, own, case.rows) for name, own in declared.items()}
    options = names["options"] | {"target": target}
    if target == "cuda" and "parameters" in options:
        options["parameters"] = dataclasses.replace(options["parameters"], ring_degree=1024)
    allowed = ALLOWED_REFUSAL
    try:
        first = program = _compile(circuit, options)
        if case.recompiled == "changed":
            names["CHANGED"], allowed = True, ALLOWED_WITH_NEW_CONSTANTS
        if case.recompiled:
            program = _compile(circuit, options | {"manifest": first._files["manifest.json"]})
    except rs.CompileError as error:
        reason = str(error).split("\nnote:")[0]
        if "can never hold" in reason and "+ 0, -" in case.source():
            return Outcome("never holds")
        sound = allowed.search(reason) and "internal error" not in reason
        return Outcome("refused" if sound else "refused for another reason", str(error))

    expected, depth = _expected(case, declared, inputs), program.report()["depth"]
    if expected is None:
        return Outcome("undecided")
    apart = partial(_through_a_client, first.client, program, declared)
    steps = {
        "the direct call": circuit,
        "simulate": program.simulate,
        "run": apart if case.recompiled or case.seed % 2 else program.run,
    }
    try:
        circuit(**inputs)
    except rs.AssumptionError:
        if not program.report()["guard"]:
            return Outcome("refused", "there is no room for the guard")
        steps = {"evaluate": apart}
    types = set()
    for step, compute in steps.items():
        try:
            results = compute(**inputs)
        except rs.Error as failure:
            if step == "evaluate" and isinstance(failure, rs.DecryptionError):
                return Outcome("caught", "", depth)
            return Outcome(f"{step} raises", repr(failure), depth)
        # The reference has no type for bits, so the steps answer for that to one another.
        types.add(tuple(result.dtype for result in results))
        error = _largest_error(results, expected) if len(types) == 1 else math.inf
        if error > TOLERANCE:
            return Outcome(f"{step} is wrong", f"by {error:.3g}", depth)
    spare_bits = math.log2(TOLERANCE / error) if error else None
    return Outcome("right", "", depth, spare_bits, program.report()["bootstraps"])


def _check_apart(case, target):
    with ProcessPoolExecutor(1) as pool:
        try:
            return pool.submit(check, case, target).result()
        except BrokenProcessPool:
            return Outcome("crash")
        except Exception as error:
            return Outcome("exception", repr(error))


def _investigate(target, generator, seed):
    """Checks one seed, and shrinks a failure to the first value that shows it."""
    start, case = time.monotonic(), generator(seed)
    outcome = _check_apart(case, target)
    if outcome.verdict not in SOUND:
        for count, (name, _) in enumerate(case.lines, 1):
            smaller = dataclasses.replace(case, lines=case.lines[:count], outputs=[name])
            found = _check_apart(smaller, target)
            if found.verdict == outcome.verdict:
                case, outcome = smaller, found
                break
    return case, outcome, time.monotonic() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--deep", action="store_true", help="circuits that need bootstraps")
    parser.add_argument("--assuming", action="store_true", help="with promises that may be broken")
    parser.add_argument("--ordering", action="store_true", help="with comparisons and corners")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--target", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--show", type=int, metavar="SEED")
    arguments = parser.parse_args()
    generator = partial(
        generate, deep=arguments.deep, assuming=arguments.assuming, ordering=arguments.ordering
    )
    if arguments.show is not None:
        print(generator(arguments.show).source())
        return 0
    outcomes, slowest = [], (0.0, 0)
    seeds = range(arguments.first, arguments.first + arguments.count)
    with ProcessPoolExecutor(arguments.jobs) as pool:
        investigate = partial(_investigate, arguments.target, generator)
        for case, outcome, seconds in pool.map(investigate, seeds):
            outcomes.append(outcome)
            slowest = max(slowest, (seconds, case.seed))
            if outcome.verdict not in ("right", "caught", "never holds", "undecided"):
                print(f"# seed {case.seed}: {outcome.verdict}: {outcome.detail}", flush=True)
            if outcome.verdict not in SOUND:
                print(case.source().removeprefix(PREAMBLE), flush=True)
    verdicts = collections.Counter(outcome.verdict for outcome in outcomes)
    depths = [outcome.depth for outcome in outcomes if outcome.verdict == "right"]
    spare = [outcome.spare_bits for outcome in outcomes if outcome.spare_bits is not None]
    print("verdicts:", dict(verdicts))
    print("depths:", dict(sorted(collections.Counter(depths).items())))
    print(f"depth 3 or more: {sum(depth >= 3 for depth in depths)} of {len(depths)}")
    print(f"with bootstraps: {sum(outcome.bootstraps > 0 for outcome in outcomes)}")
    if spare:
        print(f"median log2(tolerance / error): {statistics.median(spare):.1f}, of {len(spare)}")
        print(f"least log2(tolerance / error): {min(spare):.1f}")
    print("slowest: {:.1f} s, seed {}".format(*slowest))
    too_many = verdicts["refused"] > REFUSED_SHARE * arguments.count
    return int(too_many or bool(verdicts.keys() - set(SOUND)))


if __name__ == "__main__":
    sys.exit(main())
