"""The direct call gives the declared types their meaning. Python's integers are the reference."""

import math
import pickle

import numpy as np
import pytest

import ringsmith as rs


@rs.circuit(x=rs.integer(0, 255, shape=784))
def squared_norm(x):
    return x @ x


def test_pixels_do_not_wrap():
    assert squared_norm(np.full(784, 255, np.uint8)) == 784 * 255**2


def test_intermediate_integers_may_pass_int64():
    f = rs.circuit(x=rs.integer(-(2**62), 2**62))(lambda x: (x + 1) ** 3 - x**3 - 3 * x * x - 2 * x)
    assert f(2**62 - 5) == 2**62 - 4


def test_the_zeros_of_padding_do_not_wrap():
    def f(x):
        square = x * x
        return (np.pad(square, 1) + x) * x - square - np.pad(square * x, 1)

    assert rs.circuit(x=rs.integer(0, 2**62, shape=1))(f)([2**62]).tolist() == [0, 0, 0]


def test_a_result_past_int64_is_refused():
    with pytest.raises(rs.CompileError, match="int64"):
        rs.circuit(x=rs.integer(0, 2**62))(lambda x: x + x)(2**62)


@pytest.mark.parametrize("t", [2, 256, 65537, 2**61 - 1, 2**62])
def test_modular_values_are_reduced(t):
    f = rs.circuit(x=rs.modular(t, shape=3))(lambda x: (x @ x) * x.prod() - x.sum() * 10**30)
    x = [t - 1, t // 2, t // 3]
    assert f(x) == (sum(a * a for a in x) * math.prod(x) - sum(x) * 10**30) % t


def test_polynomials_multiply_in_their_ring():
    t, n = 2**40 + 15, 8
    ring = rs.polynomial(t, n, shape=2)
    a, b = np.random.default_rng(0).integers(0, t, (2, 2, n)).astype(object)
    full = np.append(np.convolve(a[0], b[0]) + np.convolve(a[1], b[1]), 0)
    expected = (full[:n] - full[n:] + 3 * (np.arange(n) == 0) - 2 * a[1]) % t
    f = rs.circuit(a=ring, b=ring)(lambda a, b: a @ b + 3 - 2 * np.pad(a, 1)[2])
    assert f(a, b).tolist() == expected.tolist()


def test_bits_are_integers_under_arithmetic():
    f = rs.circuit(b=rs.bit(shape=2))(lambda b: {"not": ~b, "sum": b + b, "minus": -b})
    results = f([0, 1])
    assert {name: (x.tolist(), x.dtype) for name, x in results.items()} == {
        "not": ([1, 0], np.uint8),
        "sum": ([0, 2], np.int64),
        "minus": ([0, -1], np.int64),
    }


def test_in_place_operators_follow_numpy():
    def f(x):
        total = np.zeros(2)
        total += x
        alias, first = total, x[0]
        total *= 2
        first += 1
        return alias, first, x

    given = np.array([0.25, 0.5])
    results = rs.circuit(x=rs.real(0, 1, shape=2))(f)(given)
    assert [x.tolist() for x in results] == [x.tolist() for x in f(given)]


def test_a_nested_circuit_is_inlined():
    inner = rs.circuit(x=rs.integer(0, 9), y=rs.integer(0, 255))(lambda x, y: x + y * y)
    outer = rs.circuit(x=rs.integer(0, 9))(lambda x: inner(x, y=np.uint8(200)) * 2)
    assert outer(1) == 80002


def test_inputs_are_checked():
    with pytest.raises(rs.InputError, match=r"x\[783\]"):
        squared_norm(np.append(np.zeros(783), 256))
    with pytest.raises(rs.InputError, match="once"):
        squared_norm(np.zeros(784), x=np.zeros(784))


def test_any_name_may_be_an_input():
    f = rs.circuit(self=rs.bit(), target=rs.bit())(lambda self, /, *, target: self & ~target)
    assert f(self=1, target=0) == 1


def test_a_circuit_pickles():
    assert pickle.loads(pickle.dumps(squared_norm)) is squared_norm


def test_functions_take_plain_arrays():
    x = np.array([-800.0, 0.5, 800.0])
    np.testing.assert_allclose(rs.sigmoid(x), [0, 1 / (1 + math.exp(-0.5)), 1])
    assert rs.sigmoid(5, taylor=7) == pytest.approx(
        0.5 + 5 / 4 - 5**3 / 48 + 5**5 / 480 - 17 * 5**7 / 80640
    )
    np.testing.assert_allclose(rs.approximate(math.erf, x), [-1, math.erf(0.5), 1])
    assert rs.lookup([5, 6, 7, 8], [[1, 0], [0, 1]]).tolist() == [7, 6]
    assert rs.lookup([[True, False], [False, False]], [0]).dtype == np.uint8
    assert rs.assume(x, -800, 800) is x
    with pytest.raises(rs.AssumptionError, match=r"element \[2\]"):
        rs.assume(x, -800, 1)


def test_a_single_free_row_is_not_squeezed():
    f = rs.circuit(x=rs.real(0, 1, shape=(None, 1, 2)))(lambda x: x.squeeze().sum(axis=1))
    assert f([[[0.25, 0.5]]]).tolist() == [0.75]
