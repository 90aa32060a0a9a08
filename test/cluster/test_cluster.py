"""Evaluations on a Dask cluster of two worker processes on this machine."""

import os
import signal

import numpy as np
import pytest

import ringsmith as rs

distributed = pytest.importorskip("distributed")

ROWS = 700


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, **options) as workers,
        distributed.Client(workers) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def program():
    @rs.circuit(
        x=rs.integer(0, 9, shape=(None, 3)),
        y=rs.integer(0, 9, shape=(None,)),
        weights=rs.integer(0, 9, shape=(3,)),
        offset=rs.integer(0, 9, shape=(None,), public=True),
        factor=rs.integer(0, 9, public=True),
    )
    def score(x, y, weights, offset, factor):
        return x @ weights + y * factor + offset

    return score.compile(parameters=rs.Parameters(ring_degree=64), insecure=True, target="cpu")


def make_job(program, rows):
    """Keys, three parties' ciphertexts, the public inputs and the right answer."""
    rng = np.random.default_rng(rows)
    x, y, offset = rng.integers(0, 10, (rows, 3)), *rng.integers(0, 10, (2, rows))
    keys = program.client.keygen()
    parties = [{"x": x}, {"y": y}, {"weights": [1, 2, 3]}]
    ciphertexts = [program.client.encrypt(keys.public, **party) for party in parties]
    return keys, ciphertexts, {"offset": offset, "factor": 4}, x @ [1, 2, 3] + y * 4 + offset


@pytest.mark.parametrize("rows", [1, ROWS])
def test_equals_one_machine(cluster, program, rows):
    keys, ciphertexts, public, expected = make_job(program, rows)
    result = rs.cluster.evaluate(cluster, program, keys.evaluation, *ciphertexts, **public)
    np.testing.assert_array_equal(program.client.decrypt(keys.secret, result), expected)
    assert result.to_bytes() == program.evaluate(keys.evaluation, *ciphertexts, **public).to_bytes()
    plugins = cluster.run(lambda dask_worker: list(dask_worker.plugins))
    assert not any(name.startswith("ringsmith") for names in plugins.values() for name in names)


def test_survives_a_killed_worker(cluster, program, tmp_path):
    killed = tmp_path / "killed"

    class Kill(distributed.WorkerPlugin):
        """Kills the first worker to finish a second chunk, before it can hand that over."""

        finished = 0

        def transition(self, key, start, finish, **_):
            self.finished += finish == "memory"
            if self.finished == 2:
                try:
                    killed.touch(exist_ok=False)
                except FileExistsError:
                    return
                os.kill(os.getpid(), signal.SIGKILL)

    cluster.register_plugin(Kill(), "kill")
    keys, ciphertexts, public, expected = make_job(program, ROWS)
    result = rs.cluster.evaluate(cluster, program, keys.evaluation, *ciphertexts, **public)
    cluster.unregister_worker_plugin("kill")
    assert killed.exists()
    np.testing.assert_array_equal(program.client.decrypt(keys.secret, result), expected)


def test_the_secret_key_is_never_sent(program):
    keys, ciphertexts, public, _ = make_job(program, 1)
    with pytest.raises(rs.KeyMismatchError, match="SecretKey"):
        rs.cluster.evaluate(None, program, keys.secret, *ciphertexts, **public)
    with pytest.raises(rs.InputError, match="SecretKey"):
        rs.cluster.evaluate(None, program, keys.evaluation, keys.secret, **public)


def test_errors_reach_the_caller(cluster, program):
    keys, ciphertexts, public, _ = make_job(program, 2)
    other = program.client.keygen()
    with pytest.raises(rs.KeyMismatchError):
        rs.cluster.evaluate(cluster, program, other.evaluation, *ciphertexts, **public)
    with pytest.raises(rs.InputError, match="rows"):
        rs.cluster.evaluate(cluster, program, keys.evaluation, *ciphertexts, offset=[1], factor=1)
