"""Windows of primes, keys by level, whole ops, and manifests as constraints."""

import json

import numpy as np
import pytest

import ringsmith as rs

RANDOM = np.random.default_rng(0)


def manifest_of(program):
    return json.loads(program._files["manifest.json"])


def rows_of(key):
    primes, special = (key[name]["end"] - key[name]["first"] for name in ("primes", "special"))
    return len(key["digit_ends"]) * (primes + special)


def sixteen_levels(x):
    y = np.roll(x, 1)
    for _ in range(16):
        y = y * y + 0.25
    return np.roll(y, 2)


@pytest.fixture(scope="module")
def deep():
    circuit = rs.circuit(x=rs.real(-0.5, 0.5, shape=2**15))(sixteen_levels)
    return circuit.compile(
        target="cpu", tolerance=1e-5, parameters=rs.Parameters(ring_degree=2**16)
    )


def test_a_deep_chain_has_windows_and_is_right(deep):
    assert any(level["primes"]["first"] > 0 for level in manifest_of(deep)["levels"])
    x = RANDOM.choice([-0.5, 0.5, 0.1], 2**15)
    np.testing.assert_allclose(deep.run(x=x), sixteen_levels(x), rtol=0, atol=1e-5)


def test_the_lowest_rotation_has_a_key_under_a_tenth_of_the_highest(deep):
    lowest, highest = sorted(rows_of(key) for key in manifest_of(deep)["keys"] if key["galois"])
    assert 10 * lowest < highest


def test_an_operand_descends_to_a_window_that_it_lacks(target):
    def function(x):
        powers = [x]
        for _ in range(7):
            powers.append(powers[-1] ** 2)
        return sum(0.3 * power * weights for power in powers), powers[-1] * x

    weights, x = RANDOM.uniform(-1, 1, (2, 4096))
    program = rs.circuit(x=rs.real(-1, 1, shape=4096))(function).compile(
        target=target, tolerance=1e-4
    )
    assert len({level["primes"]["first"] for level in manifest_of(program)["levels"]}) > 1
    np.testing.assert_allclose(program.run(x=x), function(x), rtol=0, atol=1e-4)


@pytest.mark.parametrize("size", [16, 512])
@pytest.mark.parametrize("scheme", ["ckks", "bgv", "bfv"])
def test_a_matrix_is_one_linear_transform(scheme, size, target):
    matrix, x = RANDOM.integers(-9, 10, (size, size)), RANDOM.integers(-9, 10, size)
    circuit = rs.circuit(x=rs.integer(-9, 9, shape=size))(lambda x: matrix @ x)
    program = circuit.compile(target=target, scheme=scheme, layout="direct")
    assert program.ir("rlwe").count("rlwe.linear_transform") == 1
    np.testing.assert_array_equal(program.run(x=x), matrix @ x)


@pytest.mark.parametrize("x", [np.full(5, 8.0), np.array([-8.0, 8, 0, 1e-9, 3])])
def test_a_polynomial_is_one_op_and_keeps_its_padding_zero(x, target):
    circuit = rs.circuit(x=rs.real(-8, 8, shape=5))(lambda x: rs.sigmoid(x).sum())
    program = circuit.compile(target=target, layout="direct")
    assert program.ir("rlwe").count("rlwe.polynomial") == 1
    assert program.run(x=x) == pytest.approx((1 / (1 + np.exp(-x))).sum(), abs=1e-3)


def test_a_rotation_is_built_from_the_keys_that_exist(target):
    kind, x = rs.integer(-9, 9, shape=2048), RANDOM.integers(-9, 10, 2048)
    first = rs.circuit(x=kind)(lambda x: np.roll(x, -1) + np.roll(x, -4) + 100 * x)
    old = first.compile(target=target, layout="direct")
    keys = old.client.keygen()
    new = rs.circuit(x=kind)(lambda x: np.roll(x, -6)).compile(
        target=target, manifest=old._files["manifest.json"]
    )
    assert new.report()["rotations"] == 3
    results = new.evaluate(keys.evaluation, old.client.encrypt(keys.public, x=x))
    np.testing.assert_array_equal(new.client.decrypt(keys.secret, results), np.roll(x, -6))


def test_inputs_keep_the_layouts_of_the_manifest(target):
    """On its own, the second circuit would put each column in a ciphertext."""
    kind, x = rs.real(-1, 1, shape=(64, 4)), RANDOM.uniform(-1, 1, (64, 4))
    old = rs.circuit(x=kind)(lambda x: (x * x).sum(axis=1)).compile(target=target, layout="direct")
    new = rs.circuit(x=kind)(lambda x: (x * 0.5).sum(axis=1)).compile(
        target=target, manifest=old._files["manifest.json"], layout="transposed"
    )
    keys = old.client.keygen()
    results = new.evaluate(keys.evaluation, old.client.encrypt(keys.public, x=x))
    np.testing.assert_allclose(
        new.client.decrypt(keys.secret, results), x.sum(axis=1) / 2, atol=1e-3
    )
