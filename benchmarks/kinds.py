"""Ordinary circuits at any size, which `costs.py` prices and `test/e2e/test_packing.py` runs."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import ringsmith as rs

Shape = tuple[int | None, ...]
Arrays = dict[str, np.ndarray]


@dataclass
class Case:
    """A function of secret arrays, which NumPy can run as it stands."""

    function: Callable[..., Any]
    shapes: dict[str, Shape]
    low: int = -1
    high: int = 1
    element: str = "real"
    """Or "integer", or "bit"."""
    options: dict[str, Any] = field(default_factory=dict)

    def _declared(self, shape: Shape) -> Any:
        if self.element == "bit":
            return rs.bit(shape=shape)
        return getattr(rs, self.element)(self.low, self.high, shape=shape)

    def compile(self, **options: Any) -> rs.Program:
        inputs = {name: self._declared(shape) for name, shape in self.shapes.items()}
        return rs.circuit(**inputs)(self.function).compile(**self.options | options)

    def inputs(self, pattern: str = "random", rows: int = 1) -> Arrays:
        """Random values hide errors that add up, so there are other patterns too."""
        rng = np.random.default_rng(1)
        dtype = {"real": float, "integer": int, "bit": bool}[self.element]

        def draw(shape: list[int]) -> np.ndarray:
            match pattern:
                case "equal":
                    return np.full(shape, self.high)
                case "sparse":
                    size = math.prod(shape)
                    return self.high * (np.arange(size) == rng.integers(size)).reshape(shape)
                case "extreme":
                    return rng.choice([self.low, self.high], shape)
            return (rng.uniform if dtype is float else rng.integers)(
                self.low, self.high + (dtype is not float), shape
            )

        return {
            name: draw([extent or rows for extent in shape]).astype(dtype)
            for name, shape in self.shapes.items()
        }

    def check(self, program: rs.Program, inputs: Arrays) -> None:
        """Runs it encrypted. Reals must be within the tolerance of NumPy's, and the rest exact."""
        tolerance = self.options.get("tolerance", 1e-3) if self.element == "real" else 0
        found, expected = program.run(**inputs), self.function(**inputs)
        assert np.shape(found) == np.shape(expected)
        np.testing.assert_allclose(found, np.asarray(expected, float), rtol=0, atol=tolerance)


def _on_bits(function: Callable[..., Any], **shapes: Shape) -> Case:
    return Case(function, shapes, 0, 1, "bit")


def _layer(*shape: int) -> np.ndarray:
    """Weights as a network starts with: each output has the variance of an input."""
    fan_in = math.prod(shape[1:])
    return np.random.default_rng(shape).normal(0, fan_in**-0.5, shape)


def _convolve(image: Any, kernel: np.ndarray, stride: int = 1, padding: int = 1) -> Any:
    """`image` is [channel, y, x], and `kernel` is [output, channel within its group, dy, dx]."""
    outputs, width, *window = kernel.shape
    margin = (padding, padding)
    patches = sliding_window_view(np.pad(image, ((0, 0), margin, margin)), window, axis=(1, 2))
    patches = patches[:, ::stride, ::stride]
    if width == len(image):
        return np.einsum("cyxuv,kcuv->kyx", patches, kernel)
    groups = len(image) // width
    by_group = np.einsum(
        "gcyxuv,gkcuv->gkyx",
        patches.reshape(groups, width, *patches.shape[1:]),
        kernel.reshape(groups, -1, width, *window),
    )
    return by_group.reshape(outputs, *by_group.shape[2:])


def matvec(outputs: int, inputs: int) -> Case:
    matrix = _layer(outputs, inputs)
    return Case(lambda x: matrix @ x, {"x": (inputs,)})


def matmul(rows: int, inner: int, columns: int) -> Case:
    return Case(lambda x, y: x @ y, {"x": (rows, inner), "y": (inner, columns)})


