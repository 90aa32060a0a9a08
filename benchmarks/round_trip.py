"""Times what a user waits for when scoring MNIST with the sigmoid, and how that grows with rows."""

import argparse
import dataclasses
from functools import partial

import measure
import numpy as np
from measure import duration, median_seconds, timed
from workloads import mnist

import ringsmith as rs


def steps(arguments: argparse.Namespace) -> list[tuple[str, str, str]]:
    workload = mnist(arguments.mnist, sigmoid=True)
    program, seconds = timed(partial(workload.compile, target=arguments.target))
    rows = [("compile", duration(seconds), "")]

    def step(name: str, work: partial) -> object:
        result, first = timed(work)
        rows.append((name, duration(first), duration(median_seconds(work, repeats=3))))
        return result

    workload.check(step("run", partial(program.run, **workload.inputs)))
    client = program.client
    keys = step("keygen", partial(client.keygen))
    x = step("encrypt", partial(client.encrypt, keys.public, **workload.inputs))
    y = step("evaluate", partial(program.evaluate, keys.evaluation, x))
    workload.check(step("decrypt", partial(client.decrypt, keys.secret, y)))
    return rows


def growth(arguments: argparse.Namespace, copies: int) -> tuple[str, str, str]:
    single = mnist(arguments.mnist, sigmoid=True)
    images = np.tile(single.inputs["x"], (copies, 1))
    circuit = rs.circuit(x=rs.real(0, 1, shape=images.shape))(lambda x: single.circuit(x))
    workload = dataclasses.replace(single, circuit=circuit, inputs={"x": images})
    program = workload.compile(target=arguments.target)
    peak = program.report()["peak_bytes"]
    return f"{len(images):,}", duration(workload.seconds(program)), f"{peak / 1e9:.1f} GB"


def main() -> None:
    parser = measure.parser(__doc__)
    arguments = parser.parse_args()
    if not arguments.mnist:
        parser.error("--mnist is needed")
    measure.print_table(["Step", "First call", "Later calls"], steps(arguments))
    measure.print_table(["Images", "Evaluation", "Peak"], (growth(arguments, k) for k in (1, 10)))


if __name__ == "__main__":
    main()
