"""A program between a client and a server: keys, parties, threads, processes and limits."""

import gzip
import multiprocessing
import os
import pickle
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import ringsmith as rs

VECTOR = rs.real(-8, 8, shape=3)
X, Y = np.array([1.0, -2, 3]), np.array([4.0, 5, -6])


@rs.circuit(x=VECTOR, y=VECTOR)
def product(x, y):
    return x * y


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-3)


def test_two_parties_and_a_public_input(target):
    circuit = rs.circuit(x=VECTOR, y=VECTOR, w=rs.real(0, 1, public=True))(
        lambda x, y, w: x @ y * w
    )
    program = circuit.compile(target=target)
    client = program.client
    keys = client.keygen()
    x, y = client.encrypt(keys.secret, x=X), client.encrypt(keys.public, y=Y)
    assert len(x.to_bytes()) < 0.55 * len(y.to_bytes())
    first, second = (program.evaluate(keys.evaluation, y, x, w=0.5) for _ in range(2))
    assert first.to_bytes() == second.to_bytes()
    assert_close(client.decrypt(keys.secret, first), X @ Y / 2)
    with pytest.raises(rs.InputError, match="y"):
        program.evaluate(keys.evaluation, x, w=0.5)


def test_mixed_keys():
    program = product.compile()
    client = program.client
    ours, theirs = client.keygen(), client.keygen()
    x, y = client.encrypt(ours.public, x=X), client.encrypt(ours.public, y=Y)
    with pytest.raises(rs.KeyMismatchError):
        program.evaluate(ours.evaluation, x, client.encrypt(theirs.public, y=Y))
    with pytest.raises(rs.KeyMismatchError):
        program.evaluate(theirs.evaluation, x, y)
    with pytest.raises(rs.KeyMismatchError):
        client.decrypt(theirs.secret, program.evaluate(ours.evaluation, x, y))


@pytest.mark.parametrize("workers", ["threads", "processes"])
def test_each_worker_gets_its_own_square(workers, target):
    program = product.compile(target=target)
    assert_close(program.run(x=X, y=X), X * X)
    # CUDA does not survive a fork.
    context = multiprocessing.get_context("fork" if target == "cpu" else "spawn")
    inputs = [X + index / 2 for index in range(8)]
    with ThreadPoolExecutor(8) if workers == "threads" else ProcessPoolExecutor(2, context) as pool:
        futures = [pool.submit(program.run, x=x, y=x) for x in inputs]
        assert_close([future.result(timeout=120) for future in futures], np.square(inputs))


def test_memory_stays_flat(target):
    program = product.compile(target=target)
    keys = program.client.keygen()
    inputs = program.client.encrypt(keys.public, x=X, y=Y)

    def resident_after(evaluations):
        for _ in range(evaluations):
            program.evaluate(keys.evaluation, inputs)
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")

    before = resident_after(10)
    assert resident_after(100) - before < 2**21


def test_too_little_memory(target, monkeypatch):
    monkeypatch.setenv("RINGSMITH_MEMORY_LIMIT", "1000")
    with pytest.raises(rs.ResourceError, match="RINGSMITH_MEMORY_LIMIT"):
        product.compile(target=target).run(x=X, y=Y)


def test_a_memory_limit_gives_the_right_answer_or_an_error(target, monkeypatch):
    rng = np.random.default_rng(0)
    x, weights = rng.random((3000, 64)), rng.normal(size=(64, 10))
    circuit = rs.circuit(x=rs.real(0, 1, shape=x.shape))(lambda x: x @ weights)
    peak, refused = circuit.compile(target=target).report()["peak_bytes"], []
    for share in (0.5, 0.9, 1.1, 2, 50):
        monkeypatch.setenv("RINGSMITH_MEMORY_LIMIT", str(int(share * peak)))
        try:
            assert_close(circuit.compile(target=target).run(x=x), x @ weights)
        except rs.ResourceError:
            refused.append(share)
    assert 0.5 in refused and 50 not in refused


def test_the_manifest_is_the_same_for_either_target():
    texts = {product.compile(target=name)._files["manifest.json"] for name in ("cpu", "cuda")}
    assert len(texts) == 1


def test_report_benchmark_and_stages(target):
    program = pickle.loads(pickle.dumps(product.compile(target=target)))
    report = program.report()
    assert (report["target"], report["scheme"], report["security"]) == (target, "ckks", 128)
    assert (report["depth"], report["relinearizations"], report["rotations"]) == (1, 1, 0)
    for name in ("log_q", "log_qp", "transforms", "key_bytes", "input_bytes", "peak_bytes"):
        assert report[name] > 0
    assert 0 < program.benchmark(repeats=2)["evaluate_seconds"] < 10
    for stage in ("fhe", "rlwe", "poly"):
        assert f"{stage}." in program.ir(stage)
    assert "main" in program.ir("source")


@pytest.mark.parametrize("security", [192, 256])
def test_higher_security(security):
    program = product.compile(security=security)
    assert program.report()["security"] == security
    assert_close(program.run(x=X, y=Y), X * Y)


