"""A narrow constant gives its values, and nothing is computed in its own precision."""

import numpy as np
import pytest

import ringsmith as rs

rng = np.random.default_rng(0)
NAMES = {
    "np": np,
    "single": rng.random(1000, np.float32),
    "half": rng.uniform(60, 70, 1000).astype(np.float16),
    "small": np.full(1000, 127, np.int8),
    "widest": np.full(1000, 2**62),
}
EXPRESSIONS = """
np.average(x, weights=single)
np.average(x, weights=half)
np.average(x, weights=small)
np.average(x.reshape(500, 2), axis=0, weights=single[:500])
np.average(single, weights=x / 1e5 + 1)
x / single[0]
x / half
x / np.complex64(0.1 + 0.7j)
x * np.longdouble(0.1)
np.polyval(single[:3], x / 1e3)
np.polyval(x[:3], single[:4])
np.polyval(x[:3] / 1e5, small[:2])
np.float32(1.0001) ** (x / 10)
np.float16(1.001) ** (x / 100)
np.int8(100) ** (x / 1e5)
(x / 1e3) ** np.float32(1.1)
np.float_power(x / 1e5, np.int8(3))
np.convolve(x[:9], half[:3])
np.einsum("i,i,i", x / 1e5, small, small)
(x - 1e5).var(ddof=np.int8(1))
np.full_like(x, 0.1, np.float32) * x
np.where(single > 0.5, x, np.float32(0.1))
"""


@pytest.mark.parametrize("text", EXPRESSIONS.strip().splitlines())
def test_a_narrow_constant(agrees, text):
    types, x = {"x": rs.real(1e5 - 1, 1e5, shape=1000)}, 1e5 - rng.random(1000)
    agrees(eval(f"lambda x: {text}", NAMES), types, {"x": x}, tolerance=1e-5)


def test_an_average_with_weights_in_single_precision(agrees):
    def function(x):
        return np.average(x, weights=NAMES["single"])

    types, x = {"x": rs.real(0, 1e5, shape=1000)}, np.full(1000, 1e5)
    agrees(function, types, {"x": x}, ("call", "run"), tolerance=1e-4)


def test_a_sum_of_integer_weights_does_not_wrap(agrees):
    def function(x):
        return np.average(x, weights=NAMES["widest"])

    agrees(function, {"x": rs.real(0, 1, shape=1000)}, {"x": rng.random(1000)}, ["call"])


def test_narrow_integers_stay_exact(agrees):
    def function(n):
        return (
            n << np.int8(40),
            n ** np.uint8(9),
            np.polyval(n[:2], np.int8(127)),
            n - np.uint8(200),
        )

    agrees(
        function, {"n": rs.integer(-9, 9, shape=3)}, {"n": np.array([-9, 4, 9])}, ("call", "run")
    )


def test_a_residue_takes_any_shift():
    circuit = rs.circuit(m=rs.modular(65537))(lambda m: m << 10**12)
    assert circuit(3) == circuit.compile().simulate(m=3) == 3 * pow(2, 10**12, 65537) % 65537
