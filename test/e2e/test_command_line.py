"""The `ringsmith` command and the executables that it builds, each in a process of its own."""

import io
import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import ringsmith as rs

PACKAGE = Path(rs.__file__).parent
SOURCE = """\
import numpy as np
import ringsmith as rs

@rs.circuit(x=rs.real(0, 1, shape=(None, 3)), w=rs.real(-1, 1, shape=(3, 2), public=True))
def score(x, w):
    return (x @ w) ** 2

@rs.circuit(age=rs.integer(0, 120, shape=3))
def stats(age):
    return {"total": age.sum(), "=mean": age.mean(), "twice": 2 * age}

@rs.circuit(x=rs.real(0, 1))
def branch(x):
    return x if x > 0 else 0

@rs.circuit(x=rs.real(0, 1))
def typo(x):
    return y
"""


@pytest.fixture
def ringsmith(tmp_path, monkeypatch):
    """Runs a command line in a folder with `model.py`, and returns its output or its error."""
    monkeypatch.chdir(tmp_path)
    Path("model.py").write_text(SOURCE)
    Path("people.csv").write_text("name;age\nAl;30\nBo;41\nCy;52\n")

    def run(line, fails=False, package=PACKAGE, stderr=subprocess.PIPE):
        command = [sys.executable, "-m", "ringsmith", *line.split()]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(package.parent), *sys.path])}
        done = subprocess.run(
            command, env=environment, stdout=subprocess.PIPE, stderr=stderr, text=True, check=False
        )
        assert bool(done.returncode) == fails and "Traceback" not in (done.stderr or ""), (
            done.stderr
        )
        return done.stderr if fails else done.stdout

    return run


def test_five_commands(ringsmith, target, tmp_path):
    rng = np.random.default_rng(0)
    x, w = rng.random((20_000, 3)), rng.uniform(-1, 1, (3, 2))
    np.savetxt("x.csv", x, delimiter=",")
    np.save("w.npy", w)
    # The client's copy of the package has no compiler, and the server has no Python to find.
    client = tmp_path / "client" / "ringsmith"
    ignored = shutil.ignore_patterns("bin", "include", "*.a")
    shutil.copytree(PACKAGE, client, ignore=ignored)
    if (libraries := PACKAGE.with_suffix(".libs")).exists():  # A wheel's GMP.
        shutil.copytree(libraries, client.with_suffix(".libs"))
    driver = {k: v for k, v in os.environ.items() if k.startswith(("LD_", "CUDA_"))}
    ringsmith(f"compile model.py:score --target {target} -o score")
    ringsmith("keygen score.json -o keys", package=client)
    ringsmith("encrypt score.json --key keys/public.key x=x.csv -o x.ct", package=client)
    serve = ["./score", "--key", "keys/evaluation.key", "x.ct", "w=w.npy", "-o", "y.ct"]
    subprocess.run(serve, env=driver, check=True)
    ringsmith("decrypt score.json --key keys/secret.key y.ct -o y.npy", package=client)
    np.testing.assert_allclose(np.load("y.npy"), (x @ w) ** 2, rtol=0, atol=1e-3, strict=True)

    secret = Path("keys/secret.key")
    before = secret.read_bytes()
    assert secret.stat().st_mode & 0o777 == 0o600
    assert "--force" in ringsmith("keygen score.json -o keys", fails=True)
    assert "would replace" in ringsmith(
        f"encrypt score.json --key {secret} x=x.csv -o {secret}", True
    )
    assert secret.read_bytes() == before
    ringsmith("keygen score.json -o keys --force")
    assert "key" in ringsmith(f"decrypt score.json --key {secret} y.ct -o y.npy", fails=True)
    assert np.load("y.npy").shape == (20_000, 2)
    assert "no compiler" in ringsmith("compile model.py:score", fails=True, package=client)


