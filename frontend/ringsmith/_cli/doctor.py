"""`ringsmith doctor`: tries each part of the installation."""

import argparse
import functools
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from .._circuit import circuit
from .._executable import host_compiler
from .._program import Program
from .._runtime import cuda_available, cuda_device_name
from .._types import integer
from ..errors import DecryptionError, Error, ResourceError

_VALUES = np.arange(-8, 8)
_NAME_WIDTH = len("toolchain ")


@functools.cache
def _squares(target: str) -> Program:
    return circuit(x=integer(-8, 8, shape=_VALUES.shape))(lambda x: x * x).compile(target=target)


def _round_trip(target: str) -> str:
    if not np.array_equal(_squares(target).run(x=_VALUES), _VALUES**2):
        raise DecryptionError("an encrypted product came out wrong")
    return "an encrypted product is right"


def _runtime() -> str:
    cuda_available()
    return "loads, so keygen, encrypt and decrypt work"


def _compiler() -> str:
    return f"compiles a circuit under {_squares('cpu').report()['scheme']}"


def _gpu() -> str:
    try:
        card = cuda_device_name()
    except ResourceError as reason:
        return f"none that can be used; programs run on the CPU\n{'':{_NAME_WIDTH}} {reason}"
    return f"{_round_trip('cuda')} on {card}"


def _toolchain() -> str:
    with tempfile.TemporaryDirectory() as folder:
        _squares("cpu").save(executable := Path(folder, "program"))
        if subprocess.run([executable, "--help"], capture_output=True, check=False).returncode:
            raise ResourceError("an executable builds, but does not start")
    return f"`{host_compiler()[0]}` builds an executable"


def doctor(arguments: argparse.Namespace) -> None:
    """Checks the runtime, the compiler, the GPU and the C++ toolchain."""
    checks: dict[str, Callable[[], str]] = {
        "runtime": _runtime,
        "compiler": _compiler,
        "CPU": lambda: _round_trip("cpu"),
        "GPU": _gpu,
        "toolchain": _toolchain,
    }
    failed = []
    for name, check in checks.items():
        try:
            print(f"{name:{_NAME_WIDTH}} {check()}", flush=True)
        except Error as error:
            print(f"{name:{_NAME_WIDTH}} FAILED: {error}", flush=True)
            failed.append(name)
    if failed:
        raise ResourceError(f"these do not work: {', '.join(failed)}")
