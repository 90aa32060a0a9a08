"""Spreads an evaluation over the workers of a Dask cluster. It needs the `cluster` extra.

What all chunks share is published on the scheduler, and each worker fetches it for its first chunk.
So nothing waits for a worker that dies or joins meanwhile. Keys and ciphertexts travel as arrays of
bytes, which Dask sends in frames of its own: a `bytes` value would be subject to a size limit.
"""

import contextlib
import pickle
import uuid
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ._inputs import Array, check_inputs
from ._streaming import join, rows, split
from .client import Ciphertext, EvaluationKey, _handle_of, load
from .errors import InputError, ResourceError

if TYPE_CHECKING:
    import distributed

    from . import Program

__all__ = ["evaluate"]

# Ciphertexts as bytes and public inputs by name: the scheduler then handles no native object.
_Part = tuple[list[Array], dict[str, Array]]

# Enough to keep the workers busy, and few enough to keep the scheduler's memory small.
_TASKS_PER_THREAD = 4
# How often a waiting task looks whether any worker that it may run on is left.
_PATIENCE_SECONDS = 1


def evaluate(
    cluster: "distributed.Client",
    program: "Program",
    evaluation_key: EvaluationKey,
    /,
    *ciphertexts: Ciphertext,
    **public_inputs: object,
) -> Ciphertext:
    """Does what `program.evaluate` does, with one task on `cluster` for each chunk of rows.

    The program, the key and all inputs that have no free axis go to each worker once, also to one
    that joins later. The chunks of a worker that is lost, or cannot load the program, go to the
    others. If no worker can load it, a `ResourceError` says why.
    """
    _handle_of(evaluation_key, EvaluationKey)
    (fixed, fixed_public), chunks = _cut(program, ciphertexts, public_inputs)
    documents = [_as_array(evaluation_key.to_bytes()), *fixed]
    with _published(cluster, (_as_array(pickle.dumps(program)), documents, fixed_public)) as name:
        return join(_Tasks(cluster, name).results(chunks))


def _as_array(data: bytes) -> Array:
    return np.frombuffer(data, np.uint8)


def _cut(
    program: "Program", ciphertexts: Sequence[Ciphertext], public_inputs: dict[str, object]
) -> tuple[_Part, Iterator[_Part]]:
    """What all chunks share, and what each has of its own."""
    manifest = program.client._manifest
    ports = [port for port in manifest.inputs if port.public]
    arrays = check_inputs(ports, public_inputs)
    free = {port.name: arrays.pop(port.name) for port in ports if port.any_rows}
    parties = [party for party in ciphertexts if rows(party) is not None]
    counts = {rows(party) or 0 for party in parties} | set(map(len, free.values()))
    if len(counts) > 1:
        raise InputError(f"the inputs differ in their numbers of rows: {sorted(counts)}")

    size = manifest.chunk_rows or 1
    pieces = [split(party) for party in parties]
    chunks = (
        (
            [_as_array(party[number].to_bytes()) for party in pieces],
            {name: array[start : start + size] for name, array in free.items()},
        )
        for number, start in enumerate(range(0, max(counts | {1}), size))
    )
    fixed = [_as_array(party.to_bytes()) for party in ciphertexts if rows(party) is None]
    return (fixed, arrays), chunks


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


class _Task(NamedTuple):
    chunk: _Part
    future: Any
    workers: list[str] | None
    """The addresses of those that it may run on, unless any will do."""


class _Tasks:
    """Runs the chunks of one job, and steers them away from the workers that cannot do it."""

    def __init__(self, cluster: "distributed.Client", name: str) -> None:
        self._cluster, self._name = cluster, name
        self._failures: dict[str, str] = {}
        self._pending: deque[_Task] = deque()

    def results(self, chunks: Iterator[_Part]) -> Iterator[Ciphertext]:
        try:
            for chunk in chunks:
                self._pending.append(self._submit(chunk))
                threads = max(1, sum(self._cluster.nthreads().values()))
                if len(self._pending) > _TASKS_PER_THREAD * threads:
                    yield self._next_result()
            while self._pending:
                yield self._next_result()
        finally:
            self._cluster.cancel([task.future for task in self._pending])

    def _able_workers(self) -> list[str] | None:
        """Nothing, if any worker will do. With no workers at all, Dask waits for one."""
        workers = list(self._cluster.nthreads()) if self._failures else []
        able = [worker for worker in workers if worker not in self._failures]
        if workers and not able:
            causes = {self._failures[worker]: worker for worker in workers}
            lines = "".join(f"\n  {worker}: {cause}" for cause, worker in causes.items())
            raise ResourceError(f"no worker can load the program and its key:{lines}")
        return able or None

    def _submit(self, chunk: _Part) -> _Task:
        import dask

        # A local function is sent by value, so even a worker that lacks Ringsmith can answer.
        def ringsmith_chunk(*arguments: Any) -> Array | tuple[str, str]:
            import distributed

            address = distributed.get_worker().address
            try:
                from ringsmith._worker import evaluate_chunk
                from ringsmith.errors import ResourceError
            except ImportError as error:
                return address, f"{error}; install this release of Ringsmith there"
            try:
                return evaluate_chunk(*arguments)
            except (ResourceError, MemoryError) as error:
                return address, str(error) or "out of memory"

        workers = self._able_workers()
        # A chunk travels inside its task, since Dask cannot restore scattered data after a loss.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
            future = self._cluster.submit(
                ringsmith_chunk, self._name, *chunk, pure=False, workers=workers
            )
        return _Task(chunk, future, workers)

    def _next_result(self) -> Ciphertext:
        import distributed

        while True:
            task = self._pending[0]
            try:
                answer = task.future.result(_PATIENCE_SECONDS if task.workers else None)
            except TimeoutError:
                if not task.workers:
                    raise
                if set(task.workers) & set(self._cluster.nthreads()):
                    continue
                task.future.cancel()
            except distributed.KilledWorker as error:
                raise ResourceError(
                    "one worker after another died on the same chunk, most likely for want of "
                    f"memory; see the log of {error.last_worker.address}"
                ) from None
            else:
                if isinstance(answer, np.ndarray):
                    self._pending.popleft()
                    result: Ciphertext = load(answer.data)
                    return result
                self._failures[answer[0]] = answer[1]
            self._pending[0] = self._submit(task.chunk)
