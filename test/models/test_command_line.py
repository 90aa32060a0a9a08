"""`ringsmith compile`, `run` and `explain` on an ONNX file."""

import io
import json
import re
from pathlib import Path

import numpy as np
import onnx
import pytest

from ringsmith._cli import main

WEIGHTS = np.array([[0.5], [-0.25]])
ROWS = np.random.default_rng(0).uniform([0, 10], [1, 12], (40, 2))


@pytest.fixture
def ringsmith(model, tmp_path, monkeypatch, capsys):
    """Gives what a command prints, or its message if it is to fail."""
    monkeypatch.chdir(tmp_path)
    text = "(float[N, 2] x) => (float[N, 1] z, float[N, 1] y) { z = MatMul(x, w) y = Tanh(z) }"
    onnx.save(model(text, w=WEIGHTS), "net.onnx")
    onnx.save(
        model("(int64[N, W] a, bool[1] b) => (int64[N, W] y) { y = Where(b, a, c) }", c=7), "w.onnx"
    )
    np.savetxt("rows.csv", ROWS, delimiter=",", header="p,q", comments="")

    def run(command, status=0):
        assert main(command.split()) == status, capsys.readouterr().err
        return capsys.readouterr()[status]

    return run


@pytest.mark.parametrize(
    "flags", ["--range v=-1,12", "--range v=rows.csv", "--range v=-99,99 --samples v=rows.csv"]
)
def test_run(ringsmith, flags):
    printed = ringsmith(f"run net.onnx v=rows.csv {flags} --target cpu")
    assert printed.startswith("z[0],y[0]\n")
    found = np.loadtxt(io.StringIO(printed), delimiter=",", skiprows=1)
    assert np.abs(found - np.hstack([ROWS @ WEIGHTS, np.tanh(ROWS @ WEIGHTS)])).max() <= 1e-3


def test_integers_bits_and_an_open_shape(ringsmith):
    np.savez("given.npz", a=[[3, 4]], b=[True])
    printed = ringsmith("run w.onnx a=given.npz b=given.npz --range a=0,9 --shape a=None,2")
    assert printed.split()[-1] == "3,4"


def test_compile_one_output(ringsmith):
    ringsmith("compile net.onnx:z --range x=rows.csv --target cpu -o linear")
    manifest = json.loads(Path("linear.json").read_text())
    assert len(manifest["outputs"]) == 1 and Path("linear").exists()
    assert "fhe.approximate" in ringsmith("compile net.onnx --range x=0,1 --emit traced")


def test_explain_names_nodes(ringsmith):
    printed = ringsmith("explain net.onnx --range x=-99,99 --samples x=rows.csv")
    checked, by_node = printed.partition("Assumptions that")[2].split("By node")
    assert "net.onnx, node '/n1' (Tanh)" in checked
    assert re.findall(r"node '(.*)' \((\w+)\)", by_node) == [("/n0", "MatMul"), ("/n1", "Tanh")]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("net.onnx", "needs the range of x: give --range x=LOW,HIGH"),
        ("net.onnx --range 0,1", "--range takes NAME=VALUE"),
        ("net.onnx --range x=0,1 --range x=0,2", "once for an input"),
        ("net.onnx --range x=0:1", "neither LOW,HIGH nor a file"),
        ("net.onnx --range x=1,0", "net.onnx: error: the range [1.0, 0.0] is empty"),
        ("net.onnx --range x=0,1 --shape x=1x2", "is not a shape"),
        ("net.onnx --range x=0,1 --shape x=1,3", "but the model takes (None, 2)"),
        ("net.onnx:q --range x=0,1", "its outputs are 'z', 'y', not 'q'"),
        ("w.onnx --range a=0,9", "leaves the shape of a open"),
        ("w.onnx --range c=0,9", "the inputs of w.onnx are a, b, and not 'c'"),
        ("absent.onnx --range x=0,1", "cannot read absent.onnx"),
        ("net.py --range x=0,1", "--range and --shape are for .onnx files"),
    ],
)
def test_mistakes(ringsmith, command, message):
    assert message in ringsmith(f"explain {command}", status=1)
