"""The traced MLIR stays small, and says where each op came from."""

import re

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import ringsmith as rs


def traced(function, shape):
    return rs.circuit(x=rs.real(0, 1, shape=shape))(function)._trace()[0]


@pytest.mark.parametrize(
    ("function", "carried", "indices"),
    [
        (lambda x: x.transpose(2, 0, 1), "2, 0, 1", "0"),
        (lambda x: x[7], "1, 2", "7"),
        (lambda x: x[:, ::-1], "0, -1, 2", "2, 1, 0"),
        (lambda x: x.reshape(1000, 3, 2, 2), "0, 1, -1, -1", "0, 1, 2, 3"),
        (lambda x: np.roll(x, 1, axis=1), "0, -1, 2", "2, 0, 1"),
        (lambda x: np.pad(x, ((0, 0), (1, 0), (0, 0))), "0, -1, 2", "-1, 0, 1, 2"),
        (lambda x: np.stack([x, x], axis=1), "0, -1, 1, 2, 0, -1, 1, 2", "0, 1"),
        (lambda x: sliding_window_view(x, 2, axis=1), "0, -1, 2, -1", "0, 1, 1, 2"),
    ],
)
def test_unchanged_axes_are_carried(function, carried, indices):
    attributes = f"{{carried = array<i64: {carried}>, indices = array<i64: {indices}>}}"
    assert attributes in traced(function, (1000, 3, 4))


def test_an_op_has_the_range_of_its_expression():
    function = eval(compile("lambda x: 1 + np.sum(x * x)", 'a "b".py', "eval"), {"np": np})
    text = traced(function, 3)
    places = dict(re.findall(r"(#at\d+) = loc\((.*)\)", text))
    found = {op: places[at] for op, at in re.findall(r"= fhe\.(\w+) .* loc\((#at\d+)\)", text)}
    assert found["mul"] == r'"a \22b\22.py":1:22 to 1:27'
    assert found["sum"] == r'"a \22b\22.py":1:15 to 1:28'


def test_an_inner_product_with_itself_is_a_square():
    assert "fhe.mul %0, %0" in traced(lambda x: x @ x, 3)
