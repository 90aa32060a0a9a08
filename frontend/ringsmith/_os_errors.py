"""Turns the system's errors into Ringsmith's."""

import contextlib
from collections.abc import Iterator

from .errors import ResourceError


@contextlib.contextmanager
def reporting_os_errors(what: str) -> Iterator[None]:
    """`what` starts the message. A closed pipe is no fault: the command line ends quietly on it."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ResourceError(f"{what}: {error.strerror or error}") from None
