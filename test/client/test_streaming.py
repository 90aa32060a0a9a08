import pickle

import numpy as np
import pytest

import ringsmith as rs
from ringsmith import _streaming


def assert_same(found, expected):
    assert found.keys() == expected.keys()
    for name, array in expected.items():
        np.testing.assert_array_equal(found[name], array, strict=True)


@pytest.mark.parametrize("rows", [0, 1, 16, 17, 100])
def test_any_number_of_rows(circuit, program, keys, inputs, rows):
    values = inputs(rows)
    client = pickle.loads(pickle.dumps(program.client))
    parties = client.encrypt(keys.public, y=values["y"]), client.encrypt(keys.secret, x=values["x"])
    results = program.evaluate(keys.evaluation, *parties, w=values["w"])
    for found in (
        client.decrypt(keys.secret, results),
        program.run(**values),
        program.simulate(**values),
    ):
        assert_same(found, circuit(**values))


@pytest.mark.parametrize("cuts", [[0, 0], [0, 3, 3, 50, 64], [0, 70]])
def test_blocks_of_any_size_stream_through_files(circuit, program, keys, inputs, cuts, tmp_path):
    values = inputs(cuts[-1])
    blocks = [{"x": block} for block in np.split(values["x"], cuts[1:-1])]
    blocks[0]["y"] = values["y"]
    _streaming.encrypt_file(program.client, keys.public, blocks, tmp_path / "x")
    program.evaluate(keys.evaluation, rs.load(tmp_path / "x"), w=values["w"]).save(tmp_path / "y")
    found = list(_streaming.decrypt_file(program.client, keys.secret, tmp_path / "y"))
    rows = np.concatenate([block["rows"] for block in found])
    assert_same(found[-1] | {"rows": rows}, circuit(**values))


def test_a_bad_row_leaves_no_file(program, keys, tmp_path):
    blocks = [{"x": np.zeros((40, 2))}, {"x": [[0, 0], [0, 10]]}]
    with pytest.raises(rs.InputError, match=r"x\[41, 1\]"):
        _streaming.encrypt_file(program.client, keys.public, blocks, tmp_path / "x")
    assert not list(tmp_path.iterdir())


def test_pieces_join_only_in_order(program, keys, inputs):
    whole = program.client.encrypt(keys.public, x=inputs(37)["x"])
    pieces = _streaming.split(whole)
    assert sum(map(_streaming.rows, pieces)) == 37
    assert _streaming.join(pieces).to_bytes() == whole.to_bytes()
    with pytest.raises(rs.InputError, match="only the last piece"):
        _streaming.join(reversed(pieces))


def test_rows_must_agree(program, keys, inputs):
    request = program.client.encrypt(keys.public, x=inputs(32)["x"], y=[1, 2])
    for rows in 0, 16, 31, 33:
        with pytest.raises(rs.InputError, match="equally many rows"):
            program.evaluate(keys.evaluation, request, w=inputs(rows)["w"])
