import itertools
import subprocess
import tokenize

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
FIELDS = ["'descr': '<i8'", "'shape': (50, 2)", "'fortran_order': True"]


@pytest.mark.parametrize(("dtype", "order"), [("i8", "C"), ("i1", "F"), ("f4", "F"), ("c16", "C")])
def test_it_gives_the_bytes_of_evaluate(serve, program, keys, inputs, tmp_path, dtype, order):
    w = inputs(50)["w"]
    np.save(tmp_path / "w.npy", w.astype(dtype, order))
    assert_reads_as_numpy(serve, program, keys, tmp_path)


def assert_reads_as_numpy(serve, program, keys, folder):
    assert serve(LINE).stderr == b""
    parties = rs.load(folder / "x.ct"), rs.load(folder / "y.ct")
    expected = program.evaluate(keys.evaluation, *parties, w=np.load(folder / "w.npy"))
    assert (folder / "out.ct").read_bytes() == expected.to_bytes()


def write_npy(path, header, data, version=1):
    length = len(header).to_bytes(2 if version == 1 else 4, "little")
    path.write_bytes(b"\x93NUMPY" + bytes([version, 0]) + length + header.encode() + data)


@pytest.mark.filterwarnings("ignore:.*created on Python 2")
@pytest.mark.parametrize(
    ("header", "version"),
    [
        *(("{" + ", ".join(order) + "}", 1) for order in itertools.permutations(FIELDS)),
        ('{"descr":"<i8","shape":(50,2),"fortran_order":True}', 2),
        ("{ 'shape' : ( 50 , 2 , ) ,\n\t'fortran_order' : True , \"descr\" : '=i8' , } \n", 3),
        ("{u'descr': u'i8', u'fortran_order': True, u'shape': (50L, 2L)}", 1),
        ("{'descr': '''<i8''', 'fortran_' 'order': False, 'shape': (50, 2)}", 1),
        ("{'descr': '<i8', 'fortran_order': False, 'shape': (50, 2), 'fortran_order': True}", 1),
        ("{# 'fortran_order': True,\n'descr': '<i8', 'fortran_order': False, 'shape': (50, 2)}", 1),
    ],
)
def test_it_reads_headers_as_numpy_does(serve, program, keys, inputs, tmp_path, header, version):
    write_npy(tmp_path / "w.npy", header, inputs(50)["w"].tobytes(), version)
    assert_reads_as_numpy(serve, program, keys, tmp_path)


@pytest.mark.parametrize("dtype", ["?", "u1", ">i2", ">i8", "<f2", ">f2", ">f8", ">c8"])
def test_it_reads_types_as_numpy_does(serve, program, keys, inputs, tmp_path, dtype):
    w = inputs(50)["w"]
    np.save(tmp_path / "w.npy", (abs(w) if dtype == "u1" else w).astype(dtype))
    assert_reads_as_numpy(serve, program, keys, tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "version", "message"),
    [
        ("True", "1", 1, "header is damaged"),
        ("True", "'True'", 1, "header is damaged"),
        ("'fortran_order': True", "", 1, "header is damaged"),
        ("True", "True, 'more': 1", 1, "header is damaged"),
        ("(50, 2)", "(50 2)", 1, "header is damaged"),
        ("(50, 2)", "(50.0, 2)", 1, "header is damaged"),
        ("(50, 2)", f"({2**62}, 2)", 1, "header is damaged"),
        ("'<i8'", "'<i8", 1, "header is damaged"),
        ("'<i8'", "'|O'", 1, "must hold integers"),
        ("'<i8'", "[('a', '<i8'), ('b', '<i8')]", 1, "must hold integers"),
        ("(50, 2)", "(51, 2)", 1, "cut short"),
        ("", "", 4, "version is unknown"),
    ],
)
def test_it_refuses_what_numpy_refuses(serve, tmp_path, old, new, version, message):
    header = "{" + ", ".join(FIELDS).replace(old, new) + "}"
    write_npy(tmp_path / "w.npy", header, bytes(800), version)
    with pytest.raises((ValueError, OverflowError, tokenize.TokenError)):
        np.load(tmp_path / "w.npy")
    assert message in serve(LINE).stderr.decode()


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
