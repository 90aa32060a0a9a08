"""The routes as docs/deployment.md gives them, through plain HTTP."""

import hashlib
import io
import json
import re
import struct
import tempfile
from http.client import HTTPResponse
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import ringsmith as rs
from ringsmith._service import body, protocol

ROWS = 300


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def npy(*arrays):
    stream = io.BytesIO()
    for array in arrays:
        np.save(stream, array)
    return stream.getvalue()


@pytest.fixture
def user(program, draw, host, http):
    """A server with room for one key, which is there, and the parts of a good request."""
    keys = program.client.keygen()
    values, expected = draw(np.random.default_rng(0), ROWS)
    url = host(rs.asgi(program, max_keys=1, row_limit=ROWS))
    user = SimpleNamespace(url=url, http=http(url), keys=keys, key=keys.evaluation.to_bytes())
    user.secret = program.client.encrypt(keys.public, x=values["x"], y=values["y"]).to_bytes()
    user.values, user.public = values, npy(values["w"], values["b"])
    user.path = f"/keys/{sha256(user.key)}"
    user.post = lambda data, **query: user.http.post(
        f"{user.path}/evaluate", content=data, params=query
    )

    def check(answer):
        assert answer.status_code == 200, answer.text
        assert np.array_equal(
            program.client.decrypt(keys.secret, rs.load(answer.content)), expected
        )

    user.check = check
    assert user.http.put(user.path, content=user.key).status_code == 204
    yield user
    # Whatever the test has sent, it has cost the user nothing.
    check(user.post(user.secret + user.public))


def assert_refused(answer, status, code, message):
    assert (answer.status_code, answer.json()["error"]) == (status, code), answer.text
    assert re.search(message, answer.json()["message"]), answer.text


def answer_on(link):
    with HTTPResponse(link) as answer:
        answer.begin()
        return answer.status, json.load(answer)["error"]


def test_what_the_server_tells(user, program):
    assert user.http.get("/health").json() == {"status": "ok"}
    assert user.http.get("/manifest").content == program.client._manifest.text
    limits = user.http.get("/limits").json()
    assert (limits["rows"], limits["keys"], limits["ciphertexts"]) == (ROWS, 1, 256)
    assert limits["public_inputs"] == ["w", "b"]
    assert len(user.key) < limits["key_bytes"] < 2 * len(user.key) + 2**13
    size = len(user.secret + user.public)
    assert size < limits["request_bytes"] < size + 2**15
    assert user.http.get(user.path).status_code == 204
    assert_refused(user.http.get(f"/keys/{'0' * 64}"), 404, "unknown_key", "upload it")
    assert_refused(user.http.get("/keys/mine"), 400, "bad_request", "SHA-256")
    assert_refused(user.http.get("/nothing"), 404, "no_route", "no such path")
    assert_refused(user.http.delete(user.path), 405, "no_route", "no such path")


def test_several_ciphertexts_in_any_order(user, program):
    x = program.client.encrypt(user.keys.secret, x=user.values["x"]).to_bytes()
    y = program.client.encrypt(user.keys.public, y=user.values["y"]).to_bytes()
    user.check(user.post(x + y + user.public, ciphertexts=2))
    user.check(user.post(y + x + user.public, ciphertexts=2))
    assert_refused(user.post(x + user.public), 422, "bad_input", "no ciphertext holds.*'y'")
    assert_refused(user.post(y + x + user.public), 413, "too_large", "ciphertexts=")
    assert_refused(user.post(x, ciphertexts=257), 413, "too_large", "256")


def test_a_body_may_come_in_pieces_of_any_size(user):
    data = user.key + user.secret + user.public
    user.check(user.post((data[at : at + 61] for at in range(0, len(data), 61)), with_key=1))


def test_public_inputs_may_have_any_numeric_layout(user):
    w = user.values["w"].astype(">f4", order="F")
    user.check(user.post(user.secret + npy(w, np.uint8(user.values["b"]))))


