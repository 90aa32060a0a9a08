"""Convolutions that are kept as weights and places, encrypted, against plain NumPy."""

import dataclasses
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import ringsmith as rs

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))
import kinds

pytestmark = pytest.mark.filterwarnings("ignore::ringsmith.CostWarning")


def toy(degree):
    return {"parameters": rs.Parameters(ring_degree=degree), "insecure": True}


def random_convolution(seed):
    """The axes come in any order, and some images have a batch axis among them."""
    rng = np.random.default_rng(seed)
    extents = dict(zip("cyxb", rng.integers([2, 5, 5, 2], [10, 17, 17, 4]).tolist(), strict=True))
    axes = "".join(rng.permutation(list("cyx" if seed % 3 else "cyxb")))
    window, stride = rng.integers(1, 4, 2).tolist(), int(rng.integers(1, 4))
    mode = str(rng.choice(["constant", "edge", "reflect", "wrap"]))
    element = "real" if seed % 2 else "integer"
    kernel = rng.integers(-3, 4, (rng.integers(2, 10), extents["c"], *window))
    kernel = kernel * rng.uniform(0, 0.3, kernel.shape) if element == "real" else kernel

    def convolve(x):
        padded = np.pad(x, [(1, 1) if axis in "yx" else (0, 0) for axis in axes], mode)
        patches = sliding_window_view(padded, window, (axes.index("y"), axes.index("x")))
        patches = patches[tuple(slice(None, None, stride if axis in "yx" else 1) for axis in axes)]
        return np.einsum(f"{axes}uv,kcuv->{axes.replace('c', 'k')}", patches, kernel)

    return kinds.Case(convolve, {"x": tuple(extents[axis] for axis in axes)}, element=element)


@pytest.mark.parametrize("seed", range(36))
def test_any_order_of_axes_and_any_padding(seed):
    case = random_convolution(seed)
    layout = "direct" if seed % 4 < 2 else "auto"
    program = case.compile(target="cpu", layout=layout, **toy(128 << seed % 5))
    for pattern in "random", "equal":
        case.check(program, case.inputs(pattern))


def compile_in_pairs(case):
    """Under a limit on the request that only pairs can meet."""
    plain = case.compile(target="cpu", bandwidth=1e10, layout="direct", **toy(128))
    most = plain.report()["request_bytes"] * 3 // 4
    return case.compile(target="cpu", max_request_bytes=most, **toy(128))


@pytest.mark.parametrize("channels", [4, 5])
def test_channels_travel_in_pairs(channels):
    case = kinds.convolution(channels, 4, 16, 16)
    program = compile_in_pairs(case)
    assert "pairs = #rs.pairs<axis = 0" in program.ir("rlwe")
    case.check(program, case.inputs())


def test_an_earlier_manifest_may_have_paired_the_pixels():
    case = kinds.convolution(4, 4, 2, 128)
    matrix = np.random.default_rng(0).normal(0, 0.02, (128, 128))
    earlier = dataclasses.replace(case, function=lambda x: case.function((x @ matrix) ** 2))
    first = compile_in_pairs(earlier)
    assert "pairs = #rs.pairs<axis = 2" in first.ir("rlwe")
    program = case.compile(target="cpu", manifest=first._files["manifest.json"], insecure=True)
    case.check(program, case.inputs())


def test_a_program_is_much_smaller_than_its_products():
    channels, side = 16, 64
    program = kinds.convolution(channels, channels, side, side).compile(target="cpu")
    assert program.report()["depth"] == 1
    assert len(program._files["plan.bin"]) < 9 * (channels * side) ** 2
