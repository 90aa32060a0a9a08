"""Evaluations on a Dask cluster of two worker processes on this machine."""

import os
import pickle
import signal
import sys
import tempfile

import numpy as np
import pytest

import ringsmith as rs

distributed = pytest.importorskip("distributed")
dask = pytest.importorskip("dask")
cloudpickle = pytest.importorskip("cloudpickle")

ROWS = 700
OPTIONS = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}


@pytest.fixture(scope="module")
def running_cluster():
    with (
        # Otherwise, some seconds after one test kills a worker, it may not restart in another.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"}),
        distributed.LocalCluster(n_workers=2, **OPTIONS) as workers,
        distributed.Client(workers) as client,
    ):
        yield client


@pytest.fixture
def cluster(running_cluster):
    """Whatever happens in a test, nothing of its job may stay on the scheduler or a worker."""

    def jobs():
        from ringsmith import _worker

        return [name for name, job in _worker._jobs.items() if job._content]

    yield running_cluster
    running_cluster.wait_for_workers(2, timeout=120)
    assert not running_cluster.list_datasets()
    assert list(running_cluster.run(jobs).values()) == [[], []]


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


def test_survives_a_killed_worker(cluster, program, killer, tmp_path):
    killed = tmp_path / "killed"
    cluster.register_plugin(killer(killed, after=2), "kill")
    keys, ciphertexts, public, expected = make_job(program, ROWS)
    result = rs.cluster.evaluate(cluster, program, keys.evaluation, *ciphertexts, **public)
    cluster.unregister_worker_plugin("kill")
    assert killed.exists()
    np.testing.assert_array_equal(program.client.decrypt(keys.secret, result), expected)


class Troubled:
    """Stands for a program, and calls `trouble` wherever it is unpickled."""

    def __init__(self, program, trouble):
        self.client = program.client
        self.pickled = cloudpickle.dumps(trouble), pickle.dumps(program)

    def __reduce__(self):
        code = "[loads(trouble)(), loads(program)][1]"
        trouble, program = self.pickled
        return eval, (code, {"loads": pickle.loads, "trouble": trouble, "program": program})


def check(cluster, program, trouble=None, rows=ROWS):
    keys, ciphertexts, public, expected = make_job(program, rows)
    sent = Troubled(program, trouble) if trouble else program
    result = rs.cluster.evaluate(cluster, sent, keys.evaluation, *ciphertexts, **public)
    np.testing.assert_array_equal(program.client.decrypt(keys.secret, result), expected)


def test_each_worker_loads_the_program_once(cluster, program, tmp_path):
    check(cluster, program, lambda: tempfile.mkdtemp(prefix=f"{os.getpid()}-", dir=tmp_path))
    loaders = [path.name.split("-")[0] for path in tmp_path.iterdir()]
    assert len(loaders) == len(set(loaders)) > 0


@pytest.mark.parametrize("fate", ["dies", "fails"])
def test_the_others_go_on_without_a_worker_that_cannot_load(cluster, program, tmp_path, fate):
    def trouble():
        try:
            (tmp_path / "first").touch(exist_ok=False)
        except FileExistsError:
            return
        if fate == "dies":
            os.kill(os.getpid(), signal.SIGKILL)
        raise OSError("no such library")

    check(cluster, program, trouble)
    assert (tmp_path / "first").exists()


def test_no_worker_can_load(cluster, program):
    with pytest.raises(rs.ResourceError, match="no worker can load.*\n.*ZeroDivisionError"):
        check(cluster, program, lambda: 1 / 0)


def test_no_worker_has_the_memory(cluster, program):
    cluster.run(lambda: os.environ.update(RINGSMITH_MEMORY_LIMIT="1"))
    try:
        with pytest.raises(rs.ResourceError, match="no worker can load.*\n.*MEMORY_LIMIT"):
            check(cluster, program)
    finally:
        cluster.run(lambda: os.environ.pop("RINGSMITH_MEMORY_LIMIT"))


def test_no_worker_has_ringsmith(cluster, program):
    cluster.run(lambda: sys.modules.update({"ringsmith._worker": None}))
    try:
        with pytest.raises(rs.ResourceError, match="install this release of Ringsmith"):
            check(cluster, program)
    finally:
        cluster.run(lambda: sys.modules.pop("ringsmith._worker"))


def test_workers_that_keep_dying(cluster, program, monkeypatch):
    monkeypatch.setattr(cluster.cluster.scheduler, "allowed_failures", 0)
    with pytest.raises(rs.ResourceError, match="one worker after another died"):
        check(cluster, program, lambda: os.kill(os.getpid(), signal.SIGKILL), rows=1)


def test_the_loss_of_the_last_able_worker_leaves_no_task_waiting(cluster, program, tmp_path):
    """One worker cannot load. The other dies under the one chunk, which was meant for it alone."""

    def trouble():
        (tmp_path / str(os.getpid())).touch()
        if len(list(tmp_path.iterdir())) == 2:
            os.kill(os.getpid(), signal.SIGKILL)
        raise OSError("no such library")

    with pytest.raises(rs.ResourceError, match="no such library"):
        check(cluster, program, trouble, rows=1)
    assert len(list(tmp_path.iterdir())) >= 2


