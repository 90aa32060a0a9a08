import functools
import re

import numpy as np
import pytest
from circuit_generator import generate
from circuit_reference import Residue
from random_circuits import REFUSED_SHARE, check

SEEDS = range(100)
# Each test has its own quota of refusals, so that a group may run on a worker of its own.
GROUPS = [SEEDS[:50], SEEDS[50:]]

cached = functools.cache(generate)


@pytest.mark.parametrize("seeds", GROUPS, ids=str)
def test_random_circuits(target, seeds):
    outcomes = {seed: check(cached(seed), target) for seed in seeds}
    for seed, outcome in outcomes.items():
        assert outcome.verdict in ("right", "refused"), (
            f"{seed}: {outcome}\n{cached(seed).source()}"
        )
    refused = {seed: x.detail for seed, x in outcomes.items() if x.verdict == "refused"}
    assert len(refused) <= REFUSED_SHARE * len(seeds), refused


@pytest.mark.parametrize("seeds", [range(10), range(10, 20)], ids=str)
def test_deep_circuits(target, seeds):
    outcomes = {seed: check(cached(seed, deep=True), target) for seed in seeds}
    assert {seed: x for seed, x in outcomes.items() if x.verdict != "right"} == {}
    assert sum(outcome.bootstraps > 0 for outcome in outcomes.values()) >= len(seeds) / 2


@pytest.mark.parametrize(("deep", "seeds"), [(False, range(60)), (True, range(6))])
def test_broken_promises_are_caught(target, deep, seeds):
    outcomes = {seed: check(cached(seed, deep, assuming=True), target) for seed in seeds}
    sound = ("right", "caught", "never holds")
    assert {seed: x for seed, x in outcomes.items() if x.verdict not in sound} == {}
    assert sum(outcome.verdict == "caught" for outcome in outcomes.values()) >= len(seeds) / 10


@pytest.mark.parametrize("seeds", [range(20), range(20, 40)], ids=str)
def test_comparisons_and_corners(target, seeds):
    outcomes = {seed: check(cached(seed, ordering=True), target) for seed in seeds}
    wrong = {seed: x for seed, x in outcomes.items() if x.verdict not in ("right", "undecided")}
    assert wrong == {}
    assert sum(outcome.verdict == "right" for outcome in outcomes.values()) >= 0.8 * len(seeds)


def test_the_generator_draws_every_way_to_compare():
    sources = "".join(cached(seed, ordering=True).source() for seed in range(400))
    names = (
        "abs( relu maximum minimum clip .max( .min( np.sort median percentile less greater_equal "
        "not_equal sign argmax argmin argsort digitize histogram // % >> & rs.take len( softmax "
        "layer_norm gelu silu norm solve"
    )
    assert [name for name in names.split() if name not in sources] == []


@pytest.mark.parametrize(
    "feature",
    [
        "public=True",
        r"rs.real\(-?1700000000000000.0",
        r"rs.integer\(1700000000000000000",
        r"rs.real\((1000|-10000|100000).0",
        r"= .*sparse\(",
        r"= .*equal\(",
        r"\] [-+*^]?= ",
        "out=",
        "dtype=|mode=|ddof=",
        "same constants",
        "changed constants",
    ],
)
def test_the_seeds_cover(feature):
    assert any(re.search(feature, cached(seed).source()) for seed in SEEDS)


def test_the_reference_wraps_around_with_a_change_of_sign():
    x = Residue([0, 1], 7)
    assert (x * x).coefficients == [6, 0]
    assert (np.int64(3) - x**3).coefficients == [3, 1]
