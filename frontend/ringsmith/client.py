"""The client's side: keys, encryption and decryption. It needs a manifest and nothing else."""

import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ._failures import Failures
from ._inputs import Values, check_inputs
from ._manifest import Manifest
from ._os_errors import reporting_os_errors
from ._runtime import Handle, call, create, native_path, native_target, query, query_text
from .errors import DecryptionError, InputError, KeyMismatchError

__all__ = ["Ciphertext", "Client", "EvaluationKey", "KeySet", "PublicKey", "SecretKey", "load"]

# One byte more than the runtime accepts, so that it refuses a longer file.
_MANIFEST_BYTES = 2**26 + 1


class _Document:
    """A key or a ciphertext. It never changes, so threads may share it."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a file for `rs.load`. If that fails, an older file of that name stays whole."""
        call("save", self._handle, native_path(path))

    def to_bytes(self) -> bytes:
        """The content of the file that `save` writes."""
        # It is filled in place before anyone sees it, for a copy of a large key takes seconds.
        data = bytes(query("file_size", self._handle))
        call("serialize", self._handle, data)
        return data

    def __reduce__(self) -> tuple[Any, ...]:
        return load, (self.to_bytes(),)

    def __repr__(self) -> str:
        return f"<{query_text('describe', self._handle).decode(errors='replace')}>"


class SecretKey(_Document):
    """Decrypts, and encrypts at half the size. It never leaves its owner."""


class PublicKey(_Document):
    """Encrypts. Anyone may have it."""


class EvaluationKey(_Document):
    """Lets a server evaluate."""


class Ciphertext(_Document):
    """Encrypted inputs, or the encrypted results of an evaluation."""

    def _pieces(self) -> list["Ciphertext"]:
        """At least one, each with a chunk of rows. They share the memory of the whole."""
        count = query("pieces", self._handle)
        return [Ciphertext(create("piece", self._handle, number)) for number in range(count)]

    def _head(self) -> "Ciphertext":
        """A piece with no rows."""
        return Ciphertext(create("piece", self._handle, -1))

    def _inputs(self) -> set[str]:
        """The names of those that it holds."""
        return {entry["name"] for entry in json.loads(query_text("header", self._handle))["inputs"]}


@dataclass(frozen=True)
class KeySet:
    """Three keys that belong together."""

    secret: SecretKey
    public: PublicKey
    evaluation: EvaluationKey


def _handle_of(value: object, *kinds: type[_Document]) -> Handle:
    if isinstance(value, kinds):
        return value._handle
    expected = " or ".join(kind.__name__ for kind in kinds)
    wrong_key = isinstance(value, _Document) and Ciphertext not in (type(value), *kinds)
    error = KeyMismatchError if wrong_key else InputError
    raise error(f"expected {expected}, but got {type(value).__name__}")


def load(source: str | os.PathLike[str] | bytes | bytearray | memoryview) -> Any:
    """Reads a key or a ciphertext from a file, or from the result of `to_bytes`."""
    if isinstance(source, bytes | bytearray | memoryview):
        data = np.frombuffer(source, np.uint8)
        handle = create("deserialize", data, data.size)
    else:
        handle = create("load", native_path(source))
    # In the order of `DocumentKind`.
    kinds = (SecretKey, PublicKey, EvaluationKey, Ciphertext, Ciphertext)
    return kinds[query("kind", handle)](handle)


