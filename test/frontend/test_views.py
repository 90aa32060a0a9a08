"""A write in place reaches exactly the arrays that it reaches in NumPy."""

import copy
import random
import re

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import ringsmith as rs
from ringsmith._trace.array import Form
from ringsmith._trace.memory import order_of_strides

rng = np.random.default_rng(0)
TYPES = {
    "a": rs.real(-3, 3, shape=(3, 3)),
    "v": rs.real(-3, 3, shape=4),
    "z": rs.complex(3, shape=(2, 2)),
    "n": rs.integer(-3, 3, shape=4),
    "s": rs.real(-3, 3),
}
INPUTS = {
    "a": rng.uniform(-3, 3, (3, 3)),
    "v": rng.uniform(-3, 3, 4),
    "z": rng.uniform(-2, 2, (2, 2, 2)) @ [1, 1j],
    "n": np.array([3, -1, 0, 2]),
    "s": np.array(1.5),
}


def function_of(text, parameters=TYPES):
    names = {"np": np, "rs": rs, "copy": copy, "windows": sliding_window_view}
    exec(compile(f"def f({', '.join(parameters)}):\n    {text}", "model.py", "exec"), names)
    return names["f"]


WRITES = """
d = np.einsum("ii->i", a); d += 100; return a
d = np.diag(a); a *= 2; return d
p = a.real; p *= 0; return a
d = a.diagonal(1); a[0] += 1; return d
d = np.diag(v); d += 1; return d, v
t = np.einsum("ij->ji", a, optimize=True); t[0] = 0; return a
t = np.einsum(a, [0, 1], [0]); t += 1; return a, t
row = a[0]; row += 1; return a * 2
r = a.reshape(-1); r += 1; return a
r = a.T.reshape(-1); r += 1; return a, r
r = a.T.reshape(-1, order="F"); r[1] = 0; return a
r = v[::2].reshape(-1); r += 1; return v
r = v[::2].ravel(); r += 1; return v, r
r = a.flatten(); r += 1; return a, r
b = a.T * 2; b.ravel()[1] = 0; return b
b = a.T * 2; b.T.ravel()[1] = 0; return b
b = a.T.copy(); b.ravel()[1] = 0; return b
b = np.copy(a.T); b.ravel()[1] = 0; return b
b = np.zeros_like(a.T); b.ravel()[1] = s; return b
b = a[:, [2, 0]]; b.reshape(-1)[1] = 0; return a, b
b = a @ a.T; b.reshape(-1)[1] = 0; return b
p = z.real; p *= 0; return z
p = z.imag; p[0] += v[:2]; return z, z.real
p = z.imag; z *= 1j; return p
z.real = 2; z.imag[1, 0] = s; return z
p = z.real.ravel(); p += 1; return z, p
p = z.real.reshape(-1); p += 1; return z
c = a.conj(); c += 1; return a
c = np.conj(a); c += 1; return a, c
c = z.conj(); c += 1; return z, c
c = a**1; c += 1; return a, c
c = +a; c += 1; return a, c
c = np.diff(v, 0); c += 1; return v
c = a.sum(axis=()); c += 1; return a, c
c = a.astype(float, copy=False); c += 1; return a
c = a.astype(float); c += 1; return a, c
c = n.astype(float, copy=False); c += 1; return n, c
c = np.atleast_3d(v); c += 1; return v
c = np.atleast_1d(v[0]); c += 1; return v, c
c = copy.copy(v); c += 1; return v, c
c = rs.assume(v, -3, 3); c += 1; return v
low, high = np.split(v, 2); low += high; return v
b = np.broadcast_to(v, (2, 4)); v[1] = 0; return b
w = windows(v, 2); v *= 2; return w
w = windows(v, 2, writeable=True)[::2]; w[1] += 1; return v
v[1:] += v[:-1]; return v
a += a.T; return a
a @= a; return a
a.flat[::4] += 1; return a
f = a.flat; c = f[1:3]; c += 1; return a, f[1], c
t = v[0]; u = t; t += 1; return v, t, u
t = v.sum(); u = t; t += 1; return t, u
t = v[0, ...]; t += 1; return v
t = np.zeros_like(s); u = t; t += s; return u
t = np.copy(v[0]); u = t; np.add(s, 1, out=t); return u, v
t = np.where(True, s, 0); u = t; t *= 2; return u
t = np.tensordot(v, v, 1); u = t; t[()] = s; return u
t = v[:1].reshape(()); t *= 2; return v
np.add(s, 1, out=s); return s
np.multiply(v[:3], 2, out=a); return a
np.add(n, n, out=v); return v
np.sum(a, axis=0, out=v[1:]); return v
np.dot(a, a[0].copy(), out=v[:3]); return v
np.concatenate([v[:1], a[0]], out=v[::-1].copy()); return v
y = v.copy(); y[1] = v[0] + v[2]; y[2] = v[1] + v[3]; return y, v
y = np.zeros_like(v); y[1:] = v[:-1]; return y
y = np.zeros_like(v); top = y[:2]; y[1] = s; return top * s
v[np.array([True, False, True, False])] += 1; return v
v[np.zeros(4, bool)] = 1; return v
v[[0, 0, 3]] += [1, 2, 3]; return v
a[[0, 2], [1, 1]] = v[:2]; a[:, 0] = n[:3]; return a
a[None, 1] = [[v[0], 0, s]]; return a
v[0], v[1] = v[1], v[0]; return v
a[0], a[1] = a[1], a[0]; return a
n[::2] = 7; n[1] *= n[3]; return n
t = np.zeros(4); t += n; return t
v[0, ...] = v[1:2]; v[1:2] -= v[3:]; return v
s = np.copy(s); t = s.reshape(1); t += 1; return s
t = np.einsum("ij,jk", a, a); u = t[1, 0, ...].reshape(1); u += 1; return t
"""


