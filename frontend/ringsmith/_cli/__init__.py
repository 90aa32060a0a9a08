"""The `ringsmith` command: how it starts and ends."""

import os
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import Any

from tqdm import tqdm

from ..errors import Error
from .arguments import make_parser


def _say(message: object, *details: Any, **more: Any) -> None:
    """It also stands in for `warnings.showwarning`, whose other arguments it ignores."""
    text = str(message)
    located = ": error: " in text or ": warning: " in text
    # Unlike `print`, this keeps clear of the line that shows progress.
    tqdm.write(text if located else f"ringsmith: {text}", file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    parser = make_parser()
    # argparse takes a list of inputs only where no option interrupts it.
    arguments, rest = parser.parse_known_args(argv)
    if rest and ("inputs" not in arguments or any(word.startswith("-") for word in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    arguments.inputs = getattr(arguments, "inputs", []) + rest
    # Ending by an exception removes the drafts of files.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _say
            arguments.command(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except (Error, OSError, MemoryError) as error:
        _say(str(error) or "out of memory")
        return 1
    return 0
