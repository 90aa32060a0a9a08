"""Rounding never gives a wrong answer: in public values, in simplification or in plaintexts."""

import json
from fractions import Fraction

import numpy as np
import pytest
from sklearn.metrics import log_loss

import ringsmith as rs

T = 1.7e15
WIDE = 1_700_000_000_000_000_123
UNIT = rs.real(0, 1)


def near(low, width=1000, kind=rs.real, **more):
    return kind(low, low + width, public=True, **more)


def check(program, expected, tolerance=1e-3, **inputs):
    for compute in (program.simulate, program.run):
        np.testing.assert_allclose(compute(**inputs), expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize(
    "function",
    [
        lambda a, b: a - b,
        lambda a, b: (a - WIDE) - 5,
        lambda a, b: 3 * a - 2 * b - b,
        lambda a, b: a + b - b - b,
        lambda a, b: (a - b) * (b - WIDE),
        lambda a, b: np.polyval([1, -WIDE], a),
        lambda a, b: np.diff(np.stack([b, a]))[0],
    ],
)
def test_public_integers_stay_exact_beside_reals(function):
    wide = near(WIDE, kind=rs.integer)
    circuit = rs.circuit(x=UNIT, a=wide, b=wide)(lambda x, a, b: (x * 0.5, function(a, b)))
    a, b = WIDE + 760, WIDE + 11
    program = circuit.compile()
    for compute in (program.simulate, program.run):
        assert compute(x=1, a=a, b=b)[1] == function(a, b)


@pytest.mark.parametrize(
    "function",
    [
        lambda x, t: x * ((t - T) / 3),
        lambda x, t: x * (t - T) / 3 / 7,
        lambda x, t: x + (t - T) * 1e3 / 86400,
        lambda x, t: x * np.sqrt((t - T) / 3),
        lambda x, t: x * ((t - T) ** 2 / 1e3),
        lambda x, t: rs.sigmoid(x + (T - t) / 300),
    ],
)
def test_public_offset_is_subtracted_first(function):
    program = rs.circuit(x=UNIT, t=near(T))(function).compile(tolerance=1e-6)
    check(program, function(1.0, T + 365), 1e-6, x=1, t=T + 365)


@pytest.mark.parametrize(
    ("function", "low", "high"),
    [
        (np.log1p, 1e-15, 2e-15),
        (np.expm1, 1e-15, 2e-15),
        (lambda t: -np.log(t / 3 / 7), 1e-30, 1),
        (lambda t: 1 / np.sqrt(t * t * 0.3), 1e-3, 1),
    ],
)
def test_public_function_keeps_its_relative_precision(function, low, high):
    circuit = rs.circuit(x=rs.real(1, 2), t=rs.real(low, high, public=True))(
        lambda x, t: x * function(t)
    )
    found = circuit.compile(tolerance=0, rtol=1e-4).run(x=1, t=low)
    np.testing.assert_allclose(found, function(low), rtol=1e-4)


@pytest.mark.parametrize(
    ("function", "low"),
    [
        (lambda x, t: x * (t / 3 - T / 3), T),
        (lambda x, t: (x + (T + 365) - T) / 3, 0),
        (lambda x, t: (x * 1e15 + x * 0.1) * 0.3 - x * 3e14, 0),
        (lambda x, t: x + (t + 1e17) * 0.1 - 1e16, 0),
        (lambda x, t: x + np.polyval(np.poly([1e4] * 5), t), 1e4),
    ],
)
def test_cancellation_is_refused(function, low):
    circuit = rs.circuit(x=UNIT, t=near(low, 1))(function)
    with pytest.raises(rs.CompileError, match=r"rounding may move this result by|double precision"):
        circuit.compile()


def test_fit_far_from_zero_is_refused():
    circuit = rs.circuit(x=UNIT)(lambda x: np.sin(x + 1e14))
    with pytest.raises(rs.CompileError, match="rounding may move this result by"):
        circuit.compile()


def test_a_refusal_for_rounding_gives_the_line_the_figures_and_a_remedy():
    circuit = rs.circuit(x=UNIT, t=near(T))(lambda x, t: x * (t / 3 - T / 3))
    message = r"(?s)test_rounding.py:\d+: error: rounding may move this result by 0\.\d+, .*0\.001"
    with pytest.raises(rs.CompileError, match=message + ".*subtract them first"):
        circuit.compile()


@pytest.mark.parametrize("low", [-1, -3])
def test_public_log1p_is_refused_at_its_pole(low):
    circuit = rs.circuit(x=UNIT, t=near(low, 4))(lambda x, t: x * np.log1p(t))
    with pytest.raises(rs.CompileError, match=rf"log1p has a pole at -1, .* \[{low}, {low + 4}\]"):
        circuit.compile()


@pytest.mark.parametrize("function", [np.exp, np.cosh, lambda t: 1e298 * t])
def test_a_function_that_overflows_is_refused(function):
    circuit = rs.circuit(x=rs.real(0, 700))(lambda x: rs.approximate(function, x))
    with pytest.raises(rs.CompileError, match=r"this function gives .* at .*rs.assume"):
        circuit.compile()


@pytest.mark.parametrize("seed", range(40))
def test_affine_chain_is_right_or_refused(seed):
    """Against exact fractions, with offsets and factors that cancel."""
    rng = np.random.default_rng(seed)
    offset = float(10.0 ** rng.integers(3, 17))
    a, b = rng.uniform(0.1, 3, 2).tolist()
    shift = [offset * a, offset * a + 0.3, offset][seed % 3]

    def function(x, t, number=float):
        value = (x, t, x + t)[seed // 3 % 3] + number(offset) * (seed // 3 % 3 == 0)
        return x + (value * number(a if seed % 3 < 2 else 1) - number(shift)) / number(b)

    circuit = rs.circuit(x=UNIT, t=near(offset, 64))(function)
    try:
        program = circuit.compile()
    except rs.CompileError:
        assert offset > 1e8
        return
    exact = function(Fraction(0.7), Fraction(offset + 6), Fraction)
    check(program, float(exact), x=0.7, t=offset + 6)


@pytest.mark.parametrize("constant", [False, True])
@pytest.mark.parametrize("pattern", ["spike", "equal", "alternating"])
def test_sparse_and_equal_plaintexts(pattern, constant):
    """The weights' size is swept through that at which every coefficient would round to 0."""
    count, top = 8192, 2408995.0
    shape = {"spike": np.eye(1, count)[0], "equal": np.ones(count)}.get(
        pattern, np.arange(count) % 2
    )
    x = rs.real(0, top, shape=count)
    options = {"parameters": rs.Parameters(ring_degree=2 * count), "layout": "direct"}
    circuit = rs.circuit(x=x, w=rs.real(0, 1, shape=count, public=True))(lambda x, w: x * w)
    program = circuit.compile(**options)
    for size in 4.62e-10 * 4.0 ** np.arange(-2, 4, 1 + constant):
        w = size * shape
        if constant:
            w[1] = 1
            fixed = rs.circuit(x=x)(lambda x, w=w: x * w).compile(**options)
            found = fixed.run(x=np.full(count, top))
        else:
            found = program.run(x=np.full(count, top), w=w)
        np.testing.assert_allclose(found, top * w, rtol=0, atol=1e-3)


def test_spike_in_the_largest_ring():
    count, top = 65536, 2408995.0
    types = {"x": rs.real(0, top, shape=count), "w": rs.real(0, 1, shape=count, public=True)}
    circuit = rs.circuit(**types)(lambda x, w: x * w)
    program = circuit.compile(parameters=rs.Parameters(ring_degree=2 * count))
    w = 4.62e-10 * np.eye(1, count)[0]
    np.testing.assert_allclose(program.run(x=np.full(count, top), w=w), top * w, rtol=0, atol=1e-3)


@pytest.mark.parametrize("size", 4.62e-10 * 4.0 ** np.arange(4))
def test_spike_under_an_old_manifest(size):
    count, top = 8192, 2408995.0
    x, w = rs.real(0, top, shape=count), size * np.eye(1, count)[0]
    types = {"x": x, "w": rs.real(0, 1, shape=count, public=True)}
    circuit = rs.circuit(**types)(lambda x, w: x * w)
    first = circuit.compile(parameters=rs.Parameters(ring_degree=2 * count))
    program = circuit.compile(manifest=first.client._manifest.text)
    np.testing.assert_allclose(program.run(x=np.full(count, top), w=w), top * w, rtol=0, atol=1e-3)


def test_probabilities_suit_log_loss():
    x = np.linspace(-30, 30, 200)
    program = rs.circuit(x=rs.real(-30, 30, shape=200))(lambda x: rs.sigmoid(x)).compile()
    expected = log_loss(x > 0, 1 / (1 + np.exp(-x)))
    for compute in (program.simulate, program.run):
        assert log_loss(x > 0, compute(x=x)) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("function", "low", "high"),
    [
        (np.tanh, -1, 1),
        (np.cos, -1, 1),
        (lambda x: np.exp(x - 9), 0, 1),
        (lambda x: 1 - rs.sigmoid(3 * x), 0, 1),
        (lambda x: np.stack([rs.sigmoid(3 * x)] * 7).mean(axis=0), 0, 1),
        (lambda x: (0 * x + np.tanh(x) - 1) ** 2, 0, 4),
    ],
)
def test_results_stay_in_the_range_of_their_function(function, low, high):
    x = np.linspace(-9, 9, 500)
    program = rs.circuit(x=rs.real(-9, 9, shape=500))(lambda x: function(x)).compile(tolerance=0.01)
    found = program.run(x=x)
    assert low <= found.min() and found.max() <= high
    np.testing.assert_allclose(found, function(x), rtol=0, atol=0.01)


def test_old_manifest_does_not_clamp_new_results():
    first = rs.circuit(x=UNIT)(lambda x: x * 0.9).compile()
    manifest = first.client._manifest.text
    second = rs.circuit(x=UNIT)(lambda x: x * -0.9).compile(manifest=manifest)
    keys = first.client.keygen()
    result = second.evaluate(keys.evaluation, first.client.encrypt(keys.public, x=1))
    assert first.client.decrypt(keys.secret, result) == pytest.approx(-0.9, abs=1e-3)


def test_result_far_outside_its_limits_is_not_clamped():
    program = rs.circuit(x=rs.real(-1, 1))(lambda x: rs.assume(x, 0, 1) * 0.9).compile(guard=False)
    keys = program.client.keygen()
    result = program.evaluate(keys.evaluation, program.client.encrypt(keys.public, x=-0.5))
    with pytest.raises(rs.DecryptionError, match="outside its proved range"):
        program.client.decrypt(keys.secret, result)


@pytest.mark.parametrize(
    ("declared", "limits", "reason"),
    [
        (UNIT, {"low": 1, "high": 0, "overshoot": 0}, "must not be empty"),
        (UNIT, {"low": 0, "high": 1, "overshoot": -1}, "overshoot cannot be negative"),
        (UNIT, {"low": 0, "high": 1}, "'overshoot' is missing"),
        (UNIT, {"low": "0", "high": 1, "overshoot": 0}, "'low'"),
        (UNIT, [0, 1], "'limits'"),
        (rs.integer(0, 9), {"low": 0, "high": 1, "overshoot": 0}, "only a real result"),
        (rs.complex(1), {"low": 0, "high": 1, "overshoot": 0}, "only a real result"),
    ],
)
def test_invalid_limits_are_refused(declared, limits, reason):
    program = rs.circuit(x=declared)(lambda x: x + x).compile()
    manifest = json.loads(program.client._manifest.text)
    rs.Client(json.dumps(manifest).encode())
    manifest["outputs"][0]["limits"] = limits
    with pytest.raises(rs.FormatError, match=reason):
        rs.Client(json.dumps(manifest).encode())


def test_pinned_degree_warns_of_its_error():
    def relu(t):
        return np.maximum(t, 0)

    circuit = rs.circuit(x=rs.real(-90, 90))(lambda x: rs.approximate(relu, x, degree=31))
    with pytest.warns(rs.AccuracyWarning, match=r"degree 31 misses .* by up to (0\.\d+)") as caught:
        program = circuit.compile()
    stated = float(str(caught[0].message).split("by up to ")[1].split()[0])
    assert abs(program.simulate(x=0.0)) == pytest.approx(stated, rel=0.1)


def test_pinned_degree_that_is_high_enough_is_silent(recwarn):
    rs.circuit(x=rs.real(-4, 4))(lambda x: rs.sigmoid(x, degree=31)).compile()
    assert not recwarn.list
