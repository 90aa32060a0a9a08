"""Through `evaluate`, an input that leaves an assumed range gives a right answer or an error."""

import json
import pickle

import numpy as np
import pytest

import ringsmith as rs

# From the middle of a range, in half widths: densely around its end, and then far past it.
INSIDE = [0, 0.5, 0.99, 1]
OUTSIDE = [1 + 1e-6, 1.001, 1.01, 1.03, 1.06, 1.09, 1.12, 1.2, 1.5, *np.geomspace(2, 1000, 20)]


def toy(log_q=None):
    return {"insecure": True, "parameters": rs.Parameters(ring_degree=1024, log_q=log_q)}


def through_evaluate(program):
    """A function that gives the result for some inputs, or the `DecryptionError`."""
    client = program.client
    keys = client.keygen()

    def attempt(**inputs):
        results = program.evaluate(keys.evaluation, client.encrypt(keys.secret, **inputs))
        try:
            return client.decrypt(keys.secret, results)
        except rs.DecryptionError as error:
            return error

    return attempt


def sweep(program, reference, low, high, make, tolerance=1e-3):
    """`make` gives the input in which some elements have that value."""
    attempt, refused = through_evaluate(program), 0
    for distance in INSIDE + OUTSIDE:
        for side in -1, 1:
            x = make(np.clip((low + high + side * distance * (high - low)) / 2, -1e4, 1e4))
            found = attempt(x=x)
            if isinstance(found, rs.DecryptionError):
                assert distance > 1 and "assumption 1 is broken" in str(found)
                refused += 1
                continue
            with np.errstate(all="ignore"):
                expected = reference(x)
            # Just under 0, a root has no true value to miss.
            if distance > 1.0001 or np.isfinite(expected).all():
                np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance, err_msg=f"{x}")
    assert refused > 0 and program.report()["guard"]


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


FUNCTIONS = {
    "sigmoid": (rs.sigmoid, sigmoid, -8, 8),
    "tanh": (np.tanh, np.tanh, -2, 3),
    "exp": (np.exp, np.exp, -2, 2),
    "expm1": (np.expm1, np.expm1, -1, 1),
    "log": (np.log, np.log, 0.5, 6),
    "log1p": (np.log1p, np.log1p, -0.9, 3),
    "sqrt": (np.sqrt, np.sqrt, 0.1, 4),
    "sqrt from 0": (np.sqrt, np.sqrt, 0, 1),
    "reciprocal": (lambda x: 1 / x, np.reciprocal, -5, -0.5),
    "arcsin": (lambda x: rs.approximate(np.arcsin, x), np.arcsin, -0.95, 0.95),
    "square": (np.square, np.square, -1, 1),
    "copy": (np.positive, np.positive, -2, 2),
}
PATTERNS = {
    "scalar": ((), lambda value, middle: np.float64(value)),
    "equal": ((512,), lambda value, middle: np.full(512, value)),
    "spike": ((600,), lambda value, middle: np.where(np.arange(600) == 555, value, middle)),
}


@pytest.mark.parametrize("pattern", PATTERNS)
@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions(name, pattern, target):
    (function, reference, low, high), (shape, make) = FUNCTIONS[name], PATTERNS[pattern]
    circuit = rs.circuit(x=rs.real(-1e4, 1e4, shape=shape))(
        lambda x: function(rs.assume(x, low, high))
    )
    tolerance = 1e-2 if name == "sqrt from 0" else 1e-3
    program = circuit.compile(target=target, tolerance=tolerance, **toy())
    sweep(program, reference, low, high, lambda value: make(value, (low + high) / 2), tolerance)


def settle(x, repeat=rs.repeat):
    return repeat(100, lambda s: s * s + x / 5, x / 5)


def plainly(count, step, state):
    for _ in range(count):
        state = step(state)
    return state


DEEP = {
    "before": lambda x, assume, repeat: settle(assume(x, -1, 1), repeat),
    "after": lambda x, assume, repeat: assume(x + settle(x * 1e-9, repeat), -1.0001, 1.0001) ** 2,
    "in each round": lambda x, assume, repeat: repeat(
        100, lambda s: assume(s / 1e5 + x, -1.0001, 1.0001) ** 2, x / 1e4
    ),
}


@pytest.mark.parametrize("pattern", PATTERNS)
@pytest.mark.parametrize("name", DEEP)
def test_beside_bootstraps(name, pattern):
    function, (shape, make) = DEEP[name], PATTERNS[pattern]
    circuit = rs.circuit(x=rs.real(-1e4, 1e4, shape=shape))(
        lambda x: function(x, rs.assume, rs.repeat)
    )
    program = circuit.compile(target="cpu", **toy(1500))
    assert program.report()["bootstraps"] > 0
    attempt = through_evaluate(program)
    for value in 0.3, -1, 1.05, -1.2, 2, 7, 32, -64, 333, 1000:
        x = make(value, 0)
        found = attempt(x=x)
        if isinstance(found, rs.DecryptionError):
            assert abs(value) > 1
        else:
            expected = function(x, lambda v, lo, hi: v, plainly)
            np.testing.assert_allclose(found, expected, rtol=0, atol=1e-3)


def test_integers_take_their_modulus_from_the_proved_range():
    circuit = rs.circuit(x=rs.integer(0, 100_000))(lambda x: rs.assume(x, 0, 100) ** 2)
    program = circuit.compile(target="cpu")
    attempt = through_evaluate(program)
    assert [attempt(x=x) for x in (7, 200, 100_000)] == [49, 40_000, 10**10]
    assert program.report()["guard"]
    with pytest.raises(rs.AssumptionError):
        program.run(x=200)


