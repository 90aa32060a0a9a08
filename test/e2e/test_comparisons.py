"""Comparisons, quotients and indices, encrypted, against NumPy and Python's integers."""

import json
import warnings
from pathlib import Path

import numpy as np
import pytest

import ringsmith as rs

TOY = {"parameters": rs.Parameters(ring_degree=1024), "insecure": True}
rng = np.random.default_rng(0)


def six(x, y):
    return x < y, x <= y, x > y, x >= y, x == y, x != y


def check(function, types, inputs, **options):
    program = rs.circuit(**types)(function).compile(**options)
    expected = function(**{name: np.array(values) for name, values in inputs.items()})
    for found in (program.simulate(**inputs), program.run(**inputs)):
        for own, right in zip(found, expected, strict=True):
            np.testing.assert_array_equal(own, right)
    return program


@pytest.mark.parametrize("scheme", ["auto", "ckks"])
def test_every_pair_of_bytes(scheme, target):
    x, y = np.indices((256, 256)).reshape(2, -1)
    byte = rs.integer(0, 255, shape=(None,))
    check(six, {"x": byte, "y": byte}, {"x": x, "y": y}, scheme=scheme, target=target)


@pytest.mark.parametrize(
    ("low", "bits", "scheme"),
    [(0, 32, "bfv"), (-(2**31), 32, "bgv"), (-(2**31), 32, "ckks"), (-(2**63), 64, "auto")],
)
def test_neighbours_and_ends_of_wide_integers(low, bits, scheme, target):
    high = low + 2**bits - 1
    points = [low, high, *(low + 2**k for k in range(bits)), *rng.integers(low, high, 20).tolist()]
    pairs = [(a, a + step) for a in points for step in (-1, 0, 1) if low <= a + step <= high]
    x, y = np.array([*pairs, (low, high), (high, low), *zip(points, points[::-1], strict=True)]).T
    wide = rs.integer(low, high, shape=(None,))
    check(six, {"x": wide, "y": wide}, {"x": x, "y": y}, scheme=scheme, target=target, **TOY)


def test_the_client_makes_the_digits():
    @rs.circuit(pay=rs.integer(0, 10**6, shape=4, clip=True), bar=rs.integer(0, 10**6, public=True))
    def above(pay, bar):
        return pay > bar

    program = above.compile(**TOY)
    names = [own["name"] for own in json.loads(program._files["manifest.json"])["inputs"]]
    assert sorted(names) == ["bar", "pay", "pay//16", "pay//256", "pay//4096", "pay//65536"]
    keys = program.client.keygen()
    request = program.client.encrypt(keys.public, pay=[-5, 70_000, 70_001, 10**9])
    response = program.evaluate(keys.evaluation, request, bar=70_000)
    assert program.client.decrypt(keys.secret, response).tolist() == [0, 0, 1, 1]
    with pytest.raises(rs.InputError, match="no input"):
        program.client.encrypt(keys.public, **{"pay//16": [0, 0, 0, 0]})


