"""Carried state, against Python loops."""

import subprocess
import sys

import numpy as np
import pytest

import ringsmith as rs

TOY = {"parameters": rs.Parameters(ring_degree=64), "insecure": True, "target": "cpu"}
RNG = np.random.default_rng(0)


class Session:
    """Sends one request a round."""

    def __init__(self, program, **first):
        self.program, self.keys = program, program.client.keygen()
        self.state = self.encrypt(**first)

    def encrypt(self, **inputs):
        return self.program.client.encrypt(self.keys.public, **inputs)

    def step(self, public=None, **inputs):
        more = [self.encrypt(**inputs)] if inputs else []
        self.state = self.program.evaluate(self.keys.evaluation, self.state, *more, **public or {})

    def results(self):
        return self.program.client.decrypt(self.keys.secret, self.state)


@rs.circuit(total=rs.integer(0, 0), x=rs.integer(-1000, 1000))
def running_total(total, x):
    return {"total": total + x}


def test_ten_thousand_rounds_through_files(tmp_path):
    session = Session(running_total.compile(carry=["total"], rounds=10_000, target="cpu"), total=0)
    # Equal ciphertexts have equal noise, which then adds up in full.
    largest, total = session.encrypt(x=1000), 0
    for number in range(10_000):
        x = int(RNG.integers(-1000, 1001)) if number % 100 == 0 else 1000
        request = largest if x == 1000 else session.encrypt(x=x)
        state = session.program.evaluate(session.keys.evaluation, session.state, request)
        (tmp_path / "state").write_bytes(state.to_bytes())
        session.state, total = rs.load(tmp_path / "state"), total + x
    assert session.results()["total"] == total
    assert "after round 10000" in repr(session.state)
    with pytest.raises(rs.InputError, match="rounds=10000"):
        session.step(x=1)


def follow(function, types, first, requests, within=0, **options):
    """Checks each round against the function itself, on plain values."""
    circuit = rs.circuit(**types)(function)
    program = circuit.compile(carry=list(first), rounds=len(requests), **(TOY | options))
    session, state = Session(program, **first), first
    for request in requests:
        session.step(**request)
        expected = function(**state, **request)
        for name, found in session.results().items():
            np.testing.assert_allclose(found, expected[name], rtol=0, atol=within, err_msg=name)
        state = {name: expected[name] for name in first}
    return program


def test_other_outputs_read_the_old_and_the_new_state(scheme):
    def step(a, b, x):
        moved = a - b
        return {"square": (moved + x * x) ** 2, "a": moved + x * x, "b": a, "old": b * moved}

    digit = rs.integer(0, 9, shape=3)
    first = {"a": np.array([9, 0, 4]), "b": np.array([0, 9, 1])}
    requests = [{"x": RNG.integers(0, 10, 3)} for _ in range(8)]
    follow(step, dict.fromkeys("abx", digit), first, requests, scheme=scheme)


def test_wide_state_is_compared_as_it_is_in_each_round():
    """An input of this width would be compared by the digits that its client has sent."""

    def step(total, x):
        return {"total": total + x, "rich": total > 1500}

    types = {"total": rs.integer(0, 2100), "x": rs.integer(0, 400)}
    follow(step, types, {"total": 1100}, [{"x": x} for x in (400, 1, 0)])


@pytest.mark.parametrize("log_q", [None, 200])
def test_reals(log_q):
    def step(total, x):
        return {"total": total + 0.3 * x**2, "scaled": (total + 0.3 * x**2) / 7}

    types = {"total": rs.real(0, 1, shape=2), "x": rs.real(-2, 2, shape=2)}
    requests = [{"x": np.array([2.0, RNG.random()])} for _ in range(100)]
    pinned = rs.Parameters(ring_degree=64, log_q=log_q)
    follow(step, types, {"total": np.ones(2)}, requests, 1e-3, parameters=pinned)


