"""Circuits that are too deep for one chain give what NumPy's do."""

import json
import re
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import ringsmith as rs

sys.path.insert(0, str(Path(__file__).parents[2] / "benchmarks"))
from bootstrap import KINDS, ROWS, Bare

RANDOM = np.random.default_rng(0)


def toy(log_q=1000, **options):
    return {"insecure": True, "parameters": rs.Parameters(ring_degree=1024, log_q=log_q)} | options


def python_loop(count, step, state):
    for _ in range(count):
        state = step(state)
    return state


def quadratic(count):
    return lambda repeat, x, c: repeat(count, lambda s: s * s + c, x)


def circuit_of(function, shape=(8,), repeat=rs.repeat):
    declare = rs.circuit(x=rs.real(-0.3, 0.3, shape=shape), c=rs.real(-0.2, 0.2, shape=shape))
    return declare(lambda x, c: function(repeat, x, c))


def inputs_of(shape):
    """The ends of the ranges are among them, where errors shrink least."""
    x, c = RANDOM.uniform(-0.3, 0.3, shape), RANDOM.uniform(-0.2, 0.2, shape)
    x.flat[:2], c.flat[:2] = (0.3, -0.3), (0.2, -0.2)
    return {"x": x, "c": c}


def checked(function, shape=(8,), repeat=rs.repeat, target="cpu", **options):
    program = circuit_of(function, shape, repeat).compile(target=target, **options)
    inputs = inputs_of(tuple(extent or 700 for extent in shape))
    expected, tolerance = function(python_loop, **inputs), options.get("tolerance", 1e-3)
    np.testing.assert_allclose(program.run(**inputs), expected, rtol=0, atol=tolerance)
    assert program.report()["bootstraps"] > 0
    return program


def check_bare(bare, target, **options):
    errors = bare.error_bits(bare.compile(target, **options))
    worst = max(errors[kind] for kind in KINDS)
    assert worst <= errors["bound"] <= min(worst + 5, -bare.bits)


@pytest.mark.parametrize("bits", [8, 14, 20, 22, 30, 38])
@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize("slots", [1, 16, 512, 2500])
def test_the_error_is_under_its_bound_and_near_it(slots, is_complex, bits):
    check_bare(Bare(slots, is_complex, bits, levels=2), "cpu", **toy(1500))


def test_a_secure_bootstrap(target):
    check_bare(Bare(64, False, 14, levels=1), target, parameters=rs.Parameters(ring_degree=2**15))


@pytest.mark.gpu
@pytest.mark.parametrize("row", ROWS)
def test_secure_bootstraps_of_all_slots(row):
    check_bare(ROWS[row], "cuda", parameters=rs.Parameters(ring_degree=2**16))


@pytest.mark.gpu
@pytest.mark.parametrize(("count", "tolerance"), [(200, 1e-3), (200, 1e-8), (10_000, 1e-3)])
def test_secure_loops(count, tolerance):
    checked(quadratic(count), (32768,), target="cuda", tolerance=tolerance)


@pytest.mark.gpu
def test_the_cpu_and_the_gpu_give_the_same_bits():
    on_cpu, on_gpu = (circuit_of(quadratic(100)).compile(**toy(target=t)) for t in ("cpu", "cuda"))
    keys = on_cpu.client.keygen()
    request = on_cpu.client.encrypt(keys.public, **inputs_of(8))
    results = [program.evaluate(keys.evaluation, request) for program in (on_cpu, on_gpu)]
    assert results[0].to_bytes() == results[1].to_bytes()


@pytest.mark.parametrize("repeat", [rs.repeat, python_loop])
@pytest.mark.parametrize("tolerance", [1e-3, 1e-8, 1e-11])
def test_two_hundred_steps(target, transform, repeat, tolerance):
    options = toy(1400, tolerance=tolerance, transform=transform)
    assert checked(quadratic(200), (512,), repeat, target, **options).report()["depth"] == 200


def test_ten_thousand_steps_take_the_plan_of_a_few():
    start = time.process_time()
    long = circuit_of(quadratic(10_000), (32768,)).compile(target="cpu").report()
    assert time.process_time() - start < 20
    short = circuit_of(quadratic(200), (32768,)).compile(target="cpu").report()
    assert (long["depth"], long["security"]) == (10_000, 128)
    assert long["steps"] < 2 * short["steps"]


def test_a_python_loop_shares_its_bootstraps_steps_and_their_memory():
    short, long = (
        circuit_of(quadratic(count), repeat=python_loop).compile(**toy(700)).report()
        for count in (100, 400)
    )
    assert long["bootstraps"] >= 3 * short["bootstraps"]
    assert long["peak_bytes"] < 1.5 * short["peak_bytes"]


def with_deep_operand(repeat, x, c):
    deep = python_loop(30, lambda t: t * t + c, x)
    return repeat(100, lambda s: s * s + deep / 2, x)


WEIGHTS = RANDOM.uniform(-1, 1, (8, 8)) / 8
LOOPS = {
    "running total": lambda repeat, x, c: repeat(
        150, lambda s: (s[0] * s[0] + c, s[1] + s[0]), (x, x)
    ),
    "states that change places": lambda repeat, x, c: repeat(
        150, lambda s: (s[1], s[0] * s[1] + c), (x, c)
    ),
    "deep in short": lambda repeat, x, c: repeat(
        3, lambda s: np.roll(repeat(100, lambda t: t * t + c, s), 1), x
    ),
    "linear in deep": lambda repeat, x, c: repeat(
        100, lambda s: repeat(3, lambda t: np.roll(t, 1), s * s) + c, x
    ),
    "deep in deep": lambda repeat, x, c: repeat(
        3, lambda s: repeat(90, lambda t: t * t + s * s + c / 2, c), x
    ),
    "matrix and function": lambda repeat, x, c: repeat(
        100, lambda s: np.tanh(3 * WEIGHTS @ s) / 2 + c, x
    ),
    "complex": lambda repeat, x, c: repeat(100, lambda z: z * z + c * (0.6 + 0.8j), x * 1j),
    "deep operand": with_deep_operand,
}


