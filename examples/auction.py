"""A sealed-bid auction of 32 bids, which reveals only the winner and the price.

The highest bid wins, or the earliest of equal ones. Bids this wide are compared by their digits.
"""

import argparse

import numpy as np

import ringsmith as rs


@rs.circuit(bids=rs.integer(0, 1_000_000, shape=32))
def auction(bids):
    return {"winner": bids.argmax(), "price": bids.max()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", default="auto", choices=["auto", "cpu", "cuda"])
    program = auction.compile(target=parser.parse_args().target)

    bids = np.random.default_rng(0).integers(0, 900_000, 32)
    bids[[5, 17, 20]] = 950_000, 950_001, 950_001
    result = program.run(bids=bids)
    print(f"bidder {result['winner']} wins, and pays {result['price']:,}")
    assert result == {"winner": 17, "price": 950_001}


if __name__ == "__main__":
    main()
