"""Places in the user's source, and messages that quote them."""

import ast
import contextlib
import dis
import functools
import itertools
import linecache
import os
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from pathlib import Path
from types import CodeType, FrameType
from typing import NamedTuple

import numpy as np

from .errors import CompileError

_LIBRARIES = tuple(f"{Path(file).parent}{os.sep}" for file in (__file__, np.__file__))
# Users hand traced values to these, and it is their own line that they can change.
_OTHER_LIBRARIES = ("pandas", "scipy", "sklearn", "torch")


class Location(NamedTuple):
    """Columns count bytes from 1, and a range ends before its last column.

    A model has no lines. Its places have the line 0, and `file` names the model and the node.
    """

    file: str
    line: int
    column: int = 1
    end_line: int = 0
    end_column: int = 0


_BLAMED: ContextVar[Location | None] = ContextVar("blamed", default=None)
_SITES: dict[tuple[int, int], tuple[CodeType, Location]] = {}
# Each keeps a code object alive, and a notebook makes new ones without end.
_MOST_SITES = 10_000


@functools.lru_cache(maxsize=64)
def _positions(code: CodeType) -> list[tuple[int | None, ...]]:
    return list(code.co_positions())


def _locate(code: CodeType, instruction: int) -> Location:
    line, end_line, column, end_column = _positions(code)[instruction // 2]
    if line is None or end_line is None or column is None or end_column is None:
        return Location(code.co_filename, line or code.co_firstlineno)
    return Location(code.co_filename, line, column + 1, end_line, end_column + 1)


def _package(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def _is_library(frame: FrameType) -> bool:
    return frame.f_code.co_filename.startswith(_LIBRARIES) or _package(frame) in _OTHER_LIBRARIES


def _user_frame() -> FrameType:
    """The innermost frame that is neither ours nor a library's."""
    frame = sys._getframe(1)
    while _is_library(frame) and frame.f_back:
        frame = frame.f_back
    return frame


def calling_library() -> str | None:
    """The library other than NumPy that the user's running expression has called."""
    user, frame = _user_frame(), sys._getframe()
    while frame.f_back and frame.f_back is not user:
        frame = frame.f_back
    return _package(frame) if _package(frame) in _OTHER_LIBRARIES else None


def is_assigning() -> bool:
    """Whether the user's running expression is `a[key] = value`."""
    frame = _user_frame()
    return dis.opname[frame.f_code.co_code[frame.f_lasti]] in ("STORE_SUBSCR", "STORE_SLICE")


def warn(text: str, category: type[Warning]) -> None:
    """Warns on behalf of the user's call."""
    user, frame, level = _user_frame(), sys._getframe(), 1
    while frame is not user and frame.f_back:
        frame, level = frame.f_back, level + 1
    warnings.warn(text, category, stacklevel=level)


def user_package() -> str:
    """The top-level package of the user's code that is running."""
    return _package(_user_frame())


@contextlib.contextmanager
def blaming(location: Location) -> Iterator[None]:
    """For work on the user's behalf while none of their expressions is running."""
    token = _BLAMED.set(location)
    try:
        yield
    finally:
        _BLAMED.reset(token)


def here() -> Location:
    """The user's expression that is running."""
    if blamed := _BLAMED.get():
        return blamed
    frame = _user_frame()
    # Hashing a code object reads all of it. The entry keeps it alive, so its id stays its own.
    site = id(frame.f_code), frame.f_lasti
    if (known := _SITES.get(site)) is None:
        if len(_SITES) > _MOST_SITES:
            _SITES.clear()
        known = _SITES[site] = frame.f_code, _locate(frame.f_code, frame.f_lasti)
    return known[1]


def origin(error: BaseException, file: str | None = None) -> Location | None:
    """The user's innermost expression in an exception's traceback, in `file` if it is given."""
    found = None
    trace = error.__traceback__
    while trace:
        code = trace.tb_frame.f_code
        name = code.co_filename
        if name == file or (file is None and not _is_library(trace.tb_frame)):
            found = _locate(code, trace.tb_lasti)
        trace = trace.tb_next
    return found


def _underline(expression: str) -> str:
    """Carets under the whole expression, or under its operator if it is a binary one."""
    try:
        node = ast.parse(expression, mode="eval").body
    except SyntaxError:
        node = None
    if not isinstance(node, ast.BinOp) or not expression.isascii():
        return "^" * len(expression)
    between = range(node.left.end_col_offset or 0, node.right.col_offset)
    return "".join(
        "^" if index in between and character not in " ()" else "~"
        for index, character in enumerate(expression)
    )


def _quote(location: Location) -> list[str]:
    line = linecache.getline(location.file, location.line).rstrip()
    text = line.lstrip()
    if not text:
        return []
    end = location.end_column - 1 if location.end_line == location.line else None
    before = line.encode()[: location.column - 1].decode(errors="replace").lstrip()
    expression = line.encode()[location.column - 1 : end].decode(errors="replace")
    if not location.end_line or not expression:
        return [f"    {text}"]
    return [f"    {text}", " " * (4 + len(before)) + _underline(expression)]


def render(
    location: Location | None, message: str, notes: Iterable[str] = (), severity: str = "error"
) -> str:
    head = [message]
    if location:
        place = f"{location.file}:{location.line}" if location.line else location.file
        head = [f"{place}: {severity}: {message}", *_quote(location)]
    return "\n".join(itertools.chain(head, (f"note: {note}" for note in notes)))


def refusal(message: str, *notes: str, at: Location | None = None) -> CompileError:
    """An error at `at`, or else at the user's expression that is running."""
    return CompileError(render(at or here(), message, notes))
