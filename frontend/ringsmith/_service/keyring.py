"""The keys that a server holds.

A *slot* is an evaluator with one key loaded. Its arena holds the key, the constants and the working
rows, so the slots of different keys evaluate side by side, and a request for a loaded key moves
only its ciphertexts. A new key takes the slot that has been idle longest. Arenas are used again and
never freed, which keeps the memory flat.

A request holds its key's file, and not its slot, while its body arrives or it waits. So a slow
client keeps nobody out, and a key that loses its slot meanwhile is loaded again from that file.
"""

import contextlib
import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import IO

import anyio
from anyio.to_thread import run_sync

from .._evaluator import Evaluator
from .._program import Program
from ..client import EvaluationKey
from .evaluation import read_key
from .protocol import Refusal

Work = Callable[[Evaluator, EvaluationKey], None]


@dataclass(eq=False)
class Key:
    name: str
    file: IO[bytes]
    holders: int = 0
    """The requests under way, and its slot. The key is forgotten with the last of them."""
    turn: anyio.Lock = field(default_factory=anyio.Lock)


class Keyring:
    """All its methods run on the event loop, and only the loading and the work in threads."""

    def __init__(self, program: Program, room: int) -> None:
        self._program, self._client = program, program.client
        self._keys: dict[str, Key] = {}
        # The slots that are not at work, from the one that has been idle longest.
        self._idle: dict[Key, tuple[Evaluator, EvaluationKey]] = {}
        self._empty = [program._evaluator]
        self._unmade = room - 1
        # Whoever holds one of these finds a slot that is empty, idle or still to be made.
        self._permits = anyio.Semaphore(room)
        # Long work must not take up the application's shared threads, which send the answers.
        self._threads = anyio.CapacityLimiter(room)
        # So at most one key is in memory without a slot.
        self._loading = anyio.Lock()

    @contextlib.contextmanager
    def holding(self, name: str, upload: IO[bytes] | None = None) -> Iterator[Key]:
        """The key of this name. It takes over `upload`, a file whose hash is that name."""
        if upload and self._keys.setdefault(name, Key(name, upload)).file is not upload:
            upload.close()
        if not (key := self._keys.get(name)):
            raise Refusal("unknown_key", "no key of this name is here, or no longer; upload it")
        key.holders += 1
        try:
            yield key
        finally:
            self._release(key)

    async def use(self, key: Key, work: Work | None = None) -> None:
        """Waits for a slot with this key in it, and does `work` there."""
        async with key.turn, self._permits:
            slot = self._idle.pop(key, None) or await self._load(key)
            try:
                if work:
                    await run_sync(work, *slot, limiter=self._threads)
            finally:
                self._idle[key] = slot

    async def _load(self, key: Key) -> tuple[Evaluator, EvaluationKey]:
        async with self._loading:
            # A bad key fails here, before it has cost anyone a slot.
            loaded = await run_sync(read_key, self._client, key.file)
            if not self._empty and self._unmade:
                self._empty.append(await run_sync(copy.copy, self._program._evaluator))
                self._unmade -= 1
            key.holders += 1
            if self._empty:
                return self._empty.pop(), loaded
            oldest = next(iter(self._idle))
            self._release(oldest)
            return self._idle.pop(oldest)[0], loaded

    def _release(self, key: Key) -> None:
        key.holders -= 1
        if not key.holders:
            self._keys.pop(key.name).file.close()
