"""Times what a user waits for when scoring MNIST with the sigmoid, and how that grows with rows."""

import argparse
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import measure
import numpy as np
from measure import Workload, duration, median_seconds, timed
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
    for kind, key in ("public", keys.public), ("secret", keys.secret):
        x = step(f"encrypt, {kind} key", partial(client.encrypt, key, **workload.inputs))
        y = step("evaluate", partial(program.evaluate, keys.evaluation, x))
        workload.check(client.decrypt(keys.secret, y))
    step("decrypt", partial(client.decrypt, keys.secret, y))

    with tempfile.TemporaryDirectory() as folder:
        executable, key, request, response = (Path(folder, name) for name in "pkxy")
        program.save(executable)
        keys.evaluation.save(key)
        x.save(request)
        command = [executable, "--key", key, request, "-o", response]
        step("the executable", partial(subprocess.run, command, check=True))
        workload.check(client.decrypt(keys.secret, rs.load(response)))
    return rows


def bytes_on_card() -> int:
    query = ["nvidia-smi", "--id=0", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return int(subprocess.check_output(query)) * 2**20


def evaluation(workload: Workload, program: rs.Program) -> list[str]:
    """The time, and the bytes that were planned and that the program then holds on the card."""
    report = program.report()
    on_card = report["target"] == "cuda"
    before = bytes_on_card() if on_card else 0
    seconds = workload.seconds(program)
    held = f"{(bytes_on_card() - before) / 1e9:.2f} GB" if on_card else ""
    return [duration(seconds), f"{report['peak_bytes'] / 1e9:.2f} GB", held]


def growth(arguments: argparse.Namespace, copies: int) -> list[str]:
    single = mnist(arguments.mnist, sigmoid=True)
    images = np.tile(single.inputs["x"], (copies, 1))
    circuit = rs.circuit(x=rs.real(0, 1, shape=images.shape))(lambda x: single.circuit(x))
    workload = Workload(circuit, {"x": images})
    return [f"{len(images):,}", *evaluation(workload, workload.compile(target=arguments.target))]


def main() -> None:
    parser = measure.parser(__doc__)
    arguments = parser.parse_args()
    if not arguments.mnist:
        parser.error("--mnist is needed")
    measure.print_table(["Step", "First call", "Later calls"], steps(arguments))
    measure.print_table(
        ["Images", "Evaluation", "`peak_bytes`", "Held on the card"],
        (growth(arguments, k) for k in (1, 10)),
    )


if __name__ == "__main__":
    main()
