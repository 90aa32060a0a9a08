"""Reductions over a free axis, against NumPy."""

import json
import subprocess
import sys

import numpy as np
import pytest

import ringsmith as rs

TOY = {"parameters": rs.Parameters(ring_degree=64), "insecure": True, "target": "cpu"}
RNG = np.random.default_rng(0)
X, Y = rs.real(-1, 3, shape=(None, 3)), rs.real(0, 1, shape=(None,))


def table(rows):
    return {"x": RNG.uniform(-1, 3, (rows, 3)), "y": RNG.random(rows)}


def joined(tables):
    return {name: np.concatenate([own[name] for own in tables]) for name in tables[0]}


def pooled(program, tables, **public):
    keys = program.client.keygen()
    parties = [program.client.encrypt(keys.public, **own) for own in tables]
    result = program.evaluate(keys.evaluation, *parties, **public)
    return program.client.decrypt(keys.secret, rs.load(result.to_bytes()))


def assert_close(found, expected, tolerance=1e-3):
    for own, right in zip(found, expected, strict=True):
        assert np.shape(own) == np.shape(right)
        np.testing.assert_allclose(own, right, rtol=0, atol=tolerance)


FORMS = {
    "sums": lambda x, y: (x.sum(axis=0), x.sum(), np.add.reduce(y), x.T.sum(1, keepdims=True)),
    "means": lambda x, y: (x.mean(axis=0), np.average(x), (x * y[:, None]).mean(0, keepdims=True)),
    "variances": lambda x, y: (x.var(axis=0), x.var(ddof=4), np.var(2 * y + 1, ddof=1)),
    "products": lambda x, y: (x.T @ x, y @ x, np.dot(y, y), np.einsum("ni,n,nj->ji", x, y, x)),
    "covariances": lambda x, y: (np.cov(x, rowvar=False), np.cov(y, bias=True)),
    "functions": lambda x, y: (np.tanh(x).mean(axis=0), np.log(2 + x.mean()), np.exp(y).sum()),
    "counts": lambda x, y: (np.ones_like(y).sum(), (y - y).mean(), y.mean() * x.mean(axis=0)),
}


@pytest.mark.parametrize("form", FORMS)
def test_equals_numpy(form):
    function = FORMS[form]
    circuit = rs.circuit(x=X, y=Y)(function)
    program = circuit.compile(max_rows=1000, **TOY)
    extreme = {"x": np.full((1000, 3), 3.0), "y": np.ones(1000)}
    for inputs in table(2), table(32), table(77), extreme:
        for run in circuit, program.simulate, program.run:
            assert_close(run(**inputs), function(**inputs))
    parties = [table(rows) for rows in (33, 0, 1, 64, 7)]
    assert_close(pooled(program, parties), function(**joined(parties)))


@pytest.mark.parametrize("options", [{"layout": "direct"}, {"layout": "transposed"}, {"rows": 1}])
def test_layouts(options, target):
    def function(x, y):
        return x.mean(axis=0), x.T @ y

    toy = {"parameters": rs.Parameters(ring_degree=1024), "insecure": True, "target": target}
    program = rs.circuit(x=X, y=Y)(function).compile(max_rows=2000, **toy, **options)
    parties = [table(rows) for rows in ((2, 3) if "rows" in options else (700, 3))]
    assert_close(pooled(program, parties), function(**joined(parties)))


def test_deviation():
    circuit = rs.circuit(x=rs.real(1000, 1002, shape=(None,)))(lambda x: x.std())
    program = circuit.compile(tolerance=0.02, **TOY)
    for x in RNG.uniform(1000, 1002, 50), np.full(40, 1002.0), np.array([1000.0, 1002.0]):
        assert_close([program.run(x=x)], [x.std()], 0.02)


def test_the_direct_call_loses_nothing_to_an_offset():
    x = 1e9 + RNG.random(100)
    circuit = rs.circuit(x=rs.real(0, 2e9, shape=(None,)))(lambda x: x.var())
    assert circuit(x) == pytest.approx(x.var(), rel=1e-6)


