import hashlib
import json
import os
import pickle
import resource
import signal
import struct
import subprocess
import sys

import numpy as np
import pytest

import ringsmith as rs


@pytest.fixture
def documents(program, keys, inputs):
    values = inputs(20)
    request = program.client.encrypt(keys.secret, x=values["x"], y=values["y"])
    results = program.evaluate(keys.evaluation, request, w=values["w"])
    return [keys.secret, keys.public, keys.evaluation, request, results]


def test_files_bytes_and_pickles_agree(documents, tmp_path):
    for document in documents:
        document.save(tmp_path / "file")
        data = document.to_bytes()
        assert (tmp_path / "file").read_bytes() == data
        for copy in rs.load(tmp_path / "file"), rs.load(data), pickle.loads(pickle.dumps(document)):
            assert type(copy) is type(document)
            assert copy.to_bytes() == data
        assert "insecure" in repr(document)
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_the_preamble_is_as_documented(documents):
    for kind, document in enumerate(documents):
        data = document.to_bytes()
        assert struct.unpack_from("<8sII", data) == (b"\x89RSMITH\n", 2, kind)
        length = struct.unpack_from("<QQQ", data, 64)[2]
        text = json.dumps(json.loads(data[88:][:length])["parameters"], separators=(",", ":"))
        assert data[32:64] == hashlib.blake2b(text.encode(), digest_size=32).digest()


def test_any_damage_is_a_format_error(documents):
    for data in (document.to_bytes() for document in documents):
        for at in range(0, len(data), 7):
            for damaged in data[:at], data[:at] + bytes([data[at] ^ 0x10]) + data[at + 1 :]:
                with pytest.raises(rs.FormatError):
                    rs.load(damaged)


def test_foreign_files_are_refused(keys, tmp_path):
    with pytest.raises(rs.FormatError, match="not a Ringsmith key or ciphertext"):
        rs.load(pickle.dumps(keys.public))
    with pytest.raises(rs.FormatError, match="invalid manifest"):
        rs.Client(keys.secret.to_bytes())
    for read in rs.load, rs.Client:
        for path, cause in (tmp_path / "absent", "No such file"), (tmp_path, "Is a directory"):
            with pytest.raises(rs.ResourceError, match=cause):
                read(path)


def test_the_secret_key_encrypts_at_half_the_size(program, keys, inputs):
    x = inputs(5000)["x"]
    small, large = (program.client.encrypt(key, x=x) for key in (keys.secret, keys.public))
    assert len(small.to_bytes()) < 0.6 * len(large.to_bytes())


def test_only_its_owner_can_read_a_secret_key(keys, tmp_path):
    path = tmp_path / "secret.key"
    path.touch(0o644)
    keys.secret.save(path)
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_link_is_followed(keys, tmp_path):
    (tmp_path / "real").touch()
    (tmp_path / "link").symlink_to("real")
    keys.public.save(tmp_path / "link")
    assert (tmp_path / "real").read_bytes() == keys.public.to_bytes()


def test_a_failed_save_keeps_the_older_file(keys, tmp_path):
    with pytest.raises(rs.ResourceError, match="cannot write .*No such file"):
        keys.public.save(tmp_path / "absent" / "key")
    path = tmp_path / "key"
    path.write_text("older")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(rs.ResourceError, match="too large"):
            keys.public.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert path.read_text() == "older"
    assert list(tmp_path.iterdir()) == [path]


def test_a_killed_save_keeps_the_older_file(documents, tmp_path):
    documents[-1].save(tmp_path / "results")
    (tmp_path / "target").write_text("older")
    script = """
import os, signal
from ringsmith import _streaming

def pieces():
    yield next(_streaming.read_pieces("results"))
    os.kill(os.getpid(), signal.SIGKILL)

_streaming.write_pieces("target", pieces())
"""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    child = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment)
    assert child.returncode == -signal.SIGKILL
    assert (tmp_path / "target").read_text() == "older"


def test_a_forked_child_draws_its_own_randomness(program, keys, tmp_path):
    def encrypt():
        return program.client.encrypt(keys.secret, y=np.zeros(2))

    encrypt()
    if (child := os.fork()) == 0:
        try:
            encrypt().save(tmp_path / "child")
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    assert (tmp_path / "child").read_bytes() != encrypt().to_bytes()
