"""What runs on a worker of a Dask cluster: it fetches a job once, and evaluates parts of it."""

import pickle
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import distributed
import numpy as np

from . import _streaming
from ._inputs import Values
from ._os_errors import reporting_os_errors
from .client import Ciphertext, load
from .errors import Error, InputError, ResourceError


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
                    program, key, heads, public = distributed.get_client().get_dataset(name)
                    fixed = [(table, load(memoryview(data))) for table, data in heads]
                    self._content = pickle.loads(program), load(memoryview(key)), fixed, public
                except Exception as error:
                    known = isinstance(error, Error)
                    self._failure = str(error) if known else f"{type(error).__name__}: {error}"
        if self._failure:
            raise ResourceError(self._failure)
        return self._content


_jobs: dict[str, _Job] = {}


def _as_array(ciphertext: Ciphertext) -> Values:
    return np.frombuffer(ciphertext.to_bytes(), np.uint8)


def _stamp(path: str) -> tuple[int, int]:
    """Enough to see that a file has been replaced."""
    with reporting_os_errors(f"cannot read {path}"):
        status = Path(path).stat()
    return status.st_size, status.st_mtime_ns


def survey(source: Any) -> tuple[Values, int, Any]:
    """Of a file or a ciphertext: its piece with no rows, their number, and a file's stamp."""
    if not isinstance(source, str):
        rows = _streaming.rows(source) or 0
        return _as_array(source._head()), rows, None
    stamp = _stamp(source)
    head, rows = _streaming.survey(source)
    return _as_array(head), rows, stamp


def _piece(source: Any) -> Ciphertext:
    """`source` is bytes; or a file or a ciphertext, the first and the end chunk, and a stamp."""
    if isinstance(source, np.ndarray):
        piece: Ciphertext = load(source.data)
        return piece
    whole, first, end, stamp = source
    if not isinstance(whole, str):
        return _streaming.join(_streaming.split(whole)[first:end])
    piece = _streaming.read_chunks(whole, range(first, end))
    if _stamp(whole) != tuple(stamp):
        raise InputError(f"{whole} has changed during the evaluation, or differs between workers")
    return piece


def evaluate(
    name: str, table: int | None, sources: Sequence[Any], public: dict[str, Values], subtotal: bool
) -> Values:
    """The bytes of the result. A `ResourceError` means that this worker cannot do the job.

    The pieces of a `table` hold its inputs with no free axis too.
    """
    program, key, heads, fixed_public = _jobs.setdefault(name, _Job()).content(name)
    fixed = [head for own, head in heads if own is None or own != table]
    ciphertexts = [*fixed, *map(_piece, sources)]
    return _as_array(program._evaluator.evaluate(key, ciphertexts, fixed_public | public, subtotal))


def forget(name: str) -> None:
    _jobs.pop(name, None)
