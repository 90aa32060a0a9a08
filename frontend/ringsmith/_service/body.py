"""Reads a request's body into scratch files, as it arrives.

A body is files end to end. Keys and ciphertexts are records that state their lengths, up to an end
mark, so no other framing is needed. Each frame is judged before the payload after it is read. The
runtime checks the content later; see docs/file-formats.md.
"""

import collections
import hashlib
import json
import struct
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO

import anyio
from starlette.requests import ClientDisconnect, Request

from .protocol import Kind, Refusal, Sizes, too_many_rows

# Long enough for a bad link, and short enough that a dead client does not hold up a shutdown.
STALL_SECONDS = 20

# As in runtime/format/File.cpp.
_MAGIC = b"\x89RSMITH\n"
_PREAMBLE = struct.Struct("<8s4xI48x")  # The magic and the kind.
_FRAME = struct.Struct("<QQQ")  # A record's number, rows and length.
_CHECKSUM_BYTES = 16
_END_MARK = 2**64 - 1

_Sink = Callable[[bytes | memoryview], object]


def scratch_file() -> IO[bytes]:
    """It has no name, so nothing stays behind, however the process ends."""
    return tempfile.TemporaryFile(prefix="ringsmith-")


@contextmanager
def _filling() -> Iterator[IO[bytes]]:
    """A scratch file, which stays open only if the block succeeds."""
    file = scratch_file()
    try:
        yield file
        file.flush()
    except BaseException:
        file.close()
        raise


def _free_ports(header: bytes) -> set[str]:
    try:
        content = json.loads(header)
        ports = [(side, port) for side in ("inputs", "outputs") for port in content.get(side, ())]
        return {f"{side}: {port['name']}" for side, port in ports if port["any_rows"]}
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
        raise Refusal("damaged", "a ciphertext's header is damaged") from None


class Body:
    def __init__(self, request: Request, limit: int, sizes: Sizes, chunk_rows: int) -> None:
        """Refuses a body that declares more than `limit` bytes, before any of it is read."""
        self._limit, self._sizes, self._chunk_rows = limit, sizes, chunk_rows
        self._require_within(int(request.headers.get("content-length", 0)))
        self._stream = request.stream()
        self._waiting = memoryview(b"")
        self._received = 0
        self._rows: collections.Counter[str] = collections.Counter()

    async def key(self, name: str) -> IO[bytes]:
        """An evaluation key, whose hash must be `name`."""
        digest = hashlib.sha256()
        with _filling() as file:

            def write(data: bytes | memoryview) -> None:
                if file.tell() + len(data) > self._sizes.key:
                    raise Refusal("too_large", "the key is larger than the manifest allows")
                digest.update(data)
                file.write(data)

            await self._document("an evaluation key", {Kind.EVALUATION_KEY}, write)
            if digest.hexdigest() != name:
                raise Refusal("damaged", "the key's SHA-256 is not the name that it was sent under")
            return file

    async def ciphertext(self) -> IO[bytes]:
        with _filling() as file:
            await self._document("a ciphertext", {Kind.INPUTS, Kind.RESULTS}, file.write)
            return file

    async def public_inputs(self) -> IO[bytes]:
        """All that is left."""
        with _filling() as file:
            while await self._has_more():
                await self._copy(len(self._waiting), file.write)
                if file.tell() > self._sizes.public:
                    raise Refusal(
                        "too_large",
                        "more follows the ciphertexts than the public inputs may take; "
                        "?ciphertexts= must give their number",
                    )
            return file

    async def end(self) -> None:
        if await self._has_more():
            raise Refusal(
                "damaged",
                "the body goes on past its last file; for several ciphertexts, ?ciphertexts= must "
                "give their number",
            )

    async def _document(self, what: str, kinds: set[Kind], write: _Sink) -> None:
        preamble = await self._read(_PREAMBLE.size)
        magic, kind = _PREAMBLE.unpack(preamble)
        if magic != _MAGIC or kind > max(Kind):
            raise Refusal("damaged", f"expected {what}, but this is no file of Ringsmith's")
        if kind == Kind.SECRET_KEY:
            raise Refusal("key_mismatch", "this is a secret key, which must stay with its owner")
        if kind not in kinds:
            raise Refusal("key_mismatch", f"expected {what}, but this file is of another kind")
        write(preamble)

        names: set[str] = set()
        number = rows = 0
        while rows != _END_MARK:
            frame = await self._read(_FRAME.size)
            stated, rows, length = _FRAME.unpack(frame)
            if stated != number or not self._is_possible(number, rows, length, bool(names)):
                raise Refusal("damaged", f"record {number} of {what} is damaged")
            write(frame)
            if number == 0:
                write(header := await self._read(length))
                names = _free_ports(header)
            else:
                self._count(names, 0 if rows == _END_MARK else rows)
                await self._copy(length, write)
            await self._copy(_CHECKSUM_BYTES, write)
            number += 1

    def _is_possible(self, number: int, rows: int, length: int, has_rows: bool) -> bool:
        if number < 2:
            return rows == 0 and (number == 1 or length <= self._sizes.header)
        return rows == _END_MARK or (has_rows and rows > 0)

    def _count(self, names: set[str], rows: int) -> None:
        """Rows add up over the files that hold the same input."""
        if rows > self._chunk_rows:
            raise Refusal("damaged", "a chunk has more rows than this program's chunks have")
        for name in names:
            self._rows[name] += rows
            if self._rows[name] > self._sizes.rows:
                raise too_many_rows(self._sizes.rows)

    async def _read(self, count: int) -> bytes:
        data = bytearray()
        await self._copy(count, data.extend)
        return bytes(data)

    async def _copy(self, count: int, write: _Sink) -> None:
        while count:
            if not await self._has_more():
                raise Refusal("damaged", "the body is cut short, or a length in it is damaged")
            piece, self._waiting = self._waiting[:count], self._waiting[count:]
            write(piece)
            count -= len(piece)

    async def _has_more(self) -> bool:
        if not self._waiting:
            try:
                with anyio.fail_after(STALL_SECONDS):
                    self._waiting = memoryview(await anext(self._stream, b""))
            except TimeoutError:
                message = f"the body is cut short: nothing came for {STALL_SECONDS} s"
                raise Refusal("stalled", message) from None
            except ClientDisconnect:
                raise Refusal("damaged", "the body is cut short: the client has left") from None
            self._received += len(self._waiting)
            self._require_within(self._received)
        return bool(self._waiting)

    def _require_within(self, size: int) -> None:
        if size > self._limit:
            rows = f" for at most {self._sizes.rows:,} rows" if self._chunk_rows else ""
            raise Refusal(
                "too_large", f"the body is over the {self._limit:,} bytes that are allowed{rows}"
            )