def convolution(
    channels: int,
    outputs: int,
    height: int,
    width: int,
    stride: int = 1,
    *,
    window: tuple[int, int] = (3, 3),
    padding: int = 1,
    groups: int = 1,
) -> Case:
    kernel = _layer(outputs, channels // groups, *window)
    return Case(lambda x: _convolve(x, kernel, stride, padding), {"x": (channels, height, width)})


def pooled_convolution(channels: int, height: int, width: int, pool: int) -> Case:
    kernel = _layer(channels, channels, 3, 3)
    tiles = (channels, height // pool, pool, width // pool, pool)
    return Case(
        lambda x: (_convolve(x, kernel) ** 2).reshape(tiles).mean(axis=(2, 4)),
        {"x": (channels, height, width)},
    )


def convolutions(channels: int, height: int, width: int) -> Case:
    """Three layers with squares between. The second halves the image and doubles the channels."""
    sizes = [(channels, channels), (2 * channels, channels), (2 * channels, 2 * channels)]
    first, second, third = (_layer(*size, 3, 3) for size in sizes)

    def network(x: Any) -> Any:
        x = _convolve(x, first) ** 2
        x = _convolve(x, second, stride=2) ** 2
        return _convolve(x, third)

    return Case(network, {"x": (channels, height, width)})


def classifier(side: int, maps: int, hidden: int) -> Case:
    """The shape of CryptoNets: a strided convolution and two dense layers, with squares between."""
    kernel = _layer(maps, 1, 5, 5)
    dense, last = _layer(hidden, maps * ((side - 1) // 2) ** 2), _layer(10, hidden)

    def network(x: Any) -> Any:
        features = np.ravel(_convolve(x, kernel, stride=2) ** 2)
        return last @ (dense @ features) ** 2

    return Case(network, {"x": (1, side, side)}, low=0)


def logistic(rows: int | None, features: int, classes: int) -> Case:
    model = np.random.default_rng(0).normal(0, 0.25, (features, classes))
    return Case(lambda x: rs.sigmoid(x @ model), {"x": (rows, features)}, low=0)


def one_row(features: int, classes: int) -> Case:
    case = logistic(None, features, classes)
    case.options["rows"] = 1
    return case


def membership(entries: int, bits: int) -> Case:
    table = np.random.default_rng(0).integers(0, 2, (entries, bits))
    table[entries // 2] = 1  # A random word is almost never in the table, but this one is.
    return _on_bits(lambda x: np.any(np.all(x == table, axis=1)), x=(bits,))


def auction(bidders: int, bits: int) -> Case:
    """Marks the highest bids. Their bits, a power of two in number, run from the highest down."""

    def highest(x: Any) -> Any:
        mine, theirs = x[:, None], x[None]
        beaten, tied = theirs & ~mine, ~(theirs ^ mine)
        for _ in range(bits.bit_length() - 1):
            upper, lower = np.s_[..., 0::2], np.s_[..., 1::2]
            beaten, tied = beaten[upper] ^ (tied[upper] & beaten[lower]), tied[upper] & tied[lower]
        return np.all(~beaten[..., 0], axis=1)

    return _on_bits(highest, x=(bidders, bits))


def aes(blocks: int) -> Case:
    return _on_bits(lambda x, keys: rs.lib.aes.encrypt(x, keys), x=(blocks, 128), keys=(11, 128))


def cumsum(*shape: int, axis: int = 0) -> Case:
    return Case(lambda x: np.cumsum(x, axis), {"x": shape})


def prod(*shape: int, axis: int | None = None) -> Case:
    return Case(lambda x: np.prod(x, axis), {"x": shape})


def symmetrize(side: int) -> Case:
    return Case(lambda x: x + x.T, {"x": (side, side)})


def transpose(rows: int, columns: int) -> Case:
    """Both orders of one array meet, so no choice of layout spares the move."""
    return Case(lambda x: x.T * x.reshape(columns, rows), {"x": (rows, columns)})


def reverse(length: int) -> Case:
    return Case(lambda x: x[::-1] * x, {"x": (length,)})


def shuffle(length: int) -> Case:
    permutation = np.random.default_rng(0).permutation(length)
    return Case(lambda x: x[permutation] * x, {"x": (length,)})


def recurrence(length: int) -> Case:
    def exponential_average(x: Any) -> Any:
        averages = [0.1 * x[0]]
        for i in range(1, length):
            averages.append(0.9 * averages[-1] + 0.1 * x[i])
        return np.stack(averages)

    return Case(exponential_average, {"x": (length,)})


def cubic_loop(length: int) -> Case:
    def cubic(x: Any) -> Any:
        return np.stack([2 * value * value + value * value * value for value in x])

    return Case(cubic, {"x": (length,)}, options={"tolerance": 0.1})


def edge_loop(height: int, width: int) -> Case:
    """The Roberts cross, a pixel at a time, on an image whose rows lie end to end."""
    size = height * width

    def cross(x: Any, at: int) -> Any:
        here, right, below, across = (x[(at + step) % size] for step in (0, 1, width, width + 1))
        return (here - across) ** 2 + (right - below) ** 2

    return Case(lambda x: np.stack([cross(x, at) for at in range(size)]), {"x": (size,)})
