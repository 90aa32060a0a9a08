"""Counts of operations and the size of the IR follow the program's text, not its data."""

import math
import os
from functools import partial

import numpy as np
import pytest

import ringsmith as rs

rng = np.random.default_rng(0)


def report_of(function, options=None, **shapes):
    """Runs the function encrypted, to show that the counts are those of a right program."""
    circuit = rs.circuit(**{name: rs.real(-1, 1, shape=s) for name, s in shapes.items()})(function)
    program = circuit.compile(**options or {})
    inputs = {name: rng.uniform(-1, 1, shape) for name, shape in shapes.items()}
    np.testing.assert_allclose(program.run(**inputs), function(**inputs), rtol=0, atol=1e-3)
    return program.report()


@pytest.mark.parametrize("shape", [(100,), (100, 8), (100, 2048)])
def test_a_sum_of_products_is_relinearized_once(shape):
    report = report_of(lambda x, y: sum(x[i] * y[i] for i in range(100)), x=shape, y=shape)
    assert report["relinearizations"] == 1


def test_products_of_separate_inputs_are_relinearized_once():
    shapes = {f"x{i}": (4,) for i in range(101)}
    report = report_of(lambda **x: sum(x[f"x{i}"] * x[f"x{i + 1}"] for i in range(100)), **shapes)
    assert report["relinearizations"] == 1


def test_a_matrix_takes_baby_and_giant_steps():
    matrix = rng.uniform(-1, 1, (256, 256))
    assert report_of(lambda x: matrix @ x, {"layout": "direct"}, x=(256,))["rotations"] <= 40


def test_a_polynomial_takes_paterson_and_stockmeyers_count():
    coefficients = rng.uniform(-1, 1, 64)
    report = report_of(lambda x: np.polyval(coefficients, x), x=(16,))
    assert report["relinearizations"] <= 18
    assert report["depth"] <= 7


def test_a_long_product_is_balanced():
    # Separate inputs need no masks, whose levels would count in the depth too.
    shapes = {f"x{i}": (3,) for i in range(16)}
    assert report_of(lambda **x: math.prod(x.values()), **shapes)["depth"] == 4
    # Nor do rows that fill their ciphertexts.
    assert report_of(lambda x: math.prod(x[i] for i in range(16)), x=(16, 16384))["depth"] == 4


def test_the_ir_does_not_grow_with_the_data():
    def lengths(rows, columns):
        weights = rng.uniform(-1, 1, (columns, 10)) / columns
        declared = rs.real(0, 1, shape=(rows, columns))
        program = rs.circuit(x=declared)(lambda x: rs.sigmoid(x @ weights)).compile()
        return np.array([program.ir(stage).count("\n") for stage in ("fhe", "rlwe", "poly")])

    assert (lengths(10_000, 784) <= 2 * lengths(100, 16)).all()


@pytest.mark.parametrize("indexed", [False, True])
def test_long_loops_compile_in_about_linear_time(indexed):
    def seconds(steps):
        def function(x):
            return sum((x[i] if indexed else x) * (i / steps) for i in range(steps))

        # Processor time, the compiler's included, does not depend on what else the machine runs.
        start = sum(os.times()[:4])
        rs.circuit(x=rs.real(-1, 1, shape=steps if indexed else 1))(function).compile()
        return sum(os.times()[:4]) - start

    short = seconds(8000)
    assert short < 20
    assert seconds(80_000) < 25 * short


@pytest.mark.parametrize("function", [rs.sigmoid, partial(rs.approximate, np.exp)])
def test_a_fit_of_degree_63_has_depth_7_with_the_map_of_its_range(function):
    report = report_of(lambda x: function(3 * x + 1, degree=63), x=(16,))
    assert report["relinearizations"] <= 18
    assert report["depth"] <= 7
