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


def test_each_argument_must_be_of_its_kind(program, keys):
    client = program.client
    request = client.encrypt(keys.public, y=[1, 2])
    for error, message, mistake in [
        (rs.KeyMismatchError, "got PublicKey", lambda: client.decrypt(keys.public, request)),
        (rs.KeyMismatchError, "got SecretKey", lambda: program.evaluate(keys.secret, request)),
        (rs.KeyMismatchError, "of results", lambda: client.decrypt(keys.secret, request)),
        (rs.InputError, "got KeySet", lambda: client.encrypt(keys, y=[1, 2])),
        (rs.InputError, "got list", lambda: program.evaluate(keys.evaluation, [1, 2])),
        (rs.InputError, "w is public", lambda: client.encrypt(keys.public, w=[[1, 2]])),
        (rs.InputError, "y is secret", lambda: program.evaluate(keys.evaluation, y=[1, 2])),
        (rs.InputError, "expected: x, y", lambda: client.encrypt(keys.public, z=1)),
    ]:
        with pytest.raises(error, match=message):
            mistake()
