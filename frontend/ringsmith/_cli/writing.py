"""Writes results as .npy, .npz or CSV, a block of rows at a time."""

import contextlib
import csv
import io
import itertools
import math
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from .._atomic import replacing
from .._inputs import Port, Values
from .._manifest import Manifest
from ..errors import InputError

Blocks = Iterable[Mapping[str, Values]]

# This many become Python's numbers at a time, which take several times an array's memory.
_TEXT_CELLS = 2**16


def _fresh(ports: list[Port], blocks: Blocks) -> Iterator[dict[str, Values]]:
    """Each block repeats the outputs that have no free axis; this keeps them in the first alone."""
    for number, block in enumerate(blocks):
        yield {port.name: block[port.name] for port in ports if port.any_rows or not number}


def _headings(port: Port, structure: str) -> list[str]:
    name = f"output_{port.name}" if structure == "tuple" else port.name
    # A spreadsheet would run a cell that starts so.
    name = f"'{name}" if name.lstrip()[:1] in "=+-@" else name
    row = port.array_shape(1)[1:]
    return [name + "".join(f"[{i}]" for i in index) for index in np.ndindex(row)]


def _write_table(file: IO[str], ports: list[Port], headings: list[str], blocks: Blocks) -> None:
    writer = csv.writer(file, lineterminator="\n")
    for number, block in enumerate(_fresh(ports, blocks)):
        if headings and not number:
            writer.writerow(headings)
        arrays = [np.atleast_1d(array) for array in block.values()]
        tables = [array.reshape(len(array), math.prod(array.shape[1:])) for array in arrays]
        step = _TEXT_CELLS // max(sum(table.shape[1] for table in tables), 1) + 1
        for start in range(0, len(tables[0]) if tables else 0, step):
            parts = zip(*(table[start : start + step].tolist() for table in tables), strict=True)
            writer.writerows(itertools.chain(*row) for row in parts)


def _write_csv(file: IO[str], manifest: Manifest, blocks: Blocks) -> None:
    """Outputs of equally many rows stand side by side. Others follow, after an empty line."""
    groups: dict[int, list[Port]] = {-1: []}
    for port in manifest.outputs:
        groups.setdefault(math.prod(port.array_shape(-1)[:1]), []).append(port)
    remaining = iter(blocks)
    first = next(remaining)
    for number, ports in enumerate(filter(None, groups.values())):
        file.write("\n" * (number > 0))
        headings = [text for port in ports for text in _headings(port, manifest.structure)]
        headings *= manifest.structure != "value"
        _write_table(file, ports, headings, itertools.chain([first], remaining))


def _write_numpy(file: IO[bytes], path: Path, ports: list[Port], blocks: Blocks) -> None:
    with contextlib.ExitStack() as stack:
        # A header states the number of rows, so the data waits in a file with no name.
        spools = {
            p.name: stack.enter_context(tempfile.TemporaryFile(dir=path.parent)) for p in ports
        }
        rows, dtypes = dict.fromkeys(spools, 0), {}
        for block in _fresh(ports, blocks):
            for name, array in block.items():
                spools[name].write(array.tobytes())
                rows[name] += math.prod(array.shape[:1])
                dtypes[name] = npy.dtype_to_descr(array.dtype)

        def write_array(target: IO[bytes], port: Port) -> None:
            shape = port.array_shape(rows[port.name])
            header = {"descr": dtypes[port.name], "fortran_order": False, "shape": shape}
            npy.write_array_header_1_0(target, header)
            spools[port.name].seek(0)
            shutil.copyfileobj(spools[port.name], target)

        if path.suffix.lower() == ".npy":
            write_array(file, ports[0])
            return
        with zipfile.ZipFile(file, "w") as archive:
            for port in ports:
                # A name from a manifest must not become a path when the archive is unpacked.
                name = port.name.replace("/", "_").replace("\\", "_")
                while name != port.name and name in spools:
                    name += "_"
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    write_array(member, port)


def write_outputs(output: str | None, manifest: Manifest, blocks: Blocks) -> None:
    """Writes the file whole or not at all. With no file, prints CSV."""
    if output is None:
        _write_csv(sys.stdout, manifest, blocks)
        return
    kind = Path(output).suffix.lower()
    if kind not in (".npy", ".npz", ".csv"):
        raise InputError(f"{output} must end in .npy, .npz or .csv")
    if kind == ".npy" and len(manifest.outputs) > 1:
        raise InputError(f"{len(manifest.outputs)} outputs do not fit in a .npy file; use .npz")
    with replacing(output) as file:
        if kind == ".csv":
            text = io.TextIOWrapper(file, encoding="utf-8", newline="")
            _write_csv(text, manifest, blocks)
            text.detach()
        else:
            _write_numpy(file, Path(output), manifest.outputs, blocks)
