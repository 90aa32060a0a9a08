"""Runs a circuit's Python on stand-ins for its inputs.

NumPy calls on an `Array` reduce to the few ops of the `fhe` dialect, and an engine takes those:
`Tracer` writes them as MLIR, and `Calculator` computes them in the clear.
"""

# These give `Array` its methods, and fill the tables that it looks functions up in.
from . import dispatch, linalg, methods, polynomials  # noqa: F401
