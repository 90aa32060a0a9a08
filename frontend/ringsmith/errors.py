"""The exceptions and warnings of Ringsmith. None of them shows key material or a secret value."""

from typing import Any


class Error(Exception):
    """The base of every error that Ringsmith raises."""


class CompileError(Error):
    """A circuit that cannot be compiled. The message names the user's line and a remedy."""


class InputError(Error):
    """An input of the wrong name, shape, type or range. The message names the element."""


class AssumptionError(InputError):
    """Inputs that break an `rs.assume` of the circuit, or leave a calibrated range."""


class DecryptionError(Error):
    """A broken assumption, or a result outside its proved range or with too much noise.

    Never tell the server of one: whether decryption fails reveals something of the secret key.
    """

    rows: list[int] | None = None
    """With a free axis: the rows of the chunks that failed."""
    partial: Any = None
    """The results of the other rows, in their order; or None if there are none."""


class KeyMismatchError(Error):
    """A key or ciphertext of another key set, or of other parameters."""


class FormatError(Error):
    """A damaged, foreign or newer file."""


class ResourceError(Error):
    """Too little memory or disk, a file out of reach, or no GPU or toolchain."""


class ServiceError(Error):
    """A server that is out of reach, or that refuses a request for a reason with no other class."""

    status: int | None = None
    """The HTTP status, if there was an answer."""


class AccuracyWarning(UserWarning):
    """The circuit computes what was asked, which is far from what was probably meant."""


class CostWarning(UserWarning):
    """The best program that was found is far larger than its data. The message names the line."""
