"""Writes files whole or not at all."""

import contextlib
import os
from collections.abc import Iterator
from typing import BinaryIO

from ._os_errors import reporting_os_errors
from ._runtime import call, create, native_path, query


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str], mode: int = 0o666) -> Iterator[BinaryIO]:
    """A new file, which takes the place of `path` once the block has ended without an error.

    It is an `AtomicFile` of runtime/format/Bytes.h, as keys and ciphertexts are. It keeps the
    permissions of an older file, so `mode` only says whether it may be run.
    """
    with (
        reporting_os_errors(f"cannot write {path}"),
        contextlib.closing(create("draft", native_path(path), mode & 0o111)) as draft,
    ):
        descriptor = query("draft_descriptor", draft)
        os.set_blocking(descriptor, True)
        with open(descriptor, "wb", closefd=False) as file:
            yield file
        call("draft_commit", draft)
