"""Ctrl-C ends long work promptly, and signal handlers run as they do in plain Python code.

Times are those of the processor, so that a busy machine changes nothing.
"""

import contextlib
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import ringsmith as rs
from ringsmith import _streaming


@pytest.fixture(scope="module")
def program():
    return rs.circuit(x=rs.real(0, 1, shape=(None,)))(lambda x: x**4).compile(target="cpu")


@pytest.fixture(scope="module")
def keys(program):
    return program.client.keygen()


@pytest.fixture(scope="module")
def chunk(program, keys):
    return program.client.encrypt(keys.public, x=np.full(program.client._manifest.chunk_rows, 0.5))


@pytest.fixture(autouse=True)
def one_thread(monkeypatch):
    """Work must last a while on a machine with many processors too."""
    monkeypatch.setenv("RINGSMITH_THREADS", "1")


@contextlib.contextmanager
def during_native_work(action):
    """Calls `action` once, from a signal handler, in the middle of a call into the runtime.

    A signal comes after each 10 ms of work. Python alone would handle those of a native call as
    one, at its end. So a third within one call shows that the runtime has let the handler run.
    """
    frames, done = [], []

    def handler(number, frame):
        frames.append(frame)
        if frame.f_code.co_name == "call" and frames[-3:] == [frame] * 3 and not done:
            done.append(True)
            action()

    previous = signal.signal(signal.SIGPROF, handler)
    signal.setitimer(signal.ITIMER_PROF, 0.01, 0.01)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)


def assert_stops(work):
    pressed = []

    def press():
        pressed.append(time.thread_time())
        signal.default_int_handler(signal.SIGINT, None)

    with pytest.raises(KeyboardInterrupt), during_native_work(press):
        work()
    assert time.thread_time() - pressed[0] < 1


def assert_works(program, keys):
    request = program.client.encrypt(keys.public, x=[0.5, 1])
    result = program.client.decrypt(keys.secret, program.evaluate(keys.evaluation, request))
    np.testing.assert_allclose([result, program.run(x=[0.5, 1])], [[0.0625, 1]] * 2, atol=1e-3)


@pytest.mark.parametrize("name", ["run", "encrypt", "evaluate", "decrypt", "benchmark", "save"])
def test_ctrl_c_stops_a_call_and_leaves_the_program_usable(program, keys, chunk, name):
    rows = np.zeros(2**23)
    # The copies share their memory.
    request = _streaming.join([_streaming.join([chunk] * 100)] * 1000)
    results = _streaming.join(
        [_streaming.join([program.evaluate(keys.evaluation, chunk)] * 40)] * 50
    )
    assert_stops(
        {
            "run": lambda: program.run(x=rows),
            "encrypt": lambda: program.client.encrypt(keys.public, x=rows),
            "evaluate": lambda: program.evaluate(keys.evaluation, request),
            "decrypt": lambda: program.client.decrypt(keys.secret, results),
            "benchmark": lambda: program.benchmark(20_000),
            "save": lambda: request.save(os.devnull),
        }[name]
    )
    assert_works(program, keys)


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["run", "evaluate", "benchmark"])
def test_ctrl_c_stops_the_gpu_between_chunks(keys, chunk, name):
    program = rs.circuit(x=rs.real(0, 1, shape=(None,)))(lambda x: x**4).compile(target="cuda")
    assert_works(program, keys)
    request = _streaming.join([_streaming.join([chunk] * 100)] * 1000)
    assert_stops(
        {
            "run": lambda: program.run(x=np.zeros(2**25)),
            "evaluate": lambda: program.evaluate(keys.evaluation, request),
            "benchmark": lambda: program.benchmark(200_000),
        }[name]
    )
    assert_works(program, keys)


def test_ctrl_c_stops_keygen():
    circuit = rs.circuit(x=rs.real(0, 1, shape=2**14))(lambda x: x.sum())
    parameters = rs.Parameters(ring_degree=2**16, log_q=1000, digits=8)
    assert_stops(circuit.compile(target="cpu", parameters=parameters).client.keygen)


def test_ctrl_c_stops_a_simulation():
    w = np.ones((256, 256))
    types = {"x": rs.real(0, 1, shape=(None, 256)), "w": rs.real(0, 1, shape=w.shape, public=True)}
    program = rs.circuit(**types)(lambda x, w: x @ w).compile(target="cpu")
    assert_stops(lambda: program.simulate(x=np.zeros((2**16, 256)), w=w))
    np.testing.assert_allclose(program.simulate(x=w, w=w), w @ w)


def test_a_handler_that_returns_lets_the_work_go_on_and_may_use_the_program(program, keys, chunk):
    handled = []
    expected = program.evaluate(keys.evaluation, chunk).to_bytes()
    count = 16
    with during_native_work(lambda: handled.append(program.run(x=[1.0]))):
        while not handled:
            count *= 2
            results = program.evaluate(keys.evaluation, _streaming.join([chunk] * count))
    assert abs(handled[0][0] - 1) <= 1e-3
    assert {piece.to_bytes() for piece in _streaming.split(results)} == {expected}


def test_a_handlers_own_exception_arrives(program):
    with pytest.raises(ZeroDivisionError), during_native_work(lambda: 1 / 0):
        program.benchmark(20_000)
    with pytest.raises(rs.FormatError):
        rs.load(b"no key")


def test_ctrl_c_ends_the_wait_for_another_threads_turn(program):
    def keep_asking():
        while True:
            program.run(x=[1.0])

    with _streaming._helper() as other:
        other.submit(program.benchmark, 10**6)
        assert_stops(keep_asking)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize(
    "line",
    [
        "decrypt m.json --key secret.key pipe -o out.csv",
        "encrypt m.json --key secret.key x=pipe -o out.ct",
    ],
)
def test_a_command_that_waits_for_a_pipe_stops(
    program, keys, chunk, environment, tmp_path, monkeypatch, line, number
):
    monkeypatch.chdir(tmp_path)
    Path("m.json").write_bytes(program.client._manifest.text)
    keys.secret.save("secret.key")
    os.mkfifo("pipe")
    # More than a pipe holds, so the command is at work by the time that it is written.
    results = _streaming.join([program.evaluate(keys.evaluation, chunk)] * 3)
    data = results.to_bytes()[:-100] if "decrypt" in line else b"0.5\n" * 100_000
    with (
        subprocess.Popen(
            [sys.executable, "-m", "ringsmith", *line.split(), "--target=cpu"],
            env=environment,
            stderr=subprocess.PIPE,
            # A shell's background jobs inherit a Ctrl-C that is ignored.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as command,
        Path("pipe").open("wb", buffering=0) as pipe,
    ):
        pipe.write(data)
        command.send_signal(number)
        assert command.communicate(timeout=60)[1] == b""
    assert command.returncode == 128 + number
    assert sorted(path.name for path in Path().iterdir()) == ["m.json", "pipe", "secret.key"]
