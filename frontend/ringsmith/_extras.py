"""The optional packages, which pyproject.toml groups into extras."""

import importlib

from .errors import ResourceError


def require(extra: str, *packages: str) -> None:
    for package in packages:
        try:
            importlib.import_module(package)
        except ImportError as error:
            raise ResourceError(
                f"this needs {package}: pip install 'ringsmith[{extra}]'"
            ) from error