@pytest.mark.parametrize("text", WRITES.strip().splitlines())
def test_write(agrees, text):
    agrees(function_of(text), TYPES, INPUTS, ("call", "simulate", "run"))


def test_an_input_of_no_axes_is_a_scalar_to_operators(agrees):
    function = function_of("y = s; y *= s; y *= s; return y, s", "s")
    agrees(function, {"s": TYPES["s"]}, {"s": 1.5})


@pytest.mark.parametrize(
    "text",
    [
        "x[:, 0] = 1; x[:, 1:] += x[:, :1]; return x",
        "y = np.zeros_like(x); y[:, ::-1][:, [0, 2]] = x[:, :2]; return y",
        "t = x.T; t[1] *= t[2]; return x, x[:, 1]",
        "pairs = x.reshape(-1, 2, 2); x[..., 3] = 0; pairs[:, 0] -= pairs[:, 1]; return x, pairs",
    ],
)
@pytest.mark.parametrize("rows", [1, 2, 19])
def test_write_to_any_number_of_rows(agrees, text, rows):
    types, x = {"x": rs.integer(-3, 3, shape=(None, 4))}, rng.integers(-3, 4, (rows, 4))
    agrees(function_of(text, "x"), types, {"x": x}, ("call", "run"))


def test_writes_to_bits_and_residues():
    def f(b, m):
        b[1:] ^= b[:-1]
        b[0] = True
        m[::2] *= 5
        m[1] = 9
        return b, m

    circuit = rs.circuit(b=rs.bit(shape=3), m=rs.modular(7, shape=3))(f)
    b, m = f(np.array([0, 1, 1]), np.array([3, 4, 6]))
    for step in (circuit, circuit.compile(target="cpu").run):
        found = step(b=[0, 1, 1], m=[3, 4, 6])
        assert [x.tolist() for x in found] == [b.tolist(), (m % 7).tolist()]


def test_an_operator_widens_an_array_that_has_no_views():
    def f(b):
        total = same = np.zeros_like(b)
        total += b
        total += b
        return same

    assert rs.circuit(b=rs.bit(shape=2))(f)([1, 0]).tolist() == [2, 0]


