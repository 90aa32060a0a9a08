"""The circuits that are timed. Pinned sets are (log N, log Q, log P)."""

import functools
import operator
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from measure import ROOT, Workload, rng

import ringsmith as rs

sys.path.append(str(ROOT / "examples"))
import digits
import layouts


def pinned(
    scheme: str, log_n: int, log_q: int, log_p: int | None, digits: int | None = None
) -> dict[str, Any]:
    parameters = rs.Parameters(ring_degree=2**log_n, log_q=log_q, log_p=log_p, digits=digits)
    return {"scheme": scheme, "parameters": parameters, "insecure": True}


def pairwise(
    operation: Callable[[Any, Any], Any], options: dict[str, Any], modulus: int = 65537
) -> Workload:
    """An operation on two full ciphertexts: of reals under CKKS, and else of residues."""
    degree = options["parameters"].ring_degree
    if options["scheme"] == "ckks":
        kind, (x, y) = rs.real(-1, 1, shape=(degree // 2,)), rng.uniform(-1, 1, (2, degree // 2))
    else:
        has_slots = modulus % (2 * degree) == 1
        kind = rs.modular(modulus, shape=(degree,)) if has_slots else rs.polynomial(modulus, degree)
        x, y = rng.integers(0, modulus, (2, degree))
    return Workload(
        rs.circuit(x=kind, y=kind)(lambda x, y: operation(x, y)), {"x": x, "y": y}, options
    )


def product(*parameters: Any) -> Workload:
    return pairwise(operator.mul, pinned(*parameters))


def unary(operation: Callable[[Any], Any], *parameters: Any) -> Workload:
    """An operation on one full CKKS ciphertext."""
    slots = 2 ** parameters[0] // 2
    circuit = rs.circuit(x=rs.real(-1, 1, shape=(slots,)))(lambda x: operation(x))
    return Workload(circuit, {"x": rng.uniform(-1, 1, slots)}, pinned("ckks", *parameters))


def rotation(*parameters: Any) -> Workload:
    return unary(lambda x: np.roll(x, 1), *parameters)


@functools.cache
def _trained(folder: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    images, labels = digits.load(folder)
    return images, *digits.train(images, labels)


def mnist(
    folder: Path,
    count: int = 10_000,
    *,
    encrypt_model: bool = False,
    sigmoid: bool = False,
    layout: str = "auto",
) -> Workload:
    images, weights, bias = _trained(folder)
    circuit, inputs = layouts.make_circuit(
        images[:count], weights, bias, encrypt_model=encrypt_model, sigmoid=sigmoid
    )
    return Workload(circuit, inputs, {"layout": layout})


def aes(blocks: int) -> Workload:
    @rs.circuit(x=rs.bit(shape=(blocks, 128)), round_keys=rs.bit(shape=(11, 128)))
    def encrypt(x: Any, round_keys: Any) -> Any:
        return rs.lib.aes.encrypt(x, round_keys)

    round_keys = rs.lib.aes.expand_key(rng.bytes(16))
    return Workload(encrypt, {"x": rng.integers(0, 2, (blocks, 128)), "round_keys": round_keys})


def ltv_sboxes(blocks: int) -> Workload:
    """One round's sixteen S-boxes, on the ring of the early work on homomorphic AES."""

    @rs.circuit(state=rs.bit(shape=(blocks, 16, 8)))
    def substitute(state: Any) -> Any:
        return rs.lookup(rs.lib.aes._SBOX_BITS, state)

    options = {"scheme": "ltv", "parameters": rs.Parameters(ring_degree=2**15), "insecure": True}
    return Workload(substitute, {"state": rng.integers(0, 2, (blocks, 16, 8))}, options)
