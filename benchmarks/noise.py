"""Prints by how many bits the noise of exact results stays under the compiler's bound."""

import json

import numpy as np

import ringsmith as rs

MODULUS = 65537


def slack(scheme: str, depth: int, key_sets: int = 3) -> float:
    """The least slack, over some key sets, after `depth` squarings."""

    @rs.circuit(x=rs.modular(MODULUS, shape=16))
    def squarings(x):
        for _ in range(depth):
            x = x * x + 1
        return x

    program = squarings.compile(scheme=scheme)
    client = program.client
    bound = json.loads(client._manifest.text)["outputs"][0]["noise_bits"]
    measured = []
    for seed in range(key_sets):
        keys = client.keygen()
        x = client.encrypt(keys.public, x=np.random.default_rng(seed).integers(0, MODULUS, 16))
        measured += client._noise_bits(keys.secret, program.evaluate(keys.evaluation, x))
    return bound - max(measured)


if __name__ == "__main__":
    for scheme in ("bfv", "bgv"):
        print(scheme, *(f"depth {depth}: {slack(scheme, depth):.1f}" for depth in (1, 5, 20)))
