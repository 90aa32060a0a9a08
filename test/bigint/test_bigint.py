"""`rs.bigint` against Python's integers, and against GMP where those are too slow."""

import ctypes
import random

import numpy as np
import pytest

import ringsmith as rs
from ringsmith.bigint import matvec, polymul

MODULI = [1, 2, 3, 256, 2**31 - 1, 2**64, 2**64 - 1, 2**64 + 1, 10**40, 2**1024 - 105, 2**1088]


def numbers(count, bits, seed=0, signed=True):
    """Random numbers, with the ends of their range and zero among them."""
    rng = random.Random(f"{count} {bits} {seed}")
    low, high = -(2**bits) if signed else 0, 2**bits - 1
    return [rng.choice([low, high, 0, *[rng.randint(low, high)] * 5]) for _ in range(count)]


def to_words(values, width, dtype=np.uint64):
    size = width * np.dtype(dtype).itemsize
    data = b"".join(value.to_bytes(size, "little") for value in values)
    return np.frombuffer(data, dtype).reshape(-1, width)


def from_words(words):
    return [int.from_bytes(row.tobytes(), "little") for row in words]


def gmp_multiply(x, y):
    gmp = ctypes.CDLL("libgmp.so.10")
    x, y = (to_words([v], v.bit_length() // 64 + 1)[0] for v in (max(x, y), min(x, y)))
    product = np.empty(len(x) + len(y), np.uint64)
    size = ctypes.c_long
    gmp["__gmpn_mul"](product.ctypes, x.ctypes, size(len(x)), y.ctypes, size(len(y)))
    return int.from_bytes(product.tobytes(), "little")


def gmp_product(a, b):
    """The product of polynomials with natural coefficients, as one product of integers."""
    size = (max(a).bit_length() + max(b).bit_length() + 32) // 8 + 1
    x, y = (int.from_bytes(to_words(p, size, np.uint8).tobytes(), "little") for p in (a, b))
    data = gmp_multiply(x, y).to_bytes(size * (len(a) + len(b) - 1), "little")
    return from_words(np.frombuffer(data, np.uint8).reshape(-1, size))


def schoolbook(a, b):
    return list(np.convolve(np.array(a, object), np.array(b, object)))


def finish(product, modulus, negacyclic):
    if negacyclic:
        n = (len(product) + 1) // 2
        product = [low - high for low, high in zip(product[:n], [*product[n:], 0], strict=True)]
    return [value % modulus for value in product] if modulus else product


def dot(matrix, vector, modulus):
    return [sum(map(int.__mul__, row, vector)) % modulus for row in matrix]


@pytest.mark.parametrize("modulus", MODULI, ids=int.bit_length)
@pytest.mark.parametrize(("rows", "columns"), [(1, 1), (5, 1), (1, 700), (37, 41)])
def test_matvec(target, modulus, rows, columns):
    matrix, vector = (
        [numbers(columns, 1100, row) for row in range(rows)],
        numbers(columns, 1100, -1),
    )
    assert matvec(matrix, vector, modulus, target=target) == dot(matrix, vector, modulus)


def test_matvec_of_the_largest_words(target):
    matrix, vector = np.full((3, 5000, 2), 2**64 - 1, np.uint64), [2**128 - 1] * 5000
    result = matvec(matrix, vector, 2**300, target=target)
    assert list(result) == [5000 * (2**128 - 1) ** 2] * 3


@pytest.mark.parametrize("limit", [None, "400000"])
def test_matvec_streams_a_memory_map(target, limit, tmp_path, monkeypatch):
    if limit:
        monkeypatch.setenv("RINGSMITH_MEMORY_LIMIT", limit)
    words = np.random.default_rng(0).integers(0, 2**64, (301, 100, 16), np.uint64)
    np.save(tmp_path / "matrix.npy", words[1:])
    matrix, modulus = np.load(tmp_path / "matrix.npy", mmap_mode="r"), 2**1024 - 105
    expected = dot(map(from_words, words[1:]), from_words(words[0]), modulus)
    assert from_words(matvec(matrix, words[0], modulus, target=target)) == expected


@pytest.mark.parametrize("modulus", [None, *MODULI], ids=lambda m: m and m.bit_length())
@pytest.mark.parametrize(
    ("left", "right", "negacyclic"),
    [(1, 1, False), (1, 1, True), (40, 7, False), (3, 3, True), (64, 64, True)],
)
def test_polymul(target, modulus, left, right, negacyclic):
    a, b = numbers(left, 1087, 1), numbers(right, 64, 2)
    expected = finish(schoolbook(a, b), modulus, negacyclic)
    assert polymul(a, b, modulus, negacyclic, target=target) == expected


@pytest.mark.parametrize(
    ("left", "right", "bits", "negacyclic", "limit"),
    [
        (1024, 1024, 1088, True, None),
        (1500, 1500, 200, True, None),
        (2**15, 2**15, 128, True, None),
        (3, 140_000, 70, False, None),
        (70_000, 90_000, 30, False, None),
        (2**18, 2**18, 10, True, None),
        (4096, 4096, 64, True, "1000000"),
        (5000, 3001, 64, False, "1000000"),
        (4099, 4099, 64, True, "500000"),
    ],
)
def test_long_polymul(target, left, right, bits, negacyclic, limit, monkeypatch):
    if limit:
        monkeypatch.setenv("RINGSMITH_MEMORY_LIMIT", limit)
    a, b = numbers(left, bits, 1, signed=False), numbers(right, bits, 2, signed=False)
    product = gmp_product(a, b)
    for modulus in None, 2**bits - 1:
        expected = finish(product, modulus, negacyclic)
        assert polymul(a, b, modulus, negacyclic, target=target) == expected


@pytest.mark.parametrize("value", [-(2**127), 2**128 - 1])
def test_polymul_reaches_its_bound(target, value):
    a = [value] * 1024
    expected = [(2 * k + 2 - 1024) * value**2 for k in range(1024)]
    assert polymul(a, a, negacyclic=True, target=target) == expected


@pytest.mark.parametrize(("left", "right"), [(5100, 5100), (30_000, 20), (12_000, 13_000)])
@pytest.mark.parametrize("negacyclic", [False, True])
def test_polymul_of_wide_coefficients(target, left, right, negacyclic):
    a, b = numbers(5, left, 1), numbers(5, right, 2)
    for modulus in None, 3**9000:
        expected = finish(schoolbook(a, b), modulus, negacyclic)
        assert polymul(a, b, modulus, negacyclic, target=target) == expected


def test_empty_operands(target):
    assert matvec([], [], 7, target=target) == matvec([], [1, 2], 7, target=target) == []
    assert matvec([[], []], [], 7, target=target) == [0, 0]
    assert polymul([], [1], target=target) == polymul([], [], 7, True, target=target) == []
    nothing = np.zeros((0, 3), np.uint64)
    assert polymul(nothing, nothing, 2**70, target=target).shape == (0, 2)
    assert matvec(np.zeros((2, 0, 3), np.uint64), nothing, 7, target=target).tolist() == [[0], [0]]


@pytest.mark.parametrize("dtype", [np.uint8, np.uint32, np.uint64])
def test_words_give_words(target, dtype):
    a, b = (numbers(9, 24 * np.dtype(dtype).itemsize, seed, signed=False) for seed in (1, 2))
    left, right = to_words(a, 3, dtype), to_words(b[::-1], 3, dtype)[::-1]
    for modulus in None, 1000003:
        result = polymul(left, right, modulus, target=target)
        assert result.dtype == dtype
        assert from_words(result) == finish(schoolbook(a, b), modulus, False)
    signed = polymul(left, right, negacyclic=True, target=target)
    assert list(signed) == finish(schoolbook(a, b), None, True)


def test_arrays_give_python_integers():
    result = matvec(np.array([[2**62, -1]]), np.array([2**70, 1], object), 2**200)
    assert result.dtype == object
    assert list(result) == [2**132 - 1]


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (matvec, ([[1, 2], [3]], [1, 2], 7), r"matrix\[1\] has 1 entries"),
        (matvec, ([[1, 2.5]], [1, 2], 7), r"matrix\[0, 1\] must be an integer"),
        (matvec, ([1, 2], [1, 2], 7), r"matrix\[0\] must be a list"),
        (matvec, ([[1, 2]], [1], 7), "2 columns, but vector has 1"),
        (matvec, ([[1]], np.ones(1), 7), r"vector\[0\] must be an integer"),
        (matvec, ([[1]], [1], 0), "positive"),
        (matvec, ([[1]], [1], 7.0), "modulus must be an integer"),
        (polymul, ([1], [1], -3), "positive"),
        (polymul, ("12", [1]), "a must be a list"),
        (polymul, ([1], np.ones((2, 2), int)), r"b\[0\] must be an integer"),
        (polymul, ([1, 2], [1], 7, True), "equal lengths"),
    ],
)
def test_bad_input(function, arguments, message):
    with pytest.raises(rs.InputError, match=message):
        function(*arguments)


def test_too_little_memory(target, monkeypatch):
    monkeypatch.setenv("RINGSMITH_MEMORY_LIMIT", "1000")
    with pytest.raises(rs.ResourceError, match="RINGSMITH_MEMORY_LIMIT"):
        polymul([1, 2], [3], target=target)
