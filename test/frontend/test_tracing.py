"""The traced MLIR stays small, and says where each op came from."""

import re

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from traced_text import interpret

import ringsmith as rs
from ringsmith._options import module_options
from ringsmith._trace import reductions, spelling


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


def ops_of(function, kind):
    return re.findall(r"= fhe\.(\w+)", rs.circuit(x=kind)(function)._trace()[0])


@pytest.mark.parametrize(
    "reduce",
    [np.prod, np.all, np.any, np.multiply.reduce, np.logical_and.reduce, np.bitwise_or.reduce],
)
def test_a_product_of_secrets_is_one_op(reduce):
    ops = ops_of(lambda x: reduce(x), rs.bit(shape=(9, 5)))
    assert ops.count("prod") == 1 and "mul" not in ops
    assert "prod" not in ops_of(lambda x: reduce(x), rs.bit(shape=(9, 5), public=True))


def test_a_product_names_its_axes_in_order():
    text = traced(lambda x: x.prod(axis=(-1, 1)), (None, 3, 4, 5))
    assert re.search(r"fhe\.prod %0 \{axes = array<i64: 1, 3>\} : .* -> tensor<\?x4x!", text)


@pytest.mark.parametrize(("count", "steps"), [(1, 0), (2, 1), (32, 1), (33, 2), (1025, 3)])
def test_a_running_sum_takes_steps_of_32(count, steps):
    circuit = rs.circuit(x=rs.integer(-9, 9, shape=count))(lambda x: np.cumsum(x))
    text, x = circuit._trace()[0], np.random.default_rng(0).integers(-9, 10, count)
    assert text.count("fhe.sum") == steps
    np.testing.assert_array_equal(interpret(text, x=x)[0], np.cumsum(x))


def test_a_very_long_running_sum_takes_steps_of_two(monkeypatch):
    monkeypatch.setattr(reductions, "LISTED", reductions.LISTED._replace(most=32 * 63))
    assert ops_of(lambda x: np.cumsum(x), rs.real(0, 1, shape=64)).count("add") == 6


def test_prices_are_spelt_as_mlir_numbers():
    options = module_options(bandwidth=10**20, rows=np.int8(3), max_key_bytes=1e9)
    assert spelling.options(options).endswith(
        "bandwidth = 1.0e+20, evaluations = 100, rows = 3, max_key_bytes = 1000000000>"
    )
