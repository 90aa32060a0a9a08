"""Reads CSV files as people save them.

The `csv` module splits the text. This decides, from the first lines, on the separator, the header
and the decimal mark; where a file could mean two things, it stops and says where.
"""

import csv
import itertools
import math
import re
import unicodedata
import warnings
from collections.abc import Iterable, Iterator
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import numpy as np

from .._inputs import Array, Port
from ..errors import InputError

_SAMPLE_LINES = 200
_BATCH_CELLS = 2**16
_MARKS = {"point": ".", "comma": ","}
_TRUTHS = {"false": 0, "true": 1}
_TOTALS = {"total", "totals", "sum", "grand total"}
_MISSING = re.compile(r"na|#?n/a|nan|[-+]?inf(inity)?|null|none|missing|#[a-z/0]+[!?]", re.I)
_NUMBER = re.compile(
    r"\(?[-+−]?(\d[\d.,]*|[.,]\d+)(e[-+]?\d+)?([-+]?[\d.]*(e[-+]?\d+)?j)?\)?", re.I
)
_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}([.,]\d{3})+")


class _Row(NamedTuple):
    line: int
    cells: list[str]


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.strip())) or cell.strip().lower() in _TRUTHS


def _is_name(cell: str) -> bool:
    text = cell.strip()
    return not _MISSING.fullmatch(text) and bool(re.match(r"[#_\[( ]*[^\W\d]", text))


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()


def _separator(lines: list[str]) -> str:
    """The one that finds the most numbers. A comma comes last, for it may be a decimal mark."""

    def numbers(separator: str) -> int:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        return sum(sum(map(_is_number, row)) for row in rows if len(row) > 1)

    last = next((line.strip() for line in reversed(lines) if line.strip()), "")
    spaced = " " in last and all(map(_is_number, last.split())) and "," not in last
    best = max("\t;|,", key=numbers)
    return best if numbers(best) else " " if spaced else ","


