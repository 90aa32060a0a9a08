"""Whatever ends a command, each file and each key set is the old one or the new, whole."""

import json
import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import ringsmith as rs

KEYS = ["evaluation.key", "public.key", "secret.key"]
PLAIN_KEYS = dict.fromkeys(KEYS, False)
KEYGEN = "keygen m.json -o keys --force"
DECRYPT = "decrypt m.json --key keys/secret.key y.ct -o out/y.csv"


@pytest.fixture(scope="module")
def program():
    circuit = rs.circuit(x=rs.integer(0, 9, shape=(None,)))(lambda x: x * x)
    return circuit.compile(target="cpu", insecure=True, parameters=rs.Parameters(ring_degree=64))


@pytest.fixture(autouse=True)
def keys(program, tmp_path, monkeypatch):
    """Makes a folder with a manifest, a key set, and results for it."""
    monkeypatch.chdir(tmp_path)
    Path("m.json").write_bytes(program.client._manifest.text)
    Path("keys").mkdir()
    Path("out").mkdir()
    keys = program.client.keygen()
    for name, key in zip(KEYS, (keys.evaluation, keys.public, keys.secret), strict=True):
        key.save(Path("keys", name))
    request = program.client.encrypt(keys.public, x=np.full(5000, 7))
    program.evaluate(keys.evaluation, request).save("y.ct")
    return keys


def ringsmith(line, environment, **options):
    command = [sys.executable, "-m", "ringsmith", *line.split(), "--insecure", "--target=cpu"]
    return subprocess.run(command, env=environment, capture_output=True, text=True, **options)


def key_set(path):
    return rs.load(path).to_bytes()[16:32].hex()


def outcomes_of_keygen(environment):
    script = Path(__file__).with_name("keygen_faults.py")
    command = [sys.executable, script, "m.json", "keys"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert "Traceback" not in done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.mark.parametrize(
    ("fault", "lacks", "first_set"),
    [
        ("full disk", "", False),
        ("SIGTERM", "", False),
        ("SIGKILL", "", False),
        ("SIGKILL", "", True),
        ("SIGKILL", "tmpfile hardlinks", False),
        ("SIGTERM", "tmpfile hardlinks symlinks", False),
    ],
)
def test_keygen_leaves_one_whole_set_after_a_fault_at_any_step(faulty, fault, lacks, first_set):
    old = None if first_set else key_set("keys/secret.key")
    for name in KEYS * first_set:
        Path("keys", name).unlink()
    faults = {"FAULT_LACKS": lacks}
    if fault.startswith("SIG"):
        faults["FAULT_SIGNAL"] = str(signal.Signals[fault].value)
    outcomes = outcomes_of_keygen(faulty | faults)
    assert {outcome["sets"][0] == old for outcome in outcomes} == {True, False}
    for outcome in outcomes:
        assert len(set(outcome["sets"])) == 1
        assert outcome["status"] != 0 or outcome["sets"][0] != old
        assert fault != "SIGTERM" or outcome["files"] == PLAIN_KEYS
        assert len(set(outcome["next sets"]) - set(outcome["sets"])) == 1
        assert {name: link for name, link in outcome["next files"].items() if "key" in name} == (
            PLAIN_KEYS
        )


def test_keygen_names_the_key_that_does_not_fit(environment):
    before = {path.name: path.read_bytes() for path in Path("keys").iterdir()}
    limit = len(before["evaluation.key"]) - 1
    done = ringsmith(
        KEYGEN,
        environment,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert done.stderr == "ringsmith: cannot write keys/evaluation.key: File too large\n"
    assert {path.name: path.read_bytes() for path in Path("keys").iterdir()} == before


def test_keygen_follows_links_and_keeps_modes_and_other_files(environment):
    old = key_set("keys/secret.key")
    Path("keys/secret.key").rename("out/vault")
    Path("keys/secret.key").symlink_to("../out/vault")
    Path("keys/evaluation.key").unlink()
    Path("keys/evaluation.key").symlink_to(os.devnull)
    Path("keys/public.key").chmod(0o640)
    Path("keys/notes").write_text("mine")
    assert ringsmith(KEYGEN, environment).stderr == ""
    assert key_set("out/vault") == key_set("keys/public.key") != old
    assert Path("keys/secret.key").is_symlink() and Path("keys/evaluation.key").is_char_device()
    assert Path("out/vault").stat().st_mode & 0o777 == 0o600
    assert Path("keys/public.key").stat().st_mode & 0o777 == 0o640
    assert {path.name for path in Path().glob("*/*")} == {*KEYS, "notes", "vault"}


@pytest.mark.parametrize("lacks", ["", "tmpfile"])
def test_a_killed_decryption_leaves_nothing_readable(faulty, lacks):
    Path("out/y.csv").write_text("older")
    # The first step is the one that stores all the decrypted rows.
    faults = {"FAULT_LACKS": lacks, "FAULT_STEP": "1", "FAULT_SIGNAL": str(signal.SIGKILL.value)}
    done = ringsmith(DECRYPT, faulty | faults | {"PYTHONDONTWRITEBYTECODE": "1"})
    assert done.returncode == -signal.SIGKILL
    assert Path("out/y.csv").read_text() == "older"
    drafts = [path.stat() for path in Path("out").iterdir() if path.name != "y.csv"]
    assert [(s.st_size, s.st_mode & 0o444) for s in drafts] == [(15_000, 0)] * bool(lacks)


@pytest.mark.parametrize("lacks", ["", "tmpfile"])
def test_results_are_as_private_as_the_file_that_they_replace(faulty, lacks):
    Path("out/y.csv").touch(0o600)
    assert ringsmith(DECRYPT, faulty | {"FAULT_LACKS": lacks}).stderr == ""
    assert Path("out/y.csv").read_text() == "49\n" * 5000
    assert [path.stat().st_mode & 0o777 for path in Path("out").iterdir()] == [0o600]
