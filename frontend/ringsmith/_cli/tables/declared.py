"""Matches a CSV file to an input whose declaration names its columns."""

from ..._columns import is_numbering, quoted
from ..._inputs import Port
from ...errors import InputError
from .cells import folded, is_number
from .header import Layout, all_columns, named_columns, names_in, under_names
from .rows import Row, Rows


def has_names_down(sample: list[Row], port: Port) -> bool:
    """Whether each row is a name and a value, as when a Series is saved."""
    if len(port.shape) != 1:
        return False
    labels = {folded(name) for name in port.columns if not is_number(name)}
    return any(folded(row.cell(0)) in labels and any(map(is_number, row.cells)) for row in sample)


def values_beside_names(rows: Rows, sample: list[Row], selection: str) -> Layout:
    """The selected column of such a file, or else its second. Other rows are passed over."""
    return named_columns(rows, sample, selection) if selection else Layout([], [1], 2)


def rows_by_name(rows: Rows, data: list[Row], port: Port) -> list[Row]:
    found: dict[str, list[Row]] = {}
    spell = folded if len(set(map(folded, port.columns))) == len(port.columns) else str
    for row in data:
        found.setdefault(spell(row.cell(0)), []).append(row)
    if missing := [name for name in port.columns if spell(name) not in found]:
        raise InputError(f"{rows.path} has no row for {quoted(missing)} of {port.name}")
    for name in port.columns:
        if repeats := found[spell(name)][1:]:
            rows.fail(repeats[0].line, None, f"several rows are named {name!r}")
    return [found[spell(name)][0] for name in port.columns]


def declared_columns(
    rows: Rows, sample: list[Row], selection: str, port: Port, header: str | None
) -> Layout | None:
    """The columns that the input names, in its order; or None if the file has no names for them."""
    if selection:
        return _selected(rows, sample, selection, port)
    if len(port.shape) > 2:
        _check_cycle(rows, all_columns(rows, sample, port, header), port)
        return None

    numeric = all(map(is_number, port.columns))
    if layout := under_names(rows, sample[:2] if numeric else sample, [list(port.columns)]):
        if not numeric or header == "yes":
            return layout
        if not header:
            doubt = "this row may name the columns; say --header=yes or --header=no"
            rows.fail(layout.above[0].line, None, doubt)

    declared = set(map(folded, port.columns))
    for row in reversed(all_columns(rows, sample, port, header).above):
        names = [name.strip() for name in names_in(rows, row)]
        present = declared & set(map(folded, names))
        is_header = len(names) >= len(declared) and not row.cells[0].startswith("#")
        if present or (is_header and not is_numbering(names)):
            missing = [name for name in port.columns if folded(name) not in present]
            rows.fail(
                row.line,
                None,
                f"the header lacks {quoted(missing)} of {port.name}: it has {quoted(names)}. "
                f"To read other columns in their place, list them as {rows.path}:a,b",
            )
    return None


def _selected(rows: Rows, sample: list[Row], selection: str, port: Port) -> Layout | None:
    """The declared names may be listed in any order. Other names stand for them, place by place."""
    listed = [folded(name) for name in selection.split(",")]
    declared = list(map(folded, port.columns))
    if sorted(listed) == sorted(declared):
        return under_names(rows, sample, [list(port.columns)])
    for place, name in enumerate(listed):
        if name in declared and name != declared[place % len(declared)]:
            raise InputError(
                f"{rows.path}:{selection} lists {name!r} in the place of "
                f"{port.columns[place % len(declared)]!r}; {port.name} has {quoted(port.columns)}"
            )
    return None


def _check_cycle(rows: Rows, layout: Layout, port: Port) -> None:
    """A row of the file holds several of the input's, so the names come round again and again."""
    declared = list(map(folded, port.columns))
    for row in layout.above:
        for place, column in enumerate(layout.columns):
            name = folded(row.cell(column).lstrip("# "))
            if name in declared and name != declared[place % len(declared)]:
                expected = port.columns[place % len(declared)]
                rows.fail(row.line, column, f"{port.name} has {expected!r} here, not {name!r}")
