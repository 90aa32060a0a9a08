"""Traced values do what NumPy's arrays do: in the direct call, and in the compiled circuit."""

import copy

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import ringsmith as rs

rng = np.random.default_rng(0)
NAMES = {
    "np": np,
    "rs": rs,
    "copy": copy,
    "windows": sliding_window_view,
    "W": rng.integers(-3, 4, (4, 5)),
}

EXACT = """
a + b; 2 - a; -a * v; +a; a**3; a**0; np.square(v); a ** np.arange(4); a * [1, 2, 3, 4]
a + [v, v, v]; np.add.outer(v, v); np.multiply.reduce(a); np.add.reduce(t, axis=(0, 2))
a[1]; a[-1, 2]; a[::-1, 1:3]; t[..., 0]; a[:, None]; a[[2, 0, 0]]; t[0, :, [1, 3]]
a[[0, 1], [3, 2]]; a[:, np.array([True, False, True, True])]; v[np.int64(2)]; a[()]
a.reshape(2, 6); a.reshape((-1,)); np.reshape(t, (6, 4), order="F"); a.T; t.mT; a.T.ravel()
t.transpose(1, 0, 2); t.transpose(); t.swapaxes(0, 2); np.moveaxis(t, 0, -1); a.flatten()
np.expand_dims(v, 0); a[:1].squeeze(); np.broadcast_to(v, (2, 3, 4)); np.atleast_2d(v)
np.flip(t, 1); np.rot90(a); np.take(a, [3, 1], axis=1); np.tile(v, (2, 2)); a.repeat(2, axis=0)
np.diag(v); np.diag(a); np.triu(a); np.trace(a); np.delete(v, 1); np.append(a, v)
np.roll(v, -1); np.roll(a, 2); np.roll(t, (1, 2), (1, 2)); windows(a, (2, 2)); windows(v, 4)
np.pad(a, 1); np.pad(a, ((0, 0), (2, 1)), constant_values=7); np.pad(v, 2, "reflect")
np.stack([a, b], 1); np.concatenate([a, W[:2, :4]]); np.hstack([v, 5]); np.vstack([a, v])
np.column_stack([v, v]); np.split(a, 2, axis=1)[1]; np.array_split(v, 3)[0]; np.stack(list(a))
a.sum(); t.sum(axis=(0, 2)); np.sum(a, 1, keepdims=True); a.sum(axis=()); sum(a); a * len(a)
v.prod(); a.prod(axis=0, keepdims=True); np.cumsum(a, 1); a.cumsum(); v.cumprod(); np.diff(a, 2)
a @ W; W.T @ v; v @ v; a @ b.T; t @ W; t @ v; v @ t.mT; t[:1] @ t.mT; a.dot(v); np.dot(3, a)
np.dot(a, t.mT); np.inner(a, b); np.outer(v, a); np.tensordot(t, a); np.vdot(a, b); np.vecdot(a, v)
np.einsum("ij,ij->", a, a); np.einsum("ij,kj", a, b); np.einsum("ii->i", a[:, :3])
np.einsum("...j,jk,k->...", t, W, W[0]); np.einsum("ijk->ki", t); np.einsum(a, [0, 1], v, [1], [0])
np.einsum("ij,ij->ji", a, a); np.einsum("ij,j->i", a[:, :1], v); np.convolve(v, [1, 2, 3])
np.convolve(a.ravel(), v, "same"); np.polyval([2, 0, -1], a); np.polyval([3], v); np.polyval(v, 2)
np.kron(v, a); np.correlate(v, [1, 2]); np.correlate([1, 2], v, "same"); np.correlate(v, v, "full")
np.where(W[:3, :4] > 0, a, b); np.zeros_like(a) + v; np.full_like(v, 3); copy.deepcopy(a); a.real
"""
INTEGER = "~a; v << 3; a.astype(float); a / 4; a * 0.5; a.mean(axis=0)"
REAL = """
a / v.size; a / [1, 2, 4, 8]; a.mean(); t.mean(axis=1, keepdims=True); a.var(); t.var(0, ddof=1)
np.correlate([1j, 2], v)
np.average(a, 1, weights=[1, 2, 3, 4]); np.cov(a); np.conj(a); a.imag; a**2.0; a * 1j
"""
FITTED = """
1 / (v + 5); a / (v - 5); (v + 5) ** -2; (v + 5) ** 0.5; (v + 5) ** 1.5; 2**v; np.tanh(v); np.exp(v)
np.log(v + 5); np.sqrt(v + 5); np.log1p(v + 5); np.log2(v + 5); np.expm1(v); np.sin(v)
rs.sigmoid(v); rs.sigmoid(v / 3, taylor=5); rs.approximate(np.cos, v); rs.assume(v * v, 0, 9)
"""


