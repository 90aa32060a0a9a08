"""The simplified and fitted circuit, as `simulate` and `run` compute it, against NumPy."""

import functools
import math

import numpy as np
import pytest

import ringsmith as rs

TOY = {"parameters": rs.Parameters(ring_degree=64), "insecure": True, "target": "cpu"}


def compiled(function, low, high, columns=1, **options):
    circuit = rs.circuit(x=rs.real(low, high, shape=(None, columns)))(function)
    return circuit, circuit.compile(**TOY, **options)


@pytest.mark.parametrize(
    ("function", "low", "high"),
    [
        (rs.sigmoid, -40, 31),
        (np.exp, 2, 5),
        (np.sqrt, 0, 1),
        (lambda x: np.log(rs.sigmoid(x)), -5, 5),
        (lambda x: 1 / np.exp(x), 10, 14),
        (lambda x: 100 * np.tanh(x) ** 3, -2, 3),
        (lambda x: rs.approximate(lambda v: 0.1 * np.abs(v - 0.123), x), -1, 1),
        (np.exp, 2, 2),
    ],
)
def test_fits_spend_at_most_half_of_the_tolerance(function, low, high):
    circuit, program = compiled(function, low, high)
    x = np.linspace(low, high, 20_001)[:, None]
    assert np.abs(program.simulate(x=x) - circuit(x)).max() <= 0.5e-3
    assert np.abs(program.run(x=x[::2000]) - circuit(x[::2000])).max() <= 1e-3


@pytest.mark.parametrize(
    ("function", "low", "high"),
    [
        (np.reciprocal, [1, 1000, -7], [2, 3000, -3]),
        (np.log, [2, 1e4, 50], [3, 3e4, 60]),
        (np.sqrt, [1, 1e4, 50], [2, 3e4, 60]),
        (np.exp, [-9, 8, 0], [-8, 9, 1]),
    ],
)
def test_columns_of_different_scales_share_a_short_fit(function, low, high):
    circuit, program = compiled(function, low, high, columns=3, tolerance=1e-12, rtol=1e-3)
    x = np.linspace(low, high, 101)
    np.testing.assert_allclose(program.run(x=x), circuit(x), rtol=1e-3, atol=1e-12)
    assert program.report()["depth"] <= 6


@pytest.mark.parametrize("degree", [*range(2, 18), 31, 32, 47, 64, 100])
def test_polynomials_of_any_degree(degree):
    rng = np.random.default_rng(degree)
    coefficients = rng.normal(size=degree + 1) * (rng.random(degree + 1) < 0.8)
    circuit, program = compiled(lambda x: np.polyval(coefficients, x), -1, 1)
    x = np.linspace(-1, 1, 31)[:, None]
    assert np.abs(program.simulate(x=x) - np.polyval(coefficients, x)).max() < 1e-12
    assert np.abs(program.run(x=x) - circuit(x)).max() <= 1e-3
    assert program.report()["depth"] <= math.ceil(math.log2(degree + 1)) + 1


def test_an_assumption_is_checked_even_where_its_fit_is_flat():
    _, program = compiled(lambda x: rs.sigmoid(rs.assume(x, 20, 30)), -30, 30)
    assert program.run(x=[[25.0]]) == pytest.approx(1, abs=1e-3)
    with pytest.raises(rs.AssumptionError):
        program.run(x=[[-5.0]])


def test_an_assumption_allows_for_the_fit_before_it():
    circuit, program = compiled(lambda x: rs.assume(rs.sigmoid(x), 0, 1), -20, 20)
    x = np.linspace(-20, 20, 1001)[:, None]
    assert np.abs(program.simulate(x=x) - circuit(x)).max() <= 0.5e-3


def test_a_linear_recurrence_takes_one_level():
    def interest(x):
        return functools.reduce(lambda y, _: y + 0.01 * y + 1, range(200), x)

    circuit, program = compiled(interest, 0, 1)
    assert program.report()["depth"] == 1
    assert program.run(x=[[0.5]]) == pytest.approx(circuit([[0.5]]), abs=1e-3)


@pytest.mark.parametrize("bits", range(1, 9))
def test_every_row_of_a_table(bits):
    table = np.random.default_rng(bits).integers(-999, 999, (2**bits, 2))
    index = np.arange(2**bits)[:, None] >> np.arange(bits)[::-1] & 1
    circuit = rs.circuit(b=rs.bit(shape=index.shape))(lambda b: rs.lookup(table, b))
    np.testing.assert_array_equal(circuit.compile(**TOY).simulate(b=index), table)