def test_a_state_that_is_replaced_or_kept():
    def step(last, kept, x):
        return {"last": x, "kept": kept, "change": x - last + kept}

    types = {"last": rs.real(0, 0), "kept": rs.real(0, 1), "x": rs.integer(0, 50)}
    follow(step, types, {"last": 0.0, "kept": 0.5}, [{"x": x} for x in (50, 3, 20)], 1e-3)


def test_bits_and_residues():
    bits = rs.bit(shape=4)
    requests = [{"x": RNG.integers(0, 2, 4)} for _ in range(20)]
    follow(lambda s, x: {"s": s ^ x}, {"s": bits, "x": bits}, {"s": np.ones(4, int)}, requests)
    program = rs.circuit(s=rs.modular(257))(lambda s: 3 * s + 1).compile(carry="s", rounds=9, **TOY)
    session = Session(program, s=200)
    for _ in range(9):
        session.step()
    assert session.results() == (3**9 * 200 + (3**9 - 1) // 2) % 257


def test_a_total_of_tables():
    def step(total, count, x):
        return {"total": total + x.sum(axis=0), "count": count + 1, "doubled": 2 * x}

    types = {"total": rs.integer(0, 0, shape=2), "count": rs.integer(0, 0)}
    types["x"] = rs.integer(0, 99, shape=(None, 2))
    requests = [{"x": RNG.integers(0, 100, (rows, 2))} for rows in (70, 0, 3)]
    follow(step, types, {"total": np.zeros(2, int), "count": 0}, requests, max_rows=100)


def test_a_decaying_state_is_bootstrapped():
    def step(average, x):
        return {"average": 0.9 * average + 0.1 * x}

    unit = rs.real(-1, 1, shape=4)
    requests = [{"x": RNG.uniform(-1, 1, 4)} for _ in range(12)]
    program = follow(step, {"average": unit, "x": unit}, {"average": np.ones(4)}, requests, 1e-3)
    assert program.report()["bootstraps"] == 1


def descend(w, x, y):
    error = rs.sigmoid(x @ w) - y
    return {"w": w - 2 * (x * error[:, None]).mean(axis=0), "loss": (error**2).mean()}


def batch(rows):
    x = RNG.uniform(-1, 1, (rows, 2))
    return {"x": x, "y": (x @ [2, -1] > 0) * 1.0}


@pytest.mark.parametrize("rows", [8, None])
def test_a_model_takes_twenty_steps(rows):
    types = {
        "w": rs.real(-0.1, 0.1, shape=2),
        "x": rs.real(-1, 1, shape=(rows, 2)),
        "y": rs.real(0, 1, shape=(rows,)),
    }
    first = {"w": np.array([0.05, -0.1])}
    samples = [first | batch(rows or 20) for _ in range(20)]
    requests = [batch(rows or 10 + step) for step in range(20)]
    program = follow(descend, types, first, requests, 0.01, samples=samples, tolerance=0.01)
    assert program.report()["bootstraps"] > 0


@pytest.mark.parametrize("stray", [1.3, 9.0, 1000.0])
def test_an_assumption_that_an_earlier_round_has_broken_is_caught(stray):
    circuit = rs.circuit(total=rs.real(0, 0), x=rs.real(-1000, 1000))
    program = circuit(lambda total, x: total + rs.assume(x, -1, 1) ** 2).compile(
        carry=["total"], rounds=30, **TOY
    )
    right, wrong = Session(program, total=0), Session(program, total=0)
    for number in range(30):
        right.step(x=(-1) ** number)
        wrong.step(x=stray if number == 2 else 0)
    assert right.results() == pytest.approx(30, abs=1e-3)
    with pytest.raises(rs.DecryptionError, match="assumption 1 is broken"):
        wrong.results()


def test_a_state_that_has_left_its_range_and_come_back_is_caught():
    circuit = rs.circuit(s=rs.real(0, 0), x=rs.real(-2, 2))
    program = circuit(lambda s, x: rs.assume(s, -1, 1) ** 2 / 2 + x).compile(
        carry=["s"], rounds=6, tolerance=0.01, **TOY
    )
    right, wrong, expected = Session(program, s=0), Session(program, s=0), 0
    for x in 1.5, -1.1, 0, 0, 0.3, 0:
        wrong.step(x=x)
        right.step(x=x / 2)
        expected = expected**2 / 2 + x / 2
    assert right.results() == pytest.approx(expected, abs=0.01)
    with pytest.raises(rs.DecryptionError, match="assumption 1 is broken"):
        wrong.results()


def test_only_its_own_state_comes_back():
    options = {"carry": ["total"], "rounds": 5, **TOY}
    session = Session(running_total.compile(**options), total=0)
    session.step(x=1)
    key, x = session.keys.evaluation, session.encrypt(x=1)
    with pytest.raises(rs.InputError, match="two ciphertexts hold the input 'total'"):
        session.step(total=0, x=1)
    with pytest.raises(rs.KeyMismatchError, match="key set"):
        session.program.evaluate(session.program.client.keygen().evaluation, session.state)
    assert running_total.compile(**options).evaluate(key, session.state, x)

    options["manifest"] = session.program.client._manifest.text
    other = rs.circuit(**running_total._inputs)(lambda total, x: {"total": total - x})
    with pytest.raises(rs.KeyMismatchError, match="another program, and carry="):
        other.compile(**options).evaluate(key, session.state, x)

    plain = Session(running_total.compile(**TOY), total=0)
    plain.step(x=1)
    with pytest.raises(rs.KeyMismatchError, match="compiled with carry="):
        plain.step(x=1)


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (lambda s, x, p: s + x, {"rounds": None}, "give both"),
        (lambda s, x, p: s + x, {"carry": None}, "give both"),
        (lambda s, x, p: s + x, {"carry": [1]}, "list of names"),
        (lambda s, x, p: s + x, {"rounds": 0}, "rounds must be a whole number"),
        (lambda s, x, p: s + x, {"rounds": 1e9}, "from 1 to 1,048,576"),
        (lambda s, x, p: s + x, {"carry": ["t"]}, "but the inputs are"),
        (lambda s, x, p: s + x, {"carry": ["p"]}, "must be secret"),
        (lambda s, x, p: (s, x), {}, "return a dict"),
        (lambda s, x, p: s / 2, {}, "leaves as real"),
        (lambda s, x, p: np.stack([s, x]), {}, r"shape \(2,\)"),
        (lambda s, x, p: s * x, {}, "only a bootstrap could give it back"),
        (lambda s, x, p: 2 * s + x, {"rounds": 100}, "passes int64"),
    ],
)
def test_refusals(function, options, message):
    digit = rs.integer(0, 9)
    circuit = rs.circuit(s=digit, x=digit, p=rs.integer(0, 9, public=True))(function)
    with pytest.raises(rs.CompileError, match=message):
        circuit.compile(**{"carry": ["s"], "rounds": 5} | options)


def test_the_executable_replaces_its_state(tmp_path):
    (tmp_path / "add.py").write_text(
        "import ringsmith as rs\n"
        "add = rs.circuit(total=rs.integer(0, 0), x=rs.integer(0, 9))(lambda total, x: total + x)\n"
    )
    flags = ["--carry", "total", "--rounds", "3", "--target", "cpu"]
    command = [sys.executable, "-m", "ringsmith", "compile", "add.py", *flags]
    subprocess.run(command, cwd=tmp_path, check=True)
    client = rs.Client(tmp_path / "add.json")
    keys = client.keygen()
    keys.evaluation.save(tmp_path / "key")
    client.encrypt(keys.public, total=0).save(tmp_path / "first")
    client.encrypt(keys.public, x=7).save(tmp_path / "x")
    runs = [
        subprocess.run(
            ["./add", "--key", "key", state, "x", "-o", "state"],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        for state in ("first", "state", "state", "state")
    ]
    assert [run.returncode for run in runs] == [0, 0, 0, 1]
    assert "rounds=3" in runs[-1].stderr
    assert client.decrypt(keys.secret, rs.load(tmp_path / "state")) == 21
