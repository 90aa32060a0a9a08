"""NumPy's functions that are written in terms of others, against NumPy on plain arrays."""

import copy
import re

import numpy as np
import pandas as pd
import pytest
import scipy.special

import ringsmith as rs

rng = np.random.default_rng(0)
TYPES = {
    "a": rs.real(-2, 2, shape=(3, 3)),
    "t": rs.real(-2, 2, shape=(2, 3, 4)),
    "v": rs.real(-2, 2, shape=4),
    "p": rs.real(1, 3, shape=4),
    "s": rs.real(1, 3),
    "z": rs.complex(1.5, shape=(2, 3)),
    "n": rs.integer(-3, 4, shape=4),
    "k": rs.integer(-3, 4, shape=(3, 3)),
    "i": rs.integer(-3, 2),
    "j": rs.integer(0, 2, shape=4),
    "b": rs.bit(shape=4),
    "c": rs.bit(shape=(3, 3)),
    "rows": rs.real(-2, 2, shape=(None, 3)),
    "kept": rs.bit(shape=(None,)),
}
# Reals lie on a grid, so that those which are compared are equal or far apart.
INPUTS = {
    "a": rng.integers(-16, 17, (3, 3)) / 8,
    "t": rng.integers(-16, 17, (2, 3, 4)) / 8,
    "v": np.array([-2, 0.625, 0, 2]),
    "p": np.array([3, 1, 1.5, 2.25]),
    "s": np.float64(1.75),
    "z": rng.uniform(-1, 1, (2, 3, 2)) @ [1, 1j],
    "n": np.array([4, -3, 0, 2]),
    "k": rng.integers(-3, 5, (3, 3)),
    "i": np.int64(-2),
    "j": np.array([2, 0, 2, 2]),
    "b": np.array([True, False, True, True]),
    "c": np.array([[1, 0, 1], [1, 1, 0], [0, 1, 1]], bool),
    "rows": rng.integers(-16, 17, (5, 3)) / 8,
    "kept": np.array([True, False, False, True, True]),
}
NAMES = {
    "np": np,
    "rs": rs,
    "la": np.linalg,
    "fft": np.fft,
    "special": scipy.special,
    "W": rng.uniform(-1, 1, (4, 4)) + 2 * np.eye(4),
    "M": np.array([True, False, True, True]),
    "series": pd.Series([1.0, 2, 3, 4]),
}
TOY = {"parameters": rs.Parameters(ring_degree=32), "insecure": True, "target": "cpu"}


def case_of(text):
    """Of statements that end in a result: their function, its circuit, and inputs for both."""
    *statements, result = text.split("; ")
    names = [name for name in TYPES if re.search(rf"(?<![.\w'])\b{name}\b(?!=)", text)]
    body = "; ".join([*statements, f"return {result}"])
    scope = dict(NAMES)
    exec(compile(f"def f({', '.join(names)}): {body}", "model.py", "exec"), scope)
    circuit = rs.circuit(**{name: TYPES[name] for name in names})(scope["f"])
    return scope["f"], circuit, {name: INPUTS[name] for name in names}


def arrays(result):
    return [np.asarray(x) for x in (result if isinstance(result, tuple) else [result])]


def lines(*texts):
    return [line for text in texts for line in text.strip().splitlines()]


