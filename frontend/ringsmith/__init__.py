"""Ringsmith compiles NumPy circuits to homomorphic encryption on the GPU or the CPU."""

from . import bigint, cluster, lib
from ._circuit import Circuit, circuit
from ._functions import approximate, assume, inv, lookup, repeat, sigmoid, take
from ._layers import gelu, layer_norm, relu, silu, softmax
from ._options import Parameters
from ._program import Program
from ._types import bit, complex, integer, modular, polynomial, real
from .client import Ciphertext, Client, EvaluationKey, KeySet, PublicKey, SecretKey, load
from .errors import (
    AccuracyWarning,
    AssumptionError,
    CompileError,
    CostWarning,
    DecryptionError,
    Error,
    FormatError,
    InputError,
    KeyMismatchError,
    ResourceError,
)

__all__ = [
    "AccuracyWarning",
    "AssumptionError",
    "Ciphertext",
    "Circuit",
    "Client",
    "CompileError",
    "CostWarning",
    "DecryptionError",
    "Error",
    "EvaluationKey",
    "FormatError",
    "InputError",
    "KeyMismatchError",
    "KeySet",
    "Parameters",
    "Program",
    "PublicKey",
    "ResourceError",
    "SecretKey",
    "approximate",
    "assume",
    "bigint",
    "bit",
    "circuit",
    "cluster",
    "complex",
    "gelu",
    "integer",
    "inv",
    "layer_norm",
    "lib",
    "load",
    "lookup",
    "modular",
    "polynomial",
    "real",
    "relu",
    "repeat",
    "sigmoid",
    "silu",
    "softmax",
    "take",
]
