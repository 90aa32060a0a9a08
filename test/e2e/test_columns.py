"""Named columns are matched by name at every way into a program."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import ringsmith as rs

pd = pytest.importorskip("pandas")

SOURCE = """\
import pandas as pd
import ringsmith as rs

HIGH = pd.Series({"a": 200, "b": 100})

@rs.circuit(x=rs.real(0, HIGH, shape=(None, 2)), w=rs.real(-HIGH, HIGH, shape=2, public=True))
def score(x, w):
    return x @ w
"""
X = pd.DataFrame({"who": ["p", "q"], "b": [80, 1], "a": [130, 200]})
W = pd.Series({"b": -1, "a": 1})
EXPECTED = pytest.approx([50, 199], abs=1e-3)


def circuit_of(source):
    names = {}
    exec(source, names)
    return names["score"]


@pytest.fixture(scope="module")
def program():
    return circuit_of(SOURCE).compile(target="cpu")


def test_run_and_simulate(program):
    for compute in program.run, program.simulate:
        assert compute(x=X, w=W) == EXPECTED
        assert compute(x=X[["a", "b"]].to_numpy(), w=[1, -1]) == EXPECTED
        with pytest.raises(rs.InputError, match="w lacks the column 'a'"):
            compute(x=X, w=W.rename({"a": "c"}))


def test_a_client_learns_the_names_from_the_manifest(program):
    client = rs.Client(program.client._manifest.text)
    keys = client.keygen()
    results = program.evaluate(keys.evaluation, client.encrypt(keys.public, x=X), w=W)
    assert client.decrypt(keys.secret, results) == EXPECTED
    with pytest.raises(rs.InputError, match="x lacks the column 'b'"):
        client.encrypt(keys.public, x=X.drop(columns="b"))


def test_a_ciphertext_with_other_columns_is_refused(program):
    other = circuit_of(SOURCE.replace('"a": 200, "b"', '"b": 200, "a"')).compile(target="cpu")
    keys = program.client.keygen()
    with pytest.raises(rs.KeyMismatchError, match="columns"):
        other.evaluate(keys.evaluation, program.client.encrypt(keys.public, x=X), w=W)


def test_the_command_line(program, tmp_path, monkeypatch):
    def ringsmith(line):
        command = [sys.executable, "-m", "ringsmith", *line.split()]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    monkeypatch.chdir(tmp_path)
    Path("model.py").write_text(SOURCE)
    Path("m.json").write_bytes(program.client._manifest.text)
    X.to_csv("x.csv")
    X.drop(columns="b").to_csv("less.csv")
    W.to_csv("w.csv")
    assert not ringsmith("run model.py --target cpu x=x.csv w=w.csv -o y.npy").stderr
    assert np.load("y.npy") == EXPECTED

    keys = program.client.keygen()
    keys.public.save("public.key")
    assert not ringsmith("encrypt m.json --key public.key x=x.csv -o x.ct").stderr
    results = program.evaluate(keys.evaluation, rs.load("x.ct"), w=W)
    assert program.client.decrypt(keys.secret, results) == EXPECTED
    assert "lacks 'b'" in ringsmith("encrypt m.json --key public.key x=less.csv -o x.ct").stderr
