"""Files of format version 1 must stay readable: add samples for a new version, and keep these."""

import pickle
from pathlib import Path

import numpy as np
import pytest

import ringsmith as rs

SAMPLES = Path(__file__).parent / "format1"


def ramp(*shape):
    return np.cos(np.arange(np.prod(shape)) ** 1.5).reshape(shape)


def neighbours(x):
    return x * np.roll(x, 1)


# The declaration of x, its value, and the circuit's function.
CASES = {
    "ckks": (rs.real(-2, 2, shape=(4,)), [0.5, -1.25, 2.0, 0.125], neighbours),
    "bgv": (rs.integer(-9, 9, shape=(16,)), range(-8, 8), neighbours),
    "ltv": (rs.bit(shape=(4, 2)), [[1, 1], [0, 1], [1, 0], [1, 1]], lambda x: x[:, 0] & x[:, 1]),
    "dot": (rs.integer(0, 99, shape=50), range(50), lambda x: x @ x),
    "matvec": (rs.real(-1, 1, shape=20), ramp(20), lambda x: ramp(12, 20) @ x),
    "rows": (
        rs.real(-1, 1, shape=(None, 3)),
        ramp(70, 3),
        lambda x: rs.sigmoid(rs.assume(x @ ramp(3), -2, 2)),
    ),
}
PICKLED = ["dot", "matvec", "rows"]
# The first row of that sample gives 2.197, which breaks the promise, so no tolerance covers it.
PROMISED = slice(1, None)


def input_of(name):
    return np.array(CASES[name][1])


def assert_right(name, found):
    x = input_of(name)
    expected = 1 / (1 + np.exp(-x @ ramp(3))) if name == "rows" else CASES[name][2](x)
    assert np.shape(found) == np.shape(expected)
    if name == "rows":
        found, expected = found[PROMISED], expected[PROMISED]
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-3)


def assert_takes_the_old_files(name, program):
    folder = SAMPLES / name
    secret, public, evaluation = (
        rs.load(folder / f"{key}.key") for key in ("secret", "public", "evaluation")
    )
    for request in rs.load(folder / "inputs.ct"), program.client.encrypt(public, x=input_of(name)):
        assert_right(name, program.client.decrypt(secret, program.evaluate(evaluation, request)))


@pytest.mark.parametrize("name", CASES)
def test_old_results_decrypt(name):
    folder = SAMPLES / name
    with pytest.raises(rs.FormatError, match="insecure=True"):
        rs.Client(folder / "manifest.json")
    client = rs.Client(folder / "manifest.json", insecure=True)
    found = client.decrypt(rs.load(folder / "secret.key"), rs.load(folder / "results.ct"))
    assert_right(name, found)


@pytest.mark.parametrize("name", CASES)
def test_old_keys_and_inputs_evaluate(name):
    declared, _, function = CASES[name]
    circuit = rs.circuit(x=declared)(function)
    program = circuit.compile(manifest=SAMPLES / name / "manifest.json", insecure=True)
    assert_takes_the_old_files(name, program)


@pytest.mark.parametrize("name", PICKLED)
def test_old_pickled_programs_run(name):
    program = pickle.loads((SAMPLES / name / "program.pickle").read_bytes())
    x = input_of(name)
    if name == "rows":
        with pytest.raises(rs.AssumptionError, match=r"element \[0\]"):
            program.run(x=x)
        x[0] = 0
    assert_right(name, program.run(x=x))
    assert_right(name, program.simulate(x=x))
    assert_takes_the_old_files(name, program)
    assert program.report()["security"] == 0
