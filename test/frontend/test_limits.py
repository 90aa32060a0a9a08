"""A circuit past a limit of size is refused at its line, quickly and in little memory."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import ringsmith as rs
from ringsmith import _limits

SECONDS, ADDRESS_SPACE = 2, 5 * 2**30

ELEMENTS, CONSTANT, LISTED = "elements in one array", "in one constant", "move in their own way"
PAST_A_LIMIT = {
    "rs.real(0, 1, shape=10**12)": ELEMENTS,
    "rs.real(0, 1, shape=10**30)": ELEMENTS,
    "rs.bit(shape=(None, 10**6, 10**6))": ELEMENTS,
    "rs.integer(0, 1, shape=10**5000)": ELEMENTS,
    "rs.polynomial(7, 2**17, shape=2**20)": ELEMENTS,
    "rs.polynomial(7, 2**40)": "coefficients in a polynomial",
    "rs.bit(shape=(1,) * 33)": "axes",
    "rs.bit(shape=range(1, 10**9))": "axes",
    "x[(None,) * 40]": "axes",
    "rs.real(huge, 1, shape=(50_000, 50_000))": ELEMENTS,
    "rs.real(huge[:20_000, :20_000], 1, shape=(20_000, 20_000))": CONSTANT,
    "rs.real(column[:20_000], column[:20_000].T, shape=(20_000, 20_000))": CONSTANT,
    "rs.assume(x, huge, 2)": CONSTANT,
    "x[0] + huge": CONSTANT,
    "x[0] * range(10**10)": CONSTANT,
    "x[0] + [[0.0] * 50_000] * 50_000": CONSTANT,
    "rs.lookup(np.broadcast_to(1, (2, 10**10)), b[:1])": CONSTANT,
    "long + column": ELEMENTS,
    "np.outer(long, long)": ELEMENTS,
    "np.add.outer(long, long)": ELEMENTS,
    "np.kron(long, long)": ELEMENTS,
    "np.kron(long, np.ones(2000))": LISTED,
    "np.einsum('i,j,k', long, long, long)": ELEMENTS,
    "np.cov(long[:, None] * x)": ELEMENTS,
    "square @ square": "products in one contraction",
    "np.broadcast_to(x[0], (50_000, 50_000))": ELEMENTS,
    "np.broadcast_to(x[0], (20_000, 20_000))": LISTED,
    "np.broadcast_to(x, (10**30, 4))": ELEMENTS,
    "np.zeros_like(square)": LISTED,
    "square.ravel()": LISTED,
    "square[1:, 1:]": LISTED,
    "np.roll(square, 1)": LISTED,
    "np.triu(square)": LISTED,
    "np.triu(long)": ELEMENTS,
    "np.diag(long)": ELEMENTS,
    "np.diag(x, 10**9)": ELEMENTS,
    "np.pad(x, 10**12)": ELEMENTS,
    "np.pad(x, 10**8, 'wrap')": LISTED,
    "np.tile(x, 10**30)": ELEMENTS,
    "np.tile(x, (10**4, 10**4))": LISTED,
    "np.repeat(x, 10**8)": LISTED,
    "np.repeat(x, [2**62] * 4)": ELEMENTS,
    "np.concatenate([long] * 10**5)": ELEMENTS,
    "np.concatenate([long] * 10**4)": LISTED,
    "np.stack([x] * 10**7)": "steps",
    "windows(long, 50_000)": ELEMENTS,
    "windows(long, 5000)": LISTED,
    "np.convolve(long, long)": LISTED,
    "x[np.broadcast_to(0, 10**10)]": CONSTANT,
    "square[zeros[:, None], zeros]": ELEMENTS,
    "square.__setitem__((zeros[:, None], zeros), 0)": ELEMENTS,
    "square.take(zeros[:, None].repeat(2, 1), axis=0)": ELEMENTS,
    "np.take_along_axis(square, np.broadcast_to(0, (20_000, 10**6)), 1)": ELEMENTS,
    "np.array_split(x, 10**10)": "steps",
    "sum(longest)": "steps",
    "np.diff(x, 10**12)": "orders of differences",
    "np.diff(long, 50_000)": "orders of differences",
    "n << 10**12": "shift",
    "n << [1, 10**30, 1, 1]": "shift",
    "n ** 10**1000": "bits of an exponent",
    "x ** 10**1000": "bits of an exponent",
    "long ** np.arange(100_000)": "separate powers",
    "np.polyval(long, x)": "separate powers",
    "np.polyval(np.ones(10**5), x)": "coefficients",
    "rs.sigmoid(x, degree=10**9)": "degree",
}

# It runs apart, since a limit on the address space cannot be lifted again.
SCRIPT = """
import json, resource, sys, time
resource.setrlimit(resource.RLIMIT_AS, [int(sys.argv[1])] * 2)
import numpy as np, ringsmith as rs
from numpy.lib.stride_tricks import sliding_window_view as windows

huge, column = np.broadcast_to(1.0, (50_000, 50_000)), np.ones((100_000, 1))
zeros = np.zeros(100_000, int)
shapes = {"x": 4, "long": 100_000, "longest": 10**7, "square": (20_000, 20_000)}
types = {name: rs.real(-1, 1, shape=shape) for name, shape in shapes.items()}
types |= {"n": rs.integer(0, 9, shape=4), "b": rs.bit(shape=4)}
outcomes = {}
for text in json.load(sys.stdin):
    function = eval(compile(f"lambda {', '.join(types)}: {text}", "model.py", "eval"))
    start = time.process_time()
    try:
        rs.circuit(**types)(function)._trace()
    except rs.Error as error:
        outcomes[text] = f"{type(error).__name__} {error}", time.process_time() - start
json.dump(outcomes, sys.stdout)
"""
TOO_LITTLE_MEMORY = "np.ones((50_000, 50_000)) * x[0]"


@pytest.fixture(scope="module")
def outcomes():
    command = [sys.executable, "-c", SCRIPT, str(ADDRESS_SPACE)]
    texts = json.dumps([*PAST_A_LIMIT, TOO_LITTLE_MEMORY])
    return json.loads(subprocess.check_output(command, input=texts, text=True, timeout=300))


@pytest.mark.parametrize(("text", "reason"), PAST_A_LIMIT.items())
def test_past_a_limit(outcomes, text, reason):
    message, seconds = outcomes[text]
    assert re.match(f"CompileError model.py:1: error: .*{reason}", message)
    assert seconds < SECONDS


def test_too_little_memory_is_reported_at_its_line(outcomes):
    assert outcomes[TOO_LITTLE_MEMORY][0].startswith("ResourceError model.py:1: error: ")


def test_the_direct_call_refuses_an_endless_integer():
    with pytest.raises(rs.CompileError, match=r"test_limits.py:\d+: error: .*intermediate integer"):
        rs.circuit(n=rs.integer(0, 9))(lambda n: n**10**12)(9)


def test_the_manual_states_each_limit():
    manual = (Path(__file__).parents[2] / "docs" / "language.md").read_text()
    section = manual.partition("## Limits of size")[2].partition("\n## ")[0]
    limits = [x for x in vars(_limits).values() if isinstance(x, _limits.Limit)]
    assert limits
    for limit in limits:
        assert f"| {limit.most:,} |" in section, limit


def test_a_large_batch_is_within_the_limits():
    def function(x):
        return (x[:, ::-1] - x.mean(axis=1, keepdims=True)) @ np.ones((784, 10))

    text, _ = rs.circuit(x=rs.real(0, 1, shape=(100_000, 784)))(function)._trace()
    assert "tensor<100000x10x" in text
