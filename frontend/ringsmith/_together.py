"""Replaces several files as one, so that even `kill -9` leaves all of the old or all of the new.

Only a single rename is atomic. So for an instant each file becomes a link that leads through one
more link, `current`, and a rename of that one changes them all:

    a.key -> .a.key.ringsmith-switch/current/0     current -> old, and then new
    old/0 -> .a.key.ringsmith-old                  a hard link to the old file
    new/0 -> .a.key.ringsmith-new                  the draft

Then each draft moves over its link. What a killed process leaves still leads to one whole set, and
the next replacement tidies it up.
"""

import contextlib
import errno
import fcntl
import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from ._os_errors import reporting_os_errors
from .errors import ResourceError

_OLD, _NEW, _LINK, _SWITCH = (f".ringsmith-{role}" for role in ("old", "new", "link", "switch"))


def replace_together(writers: Mapping[Path, Callable[[Path], None]]) -> None:
    """Has each function write its file under a name that it is given, and puts them all in place.

    A file that is a link is followed. A file system with no links, such as FAT, gets one rename
    after another in the given order, and only `kill -9` can come between them.
    """
    first = next(iter(writers))
    with reporting_os_errors(f"cannot write in {first.parent}"), _locked(first.parent):
        switch = _beside(_real(first.parent) / first.name, _SWITCH)
        _settle(list(writers), switch)
        try:
            drafted = [file for path in writers if (file := _write_draft(path, writers[path]))]
            if all(map(_takes_links, drafted)):
                _switch_over(drafted, switch)
            else:
                _to_the_end(lambda: _rename_each(drafted))
        finally:
            _to_the_end(lambda: _settle(list(writers), switch))


def _to_the_end(steps: Callable[[], None]) -> None:
    """Holds back Ctrl-C and SIGTERM for a few quick steps, which must be safe to start again."""
    try:
        steps()
    except (KeyboardInterrupt, SystemExit):
        steps()
        raise


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _beside(file: Path, role: str) -> Path:
    return file.with_name(f".{file.name}{role}")


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Makes processes take turns, where the file system has locks."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with contextlib.suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _write_draft(path: Path, write: Callable[[Path], None]) -> Path | None:
    """Gives the file that the draft is for. A device or a pipe has none: it is written directly."""
    if path.exists() and not path.is_file():
        write(path)
        return None
    file = _real(path)
    draft = _beside(file, _NEW)
    try:
        if file.exists():
            # An atomic write keeps the permissions of the file that it replaces.
            draft.touch(file.stat().st_mode & 0o777)
        write(draft)
    except ResourceError as error:
        raise ResourceError(str(error).replace(str(draft), str(path))) from None
    return file


def _takes_links(file: Path) -> bool:
    try:
        (trial := _beside(file, _LINK)).symlink_to(file.name)
    except OSError as error:
        if error.errno in (errno.EPERM, errno.EOPNOTSUPP, errno.ENOSYS):
            return False
        raise
    trial.unlink()
    return True


def _keep_old(file: Path) -> None:
    old = _beside(file, _OLD)
    try:
        old.hardlink_to(file)
    except OSError:
        # Some file systems have no hard links, and Linux refuses them to another user's file.
        old.touch(file.stat().st_mode & 0o777)
        shutil.copyfile(file, old)


def _link(link: Path, target: Path) -> None:
    """Puts a link in the place of anything. It is relative, so that the folder may be moved."""
    draft = _beside(link, _LINK)
    draft.symlink_to(os.path.relpath(target, link.parent))
    draft.replace(link)


def _switch_over(files: list[Path], switch: Path) -> None:
    for side, role in ("old", _OLD), ("new", _NEW):
        (switch / side).mkdir(parents=True)
        for number, file in enumerate(files):
            _link(switch / side / str(number), _beside(file, role))
    for file in filter(Path.exists, files):
        _keep_old(file)
    _link(switch / "current", switch / "old")
    for number, file in enumerate(files):
        _link(file, switch / "current" / str(number))
    _link(switch / "current", switch / "new")


def _rename_each(files: list[Path]) -> None:
    for file in files:
        if (draft := _beside(file, _NEW)).exists():
            draft.replace(file)


def _settle(paths: list[Path], switch: Path) -> None:
    """Makes a plain file of whatever each path leads to, and removes all else that was made."""
    for path in paths:
        file = _real(path)
        if file.suffix in (_OLD, _NEW):
            chosen, file = file, file.with_name(file.stem.removeprefix("."))
            if chosen.exists():
                chosen.replace(file)
            else:
                file.unlink()
        for role in _OLD, _NEW, _LINK:
            if os.path.lexists(leftover := _beside(file, role)):
                leftover.unlink()
    if switch.exists():
        shutil.rmtree(switch)
