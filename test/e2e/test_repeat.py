"""Encrypted loops give what NumPy's do, from a plan that does not grow with their rounds."""

import numpy as np
import pytest

import ringsmith as rs

RANDOM = np.random.default_rng(0)
KINDS = {
    "real": (rs.real(-1, 1, shape=64), RANDOM.uniform(-1, 1, 64)),
    "integer": (rs.integer(-9, 9, shape=64), RANDOM.integers(-9, 10, 64)),
}


@pytest.fixture(params=KINDS)
def kind(request):
    return KINDS[request.param]


def python_loop(count, step, state):
    for _ in range(count):
        state = step(state)
    return state


def compiled(function, declared, target="cpu"):
    return rs.circuit(x=declared)(lambda x: function(rs.repeat, x)).compile(target=target)


def checked(function, declared, x, target="cpu"):
    program, expected = compiled(function, declared, target), function(python_loop, x.copy())
    for found in program.run(x=x), program.simulate(x=x):
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-3)
    return program


def size_of(program):
    return len(program._files["plan.bin"]) + len(program._files["steps.bin"])


def rolling(count):
    return lambda repeat, x: repeat(count, lambda s: np.roll(s, 1) + x, x)


@pytest.fixture(params=KINDS)
def long(request):
    """Too long for one ciphertext an element, which would make the rotations free."""
    declared = (
        rs.real(-1, 1, shape=1024) if request.param == "real" else rs.integer(-9, 9, shape=1024)
    )
    return declared, RANDOM.permutation(np.tile(KINDS[request.param][1], 16))


def test_a_thousand_rounds_take_the_plan_of_a_few(long, target):
    program = checked(rolling(1000), *long, target)
    assert program.report()["rotations"] == 1000
    assert "{Call, " in program.ir("source") and "{Return, " in program.ir("source")
    # The loop's noise may cost it another prime.
    assert size_of(program) <= 2 * size_of(compiled(rolling(1), long[0]))


def test_nested_loops(long, target):
    def function(repeat, x):
        return repeat(12, lambda s: repeat(15, lambda t: np.roll(t, 2) + x, np.roll(s, 1)) - x, x)

    assert size_of(checked(function, *long, target)) <= 8 * size_of(compiled(rolling(1), long[0]))


def test_a_tuple_whose_parts_change_places(kind, target):
    checked(
        lambda repeat, x: repeat(41, lambda s: (s[1], np.roll(s[0], 1) + x), (x, -x)), *kind, target
    )


def test_a_dict_with_a_part_that_stays(kind):
    def step(s):
        return {"sum": s["sum"] + s["turn"], "turn": np.roll(s["turn"], 3), "x": s["x"]}

    def function(repeat, x):
        state = repeat(50, step, {"x": x, "turn": x, "sum": np.zeros(64, int)})
        return state["sum"] * state["x"], state["turn"]

    checked(function, *kind)


def test_a_state_that_is_written_in_place(kind):
    def step(s):
        s[1:] = s[:-1]
        s[0] = s[9] - s[5]
        return s

    checked(lambda repeat, x: repeat(3, step, x), *kind)


def test_rounds_with_products_are_unrolled():
    x = RANDOM.uniform(-0.3, 0.3, 8)
    checked(lambda repeat, x: repeat(5, lambda s: s * s + x / 2, x), rs.real(-0.3, 0.3, shape=8), x)
    checked(lambda repeat, x: repeat(3, lambda s: s * x + 1, x), *KINDS["integer"])


def test_any_number_of_rows():
    declared, x = rs.integer(0, 9, shape=(None, 4)), RANDOM.integers(0, 10, (7, 4))
    checked(lambda repeat, x: repeat(30, lambda s: np.roll(s, 1, axis=1) + x, x), declared, x)


def test_an_assumption_is_checked_in_every_round():
    def function(repeat, x):
        return repeat(20, lambda s: rs.assume(s + x, -10, 10), x)

    program = checked(function, rs.real(0, 1), np.array(0.25))
    with pytest.raises(rs.AssumptionError):
        program.simulate(x=0.75)
