"""A lookup by a secret 32-bit key among the server's 100,000 entries.

The server compares the key with each of its own, and never learns which one was equal, or if any.
"""

import argparse

import numpy as np

import ringsmith as rs

rng = np.random.default_rng(0)
KEYS = rng.choice(2**32, 100_000, replace=False)
VALUES = rng.integers(1, 10_000, len(KEYS))


@rs.circuit(key=rs.integer(0, 2**32 - 1))
def look_up(key):
    return (key == KEYS) @ VALUES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", default="auto", choices=["auto", "cpu", "cuda"])
    program = look_up.compile(target=parser.parse_args().target)

    value = program.run(key=KEYS[76_543])
    print(f"the key {KEYS[76_543]} has the value {value}")
    assert value == VALUES[76_543]


if __name__ == "__main__":
    main()
