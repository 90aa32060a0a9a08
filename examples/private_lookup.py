"""A client reads a row of a server's table, and the server does not learn which."""

import argparse

import numpy as np

import ringsmith as rs

prices = np.random.default_rng(0).integers(1, 10_000, (64, 3))


@rs.circuit(index=rs.bit(shape=(6,)))
def look_up(index):
    return rs.lookup(prices, index)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", default="auto", choices=["auto", "cpu", "cuda"])
    parser.add_argument("--row", type=int, default=42, choices=range(64), metavar="0..63")
    arguments = parser.parse_args()
    program = look_up.compile(target=arguments.target)

    # The client needs only the manifest, which does not hold the table.
    client = program.client
    keys = client.keygen()
    query = client.encrypt(keys.secret, index=[int(bit) for bit in f"{arguments.row:06b}"])

    # The server sees the evaluation key and the query.
    answer = program.evaluate(keys.evaluation, query)

    row = client.decrypt(keys.secret, answer)
    print(f"row {arguments.row} is {row}")
    np.testing.assert_equal(row, prices[arguments.row])


if __name__ == "__main__":
    main()
