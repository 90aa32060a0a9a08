import contextlib
import json
import pickle
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from anyio.to_thread import current_default_thread_limiter
from starlette.applications import Starlette
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount

import ringsmith as rs
from ringsmith._service import app, body, link, remote

FORMAT1 = Path(__file__).parents[1] / "client" / "format1"
TOY = {"target": "cpu", "insecure": True, "parameters": rs.Parameters(ring_degree=128)}


class Watched:
    """Notes the requests to an application. `instead` answers for its evaluations, if it is set."""

    def __init__(self, application):
        self.application, self.instead, self.seen, self.connections = application, None, [], set()

    async def __call__(self, scope, receive, send):
        with_key = " with key" if b"with_key=1" in scope["query_string"] else ""
        self.seen.append(scope["method"] + with_key)
        self.connections.add(scope["client"])
        replaced = self.instead and scope["method"] == "POST"
        await (self.instead if replaced else self.application)(scope, receive, send)


@pytest.fixture
def check(draw):
    random = np.random.default_rng(0)

    def check(served, rows=5):
        values, expected = draw(random, rows)
        assert np.array_equal(served.run(**values), expected)

    return check


def test_one_upload_and_one_connection_serve_every_request(program, host, connect, check):
    server = Watched(rs.asgi(program))
    served = connect(host(server))
    for rows in 0, 1, 64, 1000, 30_000:
        check(served, rows)
    assert server.seen.count("PUT") == 1
    assert server.seen.count("POST") == 5
    assert len(server.connections) == 1


def test_others_are_read_and_answered_while_a_request_computes(
    program, host, connect, check, monkeypatch
):
    service, evaluate, end = rs.asgi(program), app.evaluate_files, body.Body.end
    computing, may_end, bodies = threading.Event(), threading.Event(), threading.Semaphore(0)

    async def with_one_shared_thread(scope, receive, send):
        current_default_thread_limiter().total_tokens = 1
        await service(scope, receive, send)

    def hold_the_first(*arguments):
        if not computing.is_set():
            computing.set()
            assert may_end.wait(60)
        evaluate(*arguments)

    async def note(self):
        await end(self)
        bodies.release()

    url = host(with_one_shared_thread)
    busy, other = connect(url), connect(url, timeout=30)
    monkeypatch.setattr(app, "evaluate_files", hold_the_first)
    monkeypatch.setattr(app, "PIECE_BYTES", 2**10)
    monkeypatch.setattr(body.Body, "end", note)
    with ThreadPoolExecutor(2) as pool:
        try:
            first = pool.submit(check, busy)
            assert computing.wait(30)
            second = pool.submit(check, busy)
            assert bodies.acquire(timeout=30) and bodies.acquire(timeout=30)
            check(other)
            assert not first.done()
        finally:
            may_end.set()
    first.result(), second.result()


def test_reals_at_full_security_with_two_clients(target, host, connect):
    weights, x = np.cos(np.arange(12)).reshape(4, 3), np.linspace(0, 1, 4)
    circuit = rs.circuit(x=rs.real(0, 1, shape=4))(lambda x: {"y": x @ weights, "z": x * x})
    url = host(rs.asgi(circuit.compile(target=target)))
    for served in [connect(url, insecure=False), connect(url, insecure=False)] * 2:
        found = served.run(x=x)
        np.testing.assert_allclose(found["y"], x @ weights, rtol=0, atol=1e-3)
        np.testing.assert_allclose(found["z"], x * x, rtol=0, atol=1e-3)


def test_it_mounts_under_a_prefix(program, host, connect, check):
    url = host(Starlette(routes=[Mount("/models/scores", rs.asgi(program, token="sesame"))]))
    check(connect(f"{url}/models/scores", token="sesame"))
    check(connect(f"{url}/models/scores/", token="sesame"))
    with pytest.raises(rs.ServiceError, match="404 Not Found.*check the URL"):
        connect(url)
    for token, message in (None, "needs a bearer token"), ("guess", "token is wrong"):
        with pytest.raises(rs.ServiceError, match=message) as caught:
            connect(f"{url}/models/scores", token=token)
        assert caught.value.status == 401


