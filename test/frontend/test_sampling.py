"""`rs.approximate` fits the function as it was when the circuit called it, or refuses."""

import functools
import math
import os
import threading
import types

import numpy as np
import pytest
import scipy.interpolate
import scipy.special

import ringsmith as rs

TYPES = {"x": rs.real(95, 115, shape=3)}
X = np.array([100.0, 104.0, 110.0])
CENTRES = (100.0, 105.0, 110.0)


def bump(t, centre):
    """It is 0 to the last bit far from its centre, so only points of the range tell two apart."""
    return np.exp(-((t - centre) ** 2) / 4)


def function_of(setup, function, change):
    """A circuit that approximates `function` after each `change`, and then changes it again."""
    names = {"np": np, "rs": rs, "math": math, "os": os, "functools": functools, "types": types}
    names |= {"threading": threading, "bump": bump}
    setup = setup.strip().replace("\n", "\n    ")
    source = f"""
def f(x):
    {setup}
    results = []
    for mu in {CENTRES}:
        {change}
        results.append(rs.approximate({function}, x))
    mu = 90.0
    {change}
    return np.stack(results)
"""
    exec(compile(source, "model.py", "exec"), names)
    return names["f"]


CALLABLE = """
class Bump:
    def __call__(self, t): return self.at(t)
    def at(self, t): return bump(t, self.centre)
g = Bump()
"""
KEPT = {
    "lambda": ("", "lambda t: bump(t, mu)", "pass"),
    "vectorize": ("", "np.vectorize(lambda t: math.exp(-(t - mu)**2 / 4))", "pass"),
    "vectorize with types": (
        "g = np.vectorize(lambda t: bump(t, mu), otypes=[float])",
        "g",
        "pass",
    ),
    "partial of a lambda": ("", "functools.partial(lambda k, t: k * bump(t, mu), 1)", "pass"),
    "partial of an array": ("c = np.zeros(())", "functools.partial(bump, centre=c)", "c[()] = mu"),
    "callable": (CALLABLE, "g", "g.centre = mu"),
    "bound method": (CALLABLE, "g.at", "g.centre = mu"),
    "bound method's closure": (
        "class Bump:\n    def at(self, t): return bump(t, mu)",
        "Bump().at",
        "pass",
    ),
    "beside a lock": (CALLABLE + "g.lock = threading.Lock()", "g", "g.centre = mu"),
    "beside a traced value": (CALLABLE, "g", "g.centre, g.last = mu, x + 1"),
    "global": ("global centre", "lambda t: bump(t, centre)", "centre = mu"),
    "global of a helper": ("global c, g\ndef g(t): return bump(t, c)", "lambda t: g(t)", "c = mu"),
    "eval": ("global c", "lambda t: eval('bump(t, c)')", "c = mu"),
    "array": ("c = np.zeros(5)", "lambda t: bump(t, c[3])", "c[3] = mu"),
    "view": ("c = np.zeros(5); d = c[::2]", "lambda t: bump(t, d[1])", "c[2] = mu"),
    "nested containers": ("c = {'k': [0]}", "lambda t: bump(t, c['k'][0])", "c['k'][0] = mu"),
    "default": ("c = [0]", "lambda t, *, c=c: bump(t, c[0])", "c[0] = mu"),
    "nested closure": ("def g(t): return bump(t, mu)", "lambda t: g(t)", "pass"),
    "recursion": ("def g(t, n=2): return g(t, n - 1) if n else bump(t, mu)", "g", "pass"),
    "attribute": ("def g(t): return bump(t, g.centre)", "g", "g.centre = mu"),
    "decorator": ("", "np.errstate(under='ignore')(lambda t: bump(t, mu))", "pass"),
}
REFUSED = {
    "class": (CALLABLE, "g", "Bump.centre = mu"),
    "base class": (CALLABLE + "class Sub(Bump): pass", "Sub()", "Bump.centre = mu"),
    "method's closure": (CALLABLE.replace("self.centre", "mu"), "g", "pass"),
    # The method might call its object, which would reach the class's own `at` and so the live `mu`.
    "bound method of a callable": (CALLABLE.replace("self.centre", "mu"), "g.at", "pass"),
    "method by name": (
        CALLABLE.replace("self.centre", "mu").replace("self.at", "getattr(self, self.name)"),
        "g",
        "g.name = 'at'",
    ),
    "property": (CALLABLE + "Bump.centre = property(lambda self: mu)", "g", "pass"),
    "module": ("m = types.ModuleType('m')", "lambda t: bump(t, m.c)", "m.c = mu"),
    "thread's own": ("m = threading.local()", "lambda t: bump(t, m.c)", "m.c = mu"),
    "cache": ("", "functools.cache(lambda t: bump(t, mu))", "pass"),
    "environment": ("", "lambda t: bump(t, float(os.environ['C']))", "os.environ['C'] = str(mu)"),
}


@pytest.mark.parametrize("name", KEPT)
def test_a_function_is_sampled_as_it_was(agrees, name):
    function = function_of(*KEPT[name])
    np.testing.assert_allclose(function(X), [bump(X, centre) for centre in CENTRES])
    agrees(function, TYPES, {"x": X}, ("call", "run"), tolerance=1e-3)


