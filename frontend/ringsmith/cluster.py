"""Spreads an evaluation over the workers of a Dask cluster. It needs the `cluster` extra.

What all chunks share is published on the scheduler, and each worker fetches it for its first chunk.
So nothing waits for a worker that dies or joins meanwhile. Keys and ciphertexts travel as arrays of
bytes, which Dask sends in frames of its own: a `bytes` value would be subject to a size limit.
"""

import contextlib
import os
import pickle
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ._inputs import Values
from ._manifest import Manifest
from ._streaming import join, rows, split
from ._tasks import Arguments, Tasks
from .client import Ciphertext, EvaluationKey, _handle_of, load
from .errors import InputError

if TYPE_CHECKING:
    import distributed

    from . import Program

__all__ = ["evaluate"]

# A subtotal is about as large as a chunk, so a task should have several. It holds them all at once.
_MOST_CHUNKS_IN_SUBTOTAL = 8


def evaluate(
    cluster: "distributed.Client",
    program: "Program",
    evaluation_key: EvaluationKey,
    /,
    *ciphertexts: "Ciphertext | str | os.PathLike[str] | distributed.Future[Ciphertext]",
    **public_inputs: object,
) -> Ciphertext:
    """Does what `program.evaluate` does, with tasks on `cluster` for the chunks of rows.

    In place of a ciphertext it takes the path of a file that all workers can read, or a future.
    Those rows never pass through this process. Rows that are pooled are added up in a tree.

    The program, the key and all inputs that have no free axis go to each worker once, also to one
    that joins later. The chunks of a worker that is lost, or cannot load the program, go to the
    others. If no worker can load it, a `ResourceError` says why.
    """
    _handle_of(evaluation_key, EvaluationKey)
    manifest, tasks = program.client._manifest, Tasks(cluster)
    work = _Work(manifest, _surveyed(tasks, ciphertexts), public_inputs)
    key = _as_array(evaluation_key.to_bytes())
    job = _as_array(pickle.dumps(program)), key, work.heads(), work.fixed_public
    with _published(cluster, job) as name:
        if not manifest.max_rows:
            parts = ((name, *part, False) for part in work.parts(1))
            return join(load(result.data) for result in tasks.map("evaluate", parts))
        size = min(max(work.chunks // tasks.window(), 1), _MOST_CHUNKS_IN_SUBTOTAL)
        total = tasks.reduce(
            "evaluate",
            lambda: ((name, *part, True) for part in work.parts(size)),
            lambda subtotals, is_root: (name, None, subtotals, work.public(0, 0), not is_root),
        )
        result: Ciphertext = load(total.data)
        return result


def _as_array(data: bytes) -> Values:
    return np.frombuffer(data, np.uint8)


class _Party(NamedTuple):
    source: Any
    """A ciphertext's pieces, a path or a future."""
    head: Ciphertext
    rows: int
    stamp: Any = None

    def chunks(self, first: int, end: int) -> Any:
        """What a task needs to get these: only bytes and plain values, for the scheduler's sake."""
        if isinstance(self.source, list):
            return _as_array(join(self.source[first:end]).to_bytes())
        return [self.source, first, end, self.stamp]


def _surveyed(tasks: Tasks, ciphertexts: Sequence[Any]) -> list[_Party]:
    import distributed

    remote = {
        number: os.fspath(given) if isinstance(given, os.PathLike) else given
        for number, given in enumerate(ciphertexts)
        if isinstance(given, str | os.PathLike | distributed.Future)
    }
    surveys = dict(zip(remote, tasks.map("survey", zip(remote.values())), strict=True))
    parties = []
    for number, given in enumerate(ciphertexts):
        if number in remote:
            head, *rest = surveys[number]
            parties.append(_Party(remote[number], load(head.data), *rest))
        else:
            parties.append(_Party(split(given), given._head(), rows(given) or 0))
    return parties


class _Work:
    """An evaluation, cut into what all chunks share and what each has of its own.

    The parties of one *table* hold all the secret inputs with a free axis between them.
    """

    def __init__(self, manifest: Manifest, parties: list[_Party], public: dict[str, object]):
        ports, self.fixed_public = manifest.public_inputs, manifest.check_public(public)
        self._public = {p.name: self.fixed_public.pop(p.name) for p in ports if p.any_rows}
        self._size = manifest.chunk_rows or 1
        self._free = {port.name for port in manifest.inputs if port.any_rows and not port.public}
        self._fixed = [party for party in parties if not party.head._inputs() & self._free]
        tabular = [party for party in parties if party.head._inputs() & self._free]
        are_whole = tabular and all(party.head._inputs() >= self._free for party in tabular)
        self._tables = [[party] for party in tabular] if are_whole else [tabular]

        counts = set(map(len, self._public.values()))
        self._rows = [table[0].rows for table in self._tables] if tabular else [max(counts | {0})]
        counts |= {party.rows for party in tabular if not are_whole} | {sum(self._rows)}
        if len(counts) > 1:
            raise InputError(f"the inputs differ in their numbers of rows: {sorted(counts)}")
        manifest.check_rows(sum(self._rows))
        self.chunks = sum(-(-count // self._size) for count in self._rows)

    def heads(self) -> list[tuple[int | None, Values]]:
        """The ciphertexts that hold inputs with no free axis, less any rows, by their tables."""
        heads: list[tuple[int | None, _Party]] = [(None, party) for party in self._fixed]
        for number, table in enumerate(self._tables):
            heads += [(number, party) for party in table if party.head._inputs() - self._free]
        return [(number, _as_array(party.head.to_bytes())) for number, party in heads]

    def public(self, first: int, end: int) -> dict[str, Values]:
        return {name: array[first:end] for name, array in self._public.items()}

    def parts(self, chunks: int) -> Iterator[Arguments]:
        """For each task of so many chunks: its table, its ciphertexts and its public rows."""
        before, step = 0, chunks * self._size
        for number, (table, count) in enumerate(zip(self._tables, self._rows, strict=True)):
            for row in range(0, max(count, 1), step):
                first = row // self._size
                sources = [party.chunks(first, first + chunks) for party in table]
                yield number, sources, self.public(before + row, before + min(row + step, count))
            before += count


@contextlib.contextmanager
def _published(cluster: "distributed.Client", job: object) -> Iterator[str]:
    """The job's name on the scheduler. After the block, neither that nor a worker has the job."""
    from ._worker import forget

    name = f"ringsmith-{uuid.uuid4().hex}"
    # Ctrl-C does not stop an upload. It runs in a thread, so that its removal can wait for its end.
    uploader = ThreadPoolExecutor(1)
    upload = uploader.submit(cluster.publish_dataset, job, name=name)
    uploader.shutdown(wait=False)
    try:
        upload.result()
        yield name
    finally:
        upload.add_done_callback(lambda _: cluster.unpublish_dataset(name))
        if upload.done():
            cluster.run(forget, name, on_error="ignore")
