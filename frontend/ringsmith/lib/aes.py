"""AES-128 (FIPS 197) on bits, in the order of `np.unpackbits`.

The state has the shape (blocks, 16 bytes, 8 bits). All but the S-box is linear over bits, and so
free of products: the ten rounds have the depth of ten lookups.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import ringsmith as rs

__all__ = ["encrypt", "expand_key"]

_ROUNDS = 10


def _double(byte: int) -> int:
    """The product by x in GF(2^8) = GF(2)[x] / (x^8 + x^4 + x^3 + x + 1)."""
    return (byte << 1) ^ (0x11B if byte & 0x80 else 0)


def _make_sbox() -> NDArray[np.uint8]:
    """Each byte's inverse in GF(2^8), then an affine map of its bits."""
    powers = [1]  # of the generator x + 1
    while len(powers) < 255:
        powers.append(_double(powers[-1]) ^ powers[-1])
    inverse = np.zeros(256, np.uint8)
    inverse[powers] = [powers[-exponent] for exponent in range(255)]
    sbox = inverse ^ np.uint8(0x63)
    for shift in range(1, 5):
        sbox ^= (inverse << shift) | (inverse >> (8 - shift))
    return sbox


_SBOX = _make_sbox()
_SBOX_BITS = np.unpackbits(_SBOX[:, None], axis=1).astype(bool)

# Byte 4c + r lies in column c and row r. Row r moves left by r columns.
_SHIFT_ROWS = np.array([4 * ((column + row) % 4) + row for column in range(4) for row in range(4)])

# x^8 = x^4 + x^3 + x + 1. A rotation of the bits supplies the 1, and these are the other terms.
_OVERFLOW = np.unpackbits(np.array([0b11010], np.uint8)).astype(bool)


def _mix_columns(state: Any) -> Any:
    """In each column, b[r] = x·(a[r] + a[r+1]) + a[r+1] + (a[r+2] + a[r+3])."""
    columns = state.reshape(-1, 4, 4, 8)
    below = np.roll(columns, -1, axis=2)
    pairs = columns ^ below
    doubled = np.roll(pairs, -1, axis=3) ^ (pairs[..., :1] & _OVERFLOW)
    return (doubled ^ below ^ np.roll(pairs, 2, axis=2)).reshape(-1, 16, 8)


def encrypt(blocks: Any, round_keys: Any) -> Any:
    """Enciphers `blocks`, bits of shape (n, 128), under `round_keys`, bits of shape (11, 128).

    Either may be encrypted, public or a plain array.
    """
    if blocks.shape[1:] != (128,) or round_keys.shape != (_ROUNDS + 1, 128):
        raise rs.InputError(
            "AES takes blocks of shape (n, 128) and round keys of shape (11, 128), "
            f"not {blocks.shape} and {round_keys.shape}"
        )
    keys = round_keys.reshape(_ROUNDS + 1, 16, 8)
    state = blocks.reshape(-1, 16, 8) ^ keys[0]
    for number in range(1, _ROUNDS + 1):
        state = rs.lookup(_SBOX_BITS, state)[:, _SHIFT_ROWS]
        if number < _ROUNDS:
            state = _mix_columns(state)
        state = state ^ keys[number]
    return state.reshape(-1, 128)


def expand_key(key: bytes | NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The bits of the round keys, of shape (11, 128), for a key of 16 bytes. Runs in the clear."""
    values = np.asarray(bytearray(key) if isinstance(key, bytes) else key)
    if values.shape != (16,) or values.dtype.kind not in "iu" or (values >> 8).any():
        raise rs.InputError("an AES-128 key is 16 bytes")
    words = list(values.astype(np.uint8).reshape(4, 4))
    constant = 1
    while len(words) < 4 * (_ROUNDS + 1):
        word = words[-1]
        if len(words) % 4 == 0:
            word = _SBOX[np.roll(word, -1)]
            word[0] ^= constant
            constant = _double(constant)
        words.append(words[-4] ^ word)
    return np.unpackbits(np.array(words)).reshape(_ROUNDS + 1, 128)