SMOOTH = """
np.tan(v / 2), np.arcsin(v / 3), np.arccos(v / 3), np.arctanh(v / 3), np.arccosh(p + 1)
np.cbrt(p), np.sinc(v), np.i0(v), np.deg2rad(n), np.radians(v), np.rad2deg(v), np.degrees(v)
np.hypot(v, p), np.hypot(3, n), np.arctan2(v, p), np.arctan2(-1, p), np.arctan2(p, 2)
np.logaddexp(v, p), np.logaddexp(0, v), np.logaddexp2(v, [1, 2, 3, 4]), np.logaddexp.outer(v, s)
p**v, (n + 4)**(v / 2), np.float_power(n, 2), np.ldexp(v, [0, 1, -1, 3]), np.ldexp(v, n)
np.exp(1j * v), np.exp(z), np.sin(z), np.cos(z), np.sinh(z), np.cosh(z)
special.erf(v), special.erfc(n), special.ndtr(v), special.gammaln(p), special.gamma(p)
special.logit(p / 4), special.log_expit(v), special.digamma(p), special.j0(v), special.entr(p)
special.jv(2, p), special.jv(p, 2), special.boxcox(p, 0.5), special.stdtr(5, v)
special.xlogy(v, p), special.xlog1py(n, p), special.betainc(2, 3, p / 4), special.exp10(v / 2)
"""
LINEAR_ALGEBRA = """
la.norm(p), la.norm(n + 4), la.norm(a + 3), la.norm(t + 3), la.norm(z + 2), la.norm(p, 4)
la.norm(t + 3, axis=1, keepdims=True), la.norm(t + 3, 'fro', (2, 0)), la.norm(p, -2)
la.vector_norm(t + 3, axis=(0, 2)), la.matrix_norm(t + 3, keepdims=True), p / la.norm(p)
la.norm(rows + 3, axis=1)
la.matmul(a, k), la.outer(v, n), la.tensordot(t, v, axes=1), la.vecdot(a, k, axis=0)
la.trace(t), la.diagonal(t, offset=1), la.matrix_transpose(t), la.vecdot(z, z[::-1])
np.matvec(t, v), np.vecmat(z, a), np.matvec(W, v)
np.cross(a, k), np.cross(a[0], [1, 2, 3]), la.cross(a, k, axis=0), np.cross(rows, a[0])
la.matrix_power(k, 0), la.matrix_power(k, 1), la.matrix_power(k, 2), la.matrix_power(k, 5)
la.multi_dot([v, W, W, p]), la.multi_dot([a, t[0], W]), la.multi_dot([a[0], t[1]])
la.det(a), la.det(k), la.det(a[:1, :1]), la.det(t[:, :2, 1:3]), la.det(z[:, 1:])
la.det(W * v), la.det(rows[:, None] * a + np.eye(3))
la.solve(W, v), la.solve(W, t.mT), la.solve(W.tolist(), n), la.solve(W * 1j, n)
la.solve([W, W.T], v), la.solve(W[:3, :3], rows.T).T
la.lstsq(W[:, :2], v)[1], la.lstsq(W[:, :2], v)[0], la.lstsq(W[:3], a)[0]
np.polyfit([0, 1, 2, 4], v, 2), np.polyfit([0, 1, 3], a, 1, w=[1, 2, 3])
fft.fft(v), fft.ifft(z, axis=0), fft.fft(n, 6, norm='ortho'), fft.fft(rows, 2)
fft.rfft(v), fft.irfft(z), fft.irfft(z, 5), fft.hfft(z), fft.ihfft(v), fft.irfft(v)
fft.fft2(t), fft.ifft2(z, (3, 2), (0, 1)), fft.fftn(t), fft.ifftn(t, axes=[0, 2])
fft.rfft2(t), fft.irfft2(z), fft.rfftn(t, (2, 3), (2, 0)), fft.irfftn(z, (2, -1), (1, 0))
fft.fftshift(t), fft.ifftshift(t, 1), fft.irfft(fft.rfft(v) * fft.rfft(p))
"""
STATISTICS = """
v.sum(where=M), v.sum(where=b), t.sum((0, 2), where=b, keepdims=True), n.sum(initial=5)
n.prod(where=b, initial=2), np.add.reduce(k, where=c), np.sum(W, where=b), b.sum(where=M)
t.mean(where=M), t.mean(2, where=M), t.var(-1, where=M, ddof=1), rows.mean(1, where=M[:3])
v.mean(where=b | np.eye(4, dtype=bool)[0])
c.all(where=c.T), c.any(0, where=~c[0]), b.all(where=M)
np.count_nonzero(b), np.count_nonzero(c, axis=1, keepdims=True)
v.astype(np.float32), n.astype('float32'), z.astype(np.complex64) * 0, v.sum(dtype=np.float32)
np.cov(v, p), np.cov(t[0], t[1], rowvar=False), np.cov([1, 2, 3, 5], v)
np.corrcoef(v + [-9, 0, 0, 9], p + [0, 9, -9, 0]), np.corrcoef(a + 20 * np.eye(3), rowvar=False)
np.diff(a, prepend=0), np.diff(n, append=[1, 2], prepend=n[0]), np.ediff1d(k, 7, [1, 2])
np.gradient(v), np.gradient(n, 0.5), np.gradient(v, [0, 1, 3, 7]), np.gradient(rows, axis=1)
np.gradient(t, 2, 1, [0, 1, 3, 4])
np.trapezoid(v), np.trapezoid(t, dx=0.1, axis=1), np.trapezoid(v, p), np.trapezoid(W, v, axis=0)
np.cumulative_sum(k, axis=0, include_initial=True), np.cumulative_prod(n, include_initial=True)
np.add.accumulate(k), np.multiply.accumulate(k, axis=1)
np.nansum(a, 0), np.nanmean(v), np.nanvar(v), np.nanprod(n), np.nancumsum(n), np.nancumprod(n)
np.isnan(v), np.isinf(n), np.isfinite(v), np.isneginf(v), np.isposinf(v), np.nan_to_num(v)
np.iscomplex(v), np.isreal(n), np.floor(n), np.ceil(n), np.trunc(n), np.rint(n), n.round(1)
np.polyadd(v, [1, 2]), np.polysub(a[0], p), np.polymul(n, [1, 2]), np.polyder(n, 2)
np.polyint(v), np.polyint(n, 2), np.poly(a[0]), np.vander(n), np.vander(v, 3, increasing=True)
"""
ARRAYS = """
np.block([[a, k], [np.ones((1, 5)), s]]), np.block([v, 1, n]), np.diagflat(k[:2, :2], 1)
np.insert(v, 1, s), np.insert(k, [0, 2], 7, axis=1), np.insert(W, 0, v, 0), np.resize(n, (3, 2))
*np.hsplit(t, 3), *np.vsplit(k, [1]), *np.dsplit(t, 2), *np.hsplit(v, 2), *np.unstack(k, axis=1)
*np.broadcast_arrays(v, s, t), *np.meshgrid(v, [1, 2]), *np.meshgrid(v, n, p, indexing='ij')
np.linspace(0, s, 5), np.linspace(v, p, 3, endpoint=False), np.logspace(0, s / 3, 3)
np.geomspace(1, s, 3), np.compress(M, t, axis=2), np.extract(W > 1, W * v), v.compress([0, 1])
np.apply_along_axis(np.cumsum, 1, t), np.apply_along_axis(lambda r, e: r @ r + e, 0, a, 1)
np.apply_along_axis(lambda r: np.outer(r, r), -2, t), np.apply_along_axis(np.sum, 0, v)
a[np.triu_indices_from(a, 1)], a[np.tril_indices_from(a)], a[np.diag_indices_from(a)]
np.array([0, 1, s], like=v), np.asarray([[s, 0], v[:2]], like=v), np.array([1, 2], float, like=n)
np.dot([s, 1, 0, s], v), np.where(b, [s, 0, 1, 2], 5), np.concatenate([[s, s], v])
np.eye(3, like=a) + np.arange(3, like=a), np.full(2, s, like=v), np.identity(2, int, like=n)
np.ones(3, np.result_type(n, 1.0), like=n), np.tri(2, like=a), np.ones(rows.shape, like=rows)
"""
LOGIC = """
np.where(n, v, 1), np.logical_and(n, b), np.logical_or(n, 0), np.logical_xor(2, n), n.astype(bool)
np.logical_not(n), k.all(0), n.any(), np.logical_xor.reduce(k), np.count_nonzero(k, axis=0)
np.count_nonzero(v), np.count_nonzero(v > 0), v.sum(where=v > 0), np.signbit(v), np.iscomplex(z * 0)
np.heaviside(n, 0.5), np.heaviside(v, p), np.copysign(p, v), np.copysign(n, -1), np.fmod(n, -2)
np.ptp(k, 0), np.ptp(v), np.nanmax(n), np.nanargmin(n), np.nanmedian(n), np.partition(n, 1)[1]
n.max(initial=5), n.min(where=b, initial=9), v.max(where=M, initial=-1), np.fmax.reduce(k)
np.maximum.accumulate(n), np.minimum.accumulate(k, axis=1)
la.norm(n, 1), la.norm(n, np.inf), la.norm(v, -np.inf), la.norm(n, 0), la.norm(p, 3)
la.norm(k, 1), la.norm(k, np.inf), la.norm(k, -1, keepdims=True), la.matrix_norm(k, ord=-np.inf)
np.isclose(v, 0.5, atol=0.2), np.allclose(v, v[::-1], 0, 0.3), np.isclose(n, [4, 3, 0, 1])
np.array_equal(n, n), np.array_equal(k, k.T), np.array_equiv(n[0], [4, 4])
np.isin(k, [0, 4, 7]), np.isin([2, 3], n, invert=True), np.isin(n, n[:2])
np.searchsorted([-3, 0, 0, 3], n), np.searchsorted([-3, 0, 0, 3], n, 'right')
np.sort(n).searchsorted([0, 1]), np.select([n > 2, n >= 0], [v, 7], -1), np.select([M], [n])
np.interp(v, [-1, 0, 1.5], [3, 1, 2]), np.interp([-5, 0.5, 9], [0, 1, 2, 4], v)
np.angle(p, deg=True)
np.bincount(j, minlength=4), np.bincount(j, v, 3), np.bincount([1, 1, 4, 0], v)
np.choose(j, [v, 1, p]), j.choose(5, 6, 7), np.choose([1, 0, 0, 1], [n, 9])
np.take_along_axis(k, k.argsort(0), 0), np.take_along_axis(W, j[:, None], 1)
np.take_along_axis(c, j, None), np.take_along_axis(a, np.array([[2, 0]]), 1)
"""
WRITES = """
v[i] = s; k[i, j[0]] += 1; a[1:, i] = [5, 6]; t[0, i] = p; c[i] = True; v, k, a, t, c
rows[:, i] = 0; rows
np.add.at(v, j, p); np.add.at(n, [0, 0, -1], 1); np.subtract.at(a, j, [1, 2, 3]); v, n, a
n[n > 0] += 1; v[v < 0] = -v[v < 0]; k[k % 2 == 0] = 0; n, v, k
n[n > 0].sum(), v[v > 0].max(initial=-2), np.min(k[k > 0], initial=9)
n.sort(); k.partition(1, 0); n, k[1]
y = np.zeros(4, like=v); y[1:] = v[:-1]; y[0] += s; y
y = np.zeros_like(rows, shape=(rows.shape[0], 2)); y[:, 0] = rows[:, 1]; y
y = np.empty((2, 4), int, like=n); y[0] = n; y[1] = -n; y
y = np.empty_like(v); y.fill(s); y
y = np.array(v, like=v); y += 1; u = np.asarray(p, like=v); u += 1; v, p
np.fill_diagonal(a, v[:2]); np.fill_diagonal(k, 0); a, k
np.copyto(v, p, where=b); np.copyto(a, s); v, a
np.putmask(v, b, [1, 2, 3]); np.putmask(a, c, k); v, a
np.put(a, [0, -2, 4], v[:2]); n.put(1, 9); a, n
np.put_along_axis(a, np.array([[0], [2], [1]]), s, 1); a
v[b] = 0; n[b] += 1; k[c] *= 2; v, n, k
v[b] = p[b] * 2 + s; v
v[~b] = s - p[~b]; n[b & M] = n[b & M] ** 2; v, n
top = a[0]; a[c] = np.exp(a[c]); top
a[c[0]] = [1, 2, 3]; k[c[1], 1:] += 5; a, k
c[c.T] = False; c
u = v[b]; v += 1; b[0] = False; u.sum()
rows[kept] = 0; rows[~kept, 0] += 1; rows
v[b].sum(), n[b].prod(), np.sum(v[b] * p[b]), a[c[0]].sum(axis=0), a[c[0], 1].sum()
(v[b] - s).sum(), b[b].all(), c[c.T].any()
"""


