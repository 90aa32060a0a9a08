"""The circuits behind the sample files of each format version.

Run once for a new version, as `python test/client/samples.py test/client/format2`. Samples stand
for files that users hold, so they are never made again.
"""

import pickle
import sys
from pathlib import Path

import numpy as np
import pytest

import ringsmith as rs
from ringsmith._saved import append_archive

pd = pytest.importorskip("pandas")


def ramp(*shape):
    return np.cos(np.arange(np.prod(shape)) ** 1.5).reshape(shape)


def neighbours(x):
    return x * np.roll(x, 1)


# The declaration of x, its value, and the circuit's function.
CASES = {
    "ckks": (rs.real(-2, 2, shape=(4,)), [0.5, -1.25, 2.0, 0.125], neighbours),
    "bgv": (rs.integer(-9, 9, shape=(16,)), range(-8, 8), neighbours),
    "ltv": (rs.bit(shape=(4, 2)), [[1, 1], [0, 1], [1, 0], [1, 1]], lambda x: x[:, 0] & x[:, 1]),
    "dot": (rs.integer(0, 99, shape=50), range(50), lambda x: x @ x),
    "matvec": (rs.real(-1, 1, shape=20), ramp(20), lambda x: ramp(12, 20) @ x),
    "rows": (
        rs.real(-1, 1, shape=(None, 3)),
        ramp(70, 3),
        lambda x: rs.sigmoid(rs.assume(x @ ramp(3), -2, 2)),
    ),
}
# These need version 2.
LATER_CASES = {
    "loop": (
        rs.integer(-9, 9, shape=16),
        range(-8, 8),
        lambda x: rs.repeat(100, lambda s: np.roll(s, 1) + x, x),
    ),
    "columns": (
        rs.real(-1, pd.Series({"a": 1, "b": 2}), shape=(None, 2)),
        ramp(5, 2),
        lambda x: (x @ [0.5, -0.25]) ** 8,
    ),
    "pool": (rs.real(-1, 1, shape=(None, 2)), ramp(40, 2), lambda x: x.mean(axis=0)),
    "carry": (rs.modular(257), 50, lambda x: 3 * x + 1),
    "bootstrap": (
        rs.real(-0.3, 0.3, shape=2),
        [0.3, -0.2],
        lambda x: rs.repeat(100, lambda s: s * s + x / 2, x),
    ),
}
EVERY_CASE = CASES | LATER_CASES
# A bootstrap's plan is too large to keep, and has no kind of step that the loop's lacks.
STORED_PROGRAMS = [name for name in EVERY_CASE if name != "bootstrap"]
# Toy rings keep the files small.
_DEGREES = {"ckks": 16, "bgv": 16, "ltv": 32}
_PARAMETERS = {"bootstrap": rs.Parameters(ring_degree=16, log_q=700)}
OPTIONS = {"pool": {"max_rows": 100}, "carry": {"carry": "x", "rounds": 3}}


def circuit_of(name):
    declared, _, function = EVERY_CASE[name]
    return rs.circuit(x=declared)(function)


def input_of(name):
    return np.array(EVERY_CASE[name][1])


def write_sample(name, folder):
    program = circuit_of(name).compile(
        target="cpu",
        scheme=name if name in _DEGREES else "auto",
        parameters=_PARAMETERS.get(name, rs.Parameters(ring_degree=_DEGREES.get(name, 128))),
        insecure=True,
        **OPTIONS.get(name, {}),
    )
    keys = program.client.keygen()
    inputs = program.client.encrypt(keys.secret, x=input_of(name))
    folder.mkdir(parents=True)
    (folder / "manifest.json").write_bytes(program.client._manifest.text)
    if name in STORED_PROGRAMS:
        (folder / "program.pickle").write_bytes(pickle.dumps(program))
    for kind in "secret", "public", "evaluation":
        getattr(keys, kind).save(folder / f"{kind}.key")
    inputs.save(folder / "inputs.ct")
    program.evaluate(keys.evaluation, inputs).save(folder / "results.ct")
    if name == "rows":
        write_saved_sample(program, folder)


def write_saved_sample(program, folder):
    """What `save` writes, with a few bytes in place of the machine code."""
    with (folder / "program").open("wb") as file:
        file.write(b"\x7fELF and so on")
        append_archive(file, program._files, "cpu")


if __name__ == "__main__":
    for case in EVERY_CASE:
        write_sample(case, Path(sys.argv[1], case))
