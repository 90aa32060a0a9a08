"""Runs `ringsmith-compile`, and speaks its protocol; see docs/compiler-interface.md."""

import contextlib
import json
import signal
import subprocess
import tempfile
from pathlib import Path
from subprocess import PIPE
from typing import Any

from ._os_errors import reporting_os_errors
from ._runtime import NATIVE
from ._source import Location, render, warn
from ._trace.sampling import UserFunctions
from .errors import AccuracyWarning, CompileError, CostWarning, ResourceError

COMPILER = NATIVE / "bin" / "ringsmith-compile"

# By the severity of the diagnostic.
_WARNINGS = {"warning": AccuracyWarning, "remark": CostWarning}
# A crash starts with its cause, and goes on with a long trace of the stack.
_LONGEST_DETAIL = 2000


def _converse(process: subprocess.Popen[bytes], functions: UserFunctions) -> list[dict[str, Any]]:
    assert process.stdin and process.stdout
    diagnostics = []
    for message in map(json.loads, process.stdout):
        if "sample" not in message:
            diagnostics.append(message)
            continue
        answer = functions.samples(message["sample"], message["points"])
        # If the compiler has died, its status says why.
        with contextlib.suppress(BrokenPipeError):
            process.stdin.write(answer)
            process.stdin.flush()
    return diagnostics


def _rendered(diagnostic: dict[str, Any]) -> str:
    location = Location(**diagnostic["location"]) if "location" in diagnostic else None
    notes = diagnostic.get("notes", ())
    severity = "error" if diagnostic["severity"] == "error" else "warning"
    return render(location, diagnostic["message"], notes, severity)


def _run(command: list[Path], functions: UserFunctions, log: Path) -> list[dict[str, Any]]:
    """Gives the compiler's warnings, or raises its error."""
    with (
        log.open("wb") as errors,
        subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=errors) as process,
    ):
        try:
            diagnostics = _converse(process, functions)
        except BaseException:
            process.kill()
            raise
    for diagnostic in diagnostics:
        if diagnostic["severity"] == "error":
            raise CompileError(_rendered(diagnostic))
    if (status := process.returncode) == -signal.SIGKILL:
        raise ResourceError("the compiler was killed, most likely for want of memory")
    if status:
        detail = log.read_text(errors="replace")[:_LONGEST_DETAIL].strip()
        raise CompileError(f"internal error: the compiler's status is {status}\n{detail}")
    return diagnostics


def run_compiler(
    module: str, functions: UserFunctions, manifest: bytes | None, constants: dict[str, bytes]
) -> dict[str, bytes]:
    """The files that the compiler writes, by name. `manifest` is an earlier one, to follow.

    `constants` are the files that `module` names. Each is dropped once it is written.
    """
    if not COMPILER.exists():
        raise ResourceError(f"this installation has no compiler: {COMPILER} is missing")
    with reporting_os_errors("cannot run the compiler"), tempfile.TemporaryDirectory() as scratch:
        source, log, folder = (Path(scratch, name) for name in ("circuit.mlir", "log", "out"))
        source.write_text(module)
        for name in list(constants):
            Path(scratch, name).write_bytes(constants.pop(name))
        folder.mkdir()
        command = [COMPILER, source, folder]
        if manifest is not None:
            command.append(Path(scratch, "earlier.json"))
            command[-1].write_bytes(manifest)
        diagnostics = _run(command, functions, log)
        files = {path.name: path.read_bytes() for path in folder.iterdir()}
    for text, severity in dict.fromkeys((_rendered(d), d["severity"]) for d in diagnostics):
        warn(text, _WARNINGS[severity])
    return files
