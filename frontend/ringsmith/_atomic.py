"""Writes files whole or not at all."""

import contextlib
import os
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from .errors import ResourceError


@contextlib.contextmanager
def reporting_os_errors(what: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ResourceError(f"{what}: {error.strerror or error}") from None


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str], mode: int = 0o666) -> Iterator[BinaryIO]:
    """A new file, which takes the place of `path` once the block has ended without an error."""
    with reporting_os_errors(f"cannot write {path}"):
        if Path(path).exists() and not Path(path).is_file():
            # A device or a pipe must not be replaced, and has no older content to keep.
            with Path(path).open("wb") as device:
                yield device
            return
        final = Path(os.path.realpath(path))
        draft = final.with_name(f".ringsmith-{secrets.token_hex(8)}")
        try:
            with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)
