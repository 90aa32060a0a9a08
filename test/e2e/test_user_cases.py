"""Small programs of the kinds that other FHE tools get wrong."""

import math

import numpy as np
import pytest

import ringsmith as rs


def circuit_for(function, inputs, low=None, high=None):
    """Each input's range is plus or minus its largest value, unless the ends are given."""
    types = {}
    for name, value in inputs.items():
        array = np.asarray(value)
        declare = rs.real if array.dtype.kind == "f" else rs.integer
        largest = np.abs(array).max().item()
        ends = (-largest, largest) if low is None else (low, high)
        types[name] = declare(*ends, shape=array.shape)
    return rs.circuit(**types)(function)


REAL = {
    "depth runs out": (
        lambda x, y: (x + y) * y * y * y,
        {"x": [1.0, 2], "y": [3, 0.5]},
        [108, 0.3125],
    ),
    "levels differ": (lambda x, y: (x * 1.5) * y + y, {"x": [6.0], "y": [2.0]}, [20]),
    "large result": (lambda x: x**4, {"x": [100.0]}, [1e8]),
    "small constant": (lambda x: x * 0.004, {"x": [1000.0]}, [4]),
    "padding": (lambda x: (x + np.arange(1, 5)) @ np.ones((4, 4)), {"x": [1.0, 2, 3, 4]}, [20] * 4),
    "odd rotation": (lambda x: np.roll(x, -1), {"x": [5.0, 6, 7]}, [6, 7, 5]),
    "many values": (lambda a: a @ np.ones(784), {"a": np.ones((200, 784))}, [784] * 200),
    "long loop": (lambda x: sum(x * (i / 8000) for i in range(8000)), {"x": [1.0]}, [3999.5]),
    "far sigmoid": (rs.sigmoid, {"x": [29.0]}, [1], -30, 30),
    "lopsided range": (lambda x: np.exp(x), {"x": [2.0, 5]}, [7.389056, 148.413159], 2, 5),
    "sparse polynomial": (lambda x: np.polyval([2, 0, 0, 0, 0, 1, 0], x), {"x": [0.5]}, [0.53125]),
    "constant polynomial": (lambda x: np.polyval([3], x), {"x": [0.5]}, [3]),
    "leading zero": (lambda x: np.polyval([0, 2, 1], x), {"x": [0.5]}, [2]),
    "wide constant": (lambda x: x + 1e9, {"x": [1.0]}, [1000000001]),
    "division": (lambda y: 1 / y, {"y": [2.0, 4]}, [0.5, 0.25], 1, 10),
}
EXACT = {
    "wide product": (lambda x, y: x * y, {"x": [300], "y": [400]}, [120000]),
    "pixels": (lambda x: x @ x, {"x": np.full(784, 255, np.uint8)}, 784 * 255**2, 0, 255),
    "signs": (lambda x: x * [-7, -7], {"x": [-2, 5]}, [14, -35]),
    "difference cancels": (lambda x: x - x, {"x": [3, 4]}, [0, 0]),
    "product with zero": (lambda x: x * 0, {"x": [3, 4]}, [0, 0]),
    "constant output": (lambda x: -50, {"x": 1}, -50),
    "odd rotation": (lambda x: np.roll(x, -1), {"x": [5, 6, 7]}, [6, 7, 5]),
}


@pytest.mark.parametrize("name", REAL)
def test_real(name, target, transform):
    function, inputs, expected, *ends = REAL[name]
    program = circuit_for(function, inputs, *ends).compile(target=target, transform=transform)
    expected = np.array(expected, float)
    np.testing.assert_allclose(program.run(**inputs), expected, rtol=0, atol=1e-3, strict=True)


@pytest.mark.parametrize("name", EXACT)
def test_exact(name, exact):
    function, inputs, expected, *ends = EXACT[name]
    circuit = circuit_for(function, inputs, *ends)
    for result in (circuit(**inputs), circuit.compile(**exact).run(**inputs)):
        np.testing.assert_array_equal(result, np.array(expected), strict=True)


@pytest.mark.parametrize("n", [4096, 4097, 8192, 8193])
def test_sum_across_both_slot_rows(n, exact):
    x = np.arange(n) % 3
    circuit = circuit_for(lambda x: x.sum(), {"x": x})
    assert circuit.compile(parameters=rs.Parameters(ring_degree=8192), **exact).run(x=x) == x.sum()


