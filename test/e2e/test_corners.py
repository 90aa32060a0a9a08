"""Maxima, sorts, softmax and layer norm, encrypted, against NumPy and SciPy."""

import json

import numpy as np
import pytest
import scipy.special

import ringsmith as rs

TOY = {"parameters": rs.Parameters(ring_degree=1024), "insecure": True}
rng = np.random.default_rng(0)


def check(function, declared, inputs, tolerance=1e-3, reference=None, **options):
    program = rs.circuit(x=declared)(lambda x: function(x)).compile(
        tolerance=tolerance, **TOY | options
    )
    for x in map(np.array, inputs):
        expected = (reference or function)(x)
        np.testing.assert_allclose(program.run(x=x), expected, rtol=0, atol=tolerance)
    return program


@pytest.mark.parametrize("tolerance", [0.1, 1e-3, 1e-7])
@pytest.mark.parametrize("function", [rs.relu, abs, lambda x: np.clip(x, -1, 2.5)])
def test_corners_near_and_far(function, tolerance, target):
    near = np.geomspace(tolerance / 100, 3, 100)
    x = np.concatenate([-near, [0], near, near - 1, 2.5 - near])
    check(function, rs.real(-3, 3, shape=len(x)), [x], tolerance, target=target)


def test_a_loose_tolerance_takes_one_polynomial():
    relu = rs.circuit(x=rs.real(-1, 1, shape=8))(lambda x: rs.relu(x))
    counts = [relu.compile(tolerance=own).ir("fhe").count("fhe.polyval") for own in (0.02, 1e-4)]
    assert counts[0] == 1 < counts[1]


def test_an_outcome_that_the_ranges_show_is_free():
    program = check(lambda x: np.clip(x, -1, 2) + (x > 5), rs.real(0, 1, shape=3), [[0, 0.5, 1]])
    assert program.report()["depth"] == 0


@pytest.mark.parametrize(
    "function", [np.sort, np.max, np.min, np.median, lambda x: np.percentile(x, [10, 75])]
)
def test_ranks_with_ties_and_near_ties(function, target):
    inputs = [np.full(6, 0.5), [1, 0, 0.3, 0.3001, 0.3, 0.29999], rng.random(6)]
    check(function, rs.real(0, 1, shape=6), inputs, 0.01, target=target)


def test_a_corner_in_a_loop_that_bootstraps():
    def fold(x):
        return rs.repeat(40, lambda s: np.maximum(0.9 * s, 0.3 - s / 2), x)

    parameters = rs.Parameters(ring_degree=1024, log_q=1200)
    program = check(fold, rs.real(-1, 1, shape=4), [[-1, 0, 0.2, 1]], 0.01, parameters=parameters)
    assert program.report()["bootstraps"] > 0


def spelled_softmax(z):
    powers = np.exp(z - z.max(axis=-1, keepdims=True))
    powers /= powers.sum(axis=-1)[..., None]
    return powers


@pytest.mark.parametrize("function", [rs.softmax, spelled_softmax])
@pytest.mark.parametrize("size", [0.2, 40])
def test_softmax_needs_no_assumption(function, size, target):
    x = size * np.array([[1, 1, 1, 1, 1], [-1, -1, -1, -1, -1], [1, -1, 0.99, 0, 0.5]])
    reference = lambda z: scipy.special.softmax(z, axis=-1)  # noqa: E731
    check(function, rs.real(-size, size, shape=x.shape), [x], reference=reference, target=target)


def spelled_norm(x):
    return (x - x.mean(axis=-1, keepdims=True)) / np.sqrt(x.var(axis=-1, keepdims=True) + 1e-5)


@pytest.mark.parametrize("function", [rs.layer_norm, spelled_norm])
def test_layer_norm_needs_no_assumption(function):
    x = np.array([[2, 2, 2, 2], [2, -2, 2, -2], [0, 0, 0, 0.01], [2, -2, -2, -2]])
    program = check(function, rs.real(-2, 2, shape=x.shape), [x], 0.01, spelled_norm)
    assert json.loads(program._files["manifest.json"])["outputs"][0]["bound_bits"] <= 2


@pytest.mark.parametrize(
    ("function", "reference"),
    [
        (rs.gelu, lambda x: x * scipy.special.ndtr(x)),
        (rs.silu, lambda x: x * scipy.special.expit(x)),
        (lambda x: x / (1 + np.exp(-x)), None),
        (lambda x: np.exp(x) / (1 + np.exp(x)), None),
        (lambda x: 0.5 * x * (1 + np.tanh(0.79788456 * (x + 0.044715 * x**3))), None),
    ],
)
def test_smooth_activations(function, reference):
    check(function, rs.real(-9, 9, shape=64), [np.linspace(-9, 9, 64)], reference=reference)


@pytest.mark.parametrize(
    ("function", "low", "high", "tolerance"),
    [
        (lambda x: 1 / x, 1e-3, 1e4, 1e-3),
        (lambda x: 1 / x, -1e6, -1, 1e-6),
        (lambda x: 1 / np.sqrt(x), 1e-3, 1e4, 1e-3),
        (np.sqrt, 1e-2, 1e4, 1e-4),
        (np.sqrt, 1e-6, 1, 1e-6),
    ],
)
def test_wide_ranges_by_iteration(function, low, high, tolerance):
    x = np.concatenate([[low, high], np.geomspace(low, high, 62)]).clip(low, high)
    program = check(function, rs.real(low, high, shape=64), [x], tolerance)
    assert program.report()["relinearizations"] < 80


@pytest.mark.parametrize(
    ("low", "tolerance", "message"),
    [(0, 1e-4, "no polynomial of degree up to"), (1e-2, 1e-5, "in double precision alone")],
)
def test_the_limits_of_a_root(low, tolerance, message):
    with pytest.raises(rs.CompileError, match=message):
        check(np.sqrt, rs.real(low, 1e4), [], tolerance)


def attention(x, weights):
    q, k, v = (x @ own for own in weights[:3])
    return rs.softmax(q @ k.T / np.sqrt(32)) @ v


def block(x, weights):
    x = rs.layer_norm(x + attention(x, weights) @ weights[3])
    return rs.layer_norm(x + rs.gelu(x @ weights[4]) @ weights[5])


def plain_attention(x, weights):
    q, k, v = (x @ own for own in weights[:3])
    return scipy.special.softmax(q @ k.T / np.sqrt(32), axis=-1) @ v


def plain_block(x, weights):
    x = spelled_norm(x + plain_attention(x, weights) @ weights[3])
    hidden = x @ weights[4]
    return spelled_norm(x + (hidden * scipy.special.ndtr(hidden)) @ weights[5])


@pytest.mark.parametrize(("own", "plain"), [(attention, plain_attention), (block, plain_block)])
def test_a_transformer_with_samples(own, plain, target):
    shapes = [*4 * [(32, 32)], (32, 128), (128, 32)]
    draws = np.random.default_rng(1)
    weights = [draws.normal(size=shape) / np.sqrt(shape[0]) for shape in shapes]
    *samples, first, second = draws.normal(size=(32, 16, 32))
    options = {"samples": [{"x": x} for x in samples], "target": target}
    # The GPU has time for the secure program.
    options |= {"parameters": None, "insecure": False} if target == "cuda" else {}
    declared = rs.real(-6, 6, shape=(16, 32))
    check(
        lambda x: own(x, weights),
        declared,
        [first, second],
        0.01,
        lambda x: plain(x, weights),
        **options,
    )