def expressions(text):
    return [part.strip() for line in text.splitlines() for part in line.split(";") if part]


SHAPES = {"a": (3, 4), "b": (3, 4), "v": (4,), "t": (2, 3, 4)}
KINDS = {
    "integer": (lambda shape: rs.integer(-3, 3, shape=shape), lambda s: rng.integers(-3, 4, s)),
    "real": (lambda shape: rs.real(-3, 3, shape=shape), lambda s: rng.uniform(-3, 3, s)),
    "complex": (
        lambda shape: rs.complex(3, shape=shape),
        lambda s: rng.uniform(-2, 2, (*s, 2)) @ [1, 1j],
    ),
}
CASES = [
    *(("integer", text) for text in expressions(EXACT + INTEGER)),
    *(("real", text) for text in expressions(REAL + FITTED)),
    *(("complex", text) for text in expressions(REAL + "np.vdot(a, b); (a * b).real; a @ W")),
]


@pytest.mark.parametrize(("kind", "text"), CASES)
def test_expression(kind, text):
    declare, draw = KINDS[kind]
    function = eval(f"lambda a, b, v, t: {text}", NAMES)
    circuit = rs.circuit(**{name: declare(shape) for name, shape in SHAPES.items()})(function)
    inputs = {name: draw(shape) for name, shape in SHAPES.items()}
    expected = np.asarray(function(**inputs))
    np.testing.assert_allclose(circuit(**inputs), expected, rtol=0, atol=1e-9, strict=True)
    program = circuit.compile(parameters=rs.Parameters(ring_degree=16), insecure=True)
    np.testing.assert_allclose(program.simulate(**inputs), expected, rtol=0, atol=1e-3, strict=True)


BITS = """
a ^ b; a & b; a | b; ~a; a ^ True; a & [1, 0, 1, 1]; a == b; a != 0; np.logical_not(a); a.all(0)
np.any(a); np.bitwise_xor.reduce(a, axis=1); np.where(a, b, ~b); np.where(a, b, False)
np.pad(a, 1, constant_values=1); np.concatenate([a, [[True, False, True, True]]])
"""


@pytest.mark.parametrize("text", expressions(BITS))
def test_bits_act_as_bools(text):
    function = eval(f"lambda a, b: {text}", NAMES)
    circuit = rs.circuit(a=rs.bit(shape=(3, 4)), b=rs.bit(shape=(3, 4)))(function)
    a, b = rng.integers(0, 2, (2, 3, 4))
    expected = function(a.astype(bool), b.astype(bool)).astype(np.uint8)
    np.testing.assert_array_equal(circuit(a, b), expected, strict=True)
    program = circuit.compile(parameters=rs.Parameters(ring_degree=16), insecure=True)
    np.testing.assert_array_equal(program.simulate(a=a, b=b), expected, strict=True)


FREE_ROWS = """
x @ W; x[:, ::2] * x[:, :1]; x.reshape(-1, 2, 2); x.reshape(x.shape[0], 2, 2).sum(1); x.T.T
(W.T @ x.T).T; np.roll(x, 1, axis=1); np.pad(x, ((0, 0), (1, 1)), constant_values=2); x[..., 0]
np.hstack([x, np.ones_like(x[:, :1])]); np.stack([x, x], -1); x.prod(1); windows(x, 2, axis=1)
np.einsum("ni,nj->nij", x, x); np.broadcast_to(W[:, 0], x.shape[1:]) + x; x[:, [3, 0]]
"""


@pytest.mark.parametrize("text", expressions(FREE_ROWS))
def test_any_number_of_rows(text):
    function = eval(f"lambda x: {text}", NAMES)
    circuit = rs.circuit(x=rs.integer(-3, 3, shape=(None, 4)))(function)
    program = circuit.compile(parameters=rs.Parameters(ring_degree=16), insecure=True)
    for rows in (1, 4, 19):
        x = rng.integers(-3, 4, (rows, 4))
        np.testing.assert_array_equal(circuit(x), function(x), strict=True)
        np.testing.assert_array_equal(program.simulate(x=x), function(x), strict=True)
