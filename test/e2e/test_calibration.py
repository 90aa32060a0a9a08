"""With samples, circuits that no proof can serve give what NumPy's do."""

import json

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer
from test_guard import plainly, sigmoid, through_evaluate, toy

import ringsmith as rs

RANDOM = np.random.default_rng(0)
HIDDEN, LAST = RANDOM.normal(size=(30, 100)) / 30**0.5, RANDOM.normal(size=100) / 3


def network(x, squash=rs.sigmoid):
    return squash(np.tanh(x @ HIDDEN) @ LAST)


NETWORK = rs.circuit(x=rs.real(-20, 20, shape=(None, 30)))(network)
SAMPLES = {"x": RANDOM.normal(size=(500, 30))}


def test_a_tanh_network(target):
    program = NETWORK.compile(samples=SAMPLES, target=target, **toy())
    attempt, x = through_evaluate(program), RANDOM.normal(size=(100, 30))
    np.testing.assert_allclose(attempt(x=x), network(x, sigmoid), rtol=0, atol=1e-3)
    for factor in 2, 3, 5, 1000:
        far = np.clip(factor * x, -20, 20)
        found = attempt(x=far)
        if factor > 3 or isinstance(found, rs.DecryptionError):
            assert "is broken" in str(found)
        else:
            np.testing.assert_allclose(found, network(far, sigmoid), rtol=0, atol=1e-3)
    x[3] = 20
    with pytest.raises(rs.AssumptionError, match=r"test_calibration.py:\d+: element \[3, "):
        program.simulate(x=x)


def test_the_guarantee_shows_and_compiling_is_deterministic():
    first, second = (NETWORK.compile(samples=SAMPLES) for _ in range(2))
    assert first._files["plan.bin"] == second._files["plan.bin"]
    assert first.report()["guarantee"] == "calibrated" and first.report()["guard"]
    assert json.loads(first._files["manifest.json"])["guarantee"] == "calibrated"
    assert "calibrated" in repr(first)
    proved = rs.circuit(x=rs.real(0, 1))(np.exp).compile()
    assert proved.report()["guarantee"] == "proved" and "proved" in repr(proved)


def test_a_proved_range_that_is_as_tight_needs_no_witness():
    circuit = rs.circuit(x=rs.real(-1, 1, shape=(None,)))(lambda x: np.tanh(x * x) * x)
    program = circuit.compile(samples={"x": np.linspace(-1, 1, 51)}, target="cpu", **toy())
    assert program._explanation["assumptions"] == []
    x = np.linspace(-1, 1, 9)
    np.testing.assert_allclose(program.run(x=x), np.tanh(x * x) * x, rtol=0, atol=1e-3)


CASES = {
    "division": lambda x: x[:, 0] / (x**2).sum(axis=1),
    "root and log": lambda x: np.log(np.sqrt((x * x).mean(axis=1))),
    "shares": lambda x: np.exp(x) / np.exp(x / 2).sum(axis=1, keepdims=True),
    "squares": lambda x: plainly(5, lambda s: (s @ HIDDEN[:8, :8] * 1.5) ** 2 / 4 - 0.5, x / 3),
    "newton": lambda x: plainly(20, lambda s: s * (2 - (1 + x * x / 8) * s), x * 0 + 0.3),
}


@pytest.mark.parametrize("name", CASES)
def test_circuits_that_have_no_proof(name):
    circuit = rs.circuit(x=rs.real(-50, 50, shape=(None, 8)))(CASES[name])
    with pytest.raises(rs.CompileError, match="samples="):
        circuit.compile(bootstrap=False)
    samples, x = np.split(np.random.default_rng(1).uniform(-2, 2, (1020, 8)), [1000])
    program = circuit.compile(samples={"x": samples}, target="cpu", **toy())
    np.testing.assert_allclose(program.run(x=x), CASES[name](x), rtol=0, atol=1e-3)


def descend(x, y, steps, squash=rs.sigmoid, repeat=rs.repeat):
    return repeat(steps, lambda w: w - (squash(x @ w) - y) @ x / len(x), np.zeros(x.shape[1]))


def test_gradient_descent_through_bootstraps():
    x, y = load_breast_cancer(return_X_y=True)
    x = ((x - x.mean(axis=0)) / x.std(axis=0))[:, :8]
    *samples, case = ({"x": x[own], "y": y[own]} for own in RANDOM.integers(569, size=(31, 64)))
    circuit = rs.circuit(x=rs.real(-13, 13, shape=(64, 8)), y=rs.real(0, 1, shape=64))(
        lambda x, y: descend(x, y, 45)
    )
    with pytest.raises(rs.CompileError, match=r"(?s)errors grow .* times a step.*samples="):
        circuit.compile(tolerance=0.01)
    program = circuit.compile(samples=samples, tolerance=0.01, target="cpu", **toy(1500))
    assert program.report()["bootstraps"] > 0
    expected = descend(**case, steps=45, squash=sigmoid, repeat=plainly)
    np.testing.assert_allclose(program.run(**case), expected, rtol=0, atol=0.01)


def test_too_few_samples():
    with pytest.warns(rs.AccuracyWarning, match="3 samples are too few .* 20 would do") as caught:
        NETWORK.compile(samples={"x": SAMPLES["x"][:3]})
    assert caught[0].filename == __file__
    x = SAMPLES["x"][:40].copy()
    x[4] = 15
    with pytest.warns(rs.AccuracyWarning, match="40 samples are too few .* 160 would do"):
        NETWORK.compile(samples={"x": x})


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"samples": SAMPLES["x"]}, rs.CompileError, "samples must be a dict"),
        ({"samples": []}, rs.CompileError, "one sample at least"),
        ({"samples": {"x": np.zeros((0, 30))}}, rs.CompileError, "one sample at least"),
        ({"samples": [SAMPLES, {"y": 1}]}, rs.InputError, r"samples\[1\]: there is no input 'y'"),
        ({"samples": {"x": np.full((9, 30), 21)}}, rs.InputError, "outside its declared range"),
        ({"samples": SAMPLES, "margin": 0.5}, rs.CompileError, "margin must be"),
        ({"samples": SAMPLES, "share_results": True}, rs.CompileError, "does not go with samples="),
    ],
)
def test_refusals(options, error, message):
    with pytest.raises(error, match=message):
        NETWORK.compile(**options)


def test_samples_that_overflow():
    circuit = rs.circuit(x=rs.real(0, 999, shape=(None,)))(lambda x: np.tanh(np.exp(x)))
    with pytest.raises(rs.CompileError, match="infinite or NaN"), np.errstate(over="ignore"):
        circuit.compile(samples={"x": np.linspace(0, 999, 50)})