def test_the_tolerance_holds_for_the_most_parties():
    def function(y):
        return y.mean(), y.sum()

    program = rs.circuit(y=Y)(function).compile(max_rows=1100, tolerance=1e-6, **TOY)
    parties = [{"y": np.ones(1)}] * 1024
    assert_close(pooled(program, parties), (1, 1024), 1e-6)
    with pytest.raises(rs.InputError, match="too many ciphertexts"):
        pooled(program, [{"y": np.ones(1)}] * 1100)


def test_integers_are_exact(scheme):
    def function(x, flags):
        return x.sum(axis=0), x.T @ x, flags.sum(), flags @ x

    circuit = rs.circuit(x=rs.integer(-999, 999, shape=(None, 2)), flags=rs.bit(shape=(None,)))
    program = circuit(function).compile(scheme=scheme, max_rows=500, **TOY)
    some = [
        {"x": RNG.integers(-999, 1000, (rows, 2)), "flags": RNG.integers(0, 2, rows)}
        for rows in (70, 1, 130)
    ]
    extreme = [{"x": np.full((500, 2), -999), "flags": np.ones(500, int)}]
    for parties in some, extreme, [{"x": np.zeros((0, 2), int), "flags": np.zeros(0, int)}]:
        assert_close(pooled(program, parties), function(**joined(parties)), 0)


@pytest.mark.parametrize(
    "declared", [rs.modular(257, shape=(None, 2)), rs.polynomial(257, 2, shape=(None,))]
)
def test_residues(declared):
    program = rs.circuit(x=declared)(lambda x: x.sum(axis=0)).compile(**TOY)
    x = RNG.integers(0, 257, (70, 2))
    for run in program.run, program.simulate:
        assert run(x=x).tolist() == (x.sum(axis=0) % 257).tolist()


def test_complex_values():
    def function(z):
        return z.mean(), z.var()

    program = rs.circuit(z=rs.complex(1, shape=(None,)))(function).compile(**TOY)
    z = np.exp(1j * RNG.uniform(0, 3, 50))
    assert_close(program.run(z=z), function(z))


def mixed(x, w, shift):
    scores = x @ w + shift
    return scores, scores.mean() * w, shift.sum()


@pytest.fixture(scope="module")
def mixed_program():
    shift = rs.real(0, 1, shape=(None,), public=True)
    circuit = rs.circuit(x=X, w=rs.real(-1, 1, shape=3), shift=shift)(mixed)
    return circuit.compile(max_rows=200, **TOY)


def test_results_by_row_follow_the_arguments(mixed_program):
    x, w, shift = RNG.uniform(-1, 3, (110, 3)), RNG.random(3), RNG.random(110)
    parties = [{"x": x[:37]}, {"w": w}, {"x": x[37:38]}, {"x": x[38:]}]
    assert_close(pooled(mixed_program, parties, shift=shift), mixed(x, w, shift))
    for rows in 109, 111:
        with pytest.raises(rs.InputError, match="equally many rows"):
            pooled(mixed_program, parties, shift=RNG.random(rows))


def test_parties_need_no_reduction():
    program = rs.circuit(y=Y)(lambda y: 2 * y).compile(**TOY)
    y = RNG.random(80)
    assert_close([pooled(program, [{"y": y[:5]}, {"y": y[5:]}])], [2 * y])


