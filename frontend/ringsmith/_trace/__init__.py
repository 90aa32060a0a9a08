"""Runs a circuit's Python on stand-ins for its inputs.

NumPy calls on an `Array` reduce to the few ops of the `fhe` dialect, and an engine takes those:
`Tracer` writes them as MLIR, and `Calculator` computes them in the clear.
"""

# These fill the tables that `Array` looks functions up in.
from . import dispatch, linalg, polynomials  # noqa: F401
