"""Reads the inputs that a command line names, a block of rows at a time."""

import argparse
import contextlib
import itertools
import math
import tokenize
import zipfile
import zlib
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from .._inputs import Port, Values
from .._os_errors import reporting_os_errors
from ..errors import FormatError, InputError
from .circuits import split_suffix
from .tables import read_table

# What NumPy's and zipfile's readers raise for a damaged file.
_DAMAGE = (ValueError, EOFError, RuntimeError, SyntaxError, TypeError, tokenize.TokenError)
# Version 3 differs from 2 only in the names of fields, which an array of numbers does not have.
_HEADER_READERS = {
    (1, 0): npy.read_array_header_1_0,
    (2, 0): npy.read_array_header_2_0,
    (3, 0): npy.read_array_header_2_0,
}


def _array_blocks(file: IO[bytes], size: int, rows: int | None) -> Iterator[Values]:
    """The array of a .npy stream of `size` bytes: in blocks of `rows` rows, or whole."""
    if (version := npy.read_magic(file)) not in _HEADER_READERS:
        raise ValueError(f"its version {version} is unknown")
    shape, by_column, dtype = _HEADER_READERS[version](file)
    if dtype.kind not in "biufc":
        raise ValueError(f"it holds {dtype.name} values, not numbers")
    if min(shape, default=0) < 0 or math.prod(shape) * dtype.itemsize != size - file.tell():
        raise ValueError(f"its length does not fit its shape {shape}")
    if not rows or not shape or shape[0] <= rows:
        yield np.frombuffer(file.read(), dtype).reshape(shape, order="F" if by_column else "C")
        return
    start, width = file.tell(), math.prod(shape[1:])
    # Seeking back in a compressed stream reads it from its start, which is too slow.
    if by_column and isinstance(file, zipfile.ZipExtFile):
        yield np.frombuffer(file.read(), dtype).reshape(shape, order="F")
        return
    for row in range(0, shape[0], rows):
        count = min(rows, shape[0] - row)
        runs = [(c * shape[0] + row, count) for c in range(width)] if by_column else []
        data = bytearray()
        for offset, length in runs or [(row * width, count * width)]:
            file.seek(start + offset * dtype.itemsize)
            data += file.read(length * dtype.itemsize)
        yield np.frombuffer(data, dtype).reshape(count, *shape[1:], order="F" if by_column else "C")


def _numpy_blocks(path: str, key: str, name: str, rows: int | None) -> Iterator[Values]:
    try:
        if path.lower().endswith(".npy"):
            if key:
                raise InputError(f"{path} has no named parts, so `:{key}` picks nothing")
            with Path(path).open("rb") as file:
                yield from _array_blocks(file, Path(path).stat().st_size, rows)
            return
        with zipfile.ZipFile(path) as archive:
            members = {info.filename.removesuffix(".npy"): info for info in archive.infolist()}
            key = key or (next(iter(members)) if len(members) == 1 else name)
            if key not in members:
                raise InputError(
                    f"{path} has no array {key!r}; "
                    f"pick one as {path}:NAME, from {', '.join(members)}"
                )
            with archive.open(members[key].filename) as member:
                yield from _array_blocks(member, members[key].file_size, rows)
    except (*_DAMAGE, zipfile.BadZipFile, zlib.error) as error:
        raise FormatError(f"{path} is not a NumPy file that can be read: {error}") from None


def _regrouped(blocks: Iterator[Values], rows: int) -> Iterator[Values]:
    """At least one block, and all but the last of `rows` rows."""
    waiting: list[Values] = []
    sent = False
    for block in blocks:
        if not block.ndim:
            yield block
            return
        waiting.append(block)
        while sum(map(len, waiting)) >= rows:
            joined = waiting[0] if len(waiting) == 1 else np.concatenate(waiting)
            waiting, sent = [joined[rows:]] if len(joined) > rows else [], True
            yield joined[:rows]
    if waiting and (not sent or sum(map(len, waiting))):
        yield np.concatenate(waiting)


def _blocks(
    source: str, port: Port, rows: int | None, options: argparse.Namespace
) -> Generator[Values, None, None]:
    path, selection = split_suffix(source)
    rows = rows if port.any_rows else None
    with reporting_os_errors(f"cannot read {path}"):
        if path.lower().endswith((".npy", ".npz")):
            blocks = _numpy_blocks(path, selection, port.name, rows)
        else:
            blocks = read_table(path, selection, port, options.decimal, options.header)
        yield from _regrouped(blocks, rows) if rows else blocks


def read_inputs(
    words: Iterable[str], ports: list[Port], rows: int | None, options: argparse.Namespace
) -> Iterator[dict[str, Values]]:
    """Blocks of `rows` rows, by name. Only the first has the inputs with no free axis.

    Each word is NAME=FILE[:COLUMNS]. The `options` have --decimal and --header.
    """
    declared = {port.name: port for port in ports}
    sources: dict[str, str] = {}
    for word in words:
        name, _, source = word.partition("=")
        if name not in declared or not source:
            raise InputError(
                f"{word!r} is not NAME=FILE for one of the inputs: {', '.join(declared)}"
            )
        if name in sources:
            raise InputError(f"{name} is given twice")
        sources[name] = source
    with contextlib.ExitStack() as stack:
        readers = {
            name: stack.enter_context(
                contextlib.closing(_blocks(source, declared[name], rows, options))
            )
            for name, source in sources.items()
        }
        for number in itertools.count():
            block = {
                name: array for name, own in readers.items() for array in itertools.islice(own, 1)
            }
            if number and not block:
                return
            counts = {
                name: block[name].shape[:1] if name in block else ()
                for name in sources
                if declared[name].any_rows
            }
            if number and len(set(counts.values())) > 1:
                shortest = min(counts, key=counts.__getitem__)
                raise InputError(f"inputs must have equally many rows, but {shortest} has fewer")
            yield block