def test_evaluate_takes_what_the_program_does(program, host, connect, draw):
    served = connect(host(rs.asgi(program)))
    values, _ = draw(np.random.default_rng(0), 200)
    x = served.client.encrypt(served.keys.public, x=values.pop("x"))
    y = served.client.encrypt(served.keys.secret, y=values.pop("y"))
    expected = program.evaluate(served.keys.evaluation, x, y, **values)
    assert served.evaluate(y, x, **values).to_bytes() == expected.to_bytes()
    with pytest.raises(rs.InputError, match="server refuses: no ciphertext holds the input 'y'"):
        served.evaluate(x, **values)
    foreign = served.client.encrypt(served.client.keygen().public, y=[1, 2])
    with pytest.raises(rs.KeyMismatchError, match="does not go with"):
        served.evaluate(x, foreign, **values)


def test_mistakes_send_nothing(program, host, connect, draw):
    server = Watched(rs.asgi(program, row_limit=10))
    served = connect(host(server))
    values, _ = draw(np.random.default_rng(0), 10)
    x = served.client.encrypt(served.keys.public, x=values["x"])
    server.seen.clear()
    for mistake, message in [
        (lambda: served.run(**values | {"y": [0, 10]}), r"y\[1\] is outside"),
        (lambda: served.run(**values | {"b": -1}), "b is outside"),
        (lambda: served.run(**values, z=1), "no input 'z'"),
        (lambda: served.run(**draw(np.random.default_rng(0), 11)[0]), "at most 10 rows"),
        (lambda: served.evaluate(x, y=[1, 2]), "y is secret"),
        (lambda: served.evaluate(served.keys.secret), "expected Ciphertext"),
        (lambda: served.evaluate(), "pass the ciphertexts"),
    ]:
        with pytest.raises(rs.InputError, match=message):
            mistake()
    assert server.seen == []


def test_the_key_that_was_idle_longest_is_evicted_and_sent_again(
    program, host, connect, check, monkeypatch
):
    server = Watched(rs.asgi(program, max_keys=2))
    url = host(server)
    first, second = connect(url), connect(url)
    check(first)
    third = connect(url)
    server.seen.clear()
    for served in first, third, second, second:
        check(served)
    assert server.seen == ["POST", "POST", "POST", "POST with key", "POST"]
    # A large request is not sent in vain.
    monkeypatch.setattr(remote, "_WORTH_ASKING_BYTES", 0)
    server.seen.clear()
    check(first)
    assert server.seen == ["GET", "POST with key"]


def test_keys_are_reused_and_a_manifest_is_pinned(program, host, connect, check, tmp_path):
    server = Watched(rs.asgi(program))
    url = host(server)
    keys = connect(url).keys
    for name in "secret", "public", "evaluation":
        getattr(keys, name).save(tmp_path / f"{name}.key")
    respelled = json.dumps(json.loads(program.client._manifest.text)).encode()
    check(connect(url, keys=keys, manifest=respelled))
    check(connect(url, keys=tmp_path))
    assert server.seen.count("PUT") == 1
    with pytest.raises(rs.FormatError, match="not the one that was pinned"):
        connect(url, manifest=FORMAT1 / "dot" / "manifest.json")
    with pytest.raises(rs.KeyMismatchError, match="other parameters"):
        connect(url, keys=FORMAT1 / "dot")
    with pytest.raises(rs.InputError, match="must be a KeySet"):
        connect(url, keys=keys.secret)
    with pytest.raises(rs.FormatError, match="insecure=True"):
        connect(url, insecure=False)


def test_old_keys_serve_a_new_program_that_needs_fewer(host, connect, tmp_path):
    declared, x = rs.circuit(x=rs.real(0, 1, shape=64)), np.linspace(0, 1, 64)
    old = declared(lambda x: (x * x).sum()).compile(**TOY)
    (tmp_path / "old.json").write_bytes(old.client._manifest.text)
    new = declared(lambda x: x * x).compile(manifest=tmp_path / "old.json", insecure=True)
    server = Watched(rs.asgi(old))
    url = host(server)
    earlier = connect(url)
    server.application = rs.asgi(new)
    with pytest.raises(rs.ServiceError, match="another manifest"):
        earlier.run(x=x)
    later = connect(url, keys=earlier.keys)
    np.testing.assert_allclose(later.run(x=x), x * x, rtol=0, atol=1e-3)
    server.application = rs.asgi(old)
    with pytest.raises(rs.KeyMismatchError, match="lacks a key"):
        connect(url, keys=new.client.keygen())


