"""What the server and its clients agree on: refusals, names and sizes."""

import enum
import hashlib
import ipaddress
import math
import re

import numpy as np

from .._runtime import create, query
from ..client import Client, EvaluationKey, _handle_of
from ..errors import Error, FormatError, InputError, KeyMismatchError, ResourceError, ServiceError

# Each loaded key holds a scratch file too, so small keys must not be limited by memory alone.
DEFAULT_MAX_KEYS = 64
# It bounds the scratch space and the time that one request may take.
DEFAULT_ROW_LIMIT = 100_000
# Each ciphertext of a request is an open file.
MAX_CIPHERTEXTS = 256
# Bodies move in pieces that are large enough to be cheap, and small enough to show progress.
PIECE_BYTES = 2**20
# A header may be longer than the manifest's own would be, as when its ranges were narrower.
_HEADER_SLACK = 2**12

# By the code in the answer: its status, and what `rs.connect` raises. No answer can stand for a
# `DecryptionError`, which only the client can find.
REFUSALS: dict[str, tuple[int, type[Error]]] = {
    "damaged": (400, FormatError),
    "bad_request": (400, ServiceError),
    "unauthorized": (401, ServiceError),
    "wrong_host": (403, ServiceError),
    "unknown_key": (404, ServiceError),
    "stalled": (408, ServiceError),
    "other_program": (409, ServiceError),
    "too_large": (413, InputError),
    "bad_input": (422, InputError),
    "key_mismatch": (422, KeyMismatchError),
    "out_of_resources": (503, ResourceError),
}


class Refusal(Exception):
    """An answer other than success, with a code of `REFUSALS`."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code

    def error(self) -> Error:
        status, kind = REFUSALS[self.code]
        error = kind(f"the server refuses: {self}")
        if isinstance(error, ServiceError):
            error.status = status
        return error


class Kind(enum.IntEnum):
    """Of a file, as its preamble gives it."""

    SECRET_KEY = 0
    PUBLIC_KEY = 1
    EVALUATION_KEY = 2
    INPUTS = 3
    RESULTS = 4


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def authorization(token: str) -> str:
    """The header's value."""
    if not isinstance(token, str) or not re.fullmatch("[!-~]+", token):
        raise InputError("a token is one or more printable ASCII characters, with no white space")
    return f"Bearer {token}"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def needed_keys(client: Client, key: EvaluationKey) -> EvaluationKey:
    """The part of `key` that this program uses, or a `KeyMismatchError`."""
    return EvaluationKey(create("needed_keys", client._handle, _handle_of(key, EvaluationKey)))


def too_many_rows(limit: int) -> Refusal:
    return Refusal(
        "too_large",
        f"a request may have at most {limit:,} rows; send fewer, or raise the server's --row-limit",
    )


def largest_file(client: Client, kind: Kind, rows: int = 0) -> int:
    """The bytes of the largest such file that the manifest allows."""
    return query("largest_file", client._handle, int(kind), rows) + _HEADER_SLACK


class Sizes:
    """The most bytes that each part of a body may have."""

    def __init__(self, client: Client, rows: int) -> None:
        self.rows = rows
        self.key = largest_file(client, Kind.EVALUATION_KEY)
        self.header = len(client._manifest.text) + _HEADER_SLACK
        self._inputs = largest_file(client, Kind.INPUTS, rows)
        self._results = largest_file(client, Kind.RESULTS, rows)
        self._chunk = largest_file(client, Kind.INPUTS, 1) - largest_file(client, Kind.INPUTS)
        self.public = sum(
            math.prod(port.array_shape(rows)) * np.dtype(port.dtype).itemsize + _HEADER_SLACK
            for port in client._manifest.public_inputs
        )

    def request(self, ciphertexts: int, with_key: bool) -> int:
        # Each further file has a header of its own, and may end in a chunk that is partly filled.
        further = (ciphertexts - 1) * (self.header + self._chunk)
        # One file may be earlier results, which come back as inputs.
        files = self._inputs + self._results if further else max(self._inputs, self._results)
        return with_key * self.key + files + further + self.public