class Table:
    """The numbers of a CSV file, or of the `selection` of its columns, in the shape of `port`."""

    def __init__(
        self, path: str, selection: str, port: Port, decimal: str | None, header: str | None
    ) -> None:
        self._path, self._selection, self._port, self._header = path, selection, port, header
        self._mark = _MARKS.get(decimal or "")
        self._separator = ","
        self._columns: list[int] = []
        self._width = 0

    def _fail(self, line: int, column: int | None, fault: str) -> NoReturn:
        place = f"line {line}" if column is None else f"line {line}, column {column + 1}"
        raise InputError(f"{self._path}, {place}: {fault}")

    def _rows(self) -> Iterator[_Row]:
        """The rows that are not empty, without the empty cells at their ends."""
        with Path(self._path).open(encoding="utf-8-sig", newline="") as file:
            line = 0
            try:
                head = list(itertools.islice(file, _SAMPLE_LINES))
                self._separator = _separator(head)
                # In one column, a missing value is written as "" to tell it from an empty row.
                lines = ("NA" if x.strip() == '""' else x for x in itertools.chain(head, file))
                reader = csv.reader(lines, delimiter=self._separator, skipinitialspace=True)
                for cells in reader:
                    while cells and not cells[-1].strip():
                        cells.pop()
                    if reader.line_num > line + 1 and self._swallows_rows(cells):
                        self._fail(line + 1, None, "a quote opens here, and runs over later rows")
                    if cells:
                        yield _Row(line + 1, cells)
                    line = reader.line_num
            except UnicodeDecodeError:
                raise InputError(f"{self._path} is not UTF-8 text; save it as CSV UTF-8") from None
            except csv.Error as error:
                self._fail(line + 1, None, str(error))

    def _swallows_rows(self, cells: list[str]) -> bool:
        later = (line for cell in cells for line in cell.splitlines()[1:])
        return any(_is_number(part) for line in later for part in line.split(self._separator))

    def _find_columns(self, sample: list[_Row]) -> int:
        """Sets the columns by the selected names, and returns the number of rows above the data."""
        for index, (line, cells) in enumerate(sample):
            names = [cells[0].lstrip("# "), *cells[1:]]
            wanted = [self._selection] if self._selection in names else self._selection.split(",")
            if set(wanted) - set(names):
                names, wanted = list(map(_folded, names)), list(map(_folded, wanted))
            if set(wanted) - set(names):
                continue
            if repeated := [name for name in wanted if names.count(name) > 1]:
                self._fail(line, None, f"several columns are named {repeated[0]!r}")
            self._columns, self._width = [names.index(name) for name in wanted], len(names)
            return index + 1
        headers = [row.cells for row in sample if all(map(_is_name, filter(None, row.cells)))]
        header = ", ".join(sorted(headers, key=len)[-1]) if headers else ""
        known = f"its header has {header}" if header else "it has no header"
        raise InputError(f"{self._path} lacks some column of {self._selection!r}: {known}")

    def _find_data(self, sample: list[_Row]) -> int:
        """Sets the columns to those in use, and returns the number of rows above the data."""
        numeric = [all(_is_number(cell) for cell in row.cells if cell.strip()) for row in sample]
        if True in numeric:
            start = numeric.index(True)
        else:
            start = next(
                (i for i, row in enumerate(sample) if any(map(_is_number, row.cells))), len(sample)
            )
        # Titles may say anything, but a row of data with a bad cell must not pass for the header.
        while start and not self._is_heading(sample[start - 1].cells):
            start -= 1
        if start > 1 and any(_is_number(word) for word in sample[start - 1].cells[0].split()):
            above, below = sample[start - 2 : start]
            start -= below.line == above.line + 1 and len(below.cells) == len(above.cells)
        data = [row.cells for row in sample[start:]]
        self._width = max(map(len, data[:1]), default=0)
        used = {index for cells in data for index, cell in enumerate(cells) if cell.strip()}
        self._columns = [index for index in range(self._width) if index in used]
        return start + self._has_numeric_header(sample[start:], headed=start > 0)

    def _is_heading(self, cells: list[str]) -> bool:
        comment = cells[0].startswith("#") and not _MISSING.fullmatch(cells[0].strip())
        names = any(map(_is_name, cells)) and (
            self._header == "yes" or not any(map(_is_number, cells))
        )
        return comment or names or not any(re.search(r"\w|^.$", cell) for cell in cells)

    def _has_numeric_header(self, data: list[_Row], headed: bool) -> bool:
        """A data frame with no names for its columns is saved under the header 0, 1, 2..."""
        if self._header or headed:
            return self._header == "yes" and not headed
        numbering = list(map(str, range(max(self._width, 2))))
        if len(data) > 1 and self._port.any_rows and data[0].cells == numbering:
            fault = "this row may number the columns; say --header=yes or --header=no"
            if not all(cell.lstrip("-").isdigit() for row in data for cell in row.cells):
                self._fail(data[0].line, None, fault)
            warnings.warn(f"{self._path}, line {data[0].line}: {fault}", stacklevel=1)
        return False

    def _cells(self, rows: list[_Row]) -> Iterator[tuple[int, int, str]]:
        for line, cells in rows:
            for column in self._columns:
                yield line, column, cells[column].strip() if column < len(cells) else ""

    def _find_mark(self, rows: list[_Row]) -> None:
        """A mark that cannot separate thousands is the decimal one."""
        doubtful = None
        for line, column, cell in self._cells(rows):
            if _is_number(cell) and (marks := re.findall(r"[.,]", cell)):
                if not _THOUSANDS.fullmatch(cell) or (marks == ["."] and self._separator == ","):
                    self._mark = marks[-1]
                    return
                doubtful = doubtful or (line, column, marks[0])
        if doubtful and doubtful[2] == "." and self._separator != ";":
            self._mark = "."
        elif doubtful:
            self._fail(
                *doubtful[:2],
                f"the {doubtful[2]!r} here may mark decimals or thousands; "
                "say --decimal=point or --decimal=comma, or save with no thousands separators",
            )

    def _number(self, line: int, column: int, cell: str) -> Any:
        if not cell or _MISSING.fullmatch(cell):
            self._fail(line, column, "the value is missing, or not finite")
        if cell.lower() in _TRUTHS:
            return _TRUTHS[cell.lower()]
        if _is_number(cell) and ("." if self._mark == "," else ",") in cell:
            self._fail(
                line,
                column,
                f"the decimal mark is {self._mark!r}, but this number has the other; "
                "save the file with one kind of mark, and no thousands separators",
            )
        text = cell.replace(",", ".").replace("−", "-")
        try:
            if self._port.kind == "complex":
                return complex(text if "j" in text.lower() else float(text))
            if self._port.kind == "real":
                return float(text)
            return int(text) if text.lstrip("+-").isdecimal() else Decimal(text)
        except (ValueError, InvalidOperation):
            hint = "" if self._selection else f"; pick columns by their headers as {self._path}:a,b"
            self._fail(line, column, f"this is not a plain number{hint}")

    def _numbers(self, rows: list[_Row]) -> Array:
        """One row of the result for each row of the file."""
        skipped = [] if self._selection else sorted({*range(self._width)} - {*self._columns})
        for line, cells in rows:
            if len(cells) > self._width or any(
                c < len(cells) and cells[c].strip() for c in skipped
            ):
                hint = "; decimal commas need semicolons between cells" * (self._separator == ",")
                self._fail(line, None, f"this row has more cells than those above it{hint}")
        picked: Iterable[list[str]] = (row.cells for row in rows)
        if self._columns != list(range(self._width)):
            picked = ([cells[column] for column in self._columns] for cells in picked)
        try:
            table = list(picked)
            text = "\0".join(map("\0".join, table))
        except IndexError:
            table, text = [], ".,"
        if not self._mark and ("." in text or "," in text):
            self._find_mark(rows)
        if self._mark != "," and self._port.kind != "complex":
            try:
                numbers = np.array(table, self._port.dtype)
                if numbers.shape == (len(rows), len(self._columns)) and np.isfinite(numbers).all():
                    return numbers
            except (ValueError, OverflowError):
                pass
        values = list(itertools.starmap(self._number, self._cells(rows)))
        kind = object if self._port.dtype is np.int64 else self._port.dtype
        return np.array(values, kind).reshape(len(rows), len(self._columns))

    def _batches(self) -> Iterator[Array]:
        rows = self._rows()
        sample = list(itertools.islice(rows, _SAMPLE_LINES))
        start = self._find_columns(sample) if self._selection else self._find_data(sample)
        data = (row for row in itertools.chain(sample[start:], rows) if not self._is_remark(row))
        count = _BATCH_CELLS // max(self._width, 1) + 2
        last = None
        while batch := list(itertools.islice(data, count)):
            last = batch[-1]
            yield self._numbers(batch)
        if not last:
            raise InputError(f"{self._path} has no rows of numbers")
        if _folded(last.cells[0]).rstrip(":") in _TOTALS:
            self._fail(last.line, 0, "this row looks like a total, not data; remove it")

    def _is_remark(self, row: _Row) -> bool:
        first = row.cells[0]
        return first.startswith("# ") and not any(map(_is_number, row.cells[1:]))

    def blocks(self) -> Iterator[Array]:
        """Blocks of rows if the input takes any number of them, else the whole array."""
        port = self._port
        batches = self._batches()
        for table in batches if port.any_rows else [np.concatenate(list(batches))]:
            shape = port.array_shape(len(table))
            if len(shape) == 1 and len(table) == 1 and not self._selection:
                table, shape = table.T, port.array_shape(table.size)
            if table.shape != (math.prod(shape[:1]), math.prod(shape[1:])):
                declared = (*port.shape, *shape[len(port.shape) :])
                rows = "" if port.any_rows else f"{len(table)} rows of "
                raise InputError(
                    f"{self._path} has {rows}{table.shape[1]} columns, "
                    f"but {port.name} is declared {declared}"
                )
            yield table.reshape(shape)