@pytest.mark.parametrize("modulus", [2, 6, 251, 256, 65537, 2**32, 2**61 - 1])
def test_residues_are_equal_or_not(modulus):
    def same(x, y):
        return x == y, x != modulus - 1

    x, y = [0, 1, modulus - 1, modulus - 1, 0], [0, 0, modulus - 1, 0, modulus // 2]
    own = rs.modular(modulus, shape=5)
    check(same, {"x": own, "y": own}, {"x": x, "y": y}, **TOY)


@pytest.mark.parametrize("modulus", [12, 257])
def test_computed_residues_wrap_before_they_are_compared(modulus):
    own = rs.modular(modulus, shape=(None,))
    program = rs.circuit(x=own, y=own)(lambda x, y: x * y == 1).compile(**TOY)
    x, y = np.indices((modulus, 12)).reshape(2, -1)
    np.testing.assert_array_equal(program.run(x=x, y=y), x * y % modulus == 1)


@pytest.mark.parametrize("scheme", ["bfv", "ckks"])
@pytest.mark.parametrize(
    "function",
    [
        lambda x, y: [(x + y) // 7, (x - y) % 5, (x + y) >> 3, (x - y) & 10, x // -3],
        lambda x, y: [abs(x - y), np.maximum(x, y), np.clip(x, -5, 7), np.sign(x)],
        lambda x, y: [x.max(), y.argmin(), x.argmax()],
        lambda x, y: [np.sort(x), np.argsort(y, kind="stable")],
        lambda x, y: [x[y % 6], rs.take(np.arange(41) ** 2, y), np.histogram(x, 4, (-20, 20))[0]],
    ],
)
def test_small_integers(function, scheme, target):
    own = rs.integer(-20, 20, shape=6)
    inputs = {"x": [20, -20, 0, 20, 7, -1], "y": [-20, 20, 0, 3, -20, -1]}
    check(function, {"x": own, "y": own}, inputs, scheme=scheme, target=target, **TOY)


def test_quotients_of_inputs_take_no_depth():
    def parts(x):
        return x // 10, x % 10, x >> 17, x[::-1] & 0xFF00

    x = [0, 2**32 - 1, 1234567890]
    program = check(parts, {"x": rs.integer(0, 2**32 - 1, shape=3)}, {"x": x})
    assert program.report()["relinearizations"] == 0


@pytest.mark.parametrize("scheme", ["bfv", "ckks"])
def test_the_host_orders_public_values(scheme):
    def mixed(x, p):
        return x * (p > 70_000) + p % 7, x[p[0] % 3] * (p == p[1]), x + np.maximum(p, 0) // 10**5

    types = {"x": rs.integer(0, 9, shape=3), "p": rs.integer(-(10**6), 10**6, shape=3, public=True)}
    check(mixed, types, {"x": [1, 2, 3], "p": [70_000, 70_001, -(10**6)]}, scheme=scheme, **TOY)


def test_a_computed_wide_integer_needs_reals():
    wide = rs.integer(0, 10**5, shape=3)
    richer = rs.circuit(x=wide, y=wide)(lambda x, y: (x + y > 10**5,))
    inputs = {"x": [0, 50_000, 50_001], "y": [0, 50_000, 50_000]}
    program = check(richer.__wrapped__, {"x": wide, "y": wide}, inputs, **TOY)
    assert program.report()["scheme"] == "ckks"
    with pytest.raises(rs.CompileError, match="needs a table over"):
        richer.compile(scheme="bfv")


@pytest.mark.parametrize(("size", "resolution"), [(1, 1e-3), (1000, 0.5), (1, 1e-7)])
def test_reals_at_their_resolution(size, resolution, target):
    x = np.array([0, size, -size, size, size / 3, size / 3, size / 3 + resolution, 0.1 * 3])
    y = np.array([0, size, size, -size, size / 3 + resolution, size / 3, size / 3, 0.1 * 3])
    own = rs.real(-size, size, shape=8)
    options = {"resolution": resolution, "target": target, **TOY}
    with warnings.catch_warnings():
        warnings.simplefilter("error", rs.AccuracyWarning)
        program = check(six, {"x": own, "y": own}, {"x": x, "y": y}, **options)
    assert program.report()["resolution"] == resolution


def test_padding_adds_nothing_to_a_count():
    x = np.array([0.5, 0.0, 0.501, 1.0, 0.5])
    count = rs.circuit(x=rs.real(0, 1, shape=5))(lambda x: (x > 0.5).sum()).compile(**TOY)
    assert [count.run(x=x) for _ in range(3)] == [2, 2, 2]


def test_reals_that_are_too_close_are_warned_of():
    program = rs.circuit(x=rs.real(0, 1, shape=2))(lambda x: x > 0.5).compile(**TOY)
    for method in (program.simulate, program.run):
        with pytest.warns(rs.AccuracyWarning, match=r"test_comparisons.py:\d+: .* resolution="):
            assert method(x=[0.5 + 1e-9, 0.9]).tolist() == [0, 1]


@pytest.mark.parametrize("count", [5, 40])
def test_an_index_of_reals_is_possible_or_refused(count):
    program = rs.circuit(x=rs.real(0, 1, shape=count))(lambda x: x.argmax()).compile(**TOY)
    client, outcomes = program.client, set()
    keys = client.keygen()
    for lead in (0, 2e-4, 4.8e-4, 5e-4, 5.3e-4, 1e-3):
        x = np.linspace(0.1, 0.101, count)
        x[[0, -1]] = 0.7, 0.7 + lead
        response = program.evaluate(keys.evaluation, client.encrypt(keys.secret, x=x))
        try:
            outcome = int(client.decrypt(keys.secret, response))
        except rs.DecryptionError as error:
            outcome = str(error)[:21]
        assert outcome == x.argmax() or 0 < lead < 1e-3
        outcomes.add(outcome)
    assert outcomes == {0, count - 1, "an index is undecided"}


def test_argsort_of_reals_is_stable():
    x = [0.5, 0.25, 0.5, 0.251, 1.0]
    check(lambda x: [np.argsort(x, kind="stable")], {"x": rs.real(0, 1, shape=5)}, {"x": x}, **TOY)


def test_calibration_keeps_ties():
    @rs.circuit(x=rs.real(-50, 50, shape=(None, 2)))
    def ahead(x):
        return np.tanh(np.tanh(x[:, 0])) > np.tanh(np.tanh(x[:, 1]))

    samples, x = rng.integers(-4, 5, (2, 200, 2)) / 4
    program = ahead.compile(samples={"x": samples}, **TOY)
    np.testing.assert_array_equal(program.run(x=x), x[:, 0] > x[:, 1])


def test_an_assumption_that_decides_a_comparison_is_still_checked():
    circuit = rs.circuit(x=rs.real(-9, 9))(lambda x: rs.assume(x, 1, 2) > 0)
    program = circuit.compile(**TOY)
    keys = program.client.keygen()
    response = program.evaluate(keys.evaluation, program.client.encrypt(keys.secret, x=-3))
    with pytest.raises(rs.DecryptionError, match="assumption 1"):
        program.client.decrypt(keys.secret, response)


def test_rounding_that_hides_an_order_is_refused():
    stamp = rs.real(1.7e15, 1.7e15 + 1, public=True)
    circuit = rs.circuit(x=rs.real(0, 1), s=stamp, t=stamp)(lambda x, s, t: x > s / 3 - t / 3)
    with pytest.raises(rs.CompileError, match="too far to tell a difference of 0.001"):
        circuit.compile(**TOY)


def test_a_manifest_of_version_1_has_no_room_for_an_index():
    manifest = Path(__file__).parents[1] / "client/format1/dot/manifest.json"
    circuit = rs.circuit(x=rs.real(0, 1, shape=4))(lambda x: x.argmax())
    with pytest.raises(rs.CompileError, match="an index of reals needs a check"):
        circuit.compile(manifest=manifest, insecure=True)


def test_a_chosen_real_ties_with_itself_in_the_direct_call():
    wide = rs.real(-100, 100, shape=50)
    circuit = rs.circuit(x=wide, y=wide)(lambda x, y: np.where(x > y, x, y) == x)
    x, y = rng.uniform(-100, 100, (2, 50))
    np.testing.assert_array_equal(circuit(x=x, y=y), x > y)


def test_an_index_among_ten_thousand_reals_compiles():
    report = rs.circuit(x=rs.real(0, 1, shape=10_000))(lambda x: x.argmax()).compile().report()
    assert report["security"] == 128 and report["bootstraps"] > 0
