import numpy as np
import pytest

import ringsmith as rs

WIDE = {"lo": -(2**31), "hi": 2**31, "shape": (3,)}


@pytest.mark.parametrize(
    ("types", "values"),
    [
        # Residues of the plaintext modulus pass int64.
        (
            {"x": rs.integer(**WIDE), "w": rs.integer(**WIDE, public=True)},
            {"x": [2**31, -(2**31), 5], "w": [2**31, 2**31, -7]},
        ),
        ({"x": rs.polynomial(257, 2), "w": rs.integer(-3, 3)}, {"x": [1, 256], "w": -2}),
        ({"x": rs.modular(7), "w": rs.integer(-3, 3, public=True)}, {"x": 5, "w": -2}),
    ],
)
def test_negative_integers_keep_their_meaning_in_every_space(types, values):
    circuit = rs.circuit(**types)(lambda x, w: x * w + w)
    program = circuit.compile()
    for compute in program.run, program.simulate:
        np.testing.assert_array_equal(compute(**values), circuit(**values), strict=True)
