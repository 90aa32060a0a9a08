import copy
import sys
from pathlib import Path

import numpy as np
import pytest

import ringsmith as rs

sys.path.insert(0, str(Path(__file__).parent))


@pytest.fixture
def agrees():
    """Checks a function's circuit against the function itself, on plain arrays."""

    def check(function, types, inputs, steps=("call", "simulate"), tolerance=1e-6):
        def results(compute):
            found = compute(**copy.deepcopy(inputs))
            return found if isinstance(found, tuple) else (found,)

        circuit = rs.circuit(**types)(function)
        computes = {"call": circuit}
        if set(steps) != {"call"}:
            toy = {"parameters": rs.Parameters(ring_degree=32), "insecure": True}
            program = circuit.compile(target="cpu", tolerance=tolerance, **toy)
            computes |= {"simulate": program.simulate, "run": program.run}
        expected = results(function)
        for step in steps:
            for found, wanted in zip(results(computes[step]), expected, strict=True):
                wanted = np.asarray(wanted)
                assert (found.shape, found.dtype.kind) == (wanted.shape, wanted.dtype.kind), step
                np.testing.assert_allclose(found, wanted, rtol=0, atol=tolerance, err_msg=step)

    return check
