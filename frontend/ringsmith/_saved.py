"""The archive that ends a saved executable, and holds the compiler's files.

docs/file-formats.md describes it. Readers of ZIP start from a file's end and the system's loader
from its start, so one file serves both.
"""

import json
import os
import struct
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

from ._options import CHOICES
from ._os_errors import reporting_os_errors
from .errors import FormatError

_FORMAT, _VERSION = "ringsmith-program", 1
_INDEX = "program.json"
_MEMBERS = (
    *("steps.bin", "plan.bin", "manifest.json", "report.json"),
    *("fhe.mlir", "rlwe.mlir", "poly.mlir", "source.cpp"),
)

# What a file with no archive is, by its first bytes.
_STRANGERS = {
    b"\x7fELF": (
        "this executable does not end in a program's archive. It was cut short or stripped, or "
        "saved by an earlier release, which left out the report and the number of steps. Compile "
        "the circuit again, with manifest= to keep its keys"
    ),
    b"\x80": "it is a pickle, which may run any code. If you trust it, unpickle it and call `save`",
    b"{": "it is JSON. Pass the executable that `save` wrote, and not its manifest",
    b"\x89RSMITH": "it is a key or a ciphertext, which `rs.load` reads",
    b"": "it is not a saved program",
}


def _without_folder(entry: dict[str, Any]) -> dict[str, Any]:
    """Where the owner keeps the source is none of the server's business."""
    return entry | {"file": Path(entry["file"]).name} if "file" in entry else entry


def append_archive(executable: BinaryIO, files: Mapping[str, bytes], target: str) -> None:
    index = {"format": _FORMAT, "version": _VERSION, "target": target}
    report = json.loads(files["report.json"], object_hook=_without_folder)
    members = {**files, "report.json": json.dumps(report).encode()}
    with zipfile.ZipFile(executable, "w") as archive:
        # A bare `ZipInfo` has a fixed date, so that equal programs give equal files.
        archive.writestr(zipfile.ZipInfo(_INDEX), json.dumps(index))
        for name in _MEMBERS:
            archive.writestr(zipfile.ZipInfo(name), members[name])


def _member(archive: zipfile.ZipFile, name: str, file_size: int) -> bytes:
    entry = archive.getinfo(name)
    if entry.compress_type != zipfile.ZIP_STORED or entry.compress_size > file_size:
        raise ValueError(f"{name} is compressed, or larger than the file")
    return archive.read(entry)


def _read(file: BinaryIO) -> tuple[dict[str, bytes], str]:
    start, size = file.read(8), file.seek(0, os.SEEK_END)
    if not zipfile.is_zipfile(file):
        raise FormatError(next(why for magic, why in _STRANGERS.items() if start.startswith(magic)))
    with zipfile.ZipFile(file) as archive:
        if _INDEX not in archive.namelist():
            raise FormatError("it is damaged, or an archive of something else")
        index = json.loads(_member(archive, _INDEX, size))
        if (index["format"], index["version"]) != (_FORMAT, _VERSION):
            raise FormatError("it is of a newer format than this release of Ringsmith reads")
        if index["target"] not in CHOICES["target"]:
            raise FormatError("its target is unknown")
        files = {name: _member(archive, name, size) for name in _MEMBERS}
    report = json.loads(files["report.json"])["report"]
    if report["ring_degree"] != json.loads(files["manifest.json"])["parameters"]["ring_degree"]:
        raise FormatError("its report and its manifest are of different programs")
    return files, index["target"]


def read_archive(path: str | os.PathLike[str]) -> tuple[dict[str, bytes], str]:
    """The compiler's files, and the target that was asked for."""
    with reporting_os_errors(f"cannot read {path}"), Path(path).open("rb") as file:
        try:
            return _read(file)
        except (
            *(zipfile.BadZipFile, struct.error, EOFError, OSError),
            *(KeyError, RuntimeError, TypeError, ValueError),
        ) as error:
            raise FormatError(f"it is damaged: {error}") from None