def test_without_room_it_warns():
    wide = rs.circuit(x=rs.integer(0, 2**40))(lambda x: rs.assume(x, 0, 100) ** 2)
    real = rs.circuit(x=rs.real(-9, 9))(lambda x: rs.assume(x, -1, 1) ** 2)
    earlier = real.compile(guard=False)
    assert not earlier.report()["guard"]
    for circuit, options in (
        (wide, {}),
        (real, toy(70)),
        (real, {"manifest": earlier._files["manifest.json"]}),
    ):
        with pytest.warns(rs.AccuracyWarning, match="no room to check assumed ranges"):
            assert not circuit.compile(**options).report()["guard"]


def test_an_assumption_that_is_proved_costs_nothing():
    plain, assumed = (
        rs.circuit(x=rs.real(-1, 1))(function).compile().report()
        for function in (lambda x: x * x, lambda x: rs.assume(x, -2, 2) ** 2)
    )
    assert assumed["guard"] and assumed["response_bytes"] == plain["response_bytes"]


def test_the_error_names_the_assumption():
    @rs.circuit(x=rs.real(-9, 9), y=rs.real(-9, 9))
    def both(x, y):
        first = rs.assume(x, -1, 1)
        second = rs.assume(y, -1, 1)
        return {"product": first * second}

    program = both.compile(target="cpu", **toy())
    attempt, lines = through_evaluate(program), program._explanation["assumptions"]
    assert attempt(x=0.5, y=1) == {"product": pytest.approx(0.5, abs=1e-3)}
    assert "assumption 1 " in str(attempt(x=3, y=0)) and "assumption 2 " in str(attempt(x=0, y=3))
    assert [own["number"] for own in lines] == [1, 2] and lines[0]["line"] + 1 == lines[1]["line"]


def test_an_outlier_costs_only_its_chunk():
    circuit = rs.circuit(x=rs.real(-99, 99, shape=(None, 3)))(
        lambda x: (rs.sigmoid(rs.assume(x.sum(axis=1), -4, 4)), x[:, 0])
    )
    program = circuit.compile(target="cpu", **toy())
    size = program.client._manifest.chunk_rows
    x = np.random.default_rng(0).uniform(-1, 1, (3 * size + 5, 3))
    x[size + 7] = 50
    error = pickle.loads(pickle.dumps(through_evaluate(program)(x=x)))
    assert error.rows == list(range(size, 2 * size))
    assert f"rows {size} to {2 * size - 1}: assumption 1" in str(error)
    others = np.delete(x, error.rows, axis=0)
    np.testing.assert_allclose(error.partial, [sigmoid(others.sum(1)), others[:, 0]], atol=1e-3)
    assert through_evaluate(program)(x=x[size + 7 : size + 8]).partial is None


@pytest.mark.parametrize("public", [False, True])
@pytest.mark.parametrize("kind", [rs.real, rs.integer])
def test_clipping(kind, public):
    clipped = kind([0, -5], [3, 5], shape=2, clip=True, public=public)
    circuit = rs.circuit(x=clipped, y=kind(0, 9))(lambda x, y: x * y)
    program = circuit.compile(target="cpu")
    for compute in circuit, program.simulate, program.run:
        np.testing.assert_allclose(compute(x=[700, -9], y=2), [6, -10], atol=1e-3)
        with pytest.raises(rs.InputError, match=r"NaN|not a finite"):
            compute(x=[np.nan, 0], y=2)
        with pytest.raises(rs.InputError, match="y is outside"):
            compute(x=[0, 0], y=10)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda manifest: manifest["outputs"].reverse(), "come after all results"),
        (lambda manifest: manifest["outputs"][1]["type"].update(kind="complex"), "are real"),
        (lambda manifest: manifest["inputs"][1].update(clip=True), "can be clipped"),
        (lambda manifest: manifest.update(guarantee="certain"), "'guarantee'"),
    ],
)
def test_unsound_manifests_are_refused(change, reason):
    circuit = rs.circuit(x=rs.real(-9, 9), z=rs.complex(1))(lambda x, z: rs.assume(x, -1, 1) * z)
    manifest = json.loads(circuit.compile().client._manifest.text)
    rs.Client(json.dumps(manifest).encode())
    change(manifest)
    with pytest.raises(rs.FormatError, match=reason):
        rs.Client(json.dumps(manifest).encode())


def test_the_guard_takes_no_more_bootstraps():
    """One unit of each layer is nearly dead, and its witness must not ask for more precision."""
    draws = np.random.default_rng(0)
    weights, biases = draws.normal(size=(5, 16, 16)) / 3, draws.normal(size=(5, 16))
    weights[..., 0] *= 1e-7

    @rs.circuit(x=rs.real(-4, 4, shape=16))
    def network(x):
        for own, bias in zip(weights, biases, strict=True):
            x = rs.relu(x @ own + bias)
        return x

    samples = [{"x": x} for x in draws.uniform(-1, 1, (60, 16))]
    guarded, bare = (
        network.compile(samples=samples, tolerance=0.05, guard=guard).report()
        for guard in (True, False)
    )
    assert guarded["guard"] and 0 < guarded["bootstraps"] <= bare["bootstraps"]
    assert guarded["estimated_seconds"] <= 1.25 * bare["estimated_seconds"]
