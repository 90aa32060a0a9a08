"""Repeats the experiments of three papers on Ringsmith's kernels, and checks every result.

SPOG: Alves, Ortiz and Aranha, "Faster Homomorphic Encryption over GPGPUs via hierarchical DGT".
AOA: the same authors' comparison of the DGT and the NTT within CKKS.
Ranchal: Ranchal Pedrosa's comparison of polynomial products and of modular reductions.
"""

import argparse
import itertools
import operator
from collections.abc import Iterator
from functools import partial

import measure
import numpy as np
from measure import ON_CARD, Workload, duration, median_seconds, print_table
from workloads import mnist, pairwise, pinned, product, unary

KINDS = "dgt", "ntt"


def versus(dgt: float, ntt: float) -> str:
    """The NTT's time, and the DGT's over it."""
    return f"{duration(ntt)} ({dgt / ntt:.2f})"


def both(workload: Workload, target: str) -> str:
    programs = (workload.compile(target=target, transform=kind, **ON_CARD) for kind in KINDS)
    return versus(*map(workload.seconds, programs))


def spog_primitives(arguments: argparse.Namespace) -> None:
    """SPOG's Table 1: BFV on the DGT, t = 256. Encryption and decryption are whole calls."""

    def row(log_n: int, log_q: int) -> list[object]:
        options = pinned("bfv", log_n, log_q, 60) | {"transform": "dgt", "target": arguments.target}
        total, multiply = (pairwise(each, options, 256) for each in (operator.add, operator.mul))
        program = multiply.compile(**ON_CARD)
        client = program.client
        keys = client.keygen()
        result = program.evaluate(keys.evaluation, client.encrypt(keys.public, **multiply.inputs))
        times = [
            median_seconds(partial(client.encrypt, keys.public, x=multiply.inputs["x"])),
            median_seconds(partial(client.decrypt, keys.secret, result)),
            total.seconds(total.compile(**ON_CARD)),
            multiply.seconds(program),
        ]
        return [log_n, log_q, *map(duration, times)]

    sets = [(12, 60), (13, 120), (14, 360), (15, 600)]
    print_table(
        ["log N", "log Q", "Encrypt", "Decrypt", "Add", "Multiply"], itertools.starmap(row, sets)
    )


def variants(arguments: argparse.Namespace) -> None:
    """SPOG's Table 2 and Ranchal's comparisons: designs of the transform, on 12 rows."""
    seconds = measure.native_seconds(arguments.bin / "benchmark-variants")
    names = {
        "dgt": "Hierarchical DGT",
        "dgt-stages": "DGT, a kernel a stage",
        "dgt-block": "DGT, a single block",
        "ntt": "Hierarchical NTT",
        "cooley-tukey": "Cooley-Tukey, a kernel a stage",
        "pease": "Pease, a kernel a stage",
    }
    sizes = range(11, 17)
    print_table(
        ["log N", *sizes],
        (
            [name, *(duration(seconds.get(f"{key}:{n}")) for n in sizes)]
            for key, name in names.items()
        ),
    )
    reductions = {"barrett": "Barrett", "fermat": "Pseudo-Fermat", "shoup": "Shoup"}
    rates = (f"{2**30 / seconds[f'{key}:30'] / 1e12:.2f}" for key in reductions)
    print_table(["Reduction", *reductions.values()], [["10^12 butterflies a second", *rates]])


def kernel_table(
    arguments: argparse.Namespace, header: list[object], rows: dict[str, list[str]]
) -> None:
    """Each case has {} in place of its transform."""
    cases = [case.format(kind) for row in rows.values() for case in row for kind in KINDS]
    seconds = measure.native_seconds(arguments.bin / "benchmark-kernels", arguments.target, *cases)
    print_table(
        header,
        (
            [name, *(versus(*(seconds[case.format(kind)] for kind in KINDS)) for case in row)]
            for name, row in rows.items()
        ),
    )


def aoa_kernels(arguments: argparse.Namespace) -> None:
    """AOA's Tables 1 and 3: transforms by their number of rows, and the parts of a product."""
    counts = [1, 5, 10, 20, 30, 40, 50]
    rows = {f"N = 2^{n}": [f"forward:{{}}:{n}:{count}" for count in counts] for n in (12, 13)}
    kernel_table(arguments, ["Rows", *counts], rows)
    parts = {
        "Tensor product": "dot:{}:16:141:1",
        "ModUp": "convert:{}:16:4:12:48",
        "Its transforms": "forward:{}:16:193",
        "Key product": "dot:{}:16:120:4",
        "ModDown": "convert:{}:16:2:14:46",
    }
    kernel_table(arguments, ["", *parts], {"N = 2^16": list(parts.values())})


def aoa_operations(arguments: argparse.Namespace) -> None:
    """AOA's Tables 2, 4 and 5: CKKS's sum, product and sum of all slots."""

    def row(log_n: int) -> list[object]:
        workloads = [
            pairwise(operator.add, pinned("ckks", log_n, 323, None)),
            product("ckks", log_n, 323, None),
            *(unary(np.sum, log_n, log_q, None) for log_q in (323, 167)),
        ]
        return [log_n, *(both(workload, arguments.target) for workload in workloads)]

    header = ["log N", "Add", "Multiply", "Sum of slots", "The same, log Q = 167"]
    print_table(header, map(row, range(12, 17)))


def aoa_regression(arguments: argparse.Namespace) -> None:
    """AOA's Tables 6 and 7: one image in the direct layout, and 10,000 in the transposed."""
    if not arguments.mnist:
        print("This needs --mnist.")
        return

    def cells(sigmoid: bool) -> Iterator[str]:
        yield "Sigmoid" if sigmoid else "Logits"
        for (layout, count), secret in itertools.product(
            [("direct", 1), ("transposed", 10_000)], [True, False]
        ):
            options = {"encrypt_model": secret, "sigmoid": sigmoid, "layout": layout}
            yield both(mnist(arguments.mnist, count, **options), arguments.target)

    header = [
        "",
        "Direct, encrypted",
        "Direct, plain",
        "Transposed, encrypted",
        "Transposed, plain",
    ]
    print_table(header, (list(cells(sigmoid)) for sigmoid in (False, True)))


def main() -> None:
    every = spog_primitives, variants, aoa_kernels, aoa_operations, aoa_regression
    experiments = {each.__name__: each for each in every}
    parser = measure.parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=experiments, default=experiments)
    arguments = parser.parse_args()
    print("A time with a ratio is the NTT's, and the DGT's over it.")
    for name in arguments.only:
        print(f"\n{experiments[name].__doc__}")
        experiments[name](arguments)


if __name__ == "__main__":
    main()