def test_the_executable_pools(mixed_program, tmp_path):
    x, w, shift = RNG.uniform(-1, 3, (201, 3)), RNG.random(3), RNG.random(110)
    client, keys = mixed_program.client, mixed_program.client.keygen()
    mixed_program.save(tmp_path / "program")
    keys.evaluation.save(tmp_path / "key")
    client.encrypt(keys.public, x=x[:37], w=w).save(tmp_path / "first")
    client.encrypt(keys.secret, x=x[37:110]).save(tmp_path / "second")
    client.encrypt(keys.secret, x=x[37:]).save(tmp_path / "long")

    def evaluate(other, shift):
        np.save(tmp_path / "shift.npy", shift)
        command = ["./program", "--key", "key", "first", other, "shift=shift.npy", "-o", "out"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert evaluate("second", shift).returncode == 0
    assert "max_rows=200" in evaluate("long", np.zeros(201)).stderr
    result = rs.Client(tmp_path / "program.json", insecure=True).decrypt(
        keys.secret, rs.load(tmp_path / "out")
    )
    assert_close(result, mixed(x[:110], w, shift))


def test_the_command_line_pools_all_rows(tmp_path):
    (tmp_path / "mean.py").write_text(
        "import ringsmith as rs\n"
        "mean = rs.circuit(x=rs.real(0, 9, shape=(None,)))(lambda x: x.mean())\n"
    )
    (tmp_path / "x.csv").write_text("1\n2\n6\n")
    command = [sys.executable, "-m", "ringsmith", "run", "mean.py", "x=x.csv", "--max-rows"]
    done, refused = (
        subprocess.run([*command, most], cwd=tmp_path, capture_output=True, text=True)
        for most in "32"
    )
    assert float(done.stdout.split()[-1]) == pytest.approx(3, abs=1e-3)
    assert "max_rows=2" in refused.stderr


def test_limits_on_rows():
    circuit = rs.circuit(x=X, y=Y)(lambda x, y: y.var(ddof=1) + x.sum())
    program = circuit.compile(max_rows=40, **TOY)
    for run in program.run, program.simulate, lambda **inputs: pooled(program, [inputs]):
        with pytest.raises(rs.InputError, match="more rows than max_rows=40"):
            run(**table(41))
        with pytest.raises(rs.InputError, match="needs at least 2"):
            run(**table(1))
    with pytest.raises(rs.InputError, match="needs at least"):
        circuit(**table(0))
    with pytest.raises(rs.InputError, match="max_rows=40"):
        pooled(program, [table(20), table(21)])
    with pytest.raises(rs.InputError, match="each must hold all inputs that have rows"):
        pooled(program, [table(5), {"x": table(5)["x"]}])
    with pytest.raises(rs.CompileError, match="at least 2 rows, but max_rows=1"):
        circuit.compile(max_rows=1)
    assert program.benchmark(1)["evaluate_seconds"] > 0


@pytest.mark.parametrize("most", [0, 2.5, True, "9", None, 2**41, float("nan")])
def test_bad_max_rows(most):
    with pytest.raises(rs.CompileError, match="max_rows must be a whole number"):
        rs.circuit(y=Y)(lambda y: y.sum()).compile(max_rows=most)


def test_a_sum_that_may_pass_int64_is_refused():
    circuit = rs.circuit(x=rs.integer(0, 2**50, shape=(None,)))(lambda x: x.sum())
    with pytest.raises(rs.CompileError, match="passes int64"):
        circuit.compile()
    assert circuit.compile(max_rows=100, **TOY).run(x=[2**50] * 100) == 100 * 2**50


@pytest.mark.parametrize(
    "function",
    [
        lambda y: y - y.mean(),
        lambda y: (y * y.sum()).sum(),
        lambda y: rs.repeat(5, lambda w: w - (w * y).mean(), y.mean()),
    ],
)
def test_no_feedback(function):
    with pytest.raises(rs.CompileError, match=r"(?s)test_pooling.py:\d+.*may not feed back"):
        rs.circuit(y=Y)(function).compile()


def test_pools_in_and_around_loops():
    def function(y):
        rows, total = rs.repeat(5, lambda s: (s[0] + y, s[1] + s[0].sum()), (y, y.sum()))
        return rows, rs.repeat(50, lambda s: s + total, total)

    y = RNG.random(50)
    assert_close(rs.circuit(y=Y)(function).compile(max_rows=50, **TOY).run(y=y), function(y))


@pytest.mark.parametrize("place", [0, 45, 99])
@pytest.mark.parametrize("stray", [1.2, 7.0, -1000.0])
def test_one_row_that_breaks_an_assumption_is_caught(place, stray):
    circuit = rs.circuit(x=rs.real(-1000, 1000, shape=(None,)))
    program = circuit(lambda x: (rs.assume(x, -1, 1) ** 2).mean()).compile(max_rows=100, **TOY)
    assert not any(own["any_rows"] for own in json.loads(program.client._manifest.text)["outputs"])
    x = RNG.choice([-1.0, 1.0], 100)
    assert_close([pooled(program, [{"x": x[:46]}, {"x": x[46:]}])], [1])
    x[place] = stray
    with pytest.raises(rs.DecryptionError, match="assumption 1 is broken"):
        pooled(program, [{"x": x[:46]}, {"x": x[46:]}])


def test_an_assumption_on_all_rows_is_checked_once_they_have_come():
    def function(y):
        return 1 / rs.assume(y.sum(), 40, 80)

    program = rs.circuit(y=Y)(function).compile(max_rows=100, **TOY)
    assert_close([program.run(y=np.full(100, 0.5))], [1 / 50])
    with pytest.raises(rs.DecryptionError):
        pooled(program, [{"y": np.ones(100)}])


@pytest.mark.parametrize("reduce", [np.mean, np.sum])
def test_calibration_holds_for_more_rows_than_its_samples(reduce):
    def function(x):
        return reduce(np.tanh(x @ [3, -2, 1])), x.var() ** 2

    circuit = rs.circuit(x=rs.real(-9, 9, shape=(None, 3)))(function)
    samples = {"x": RNG.uniform(-0.3, 0.3, (50, 3))}
    program = circuit.compile(samples=samples, max_rows=2000, tolerance=0.01, **TOY)
    x = np.tile([0.2, -0.1, 0.1], (2000, 1))
    assert_close(pooled(program, [{"x": x}]), function(x), 0.01)


def test_only_the_total_is_rotated():
    program = rs.circuit(x=X)(lambda x: x.sum(axis=0)).compile(layout="transposed", **TOY)
    assert "rlwe.rotate" in program.ir("rlwe").partition("rlwe.pool")[2]
    assert "rlwe.rotate" not in program.ir("rlwe").partition("rlwe.pool")[0]


@pytest.mark.parametrize("max_rows", [1, 5, 300])
def test_any_and_all(max_rows):
    def function(x):
        return x.any(axis=0), (~x.T).all(axis=1, keepdims=True), x.all(), x.any(axis=1).all()

    circuit = rs.circuit(x=rs.bit(shape=(None, 3)))(function)
    program = circuit.compile(max_rows=max_rows, **TOY)
    for rows in sorted({1, max_rows // 2 + 1, max_rows}):
        for place in 0, rows // 2, rows - 1:
            x = np.zeros((rows, 3), bool)
            x[place, 1] = x[:, 2] = True
            for own in x, ~x, x | True:
                for run in circuit, program.simulate:
                    assert_close(run(x=own), function(own), 0)
                parties = [{"x": part} for part in np.array_split(own, 8)]
                assert_close(pooled(program, parties), function(own), 0)
    with pytest.raises(rs.InputError, match="needs at least 1"):
        program.run(x=np.zeros((0, 3)))


def test_a_collection_has_room_for_few_parties():
    program = rs.circuit(x=rs.bit(shape=(None,)))(lambda x: x.any()).compile(max_rows=64, **TOY)
    with pytest.raises(rs.InputError, match="too many ciphertexts: this program takes 15 chunks"):
        pooled(program, [{"x": [0]}] * 16)


@pytest.mark.parametrize("declare", [rs.integer, rs.real])
def test_a_maximum_of_a_million_rows_is_refused_on_a_toy_ring(declare):
    circuit = rs.circuit(x=declare(0, 9, shape=(None,)))(lambda x: x.max())
    with pytest.raises(rs.CompileError, match="max_rows=1000000 takes too many ciphertexts"):
        circuit.compile(**TOY)


@pytest.mark.parametrize("declare", [rs.integer, rs.real])
def test_extremes_of_all_rows(declare):
    def extremes(x):
        return x.max(axis=0), np.min(x)

    circuit = rs.circuit(x=declare(1, 9, shape=(None, 2)))(extremes)
    program = circuit.compile(max_rows=40, tolerance=0.05, **TOY)
    for sizes in [1], [33, 0, 5]:
        parties = [{"x": RNG.integers(3, 7, (rows, 2))} for rows in sizes]
        parties[-1]["x"][-1] = 8, 2
        assert_close(pooled(program, parties), extremes(**joined(parties)), 0.05)
