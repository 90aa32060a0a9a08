"""What newcomers write first. Each works, or is refused with what to write instead.

The files that people bring are in test/frontend/test_files.py, sizes past a limit in
test/frontend/test_limits.py, and loops that defeat a proof in test_calibration.py.
"""

import math
import re

import numpy as np
import pandas as pd
import pytest
import scipy.special
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import ringsmith as rs

RANDOM = np.random.default_rng(0)
MASK = np.arange(16) % 3 == 0


def neighbours_by_loop(x):
    y = x.copy()
    for p in range(1, len(x) - 1):
        y[p] = x[p - 1] + x[p + 1]
    return y


def shift_by_slice(x):
    z = np.zeros_like(x)
    z[1:] = x[:-1]
    return z


def shift_into_zeros(x):
    z = np.zeros(16, like=x)
    z[1:] = x[:-1]
    return z


def count_by_mask(x):
    y = x.copy()
    y[MASK] += 1
    return y


@pytest.mark.parametrize(
    ("assigning", "array_form"),
    [
        (neighbours_by_loop, lambda x: np.concatenate([x[:1], x[:-2] + x[2:], x[-1:]])),
        (shift_by_slice, lambda x: np.pad(x[:-1], (1, 0))),
        (shift_into_zeros, lambda x: np.pad(x[:-1], (1, 0))),
        (count_by_mask, lambda x: x + MASK),
    ],
)
def test_assignment_costs_what_the_array_form_does(assigning, array_form, target):
    declare, x = rs.circuit(x=rs.real(-1, 1, shape=16)), RANDOM.uniform(-1, 1, 16)
    program, plain = (declare(f).compile(target=target) for f in (assigning, array_form))
    np.testing.assert_allclose(program.run(x=x), assigning(x), rtol=0, atol=1e-3)
    for key in ("depth", "rotations", "ring_degree", "request_bytes"):
        assert program.report()[key] <= plain.report()[key], key


MATRIX = np.array([[2.0, 1], [1, 3]])
WORKING = {
    "a list beside a traced value": (lambda x: x @ [[0, 1], [x[0], 2]], [3, 4], 0, 5),
    "a list with like=": (lambda x: np.array([0, 1, x[0]], like=x), [3], 0, 5),
    "norm": (np.linalg.norm, [3, 4], -5, 5),
    "solve": (lambda x: np.linalg.solve(MATRIX, x), [3, 4], -5, 5),
    "count_nonzero": (np.count_nonzero, [0, 2, 0, -1], -2, 2),
    "sum with where": (lambda x: x.sum(where=MASK[:4]), [1, 2, 4, 8], 0, 8),
    "sum with a traced where": (lambda x: x.sum(where=x > 3), [1, 2, 4, 8], 0, 8),
    "single precision": (lambda x: x.astype(np.float32) * 2, [0.1, 4], 0, 5),
    "a distance": (lambda x: np.abs(x[:2] - x[2:]).sum(), [1, 5, 4, 5], 0, 5),
    "relu": (lambda x: np.maximum(x, 0), [-3, 0, 1e-4, 2], -5, 5),
    "clip": (lambda x: np.clip(x, 1, 3), [0, 1, 2.5, 5], 0, 5),
    "median": (np.median, [3, 1, 2], 0, 5),
    "max": (np.max, [3, 5, 5, 1], 0, 5),
    "a softmax": (lambda z: np.exp(z) / np.exp(z).sum(), [*range(-12, 13, 3), 11.5], -12, 12),
    "a softmax of equals": (lambda z: np.exp(z) / np.exp(z).sum(), [-12] * 10, -12, 12),
    "a sigmoid": (lambda z: 1 / (1 + np.exp(-z)), [-45, -1, 0, 3, 85], -45, 85),
    "erf": (scipy.special.erf, [-2, 0.3, 2], -2, 2),
    "a true assumption": (lambda x: np.exp(rs.assume(np.tanh(x), -1, 1)), [20, 30], 20, 30),
}


@pytest.mark.parametrize("name", WORKING)
def test_it_works(name, target):
    function, values, low, high = WORKING[name]
    x = np.array(values, float)
    circuit = rs.circuit(x=rs.real(low, high, shape=x.shape))(lambda x: function(x))
    found = circuit.compile(target=target).run(x=x)
    np.testing.assert_allclose(found, function(x), rtol=0, atol=1e-3)


