import numpy as np
import onnx
import onnxruntime
import pytest

import ringsmith as rs


@pytest.fixture
def model():
    """Makes a model from ONNX's own text, and weights by name. Node i is called `/n{i}`."""

    def make(text, opset=18, **weights):
        header = f'<ir_version: 10, opset_import: ["": {opset}, "ai.onnx.ml": 3, "acme": 1]>'
        proto = onnx.parser.parse_model(f"{header} g {text}")
        for number, node in enumerate(proto.graph.node):
            node.name = f"/n{number}"
        for name, values in weights.items():
            values = np.asarray(values)
            values = values.astype(np.float32) if values.dtype.kind == "f" else values
            proto.graph.initializer.append(onnx.numpy_helper.from_array(values, name))
        return proto

    return make


@pytest.fixture
def reference():
    """onnxruntime's outputs, as a list, for the inputs in their order."""

    def run(proto, *inputs):
        source = proto.SerializeToString() if isinstance(proto, onnx.ModelProto) else proto
        session = onnxruntime.InferenceSession(source)
        types = {"tensor(float)": np.float32, "tensor(int64)": np.int64}
        pairs = zip(session.get_inputs(), inputs, strict=True)
        return session.run(None, {own.name: np.asarray(x, types[own.type]) for own, x in pairs})

    return run


@pytest.fixture
def toy(target):
    """Options for a ring that is quick, and large enough for a GPU where one is the target."""
    parameters = rs.Parameters(ring_degree=1024 if target == "cuda" else 256)
    return {"target": target, "parameters": parameters, "insecure": True}