def test_a_program_and_keys_of_the_first_release(host, connect):
    program = pickle.loads((FORMAT1 / "dot" / "program.pickle").read_bytes())
    served = connect(host(rs.asgi(program)), keys=FORMAT1 / "dot")
    assert served.run(x=np.arange(50)) == sum(n * n for n in range(50))


def test_the_server_sees_the_same_whether_or_not_decryption_fails(host, connect):
    circuit = rs.circuit(x=rs.real(-9, 9, shape=(None, 1)))(
        lambda x: rs.sigmoid(rs.assume(x, -2, 2))
    )
    server = Watched(rs.asgi(circuit.compile(**TOY)))
    served = connect(host(server))
    server.seen.clear()
    served.run(x=[[1]])
    with pytest.raises(rs.DecryptionError):
        served.run(x=[[8]])
    served.run(x=[[1]])
    assert server.seen == ["POST"] * 3
    assert len(server.connections) == 1


def test_wrong_answers_are_errors(program, host, connect, check, draw):
    server = Watched(rs.asgi(program))
    served = connect(host(server))
    values, _ = draw(np.random.default_rng(0), 4)
    request = served.client.encrypt(served.keys.secret, x=values.pop("x"), y=values.pop("y"))
    four_rows = served.evaluate(request, **values).to_bytes()
    loud = {"error": "bad_input", "message": "\x1b[2Jno"}
    for server.instead, error, message in [
        (Response(four_rows), rs.FormatError, "answered 5 rows with 4"),
        (Response(four_rows[:-1]), rs.FormatError, "cut short"),
        (Response(served.keys.public.to_bytes()), rs.FormatError, "no ciphertext"),
        (Response(bytes(2**22)), rs.ServiceError, "bytes it may have"),
        (Response("<h1>Down</h1>", 502), rs.ServiceError, "502 Bad Gateway"),
        (JSONResponse({"error": "DecryptionError"}, 400), rs.ServiceError, "400"),
        (JSONResponse(loud, 422), rs.InputError, r"refuses: \?\[2Jno"),
    ]:
        with pytest.raises(error, match=message):
            check(served)
    server.instead = None
    check(served)


def test_a_dropped_connection_gets_one_more_try(program, host, connect, check):
    async def drop(scope, receive, send):
        server.instead = drop if always else None
        await send({"type": "http.response.start", "status": 200})

    server = Watched(rs.asgi(program))
    served = connect(host(server))
    server.instead, always = drop, False
    check(served)
    server.instead, always = drop, True
    with pytest.raises(rs.ServiceError, match="cannot reach"):
        check(served)
    served.close()
    with pytest.raises(rs.ServiceError, match="has been closed"):
        check(served)


def test_a_server_that_is_absent_or_silent(connect):
    with contextlib.closing(socket.socket()) as port:
        port.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{port.getsockname()[1]}"
        with pytest.raises(rs.ServiceError, match="cannot reach.*refused"):
            connect(url)
        port.listen()
        with pytest.raises(rs.ServiceError, match="did not answer in time"):
            connect(url, timeout=0.1)


@pytest.mark.parametrize("url", ["localhost:8000", "", "http://localhost:port", 8000])
def test_a_bad_url(url, monkeypatch):
    monkeypatch.delattr(link.Link, "exchange")
    with pytest.raises(rs.InputError, match="must be like"):
        rs.connect(url)


def test_plain_http_beyond_loopback_warns_before_it_connects(monkeypatch):
    monkeypatch.delattr(link.Link, "exchange")
    with pytest.warns(UserWarning, match="can read a token"), pytest.raises(AttributeError):
        rs.connect("http://models.invalid")


@pytest.mark.parametrize("progress", [True, False, None])
def test_progress(program, host, connect, check, capsys, monkeypatch, progress):
    monkeypatch.setattr(link, "_QUIET_SECONDS", 0)
    check(connect(host(rs.asgi(program)), progress=progress))
    assert ("sending" in capsys.readouterr().err) == bool(progress)


def test_without_the_extra_the_rest_imports_and_the_error_names_it():
    script = """
import sys
sys.modules.update(dict.fromkeys(["anyio", "httpx", "starlette", "uvicorn"]))
import ringsmith as rs, ringsmith._cli
for call in rs.connect, rs.asgi:
    try:
        call("")
    except rs.ResourceError as error:
        print(error, file=sys.stderr)
sys.exit(ringsmith._cli.main(["serve", "program"]))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("pip install 'ringsmith[serve]'")) == (1, 3)
