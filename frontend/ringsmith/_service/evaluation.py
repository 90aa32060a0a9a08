"""Evaluates from scratch files to a scratch file, with one chunk of rows in memory at a time."""

import contextlib
import math
import os
import tokenize
from collections.abc import Iterator, Mapping, Sequence
from typing import IO

import numpy as np

from .._evaluator import Evaluator
from .._inputs import Port, Values, check_inputs
from .._runtime import call
from ..client import Client, EvaluationKey, load
from ..errors import Error, FormatError
from .protocol import needed_keys, sha256, too_many_rows


def _path(file: IO[bytes]) -> str:
    return f"/proc/self/fd/{file.fileno()}"


@contextlib.contextmanager
def _naming(files: Mapping[str, IO[bytes]]) -> Iterator[None]:
    """The runtime's messages name files by their paths, which mean nothing to a client."""
    try:
        yield
    except Error as error:
        message = str(error)
        for name, file in files.items():
            message = message.replace(f"{_path(file)}:", f"{name}:")
        raise type(error)(message) from None


def read_key(client: Client, file: IO[bytes]) -> EvaluationKey:
    with _naming({"the key": file}):
        return needed_keys(client, load(_path(file)))


def _read_array(file: IO[bytes], port: Port, row_limit: int) -> Values:
    """Unlike `np.load`, it allocates no more than the file holds, whatever the header says."""
    try:
        if np.lib.format.read_magic(file) != (1, 0):
            raise ValueError
        shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(file)
        size = math.prod(shape) * dtype.itemsize
        if dtype.kind not in "biufc" or not 0 <= size <= os.fstat(file.fileno()).st_size:
            raise ValueError
        array = np.frombuffer(file.read(size), dtype)
        array = array.reshape(shape, order="F" if is_fortran else "C")
    except (RecursionError, SyntaxError, TypeError, ValueError, tokenize.TokenError):
        raise FormatError(
            f"the public input {port.name} is missing, or no whole .npy file of numbers"
        ) from None
    if port.any_rows and shape and shape[0] > row_limit:
        raise too_many_rows(row_limit)
    return array


def read_public_inputs(
    file: IO[bytes], ports: Sequence[Port], digest: str | None, row_limit: int
) -> dict[str, Values]:
    """One .npy file for each port, end to end. They have no checksums, but may have a `digest`."""
    file.seek(0)
    if digest is not None and sha256(file.read()) != digest:
        raise FormatError("the public inputs are damaged: their SHA-256 is not the one given")
    file.seek(0)
    arrays = {port.name: _read_array(file, port, row_limit) for port in ports}
    if file.read(1):
        raise FormatError("the body goes on past its last public input")
    return check_inputs(ports, arrays)


def evaluate_files(
    evaluator: Evaluator,
    key: EvaluationKey,
    ciphertexts: Sequence[IO[bytes]],
    public: Mapping[str, Values],
    results: IO[bytes],
) -> None:
    paths = [np.frombuffer(f"{_path(file)}\0".encode(), np.uint8) for file in ciphertexts]
    with _naming({f"ciphertext {number}": file for number, file in enumerate(ciphertexts, 1)}):
        call(
            "evaluate_files",
            *(evaluator._handle, key._handle, paths, len(paths)),
            *(*evaluator.manifest.arguments(public), _path(results).encode()),
        )
