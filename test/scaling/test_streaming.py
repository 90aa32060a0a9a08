"""The command line's memory does not grow with the number of rows."""

import subprocess
import sys

import numpy as np

import ringsmith as rs

# A child's peak starts at the size of its parent, so a small process stands between.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def peak(*command):
    return int(subprocess.check_output([sys.executable, "-S", "-c", MEASURE, *map(str, command)]))


def test_ten_times_the_rows_take_no_more_memory(tmp_path):
    weights = np.arange(8.0).reshape(4, 2)
    circuit = rs.circuit(x=rs.real(0, 1, shape=(None, 4)))(lambda x: x @ weights)
    circuit.compile(target="cpu").save(program := tmp_path / "program")
    tool, client = [sys.executable, "-m", "ringsmith"], [f"{program}.json", "--target", "cpu"]
    table, inputs, outputs, results = (tmp_path / n for n in ("x.csv", "x.ct", "y.ct", "y.npy"))
    peak(*tool, "keygen", *client, "-o", tmp_path)
    block = np.random.default_rng(0).integers(0, 17, (1000, 4)) / 16
    text = "".join(",".join(map(str, row)) + "\n" for row in block.tolist())

    def peaks(blocks):
        table.write_text(text * blocks)
        secret = ("--key", tmp_path / "secret.key")
        found = [
            peak(*tool, "encrypt", *client, *secret, f"x={table}", "-o", inputs),
            peak(program, "--key", tmp_path / "evaluation.key", inputs, "-o", outputs),
            peak(*tool, "decrypt", *client, *secret, outputs, "-o", results),
        ]
        expected = np.tile(block @ weights, (blocks, 1))
        np.testing.assert_allclose(np.load(results), expected, rtol=0, atol=1e-3)
        return np.array(found)

    assert (peaks(1000) <= 1.2 * peaks(100)).all()
