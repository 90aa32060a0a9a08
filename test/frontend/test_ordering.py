"""Comparisons, corners, ranks and quotients in the direct call, against plain NumPy."""

import numpy as np
import pytest
import scipy.special

import ringsmith as rs

SHAPE = (3, 5)
ANY_NUMBERS = [
    lambda x, y: [x < y, x <= y, x > y, x >= y, x == y, x != y],
    lambda x, y: [x > 2.5, x <= -1.5, np.less(2.5, x), x == 2.0, x != 2.5, x >= y[0]],
    lambda x, y: [abs(x), np.fabs(x), np.sign(x), np.maximum(x, y), np.minimum(x, 1)],
    lambda x, y: [x.clip(-2, 3), np.clip(x, None, y), np.clip(x, 0, np.inf), x.clip(max=0.5)],
    lambda x, y: [x.max(), x.min(axis=0), np.amax(x, (0, 1), keepdims=True), x[:, :2].min(1)],
    lambda x, y: [np.maximum.reduce(x), np.minimum.outer(x[0], y[1]), x[:1].max(axis=0)],
    lambda x, y: [x.argmax(), x.argmin(axis=0), x.argmax(1, keepdims=True), x[:2].argmax(0)],
    lambda x, y: [np.tile(x, 30).argmax(axis=1), np.tile(x, 30).argmin(), np.tile(x, 30).max()],
    lambda x, y: [np.sort(x), np.sort(x, axis=0), np.sort(x, None), np.sort(np.tile(x, 9), None)],
    lambda x, y: [np.argsort(x, kind="stable"), x.argsort(axis=None, kind="stable")],
    lambda x, y: [np.median(x), np.median(x[:, :4], axis=1, keepdims=True)],
    lambda x, y: [np.percentile(x, [0, 30, 100], axis=1), np.quantile(x, 0.7, keepdims=True)],
    lambda x, y: [np.digitize(x, [-2, 0, 2.5]), np.digitize(x, [3, 0, -1], right=True)],
    lambda x, y: [np.digitize(x, [-2, 0], right=True), np.digitize(x, [3, 0, -1])],
    lambda x, y: [*np.histogram(x, 4, (-4, 4)), np.histogram(x, [-9, 0, 3], weights=y)[0]],
    lambda x, y: [np.histogram(x, [-9, 0, 9], density=True)[0]],
    lambda x, y: [np.sort(x > 0), (x > 0).max(axis=0), (x > 0).argmax(1), (x > 0) > (y > 0)],
]
INTEGERS = [
    lambda x, y: [x // 3, x // -3, x % 4, x % -4, *divmod(x, 5), x // np.array([1, 2, 3, 4, 4])],
    lambda x, y: [x >> 1, x >> 63, x & 5, 6 & x, x & -3, x | 5, x ^ 6, x ^ -2],
    lambda x, y: [
        x[y[0, 0] % 3],
        x[:, y % 5],
        x[..., None, y[0] % 10 - 5],
        x[y[0, 0] % 3, y[1, 1] % 5],
    ],
    lambda x, y: [
        np.take(x, y + 4),
        x.take(y[0] % 3, axis=0),
        (x > 0)[y[0] % 3],
        x[1, y[0, 0] % 5],
    ],
]


def check(function, declared, values):
    x, y = np.random.default_rng(0).choice(values, (2, *SHAPE))
    found = rs.circuit(x=declared, y=declared)(function)(x, y)
    for own, expected in zip(found, function(x, y), strict=True):
        assert own.shape == np.shape(expected)
        assert (own.dtype.kind == "f") == (expected.dtype.kind == "f")
        np.testing.assert_allclose(own, expected, atol=1e-12)


@pytest.mark.parametrize("function", ANY_NUMBERS + INTEGERS)
def test_integers(function):
    check(function, rs.integer(-4, 4, shape=SHAPE), np.arange(-4, 5))


@pytest.mark.parametrize("function", ANY_NUMBERS)
def test_reals(function):
    check(function, rs.real(-4, 4, shape=SHAPE), np.arange(-8, 9) / 2)


@pytest.mark.parametrize("count", [1, 2, 3, 6, 7, 13])
def test_the_network_sorts_all_zeros_and_ones(count):
    rows = (np.arange(2**count)[:, None] >> np.arange(count) & 1) * 1.0
    found = rs.circuit(x=rs.real(0, 1, shape=(None, count)))(lambda x: np.sort(x))(rows)
    np.testing.assert_array_equal(found, np.sort(rows))


def test_a_sort_in_place_reaches_views():
    @rs.circuit(x=rs.integer(0, 9, shape=4))
    def least(x):
        head = x[:2]
        x.sort()
        return head

    assert least([7, 3, 9, 1]).tolist() == [1, 3]


@pytest.mark.parametrize(
    ("own", "reference"),
    [
        (rs.relu, lambda x: np.where(x > 0, x, 0)),
        (rs.gelu, lambda x: x * scipy.special.ndtr(x)),
        (rs.silu, lambda x: x * scipy.special.expit(x)),
        (rs.softmax, lambda x: scipy.special.softmax(x, -1)),
        (lambda x: rs.softmax(x, axis=0), lambda x: scipy.special.softmax(x, 0)),
        (rs.layer_norm, lambda x: (x - x.mean(1)[:, None]) / np.sqrt(x.var(1)[:, None] + 1e-5)),
    ],
)
def test_layers_take_traced_and_plain_arrays(own, reference):
    x = np.random.default_rng(0).uniform(-30, 30, SHAPE)
    traced = rs.circuit(x=rs.real(-30, 30, shape=SHAPE))(lambda x: own(x))
    for found in (own(x), traced(x)):
        np.testing.assert_allclose(found, reference(x), atol=1e-12)


REAL, INTEGER = rs.real(0, 1, shape=4), rs.integer(0, 9, shape=4)


@pytest.mark.parametrize(
    ("declared", "function", "message"),
    [
        (rs.complex(1), lambda x: x > 0, "complex values have no order"),
        (rs.modular(7), lambda x: x < 3, "declare them rs.integer"),
        (rs.complex(1), lambda x: x == 0, "cannot be compared"),
        (REAL, lambda x: x // 2, "takes a traced integer and a constant one"),
        (INTEGER, lambda x: x % x, "takes a traced integer and a constant one"),
        (INTEGER, lambda x: x & x, "declare bits"),
        (INTEGER, lambda x: x // 0, "divides by zero"),
        (INTEGER, lambda x: x >> -1, "from 0 up"),
        (REAL, lambda x: np.histogram(x), "give `range="),
        (REAL, lambda x: np.histogram(x, 2, (0, 1), weights=[1]), "the array's shape"),
        (REAL, lambda x: np.histogram([1, 2, 3, 4], 2, (0, 1), weights=x), "only the weights"),
        (REAL, lambda x: np.digitize(x, [0, 2, 1]), "rise or fall"),
        (REAL, lambda x: np.digitize(x, [[0, 1]]), "a list of edges"),
        (REAL, lambda x: np.digitize(0.5, x), "must be constants"),
        (REAL, lambda x: np.quantile(x, 2), r"lies in \[0, 1\]"),
        (REAL, lambda x: np.percentile(x, x[0]), "must be a constant"),
        (REAL, lambda x: x[x > 0.5], "np.where"),
        (REAL, lambda x: x[x[0]], "an index is an integer"),
        (INTEGER, lambda x: x[None][0, x], "one axis at a time"),
        (INTEGER, lambda x: np.take(x, x, mode="wrap"), "no `mode`"),
        (INTEGER, lambda x: np.arange(10)[x], "rs.take"),
        (INTEGER, lambda x: x[x[0]], r"may lie anywhere in \[0, 9\]"),
        (REAL, lambda x: max(x[0], x[1]), "np.maximum for `max`"),
        (REAL, lambda x: rs.layer_norm(x, eps=-1), "eps is a finite number"),
    ],
)
def test_refusals(declared, function, message):
    with pytest.raises(rs.CompileError, match=message):
        rs.circuit(x=declared)(function).compile()


def test_the_direct_call_checks_an_index():
    with pytest.raises(rs.InputError, match="out of bounds"):
        rs.circuit(x=INTEGER)(lambda x: x[x[0]])([4, 0, 0, 0])


@pytest.mark.parametrize("resolution", [0, -1, np.inf, "fine"])
def test_a_resolution_is_a_positive_number(resolution):
    with pytest.raises(rs.CompileError, match="resolution must be"):
        rs.circuit(x=REAL)(lambda x: x > 0.5).compile(resolution=resolution)
