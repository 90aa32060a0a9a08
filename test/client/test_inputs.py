from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

import ringsmith as rs
from ringsmith._inputs import Port, check_input, check_inputs

REAL = Port("x", "real", (2,), -10.0, 10.0)
INTEGER = Port("x", "integer", (2,), -(2**63), 2**63 - 1)
COMPLEX = Port("x", "complex", (2,), high=1.0)
BIT = Port("x", "bit", (2,))
POLYNOMIAL = Port("x", "polynomial", (), modulus=7, length=2)


@pytest.mark.parametrize(
    ("port", "value", "expected"),
    [
        (REAL, [Decimal("0.5"), Fraction(1, 4)], [0.5, 0.25]),
        (REAL, np.array([1, 2], ">i2")[::-1], [2, 1]),
        (REAL, [1 + 0j, -10], [1, -10]),
        (INTEGER, [2**62 + 1, 1.0], [2**62 + 1, 1]),
        (INTEGER, np.array([2**63 - 1, 0], np.uint64), [2**63 - 1, 0]),
        (INTEGER, np.array([3, -4], np.float16), [3, -4]),
        (COMPLEX, [1j, 0.6 + 0.8j], [1j, 0.6 + 0.8j]),
        (BIT, [True, False], [1, 0]),
        (Port("x", "real", (), 0.0, 1.0), 0.5, 0.5),
    ],
)
def test_numbers_of_any_type_pass_unchanged(port, value, expected):
    array = check_input(port, value)
    assert array.tolist() == expected
    assert array.dtype == port.dtype
    assert array.flags.c_contiguous


@pytest.mark.parametrize(
    ("port", "value", "message"),
    [
        (REAL, [1, 4711], r"x\[1\] is outside its declared range \[-10.0, 10.0\]"),
        (REAL, [1, np.nan], r"x\[1\] is NaN"),
        (REAL, [1, None], r"x\[1\] is not a finite number"),
        (REAL, [1, 10**400], r"x\[1\] is not a finite number"),
        (REAL, [1, 4711j], r"x\[1\] is not real"),
        (REAL, np.ma.array([1, 2], mask=[0, 1]), r"x\[1\] is masked"),
        (REAL, ["1", "4711"], "must hold numbers"),
        (REAL, [1, [4711, 2]], "not a rectangular array"),
        (REAL, [[1, 2]], r"has shape \(1, 2\), but is declared \(2,\)"),
        (INTEGER, [1, 4711.5], r"x\[1\] is not a whole number"),
        (INTEGER, np.array([1, 2.0**63]), r"x\[1\] does not fit 64 bits"),
        (INTEGER, [-1, 2**63], r"x\[1\] does not fit 64 bits"),
        (INTEGER, np.array([1, 2**63], np.uint64), r"x\[1\] does not fit 64 bits"),
        (COMPLEX, [0, 0.8 + 0.8j], r"x\[1\] has a modulus above"),
        (BIT, [0, 2], r"x\[1\] is outside"),
        (POLYNOMIAL, [0, 7], r"x\[1\] is outside its declared range \[0, 6\]"),
    ],
)
def test_a_fault_is_named_but_its_value_is_not(port, value, message):
    with pytest.raises(rs.InputError, match=message) as caught:
        check_input(port, value)
    assert "4711" not in str(caught.value)


def test_rows_are_counted_from_the_start_of_a_stream():
    port = Port("x", "integer", (None, 2), 0, [[1, 9]])
    with pytest.raises(rs.InputError, match=r"x\[101, 0\] is outside its declared range \[0, 1\]"):
        check_input(port, [[1, 9], [2, 2]], first_row=100)


def test_names_and_rows_must_agree():
    ports = [Port(name, "bit", (None,)) for name in "ab"]
    for values, message in [
        ({"a": [1]}, "missing input: b"),
        ({"a": [1], "b": [1], "c": [1]}, "no input 'c'"),
        ({"a": [1], "b": [1, 0]}, "a has 1, b has 2"),
    ]:
        with pytest.raises(rs.InputError, match=message):
            check_inputs(ports, values)