@pytest.mark.parametrize("log_degree", range(10, 18))
def test_every_ring_degree(log_degree, target, transform):
    program = circuit_for(lambda x: x.sum(), {"x": [1.0, 2, 3]}).compile(
        target=target,
        transform=transform,
        parameters=rs.Parameters(ring_degree=2**log_degree),
        insecure=True,
    )
    assert program.report()["ring_degree"] == 2**log_degree
    assert abs(program.run(x=[1, 2, 3]) - 6) <= 1e-3


def test_a_pole_in_the_range_is_refused():
    with pytest.raises(rs.CompileError, match=r"test_user_cases.py:\d+: error: .*pole"):
        circuit_for(lambda y: 1 / y, {"y": [2.0, 4]}, -1, 10).compile()


def test_pinned_parameters_that_are_too_small(scheme):
    circuit = circuit_for(lambda x: x**16, {"x": [3]})
    with pytest.raises(rs.CompileError, match=r"\d+ bits.*\b53\b"):
        circuit.compile(scheme=scheme, parameters=rs.Parameters(ring_degree=2048))


def test_too_deep_for_any_ring():
    def f(x):
        for _ in range(200):
            x = x * x - 1
        return x

    with pytest.raises(rs.CompileError, match=r"test_user_cases.py:\d+: error: .*depth \d+.*\d+"):
        rs.circuit(x=rs.modular(65537))(f).compile()


def test_an_output_that_may_pass_int64_is_refused():
    with pytest.raises(rs.CompileError, match=r"test_user_cases.py:\d+: error: .*int64"):
        circuit_for(lambda x: x * x, {"x": [2**32]}).compile()


@pytest.mark.parametrize(
    ("declared", "value", "message"),
    [
        (rs.real, [1, 1e307], r"x\[1\]"),
        (rs.real, [1, math.nan], r"x\[1\]"),
        (rs.real, [1, 2, 3], "shape"),
        (rs.integer, [1.7, 2.2], r"x\[0\]"),
    ],
)
def test_bad_input(declared, value, message):
    circuit = rs.circuit(x=declared(-10, 10, shape=2))(lambda x: x + 1)
    program = circuit.compile()
    public = program.client.keygen().public
    for step in (
        circuit,
        program.run,
        program.simulate,
        lambda x: program.client.encrypt(public, x=x),
    ):
        with pytest.raises(rs.InputError, match=message):
            step(x=value)


def test_a_broken_assumption():
    circuit = rs.circuit(x=rs.real(-9, 9, shape=2))(lambda x: 1 / rs.assume(x, 1, 9))
    program = circuit.compile()
    np.testing.assert_allclose(program.run(x=[1, 4]), [1, 0.25], rtol=0, atol=1e-3)
    for step in (program.run, program.simulate):
        with pytest.raises(rs.AssumptionError):
            step(x=[1, -4])


def test_a_taylor_polynomial_beyond_its_use_warns():
    circuit = rs.circuit(x=rs.real(-5, 5))(lambda x: rs.sigmoid(x, taylor=7))
    with pytest.warns(rs.AccuracyWarning, match="test_user_cases.py"):
        program = circuit.compile()
    assert abs(program.run(x=5) - circuit(5)) <= 1e-3


def test_a_function_of_the_users_is_sampled():
    circuit = rs.circuit(x=rs.real(-2, 2, shape=3))(lambda x: rs.approximate(math.erf, x))
    x = [-2, 0.3, 2]
    np.testing.assert_allclose(
        circuit.compile().run(x=x), list(map(math.erf, x)), rtol=0, atol=1e-3
    )
    with pytest.raises(rs.CompileError, match="test_user_cases.py"):
        rs.circuit(x=rs.real(-2, 2))(lambda x: rs.approximate(math.log, x)).compile()


def test_each_output_has_its_tolerance():
    circuit = rs.circuit(x=rs.real(1, 9))(lambda x: {"root": np.sqrt(x), "growth": np.exp(x)})
    program = circuit.compile(tolerance={"root": 1e-7, "growth": 0}, rtol={"growth": 1e-2})
    for x in (1, 9):
        results = program.run(x=x)
        assert abs(results["root"] - math.sqrt(x)) <= 1e-7
        assert abs(results["growth"] / math.exp(x) - 1) <= 1e-2
