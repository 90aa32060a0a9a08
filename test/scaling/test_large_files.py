"""Files past 4 GiB, where a length of 32 bits would wrap."""

import filecmp
import os

import pytest

import ringsmith as rs


@pytest.mark.skipif(
    not os.environ.get("RINGSMITH_LARGE_TESTS"),
    reason="needs 6 GiB of memory and 11 GiB of disk: set RINGSMITH_LARGE_TESTS=1",
)
def test_a_key_of_over_4_gib_survives_saving_and_loading(tmp_path):
    circuit = rs.circuit(x=rs.real(0, 1, shape=2**16))(lambda x: x.sum())
    parameters = rs.Parameters(ring_degree=2**17, log_q=1500, digits=12)
    first, second = tmp_path / "first.key", tmp_path / "second.key"
    circuit.compile(target="cpu", parameters=parameters).client.keygen().evaluation.save(first)
    assert first.stat().st_size > 4.5 * 2**30
    rs.load(first).save(second)
    assert filecmp.cmp(first, second, shallow=False)
    first.unlink()
    second.unlink()