@pytest.mark.parametrize("name", REFUSED)
def test_a_change_that_cannot_be_undone_is_refused(agrees, monkeypatch, name):
    monkeypatch.setenv("C", "0")
    function = function_of(*REFUSED[name])
    agrees(function, TYPES, {"x": X}, ["call"])
    with pytest.raises(rs.CompileError, match=r"^model.py:\d+: error: .*other values now"):
        rs.circuit(**TYPES)(function).compile()


def test_a_change_outside_python_is_seen_at_the_probes(tmp_path):
    def f(x):
        (tmp_path / "k").write_text("1")
        y = rs.approximate(lambda t: np.cos(t / int((tmp_path / "k").read_text())), x)
        (tmp_path / "k").write_text("2")
        return y

    with pytest.raises(rs.CompileError, match="other values now"):
        rs.circuit(**TYPES)(f).compile()


def test_state_that_is_too_deep_to_keep_is_refused():
    chain = functools.reduce(lambda rest, _: [rest], range(100_000), [])
    with pytest.raises(rs.CompileError, match="cannot be kept"):
        rs.circuit(**TYPES)(lambda x: rs.approximate(lambda t: t * len(chain), x)).compile()


def test_a_function_that_fails_on_its_range_is_refused():
    with pytest.raises(rs.CompileError, match="fails on its range: KeyError"):
        rs.circuit(**TYPES)(lambda x: rs.approximate(lambda t: {}[float(t)], x)).compile()


def test_the_circuit_runs_once_and_may_draw_random_numbers():
    rng, drawn = np.random.default_rng(0), []

    def f(x):
        results = []
        for _ in range(2):
            drawn.append(centre := rng.uniform(100, 110))
            results.append(rs.approximate(lambda t: bump(t, centre), x))
        return np.stack(results)

    found = rs.circuit(**TYPES)(f).compile().simulate(x=X)
    np.testing.assert_allclose(found, [bump(X, centre) for centre in drawn], atol=1e-3, strict=True)


def test_like_calls_share_one_function():
    def f(x):
        return sum(rs.approximate(lambda t: bump(t, 100), value) + np.sin(value) for value in x)

    text, _ = rs.circuit(**TYPES)(f)._trace()
    assert text.count("#0") == text.count("#1") == 3


class Counting:
    calls = 0

    def __call__(self, t):
        Counting.calls += 1
        return np.sin(t)


GRID = np.linspace(-2, 2, 40)
ELEMENTWISE = {
    "single numbers": math.erf,
    "a branch": lambda t: t * t if t > -5 else 0,
    "a constant": lambda t: 1.5,
    "a sum for one number": lambda t: np.sum(np.cos(t * np.array([1.0, 2.0]))),
    "vectors only": lambda t: np.exp(-((np.ravel(t)[:, None] - GRID) ** 2)) @ GRID,
    "a change to its argument": lambda t: np.multiply(t, 2, out=t),
    "single precision": lambda t: np.float32(t)[..., None] ** [1, 2] @ np.float32([0.3, 0.7]),
    "a spline": scipy.interpolate.CubicSpline(GRID, np.sin(GRID)),
    "a polynomial": np.polynomial.Chebyshev([1, 2, 3]),
    "a cache": functools.cache(lambda t: math.cos(t)),
    "a count of calls": Counting(),
}


@pytest.mark.parametrize("name", ELEMENTWISE)
def test_an_elementwise_function_passes(name):
    function, x = ELEMENTWISE[name], np.array([[-1.0, 0.3], [0.5, 1.0], [0.0, 0.0]])
    circuit = rs.circuit(x=rs.real(-1, 1, shape=(3, 2)))(lambda x: rs.approximate(function, x))
    each = np.vectorize(lambda t: np.ravel(function(t if name == "a cache" else np.array(t)))[0])
    for step in (circuit, circuit.compile().simulate):
        np.testing.assert_allclose(step(x=x), each(x), atol=1e-3, strict=True)


NOT_ELEMENTWISE = {
    "softmax": scipy.special.softmax,
    "cumsum": lambda t: np.cumsum(t).reshape(t.shape),
    "centring": lambda t: t - t.mean(),
    "a trace of the mean": lambda t: t + 1e-7 * t.mean(),
    "scaling": lambda t: t / np.abs(t).max(),
    "sort": np.sort,
    "running maximum": np.maximum.accumulate,
    "reversal": np.flip,
    "transpose": np.transpose,
    "mean": np.mean,
    "diff": np.diff,
    "size": lambda t: t / t.size,
    "a weight for each column": lambda t: t * np.array([1.0, 2.0]),
    "random": lambda t: t + np.random.default_rng().normal(size=np.shape(t)),
    "random for single numbers": lambda t: float(t) + np.random.default_rng().normal(),
    "seeded noise": lambda t: t + np.random.default_rng(0).normal(size=np.shape(t)),
}


@pytest.mark.parametrize("name", NOT_ELEMENTWISE)
def test_a_function_that_is_not_elementwise_is_refused(name):
    function, x = NOT_ELEMENTWISE[name], np.array([[1.0, 1.5], [2.0, 1.25]])
    circuit = rs.circuit(x=rs.real(1, 2, shape=(2, 2)))(lambda x: rs.approximate(function, x))
    attempts = [circuit.compile, lambda: circuit(x), lambda: rs.approximate(function, x)]
    if name != "transpose":  # Which does nothing to equal values.
        attempts.append(lambda: circuit(np.ones((2, 2))))
    for attempt in attempts:
        with pytest.raises(
            rs.CompileError, match=r"test_sampling.py:\d+: error: .*not elementwise"
        ):
            attempt()