def test_run_prints_or_writes_several_outputs(ringsmith):
    lines = ringsmith("run model.py:stats age=people.csv:age").splitlines()
    total, mean = np.loadtxt(io.StringIO(lines[1]), delimiter=",")
    assert (lines[0], total, lines[2:]) == ("total,'=mean", 123, ["", "twice", "60", "82", "104"])
    assert abs(mean - 41) <= 1e-3
    ringsmith("run model.py:stats -o out.npz --tolerance 1e-6 age=people.csv:age")
    with np.load("out.npz") as results:
        assert (results["total"].shape, results["twice"].tolist()) == ((), [60, 82, 104])
        assert abs(results["=mean"] - 41) <= 1e-6


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("compile model.py", "several circuits"),
        ("compile model.py:other", "no circuit 'other'"),
        ("compile missing.py", "cannot read missing.py"),
        ("compile people.csv", "people.csv:1: error: NameError"),
        ("compile model.py:branch", "model.py:14: error: a circuit cannot branch"),
        ("compile model.py:typo", "model.py:18: error: NameError"),
        ("compile model.py:stats -o model.py", "would replace model.py"),
        ("run model.py:stats", "missing input: age"),
        ("run model.py:stats height=people.csv", "one of the inputs: age"),
        ("run model.py:stats age=people.csv:name", "people.csv, line 2, column 1"),
        ("run model.py:stats age=people.csv:age -o out.npy", "use .npz"),
        ("keygen people.csv -o keys", "manifest"),
    ],
)
def test_one_message_for_a_mistake(ringsmith, line, message):
    assert message in ringsmith(line, fails=True)
    assert sorted(path.name for path in Path().iterdir()) == ["model.py", "people.csv"]


def test_an_insecure_manifest_needs_the_clients_consent(ringsmith):
    ringsmith("compile model.py:stats --ring-degree 64 --insecure")
    assert "insecure" in ringsmith("keygen stats.json -o keys", fails=True)
    ringsmith("keygen stats.json -o keys --insecure")


def test_a_terminal_shows_progress(ringsmith):
    ringsmith("compile model.py:score --ring-degree 64 --insecure")
    ringsmith("keygen score.json -o keys --insecure")
    np.save("x.npy", np.zeros((100, 3)))
    screen, terminal = os.openpty()
    ringsmith(
        "encrypt score.json --insecure --key keys/public.key x=x.npy -o x.ct", stderr=terminal
    )
    os.close(terminal)
    shown = os.read(screen, 4096)
    os.close(screen)
    assert b"rows done" in shown


def test_a_skipped_row_is_reported(ringsmith):
    Path("people.csv").write_text("name,age\nAl,30\n,\nBo,41\nCy,52\n")
    with Path("log").open("w") as log:
        assert "123" in ringsmith("run model.py:stats age=people.csv:age", stderr=log)
    assert Path("log").read_text().startswith("ringsmith: people.csv, line 3: this row is empty")


