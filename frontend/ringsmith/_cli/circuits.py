"""Loads a circuit from the user's Python file."""

import contextlib
import sys
import types
from collections.abc import Iterator
from pathlib import Path

from .._circuit import Circuit
from .._os_errors import reporting_os_errors
from .._source import Location, origin, render
from ..errors import CompileError, Error


def split_suffix(text: str) -> tuple[str, str]:
    """FILE:SUFFIX, where either part may hold colons of its own."""
    cuts = [len(text), *(index for index, letter in enumerate(text) if letter == ":")]
    cut = next((cut for cut in cuts if cut and Path(text[:cut]).exists()), cuts[-1])
    return text[:cut], text[cut + 1 :]


@contextlib.contextmanager
def running(path: str) -> Iterator[None]:
    """Runs the user's code. Its faults become one message, and its prints stay out of results."""
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    except (Error, MemoryError):
        raise
    except SyntaxError as error:
        location = Location(error.filename or path, error.lineno or 1)
        raise CompileError(render(location, f"SyntaxError: {error.msg}")) from error
    except Exception as error:
        raise CompileError(
            render(origin(error, path), f"{type(error).__name__}: {error}")
        ) from error


def load_circuit(text: str) -> Circuit:
    path, name = split_suffix(text)
    with reporting_os_errors(f"cannot read {path}"):
        source = Path(path).read_bytes()
    module = sys.modules["__circuit__"] = types.ModuleType("__circuit__")
    module.__file__ = str(Path(path).absolute())
    sys.path.insert(0, str(Path(path).resolve().parent))
    sys.argv = [path]
    with running(path):
        exec(compile(source, path, "exec"), vars(module))
    circuits = {key: value for key, value in vars(module).items() if isinstance(value, Circuit)}
    if name in circuits:
        return circuits[name]
    own = {circuit for circuit in circuits.values() if circuit.__module__ == module.__name__}
    if not name and len(choices := own or set(circuits.values())) == 1:
        return choices.pop()
    if not circuits:
        raise CompileError(f"{path} defines no circuit; decorate a function with @rs.circuit(...)")
    fault = f"has no circuit {name!r}" if name else "has several circuits"
    raise CompileError(f"{path} {fault}; pick one as {path}:NAME, from {', '.join(circuits)}")
