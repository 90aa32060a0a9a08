"""AES against FIPS 197 and NIST's known-answer files, in the clear and encrypted."""

import re

import numpy as np
import pytest

import ringsmith as rs
from ringsmith.lib import aes

# FIPS 197, appendix C.1.
KEY = bytes(range(16))
PLAINTEXT, CIPHERTEXT = "00112233445566778899aabbccddeeff", "69c4e0d86a7b0430d8cdb78070b4c55a"


def to_bits(*texts):
    return np.unpackbits(np.array([list(bytes.fromhex(text)) for text in texts], np.uint8), axis=1)


@pytest.fixture
def known_answers(data):
    """The plaintexts and ciphertexts of GFSbox and VarTxt, whose key is zero."""
    files = [data("aes") / f"ECB{name}128.rsp" for name in ("GFSbox", "VarTxt")]
    pattern = r"KEY = 0{32}\s+PLAINTEXT = (\w+)\s+CIPHERTEXT = (\w+)"
    pairs = [pair for file in files for pair in re.findall(pattern, file.read_text())]
    assert len(pairs) == 7 + 128
    return [to_bits(*column) for column in zip(*pairs, strict=True)]


def circuit(count):
    return rs.circuit(blocks=rs.bit(shape=(count, 128)), round_keys=rs.bit(shape=(11, 128)))(
        aes.encrypt
    )


def padded(blocks, count):
    filler = np.random.default_rng(0).integers(0, 2, (count - len(blocks), 128), np.uint8)
    return np.concatenate([blocks, filler])


def test_fips_197():
    round_keys = aes.expand_key(KEY)
    assert np.packbits(round_keys[10]).tobytes().hex() == "13111d7fe3944a17f307a78b4d2b30c5"
    result = aes.encrypt(to_bits(PLAINTEXT), round_keys)
    assert result.dtype == np.uint8
    np.testing.assert_array_equal(result, to_bits(CIPHERTEXT))


def test_known_answers(known_answers):
    plaintexts, ciphertexts = known_answers
    np.testing.assert_array_equal(aes.encrypt(plaintexts, aes.expand_key(bytes(16))), ciphertexts)


@pytest.mark.parametrize("key", [bytes(15), bytes(32), "0123456789abcdef", [256] * 16, [-1] * 16])
def test_bad_key(key):
    with pytest.raises(rs.InputError, match="16 bytes"):
        aes.expand_key(key)


def test_bad_shape():
    with pytest.raises(rs.InputError, match=r"\(n, 128\)"):
        aes.encrypt(np.zeros((2, 16), np.uint8), aes.expand_key(KEY))


@pytest.mark.parametrize(("scheme", "count"), [("bfv", 16), ("ltv", 16), ("bfv", 1)])
def test_ten_rounds_encrypted_on_a_toy_ring(scheme, count):
    program = circuit(count).compile(
        scheme=scheme, parameters=rs.Parameters(ring_degree=128), insecure=True, target="cpu"
    )
    assert program.report()["depth"] == 30
    blocks, round_keys = padded(to_bits(PLAINTEXT), count), aes.expand_key(KEY)
    result = program.run(blocks=blocks, round_keys=round_keys)
    np.testing.assert_array_equal(result[:1], to_bits(CIPHERTEXT))
    np.testing.assert_array_equal(result, aes.encrypt(blocks, round_keys))


@pytest.mark.gpu
def test_2048_blocks_at_128_bit_security(known_answers):
    plaintexts, ciphertexts = known_answers
    program = circuit(2048).compile(target="cuda")
    assert program.report()["security"] >= 128
    blocks, round_keys = padded(plaintexts, 2048), aes.expand_key(bytes(16))
    result = program.run(blocks=blocks, round_keys=round_keys)
    np.testing.assert_array_equal(result[: len(ciphertexts)], ciphertexts)
    np.testing.assert_array_equal(result, aes.encrypt(blocks, round_keys))


@pytest.mark.gpu
def test_a_layer_of_sboxes_under_ltv():
    @rs.circuit(state=rs.bit(shape=(2048, 16, 8)))
    def substitute(state):
        return rs.lookup(aes._SBOX_BITS, state)

    program = substitute.compile(
        scheme="ltv", parameters=rs.Parameters(ring_degree=2**15), insecure=True, target="cuda"
    )
    state = np.random.default_rng(0).integers(0, 256, (2048, 16, 1), np.uint8)
    result = program.run(state=np.unpackbits(state, axis=2))
    np.testing.assert_array_equal(np.packbits(result, axis=2), aes._SBOX[state])
