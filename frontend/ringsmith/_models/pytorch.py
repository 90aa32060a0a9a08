"""PyTorch's modules, by way of its exporter."""

import copy
import inspect
from collections.abc import Mapping
from typing import Any

import torch

from .._circuit import Circuit, check_declarations
from .._source import refusal
from .._types import BIT, INTEGER, InputType
from . import binding
from .reading import read

# The exporter takes an extent of 1 for a fixed one.
_TRIAL_ROWS = 2


def _example(module: torch.nn.Module, declared: InputType) -> torch.Tensor:
    shape = [extent or _TRIAL_ROWS for extent in declared.shape]
    # Integers are pixels or counts, unless the module looks them up.
    embeds = any(isinstance(part, torch.nn.Embedding) for part in module.modules())
    is_index = embeds and declared.element in (BIT, INTEGER)
    real = next((own.dtype for own in module.parameters()), torch.float32)
    return torch.zeros(shape, dtype=torch.int64 if is_index else real)


def circuit_of(module: Any, inputs: Mapping[str, InputType]) -> Circuit:
    title = type(module).__name__
    if not isinstance(module, torch.nn.Module):
        raise refusal(f"rs.from_torch takes a torch.nn.Module, not {title}")
    check_declarations(inputs)
    names = list(inputs)
    if len(names) > 1:
        leading = list(inspect.signature(module.forward).parameters)[: len(names)]
        if set(leading) != set(names):
            raise refusal(f"this {title} takes {', '.join(leading)}, not {', '.join(names)}")
        names = leading
    # A copy, so that the user's module keeps its mode and its device.
    module = copy.deepcopy(module).cpu().eval()
    rows = torch.export.Dim.DYNAMIC
    free = tuple({0: rows} if None in inputs[name].shape else None for name in names)
    try:
        program = torch.onnx.export(
            module,
            tuple(_example(module, inputs[name]) for name in names),
            input_names=names,
            dynamic_shapes=free if any(free) else None,
            dynamo=True,
            verbose=False,
        )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise refusal(f"PyTorch cannot export this {title}: {cause}") from error
    graph = read(program.model_proto, title)
    return binding.circuit_of(graph, {name: inputs[name] for name in names})
