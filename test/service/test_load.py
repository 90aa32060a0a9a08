"""Many clients at once, and large requests. Run with `-s` to see the figures."""

import collections
import hashlib
import os
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPResponse
from pathlib import Path

import numpy as np
import pytest

import ringsmith as rs

REQUESTS, CLIENTS, ROOM, TOKEN = 1000, 8, 3, "sesame"
# How many requests are under way at once.
THREADS = int(os.environ.get("RINGSMITH_TEST_THREADS", 24))
WEIGHTS = np.array([[3, -1], [2, 5], [-4, 1], [1, 1]])


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """At full security, so that a key or a request that stayed in memory would show."""
    circuit = rs.circuit(x=rs.integer(-9, 9, shape=(None, 4)))(lambda x: (x * x) @ WEIGHTS)
    path = tmp_path_factory.mktemp("saved") / "model"
    circuit.compile(rows=100).save(path)
    return path


def mebibytes(process, field):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(rf"{field}:\s*(\d+) kB", status)[1]) / 1024


def scratch_files(process):
    return sum("(deleted)" in str(fd.resolve()) for fd in Path(f"/proc/{process.pid}/fd").iterdir())


def check(served, seed, rows):
    x = np.random.default_rng(seed).integers(-9, 10, (rows, 4))
    assert np.array_equal(served.run(x=x), (x * x) @ WEIGHTS)


def test_eight_clients_share_three_slots_while_another_errs(
    model, target, command, connect, http, begin, tmp_path
):
    memory = ROOM * rs.load_program(model).report()["peak_bytes"]
    process, url = command(model, "--memory", memory, "--target", target, RINGSMITH_TOKEN=TOKEN)
    clients = [connect(url, token=TOKEN, insecure=False) for _ in range(CLIENTS)]
    raw, done = http(url, headers={"Authorization": f"Bearer {TOKEN}"}), threading.Event()
    assert raw.get("/limits").json()["keys"] == ROOM

    def blunder():
        """Each mistake is made under the name of a key that is in use."""
        owner, other = clients[:2]
        key = owner.keys.evaluation.to_bytes()
        path = f"/keys/{hashlib.sha256(key).hexdigest()}"
        good, foreign = (
            c.client.encrypt(c.keys.secret, x=np.ones((1, 4))).to_bytes() for c in (owner, other)
        )
        damaged = good[:-999] + bytes(9) + good[-990:]

        def post(data, **more):
            return raw.post(f"{path}/evaluate?with_key=1", content=key + data, **more).status_code

        statuses = collections.Counter()
        while not done.wait(0.2) or not statuses:
            begin(url, f"PUT {path}", len(key), key[: len(key) // 2], TOKEN).close()
            with HTTPResponse(link := begin(url, f"PUT {path}", 2**40, token=TOKEN)) as oversized:
                oversized.begin()
            link.close()
            statuses.update(
                {
                    "cut off": post(good[:-999]),
                    "damaged": post(damaged),
                    "foreign key": post(foreign),
                    "wrong token": post(good, headers={"Authorization": "Bearer guess"}),
                    "oversized": oversized.status,
                }.items()
            )
        return statuses

    def request(number):
        check(clients[number % CLIENTS], number, 1 + number % 100)
        return mebibytes(process, "VmRSS")

    start = time.perf_counter()
    with ThreadPoolExecutor(THREADS + 1) as pool:
        blunders = pool.submit(blunder)
        try:
            resident = np.array(list(pool.map(request, range(REQUESTS))))
        finally:
            done.set()
    statuses, seconds = blunders.result(), time.perf_counter() - start
    assert dict(statuses.keys()) == {
        "cut off": 400,
        "damaged": 400,
        "foreign key": 422,
        "wrong token": 401,
        "oversized": 413,
    }
    assert len(statuses) == 5

    log = (tmp_path / "log").read_text()
    evicted, quarters = log.count("evaluate 404"), [max(q) for q in np.array_split(resident, 4)]
    print(f"\n{REQUESTS} requests in {seconds:.0f} s, {evicted} of them for an evicted key")
    print(f"refused: {dict(statuses)}\nmost MiB in each quarter: {np.round(quarters)}")
    assert evicted >= CLIENTS - ROOM
    assert "Traceback" not in log
    # Keeping each request, or each key that was loaded, would take several times this.
    assert quarters[-1] < quarters[1] + 16
    assert scratch_files(process) <= ROOM + 1


def test_a_large_request_passes_through_in_little_memory(model, command, connect):
    process, url = command(model, "--target", "cpu", "--row-limit", "1e6")
    served = connect(url)
    check(served, 0, 1)
    before = mebibytes(process, "VmHWM")
    check(served, 1, 200_000)
    sent = len(served.client.encrypt(served.keys.secret, x=np.ones((20_000, 4))).to_bytes()) * 10
    grown = mebibytes(process, "VmHWM") - before
    print(f"\n{sent / 2**20:.0f} MiB sent; the server's peak grew by {grown:.0f} MiB")
    assert grown < sent / 2**20 / 3
