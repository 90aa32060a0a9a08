"""Files of format version 1 must stay readable: add samples for a new version, and keep these."""

from pathlib import Path

import numpy as np
import pytest

import ringsmith as rs

SAMPLES = Path(__file__).parent / "format1"

# The declaration and the value of x, for the circuit below.
CASES = {
    "ckks": (rs.real(-2, 2, shape=(4,)), [0.5, -1.25, 2.0, 0.125]),
    "bgv": (rs.integer(-9, 9, shape=(16,)), list(range(-8, 8))),
    "ltv": (rs.bit(shape=(4, 2)), [[1, 1], [0, 1], [1, 0], [1, 1]]),
}


def circuit_for(name):
    @rs.circuit(x=CASES[name][0])
    def neighbours(x):
        return x[:, 0] & x[:, 1] if name == "ltv" else x * np.roll(x, 1)

    return neighbours


@pytest.mark.parametrize("name", CASES)
def test_old_results_decrypt(name):
    folder = SAMPLES / name
    with pytest.raises(rs.FormatError, match="insecure=True"):
        rs.Client(folder / "manifest.json")
    client = rs.Client(folder / "manifest.json", insecure=True)
    found = client.decrypt(rs.load(folder / "secret.key"), rs.load(folder / "results.ct"))
    np.testing.assert_allclose(found, circuit_for(name)(CASES[name][1]), rtol=0, atol=1e-3)


@pytest.mark.parametrize("name", CASES)
def test_old_keys_and_inputs_evaluate(name):
    folder, circuit, x = SAMPLES / name, circuit_for(name), CASES[name][1]
    program = circuit.compile(manifest=folder / "manifest.json", insecure=True)
    secret, public, evaluation = (
        rs.load(folder / f"{key}.key") for key in ("secret", "public", "evaluation")
    )
    for request in rs.load(folder / "inputs.ct"), program.client.encrypt(public, x=x):
        found = program.client.decrypt(secret, program.evaluate(evaluation, request))
        np.testing.assert_allclose(found, circuit(x), rtol=0, atol=1e-3)
