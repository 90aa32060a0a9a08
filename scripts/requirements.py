"""Prints what a developer needs from pyproject.toml, with the extras named as arguments."""

import sys
import tomllib
from pathlib import Path

settings = tomllib.loads(Path("pyproject.toml").read_text())
lists = [
    settings["build-system"]["requires"],
    settings["project"]["dependencies"],
    settings["dependency-groups"]["dev"],
    *(settings["project"]["optional-dependencies"][extra] for extra in sys.argv[1:]),
]
for requirements in lists:
    print(*requirements, sep="\n")
