"""A server searches records that it received under AES-CTR, and sees neither them nor the result.

The client sends its records under AES, at their plain size, and only its AES key under FHE. The
server deciphers inside FHE, which leaves FHE ciphertexts of the records' bits, and compares those
with a pattern.
"""

import argparse
import secrets

import numpy as np

import ringsmith as rs


def to_bits(texts: list[bytes]) -> np.ndarray:
    return np.unpackbits(np.array([list(text) for text in texts], np.uint8), axis=1)


def starts_with(records, pattern):
    equal = ~(records[:, : len(pattern)] ^ pattern)
    while equal.shape[1] > 1:
        equal = equal[:, ::2] & equal[:, 1::2]
    return equal[:, 0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", default="auto", choices=["auto", "cpu", "cuda"])
    parser.add_argument(
        "--secure",
        action="store_true",
        help="2,048 records at 128-bit security, for a GPU; otherwise 16 on an insecure toy ring",
    )
    arguments = parser.parse_args()
    count = 2048 if arguments.secure else 16
    toy = {"parameters": rs.Parameters(ring_degree=128), "insecure": True}

    blocks = rs.bit(shape=(count, 128), public=True)

    @rs.circuit(
        round_keys=rs.bit(shape=(11, 128)),
        counters=blocks,
        sealed=blocks,
        pattern=rs.bit(shape=(32,), public=True),
    )
    def search(round_keys, counters, sealed, pattern):
        records = sealed ^ rs.lib.aes.encrypt(counters, round_keys)
        return starts_with(records, pattern)

    program = search.compile(target=arguments.target, **({} if arguments.secure else toy))

    # The client.
    records = [b"%s event %05d" % (b"INFO" if n % 5 else b"FAIL", n) for n in range(count)]
    round_keys = rs.lib.aes.expand_key(secrets.token_bytes(16))
    nonce = secrets.token_bytes(12)
    counters = to_bits([nonce + n.to_bytes(4, "big") for n in range(count)])
    sealed = to_bits(records) ^ rs.lib.aes.encrypt(counters, round_keys)
    keys = program.client.keygen()
    encrypted_key = program.client.encrypt(keys.secret, round_keys=round_keys)

    # The server.
    answer = program.evaluate(
        keys.evaluation,
        encrypted_key,
        counters=counters,
        sealed=sealed,
        pattern=to_bits([b"FAIL"])[0],
    )

    # The client again.
    matches = program.client.decrypt(keys.secret, answer)
    print(f"{matches.sum()} of {count} records match, the first at {np.flatnonzero(matches)[:4]}")
    np.testing.assert_equal(matches, [record.startswith(b"FAIL") for record in records])


if __name__ == "__main__":
    main()