@pytest.mark.parametrize("compiled", [False, True], ids=["called", "compiled"])
@pytest.mark.parametrize("text", lines(SMOOTH, LINEAR_ALGEBRA, STATISTICS, ARRAYS, LOGIC, WRITES))
def test_as_in_numpy(text, compiled):
    function, circuit, inputs = case_of(text)
    expected = arrays(function(**copy.deepcopy(inputs)))
    step, allowed = (circuit.compile(**TOY).simulate, 1e-3) if compiled else (circuit, 1e-9)
    for found, wanted in zip(arrays(step(**inputs)), expected, strict=True):
        kind = wanted.dtype.kind.replace("b", "u")
        assert (found.shape, found.dtype.kind) == (wanted.shape, kind)
        np.testing.assert_allclose(found, wanted, rtol=0, atol=allowed)


def test_a_series_leaves_arithmetic_to_the_traced_operand():
    _, circuit, inputs = case_of("(series - v) * series")
    np.testing.assert_array_equal(circuit(**inputs), (np.arange(1, 5) - INPUTS["v"]) * [1, 2, 3, 4])


def test_a_function_of_scipy_keeps_the_constants_of_its_call():
    def f(p):
        order, results = np.array(0.0), []
        for order[...] in (1, 2):
            results.append(scipy.special.jv(order, p))
        return results

    found = rs.circuit(p=TYPES["p"])(f).compile(**TOY).simulate(p=INPUTS["p"])
    np.testing.assert_allclose(found, f(INPUTS["p"]), rtol=0, atol=1e-3)


