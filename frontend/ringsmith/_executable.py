"""Builds the server's executable with the host's C++ compiler."""

import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import BinaryIO

from ._runtime import NATIVE
from .errors import ResourceError

# GMP goes by its file's name, so that the host needs no package for development.
_LIBRARIES = ("-l:libgmp.so.10", "-pthread", "-ldl", "-lrt")
# A compiler's last lines say why it has failed.
_LONGEST_DETAIL = 2000


def host_compiler() -> list[str]:
    command = shlex.split(os.environ.get("CXX", "")) or ["c++"]
    if not shutil.which(command[0]):
        raise ResourceError(
            f"an executable needs a C++ compiler, and `{command[0]}` was not found; "
            "install g++, or name another in CXX"
        )
    return command


def write_executable(executable: BinaryIO, files: Mapping[str, bytes], target: str) -> None:
    """`files` are those of `ringsmith-compile`, and `target` is "cpu" or "cuda"."""
    command = [
        *host_compiler(),
        *("-std=c++20", "-O1", "-s", "-Wl,--gc-sections", f"-I{NATIVE / 'include'}"),
        *(f"-DRINGSMITH_TARGET={target.capitalize()}", "source.cpp", "-o", "program"),
        *(str(NATIVE / "lib" / "libringsmith_runtime.a"), *_LIBRARIES),
    ]
    with tempfile.TemporaryDirectory() as folder:
        for name in ("source.cpp", "plan.bin"):
            Path(folder, name).write_bytes(files[name])
        build = subprocess.run(command, cwd=folder, capture_output=True, check=False)
        if build.returncode:
            detail = build.stderr.decode(errors="replace")[-_LONGEST_DETAIL:].strip()
            raise ResourceError(f"`{command[0]}` could not build the executable:\n{detail}")
        with Path(folder, "program").open("rb") as built:
            shutil.copyfileobj(built, executable)
