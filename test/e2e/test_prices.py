"""What a request costs: the sizes that are reported, the options that price it, and the limits."""

import re
import warnings

import numpy as np
import pytest

import ringsmith as rs

LIMITS = {
    "max_request_bytes": "request_bytes",
    "max_key_bytes": "key_file_bytes",
    "max_peak_bytes": "peak_bytes",
}
WEIGHTS = np.random.default_rng(0).uniform(-1, 1, (64, 4)) / 8


def scores(rows):
    return rs.circuit(x=rs.real(0, 1, shape=(rows, 64)))(lambda x: (x @ WEIGHTS) ** 2)


def neighbours(kind):
    return rs.circuit(x=kind)(lambda x: x * np.roll(x, 1, axis=-1))


def conjunction(rows):
    return rs.circuit(x=rs.bit(shape=(rows, 3)))(lambda x: x.all(axis=1))


def assert_sizes_are_real(program, **inputs):
    client, report = program.client, program.report()
    keys = client.keygen()
    secret = {name: x for name, x in inputs.items() if name != "public"}
    request = client.encrypt(keys.secret, **secret).to_bytes()
    public = {name: x for name, x in inputs.items() if name == "public"}
    response = program.evaluate(keys.evaluation, rs.load(request), **public).to_bytes()
    assert report["request_bytes"] == pytest.approx(len(request), rel=0.02)
    assert report["response_bytes"] == pytest.approx(len(response), rel=0.02)
    assert report["key_file_bytes"] == pytest.approx(len(keys.evaluation.to_bytes()), rel=0.02)
    client.decrypt(keys.secret, rs.load(response))


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (rs.real(0, 1, shape=100), {}),
        (rs.complex(1, shape=100), {"transform": "dgt"}),
        (rs.integer(0, 9, shape=100), {"scheme": "bfv"}),
        (rs.modular(65537, shape=100), {"scheme": "bgv"}),
        (rs.modular(2, shape=3), {"scheme": "ltv", "insecure": True}),
    ],
)
def test_sizes_are_those_of_the_files(kind, options):
    assert_sizes_are_real(neighbours(kind).compile(**options), x=np.ones(kind.shape))


def test_sizes_in_a_cyclotomic_ring():
    program = conjunction(500).compile()
    assert program.report()["security_assumptions"]
    assert_sizes_are_real(program, x=np.ones((500, 3)))


def test_sizes_with_no_keys_and_a_public_input():
    circuit = rs.circuit(x=rs.real(0, 1, shape=5), public=rs.real(0, 1, shape=5, public=True))
    program = circuit(lambda x, public: (x + public, x * public)).compile()
    assert_sizes_are_real(program, x=np.ones(5), public=np.ones(5))


@pytest.mark.parametrize("rows", [1, 100, 20_000])
def test_sizes_are_for_the_usual_rows(rows):
    assert_sizes_are_real(scores(None).compile(rows=rows), x=np.ones((rows, 64)))


def test_sizes_are_for_one_chunk_if_rows_is_unset():
    program = scores(None).compile()
    assert_sizes_are_real(program, x=np.ones((program._evaluator.manifest.chunk_rows, 64)))


def test_few_rows_make_a_small_request_and_any_number_still_works():
    circuit = scores(None)
    one, many = circuit.compile(rows=1), circuit.compile(rows=100_000)
    assert 100 * one.report()["request_bytes"] < many.report()["request_bytes"]
    x = np.random.default_rng(0).random((70, 64))
    np.testing.assert_allclose(one.run(x=x), circuit(x), rtol=0, atol=1e-3)


def test_rows_is_harmless_without_a_free_axis():
    assert scores(3).compile(rows=1000).report() == scores(3).compile().report()


@pytest.mark.parametrize("limit", LIMITS)
def test_a_limit_is_kept_or_refused_with_the_least_that_would_do(limit):
    circuit, size = scores(8), LIMITS[limit]
    free = circuit.compile().report()[size]
    assert circuit.compile(**{limit: free}).report()[size] <= free
    with pytest.raises(rs.CompileError, match=limit) as refusal:
        circuit.compile(**{limit: 1})
    figures = re.findall(rf"{limit}=(\d[\d_,]*)", str(refusal.value))
    least = max(int(re.sub(r"\D", "", figure)) for figure in figures)
    assert least <= free
    program = circuit.compile(**{limit: least})
    assert program.report()[size] <= least
    x = np.random.default_rng(0).random((8, 64))
    np.testing.assert_allclose(program.run(x=x), circuit(x), rtol=0, atol=1e-3)
    with pytest.raises(rs.CompileError, match=limit):
        circuit.compile(**{limit: least - 1})


def test_a_limit_holds_under_an_earlier_manifest():
    earlier = scores(8).compile()._files["manifest.json"]
    with pytest.raises(rs.CompileError, match="max_request_bytes"):
        scores(8).compile(manifest=earlier, max_request_bytes=1000)


def test_a_slow_link_trades_time_for_bytes():
    slow, fast = (scores(200).compile(bandwidth=speed).report() for speed in (1e5, 1e15))

    def traffic(report):
        return report["request_bytes"] + report["response_bytes"] + report["key_file_bytes"] / 100

    assert traffic(slow) < traffic(fast)
    assert fast["estimated_seconds"] < slow["estimated_seconds"]


def test_keys_that_serve_one_request_are_small():
    once, often = (scores(200).compile(evaluations=count).report() for count in (1, 10**6))
    assert once["key_file_bytes"] <= often["key_file_bytes"]
    assert often["request_bytes"] <= once["request_bytes"]


def test_a_program_far_larger_than_its_data_warns():
    circuit = neighbours(rs.real(0, 1, shape=(2000, 2)))
    with warnings.catch_warnings(action="error"):
        circuit.compile()
    # No ring has more than one slot for a residue modulo 2**40.
    circuit = neighbours(rs.modular(2**40, shape=2000))
    with pytest.warns(rs.CostWarning, match=r"test_prices\.py:\d+: warning: .*\d"):
        circuit.compile()


@pytest.mark.parametrize("name", ["bandwidth", "evaluations", "rows", *LIMITS])
@pytest.mark.parametrize("value", [0, -1, 0.5, "9", True, [9], 1j, np.nan, np.inf, 10**400])
def test_bad_options_are_refused(name, value):
    with pytest.raises(rs.CompileError, match=f"^{name} must be"):
        scores(1).compile(**{name: value})


@pytest.mark.parametrize(
    ("name", "value"),
    [("rows", 1.5), ("max_key_bytes", 2**62 + 1), ("evaluations", None), ("bandwidth", None)],
)
def test_options_that_only_look_right_are_refused(name, value):
    with pytest.raises(rs.CompileError, match=f"^{name} must be"):
        scores(1).compile(**{name: value})


def test_the_largest_options_compile():
    counts = dict.fromkeys(["evaluations", "rows", *LIMITS], 2**62)
    scores(1).compile(bandwidth=1e300, **counts)
    report = scores(None).compile(rows=2**62, bandwidth=1).report()
    assert report["request_bytes"] >= 2**62
