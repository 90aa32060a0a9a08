"""Runs `keygen --force` with a fault at each of its steps in turn, and prints what each left.

usage: keygen_faults.py MANIFEST FOLDER, under Faults.cpp. It works on copies of the folder.
"""

import ctypes
import itertools
import json
import os
import shutil
import sys
from pathlib import Path

import ringsmith as rs
from ringsmith._cli import main

# The exit status of a run that had fewer steps than the fault's number.
NO_FAULT = 99


def keygen(manifest, folder, step=None):
    """Forks, which is much quicker than starting Python."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if step:
        os.environ["FAULT_STEP"] = str(step)
    try:
        status = main(["keygen", manifest, "-o", folder, "--force", "--insecure", "--target=cpu"])
    except SystemExit as error:
        status = error.code
    os._exit(NO_FAULT if ctypes.CDLL(None).getenv(b"FAULT_STEP") else status)


def key_sets(folder):
    """The identifier of each key's set, which follows the first 16 bytes of its file."""
    paths = [Path(folder, f"{name}.key") for name in ("secret", "public", "evaluation")]
    return [rs.load(p).to_bytes()[16:32].hex() if p.exists() else None for p in paths]


def listing(folder):
    return {entry.name: entry.is_symlink() for entry in os.scandir(folder)}


if __name__ == "__main__":
    manifest, original = sys.argv[1:]
    for step in itertools.count(1):
        folder = shutil.copytree(original, f"{original}-{step}")
        status = keygen(manifest, folder, step)
        if status == NO_FAULT:
            break
        outcome = {"status": status, "sets": key_sets(folder), "files": listing(folder)}
        keygen(manifest, folder)
        outcome |= {"next sets": key_sets(folder), "next files": listing(folder)}
        print(json.dumps(outcome), flush=True)
