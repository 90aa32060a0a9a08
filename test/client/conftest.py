import sys
from pathlib import Path

import numpy as np
import pytest

import ringsmith as rs

sys.path.insert(0, str(Path(__file__).parent))


@rs.circuit(
    x=rs.integer(-9, 9, shape=(None, 2)),
    y=rs.integer(-9, 9, shape=(2,)),
    w=rs.integer(-5, 5, shape=(None, 2), public=True),
)
def _scores(x, y, w):
    return {"rows": (x * y * w).sum(axis=1), "fixed": y * y}


@pytest.fixture(scope="session")
def circuit():
    """It has every sort of port: with and without a free axis, secret and public."""
    return _scores


@pytest.fixture(scope="session")
def program(circuit):
    return circuit.compile(target="cpu", insecure=True, parameters=rs.Parameters(ring_degree=16))


@pytest.fixture(scope="session")
def keys(program):
    return program.client.keygen()


@pytest.fixture
def inputs():
    def draw(rows):
        random = np.random.default_rng(rows)
        x, y = random.integers(-9, 10, (rows, 2)), random.integers(-9, 10, 2)
        return {"x": x, "y": y, "w": random.integers(-5, 6, (rows, 2))}

    return draw
