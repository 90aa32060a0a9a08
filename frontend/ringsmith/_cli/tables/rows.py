"""Splits a CSV file into rows of cells. The `csv` module does that, once it has the separator."""

import csv
import itertools
import re
import warnings
from collections.abc import Iterator
from typing import IO, NamedTuple, NoReturn

from ..._inputs import Port
from ...errors import InputError
from .cells import is_name, is_number

# The separator and the header are judged by this many lines: more than any title takes.
SAMPLE_LINES = 200


class Row(NamedTuple):
    line: int
    cells: list[str]
    """Without the empty cells at the end, so an empty row has none."""
    width: int
    """The number of cells with those."""
    has_line_breaks: bool

    def cell(self, column: int) -> str:
        return self.cells[column].strip() if column < len(self.cells) else ""


def _separator(lines: list[str]) -> str:
    """The one that finds the most numbers. A comma comes last, for it may be a decimal mark."""

    def numbers(separator: str) -> int:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        return sum(sum(map(is_number, row)) for row in rows if len(row) > 1)

    last = next((line.strip() for line in reversed(lines) if line.strip()), "")
    spaced = " " in last and all(map(is_number, last.split())) and "," not in last
    best = max("\t;|,", key=numbers)
    return best if numbers(best) else " " if spaced else ","


def _is_column_of_decimal_commas(lines: list[str], port: Port, mark: str | None) -> bool:
    """Whether lines such as `1.200,5` are one number each. No separator shows it in one column."""
    lines = [line.strip() for line in lines if line.strip()]
    numbers = list(itertools.dropwhile(is_name, lines))
    is_pair = port.shape == (2,) and len(numbers) == 1
    if is_pair or any(extent != 1 for extent in port.array_shape(1)[1:]):
        return False
    header = "".join(lines[: len(lines) - len(numbers)][-1:])
    if "," in header or not all(is_number(line) and line.count(",") <= 1 for line in numbers):
        return False
    if mark or not header:
        return mark == ","
    return any(re.search(r"\d\.\d{3},\d+$", line) for line in numbers)


class Rows:
    """All rows of a file, to be read once, and the messages that name a place in it."""

    def __init__(self, file: IO[str], path: str, port: Port, mark: str | None) -> None:
        self.path = path
        head = list(itertools.islice(file, SAMPLE_LINES))
        self._lines = itertools.chain(head, file)
        self._ended = False
        try:
            self.separator = _separator(head)
        except csv.Error as error:
            raise InputError(f"{path} cannot be read as CSV: {error}") from None
        if self.separator == "," and _is_column_of_decimal_commas(head, port, mark):
            self.separator = ";"

    def fail(self, line: int, column: int | None, fault: str) -> NoReturn:
        place = f"line {line}" if column is None else f"line {line}, column {column + 1}"
        raise InputError(f"{self.path}, {place}: {fault}") from None

    def warn(self, line: int, doubt: str) -> None:
        warnings.warn(f"{self.path}, line {line}: {doubt}", stacklevel=1)

    def __iter__(self) -> Iterator[Row]:
        reader = csv.reader(self._marked_lines(), delimiter=self.separator, skipinitialspace=True)
        line = 1
        try:
            for cells in reader:
                width = len(cells)
                while cells and not cells[-1].strip():
                    cells.pop()
                # The reader looks past the last line only in search of a closing quote.
                if self._ended and cells and len(cells[-1].rstrip().splitlines()) > 1:
                    self.fail(line, None, "a quote opens here, and never closes")
                yield Row(line, cells, width, reader.line_num > line)
                line = reader.line_num + 1
        except csv.Error as error:
            self.fail(line, None, str(error))

    def _marked_lines(self) -> Iterator[str]:
        for line in self._lines:
            # In one column, a missing value is written as "" to tell it from an empty row.
            yield "NA" if line.strip() == '""' else line
        self._ended = True
