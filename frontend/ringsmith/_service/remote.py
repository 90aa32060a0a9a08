"""`rs.connect`: a program on a server, with the keys on this side."""

import contextlib
import io
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .._extras import require
from .._inputs import Values
from .._streaming import rows
from ..client import _MANIFEST_BYTES, Ciphertext, Client, KeySet, load
from ..errors import FormatError, InputError, ServiceError
from .protocol import Kind, Refusal, largest_file, needed_keys, sha256, too_many_rows

if TYPE_CHECKING:
    import ssl

    from .link import Link

# Before it sends more than this, the client asks whether its key is still there.
_WORTH_ASKING_BYTES = 2**23


@contextlib.contextmanager
def _raising_refusals() -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise refusal.error() from None


def _npy_files(arrays: Mapping[str, Values]) -> bytes:
    stream = io.BytesIO()
    for array in arrays.values():
        np.save(stream, array, allow_pickle=False)
    return stream.getvalue()


def _key_set(keys: KeySet | str | os.PathLike[str]) -> KeySet:
    if isinstance(keys, str | os.PathLike):
        return KeySet(*(load(Path(keys, f"{n}.key")) for n in ("secret", "public", "evaluation")))
    if not isinstance(keys, KeySet):
        raise InputError(f"keys must be a KeySet or keygen's folder, not {type(keys).__name__}")
    return keys


class Remote:
    """What `rs.connect` returns. Threads may share it.

    An exchange is over before its results are decrypted, and nothing is sent or closed because of
    what they hold. So it never shows the server that a decryption failed.
    """

    client: Client
    """Encrypts and decrypts for the server's program."""
    keys: KeySet

    def __init__(self, link: "Link", client: Client, keys: KeySet, manifest_hash: str) -> None:
        self._link, self.client, self.keys = link, client, keys
        self._manifest_hash = manifest_hash
        try:
            self._row_limit = int(json.loads(link.exchange("GET", "limits"))["rows"])
        except (KeyError, TypeError, ValueError):
            raise ServiceError(f"{link.url} does not state its limits") from None
        self._key = needed_keys(client, keys.evaluation)
        upload = self._key.to_bytes()
        self._path = f"keys/{sha256(upload)}"
        if not self._key_is_there():
            link.exchange("PUT", self._path, [upload])

    def run(self, /, **inputs: object) -> Any:
        """Encrypts the secret inputs, has the server evaluate, and decrypts."""
        ports = self.client._manifest.public_inputs
        public = {port.name: inputs.pop(port.name) for port in ports if port.name in inputs}
        arrays = self.client._check(inputs)
        count = self.client._manifest.arguments(arrays)[1]
        if count > self._row_limit:
            raise too_many_rows(self._row_limit).error()
        results = self.evaluate(self.client._encrypt(self.keys.secret, arrays), **public)
        if count >= 0 and rows(results) not in (None, count):
            raise FormatError(f"the server answered {count} rows with {rows(results)}")
        return self.client.decrypt(self.keys.secret, results)

    def evaluate(self, /, *ciphertexts: Ciphertext, **public_inputs: object) -> Ciphertext:
        """Does on the server what `Program.evaluate` does, under the evaluation key of `keys`."""
        manifest = self.client._manifest
        if not ciphertexts:
            raise InputError("pass the ciphertexts that hold the secret inputs")
        counts = [rows(ciphertext) or 0 for ciphertext in ciphertexts]
        arrays = manifest.check_public(public_inputs)
        public = _npy_files(arrays)
        query: dict[str, str | int] = {
            "ciphertexts": len(ciphertexts),
            "manifest": self._manifest_hash,
            "public": sha256(public),
        }
        # Each ciphertext may end in a chunk that is partly filled.
        most_rows = sum(count + (manifest.chunk_rows or 0) for count in counts)
        most_rows = max(most_rows, manifest.arguments(arrays)[1])
        limit = largest_file(self.client, Kind.RESULTS, most_rows)
        with _raising_refusals():
            answer = self._post([*(c.to_bytes() for c in ciphertexts), public], query, limit)
        results = load(answer)
        if not isinstance(results, Ciphertext):
            raise FormatError("the server's answer is no ciphertext")
        return results

    def _post(self, parts: Sequence[bytes], query: dict[str, str | int], limit: int) -> bytearray:
        path = f"{self._path}/evaluate"
        if sum(map(len, parts)) < _WORTH_ASKING_BYTES or self._key_is_there():
            with _unless_key_is_unknown():
                return self._link.exchange("POST", path, parts, query, limit=limit)
        # In the same request, so that no other client's key can evict it before it is used.
        parts = [self._key.to_bytes(), *parts]
        return self._link.exchange("POST", path, parts, query | {"with_key": 1}, limit=limit)

    def _key_is_there(self) -> bool:
        with _unless_key_is_unknown():
            self._link.exchange("GET", self._path)
            return True
        return False

    def close(self) -> None:
        """Closes the connections. The server keeps the key until it needs the room."""
        self._link.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<program served at {self._link.url}>"


@contextlib.contextmanager
def _unless_key_is_unknown() -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        if refusal.code != "unknown_key":
            raise


def connect(
    url: str,
    *,
    token: str | None = None,
    keys: KeySet | str | os.PathLike[str] | None = None,
    manifest: str | os.PathLike[str] | bytes | None = None,
    insecure: bool = False,
    target: str = "auto",
    verify: "ssl.SSLContext | str | os.PathLike[str] | None" = None,
    timeout: float | None = 600,
    progress: bool | None = None,
) -> Remote:
    """Fetches and checks a server's manifest, makes keys, and uploads the evaluation key.

    `keys` are earlier ones, or the folder that `ringsmith keygen` wrote. With `manifest`, a server
    that has any other is refused. `insecure` and `target` are those of `rs.Client`. `verify` names
    a file of the certificates to trust. `timeout` is the longest silence, in seconds. Progress
    shows on a terminal or in a notebook, unless `progress` says otherwise.
    """
    require("serve", "httpx")
    from .link import Link

    pinned = None if manifest is None else Client(manifest, insecure=insecure, target=target)
    key_set = None if keys is None else _key_set(keys)
    with contextlib.ExitStack() as stack, _raising_refusals():
        link = Link(url, token, verify, timeout, progress)
        stack.callback(link.close)
        text = bytes(link.exchange("GET", "manifest", limit=_MANIFEST_BYTES))
        client = Client(text, insecure=insecure, target=target)
        if pinned and json.loads(pinned._manifest.text) != json.loads(text):
            raise FormatError(f"the manifest of {link.url} is not the one that was pinned")
        remote = Remote(link, client, key_set or client.keygen(), sha256(text))
        stack.pop_all()
    return remote
