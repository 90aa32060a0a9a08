"""A filtered count, sum and histogram over 100,000 encrypted rows, exactly."""

import argparse

import numpy as np

import ringsmith as rs

ROWS = 100_000


def summarize(age, income):
    older = age > 50
    return {
        "count": older.sum(),
        "income": (income * older).sum(),
        "ages": np.histogram(age, bins=[0, 18, 35, 65, 120])[0],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", default="auto", choices=["auto", "cpu", "cuda"])
    types = {"age": rs.integer(0, 120, shape=ROWS), "income": rs.integer(0, 500_000, shape=ROWS)}
    program = rs.circuit(**types)(summarize).compile(target=parser.parse_args().target)

    rng = np.random.default_rng(0)
    age, income = rng.integers(0, 121, ROWS), rng.integers(0, 500_001, ROWS)
    expected = summarize(age, income)
    for name, values in program.run(age=age, income=income).items():
        print(name, values)
        np.testing.assert_array_equal(values, expected[name])


if __name__ == "__main__":
    main()
