"""The choice of ring and packing, and the refusals that come from it."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import ringsmith as rs

TOY = {"parameters": rs.Parameters(ring_degree=256), "insecure": True}


def square(kind):
    return rs.circuit(x=kind)(lambda x: x * x)


def test_sparse_diagonals_do_not_count_in_full():
    """Each layer has dozens of diagonals, of which a few meet in any slot."""
    rng = np.random.default_rng(0)
    kernel = rng.uniform(-1, 1, 3) / 3

    @rs.circuit(x=rs.real(-1, 1, shape=(127,)))
    def network(x):
        for _ in range(4):
            x = (sliding_window_view(x, 3)[::2] @ kernel) ** 2 + 0.5
        return x

    x = rng.uniform(-1, 1, 127)
    error = np.abs(network.compile(layout="direct", tolerance=1e-8, **TOY).run(x=x) - network(x))
    assert 1e-8 / 2**14 < error.max() <= 1e-8


@pytest.mark.filterwarnings("ignore::ringsmith.CostWarning")
def test_a_rearrangement_too_large_for_the_slots_goes_to_the_batch():
    reverse = rs.circuit(x=rs.real(-1, 1, shape=(20_001,)))(lambda x: x[::-1] + x)
    ring = rs.Parameters(ring_degree=2**15)
    with pytest.raises(rs.CompileError, match=r"(?s)too many plaintexts.*leave layout="):
        reverse.compile(layout="direct", parameters=ring)
    assert reverse.compile(parameters=ring).report()["rotations"] == 0


def test_too_many_ciphertexts_are_refused():
    with pytest.raises(rs.CompileError, match="ciphertexts in this layout"):
        square(rs.modular(2**40, shape=(3000, 3000))).compile(**TOY)


def test_polynomials_must_fit_the_ring():
    with pytest.raises(rs.CompileError, match="length 512 do not fit a ring of degree 256"):
        square(rs.polynomial(17, 512)).compile(**TOY)


def test_results_must_fit_the_largest_plaintext_modulus():
    with pytest.raises(rs.CompileError, match="too near the ends of int64"):
        rs.circuit(x=rs.integer(0, 2**63 - 2))(lambda x: x + 1).compile()


def test_ltv_is_refused_with_its_weakness():
    with pytest.raises(rs.CompileError, match="needs insecure=True.*overstretched NTRU"):
        square(rs.modular(2)).compile(scheme="ltv")


def vector(size=4, high=1):
    return rs.real(-1, high, shape=(size,))


@pytest.mark.parametrize(
    ("kind", "function", "options", "reason"),
    [
        (vector(), lambda x: x * x, {"transform": "dgt"}, "another scheme, transform or ring"),
        (rs.integer(0, 1, shape=(4,)), lambda x: x * x, {}, "plaintext space"),
        (vector(), lambda x: np.roll(x * x, 1), {}, "evaluation keys"),
        (vector(size=5), lambda x: x * x, {}, "another type, shape or layout"),
        (vector(high=0.5), lambda x: x * x, {}, "another range"),
        (vector(), lambda x: x**4, {}, "needs 2 levels of this input"),
        (vector(), lambda x: x * x, {"tolerance": 1e-9}, "more noise than its parameters allow"),
    ],
)
def test_a_manifest_that_cannot_be_followed(tmp_path, kind, function, options, reason):
    old = square(vector()).compile(layout="direct", **TOY)
    (manifest := tmp_path / "old.json").write_bytes(old._files["manifest.json"])
    with pytest.raises(rs.CompileError, match=reason):
        rs.circuit(x=kind)(function).compile(manifest=manifest, insecure=True, **options)


def test_a_manifest_of_less_security_is_refused(tmp_path):
    (manifest := tmp_path / "old.json").write_bytes(
        square(vector()).compile()._files["manifest.json"]
    )
    with pytest.raises(rs.CompileError, match="below security=256"):
        square(vector()).compile(manifest=manifest, security=256)
