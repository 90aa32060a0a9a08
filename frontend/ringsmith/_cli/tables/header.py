"""Finds where the data of a CSV file begins, below titles, names and units, and in what columns."""

import itertools
import math
import re
from collections.abc import Callable
from typing import NamedTuple

from ..._inputs import Port
from ...errors import InputError
from .cells import folded, is_missing, is_name, is_number, is_unit
from .rows import Row, Rows

# What stands under a column that has no unit.
_NO_UNIT = re.compile(r"[-–—]*")
_SKIPPED = "this row has no numbers, and is skipped as part of the header"


class Layout(NamedTuple):
    above: list[Row]
    """The rows above the data."""
    columns: list[int]
    """Those to read, in order."""
    width: int
    """No row has more cells."""


def under_names(rows: Rows, sample: list[Row], choices: list[list[str]]) -> Layout | None:
    """The columns under the first row that has all the names of one of `choices`."""
    spellings: list[Callable[[str], str]] = [str.strip, folded]
    for index, row in enumerate(sample):
        for wanted, spell in itertools.product(choices, spellings):
            names, spelled = list(map(spell, names_in(rows, row))), list(map(spell, wanted))
            if set(spelled) - set(names) or len(set(spelled)) < len(set(wanted)):
                continue
            if repeated := [name for name in spelled if names.count(name) > 1]:
                rows.fail(row.line, None, f"several columns are named {repeated[0]!r}")
            columns = [names.index(name) for name in spelled]
            start = index + 1
            if start < len(sample) and _passes_for_units(rows, sample[start], columns):
                start += 1
            return Layout(sample[:start], columns, len(names))
    return None


def names_in(rows: Rows, row: Row) -> list[str]:
    """NumPy writes a header as a comment."""
    if rows.separator == " " and row.cells[0] == "#":
        return row.cells[1:]
    return [row.cells[0].lstrip("# "), *row.cells[1:]]


def named_columns(rows: Rows, sample: list[Row], selection: str) -> Layout:
    """The columns whose headers `selection` lists. `sample` is the first rows that have cells."""
    if layout := under_names(rows, sample, [[selection], selection.split(",")]):
        return layout
    headers = [row.cells for row in sample if all(map(is_name, filter(None, row.cells)))]
    header = ", ".join(sorted(headers, key=len)[-1]) if headers else ""
    known = f"its header has {header}" if header else "it has no header"
    raise InputError(f"{rows.path} lacks some column of {selection!r}: {known}")


def all_columns(rows: Rows, sample: list[Row], port: Port, header: str | None) -> Layout:
    """The columns in use. `header` is the user's word on whether the first row names them."""
    start = _end_of_headings(sample, header)
    names = sample[start - 1] if start else None
    if start > 1 and _is_second_header(sample[start - 2], sample[start - 1], header):
        names, second = sample[start - 2 : start]
        if not _passes_for_units(rows, second, list(range(len(second.cells)))):
            if any(map(is_number, second.cells[0].split())):
                start -= 1
            else:
                rows.warn(second.line, _SKIPPED)
    elif names and start < len(sample):
        start += _passes_for_units(rows, sample[start], list(range(len(names.cells))))
    elif sample and _has_numeric_header(rows, sample, port, header):
        names, start = sample[0], 1
    return Layout(sample[:start], *_columns_in_use(names, sample[start:], port))


def _end_of_headings(sample: list[Row], header: str | None) -> int:
    numeric = [all(is_number(cell) for cell in row.cells if cell.strip()) for row in sample]
    if True not in numeric:
        numeric = [any(map(is_number, row.cells)) for row in sample]
    start = [*numeric, True].index(True)
    # Titles may say anything, but a row of data with a bad cell must not pass for the header.
    while start and not _is_heading(sample[start - 1].cells, header):
        start -= 1
    return start


def _is_heading(cells: list[str], header: str | None) -> bool:
    comment = cells[0].startswith("#") and not is_missing(cells[0])
    names = any(map(is_name, cells)) and (header == "yes" or not any(map(is_number, cells)))
    return comment or names or not any(re.search(r"\w|^.$", cell) for cell in cells)


def _is_second_header(first: Row, second: Row, header: str | None) -> bool:
    """Whether two rows of text stand like a header and a row of its table."""
    comments = any(row.cells[0].startswith("#") for row in (first, second))
    aligned = (
        second.line == first.line + 1 and len(second.cells) <= len(first.cells) <= second.width
    )
    return aligned and not comments and _is_heading(first.cells, header)


def _passes_for_units(rows: Rows, row: Row, columns: list[int]) -> bool:
    """Whether to skip the row under the header. It warns if the row may be one of missing data."""
    cells = [row.cell(column) for column in columns]
    unknown = [cell for cell in cells if not is_unit(cell) and not _NO_UNIT.fullmatch(cell)]
    if row.cells[0].startswith("# ") or any(map(is_number, row.cells)):
        return False
    if not all(is_name(cell) and not any(map(is_number, cell.split())) for cell in unknown):
        return False
    if any(map(is_unit, cells)):
        return True
    # One unknown word is more likely a bad value, and so are any beside text such as a name.
    others = (row.cell(column) for column in range(len(row.cells)) if column not in columns)
    if row.width == 1 or not all(is_unit(cell) or _NO_UNIT.fullmatch(cell) for cell in others):
        return False
    rows.warn(row.line, _SKIPPED)
    return True


def _has_numeric_header(rows: Rows, sample: list[Row], port: Port, header: str | None) -> bool:
    """A data frame with no names for its columns is saved under the header 0, 1, 2..."""
    if header:
        return header == "yes"
    first = sample[0]
    numbering = list(map(str, range(max(len(first.cells), 2))))
    if len(sample) > 1 and port.any_rows and first.cells == numbering:
        doubt = "this row may number the columns; say --header=yes or --header=no"
        if not all(cell.lstrip("-").isdigit() for row in sample for cell in row.cells):
            rows.fail(first.line, None, doubt)
        rows.warn(first.line, doubt)
    return False


def _columns_in_use(names: Row | None, data: list[Row], port: Port) -> tuple[list[int], int]:
    """An empty column is a margin, unless the header or the input's shape asks for it."""
    if not data:
        return [], 0
    # The first row may lack its last values, so its own cells do not settle the width.
    width = max(len(data[0].cells), len(names.cells) if names else 0)
    if not names or len(names.cells) < len(data[0].cells):
        width = data[0].width
    used = [column for column in range(width) if any(row.cell(column) for row in data)]
    named = [column for column in range(width) if not names or names.cell(column)]
    shape = port.array_shape(1)
    if len(shape) == 1 and len(data) == 1:
        # A vector in one row would close up over a gap.
        used = sorted({*used, *(column for column in named if used[0] < column < used[-1])})
    elif len(used) < len(named) == math.prod(shape[1:]):
        used = named
    return used, max(used, default=-1) + 1
