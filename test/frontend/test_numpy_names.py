"""Each of NumPy's public names works or is refused with a remedy, as docs/numpy.md says."""

import functools
import re
from pathlib import Path

import numpy as np
import pytest

import ringsmith as rs
from ringsmith._trace.array import FUNCTIONS, LIKES, UFUNCS, Array
from ringsmith._trace.remedies import REMEDIES

MANUAL = (Path(__file__).parents[2] / "docs" / "numpy.md").read_text()


def rows_of(heading):
    """Those of the first table under a heading, as lists of cells."""
    table = re.search(rf"## {heading}\n.*?\n\| ---.*?\n(.*?)\n\n", MANUAL, re.S)[1]
    return [row.strip("| ").split(" | ") for row in table.splitlines()]


def names_in(cell):
    return re.findall(r"`([\w.]+)`", cell)


WORKING = [name for _, names in rows_of("What works") for name in names_in(names)]
REFUSED = {name: remedy for names, remedy in rows_of("What is refused") for name in names_in(names)}


def member(name):
    return functools.reduce(getattr, name.split("."), np)


def public_names():
    """Those that NumPy hands a traced value to. A method may go by the name of its function."""
    for prefix, module in ("", np), ("linalg.", np.linalg), ("fft.", np.fft):
        for name in module.__all__:
            if isinstance(getattr(module, name), np.ufunc | type(np.sum)):
                yield prefix + name
    for name in vars(np.ndarray):
        if not name.startswith("_"):
            yield name if name in WORKING or name in REFUSED else f".{name}"


def test_the_manual_has_each_name_once():
    listed = [*WORKING, *REFUSED]
    assert len(listed) == len(set(listed))
    assert set(public_names()) - set(listed) == set()


def test_the_manual_has_all_that_is_implemented():
    listed = {member(name) for name in WORKING if not name.startswith(".")}
    assert {*filter(callable, FUNCTIONS), *LIKES} - listed == set()
    assert REFUSED.keys() == REMEDIES.keys()


def test_what_is_listed_as_working_is_implemented():
    """test_arguments.py then calls each of these, and compares it with NumPy."""
    for name in WORKING:
        if name.startswith("."):
            assert hasattr(Array, name[1:]) and name not in REMEDIES, name
        elif isinstance(function := member(name), np.ufunc):
            assert (function.__name__, "__call__") in UFUNCS, name
        else:
            assert function in FUNCTIONS or function in LIKES, name


def use(name, x):
    if name.startswith("."):
        return getattr(x, name[1:])()
    if isinstance(function := member(name), np.ufunc):
        return function(*[x] * function.nin)
    for count in range(1, 4):
        try:
            return function(*[x] * count)
        except TypeError:  # It takes more arguments.
            continue
    raise AssertionError(name)


@pytest.mark.parametrize("name", REFUSED)
def test_what_is_listed_as_refused_names_its_remedy(name):
    circuit = rs.circuit(x=rs.real(0, 1, shape=(2, 2)))(lambda x: use(name, x))
    with pytest.raises(rs.CompileError, match=rf"names.py:\d+: error: `(np\.)?{name}") as caught:
        circuit(np.eye(2))
    assert REMEDIES[name] in str(caught.value)
    for code in re.findall("`(.*?)`", REFUSED[name]):
        assert code in REMEDIES[name]


def test_a_method_is_refused_as_its_function_is():
    with pytest.raises(rs.CompileError, match=r"(?s)`.nonzero\(\)` is not .*keep the mask"):
        rs.circuit(x=rs.real(0, 1, shape=2))(lambda x: x.nonzero())([0, 1])


@pytest.mark.parametrize(
    ("remedy", "original"),
    [
        (lambda n: rs.take(np.gcd(np.arange(12), 12), n % 12), lambda n: np.gcd(n, 12)),
        (lambda n: ((n[..., None] >> np.arange(8)) & 1).sum(-1), np.bitwise_count),
        (lambda n: divmod(n, 16), lambda n: np.unravel_index(n, (16, 16))),
    ],
)
def test_remedies_on_integers_give_what_was_meant(remedy, original):
    n = np.arange(256)
    found = rs.circuit(n=rs.integer(0, 255, shape=256))(remedy)(n)
    np.testing.assert_array_equal(found, original(n))
