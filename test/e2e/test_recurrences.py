"""Python loops of linear recurrences with all steps returned, encrypted, against plain NumPy."""

import os
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import ringsmith as rs

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))
import kinds

pytestmark = pytest.mark.filterwarnings("ignore::ringsmith.CostWarning")

rng = np.random.default_rng(0)
DECAYS = rng.uniform(0.9, 1, 1000)
TURN = 0.95 * np.linalg.qr(rng.normal(size=(3, 3)))[0]


def looped(step):
    """`step` takes the number of a step, its input and the two states before it."""

    def function(x):
        states = [x[0], x[1]]
        for i in range(2, len(x)):
            states.append(step(i, x[i], states[-1], states[-2]))
        return np.stack(states)

    return function


def spring(x):
    """Only one of its two states is returned."""
    place, speed, places = x[0], 0, []
    for force in x:
        speed = 0.99 * speed - 0.2 * place + 0.1 * force
        place = place + 0.5 * speed
        places.append(place)
    return np.stack(places)


damped = looped(lambda i, x, y, z: 1.5 * y - 0.7 * z + 0.1 * x)

# The function, the shape of one step's input, and the kind of its elements.
RECURRENCES = {
    "varying": (looped(lambda i, x, y, z: DECAYS[i] * y + (1 - DECAYS[i]) * x + 0.01), (), "real"),
    "total": (looped(lambda i, x, y, z: y + x), (), "real"),
    "integers": (looped(lambda i, x, y, z: y - z + 3 * x + 1), (), "integer"),
    "damped": (damped, (), "real"),
    "damped-and-mixed": (lambda x: x[1:] - 2.5 * damped(x)[:-1], (), "real"),
    "spring": (spring, (), "real"),
    "batch": (looped(lambda i, x, y, z: 0.9 * y + 0.1 * x), (3,), "real"),
    "vector": (looped(lambda i, x, y, z: TURN @ y + 0.1 * x), (3,), "real"),
}


@pytest.mark.parametrize(("steps", "depth"), [(100, 1), (700, 2)])
@pytest.mark.parametrize("name", RECURRENCES)
def test_a_recurrence_is_one_matrix_or_two(name, steps, depth):
    function, shape, element = RECURRENCES[name]
    case = kinds.Case(function, {"x": (steps, *shape)}, element=element)
    program = case.compile(target="cpu")
    assert program.report()["depth"] <= depth
    assert program.report()["key_file_bytes"] <= 30e6
    for pattern in "random", "equal":
        case.check(program, case.inputs(pattern))


def test_a_recurrence_of_products_shares_one_relinearization():
    case = kinds.Case(looped(lambda i, x, y, z: 0.9 * y + 0.1 * x * x), {"x": (700,)})
    program = case.compile(target="cpu")
    assert program.report()["relinearizations"] == 1
    case.check(program, case.inputs())


@pytest.mark.parametrize("steps", [200, 700])
def test_the_bound_on_rounding_covers_the_error_of_the_weights(steps):
    """A tolerance that the composed weights miss, against exact fractions, must be refused."""
    a, b = 1.98, 0.99
    circuit = rs.circuit(x=rs.real(-1, 1, shape=steps))(
        looped(lambda i, x, y, z: a * y - b * z + x)
    )
    x = rng.choice([-1, 1], steps)
    exact = looped(lambda i, x, y, z: Fraction(a) * y - Fraction(b) * z + x)(x.astype(object))
    found = circuit.compile(target="cpu", tolerance=0.1).simulate(x=x.astype(float))
    error = np.abs(found - exact.astype(float)).max()
    assert 0 < error < 1e-9
    with pytest.raises(rs.CompileError, match="rounding may move"):
        circuit.compile(target="cpu", tolerance=error)


def test_ten_times_the_steps_compile_in_about_ten_times_the_time():
    def seconds(steps):
        start = sum(os.times()[:4])
        kinds.recurrence(steps).compile(target="cpu")
        return sum(os.times()[:4]) - start

    assert seconds(4000) < 15 * seconds(400)