def test_shared_results_are_flooded():
    program = product.compile(share_results=True)
    keys = program.client.keygen()
    result = program.evaluate(keys.evaluation, program.client.encrypt(keys.public, x=X, y=Y))
    first, second = (program.client.decrypt(keys.secret, result) for _ in range(2))
    assert_close([first, second], [X * Y] * 2)
    assert (first != second).all()


def test_retrained_weights_take_the_old_ciphertexts(tmp_path):
    def model(weights):
        return rs.circuit(x=rs.real(0, 1, shape=(40, 6)))(lambda x: rs.sigmoid(x @ weights))

    rng = np.random.default_rng(0)
    x, weights = rng.random((40, 6)), rng.normal(size=(6, 2))
    old = model(weights).compile()
    (manifest := tmp_path / "old.json").write_bytes(old._files["manifest.json"])
    keys = old.client.keygen()
    encrypted = old.client.encrypt(keys.public, x=x)
    retrained = model(weights * 0.9 + 0.01)
    new = retrained.compile(manifest=manifest)
    assert_close(
        new.client.decrypt(keys.secret, new.evaluate(keys.evaluation, encrypted)), retrained(x)
    )
    with pytest.raises(rs.CompileError, match="manifest"):
        model(weights * 100).compile(manifest=manifest)


def test_a_failed_save_keeps_the_older_files(tmp_path, monkeypatch):
    program = product.compile(target="cpu")
    with pytest.raises(rs.ResourceError, match="missing"):
        program.save(tmp_path / "missing" / "product")
    older = {tmp_path / "product": "old", tmp_path / "product.json": "older"}
    for path, text in older.items():
        path.write_text(text)
    for compiler in ("false", "no-such-compiler"):
        monkeypatch.setenv("CXX", compiler)
        with pytest.raises(rs.ResourceError, match=compiler):
            program.save(tmp_path / "product")
        assert {path: path.read_text() for path in tmp_path.iterdir()} == older


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["ckks", "bfv", "bgv"])
def test_the_gpu_gives_the_bits_of_the_cpu(name, transform):
    rng = np.random.default_rng(0)
    weights, x = rng.integers(-3, 4, (20, 7)), rng.integers(-2, 3, (50, 20))
    declared = (rs.real if name == "ckks" else rs.integer)(-2, 2, shape=x.shape)
    circuit = rs.circuit(x=declared)(lambda x: ((x * np.roll(x, 1) @ weights) ** 2).sum(axis=0))
    cpu, gpu = (
        circuit.compile(target=t, scheme=name, transform=transform) for t in ("cpu", "cuda")
    )
    keys = gpu.client.keygen()
    encrypted = gpu.client.encrypt(keys.public, x=x)
    results = [program.evaluate(keys.evaluation, encrypted) for program in (cpu, gpu)]
    assert results[0].to_bytes() == results[1].to_bytes()
    assert_close(cpu.client.decrypt(keys.secret, results[1]), circuit(x))


@pytest.mark.gpu
def test_all_of_mnist(data, transform):
    path = data("mnist") / "t10k-images-idx3-ubyte.gz"
    images = np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=16) / 255
    images = images.reshape(10_000, 784)
    weights = np.random.default_rng(0).normal(0, 0.3, (784, 10))
    circuit = rs.circuit(x=rs.real(0, 1, shape=images.shape))(lambda x: rs.sigmoid(x @ weights))
    scores = circuit.compile(target="cuda", transform=transform).run(x=images)
    assert_close(scores, 1 / (1 + np.exp(-images @ weights)))


def test_a_manifest_decides_how_residues_are_computed(tmp_path):
    cube = rs.circuit(x=rs.modular(7, shape=(None,)))(lambda x: x**3)
    old = cube.compile(parameters=rs.Parameters(ring_degree=4096))
    (manifest := tmp_path / "old.json").write_bytes(old._files["manifest.json"])
    new = cube.compile(manifest=manifest)
    assert new.report()["plaintext_modulus"] == 7
    assert new.run(x=[2, 3]).tolist() == [1, 6]


def test_a_client_that_takes_turns_with_keys_uses_each(target):
    program = rs.circuit(x=rs.real(-1, 1, shape=8))(lambda x: x * x).compile(target=target)
    client, x = program.client, np.linspace(-1, 1, 8)
    first, second = client.keygen(), client.keygen()
    # A public key stays on the back end from one encryption to the next, and no longer.
    turns = [(first, first.public)] * 2 + [(second, second.public), (first, first.secret)] * 2
    requests = [client.encrypt(key, x=x) for _, key in turns]
    assert len({request.to_bytes() for request in requests}) == len(turns)
    for (keys, key), request in zip(turns, requests, strict=True):
        for own in request, client.encrypt(key, x=x):
            found = client.decrypt(keys.secret, program.evaluate(keys.evaluation, own))
            np.testing.assert_allclose(found, x * x, rtol=0, atol=1e-3)
