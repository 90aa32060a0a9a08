"""Spreads an evaluation over the workers of a Dask cluster. It needs the `cluster` extra."""

import pickle
import uuid
from collections import deque
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ._inputs import Array, check_inputs
from ._streaming import join, rows, split
from .client import Ciphertext, EvaluationKey, _handle_of, load
from .errors import InputError

if TYPE_CHECKING:
    import distributed

    from . import Program

__all__ = ["evaluate"]

# Ciphertexts as bytes and public inputs by name: the scheduler then handles no native object.
_Part = tuple[list[bytes], dict[str, Array]]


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
    that joins later. Dask runs the chunks of a lost worker again.
    """
    import dask
    import distributed

    _handle_of(evaluation_key, EvaluationKey)
    shared, chunks = _cut(program, ciphertexts, public_inputs)
    name = f"ringsmith-{uuid.uuid4().hex}"

    class Server(distributed.WorkerPlugin):
        def __init__(self, payload: bytes) -> None:
            self.payload = payload

        def setup(self, worker: distributed.Worker) -> None:
            self.state = pickle.loads(self.__dict__.pop("payload"))

    def submit(chunk: _Part) -> Any:
        # A chunk travels inside its task, since Dask cannot restore scattered data after a loss.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
            return cluster.submit(_evaluate_chunk, name, *chunk, pure=False)

    fixed = [load(data) for data in shared[0]]
    cluster.register_plugin(Server(pickle.dumps((program, evaluation_key, fixed, shared[1]))), name)
    pending: deque[Any] = deque()
    results = []
    try:
        for chunk in chunks:
            # A few tasks a thread keep the workers busy, and the scheduler's memory small.
            pending.append(submit(chunk))
            if len(pending) > 4 * max(1, sum(cluster.nthreads().values())):
                results.append(load(pending.popleft().result()))
        results += [load(future.result()) for future in pending]
    finally:
        cluster.cancel(list(pending))
        cluster.unregister_worker_plugin(name)
    return join(results)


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
            [party[number].to_bytes() for party in pieces],
            {name: array[start : start + size] for name, array in free.items()},
        )
        for number, start in enumerate(range(0, max(counts | {1}), size))
    )
    return ([party.to_bytes() for party in ciphertexts if rows(party) is None], arrays), chunks


def _evaluate_chunk(name: str, pieces: list[bytes], public: dict[str, Array]) -> bytes:
    import distributed

    server: Any = distributed.get_worker().plugins[name]
    program, key, fixed, fixed_public = server.state
    result: Ciphertext = program.evaluate(key, *fixed, *map(load, pieces), **fixed_public, **public)
    return result.to_bytes()
