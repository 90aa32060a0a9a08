"""How `ringsmith serve` takes bodies off its sockets, which is most of what HTTP costs it."""

import asyncio

from uvicorn.protocols.http.h11_impl import H11Protocol

from .protocol import PIECE_BYTES


class Connection(H11Protocol, asyncio.BufferedProtocol):
    """Reads whole pieces. asyncio would read 256 KiB, and each read takes two turns of its loop.

    The parser is h11, because httptools sets no limit to a request's head.
    """

    # All connections share it: they are on one thread, and h11 copies at once what it is given.
    _buffer = memoryview(bytearray(PIECE_BYTES))

    def get_buffer(self, sizehint: int) -> memoryview:
        return self._buffer

    def buffer_updated(self, nbytes: int) -> None:
        self.data_received(self._buffer[:nbytes])  # type: ignore[arg-type]