class Client:
    """Makes keys, encrypts and decrypts for one program.

    `manifest` is the path of the program's manifest, or its content as bytes. A manifest below
    128 bits of security is refused unless `insecure` is true. `target` is "cpu", "cuda" or "auto",
    which takes a GPU if one is there.
    """

    def __init__(
        self,
        manifest: str | os.PathLike[str] | bytes,
        *,
        insecure: bool = False,
        target: str = "auto",
    ) -> None:
        where = native_target(target)
        if not isinstance(manifest, bytes):
            with reporting_os_errors(f"cannot read {manifest}"), Path(manifest).open("rb") as file:
                manifest = file.read(_MANIFEST_BYTES)
        self._options = {"insecure": insecure, "target": target}
        self._handle = create("client", manifest, len(manifest), bool(insecure), where)
        self._manifest = Manifest(manifest)

    def keygen(self) -> KeySet:
        """Draws a new key set."""
        secret, public, evaluation = Handle(), Handle(), Handle()
        call("keygen", self._handle, secret, public, evaluation)
        return KeySet(SecretKey(secret), PublicKey(public), EvaluationKey(evaluation))

    def encrypt(self, key: PublicKey | SecretKey, /, **inputs: object) -> Ciphertext:
        """Encrypts some or all of the secret inputs. Other parties may encrypt the others."""
        return self._encrypt(key, self._check(inputs))

    def decrypt(self, key: SecretKey, results: Ciphertext, /) -> Any:
        """Decrypts the results of an evaluation, into the structure that the circuit returns.

        If only some chunks of rows fail, the `DecryptionError` has the results of the others.
        """
        try:
            return self._manifest.structured(self._decrypt(key, results)[0])
        except DecryptionError:
            if not any(port.any_rows for port in self._manifest.outputs):
                raise
        failures = Failures()
        blocks = list(self._decrypt_each(key, results._pieces(), failures))
        error = failures.error()
        if blocks:
            error.partial = self._manifest.structured(
                [
                    np.concatenate(parts) if port.any_rows else parts[0]
                    for port, *parts in zip(self._manifest.outputs, *blocks, strict=True)
                ]
            )
        raise error

    def _decrypt_each(
        self, key: SecretKey, pieces: Iterable[Ciphertext], failures: Failures
    ) -> Iterator[list[Values]]:
        """The outputs of each piece that decrypts. The others are noted in `failures`."""
        end = 0
        for piece in pieces:
            first, end = end, end + max(query("rows", _handle_of(piece, Ciphertext)), 0)
            try:
                yield self._decrypt(key, piece)[0]
            except DecryptionError as error:
                if first == end:
                    raise
                failures.add(range(first, end), error)

    def _check(self, inputs: dict[str, object], first_row: int = 0) -> dict[str, Values]:
        ports = self._manifest.joint_inputs
        for port in ports:
            if port.public and port.name in inputs:
                raise InputError(f"{port.name} is public: it goes to the evaluation in the clear")
        secret = [port for port in ports if not port.public]
        given = [port for port in secret if port.name in inputs]
        # Checking against all inputs makes the message list them.
        return check_inputs(given if 0 < len(given) == len(inputs) else secret, inputs, first_row)

    def _encrypt(self, key: PublicKey | SecretKey, arrays: dict[str, Values]) -> Ciphertext:
        handle = _handle_of(key, PublicKey, SecretKey)
        return Ciphertext(
            create("encrypt", self._handle, handle, *self._manifest.arguments(arrays))
        )

    def _decrypt(self, key: SecretKey, results: Ciphertext) -> tuple[list[Values], Values]:
        handles = _handle_of(key, SecretKey), _handle_of(results, Ciphertext)
        words = self._manifest.empty_words(query("rows", handles[1]))
        noise_bits = np.empty(len(words))
        call("decrypt", self._handle, *handles, words, noise_bits)
        return self._manifest.joined(words), noise_bits

    def _noise_bits(self, key: SecretKey, results: Ciphertext) -> list[float]:
        """log2 of each output's largest noise; for reals, as their imaginary parts show it.

        Tests and benchmarks compare it with the compiler's bound.
        """
        return list(map(float, self._decrypt(key, results)[1]))

    def __getstate__(self) -> tuple[bytes, dict[str, Any]]:
        return self._manifest.text, self._options

    def __setstate__(self, state: tuple[bytes, dict[str, Any]]) -> None:
        Client.__init__(self, state[0], **state[1])
