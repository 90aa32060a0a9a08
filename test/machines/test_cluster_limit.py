"""Whole programs under RINGSMITH_CUDA_CLUSTER_LIMIT."""

import numpy as np
import pytest

import ringsmith as rs


@pytest.mark.gpu
@pytest.mark.parametrize("limit", ["", "8", "1"])
def test_a_program_gives_the_bits_of_the_cpu(monkeypatch: pytest.MonkeyPatch, limit: str) -> None:
    monkeypatch.setenv("RINGSMITH_CUDA_CLUSTER_LIMIT", limit)
    square = rs.circuit(x=rs.integer(-8, 8, shape=(16,)))(lambda x: x * x)
    # A row of this ring takes the largest cluster, of 16 blocks.
    ring = rs.Parameters(ring_degree=2**16)
    cpu, gpu = (square.compile(parameters=ring, target=target) for target in ("cpu", "cuda"))
    keys = gpu.client.keygen()
    x = np.arange(-8, 8)
    request = gpu.client.encrypt(keys.public, x=x)
    result = gpu.evaluate(keys.evaluation, request)
    assert result.to_bytes() == cpu.evaluate(keys.evaluation, request).to_bytes()
    assert np.array_equal(gpu.client.decrypt(keys.secret, result), x * x)
