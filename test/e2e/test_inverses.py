"""The inverse of a traced matrix is NumPy's, or an error."""

import contextlib

import numpy as np
import pytest

import ringsmith as rs

SIDE = 3
EYE = np.eye(SIDE)
WIDE = rs.real(-20, 20, shape=(SIDE, SIDE))


def toy(target="cpu"):
    ring = rs.Parameters(ring_degree=64 if target == "cpu" else 1024)
    return {"parameters": ring, "insecure": True, "target": target}


def matrix(singular_values, seed=0, definite=False):
    u, v = np.linalg.qr(np.random.default_rng(seed).normal(size=(2, SIDE, SIDE)))[0]
    return u * singular_values @ (u.T if definite else v)


def assert_near(found, expected):
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-3)


def evaluating(program):
    """As a server does, with no check in the clear."""
    keys = program.client.keygen()
    return lambda **inputs: program.client.decrypt(
        keys.secret,
        program.evaluate(keys.evaluation, program.client.encrypt(keys.secret, **inputs)),
    )


def assert_never_wrong(program):
    evaluate = evaluating(program)
    for values in [0, 0, 0], [5, 2, 0], [5, 2, 1e-3], [19, 19, 19]:
        with pytest.raises(rs.AssumptionError):
            program.simulate(a=matrix(values))
        with pytest.raises(rs.DecryptionError):
            evaluate(a=matrix(values))
    for least in np.geomspace(0.1, 1, 5):
        for a in matrix([5, 2, least]), matrix([5, 2, -least], definite=True):
            with contextlib.suppress(rs.DecryptionError):
                assert_near(evaluate(a=a), np.linalg.inv(a))


@pytest.mark.parametrize("definite", [False, True])
def test_promised_singular_values(definite, target):
    circuit = rs.circuit(a=WIDE)(lambda a: rs.inv(a, 1, 6, definite=definite))
    program = circuit.compile(**toy(target))
    assert (program.report()["guarantee"], program.report()["guard"]) == ("proved", True)
    evaluate = evaluating(program)
    for a in EYE, 6 * EYE, np.diag([1, 6, 2]), matrix([6, 1, 3], definite=definite):
        assert_near(evaluate(a=a), np.linalg.inv(a))
    assert_never_wrong(program)


def test_singular_values_of_samples(target):
    draws = np.random.default_rng(0)
    *samples, a = (matrix(draws.uniform(1, 4, SIDE), seed) for seed in range(41))
    circuit = rs.circuit(a=WIDE)(lambda a: np.linalg.inv(a))
    program = circuit.compile(samples=[{"a": own} for own in samples], **toy(target))
    assert_near(program.run(a=a), np.linalg.inv(a))
    assert_never_wrong(program)


def test_least_squares_for_each_row():
    """The samples show that the matrices are definite."""
    draws = np.random.default_rng(1)
    x, y = draws.uniform(-1, 1, (205, 24, 2)), draws.uniform(-1, 1, (205, 24))

    @rs.circuit(x=rs.real(-1, 1, shape=(None, 24, 2)), y=rs.real(-1, 1, shape=(None, 24)))
    def fit(x, y):
        return np.linalg.solve(x.mT @ x, x.mT @ y[..., None])[..., 0]

    program = fit.compile(samples={"x": x[5:], "y": y[5:]}, **toy())
    expected = [np.linalg.lstsq(*own)[0] for own in zip(x[:5], y[:5], strict=True)]
    assert_near(program.run(x=x[:5], y=y[:5]), expected)


@pytest.mark.parametrize(
    ("declared", "narrowed"),
    [
        (rs.real(5 * EYE - 1, 5 * EYE + 1, shape=EYE.shape), lambda a: a),
        (rs.integer(5 * EYE - 1, 5 * EYE + 1, shape=EYE.shape, public=True), lambda a: a),
        (WIDE, lambda a: rs.assume(a, 5 * EYE - 1, 5 * EYE + 1)),
    ],
    ids=["declared", "public", "assumed"],
)
def test_ranges_in_which_the_diagonal_dominates(declared, narrowed):
    def f(a, b):
        return np.linalg.solve(narrowed(a), b), np.linalg.matrix_power(narrowed(a), -2)

    program, b = (
        rs.circuit(a=declared, b=rs.real(-9, 9, shape=SIDE))(f).compile(**toy()),
        [9, -9, 1],
    )
    for a in 5 * EYE - 1, 5 * EYE + 1, 5 * EYE + np.tri(SIDE) - np.tri(SIDE).T:
        for found, expected in zip(program.run(a=a, b=b), f(a, b), strict=True):
            assert_near(found, expected)


def test_the_direct_call_and_plain_arrays_check_the_promise():
    a = matrix([6, 1, 3])
    for call in (lambda f: f(a)), (lambda f: rs.circuit(a=WIDE)(f)(a)):
        np.testing.assert_array_equal(call(lambda a: rs.inv(a, 1, 6)), np.linalg.inv(a))
        for ends in (2, 6), (1, 5):
            with pytest.raises(rs.AssumptionError, match="singular value"):
                call(lambda a, ends=ends: rs.inv(a, *ends))
        with pytest.raises(rs.AssumptionError, match="not symmetric"):
            call(lambda a: rs.inv(a, 1, 6, definite=True))


@pytest.mark.parametrize(
    ("function", "options", "reason"),
    [
        (np.linalg.inv, {}, "nothing bounds the condition"),
        (lambda a: np.linalg.inv(rs.assume(a, 3 * EYE - 1, 3 * EYE + 1)), {}, "nothing bounds"),
        (lambda a: np.linalg.inv(a[:2]), {}, "square"),
        (lambda a: rs.inv(a, 0, 1), {}, "above 0"),
        (lambda a: rs.inv(a, 2, 1), {}, "is empty"),
        (lambda a: rs.inv(a, 1e-300, 1), {}, "too far apart"),
        (np.linalg.inv, {"samples": [{"a": matrix([1, 1, 1e-9])}] * 20}, "too far apart"),
        (np.linalg.inv, {"samples": [{"a": 0 * EYE}] * 20}, "Singular"),
    ],
)
def test_refusals(function, options, reason):
    with pytest.raises(rs.CompileError, match=rf"test_inverses.py:\d+: error: .*{reason}"):
        rs.circuit(a=WIDE)(lambda a: function(a)).compile(**options)
