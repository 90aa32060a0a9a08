"""LWE encryption of bits with a 1,024-bit modulus, on `rs.bigint.matvec`.

The scheme is the one that Wang, Chen and Huang accelerate, at dimension 9,326. It shows the
arithmetic only: neither these sizes nor this generator are secure.
"""

import argparse
import random

import numpy as np

import ringsmith as rs

MODULUS = 2**1024 - 105


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", default="auto", choices=["auto", "cpu", "cuda"])
    parser.add_argument("--dimension", type=int, default=200)
    arguments = parser.parse_args()
    n, rng = arguments.dimension, random.Random(0)

    def times(matrix, vector):
        return np.array(rs.bigint.matvec(matrix, vector, MODULUS, target=arguments.target), object)

    def small(low, high):
        return np.array([rng.randint(low, high) for _ in range(n)], object)

    # The public key is A = (b, -A') with b = A's' + 2e, so that A(1, s') = 2e. A' is uniform, and
    # comes as sixteen 64-bit words an entry.
    uniform = np.random.default_rng(0).integers(0, 2**64, (n, n, 16), np.uint64)
    secret = small(-1, 1)
    b = times(uniform, secret) + 2 * small(-8, 8)
    transposed = np.ascontiguousarray(uniform.swapaxes(0, 1))

    def encrypt(bit):
        """(bit, 0, ..., 0) + Aᵀr, for random bits r."""
        r = small(0, 1)
        return np.concatenate([bit + times([b], r), -times(transposed, r)]) % MODULUS

    def decrypt(ciphertext):
        """The parity of the centred product with (1, s')."""
        (phase,) = times([ciphertext], [1, *secret])
        return (phase - MODULUS if phase > MODULUS // 2 else phase) % 2

    message = [1, 0, 1, 1, 0, 0, 1, 0]
    ciphertexts = [encrypt(bit) for bit in message]
    decrypted = [decrypt(ciphertext) for ciphertext in ciphertexts]
    parity = decrypt(sum(ciphertexts[:3]))
    print(f"sent {message}, received {decrypted}; the first three add to {parity}")
    np.testing.assert_equal([*decrypted, parity], [*message, sum(message[:3]) % 2])


if __name__ == "__main__":
    main()
