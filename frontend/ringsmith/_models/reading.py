"""Opens and checks an ONNX model, and turns it into a `Graph` of plain Python and NumPy values."""

import collections
import math
import os
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx.inliner
from google.protobuf.message import Error as ProtobufError
from onnx import AttributeProto, TensorProto, external_data_helper, helper, numpy_helper

from .._columns import quoted
from .._limits import CONSTANT
from .._os_errors import reporting_os_errors
from .._source import Location, refusal
from ..errors import FormatError
from .graph import Declared, Graph, Node
from .operators import OPERATORS

# The versions whose operators we have read. A later one may give an old name a new meaning.
OPSETS = {"": range(8, 30), "ai.onnx.ml": range(1, 6)}
# Exporters may join the names of all the nodes that they have fused.
_LONGEST_NAME = 120
# What protobuf, onnx and NumPy raise on a file that makes no sense.
_DAMAGE = (
    *(ProtobufError, onnx.checker.ValidationError, onnx.defs.SchemaError),
    *(ValueError, TypeError, LookupError, OSError, RuntimeError),
)


def read(source: Any, title: str = "model", output: str = "") -> Graph:
    """`title` stands in messages for a model that has no file. `output` keeps only that one."""
    folder = None
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        title, folder = path.name, path.parent
        with reporting_os_errors(f"cannot read {path}"):
            source = path.read_bytes()
    elif isinstance(source, onnx.ModelProto):
        source = source.SerializeToString()
    elif not isinstance(source, bytes):
        raise refusal(
            f"a model is a path, bytes or an onnx.ModelProto, not {type(source).__name__}"
        )
    try:
        model = onnx.load_model_from_string(source)
        _load_external_data(model, folder)
        if model.functions:
            onnx.checker.check_model(model)  # A function might call itself.
            model = onnx.inliner.inline_local_functions(model)
        _check(model)
        return _graph(model, title, output)
    except _DAMAGE as error:
        cause = _printable(str(error).partition("\n")[0], 300)
        raise FormatError(f"{title} is damaged, or is no ONNX model: {cause}") from error


def _load_external_data(model: onnx.ModelProto, folder: Path | None) -> None:
    for tensor in external_data_helper._get_all_tensors(model):
        if not external_data_helper.uses_external_data(tensor):
            continue
        place = external_data_helper.ExternalDataInfo(tensor).location
        if folder is None:
            raise FormatError(f"this model keeps data in the file {place!r}, so give its path")
        if not (folder / place).resolve().is_relative_to(folder.resolve()):
            raise FormatError(f"a model's data must lie in its folder, and {place!r} does not")
        external_data_helper.load_external_data_for_tensor(tensor, str(folder))


def _versions(model: onnx.ModelProto) -> dict[str, int]:
    return {_domain(own.domain): own.version for own in model.opset_import}


def _check(model: onnx.ModelProto) -> None:
    """ONNX's checker of whole models also refuses some that runtimes take, as for a lost shape."""
    graph, context = model.graph, onnx.checker.C.CheckerContext()
    context.ir_version, context.opset_imports = model.ir_version, _versions(model)
    if not graph.output or not model.opset_import:
        raise ValueError("it has no outputs, or no opset")
    known = {"", *(own.name for own in graph.input), *(own.name for own in graph.initializer)}
    known |= {own.values.name for own in graph.sparse_initializer}
    for node in graph.node:
        if not known.issuperset(node.input) or known.intersection(filter(None, node.output)):
            raise ValueError(f"the node {node.name!r} reads no earlier value, or replaces one")
        known.update(node.output)
        if (domain := _domain(node.domain)) not in context.opset_imports:
            raise ValueError(f"it has no opset for the domain {domain!r}")
        if domain in OPSETS and node.op_type in OPERATORS:
            # The checker takes a deprecated operator for an unknown one.
            version = min(context.opset_imports[domain], OPSETS[domain][-1])
            schema = onnx.defs.get_schema(node.op_type, version, domain)
            if not schema.deprecated:
                onnx.checker.check_node(node, context)
    if not (known - {""}).issuperset(own.name for own in graph.output):
        raise ValueError("nothing computes one of its outputs")


