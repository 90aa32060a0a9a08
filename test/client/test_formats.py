"""Files of every format version must stay readable: add samples for a new one, and keep these."""

import hashlib
import json
import pickle
import struct
from pathlib import Path

import numpy as np
import pytest
from samples import CASES, EVERY_CASE, OPTIONS, STORED_PROGRAMS, circuit_of, input_of, ramp

import ringsmith as rs

FORMAT1, FORMAT2 = (Path(__file__).parent / f"format{version}" for version in (1, 2))
FOLDERS = [FORMAT1 / name for name in CASES] + [FORMAT2 / name for name in EVERY_CASE]
PICKLED = [FORMAT1 / name for name in ("dot", "matvec", "rows")]
PICKLED += [FORMAT2 / name for name in STORED_PROGRAMS]
# The first row of that sample gives 2.197, which breaks the promise, so no tolerance covers it.
PROMISED = slice(1, None)


def each(folders):
    return pytest.mark.parametrize("folder", folders, ids=lambda x: f"{x.parent.name}/{x.name}")


def assert_right(name, found):
    x = input_of(name)
    expected = 1 / (1 + np.exp(-x @ ramp(3))) if name == "rows" else EVERY_CASE[name][2](x)
    assert np.shape(found) == np.shape(expected)
    if name == "rows":
        found, expected = found[PROMISED], expected[PROMISED]
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-3)


def assert_takes_the_old_files(folder, program):
    secret, public, evaluation = (
        rs.load(folder / f"{key}.key") for key in ("secret", "public", "evaluation")
    )
    fresh = program.client.encrypt(public, x=input_of(folder.name))
    for request in rs.load(folder / "inputs.ct"), fresh:
        results = program.evaluate(evaluation, request)
        assert_right(folder.name, program.client.decrypt(secret, results))
    # Whoever holds the old files may also hold a release that reads no later version.
    for document in fresh, results, program.client.keygen().evaluation:
        assert f"format{document.to_bytes()[8]}" == folder.parent.name


@each(FOLDERS)
def test_old_results_decrypt(folder):
    with pytest.raises(rs.FormatError, match="insecure=True"):
        rs.Client(folder / "manifest.json")
    client = rs.Client(folder / "manifest.json", insecure=True)
    found = client.decrypt(rs.load(folder / "secret.key"), rs.load(folder / "results.ct"))
    assert_right(folder.name, found)


@pytest.mark.filterwarnings("ignore:.*no room to check assumed ranges")
@each(FOLDERS)
def test_old_keys_and_inputs_evaluate(folder):
    program = circuit_of(folder.name).compile(
        manifest=folder / "manifest.json", insecure=True, **OPTIONS.get(folder.name, {})
    )
    assert_takes_the_old_files(folder, program)


@each(PICKLED)
def test_old_pickled_programs_run(folder):
    program = pickle.loads((folder / "program.pickle").read_bytes())
    x = input_of(folder.name)
    if folder.name == "rows":
        with pytest.raises(rs.AssumptionError, match=r"element \[0\]"):
            program.run(x=x)
        x[0] = 0
    assert_right(folder.name, program.run(x=x))
    assert_right(folder.name, program.simulate(x=x))
    assert_takes_the_old_files(folder, program)
    assert program.report()["security"] == 0


def test_old_state_goes_on():
    folder = FORMAT2 / "carry"
    program = pickle.loads((folder / "program.pickle").read_bytes())
    state = program.evaluate(rs.load(folder / "evaluation.key"), rs.load(folder / "results.ct"))
    assert program.client.decrypt(rs.load(folder / "secret.key"), state) == (3 * 151 + 1) % 257


@each([FORMAT1 / "ckks", FORMAT2 / "ckks"])
def test_damaged_flooding_is_a_format_error(folder):
    text = (folder / "manifest.json").read_bytes().replace(b'"flooding": 0.0', b'"flooding": 1.0')
    with pytest.raises(rs.FormatError, match="damaged"):
        client = rs.Client(text, insecure=True)
        client.decrypt(rs.load(folder / "secret.key"), rs.load(folder / "results.ct"))


@each([FORMAT2 / "columns"])
def test_the_digest_is_as_documented(folder):
    def respelled(text):
        value = float(text)
        whole = value.is_integer() and -(2**63) <= value < 2**63
        return int(value) if whole else str(*struct.unpack("<Q", struct.pack("<d", value)))

    original = (folder / "manifest.json").read_bytes()
    content = json.loads(original, parse_float=respelled)
    digest = content.pop("digest")
    del content["format"], content["version"], content["insecure"]
    text = json.dumps(content, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    assert hashlib.blake2b(text.encode(), digest_size=32).hexdigest() == digest
    rs.Client(json.dumps(json.loads(original), indent="\t").encode(), insecure=True)