def test_the_callers_input_stays_as_it_was():
    v = INPUTS["v"].copy()
    rs.circuit(v=TYPES["v"])(function_of("v[0] = 0; v += 1; return v", "v"))(v)
    assert v.tolist() == INPUTS["v"].tolist()


def test_a_nested_circuit_writes_to_its_callers_arrays(agrees):
    def add_to(total, x):
        total += x
        return total

    def outer(add_to):
        def f(v):
            add_to(v[:2], v[2:])
            total = np.ones(4)
            total = add_to(total, v)
            return v, total

        return f

    inner = rs.circuit(total=rs.real(-9, 9, shape=4), x=rs.real(-9, 9, shape=4))(add_to)
    found = rs.circuit(v=TYPES["v"])(outer(inner))(INPUTS["v"])
    np.testing.assert_array_equal(found, outer(add_to)(INPUTS["v"].copy()))

    def lost(v):
        total = np.ones(4)
        inner(total, v)
        return v + total

    with pytest.raises(rs.CompileError, match="still in use"):
        rs.circuit(v=TYPES["v"])(lost).compile()


def test_many_rewrites_of_one_array(agrees):
    def diffuse(v):
        ends = v[::3]
        for _ in range(40):
            v[1:-1] = (v[:-2] + v[2:]) / 2
            v[0] *= 0.9
        return v, ends

    agrees(diffuse, {"v": TYPES["v"]}, {"v": INPUTS["v"]})


def test_a_loop_of_assignments_traces_in_linear_space():
    def smooth(x):
        y = x.copy()
        for p in range(1, len(x) - 1):
            y[p] += y[p - 1] + x[p + 1]
        return y

    def length(n):
        return len(rs.circuit(x=rs.real(0, 1, shape=n))(smooth)._trace()[0])

    assert length(1000) < 12 * length(100)


AS_IN_NUMPY = {
    "d = np.diag(a); d += 1": "read-only",
    "a.diagonal()[0] = 1": "read-only",
    "b = np.broadcast_to(v, (2, 4))[0]; b *= 2": "read-only",
    "b = np.broadcast_to(v[0], 3); b *= 2": "read-only",
    "windows(v, 2)[0, 0] = 1": "read-only",
    "a.imag[0] = 1": "read-only",
    "t = np.broadcast_to(0.0, 4); t += v": "read-only",
    "t = v[0]; t[...] = 1": "scalar",
    "np.add(s, 1, out=v.sum())": "scalar",
    "np.add(s, 1, out=1.0)": "is an array",
    "t = np.zeros_like(s); t += v": "does not fit in place",
    "np.sum(a, axis=0, out=a)": "does not fit in place",
    "v[:2] = a[0]": "does not broadcast",
    "v[0, 0] = 1": "too many indices",
    "v[4] = 1": "out of bounds",
    "v[0] -= v[1:2]": "one element cannot be set",
    "a[1, np.array(2)] = a[:1, :1]": "one element cannot be set",
    "t = np.zeros_like(s); t[()] = v[:1]": "one element cannot be set",
    "v[n[2]] = v[:1]": "one element cannot be set",
    "a.flat[4] = [1]": "one element cannot be set",
    "v.fill(v[:1])": "one element cannot be set",
    "n[1:] += 0.5": "real values cannot be stored",
    "t = n[1:]; t += 0.5; v = n + 1": "changed in place to real",
}
BEYOND_NUMPY = {
    "n[0] = s": "real values cannot be stored",
    "np.sum(a, 0, out=n[1:])": "real values cannot be stored",
    "v[n] = 0": "single traced indices",
    "np.add(1, 2, out=v)": "takes no traced `out`",
    "w = windows(v, 2, writeable=True); w += 1": "overlap",
    "t = np.einsum('ij,jk', a, a); t.reshape(-1)[1] = 0; return t": "may share memory",
    "t = s.reshape(1); t += 1; return s": r"may share memory(?s:.*)np\.copy\(x\)",
    "f = a.flat; a[0] = 1; return f[1]": "`.flat` was taken before a write",
    "t = np.zeros(4); t[1:] += v[1:]": "plain array",
}


