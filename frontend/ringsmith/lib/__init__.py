"""Circuits that are ready to call, written in the same language as yours."""

from . import aes

__all__ = ["aes"]
