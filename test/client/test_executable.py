import subprocess

import numpy as np
import pytest

import ringsmith as rs


@pytest.fixture(scope="module")
def executable(program, tmp_path_factory):
    path = tmp_path_factory.mktemp("server") / "scores"
    program.save(path)
    return path


@pytest.fixture
def serve(executable, program, keys, inputs, tmp_path):
    values = inputs(50)
    keys.evaluation.save(tmp_path / "evaluation.key")
    keys.secret.save(tmp_path / "secret.key")
    program.client.encrypt(keys.secret, x=values["x"]).save(tmp_path / "x.ct")
    program.client.encrypt(keys.public, y=values["y"]).save(tmp_path / "y.ct")
    np.save(tmp_path / "w.npy", values["w"])

    def run(line, data=b""):
        command = [executable, *line.split()]
        return subprocess.run(command, cwd=tmp_path, env={}, input=data, capture_output=True)

    return run


LINE = "--key evaluation.key x.ct y.ct w=w.npy -o out.ct"


@pytest.mark.parametrize(("dtype", "order"), [("i8", "C"), ("i1", "F"), ("f4", "F"), ("c16", "C")])
def test_it_gives_the_bytes_of_evaluate(serve, program, keys, inputs, tmp_path, dtype, order):
    w = inputs(50)["w"]
    np.save(tmp_path / "w.npy", w.astype(dtype, order))
    assert serve(LINE).stderr == b""
    parties = rs.load(tmp_path / "x.ct"), rs.load(tmp_path / "y.ct")
    expected = program.evaluate(keys.evaluation, *parties, w=w)
    assert (tmp_path / "out.ct").read_bytes() == expected.to_bytes()


def test_it_reads_and_writes_pipes(serve, tmp_path):
    serve(LINE)
    line = LINE.replace("x.ct", "/dev/stdin").replace("out.ct", "/dev/stdout")
    assert (
        serve(line, (tmp_path / "x.ct").read_bytes()).stdout == (tmp_path / "out.ct").read_bytes()
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("evaluation.key", "secret.key", "secret.key is a secret key"),
        ("evaluation.key", "x.ct", "expected an evaluation key"),
        ("--key evaluation.key", "", "requires --key"),
        ("y.ct", "", "no ciphertext holds the input 'y'"),
        ("y.ct", "y=w.npy", "y is secret"),
        ("x.ct", "cut.ct", "cannot load cut.ct: it is cut short"),
        ("w=w.npy", "", "pass w=FILE.npy"),
        ("w.npy", "x.ct", "not a .npy file"),
        ("w.npy", "large.npy", "w[7, 1] is outside its declared range"),
        ("w.npy", "half.npy", "w[0, 0] is not a whole number"),
        ("w.npy", "flat.npy", "w has shape (50), but must have (50, 2)"),
        ("w.npy", "short.npy", "equally many rows"),
        ("out.ct", "absent/out.ct", "cannot write absent/out.ct"),
        ("out.ct", "x.ct", "would replace x.ct"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(serve, tmp_path, old, new, message):
    (tmp_path / "cut.ct").write_bytes((tmp_path / "x.ct").read_bytes()[:-1])
    large = np.zeros((50, 2))
    large[7, 1] = 6
    arrays = {"large": large, "half": large + 0.5, "flat": large[:, 0], "short": large[10:]}
    for name, array in arrays.items():
        np.save(tmp_path / name, array)
    (tmp_path / "out.ct").write_text("older")
    result = serve(LINE.replace(old, new))
    assert result.returncode in (1, 2)
    assert message in result.stderr.decode()
    assert result.stderr.count(b"\n") == 1
    assert (tmp_path / "out.ct").read_text() == "older"


def test_help_and_benchmark(serve):
    assert b"Public inputs: w" in serve("--help").stdout
    assert b"ms (median of 3)" in serve("--benchmark 3").stdout
