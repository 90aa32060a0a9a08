"""Counts how often a calibrated tolerance is missed, and how often the guard fires.

Each random tanh network of 30, 100 and 1 units, with its sigmoid, is calibrated on normal inputs.
It then runs encrypted on 1,000 new ones.
"""

import numpy as np
from measure import parser, print_table

import ringsmith as rs

ROWS, TOLERANCE = 1000, 1e-3


def trial(seed: int, samples: int, target: str) -> tuple[int, float]:
    """The rows that were refused, and the largest error of the others."""
    draws = np.random.default_rng(seed)
    hidden, offsets = draws.normal(size=(30, 100)) / 30**0.5, draws.normal(size=100) / 3
    last = draws.normal(size=100) / 3
    circuit = rs.circuit(x=rs.real(-10, 10, shape=(None, 30)))(
        lambda x: rs.sigmoid(np.tanh(x @ hidden + offsets) @ last)
    )
    given, x = np.split(draws.normal(size=(samples + ROWS, 30)), [samples])
    program = circuit.compile(samples={"x": given}, tolerance=TOLERANCE, rows=ROWS, target=target)
    expected = 1 / (1 + np.exp(-np.tanh(x @ hidden + offsets) @ last))
    keys = program.client.keygen()
    results = program.evaluate(keys.evaluation, program.client.encrypt(keys.secret, x=x))
    try:
        return 0, np.abs(program.client.decrypt(keys.secret, results) - expected).max()
    except rs.DecryptionError as error:
        refused, others = error.rows or [], [] if error.partial is None else error.partial
        return len(refused), np.abs(others - np.delete(expected, refused)).max(initial=0)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--networks", type=int, default=20)
    options.add_argument("--samples", type=int, default=200)
    arguments = options.parse_args()
    trials = [
        trial(seed, arguments.samples, arguments.target) for seed in range(arguments.networks)
    ]
    refused, errors = np.array(trials).T
    print_table(
        ["Networks", "Missed the tolerance", "Largest error", "Guard fired", "Rows refused"],
        [
            [
                len(trials),
                (errors > TOLERANCE).sum(),
                f"{errors.max():.1e}",
                (refused > 0).sum(),
                int(refused.sum()),
            ]
        ],
    )


if __name__ == "__main__":
    main()
