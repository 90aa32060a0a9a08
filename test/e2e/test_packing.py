"""Small circuits of the kinds that benchmarks/costs.py prices, encrypted, against plain NumPy.

A toy ring makes even these span several ciphertexts. The compiler's own ring leaves most slots
empty, and has a real price for each packing.
"""

import dataclasses
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import ringsmith as rs

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))
import kinds

pytestmark = pytest.mark.filterwarnings("ignore::ringsmith.CostWarning")

PATTERNS = ["random", "equal", "sparse", "extreme"]
TOY = {"parameters": rs.Parameters(ring_degree=128), "insecure": True}


def on_integers(kind, *sizes, **options):
    return dataclasses.replace(kind(*sizes, **options), low=-2, high=2, element="integer")


SMALL = {
    "matvec": partial(kinds.matvec, 32, 32),
    "matvec-tall": partial(kinds.matvec, 301, 13),
    "matvec-wide": partial(kinds.matvec, 7, 150),
    "matmul": partial(kinds.matmul, 8, 8, 8),
    "matmul-odd": partial(kinds.matmul, 5, 11, 3),
    "matmul-integers": partial(on_integers, kinds.matmul, 6, 4, 9),
    "conv": partial(kinds.convolution, 4, 4, 8, 8),
    "conv-odd": partial(kinds.convolution, 3, 5, 7, 10),
    "conv-unpadded": partial(kinds.convolution, 2, 3, 9, 6, window=(2, 5), padding=0),
    "conv-pointwise": partial(kinds.convolution, 4, 6, 6, 6, 2, window=(1, 1), padding=0),
    "conv-groups": partial(kinds.convolution, 4, 6, 6, 8, groups=2),
    "conv-depthwise": partial(kinds.convolution, 3, 3, 8, 8, 2, groups=3),
    "stride-2": partial(kinds.convolution, 4, 8, 8, 8, 2),
    "stride-2-odd": partial(kinds.convolution, 2, 3, 7, 9, 2, window=(5, 5), padding=2),
    "stride-3": partial(kinds.convolution, 2, 4, 10, 11, 3),
    "pool-2": partial(kinds.pooled_convolution, 2, 8, 4, 2),
    "pool-3": partial(kinds.pooled_convolution, 3, 6, 9, 3),
    "convs": partial(kinds.convolutions, 2, 8, 8),
    "convs-odd": partial(kinds.convolutions, 3, 5, 7),
    "cnn": partial(kinds.classifier, 10, 2, 7),
    "logistic": partial(kinds.logistic, 150, 9, 3),
    "logistic-free": partial(kinds.logistic, None, 7, 2),
    "one-row": partial(kinds.one_row, 30, 1),
    "any": partial(kinds.membership, 8, 4),
    "any-odd": partial(kinds.membership, 11, 5),
    "auction": partial(kinds.auction, 5, 4),
    "cumsum": partial(kinds.cumsum, 100),
    "cumsum-columns": partial(kinds.cumsum, 35, 3),
    "cumsum-integers": partial(on_integers, kinds.cumsum, 2, 70, axis=1),
    "prod": partial(kinds.prod, 100),
    "prod-rows": partial(kinds.prod, 5, 13, axis=1),
    "prod-integers": partial(on_integers, kinds.prod, 7, 3, axis=0),
    "symmetrize": partial(kinds.symmetrize, 16),
    "symmetrize-odd": partial(kinds.symmetrize, 19),
    "transpose": partial(kinds.transpose, 6, 21),
    "reverse": partial(kinds.reverse, 256),
    "reverse-odd": partial(kinds.reverse, 201),
    "reverse-integers": partial(on_integers, kinds.reverse, 150),
    "shuffle": partial(kinds.shuffle, 150),
    "recurrence": partial(kinds.recurrence, 70),
    "cubic-loop": partial(kinds.cubic_loop, 13),
    "edge-loop": partial(kinds.edge_loop, 8, 8),
    "edge-loop-odd": partial(kinds.edge_loop, 9, 11),
}


@pytest.mark.parametrize("name", SMALL)
def test_in_a_toy_ring(name):
    case = SMALL[name]()
    program = case.compile(target="cpu", **TOY)
    for pattern in PATTERNS:
        case.check(program, case.inputs(pattern, rows=70))


@pytest.mark.parametrize(
    "name",
    [
        *("matvec-tall", "matmul-odd", "conv-groups", "stride-2-odd", "stride-3", "pool-2"),
        *("logistic", "one-row", "any-odd", "auction", "cumsum", "prod-rows", "symmetrize-odd"),
        *("reverse-odd", "shuffle", "recurrence", "edge-loop-odd"),
    ],
)
def test_in_a_secure_ring(name, target):
    case = SMALL[name]()
    program = case.compile(target=target)
    for pattern in "random", "equal":
        case.check(program, case.inputs(pattern, rows=3))


@pytest.mark.parametrize("blocks", [3, 300])
def test_round_keys_reach_the_server_through_a_file(blocks):
    """As in AES, each round's key meets a lower level, so its file may hold fewer primes."""

    def cipher(x, keys):
        for key in keys:
            x = x ^ (np.roll(x, 1, axis=1) & np.roll(x, 2, axis=1)) ^ key
        return x

    case = kinds.Case(cipher, {"x": (blocks, 5), "keys": (4, 5)}, 0, 1, "bit")
    program, inputs = case.compile(target="cpu"), case.inputs()
    keys = program.client.keygen()
    for key in keys.secret, keys.public:
        request = rs.load(program.client.encrypt(key, **inputs).to_bytes())
        found = program.client.decrypt(keys.secret, program.evaluate(keys.evaluation, request))
        np.testing.assert_array_equal(found, cipher(**inputs))


def test_a_later_circuit_may_read_what_was_unread_but_not_what_is_unsent():
    """Column 0 takes all the levels, and the next thousand meet it at the bottom."""

    def circuit(deep):
        kind = rs.real(0, 1, shape=(None, 2000))
        return rs.circuit(x=kind)(lambda x: x[:, deep] ** 256 + x[:, 1:1000].sum(axis=1))

    first = circuit(0).compile(layout="transposed", target="cpu")
    assert first.report()["request_bytes"] < 0.4 * first.report()["input_bytes"]
    manifest = first._files["manifest.json"]
    later = circuit(1500).compile(manifest=manifest, target="cpu")
    assert later.report()["request_bytes"] == first.report()["request_bytes"]
    with pytest.raises(rs.CompileError, match="needs more levels of parts of 'x'"):
        circuit(1).compile(manifest=manifest, target="cpu")
