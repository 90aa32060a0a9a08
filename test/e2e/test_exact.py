"""BFV and BGV against Python's integers."""

import json
import random

import numpy as np
import pytest

import ringsmith as rs

SECURE_BITS = {11: 53, 12: 106, 13: 214, 14: 430, 15: 868}
SPOG_SETS = [
    *[(60, 11), (60, 12), (120, 13), (360, 14), (600, 15)],
    *[(62, 11), (186, 12), (372, 13), (744, 14), (744, 15)],
]


def toy(target):
    degree = 1024 if target == "cuda" else 64
    return {"parameters": rs.Parameters(ring_degree=degree), "insecure": True}


def chain(seed, depth):
    """A function of that depth, in which each product takes the one before."""

    def function(x, y):
        rng = random.Random(seed)
        for _ in range(depth):
            other = rng.choice([x, np.roll(x, 1), x + y, x - y[::-1]])
            x, y = x * other + rng.randint(-9, 9), y * rng.randint(-3, 3) - x
        return x

    return function


@pytest.mark.parametrize("t", [2, 256, 65537, 2**32, 2**61 - 1])
@pytest.mark.parametrize("depth", [3, 12])
def test_modular_chain(t, depth, exact):
    function, ring = chain(t + depth, depth), rs.modular(t, shape=3)
    x, y = np.random.default_rng(depth).integers(0, t, (2, 3))
    program = rs.circuit(x=ring, y=ring)(function).compile(**exact, **toy(exact["target"]))
    expected = function(x.astype(object), y.astype(object)) % t
    assert program.run(x=x, y=y).tolist() == expected.tolist()


def test_results_near_the_ends_of_int64(exact):
    end = 2**31
    wide = rs.integer(-end, end, shape=4)
    x, y = [end, -end, end - 1, -3], [end, end, 1 - end, -5]
    program = rs.circuit(x=wide, y=wide)(lambda x, y: x * y - y).compile(**exact)
    assert program.run(x=x, y=y).tolist() == [a * b - b for a, b in zip(x, y, strict=True)]


def test_polynomial_product(exact):
    ring = rs.polynomial(1000, 8)
    a, b = np.random.default_rng(0).integers(0, 1000, (2, 8))
    full = np.append(np.convolve(a, b), 0)
    program = rs.circuit(a=ring, b=ring)(lambda a, b: a * b).compile(**exact)
    assert program.run(a=a, b=b).tolist() == ((full[:8] - full[8:]) % 1000).tolist()


def test_lookup(exact):
    table = np.random.default_rng(0).integers(-1000, 1000, 16)
    bits = np.unpackbits(np.arange(16, dtype=np.uint8)[:, None], axis=1)[:, 4:]
    program = rs.circuit(b=rs.bit(shape=(16, 4)))(lambda b: rs.lookup(table, b)).compile(**exact)
    assert program.run(b=bits).tolist() == table.tolist()


@pytest.mark.parametrize("depth", [1, 5, 20])
def test_measured_noise_is_under_the_bound(depth, scheme, target):
    ring = rs.modular(65537, shape=16)
    program = rs.circuit(x=ring, y=ring)(chain(0, depth)).compile(
        scheme=scheme, target=target, parameters=rs.Parameters(ring_degree=1024), insecure=True
    )
    client = program.client
    bound = json.loads(client._manifest.text)["outputs"][0]["noise_bits"]
    for seed in range(3):
        x, y = np.random.default_rng(seed).integers(0, 65537, (2, 16))
        keys = client.keygen()
        result = program.evaluate(keys.evaluation, client.encrypt(keys.public, x=x, y=y))
        assert client._noise_bits(keys.secret, result)[0] < bound


@pytest.mark.parametrize(("log_q", "log_degree"), SPOG_SETS)
def test_parameter_sets_of_spog(log_q, log_degree, target):
    circuit = rs.circuit(x=rs.modular(256), y=rs.modular(256))(lambda x, y: x * y)
    parameters = rs.Parameters(ring_degree=2**log_degree, log_q=log_q)
    options = {"target": target, "scheme": "bfv", "transform": "dgt", "parameters": parameters}
    if log_q > SECURE_BITS[log_degree]:
        with pytest.raises(rs.CompileError, match="insecure=True"):
            circuit.compile(**options)
        options["insecure"] = True
    program = circuit.compile(**options)
    report = program.report()
    assert report["ring_degree"] == 2**log_degree
    assert abs(report["log_q"] - log_q) <= max(1, 0.02 * log_q)
    assert (report["security"] >= 128) == (report["log_qp"] <= SECURE_BITS[log_degree])
    assert program.run(x=201, y=77) == 201 * 77 % 256