@pytest.mark.parametrize("name", LOOPS)
def test_loops(name, target):
    checked(LOOPS[name], target=target, **toy())


@pytest.mark.parametrize("shape", [(), (3, 1000), (None, 3)])
def test_shapes(shape):
    circuit = circuit_of(quadratic(100), shape)
    full = tuple(extent or 700 for extent in shape)
    inputs = {"x": RANDOM.uniform(-0.3, 0.3, full), "c": RANDOM.uniform(-0.2, 0.2, full)}
    found = circuit.compile(target="cpu", **toy()).run(**inputs)
    np.testing.assert_allclose(found, quadratic(100)(python_loop, **inputs), rtol=0, atol=1e-3)


def test_fourteen_steps_of_gradient_descent():
    def train(x, y):
        weights = np.zeros(4)
        for _ in range(14):
            scores = x @ weights
            chances = 1 / (1 + np.exp(-scores)) if type(x) is np.ndarray else rs.sigmoid(scores)
            weights = weights - x.T @ (chances - y) / 640
        return weights

    x = RANDOM.uniform(-1, 1, (64, 4))
    y = (x[:, 0] > x[:, 1]).astype(float)
    circuit = rs.circuit(x=rs.real(-1, 1, shape=(64, 4)), y=rs.real(0, 1, shape=64))(train)
    program = circuit.compile(target="cpu", **toy())
    assert program.report()["bootstraps"] > 0
    np.testing.assert_allclose(program.run(x=x, y=y), train(x, y), rtol=0, atol=1e-3)


@pytest.mark.parametrize("repeat", [rs.repeat, python_loop])
def test_a_short_state_is_bootstrapped_by_small_matrices(repeat, target):
    def function(factor):
        def iterate(repeat, x, c):
            def step(state):
                return factor * (x * state).mean(axis=0) ** 2 + c[0]

            return repeat(40, step, c[1])

        return iterate

    first = checked(function(0.9), (128, 4), repeat, target, **toy(layout="direct"))
    assert set(
        re.findall(r"rlwe\.fourier .*slot_bits = (\d+)", first._files["rlwe.mlir"].decode())
    ) == {"2"}

    manifest = first._files["manifest.json"]
    circuit = circuit_of(function(0.8), (128, 4), repeat)
    second = circuit.compile(target=target, insecure=True, manifest=manifest)
    keys, inputs = first.client.keygen(), inputs_of((128, 4))
    result = second.evaluate(keys.evaluation, first.client.encrypt(keys.public, **inputs))
    found = second.client.decrypt(keys.secret, result)
    np.testing.assert_allclose(found, function(0.8)(python_loop, **inputs), rtol=0, atol=1e-3)


def test_a_circuit_that_fits_gets_none():
    report = circuit_of(quadratic(40)).compile().report()
    assert report["bootstraps"] == 0 and report["security_assumptions"] == []


def test_a_limit_on_bytes_may_call_for_them():
    circuit = circuit_of(quadratic(40))
    limit = circuit.compile().report()["request_bytes"] // 3
    report = circuit.compile(max_request_bytes=limit).report()
    assert report["bootstraps"] > 0 and report["request_bytes"] <= limit


def test_new_constants_take_the_same_keys():
    def function(factor):
        return lambda repeat, x, c: repeat(100, lambda s: s * s + factor * c, x)

    first = circuit_of(function(0.9)).compile(target="cpu", **toy())
    manifest = first._files["manifest.json"]
    second = circuit_of(function(0.8)).compile(target="cpu", insecure=True, manifest=manifest)
    keys, inputs = first.client.keygen(), inputs_of(8)
    result = second.evaluate(keys.evaluation, first.client.encrypt(keys.public, **inputs))
    found = second.client.decrypt(keys.secret, result)
    np.testing.assert_allclose(found, function(0.8)(python_loop, **inputs), rtol=0, atol=1e-3)


@pytest.mark.parametrize(("security", "weight"), [(128, 32), (192, 64), (256, 64)])
def test_the_sparse_secret_is_as_heavy_as_security_asks(security, weight):
    program = circuit_of(quadratic(200)).compile(security=security)
    manifest = json.loads(program._files["manifest.json"])
    assert manifest["parameters"]["sparse_weight"] == weight
    assert f"weight {weight}" in program.report()["security_assumptions"][0]
    assert [key["to"] for key in manifest["keys"]].count("sparse") == 1
    rs.Client(program._files["manifest.json"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bootstrap": False}, r"reaches depth 200; 128-bit security allows \d+"),
        ({"share_results": True}, "share_results=True allows none"),
        (toy(300), r"a bootstrap would need \d+ bits of modulus at ring degree 1024"),
        ({"parameters": rs.Parameters(ring_degree=2**17)}, "no sparse secret is known"),
        ({"tolerance": 2e-14}, "finer than any can be"),
        ({"bootstrap": "no"}, "bootstrap must be one of True, False"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(rs.CompileError, match=message):
        circuit_of(quadratic(200)).compile(**options)


@pytest.mark.parametrize("repeat", [rs.repeat, python_loop])
def test_an_exact_circuit_that_is_too_deep_is_refused(repeat):
    circuit = rs.circuit(x=rs.modular(65537))(lambda x: repeat(300, lambda s: s * s + 1, x))
    with pytest.raises(rs.CompileError, match=r"reaches depth 300; 128-bit security allows \d+"):
        circuit.compile()
