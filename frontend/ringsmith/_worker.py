"""What runs on a worker of a Dask cluster: it fetches a job once, and evaluates its chunks."""

import pickle
import threading
from typing import Any

import distributed
import numpy as np

from ._inputs import Array
from .client import Ciphertext, load
from .errors import Error, ResourceError


class _Job:
    """The program, the key and the inputs with no free axis, fetched by the first thread to ask."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._content: Any = None
        self._failure = ""

    def content(self, name: str) -> Any:
        with self._lock:
            if self._content is None and not self._failure:
                try:
                    program, documents, public = distributed.get_client().get_dataset(name)
                    key, *fixed = (load(memoryview(data)) for data in documents)
                    self._content = pickle.loads(program), key, fixed, public
                except Exception as error:
                    known = isinstance(error, Error)
                    self._failure = str(error) if known else f"{type(error).__name__}: {error}"
        if self._failure:
            raise ResourceError(self._failure)
        return self._content


_jobs: dict[str, _Job] = {}


def evaluate_chunk(name: str, pieces: list[Array], public: dict[str, Array]) -> Array:
    """The bytes of the result. A `ResourceError` means that this worker cannot do the job."""
    program, key, fixed, fixed_public = _jobs.setdefault(name, _Job()).content(name)
    parties = [load(piece.data) for piece in pieces]
    result: Ciphertext = program.evaluate(key, *fixed, *parties, **fixed_public, **public)
    return np.frombuffer(result.to_bytes(), np.uint8)


def forget(name: str) -> None:
    _jobs.pop(name, None)