def _printable(text: str | bytes, most: int = _LONGEST_NAME) -> str:
    """Protobuf gives bytes for a string that is not UTF-8."""
    text = text if isinstance(text, str) else text.decode(errors="replace")
    text = "".join(letter if letter.isprintable() else "?" for letter in text)
    return text if len(text) <= most else f"{text[: most // 2]}...{text[-most // 2 :]}"


def _array(tensor: TensorProto | onnx.SparseTensorProto) -> np.ndarray:
    if isinstance(tensor, TensorProto):
        return numpy_helper.to_array(tensor)
    CONSTANT.check(math.prod(tensor.dims))
    values, places = _array(tensor.values), _array(tensor.indices)
    dense = np.zeros(tensor.dims, values.dtype)
    dense.flat[places if places.ndim == 1 else np.ravel_multi_index(places.T, dense.shape)] = values
    return dense


def _attribute(attribute: AttributeProto) -> Any:
    value = helper.get_attribute_value(attribute)
    match attribute.type:
        case AttributeProto.TENSOR | AttributeProto.SPARSE_TENSOR:
            return _array(value)
        case AttributeProto.STRING:
            return value.decode()
        case AttributeProto.STRINGS:
            return [text.decode() for text in value]
    return value


def _declared(value: onnx.ValueInfoProto) -> Declared:
    tensor = value.type.tensor_type
    shape = tuple(axis.dim_value if axis.dim_value > 0 else None for axis in tensor.shape.dim)
    kind = helper.tensor_dtype_to_np_dtype(tensor.elem_type).kind if tensor.elem_type else "O"
    return Declared(shape if tensor.HasField("shape") else None, kind)


def _domain(name: str) -> str:
    return "" if name == "ai.onnx" else name


def _is_known(operator: str, domain: str, version: int) -> bool:
    """An older opset will do where the operator has not changed since."""
    known = OPSETS[domain]
    if version < known[0]:
        return bool(onnx.defs.get_schema(operator, known[0], domain).since_version <= version)
    return version in known


def _nodes(model: onnx.ModelProto, title: str) -> list[Node]:
    versions = _versions(model)
    uses = collections.Counter(node.name for node in model.graph.node)
    nodes = []
    for number, node in enumerate(model.graph.node):
        domain = _domain(node.domain)
        operator = node.op_type if domain in OPSETS else f"{domain}.{node.op_type}"
        name = f"'{_printable(node.name)}'" if node.name else ""
        name = name if name and uses[node.name] == 1 else f"{number} {name}".strip()
        at = Location(f"{title}, node {name} ({_printable(operator)})", 0)
        if domain in OPSETS and not _is_known(node.op_type, domain, versions[domain]):
            known = OPSETS[domain]
            raise refusal(
                f"this model has opset {versions[domain]} of {domain or 'ONNX'}, and Ringsmith "
                f"reads {known[0]} to {known[-1]}",
                "export it for one of those, or use onnx.version_converter",
                at=Location(title, 0),
            )
        attributes = {own.name: _attribute(own) for own in node.attribute}
        nodes.append(
            Node(operator, list(node.input), list(node.output), attributes, versions[domain], at)
        )
    return nodes


def _graph(model: onnx.ModelProto, title: str, output: str) -> Graph:
    constants = {own.name: _array(own) for own in model.graph.initializer}
    constants |= {own.values.name: _array(own) for own in model.graph.sparse_initializer}
    # Old models list their weights among their inputs too.
    inputs = {own.name: _declared(own) for own in model.graph.input if own.name not in constants}
    names = [own.name for own in model.graph.output]
    if not all(isinstance(name, str) for name in (*inputs, *names)):
        raise ValueError("a name is not UTF-8")
    if output and output not in names:
        raise refusal(f"its outputs are {quoted(names)}, not {output!r}", at=Location(title, 0))
    graph = Graph(title, inputs, [output] if output else names, _nodes(model, title), constants)
    graph.prune()
    if lacking := [node.at.file for node in graph.nodes if node.operator not in OPERATORS]:
        raise refusal(
            f"Ringsmith lacks the operator of {len(lacking)} node{'s' * (len(lacking) > 1)}",
            *lacking,
            "docs/models.md lists the operators that it has",
            at=graph.at,
        )
    return graph