def test_comparisons_and_quotients(target):
    ages = rs.circuit(age=rs.integer(0, 120, shape=4))(lambda age: ((age > 50).sum(), age // 10))
    count, decades = ages.compile(target=target).run(age=[30, 50, 51, 90])
    assert (count, decades.tolist()) == (2, [3, 5, 5, 9])
    same = rs.circuit(x=rs.modular(257, shape=3), y=rs.modular(257, shape=3))(lambda x, y: x == y)
    assert same.compile(target=target).run(x=[0, 256, 7], y=[0, 0, 7]).tolist() == [1, 0, 1]


def test_a_variance_has_its_true_range(target):
    circuit = rs.circuit(x=rs.real(0, 200, shape=442))(lambda x: x.std())
    program = circuit.compile(tolerance=1e-2, target=target)
    assert re.search(
        r"degree \d+ on \[\S+, 100\d\d\.\d\d\]", program._files["report.json"].decode()
    )
    for x in np.arange(442) % 2 * 200.0, np.full(442, 200.0), RANDOM.uniform(0, 200, 442):
        assert abs(program.run(x=x) - x.std()) <= 1e-2


def test_corrcoef(target):
    """No proof keeps a variance from 0, so this takes samples."""
    *samples, x = RANDOM.uniform(-1, 1, (31, 3, 40))
    circuit = rs.circuit(x=rs.real(-1, 1, shape=x.shape))(lambda x: np.corrcoef(x))
    with pytest.raises(rs.CompileError, match="(?s)pole.*samples="):
        circuit.compile()
    toy = {"parameters": rs.Parameters(ring_degree=1024), "insecure": True, "target": target}
    program = circuit.compile(samples=[{"x": own} for own in samples], **toy)
    x[1], x[2] = x[0], -x[0] / 1.2
    for own in x, samples[0]:
        np.testing.assert_allclose(program.run(x=own), np.corrcoef(own), rtol=0, atol=1e-3)


def test_all_of_int64(target):
    x = [-(2**63), -1, 0, 2**63 - 1]
    circuit = rs.circuit(x=rs.integer(-(2**63), 2**63 - 1, shape=4))(lambda x: x)
    assert circuit.compile(target=target).run(x=x).tolist() == x


def test_a_simpler_circuit_on_old_keys(target):
    declare, w = rs.circuit(x=rs.real(-1, 1, shape=3)), np.array([20, -20, 10])
    old = declare(lambda x: rs.sigmoid(x @ w)).compile(target=target)
    new = declare(lambda x: x @ w).compile(target=target, manifest=old._files["manifest.json"])
    keys = old.client.keygen()
    for x in [1, -1, 1], [0.3, 0.2, -0.5]:
        result = new.evaluate(keys.evaluation, old.client.encrypt(keys.public, x=x))
        assert abs(new.client.decrypt(keys.secret, result) - w @ x) <= 1e-3


def store_in_plain(x, key):
    y = np.zeros(4)
    y[key] = x[0, key]


def add_to_plain(x):
    y = np.zeros(4)
    y[1:] += x[0, 1:]


FEATURES, LABELS = RANDOM.random((8, 4)), np.arange(8) % 2
LOGISTIC = LogisticRegression().fit(FEATURES, LABELS)
PIPELINE = make_pipeline(StandardScaler(), LogisticRegression()).fit(FEATURES, LABELS)
TREE = DecisionTreeClassifier().fit(FEATURES, LABELS)
REFUSED = {
    "an element of a plain array": (lambda x: store_in_plain(x, 0), "like=x"),
    "a slice of a plain array": (lambda x: store_in_plain(x, slice(2)), "like=x"),
    "a sum into a plain array": (add_to_plain, "like=x"),
    "a list": (lambda x: np.array([0, 1, x[0, 0]]), r"np.stack\(\[0, 1, x\]\)"),
    "the mean of a list": (lambda x: np.mean([x, x], axis=0), r"np.stack\(\[a, b\]\).mean"),
    "ascontiguousarray": (lambda x: np.ascontiguousarray(x), r"x.copy\(\) for .*ascontiguous"),
    "a series": (lambda x: pd.Series([1, 2, 3, 4]) @ x[0], r"series.to_numpy\(\) @ x"),
    "a data frame": (lambda x: pd.DataFrame(FEATURES) @ x[0], r"to_numpy\(\)"),
    "math": (lambda x: math.exp(x[0, 0]), "NumPy's functions"),
    "scipy's softmax": (lambda x: scipy.special.softmax(x), "rs.softmax"),
    "predict_proba": (lambda x: LOGISTIC.predict_proba(x), "rs.from_sklearn"),
    "a pipeline": (lambda x: PIPELINE.predict(x), "rs.from_sklearn"),
    "a tree": (lambda x: TREE.predict_proba(x), "rs.from_sklearn"),
    "inv": (lambda x: np.linalg.inv(x[:, :2]), r"samples=.*rs.inv\(a, lo, hi\)"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_it_is_refused_at_the_users_line_with_the_remedy(name):
    function, remedy = REFUSED[name]
    with pytest.raises(rs.CompileError, match=rf"(?s)^\S*first_programs.py:\d+: error: .*{remedy}"):
        rs.circuit(x=rs.real(0, 1, shape=(2, 4)))(function).compile()


def test_an_attention_head_without_samples():
    weights = RANDOM.normal(size=(3, 32, 32)) / 32**0.5

    @rs.circuit(x=rs.real(-3, 3, shape=(16, 32)))
    def head(x):
        q, k, v = (x @ own for own in weights)
        return rs.softmax(q @ k.T / 32**0.5) @ v

    figure = r"depth \d+; 128-bit security allows \d+"
    line = r"the widest range reaches \S+, at line \d+"
    with pytest.raises(rs.CompileError, match=f"(?s){figure}.*{line}.*samples="):
        head.compile(tolerance=0.01)


def test_thirty_steps_of_gradient_descent_name_the_cause():
    @rs.circuit(x=rs.real(-3, 3, shape=(16, 4)), y=rs.real(0, 1, shape=16))
    def train(x, y):
        w = np.zeros(4)
        for _ in range(30):
            w = w - (rs.sigmoid(x @ w) - y) @ x / len(x)
        return w

    with pytest.raises(rs.CompileError, match=r"(?s)errors grow .* times a step.*samples="):
        train.compile()
