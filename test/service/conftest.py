"""Servers on loopback, in a thread or as the command."""

import contextlib
import os
import re
import signal
import socket
import subprocess
import sys
import threading

import httpx
import pytest
import uvicorn

import ringsmith as rs


@pytest.fixture(autouse=True)
def _no_token(monkeypatch):
    monkeypatch.delenv("RINGSMITH_TOKEN", raising=False)


@pytest.fixture(scope="session")
def program():
    """It has every sort of port: with and without a free axis, secret and public."""

    @rs.circuit(
        x=rs.integer(-9, 9, shape=(None, 2)),
        y=rs.integer(-9, 9, shape=(2,)),
        w=rs.integer(-5, 5, shape=(None, 2), public=True),
        b=rs.integer(0, 99, public=True),
    )
    def scores(x, y, w, b):
        return (x * y * w).sum(axis=1) + b

    return scores.compile(target="cpu", insecure=True, parameters=rs.Parameters(ring_degree=128))


@pytest.fixture(scope="session")
def draw():
    """Inputs of `program`, and its result for them."""

    def draw(random, rows):
        x, y = random.integers(-9, 10, (rows, 2)), random.integers(-9, 10, 2)
        w, b = random.integers(-5, 6, (rows, 2)), random.integers(100)
        return {"x": x, "y": y, "w": w, "b": b}, (x * y * w).sum(axis=1) + b

    return draw


@pytest.fixture
def stack():
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def host(stack):
    """Serves an ASGI application until the test ends, and gives its URL."""

    def host(application):
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        config = uvicorn.Config(application, log_config=None, lifespan="off", interface="asgi3")
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        return f"http://127.0.0.1:{listener.getsockname()[1]}"

    return host


@pytest.fixture
def connect(stack):
    return lambda url, **more: stack.enter_context(rs.connect(url, **{"insecure": True} | more))


@pytest.fixture
def http(stack):
    return lambda url, **more: stack.enter_context(
        httpx.Client(base_url=url, trust_env=False, timeout=60, **more)
    )


@pytest.fixture
def command(stack, tmp_path):
    """Starts `ringsmith serve` on a free port. Its log goes to `tmp_path / "log"`."""

    def command(*arguments, **environment):
        process = subprocess.Popen(
            [sys.executable, "-m", "ringsmith", "serve", *map(str, arguments), "--port", "0"],
            cwd=tmp_path,
            env=os.environ | environment,
            stdout=subprocess.PIPE,
            stderr=stack.enter_context((tmp_path / "log").open("w")),
            text=True,
            # A job in the background inherits a SIGINT that is ignored.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        stack.enter_context(process)
        stack.callback(process.kill)
        url = re.search(r"https?://\S+", process.stdout.readline())
        assert url, (tmp_path / "log").read_text()
        return process, url[0]

    return command


@pytest.fixture(scope="session")
def saved(program, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "scores"
    program.save(path)
    return path


@pytest.fixture
def begin(stack):
    """Sends a request's head and the start of its body, on a socket of its own.

    If there is a start, it first waits until the server asks for the body.
    """

    def begin(url, line, length, start=b"", token=None):
        address = httpx.URL(url)
        link = stack.enter_context(socket.create_connection((address.host, address.port), 60))
        head = f"{line} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n"
        head += f"Authorization: Bearer {token}\r\n" if token else ""
        link.sendall(f"{head}Expect: 100-continue\r\n\r\n".encode())
        if start:
            assert link.recv(99) == b"HTTP/1.1 100 Continue\r\n\r\n"
            link.sendall(start)
        return link

    return begin