def test_bad_public_inputs(user):
    w, b = user.values["w"], user.values["b"]
    vast = npy(w).replace(b"(300, 2), }" + b" " * 9, b"(300000000000, 2), }")
    for public, status, code, message in [
        (b"", 400, "damaged", "w is missing"),
        (npy(w), 400, "damaged", "b is missing"),
        (user.public[:-1], 400, "damaged", "b is missing, or no whole"),
        (user.public + b"\n", 400, "damaged", "goes on"),
        (npy(w.astype(object), b), 400, "damaged", "of numbers"),
        (vast, 400, "damaged", "no whole"),
        (npy(b, w), 422, "bad_input", "w has shape"),
        (npy(w, 100), 422, "bad_input", "b is outside"),
        (npy(w[1:], b), 422, "bad_input", "equally many rows"),
        (npy(np.vstack([w, w[:1]]), b), 413, "too_large", "at most 300 rows"),
    ]:
        assert_refused(user.post(user.secret + public), status, code, message)


def test_a_bit_flipped_anywhere_is_refused(user):
    data = user.secret + user.public
    for place in [*range(100), *range(100, len(data), len(data) // 150), *range(-60, 0)]:
        damaged = bytearray(data)
        damaged[place] ^= 1 << place % 8
        answer = user.post(bytes(damaged), public=sha256(user.public))
        assert answer.status_code in (400, 413, 422), (place, answer.text)
        assert "/proc" not in answer.text


def test_a_body_cut_anywhere_is_refused(user):
    for end in [0, 1, 64, 88, *range(100, len(user.secret), len(user.secret) // 20)]:
        assert_refused(user.post(user.secret[:end]), 400, "damaged", "cut short")
    assert_refused(user.http.put(user.path, content=user.key[:-1]), 400, "damaged", "cut short")


def test_an_upload_that_stalls_or_leaves_keeps_nobody_out(user, begin, monkeypatch):
    monkeypatch.setattr(body, "STALL_SECONDS", 1)
    stalled = begin(user.url, f"POST {user.path}/evaluate", len(user.secret), user.secret[:999])
    begin(user.url, f"PUT {user.path}", len(user.key), user.key[:999]).close()
    user.check(user.post(user.secret + user.public))
    assert answer_on(stalled) == (408, "stalled")
    monkeypatch.undo()


def test_a_key_that_loses_its_slot_during_a_request_still_serves_it(user, program, begin):
    data = user.secret + user.public
    slow = begin(user.url, f"POST {user.path}/evaluate", len(data), data[:999])
    other = program.client.keygen().evaluation.to_bytes()
    assert user.http.put(f"/keys/{sha256(other)}", content=other).status_code == 204
    slow.sendall(data[999:])
    with HTTPResponse(slow) as answer:
        answer.begin()
        user.check(SimpleNamespace(status_code=answer.status, content=answer.read(), text=""))
    assert user.http.get(f"/keys/{sha256(other)}").status_code == 404


def test_an_oversized_body_is_refused_before_any_of_it_is_sent(user, begin):
    limits = user.http.get("/limits").json()
    for line, limit in [
        (f"POST {user.path}/evaluate", limits["request_bytes"]),
        (f"PUT {user.path}", limits["key_bytes"]),
    ]:
        assert answer_on(begin(user.url, line, limit + 1)) == (413, "too_large")


def test_a_body_of_no_stated_length_is_held_to_the_limit(user):
    header_end = 88 + struct.unpack_from("<Q", user.secret, 80)[0] + 16
    endless = [user.secret[:header_end], struct.pack("<QQQ", 1, 0, 2**40), *[bytes(2**16)] * 20]
    assert_refused(user.post(iter(endless)), 413, "too_large", "bytes that are allowed")


def test_one_row_too_many_is_refused_also_in_two_files(user, program):
    def rows(count):
        return program.client.encrypt(user.keys.secret, x=np.ones((count, 2))).to_bytes()

    assert_refused(user.post(rows(ROWS + 1)), 413, "too_large", "at most 300 rows")
    assert_refused(user.post(rows(ROWS) + rows(1), ciphertexts=2), 413, "too_large", "300 rows")


def test_no_key_replaces_or_evicts_another_unless_it_is_good(user, program):
    def put(data):
        return user.http.put(f"/keys/{sha256(data)}", content=data)

    other = program.client.keygen().evaluation.to_bytes()
    assert_refused(user.http.put(user.path, content=other), 400, "damaged", "SHA-256")
    assert_refused(user.post(other + user.secret, with_key=1), 400, "damaged", "SHA-256")
    damaged = other[:-99] + bytes(9) + other[-90:]
    assert_refused(put(damaged), 400, "damaged", "the key: it is damaged")
    assert user.http.get(f"/keys/{sha256(damaged)}").status_code == 404
    foreign = (Path(__file__).parents[1] / "client/format2/ckks/evaluation.key").read_bytes()
    assert_refused(put(foreign), 422, "key_mismatch", "other parameters")
    assert_refused(put(user.keys.secret.to_bytes()), 422, "key_mismatch", "stay with its owner")
    assert_refused(put(user.keys.public.to_bytes()), 422, "key_mismatch", "another kind")
    assert_refused(put(b"<html>" * 20), 400, "damaged", "no file of Ringsmith's")


def test_a_ciphertext_under_a_foreign_key(user, program):
    x, y = user.values["x"], user.values["y"]
    foreign = program.client.encrypt(program.client.keygen().secret, x=x, y=y).to_bytes()
    assert_refused(user.post(foreign + user.public), 422, "key_mismatch", "does not go with")


def test_parameters(user, program):
    data = user.secret + user.public
    user.check(user.post(data, manifest=sha256(program.client._manifest.text), with_key=0))
    assert_refused(user.post(data, manifest="0" * 64), 409, "other_program", "another manifest")
    assert_refused(user.post(data, ciphertexts=0), 400, "bad_request", "ciphertexts must")
    assert_refused(user.post(data, rows=1), 400, "bad_request", "only parameters")


def test_a_full_disk_fails_that_request_alone(user, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(tempfile, "TemporaryFile", lambda **_: Path("/dev/full").open("w+b"))  # noqa: SIM115
        assert_refused(user.post(user.secret), 503, "out_of_resources", "No space left")


def test_every_route_but_health_needs_the_token(program, host, http, monkeypatch):
    monkeypatch.setenv("RINGSMITH_TOKEN", "sesame")
    client, key = http(host(rs.asgi(program))), f"/keys/{'0' * 64}"
    assert client.get("/health").status_code == 200
    routes = [("GET", "/manifest"), ("GET", "/limits"), ("GET", key), ("PUT", key)]
    for method, path in [*routes, ("POST", f"{key}/evaluate")]:
        for value in b"", b"Bearer", b"Bearer sesam", b"Bearer s\xe9same", b"Basic sesame":
            answer = client.request(method, path, headers={"Authorization": value})
            assert_refused(answer, 401, "unauthorized", "token")
            assert answer.headers["WWW-Authenticate"] == "Bearer"
    assert client.get("/limits", headers={"Authorization": "bearer sesame"}).status_code == 200


def test_the_budget_sets_the_number_of_keys(program, host, http):
    each = program.report()["peak_bytes"]
    assert http(host(rs.asgi(program, memory=3.9 * each))).get("/limits").json()["keys"] == 3
    with pytest.raises(rs.ResourceError, match=f"holds no key: each takes {each:,}"):
        rs.asgi(program, memory=each - 1)


@pytest.mark.parametrize(
    "options",
    [{"token": ""}, {"token": "a b"}, {"memory": "1G"}, {"max_keys": 0}, {"row_limit": 1.5}],
    ids=str,
)
def test_bad_options(program, options):
    with pytest.raises(rs.InputError, match=next(iter(options))):
        rs.asgi(program, **options)


def test_the_manual_has_every_route_and_refusal(program):
    manual = (Path(__file__).parents[2] / "docs" / "deployment.md").read_text()
    for route in rs.asgi(program).routes:
        assert f"`{min(route.methods)} {route.path}`" in manual
    for code, (status, _) in protocol.REFUSALS.items():
        assert f"| {status} | `{code}` |" in manual
