"""Counts rotations and ciphertext products on the kernels of other compilers' benchmarks.

Each kernel is compiled from whole arrays, and again from loops over scalars. docs/performance.md
says where the peers' counts come from.
"""

import argparse
import operator
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from measure import Workload, print_table, rng

import ringsmith as rs

# HEIR's and Porcupine's integer kernels run under BGV or BFV.
MODULUS = 65537

BOX = np.ones((3, 3), int)
GAUSSIAN = np.outer([1, 2, 1], [1, 2, 1])
GRADIENT = np.outer([1, 2, 1], [-1, 0, 1])
HEIRS_GRADIENT = np.array([[1, -1, 2], [-2, 1, -1], [0, 0, 0]])


class Arrays:
    """The steps of a kernel, on whole arrays."""

    @staticmethod
    def pixels(formula: Callable[..., Any], *images: Any) -> Any:
        """`formula` takes, for each image, a function from (dy, dx) to the pixel that far away.

        As in the peers' kernels, an image is square, its rows lie end to end, and it wraps around.
        """
        side = round(len(images[0]) ** 0.5)

        def near(image: Any, dy: int, dx: int) -> Any:
            return np.roll(image, -(dy * side + dx))

        return formula(*(partial(near, image) for image in images))

    @staticmethod
    def total(term: Callable[[Any, Any], Any], x: Any, y: Any) -> Any:
        return term(x, y).sum()

    @staticmethod
    def matmul(a: Any, b: Any) -> Any:
        return a @ b


class Loops:
    """The same steps, a scalar at a time."""

    @staticmethod
    def pixels(formula: Callable[..., Any], *images: Any) -> Any:
        size = len(images[0])
        side = round(size**0.5)

        def near(image: list[Any], at: int, dy: int, dx: int) -> Any:
            return image[(at + dy * side + dx) % size]

        scalars = [list(image) for image in images]
        return np.stack([formula(*(partial(near, x, at) for x in scalars)) for at in range(size)])

    @staticmethod
    def total(term: Callable[[Any, Any], Any], x: Any, y: Any) -> Any:
        return sum(map(term, x, y))

    @staticmethod
    def matmul(a: Any, b: Any) -> Any:
        if b.ndim == 1:
            return np.stack([Loops.total(operator.mul, row, b) for row in a])
        return np.stack([Loops.matmul(b.T, row) for row in a])


Style = type[Arrays] | type[Loops]


def weighted(weights: np.ndarray, near: Callable[[int, int], Any]) -> Any:
    return sum(int(w) * near(dy - 1, dx - 1) for (dy, dx), w in np.ndenumerate(weights) if w)


def filtered(weights: np.ndarray, style: Style, x: Any) -> Any:
    return style.pixels(partial(weighted, weights), x)


def roberts_cross(style: Style, x: Any) -> Any:
    return style.pixels(lambda p: (p(-1, -1) - p(0, 0)) ** 2 + (p(-1, 0) - p(0, -1)) ** 2, x)


def sobel(style: Style, x: Any) -> Any:
    def magnitude(near: Any) -> Any:
        """A cubic stands for the square root."""
        s = weighted(GRADIENT, near) ** 2 + weighted(GRADIENT.T, near) ** 2
        square = s * s
        return 2.214 * s - 1.098 * square + 0.173 * (square * s)

    return style.pixels(magnitude, x)


def harris(style: Style, x: Any) -> Any:
    def response(*moments: Any) -> Any:
        xx, yy, xy = (weighted(BOX, near) for near in moments)
        return xx * yy - xy * xy - 0.04 * (xx + yy) ** 2

    dx, dy = filtered(GRADIENT, style, x), filtered(GRADIENT.T, style, x)
    pairs = (dx, dx), (dy, dy), (dx, dy)
    moments = (style.pixels(lambda p, q: p(0, 0) * q(0, 0), *pair) for pair in pairs)
    return style.pixels(response, *moments)


def dot(style: Style, x: Any, y: Any) -> Any:
    return style.total(operator.mul, x, y)


def distance(style: Style, x: Any, y: Any) -> Any:
    """The squared L2 distance, which on zeros and ones is Hamming's."""
    return style.total(lambda a, b: (a - b) ** 2, x, y)


def matvec(matrix: np.ndarray, style: Style, x: Any) -> Any:
    return style.matmul(matrix, x)


def matmul(style: Style, x: Any, y: Any) -> Any:
    return style.matmul(x, y)