@pytest.mark.parametrize(("text", "reason"), (AS_IN_NUMPY | BEYOND_NUMPY).items())
def test_refused_write(text, reason):
    function = function_of(f"{text}; return v")
    circuit = rs.circuit(**TYPES)(function)
    for attempt in (circuit.compile, lambda: circuit(**INPUTS)):
        with pytest.raises(rs.CompileError, match=f"^model.py:[12]: error: .*{reason}"):
            attempt()
    if text in AS_IN_NUMPY:
        with pytest.raises((TypeError, ValueError, IndexError)):
            function(**copy.deepcopy(INPUTS))


@pytest.mark.parametrize("text", ["x[0] = 1", "x[:3, 0] = 1", "x[::-1] += 1", "x[:, 0] = [1, 2]"])
def test_a_write_cannot_tell_rows_apart(text):
    circuit = rs.circuit(x=rs.real(0, 1, shape=(None, 2)))(function_of(f"{text}; return x", "x"))
    with pytest.raises(rs.CompileError, match="None"):
        circuit.compile()


def test_a_broadcast_to_any_rows_does_not_follow_a_write():
    function = function_of("b = np.broadcast_to(v, x.shape); v[0] = 1; return x + b", "xv")
    circuit = rs.circuit(x=rs.real(0, 1, shape=(None, 4)), v=TYPES["v"])(function)
    with pytest.raises(rs.CompileError, match="broadcast again after the write"):
        circuit.compile()


# X and Y stand for any earlier arrays, and K for any index.
MAKERS = """
X[K]; X[K]; X[K]; X.T; X.T; X.swapaxes(0, 1); np.moveaxis(X, 0, -1); np.flip(X); np.rot90(X)
X.reshape(-1); X.reshape(-1); X.reshape(2, -1); X.reshape(-1, 3, order="F"); X.reshape(X.shape)
X.ravel(); X.ravel(); X.ravel("F"); X.flatten(); X.squeeze(); np.expand_dims(X, 0); X.reshape(())
X.copy(); np.copy(X); X.copy("F"); copy.copy(X); X.astype(complex); X.astype(complex, copy=False)
X.real; X.imag; X.conj(); np.conj(X); X + Y; X * 2; X**1; -X; X + np.ones(X.shape[::-1]).T
np.diag(X); X.diagonal(); np.einsum("i...->...i", X); np.einsum("ii...->i...", X); np.triu(X)
np.einsum("i...->...", X); np.atleast_1d(X); np.atleast_2d(X); np.atleast_3d(X); np.split(X, 2)[1]
np.broadcast_to(X, (2, *X.shape)); windows(X, 2, 0); np.roll(X, 1); np.roll(X, 1, -1); np.pad(X, 1)
np.tile(X, 2); X.repeat(2, 0); np.take(X, [1, 0], -1); np.take(X, 0); np.delete(X, [0, 0], -1)
np.stack([X, Y], -1); np.concatenate([X, X], -1); np.dstack([X, X]); np.column_stack([X, X])
np.append(X, X, 0); np.zeros_like(X); np.where(True, X, Y); X.sum(); X.sum(0); X.mean(1); X.var(0)
X.sum(-1, keepdims=True); X.cumsum(0); np.diff(X); np.diff(X, 0); X.trace(); X @ Y.T; X.dot(Y.T)
np.inner(X, Y); np.outer(X[0], Y[0]); np.tensordot(X, Y, (0, 0)); np.add.outer(X[0], Y[0])
np.kron(X[:2], [[1, 2]]); np.polyval([2, 1], X); np.vecdot(X, X); np.cov(X); np.average(X, 0)
"""
WRITERS = "X += 1; X *= 2; X -= Y; X[K] = 7; X[K] += 3; X[K] = Y.sum(); np.add(Y, 1, out=X)"
KEYS = [
    *("0", "-1", "1:", "::-1", "::2", "...", "()", "None", "0, ...", ":, 1", "..., 0", "..., 1:"),
    *("..., ::2", "1, 0", "[1, 0]", ":, [1, 0]", "..., [0, 0]", "[0], :, [1]", "True"),
]
MISFITS = (TypeError, ValueError, IndexError, AttributeError, Warning)
SHAPES = {"a": (2, 3, 2), "b": (3, 2), "c": (2, 2)}


