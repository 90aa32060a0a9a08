"""`rs.repeat` means the Python loop, and is traced as a loop only where its rounds are alike."""

import collections

import numpy as np
import pytest
from traced_text import interpret, loops_in

import ringsmith as rs

VECTOR = rs.integer(-9, 9, shape=5)
TYPES = {"x": VECTOR, "y": VECTOR, "w": rs.integer(-9, 9, shape=5, public=True)}
INPUTS = {"x": [1, -2, 3, 5, 8], "y": [4, 0, -7, 2, 9], "w": [2, 1, 0, -1, 3]}
Pair = collections.namedtuple("Pair", "a b")
CASES = []


def python_loop(count, step, state):
    for _ in range(count):
        state = step(state)
    return state


def rolls_into(*counts):
    return lambda function: CASES.append(pytest.param(function, counts, id=function.__name__))


@rolls_into(1000)
def from_the_input_that_it_adds(repeat, x, y, w):
    return repeat(1000, lambda s: np.roll(s, 1) + x, x)


@rolls_into(9)
def from_plain_zeros(repeat, x, y, w):
    return repeat(10, lambda s: np.roll(s, 1) + x * 3, np.zeros(5, int))


@rolls_into(9)
def from_public_zeros(repeat, x, y, w):
    return repeat(10, lambda s: np.roll(s, 1) + x, np.zeros_like(w))


@rolls_into(20)
def fibonacci(repeat, x, y, w):
    return repeat(20, lambda s: (s[1], s[0] + s[1]), (x, y))


@rolls_into(8)
def one_value_twice(repeat, x, y, w):
    return repeat(8, lambda s: (s[0] + s[1],) * 2, (x, x))


@rolls_into(7)
def nested_states(repeat, x, y, w):
    def step(s):
        return {"w": s["w"], "n": s["n"] + 1, "p": Pair(s["p"].b - s["w"], s["p"].a + y)}

    return list(repeat(7, step, {"p": Pair(x, y), "w": w, "n": 0})["p"])


@rolls_into(5, 4)
def nested_loops(repeat, x, y, w):
    return repeat(5, lambda s: repeat(4, lambda t: np.roll(t, 2) + s - x, s) - y, x)


@rolls_into(4, 3)
def an_inner_state_that_is_dropped(repeat, x, y, w):
    return repeat(4, lambda s: repeat(3, lambda t: (t[1], t[0] - t[1]), (s, y))[0], x)


@rolls_into(3, 4, 5)
def inner_loops_that_differ(repeat, x, y, w):
    counts = iter(range(1, 6))
    return repeat(5, lambda s: repeat(next(counts), lambda t: np.roll(t, 1) - y, s), x)


@rolls_into(4, 5)
def a_constant_that_changes_once(repeat, x, y, w):
    weights = iter([2] * 4 + [5] + [3] * 5)
    return repeat(10, lambda s: s * next(weights) + y, x)


@rolls_into()
def a_counter_that_is_used(repeat, x, y, w):
    return repeat(6, lambda s: (s[0] + y * s[1], s[1] + 1), (x, 0))[0]


@rolls_into()
def a_constant_changed_in_place(repeat, x, y, w):
    weights = np.arange(5)
    return repeat(6, lambda s: s + y * np.add(weights, 1, out=weights), x)


@rolls_into(4, 6)
def a_state_that_is_kept(repeat, x, y, w):
    history = []
    return repeat(10, lambda s: history.append(s) or np.roll(s, 1) + y, x) + history[4]


@rolls_into(4, 5)
def an_inner_value_that_is_kept(repeat, x, y, w):
    history = []
    return repeat(10, lambda s: history.append(np.roll(s, 1)) or history[-1] + y, x), history[4]


@rolls_into()
def a_value_passed_beside_the_state(repeat, x, y, w):
    hidden = [y]

    def step(s):
        hidden[0] = hidden[0] + x
        return s - hidden[0]

    return repeat(6, step, x)


@rolls_into()
def a_public_state(repeat, x, y, w):
    return repeat(6, lambda s: (s[0] + s[1], np.roll(s[1], 1)), (x, w))[0]


@rolls_into()
def a_state_that_shrinks(repeat, x, y, w):
    return repeat(4, lambda s: s[1:] - s[:-1], x)


