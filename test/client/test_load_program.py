import json
import pickle
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest
from samples import ramp

import ringsmith as rs

HERE = Path(__file__).parent
SAMPLE = HERE / "format2" / "rows" / "program"


@pytest.fixture(scope="module")
def saved(program, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "scores"
    program.save(path)
    return path


def test_a_loaded_program_is_the_saved_one(saved, program, keys, inputs, monkeypatch):
    monkeypatch.setattr(subprocess, "Popen", None)
    loaded, values = rs.load_program(saved), inputs(40)
    found = loaded.run(**values)
    assert np.array_equal(found["rows"], (values["x"] * values["y"] * values["w"]).sum(axis=1))
    request = program.client.encrypt(keys.secret, x=values["x"], y=values["y"])
    ours, theirs = (p.evaluate(keys.evaluation, request, w=values["w"]) for p in (loaded, program))
    assert ours.to_bytes() == theirs.to_bytes()
    assert loaded.report() == program.report()
    for stage in "fhe", "rlwe", "poly", "source":
        assert loaded.ir(stage) == program.ir(stage)


def test_the_file_does_not_say_where_the_source_was(saved):
    assert str(HERE).encode() not in saved.read_bytes()


def test_an_old_pickle_can_be_saved_and_loaded_and_saved(tmp_path):
    folder = HERE / "format1" / "dot"
    pickle.loads((folder / "program.pickle").read_bytes()).save(tmp_path / "first")
    rs.load_program(tmp_path / "first").save(tmp_path / "second")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
    program = rs.load_program(tmp_path / "second")
    results = program.evaluate(rs.load(folder / "evaluation.key"), rs.load(folder / "inputs.ct"))
    found = program.client.decrypt(rs.load(folder / "secret.key"), results)
    assert found == sum(n * n for n in range(50))


def test_the_stored_sample_runs():
    x = ramp(70, 3)[1:]
    found = rs.load_program(SAMPLE).run(x=x)
    np.testing.assert_allclose(found, 1 / (1 + np.exp(-x @ ramp(3))), rtol=0, atol=1e-3)


def test_an_executable_with_no_archive_names_the_remedy(saved, tmp_path):
    with zipfile.ZipFile(saved) as archive:
        (tmp_path / "old").write_bytes(saved.read_bytes()[: archive.infolist()[0].header_offset])
    with pytest.raises(rs.FormatError, match="earlier release.*manifest="):
        rs.load_program(tmp_path / "old")


def test_a_pickle_is_not_unpickled(tmp_path):
    class Marker:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    (tmp_path / "program").write_bytes(pickle.dumps(Marker()))
    with pytest.raises(rs.FormatError, match="it is a pickle"):
        rs.load_program(tmp_path / "program")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("path", "error", "message"),
    [
        (SAMPLE.with_name("manifest.json"), rs.FormatError, "not its manifest"),
        (SAMPLE.with_name("public.key"), rs.FormatError, "rs.load"),
        (__file__, rs.FormatError, "not a saved program"),
        (SAMPLE.with_name("absent"), rs.ResourceError, "No such file"),
        (HERE, rs.ResourceError, "Is a directory"),
    ],
    ids=["manifest", "key", "text", "absent", "folder"],
)
def test_other_files_are_named_for_what_they_are(path, error, message):
    with pytest.raises(error, match=message):
        rs.load_program(path)


def rewritten(folder, name, change, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(SAMPLE) as old, zipfile.ZipFile(folder / "p", "w", compression) as new:
        for member in old.namelist():
            if (data := change(old.read(member)) if member == name else old.read(member)) != b"":
                new.writestr(member, data)
    return folder / "p"


def with_fields(**fields):
    return lambda text: json.dumps(json.loads(text) | fields)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("program.json", with_fields(version=2), "newer format"),
        ("program.json", with_fields(target="tpu"), "target is unknown"),
        ("program.json", lambda data: b"", "archive of something else"),
        ("plan.bin", lambda data: b"", "damaged.*plan.bin"),
        ("plan.bin", lambda data: data[:-4], "cut short"),
        ("steps.bin", lambda data: b"\xff" * len(data), "step"),
        ("report.json", lambda data: b"[]", "damaged"),
        ("manifest.json", lambda data: (HERE / "format2/ckks/manifest.json").read_text(), "differ"),
    ],
)
def test_a_wrong_member_is_a_format_error(tmp_path, name, change, message):
    with pytest.raises(rs.FormatError, match=message):
        rs.load_program(rewritten(tmp_path, name, change))


def test_nothing_is_decompressed(tmp_path):
    with pytest.raises(rs.FormatError, match="compressed"):
        rs.load_program(rewritten(tmp_path, None, None, zipfile.ZIP_DEFLATED))


def test_damage_is_refused_or_harmless(tmp_path):
    data, whole = SAMPLE.read_bytes(), rs.load_program(SAMPLE)._files
    directory = data.index(b"PK\x01\x02")
    for place in [*range(0, directory, 199), *range(directory, len(data))]:
        flipped = data[:place] + bytes([data[place] ^ 1 << place % 8]) + data[place + 1 :]
        for damaged in flipped, data[:place]:
            (tmp_path / "p").write_bytes(damaged)
            try:
                assert rs.load_program(tmp_path / "p")._files == whole
            except rs.FormatError as error:
                assert str(tmp_path / "p") in str(error)


def test_the_target_can_be_changed():
    assert rs.load_program(SAMPLE, target="auto").report()["target"] == "cpu"
    with pytest.raises(rs.CompileError, match="ring degree of at least"):
        rs.load_program(SAMPLE, target="cuda")
    with pytest.raises(rs.InputError, match="target must be"):
        rs.load_program(SAMPLE, target="gpu")