class Kernel(NamedTuple):
    name: str
    function: Callable[..., Any]
    shapes: list[Any]
    exact: bool
    peers: dict[str, str]
    """Rotations and products; a dash where the source does not say."""

    def workload(self, style: Style) -> Workload:
        declare = partial(rs.modular, MODULUS) if self.exact else partial(rs.real, 0, 1)
        draw = partial(rng.integers, 0, MODULUS) if self.exact else rng.random
        shapes = dict(zip("xy", self.shapes, strict=False))
        circuit = rs.circuit(**{name: declare(shape=shape) for name, shape in shapes.items()})
        return Workload(
            circuit(lambda **inputs: self.function(style, *inputs.values())),
            {name: draw(shape) for name, shape in shapes.items()},
        )


def kernels() -> Iterator[Kernel]:
    small, large = [16 * 16], [64 * 64]
    for name, weights, shapes, peers in [
        ("Box blur 3 × 3, 16 × 16", BOX, small, {"HEIR": "7, 0"}),
        ("Box blur 2 × 2, 64 × 64", BOX[:2, :2], large, {"Porcupine": "2, 0"}),
        ("Gaussian blur 3 × 3, 64 × 64", GAUSSIAN, large, {}),
        ("Gx of HEIR's six weights, 16 × 16", HEIRS_GRADIENT, small, {"HEIR": "6, 0"}),
        ("Gx, 64 × 64", GRADIENT, large, {"Porcupine": "4, 0"}),
    ]:
        yield Kernel(name, partial(filtered, weights), shapes, True, peers)
    yield Kernel("Roberts cross, 16 × 16", roberts_cross, small, True, {"HEIR": "3, 2"})
    yield Kernel("Roberts cross, 64 × 64", roberts_cross, large, True, {"Porcupine": "3, 2"})
    yield Kernel("Sobel, 64 × 64", sobel, large, False, {"EVA": "8, 4"})
    yield Kernel("Harris, 64 × 64", harris, large, False, {"EVA": "32, 6"})
    yield Kernel("Dot product, 8", dot, [8, 8], True, {"HEIR": "3, –", "Porcupine": "3, 1"})
    both = {"HEIR": "2, 1", "Porcupine": "2, 1"}
    yield Kernel("Hamming or L2 distance, 4", distance, [4, 4], True, both)
    yield Kernel("Hamming or L2 distance, 1,024", distance, [1024, 1024], True, {"HEIR": "10, 1"})
    plain = partial(matvec, rng.integers(1, MODULUS, (16, 16)))
    yield Kernel("Plain 16 × 16 times a vector", plain, [16], True, {"HEIR": "6, 0"})
    yield Kernel("Secret 16 × 17 times 17 × 19", matmul, [(16, 17), (17, 19)], False, {})


def products(program: rs.Program) -> int | str:
    """Of two ciphertexts. The report counts relinearizations, which products may share."""
    count, batch = 0, 1
    for line in program.ir("rlwe").splitlines():
        if polynomial := re.search(r"rlwe\.polynomial .* -> !rlwe\.ct<(\d+)", line):
            batch = int(polynomial[1])
        elif "rs.yield" in line:
            batch = 1
        elif terms := re.search(r"rlwe\.dot .* rows = array<i32: (.*?)>.* -> .*degree = 2", line):
            if "..." in terms[1]:
                return "too many to list"
            count += batch * len(terms[1].split(","))
    return count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", type=re.compile, default="", help="a pattern of kernels' names")
    parser.add_argument("--target", default="auto", choices=["auto", "cpu", "cuda"])
    arguments = parser.parse_args()
    peers = ["HEIR", "Porcupine", "EVA"]

    def ours(workload: Workload) -> str:
        program = workload.compile(target=arguments.target)
        workload.check(program.run(**workload.inputs))
        return f"{program.report()['rotations']}, {products(program)}"

    def cells(kernel: Kernel) -> list[str]:
        counts = [ours(kernel.workload(style)) for style in (Arrays, Loops)]
        return [kernel.name, *counts, *(kernel.peers.get(peer, "") for peer in peers)]

    print("Each cell has rotations, and then products of two ciphertexts.")
    chosen = (kernel for kernel in kernels() if arguments.only.search(kernel.name))
    print_table(["Kernel", "Ours, arrays", "Ours, loops", *peers], map(cells, chosen))


if __name__ == "__main__":
    main()