def test_a_full_disk_keeps_the_older_result(ringsmith):
    Path("out.npz").write_text("older")
    np.save("x.npy", np.zeros((300_000, 3)))
    np.save("w.npy", np.zeros((3, 2)))
    # The compiler's files fit under this limit, and the results do not.
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**22, limits[1]))
    try:
        message = ringsmith("run model.py:score x=x.npy w=w.npy -o out.npz", fails=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "cannot write out.npz" in message
    assert Path("out.npz").read_text() == "older"
    assert len(list(Path().iterdir())) == 5


def test_emit_and_explain(ringsmith):
    pytest.importorskip("matplotlib")
    assert "rlwe." in ringsmith("compile model.py:score --emit rlwe")
    text = ringsmith("explain model.py:score --plot plot.png")
    assert "ckks" in text and "model.py:6" in text and "return (x @ w) ** 2" in text
    assert Path("plot.png").read_bytes().startswith(b"\x89PNG")


def test_explain_shows_what_a_request_costs(ringsmith):
    text = ringsmith("explain model.py:score --rows 10 --bandwidth 1e6 --evaluations 5")
    files, candidates = (text.partition(title)[2] for title in ("\nFiles\n", "\nCandidates"))
    assert [line.split()[0] for line in files.splitlines()[:3]] == ["request", "response", "key"]
    assert candidates.splitlines()[2].endswith("chosen")


def test_limits_are_flags(ringsmith):
    line = "explain model.py:score --max-key-bytes 1e9 --max-peak-bytes 1e12 --max-request-bytes"
    assert "max_request_bytes" in ringsmith(f"{line} 10", fails=True)
    assert "must be a whole number" in ringsmith(f"{line} 0.5", fails=True)


def test_explain_states_the_assumption_that_standard_ring_avoids(ringsmith):
    Path("bits.py").write_text(
        "import ringsmith as rs\n"
        "both = rs.circuit(x=rs.bit(shape=(None, 2)))(lambda x: x[:, 0] & x[:, 1])\n"
    )
    assert "Security also assumes" in ringsmith("explain bits.py")
    assert "Security also assumes" not in ringsmith("explain bits.py --standard-ring")


def test_explain_shows_bootstraps_by_line(ringsmith):
    Path("deep.py").write_text(
        "import ringsmith as rs\n"
        "@rs.circuit(x=rs.real(-0.3, 0.3), c=rs.real(-0.2, 0.2))\n"
        "def deep(x, c):\n"
        "    return rs.repeat(200, lambda s: s * s + c, x)\n"
    )
    heading, *rows = ringsmith("explain deep.py").partition("By line\n")[2].splitlines()
    assert heading.split()[:3] == ["line", "depth", "bootstraps"]
    place, depth, bootstraps = rows[-1].split()[:3]
    assert (place, depth) == ("deep.py:4", "200") and int(bootstraps) > 0
    assert "reaches depth 200" in ringsmith("explain deep.py --no-bootstrap", fails=True)


def test_samples_and_the_chunks_that_fail(ringsmith):
    Path("net.py").write_text(
        "import numpy as np, ringsmith as rs\n"
        "@rs.circuit(x=rs.real(-99, 99, shape=(None,)), k=rs.real(0, 1, public=True, clip=True))\n"
        "def net(x, k):\n"
        "    return np.tanh(x) * k\n"
    )
    np.save("seen.npy", np.linspace(-1, 1, 30))
    np.save("k.npy", 7.0)
    options = "--samples x=seen.npy --samples k=k.npy --margin 3 --ring-degree 1024 --insecure"
    text = ringsmith(f"explain net.py {options}")
    assert "calibrated" in text and "1  net.py:4  return np.tanh(x) * k" in text
    assert "NO" in ringsmith(f"explain net.py {options} --no-guard").partition("is checked")[2][:20]

    x = np.where(np.arange(1200) == 600, 50, np.linspace(-2.5, 2.5, 1200))
    np.save("x.npy", x)
    ringsmith(f"compile net.py {options} --target cpu -o net")
    ringsmith("keygen net.json --insecure -o keys")
    ringsmith("encrypt net.json --insecure --key keys/public.key x=x.npy -o x.ct")
    line = "./net --key keys/evaluation.key x.ct k=k.npy -o y.ct"
    subprocess.run(line.split(), check=True)
    line = "decrypt net.json --insecure --key keys/secret.key y.ct -o y.npy"
    assert "rows 512 to 1023: assumption 1 is broken" in ringsmith(line, fails=True)
    assert not Path("y.npy").exists()
    assert "rows 512 to 1023" in ringsmith(f"{line} --partial", fails=True)
    np.testing.assert_allclose(np.load("y.npy"), np.tanh(np.delete(x, range(512, 1024))), atol=1e-3)


def test_doctor(ringsmith):
    assert "an encrypted product is right" in ringsmith("doctor")
