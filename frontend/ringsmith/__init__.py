"""Ringsmith compiles NumPy circuits to homomorphic encryption on the GPU or the CPU."""

from . import bigint, cluster, lib
from ._circuit import Circuit, circuit
from ._functions import approximate, assume, inv, lookup, repeat, sigmoid, take
from ._joint import compile_all
from ._layers import gelu, layer_norm, relu, silu, softmax
from ._models import from_onnx, from_sklearn, from_torch
from ._options import Parameters
from ._program import Program, load_program
from ._service import Remote, asgi, connect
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
    ServiceError,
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
    "Remote",
    "ResourceError",
    "SecretKey",
    "ServiceError",
    "approximate",
    "asgi",
    "assume",
    "bigint",
    "bit",
    "circuit",
    "cluster",
    "compile_all",
    "complex",
    "connect",
    "from_onnx",
    "from_sklearn",
    "from_torch",
    "gelu",
    "integer",
    "inv",
    "layer_norm",
    "lib",
    "load",
    "load_program",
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