@rolls_into(12)
def writes_in_place(repeat, x, y, w):
    def step(s):
        s[1:] += s[:-1]
        s[0] = s[4] - y[2]
        return s

    view = x[::-1]
    return repeat(12, step, x), x, view


@rolls_into(6)
def writes_beside_the_state(repeat, x, y, w):
    def step(s):
        y[0] = s[1]
        return np.roll(s, 1) + x

    return repeat(7, step, x + 1), y


@rolls_into(6)
def a_view_as_the_state(repeat, x, y, w):
    return repeat(6, lambda s: (s[::-1] + y)[::-1], x)


@rolls_into()
def too_few_rounds(repeat, x, y, w):
    return repeat(0, lambda s: s + 1, x), repeat(2, lambda s: s + y, x), repeat(9, lambda s: s, y)


@pytest.mark.parametrize(("function", "counts"), CASES)
def test_rounds_mean_the_python_loop(function, counts):
    expected = function(python_loop, **{name: np.array(x) for name, x in INPUTS.items()})
    expected = np.atleast_2d(expected)
    circuit = rs.circuit(**TYPES)(lambda x, y, w: function(rs.repeat, x, y, w))
    text, _ = circuit._trace()
    np.testing.assert_array_equal(interpret(text, **INPUTS), expected)
    np.testing.assert_array_equal(np.atleast_2d(circuit(**INPUTS)), expected)
    assert loops_in(text) == list(counts)


@pytest.mark.parametrize("seed", range(150))
def test_random_steps_with_side_effects(seed):
    def function(repeat, x, y, w):
        random, kept = np.random.default_rng(seed), [x, y, w]

        def loop(state, depth):
            picks, count = random.integers(0, 4, 6), random.integers(2, 9)

            def step(s):
                if random.random() < 0.1:
                    picks[random.integers(6)] = random.integers(4)
                if depth:
                    s = (repeat(3, lambda t: (t[1], t[0] - s[picks[5] % 2]), s)[0], s[1])
                own = [*s, kept[-1], np.roll(s[0], 1)]
                own[2] = own[picks[0]] - own[picks[1]]
                if random.random() < 0.1:
                    kept.append(own[picks[2]])
                return own[picks[3]], own[picks[4]]

            return repeat(count, step, state)

        return [*loop(loop((x, x), seed % 2), 0), *kept]

    expected = function(python_loop, **{name: np.array(x) for name, x in INPUTS.items()})
    text, _ = rs.circuit(**TYPES)(lambda x, y, w: function(rs.repeat, x, y, w))._trace()
    np.testing.assert_array_equal(interpret(text, **INPUTS), expected)


def test_plain_states_take_the_python_loop():
    assert rs.repeat(10, lambda s: (s[1], s[0] + s[1]), (0, 1)) == (55, 89)
    assert rs.repeat(np.int8(3), lambda s: s * 2, np.ones(1)) == 8


def test_an_error_in_a_step_leaves_the_trace_whole():
    def function(x, y, w):
        history = []

        def step(s):
            history.append(s + y)
            if len(history) == 6:
                raise StopIteration
            return history[-1]

        try:
            return rs.repeat(100, step, x)
        except StopIteration:
            return history[-1]

    text, _ = rs.circuit(**TYPES)(function)._trace()
    assert (interpret(text, **INPUTS)[0] == np.add(INPUTS["x"], np.multiply(INPUTS["y"], 6))).all()


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: rs.repeat(-1, abs, x), "whole number from 0 up, not -1"),
        (lambda x: rs.repeat(2.0, abs, x), "whole number from 0 up, not 2.0"),
        (lambda x: rs.repeat(x[0], abs, x), "not a traced value"),
        (lambda x: rs.repeat(3, x, abs), "second argument"),
        (lambda x: rs.repeat(3, lambda s: None, x), "returned None"),
        (lambda x: rs.repeat(10**12, abs, x), "1,000,000,000,000 rounds"),
        (lambda x: rs.repeat(2000, lambda s: rs.repeat(2000, abs, s), x), "4,000,000 rounds"),
    ],
)
def test_bad_arguments_are_refused_at_their_line(function, message):
    circuit = rs.circuit(x=VECTOR)(function)
    for attempt in circuit._trace, lambda: circuit(INPUTS["x"]):
        with pytest.raises(rs.CompileError, match=f"test_loops.py:.*{message}"):
            attempt()
