"""What cannot be traced is refused at the user's line, by the direct call too."""

import math

import numpy as np
import pytest

import ringsmith as rs

INPUTS = {
    "x": (rs.real(-1, 1, shape=3), [0, 0, 1]),
    "n": (rs.integer(0, 9, shape=3), [0, 1, 2]),
    "b": (rs.bit(shape=3), [0, 1, 1]),
    "m": (rs.modular(7), 3),
    "p": (rs.polynomial(7, 2), [1, 2]),
    "z": (rs.complex(1), 1j),
    "rows": (rs.real(0, 1, shape=(None, 2)), np.ones((5, 2))),
}
REFUSALS = {
    "x if x[0] else x": "cannot branch",
    "max(x)": "cannot branch",
    "1 in n": "cannot branch",
    "np.asarray(x)": "plain array",
    "np.array([x, x])": "plain array",
    "np.arange(10)[n]": "plain array",
    "np.zeros(3).__setitem__(0, x[0])": "Python number",
    "math.exp(x[0])": "Python number",
    "x.tolist()": "not supported",
    "np.add(x, 1, where=False)": "takes no `where`",
    "x.astype(int)": "cannot become",
    "n.astype(np.uint8)": "cannot become",
    "x + np.nan": "NaN",
    "x * [1, 2, math.inf]": "infinite",
    "x + 'one'": "not on str",
    "x + None": "not on NoneType",
    "n + 2**63": "does not fit in int64",
    "n + [-1, 2**63, 0]": "does not fit in int64",
    "x / 0": "divides by zero",
    "x + [1, 2]": "do not broadcast",
    "x @ np.ones((2, 2))": "do not match",
    "x[3]": "out of bounds",
    "x[:0]": "no elements",
    "x.reshape(2, 2)": "cannot reshape",
    "n ^ n": "takes a traced integer",
    "n**-1": "no negative powers",
    "x**n": "real constant",
    "m + x": "do not mix",
    "m * 0.5": "do not mix",
    "m + p": "do not mix",
    "p * [1, 2]": "looks like a polynomial",
    "m / 2": "no `/`",
    "np.log(z)": "take real values",
    "rs.sigmoid(x, degree=0)": "whole number",
    "rs.sigmoid(x, degree=3, taylor=3)": "not both",
    "rs.assume(m, 0, 1)": "no range",
    "rs.assume(x, 1, 0)": "is empty",
    "rs.lookup([1, 2], b)": "does not fit bits",
    "rs.lookup(x, b)": "must be a constant",
    "np.pad(x, 1, 'mean')": "modes",
    "rows.prod()": "declared None",
    "rows / len(rows)": "declared None",
    "rows[0]": "declared None",
    "rows[:100]": "declared None",
    "rows[::-1]": "declared None",
    "np.roll(rows, 35, axis=0)": "declared None",
    "rows.ravel()": "declared None",
    "rows @ rows.T": "declared None",
    "np.concatenate([rows, rows])": "declared None",
    "rows + np.ones((5, 2))": "do not broadcast",
    "rows.T": "None must stay first",
    "None": "returns an array",
    "()": "at least one value",
}


@pytest.mark.parametrize(("text", "reason"), REFUSALS.items())
def test_refusal(text, reason):
    source = compile(f"(\n\nlambda {', '.join(INPUTS)}: {text})", "model.py", "eval")
    function = eval(source, {"np": np, "rs": rs, "math": math})
    circuit = rs.circuit(**{name: declared for name, (declared, _) in INPUTS.items()})(function)
    for attempt in (circuit.compile, lambda: circuit(*(value for _, value in INPUTS.values()))):
        with pytest.raises(rs.CompileError, match=f"^model.py:3: error: .*{reason}"):
            attempt()


def test_the_message_quotes_the_line_with_a_caret():
    @rs.circuit(x=rs.real(0, 1))
    def f(x):
        return 1 + x * np.nan

    with pytest.raises(rs.CompileError) as caught:
        f.compile()
    assert str(caught.value).splitlines()[1:] == [
        "    return 1 + x * np.nan",
        "               ~~^~~~~~~~",
    ]


def test_a_plain_array_with_another_name_cannot_be_updated():
    @rs.circuit(x=rs.real(0, 1, shape=2))
    def f(x):
        total = alias = np.zeros(2)
        total += x
        return alias

    with pytest.raises(rs.CompileError, match="still in use"):
        f.compile()


def test_a_value_from_another_trace_is_refused():
    kept = []
    f = rs.circuit(x=rs.real(0, 1))(lambda x: kept.append(x) or x + kept[0])
    f(0.5)
    with pytest.raises(rs.CompileError, match="two calls"):
        f.compile()


@pytest.mark.parametrize(
    ("declare", "reason"),
    [
        (lambda: rs.real(1, 0), "is empty"),
        (lambda: rs.real(0, math.inf), "finite"),
        (lambda: rs.real(0, [1, 2], shape=3), "does not broadcast"),
        (lambda: rs.real(0, 1, shape=(2, None)), "not a shape"),
        (lambda: rs.real(0, 1, shape=0), "not a shape"),
        (lambda: rs.integer(0, 1.5), "whole numbers"),
        (lambda: rs.integer(0, 2**63), "int64"),
        (lambda: rs.complex(-1), "is empty"),
        (lambda: rs.modular(1), "from 2"),
        (lambda: rs.polynomial(7, 3), "power of two"),
        (lambda: rs.circuit(lambda x: x), "by name"),
        (lambda: rs.circuit(x=float), "needs a type"),
        (lambda: rs.circuit(_x=rs.bit()), "underscore"),
        (lambda: rs.circuit(y=rs.bit())(lambda x: x), "do not match"),
        (lambda: rs.Parameters(ring_degree=1000), "power of two"),
        (lambda: rs.Parameters(log_q=0), "positive"),
    ],
)
def test_bad_declaration(declare, reason):
    with pytest.raises(rs.CompileError, match=reason):
        declare()


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"scheme": "tfhe"}, "scheme must be one of"),
        ({"target": "gpu"}, "target must be one of"),
        ({"security": 80}, "security must be one of"),
        ({"standard_ring": "yes"}, "standard_ring must be one of"),
        ({"tolerance": -1}, "finite number"),
        ({"tolerance": math.nan}, "finite number"),
        ({"tolerance": 0}, "above 0"),
        ({"tolerance": (1, 2)}, "2 values for 1 outputs"),
        ({"rtol": {"y": 1}}, "names 'y'"),
        ({"parameters": {"log_q": 60}}, "rs.Parameters"),
    ],
)
def test_bad_option(options, reason):
    with pytest.raises(rs.CompileError, match=reason):
        rs.circuit(x=rs.real(0, 1))(lambda x: x).compile(**options)
