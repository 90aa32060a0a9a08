"""Reads CSV files as people save them.

The first lines decide on the separator (`rows`), the header (`header`) and the decimal mark
(`cells`). If the input names its columns, `declared` finds them. Where a file could mean two
things, the reader stops or warns, and says where.
"""

import itertools
import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from ..._inputs import Port, Values
from ...errors import InputError
from .cells import Cell, CellError, NotANumberError, Notation, cleaned, folded, is_number
from .declared import declared_columns, has_names_down, rows_by_name, values_beside_names
from .header import Layout, all_columns, named_columns
from .rows import SAMPLE_LINES, Row, Rows

# Enough that NumPy's calls cost nothing, and few enough that their text takes a few megabytes.
_BATCH_CELLS = 2**16
_MARKS = {"point": ".", "comma": ","}
_TOTALS = {"total", "totals", "sum", "grand total"}
# NumPy is trusted with cells of these characters alone: it would read 3_0 as 30.
_PLAIN = re.compile(r"[-+.0-9eE \n]*")


def read_table(
    path: str, selection: str, port: Port, decimal: str | None, header: str | None
) -> Iterator[Values]:
    """The numbers of a CSV file, or of the `selection` of its columns, in the shape of `port`.

    They come in blocks of rows if the input takes any number of them, else as one array.
    """
    mark = _MARKS.get(decimal or "")
    try:
        with Path(path).open(encoding="utf-8-sig", newline="") as file:
            table = _Table(Rows(file, path, port, mark), selection, port, mark, header)
            batches = table.batches()
            for batch in batches if port.any_rows else [np.concatenate(list(batches))]:
                yield table.shaped(batch)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as CSV UTF-8") from None


class _Table:
    def __init__(
        self, rows: Rows, selection: str, port: Port, mark: str | None, header: str | None
    ) -> None:
        self._rows, self._selection, self._port = rows, selection, port
        self._notation = Notation(mark, rows.separator)
        every, ahead = itertools.tee(rows)
        sample = list(itertools.islice((row for row in ahead if row.cells), SAMPLE_LINES))
        self._names_down = has_names_down(sample, port)
        self._by_name = False
        above, self._columns, self._width = self._layout(sample, header)
        for row in above:
            self._check_quotes(row, own_rows=0)
        start = above[-1].line if above else 0
        self._below = itertools.dropwhile(lambda row: row.line <= start, every)

    def _layout(self, sample: list[Row], header: str | None) -> Layout:
        rows, selection, port = self._rows, self._selection, self._port
        if self._names_down:
            self._by_name = True
            return values_beside_names(rows, sample, selection)
        if port.columns and (layout := declared_columns(rows, sample, selection, port, header)):
            self._by_name = True
            return layout
        if selection:
            return named_columns(rows, sample, selection)
        return all_columns(rows, sample, port, header)

    @property
    def _takes_all(self) -> bool:
        """Otherwise the file may have any other columns."""
        return not self._selection and not self._by_name

    def batches(self) -> Iterator[Values]:
        """Tables of numbers, with a row for each row of the file."""
        data = self._data()
        if self._names_down:
            data = iter(rows_by_name(self._rows, list(data), self._port))
        # Two rows at least, for a batch of one row is taken for the whole of a vector.
        count = _BATCH_CELLS // max(self._width, 1) + 2
        last = None
        while batch := list(itertools.islice(data, count)):
            last = batch[-1]
            self._check_widths(batch)
            try:
                yield self._numbers(batch)
            except CellError as error:
                hint = f"; pick columns by their headers as {self._rows.path}:a,b"
                hint *= isinstance(error, NotANumberError) and self._takes_all
                self._rows.fail(error.cell.line, error.cell.column, error.reason + hint)
        if not last:
            raise InputError(f"{self._rows.path} has no rows of numbers")
        if folded(last.cells[0]).rstrip(":") in _TOTALS and not self._names_down:
            self._rows.fail(last.line, 0, "this row looks like a total, not data; remove it")

    def shaped(self, table: Values) -> Values:
        port = self._port
        shape = port.array_shape(len(table))
        if len(shape) == 1 and len(table) == 1 and (self._by_name or not self._selection):
            table, shape = table.T, port.array_shape(table.size)
        if table.shape != (math.prod(shape[:1]), math.prod(shape[1:])):
            declared = (*port.shape, *shape[len(port.shape) :])
            rows = "" if port.any_rows else f"{len(table)} rows of "
            split = self._rows.separator == "," and table.shape[1] == 2 and len(shape) <= 1
            raise InputError(
                f"{self._rows.path} has {rows}{table.shape[1]} columns, "
                f"but {port.name} is declared {declared}"
                + "; if its commas are decimal ones, say --decimal=comma"
                * split
            )
        return table.reshape(shape)

    def _data(self) -> Iterator[Row]:
        """The rows of data. It warns of empty ones among them, for later rows take their places."""
        first_empty = empty = skipped = 0
        for row in self._below:
            if not row.cells:
                # An empty line is only spacing, unless a row of one missing value looks the same.
                if self._width == 1 or (row.width > 1 and self._rows.separator != " "):
                    first_empty, empty = first_empty or row.line, empty + 1
            elif not row.cells[0].startswith("# ") or any(map(is_number, row.cells[1:])):
                if row.has_line_breaks:
                    self._check_quotes(row, own_rows=1)
                skipped = empty
                yield row
        if skipped:
            others = f", like {skipped - 1} more" * (skipped > 1)
            self._rows.warn(
                first_empty, f"this row is empty{others}; it is skipped, so later rows move up"
            )

    def _check_quotes(self, row: Row, own_rows: int) -> None:
        """Two stray quotes make one cell of all the rows between them. A note only has lines."""
        separator = self._rows.separator
        lines = [line.split(separator) for line in separator.join(row.cells).splitlines()]
        like_data = sum(
            len(cells) >= self._width and any(is_number(cells[column]) for column in self._columns)
            for cells in lines
        )
        if row.has_line_breaks and like_data > own_rows:
            self._rows.fail(row.line, None, "a quote opens here, and runs over later rows")

    def _check_widths(self, rows: list[Row]) -> None:
        margins = sorted({*range(self._width)} - {*self._columns}) if self._takes_all else []
        for row in rows:
            if len(row.cells) > self._width or (margins and any(map(row.cell, margins))):
                hint = "; decimal commas need semicolons between cells"
                hint *= self._rows.separator == ","
                self._rows.fail(
                    row.line, None, f"this row has more cells than those above it{hint}"
                )

    def _cells(self, rows: list[Row]) -> Iterable[Cell]:
        for row in rows:
            for column in self._columns:
                yield Cell(row.line, column, cleaned(row.cell(column)))

    def _numbers(self, rows: list[Row]) -> Values:
        port, shape = self._port, (len(rows), len(self._columns))
        if self._columns == list(range(self._width)):
            table = [row.cells for row in rows]
        else:
            table = [list(map(row.cell, self._columns)) for row in rows]
        text = "\n".join(map("\n".join, table))
        self._notation.learn(self._cells(rows), cleaned(text))
        if self._notation.mark != "," and port.kind != "complex" and _PLAIN.fullmatch(text):
            try:
                numbers = np.array(table, port.dtype)
                if numbers.shape == shape and np.isfinite(numbers).all():
                    return numbers
            except (ValueError, OverflowError):
                pass
        values = [self._notation.number(cell, port.kind) for cell in self._cells(rows)]
        return np.array(values, object if port.dtype is np.int64 else port.dtype).reshape(shape)