def forms(text):
    return re.split(r"; |\n", text.strip())


SOURCES = """
a; a.T; a.swapaxes(0, 1); a.swapaxes(1, 2)[::-1]; a[:, ::2]; a[:, :1].T; a.T.imag; b; b.T; c.T
b[::-1, ::-1]; b[:, 0]; b[0]; b[0, 0]; b[0, 0, ...]; np.broadcast_to(b[0], (2, 2)); windows(b, 2, 0)
"""


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("source", forms(SOURCES))
def test_each_result_lies_in_memory_as_numpys_does(source):
    """It has NumPy's order or an unknown one, and is a scalar, a view or read-only if that is."""
    types = {name: rs.complex(2, shape=shape) for name, shape in SHAPES.items()}
    inputs = {name: rng.uniform(-1, 1, (*shape, 2)) @ [1, 1j] for name, shape in SHAPES.items()}
    texts = {text.replace("K", key) for text in forms(MAKERS) for key in KEYS}
    compared = []
    for text in sorted(texts):
        function = function_of(f"X = Y = {source}; return X, {text}", SHAPES)
        try:
            x, expected = function(**inputs)
        except MISFITS:
            continue
        if not np.size(expected):
            continue
        traced = []
        rs.circuit(**types)(lambda **own: traced.extend(function(**own)) or 0)(**inputs)  # noqa: B023
        (given, found), scalar = traced, np.isscalar(expected)
        assert (found.form is Form.SCALAR) == scalar, text
        if not scalar:
            memory, layout = found.place
            assert found.order in (None, order_of_strides(expected.shape, expected.strides)), text
            assert layout.writeable == expected.flags.writeable, text
            assert (memory is given.place[0]) == np.shares_memory(x, expected), text
        compared.append(text)
    assert len(compared) > 40


def random_program(seed):
    """Twelve lines that NumPy runs without an error."""
    draw, makers, writers = random.Random(seed), forms(MAKERS), forms(WRITERS)
    values = np.random.default_rng(seed)
    inputs = {name: values.uniform(-1, 1, (*shape, 2)) @ [1, 1j] for name, shape in SHAPES.items()}
    lines, names = [], list(SHAPES)
    while len(lines) < 12:
        writes = draw.random() < 0.35
        text = draw.choice(writers) if writes else f"v{len(lines)} = {draw.choice(makers)}"
        text = text.replace("X", draw.choice(names[-3:])).replace("Y", draw.choice(names))
        text = text.replace("K", draw.choice(KEYS))
        known = names + [f"v{len(lines)}"] * (not writes)
        function = function_of(f"{'; '.join([*lines, text])}; return {', '.join(known)}", SHAPES)
        try:
            results = function(**copy.deepcopy(inputs))
        except MISFITS:
            continue
        if all(0 < np.size(x) < 100 for x in results):
            lines, names, program = [*lines, text], known, function
    return "\n".join(lines), program, inputs


@pytest.mark.filterwarnings("error")
def test_random_programs(agrees):
    types = {name: rs.complex(2, shape=shape) for name, shape in SHAPES.items()}
    refusals = 0
    for seed in range(300):
        text, function, inputs = random_program(seed)
        try:
            agrees(function, types, inputs, ["call"] if seed % 10 else ["simulate"], 1e-3)
        except (rs.CompileError, AssertionError) as error:
            assert re.search("may share memory|no elements", str(error)), (
                f"seed {seed}:\n{text}\n{error}"
            )
            refusals += 1
    assert refusals <= 6