def test_no_single_value_of_a_message_holds_the_key(cluster):
    """Dask's messages hold values of up to 2 GiB. Here the limit is lower than a key or a chunk."""
    from distributed.protocol.utils import msgpack_opts

    def set_limit(size):
        from distributed.protocol.utils import msgpack_opts

        msgpack_opts["max_bin_len"] = size

    program = rs.circuit(x=rs.real(0, 1, shape=(None,)))(lambda x: x * x).compile(target="cpu")
    keys = program.client.keygen()
    request = program.client.encrypt(keys.public, x=[0.5, 0.25])
    expected = program.evaluate(keys.evaluation, request).to_bytes()
    limit = min(len(keys.evaluation.to_bytes()), len(expected)) // 2
    set_limit(limit)
    cluster.run(set_limit, limit)
    try:
        result = rs.cluster.evaluate(cluster, program, keys.evaluation, request)
    finally:
        del msgpack_opts["max_bin_len"]
        cluster.run(set_limit, -1)
    assert result.to_bytes() == expected


@pytest.mark.skipif(
    not os.environ.get("RINGSMITH_LARGE_TESTS"),
    reason="needs 16 GiB of memory: set RINGSMITH_LARGE_TESTS=1",
)
def test_a_key_over_2_gib_travels():
    circuit = rs.circuit(x=rs.real(0, 1, shape=2**16))(lambda x: x.sum())
    parameters = rs.Parameters(ring_degree=2**17, log_q=1500, digits=5)
    program = circuit.compile(target="cpu", parameters=parameters)
    keys = program.client.keygen()
    assert len(keys.evaluation.to_bytes()) > 2**31
    request = program.client.encrypt(keys.secret, x=np.full(2**16, 0.5))
    with (
        distributed.LocalCluster(n_workers=1, memory_limit=0, **OPTIONS) as workers,
        distributed.Client(workers) as cluster,
    ):
        result = rs.cluster.evaluate(cluster, program, keys.evaluation, request)
    assert abs(program.client.decrypt(keys.secret, result) - 2**15) <= 1e-3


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


def summarise(x, weights, offset):
    scores = x @ weights + offset
    return scores.sum(), x.T @ x, scores


@pytest.fixture(scope="module")
def pooling():
    circuit = rs.circuit(
        x=rs.integer(0, 9, shape=(None, 3)),
        weights=rs.integer(0, 9, shape=(3,)),
        offset=rs.integer(0, 9, shape=(None,), public=True),
    )(summarise)
    toy = {"parameters": rs.Parameters(ring_degree=64), "insecure": True, "target": "cpu"}
    return circuit.compile(max_rows=2000, rows=4, **toy)


def check_pooling(cluster, program, folder, trouble=None):
    """The rows come as a ciphertext, a file and a future. There are enough for three levels."""
    rng = np.random.default_rng(0)
    x, offset, weights = rng.integers(0, 10, (2000, 3)), rng.integers(0, 10, 2000), [1, 2, 3]
    client, keys = program.client, program.client.keygen()
    client.encrypt(keys.secret, x=x[50:1990], weights=weights).save(folder / "rows")
    last = cluster.submit(rs.load, client.encrypt(keys.public, x=x[1990:]).to_bytes())
    parties = client.encrypt(keys.public, x=x[:50]), folder / "rows", last
    sent = Troubled(program, trouble) if trouble else program
    result = rs.cluster.evaluate(cluster, sent, keys.evaluation, *parties, offset=offset)
    expected = summarise(x, weights, offset)
    for found, right in zip(client.decrypt(keys.secret, result), expected, strict=True):
        np.testing.assert_array_equal(found, right)


def test_pools_in_a_tree_with_a_worker_killed(cluster, pooling, killer, tmp_path):
    killed = tmp_path / "killed"
    cluster.register_plugin(killer(killed, after=20), "kill")
    check_pooling(cluster, pooling, tmp_path)
    cluster.unregister_worker_plugin("kill")
    assert killed.exists()


def test_pools_without_a_worker_that_cannot_load(cluster, pooling, tmp_path):
    def trouble():
        try:
            (tmp_path / "first").touch(exist_ok=False)
        except FileExistsError:
            return
        raise MemoryError

    check_pooling(cluster, pooling, tmp_path, trouble)


def test_refuses_bad_files_and_too_many_rows(cluster, pooling, tmp_path):
    keys, path = pooling.client.keygen(), tmp_path / "rows"
    data = pooling.client.encrypt(keys.secret, x=np.ones((40, 3)), weights=[1, 2, 3]).to_bytes()
    middle = len(data) // 2

    def evaluate(*parties):
        offset = np.zeros(40 * len(parties))
        rs.cluster.evaluate(cluster, pooling, keys.evaluation, *parties, offset=offset)

    with pytest.raises(rs.ResourceError, match="cannot read"):
        evaluate(path)
    for damaged in data[:-1], data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]:
        path.write_bytes(damaged)
        with pytest.raises(rs.FormatError):
            evaluate(path)
    path.write_bytes(data)
    with pytest.raises(rs.InputError, match="two ciphertexts hold the input 'weights'"):
        evaluate(path, path)
    with pytest.raises(rs.InputError, match="max_rows=2000"):
        evaluate(*[rs.load(data)] * 51)


def test_carries_state(cluster):
    circuit = rs.circuit(total=rs.integer(0, 0), x=rs.integer(0, 9, shape=(None,)))
    program = circuit(lambda total, x: total + x.sum()).compile(
        carry=["total"], rounds=2, parameters=rs.Parameters(ring_degree=64), insecure=True
    )
    keys = program.client.keygen()
    state, x = (
        program.client.encrypt(keys.public, **own) for own in ({"total": 0}, {"x": [9] * 200})
    )
    for _ in range(2):
        state = rs.cluster.evaluate(cluster, program, keys.evaluation, state, x)
    assert program.client.decrypt(keys.secret, state) == 3600
    with pytest.raises(rs.InputError, match="rounds=2"):
        rs.cluster.evaluate(cluster, program, keys.evaluation, state, x)
