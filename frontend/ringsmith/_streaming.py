"""Ciphertexts in pieces, for data that exceeds one machine or its memory.

A piece is a ciphertext of its own: one chunk of rows, with all the arrays that have no free axis.
A helper thread reads or writes one piece while the caller works on another.
"""

import contextlib
import ctypes
import os
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from ._failures import Failures
from ._inputs import Values
from ._runtime import call, create, native_path, query
from .client import Ciphertext, Client, PublicKey, SecretKey, _handle_of
from .errors import InputError

Path = str | os.PathLike[str]


def rows(ciphertext: Ciphertext) -> int | None:
    """The extent of the free axis, if there is one."""
    count = query("rows", _handle_of(ciphertext, Ciphertext))
    return count if count >= 0 else None


def split(ciphertext: Ciphertext) -> list[Ciphertext]:
    """At least one piece. They share the memory of the whole."""
    _handle_of(ciphertext, Ciphertext)
    return ciphertext._pieces()


def join(pieces: Iterable[Ciphertext]) -> Ciphertext:
    """Undoes `split`, for pieces or for their results."""
    handles = [_handle_of(piece, Ciphertext) for piece in pieces]
    return Ciphertext(create("join", handles, len(handles)))


def survey(path: Path) -> tuple[Ciphertext, int]:
    """The file's piece with no rows, and the number of its rows, which it does not read."""
    reader = create("reader", native_path(path))
    return Ciphertext(create("read_head", reader)), query("skip", reader, 2**62)


def read_chunks(path: Path, chunks: range) -> Ciphertext:
    """A piece with those of the file's chunks that it has."""
    reader = create("reader", native_path(path))
    pieces = [Ciphertext(create("read_head", reader))]
    query("skip", reader, chunks.start)
    while len(pieces) <= len(chunks) and (piece := create("read", reader)).pointer:
        pieces.append(Ciphertext(piece))
    return join(pieces)


def read_pieces(path: Path) -> Iterator[Ciphertext]:
    """At least one piece. The file is known to be whole only once the iterator ends."""
    reader = create("reader", native_path(path))
    with _helper() as helper:
        coming = helper.submit(create, "read", reader)
        while (piece := coming.result()).pointer:
            coming = helper.submit(create, "read", reader)
            yield Ciphertext(piece)


def write_pieces(path: Path, pieces: Iterable[Ciphertext]) -> None:
    """Saves the join of `pieces`. If the iterator raises, no file changes."""
    writer = create("writer", native_path(path))
    written: Future[None] | None = None
    with _helper() as helper:
        try:
            for number, piece in enumerate(pieces):
                if written:
                    written.result()
                if number:
                    written = helper.submit(call, "write", writer, _handle_of(piece, Ciphertext))
                else:
                    # This opens the file. If that waits for a pipe, only a signal can end it.
                    call("write", writer, _handle_of(piece, Ciphertext))
            if written:
                written.result()
            call("commit", writer)
        finally:
            helper.submit(writer.close)


def encrypt_file(
    client: Client, key: PublicKey | SecretKey, blocks: Iterable[Mapping[str, object]], path: Path
) -> None:
    """Encrypts blocks of any numbers of rows. Only the first has the inputs with no free axis."""
    write_pieces(path, (client._encrypt(key, chunk) for chunk in _chunks(client, blocks)))


def decrypt_file(
    client: Client, key: SecretKey, path: Path, skipped: Failures | None = None
) -> Iterator[dict[str, Values]]:
    """At least one block of outputs by name. Each repeats the outputs that have no free axis.

    Chunks that fail are left out if they can be noted in `skipped`, unless all do.
    """
    failures, is_empty = skipped or Failures(), True
    for outputs in client._decrypt_each(key, read_pieces(path), failures):
        if skipped or not failures.spans:
            is_empty = False
            yield client._manifest.named(outputs)
    if failures.spans and (is_empty or not skipped):
        raise failures.error()


def _chunks(client: Client, blocks: Iterable[Mapping[str, object]]) -> Iterator[dict[str, Values]]:
    """Checks blocks and cuts them into whole chunks, but for the last."""
    free = {port.name for port in client._manifest.joint_inputs if port.any_rows}
    size = client._manifest.chunk_rows or 1
    fixed: dict[str, Values] = {}
    waiting: dict[str, list[Values]] = {}
    seen = sent = 0
    for number, block in enumerate(blocks):
        arrays = client._check(dict(block), seen)
        if number == 0:
            fixed = {name: array for name, array in arrays.items() if name not in free}
            waiting = {name: [] for name in arrays if name in free}
        elif arrays.keys() != waiting.keys():
            raise InputError("every block must hold the same inputs")
        for name, parts in waiting.items():
            parts.append(arrays[name])
        seen += max((len(arrays[name]) for name in waiting), default=0)
        while seen - sent >= size:
            joined = {name: _joined(parts) for name, parts in waiting.items()}
            yield fixed | {name: array[:size] for name, array in joined.items()}
            waiting = {name: [array[size:]] for name, array in joined.items()}
            fixed = {}
            sent += size
    if seen > sent or sent == 0:
        yield fixed | {name: _joined(parts) for name, parts in waiting.items()}


def _joined(parts: list[Values]) -> Values:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


@contextlib.contextmanager
def _helper() -> Iterator[ThreadPoolExecutor]:
    """A thread whose native calls stop when the block ends, so that Ctrl-C need not wait for it."""
    stop = ctypes.c_int64()
    with ThreadPoolExecutor(
        1, initializer=call, initargs=("stop_when", ctypes.byref(stop))
    ) as pool:
        try:
            yield pool
        finally:
            stop.value = 1
