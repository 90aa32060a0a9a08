"""Loads the native runtime and calls its C functions, which are in runtime/api."""

import ctypes
import functools
import operator
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from . import errors

NATIVE = Path(__file__).parent / "_native"

# As `targetOf` reads them.
_TARGETS = {"cpu": 0, "cuda": 1, "auto": 2}

# In the order of `Error::Kind`, which starts at 1.
_ERRORS = (
    errors.InputError,
    errors.AssumptionError,
    errors.DecryptionError,
    errors.KeyMismatchError,
    errors.FormatError,
    errors.ResourceError,
)


@functools.cache
def _library() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(str(NATIVE / "lib" / "libringsmith.so"))
    except OSError as error:
        raise errors.ResourceError(f"cannot load the runtime: {error}") from None
    library.ringsmith_error.restype = ctypes.c_char_p
    return library


class Handle:
    """Owns one native object. Passed to `call` while empty, it receives a new one."""

    # Python drops an exception from `__del__`, so a Ctrl-C that was handled there would be lost.
    # Handlers run only within Python code, and this finalizer has none.
    __del__ = property(operator.attrgetter("_finalize"))
    _finalize: Callable[[], object] = tuple  # Does nothing, should `__init__` fail.

    def __init__(self) -> None:
        self.pointer = ctypes.c_void_p()
        self._finalize = functools.partial(_library().ringsmith_free, self.pointer)

    def close(self) -> None:
        address, self.pointer.value = self.pointer.value, None
        _library().ringsmith_free(ctypes.c_void_p(address))


def _argument(value: object) -> Any:
    if isinstance(value, Handle):
        return value.pointer if value.pointer else ctypes.byref(value.pointer)
    if isinstance(value, np.ndarray):
        return ctypes.c_void_p(value.ctypes.data)
    if isinstance(value, list):
        return (ctypes.c_void_p * len(value))(*map(_argument, value))
    if isinstance(value, int):
        return ctypes.c_int64(value)
    return value


def call(name: str, *arguments: object) -> None:
    """Calls `ringsmith_<name>` without the GIL, and raises the error that its status stands for.

    An integer is passed as `int64_t`, a contiguous array or a handle as its address, and a list of
    arrays, handles and `None` as an array of addresses. The rest follows the rules of ctypes.

    Signal handlers run during the call. If one raises, the call stops with that exception.
    """
    library = _library()
    try:
        status = library[f"ringsmith_{name}"](*map(_argument, arguments))
        if status != 0:
            raise _ERRORS[status - 1](library.ringsmith_error().decode(errors="replace"))
    except BaseException:
        # Unlike the others, this function keeps the GIL, and may raise.
        ctypes.PYFUNCTYPE(None)(("ringsmith_reraise", library))()
        raise


def create(name: str, *arguments: object) -> Handle:
    """Calls a function whose last parameter receives a new object."""
    handle = Handle()
    call(name, *arguments, handle)
    return handle


def query(name: str, *arguments: object) -> int:
    """Calls a function whose last parameter receives an `int64_t`."""
    result = ctypes.c_int64()
    call(name, *arguments, ctypes.byref(result))
    return result.value


def query_text(name: str, *arguments: object) -> bytes:
    """Calls a function whose last parameter receives a string."""
    result = ctypes.c_char_p()
    call(name, *arguments, ctypes.byref(result))
    return result.value or b""


def native_target(target: str) -> int:
    if target not in _TARGETS:
        raise errors.InputError(f"target must be 'auto', 'cpu' or 'cuda', not {target!r}")
    return _TARGETS[target]


def native_path(path: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise errors.InputError("a path cannot hold a null character")
    return encoded


def cuda_available() -> bool:
    """Whether this build has the CUDA back end, and this process a GPU that runs it."""
    return bool(query("cuda_available"))


def cuda_device_name() -> str:
    """Raises a `ResourceError` with the reason if there is no card that can be used."""
    return query_text("cuda_device_name").decode()