REFUSED = {
    "np.tan(v)": "pole",
    "np.arcsin(v)": "nan at -2",
    "np.arctan2(p - 2, v)": "pole",
    "v ** p": "log has a pole",
    "special.jv(v, p)": "one traced argument",
    "special.jv([1, 2, 3, 4], p)": "single numbers",
    "special.wofz(v)": "real function",
    "special.airy(v)": "`airy` is not supported",
    "np.frompyfunc(abs, 1, 1)(v)": "rs.approximate",
    "np.subtract.reduce(v)": "functools.reduce",
    "np.where(b)": "keep the mask",
    "np.floor(v)": "np.digitize",
    "n.round(-1)": "`decimals`",
    "v.astype(np.float16)": "64 bits",
    "n.sum(initial=0.5)": "one integer value",
    "n.max(where=b)": "`initial`",
    "v.sum(where=c)": "does not broadcast",
    "np.add(v, 1, where=b)": "np.where",
    "np.compress(b, v)": "plain vector",
    "np.interp(v, [0, 0, 1], [1, 2, 3])": "rising",
    "np.interp(v, p, v)": "plain",
    "np.searchsorted(k, 1)": "vector",
    "np.insert(n, 0, 0.5)": "wider type",
    "np.vander(a)": "vector",
    "np.polyder(v, 4)": "degree",
    "np.polyadd(a, v)": "vector",
    "np.polyfit(v, p, 1)": "np.vander",
    "np.cross(v, v)": "three elements",
    "np.trapezoid(v, dx=p[1:])": "`dx`",
    "np.cumulative_sum(a)": "`axis`",
    "np.array_equal(rows, a)": "declared None",
    "la.outer(a, v)": "two vectors",
    "la.multi_dot([a, W, v])": "do not match",
    "la.det(t)": "square",
    "la.det(np.tile(a, (3, 3)))": "limit is 8",
    "la.norm(a, 2)": "singular values",
    "la.norm(t, 1)": "one `axis` or two",
    "la.norm(v, 'fro')": "no norm",
    "la.solve(W, a)": "do not match",
    "la.solve(np.ones((4, 4)), v)": "Singular",
    "la.inv(z[:, :2])": "real values",
    "la.lstsq(a, a)": r"a.T @ a",
    "fft.rfft(z)": "real values",
    "fft.fft(v, 10**8)": "one constant",
    "np.fill_diagonal(v, 0)": "no diagonal",
    "np.copyto(np.zeros(4), v)": "like=x",
    "np.add.at(np.zeros(3), j, 1)": "like=x",
    "np.add.at(v, [4], 1)": "outside",
    "np.add.at(a, (0, 1), 1)": "first axis",
    "np.bincount(j)": "`minlength`",
    "np.bincount(j, minlength=2)": "index",
    "np.choose(n, [1, 2])": "index",
    "np.take_along_axis(a, j, 0)": "equally many",
    "v[j] = 0; v": "np.add.at",
    "v[s] = 0; v": "is an integer",
    "v[b]": "length of a selection",
    "len(v[b])": "length of a selection",
    "v[b][0]": "length of a selection",
    "v[b] + v": "length of a selection",
    "np.sort(v[b])": "length of a selection",
    "v[b].cumsum()": "length of a selection",
    "a[c[0]].sum(axis=1)": "length of a selection",
    "v[b] = [1, 2, 3]; v": "length of a selection",
    "v[b] = p[~b]; v": "different traced masks",
    "v[n > 0] = p[n > 1]; v": "different traced masks",
    "n[b] = 0.5; n": "real values cannot be stored",
    "n[b] += 0.5; n": "real values cannot be stored",
    "a[:, c[0]] = 0; a": "comes first",
    "a[b] = 0; a": "does not fit",
    "v.strides": "no bytes",
}


@pytest.mark.parametrize(("text", "reason"), REFUSED.items())
def test_refused(text, reason):
    with pytest.raises(rs.CompileError, match=f"(?s)^model.py:1: error: .*({reason})"):
        case_of(text)[1].compile(**TOY)
