"""Circuits from trained models. scikit-learn and PyTorch come by way of ONNX.

`reading` opens a file, `graph` runs its nodes, and `operators` has the NumPy of each. They need the
`onnx` package, which is optional, and so are imported only when they are called for.
"""

import os
from typing import Any

from .._circuit import Circuit
from .._extras import require
from .._types import InputType


def from_onnx(model: str | os.PathLike[str] | bytes | Any, /, **inputs: InputType) -> Circuit:
    """The circuit of an ONNX model: a path, the file's bytes, or an `onnx.ModelProto`.

    Keywords declare the model's inputs. For a model with one input, any name will do. One output
    comes as a value, and several as a dict.
    """
    require("onnx", "onnx")
    from .binding import circuit_of
    from .reading import read

    return circuit_of(read(model), inputs)


def from_sklearn(model: Any, /, *, method: str = "predict", **inputs: InputType) -> Circuit:
    """The circuit of one method of a fitted estimator or pipeline. One keyword declares its rows.

    `method` is "predict", "predict_proba", "decision_function" or "transform". `predict` gives a
    classifier's index into `classes_`.
    """
    require("sklearn", "onnx", "sklearn", "skl2onnx")
    from .scikit import circuit_of

    return circuit_of(model, method, inputs)


def from_torch(module: Any, /, **inputs: InputType) -> Circuit:
    """The circuit of a `torch.nn.Module`, as it computes after `eval()`.

    Keywords declare the arguments of its `forward`. If there is only one, any name will do.
    """
    require("torch", "onnx", "torch", "onnxscript")
    from .pytorch import circuit_of

    return circuit_of(module, inputs)
