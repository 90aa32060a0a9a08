"""What a program's security rests on is reported, and `standard_ring` avoids the rings Phi_m."""

import re

import numpy as np
import pytest

import ringsmith as rs

BITS = np.random.default_rng(0).integers(0, 2, (5, 2))


@rs.circuit(x=rs.bit(shape=(None, 2)))
def both(x):
    return x[:, 0] & x[:, 1]


@rs.circuit(x=rs.real(0, 1, shape=4))
def square(x):
    return x * x


@pytest.fixture(scope="module")
def cyclotomic():
    return both.compile()


def test_a_cyclotomic_ring_is_reported(cyclotomic):
    report = cyclotomic.report()
    (assumption,) = report["security_assumptions"]
    assert report["cyclotomic_index"] % 2 == 1
    assert re.search(f"Phi_{report['cyclotomic_index']} .*standard_ring=True", assumption)


def test_standard_ring_avoids_it():
    program = both.compile(standard_ring=True)
    report = program.report()
    assert report["cyclotomic_index"] == 2 * report["ring_degree"]
    assert (report["security"], report["security_assumptions"]) == (128, [])
    assert np.array_equal(program.run(x=BITS), BITS[:, 0] & BITS[:, 1])


def test_standard_ring_refuses_a_cyclotomic_manifest(cyclotomic):
    manifest = cyclotomic.client._manifest.text
    assert both.compile(manifest=manifest).report()["security_assumptions"]
    with pytest.raises(rs.CompileError, match="manifest"):
        both.compile(manifest=manifest, standard_ring=True)


def test_flooding_states_its_strength():
    def strength(program):
        (assumption,) = program.report()["security_assumptions"]
        return int(re.search(r"at most 1024 .* (\d+) statistical bits", assumption)[1])

    first = square.compile(share_results=True)
    assert strength(first) == 30
    following = square.compile(share_results=True, manifest=first.client._manifest.text)
    assert 20 <= strength(following) <= 30


def test_other_programs_assume_nothing_more():
    integers = rs.circuit(x=rs.integer(0, 9))(lambda x: x * x)
    for program in square.compile(), integers.compile(share_results=True):
        assert program.report()["security_assumptions"] == []


def test_the_estimate_names_its_card():
    assert square.compile(target="cpu").report()["estimated_on"] == "H100"
