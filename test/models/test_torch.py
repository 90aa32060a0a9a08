"""Modules against PyTorch itself. It is large, and so is not among the packages for development."""

import numpy as np
import pytest

import ringsmith as rs

torch = pytest.importorskip("torch")
pytest.importorskip("onnxscript")
nn = torch.nn


def expected(module, *inputs):
    with torch.no_grad():
        return module.eval()(*(torch.tensor(x, dtype=torch.float32) for x in inputs)).numpy()


@pytest.mark.parametrize("rows", [1, None])
def test_a_small_convolutional_network(rows, toy):
    torch.manual_seed(0)
    module = nn.Sequential(
        *(nn.Conv2d(1, 2, 3, padding=1), nn.BatchNorm2d(2), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(2, 4, 3), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Dropout(), nn.Linear(4, 3)),
    )
    module(torch.rand(8, 1, 8, 8))  # This moves the normalization's statistics.
    circuit = rs.from_torch(module, x=rs.real(0, 1, shape=(rows, 1, 8, 8)))
    assert module.training
    x = np.random.default_rng(0).random((rows or 3, 1, 8, 8))
    np.testing.assert_allclose(circuit(x), expected(module, x), rtol=0, atol=1e-5)
    found = circuit.compile(tolerance=0.05, **toy).run(x=x)
    np.testing.assert_allclose(found, expected(module, x), rtol=0, atol=0.05)


def test_a_transformers_layer():
    torch.manual_seed(0)
    module = nn.TransformerEncoderLayer(8, 2, 16, activation="gelu", batch_first=True)
    x = np.random.default_rng(0).uniform(-1, 1, (1, 5, 8))
    found = rs.from_torch(module, tokens=rs.real(-1, 1, shape=x.shape))(x)
    np.testing.assert_allclose(found, expected(module, x), rtol=0, atol=1e-5)


class Difference(nn.Module):
    def forward(self, a, b):
        return (a - b).view(a.size(0), -1)


class Branching(nn.Module):
    def forward(self, x):
        return x if x.sum() > 0 else -x


def test_keywords_name_the_arguments():
    rows = rs.real(0, 9, shape=(None, 1, 1))
    assert rs.from_torch(Difference(), b=rows, a=rows)(a=[[[5]]], b=[[[3]]]).tolist() == [[2]]
    for module, inputs, message in [
        (Difference(), {"a": rows, "c": rows}, "this Difference takes a, b, not a, c"),
        (Branching(), {"x": rows}, "PyTorch cannot export this Branching"),
        (np.tanh, {"x": rows}, "takes a torch.nn.Module, not ufunc"),
    ]:
        with pytest.raises(rs.CompileError, match=message):
            rs.from_torch(module, **inputs)
