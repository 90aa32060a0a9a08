"""Times the deep workloads on the card, after checking each against NumPy or onnxruntime.

"From files" is the time to load the saved program and key, and to evaluate once.
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import measure
import numpy as np
import onnxruntime
from measure import ON_CARD, ROOT, duration, timed
from sklearn.datasets import load_breast_cancer

import ringsmith as rs

sys.path.append(str(ROOT / "examples"))
import deep_training
import resnet20


class Deep(NamedTuple):
    circuit: Any
    inputs: dict[str, np.ndarray]
    expected: np.ndarray
    options: dict[str, Any]


def orbit(_: Path) -> Deep:
    x, c = measure.rng.uniform(-1, 1, (2, 32768)) * [[0.3], [0.2]]

    def steps(x: Any, c: Any, repeat: Callable[..., Any]) -> Any:
        return repeat(200, lambda s: s * s + c, x)

    types = {"x": rs.real(-0.3, 0.3, shape=32768), "c": rs.real(-0.2, 0.2, shape=32768)}
    circuit = rs.circuit(**types)(lambda x, c: steps(x, c, rs.repeat))
    expected = steps(x, c, deep_training.python_loop)
    return Deep(circuit, {"x": x, "c": c}, expected, {"tolerance": 1e-3})


def training(_: Path) -> Deep:
    x, y = load_breast_cancer(return_X_y=True)
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    resamples = np.random.default_rng(0).integers(len(x), size=(20, len(x)))
    circuit = rs.circuit(x=rs.real(-13, 13, shape=x.shape), y=rs.real(0, 1, shape=y.shape))(
        lambda x, y: deep_training.descend(x, y, 100, rs.sigmoid, rs.repeat)
    )
    expected = deep_training.descend(
        x, y, 100, lambda z: 1 / (1 + np.exp(-z)), deep_training.python_loop
    )
    samples = [{"x": x[rows], "y": y[rows]} for rows in resamples]
    return Deep(circuit, {"x": x, "y": y}, expected, {"samples": samples, "tolerance": 0.01})


def resnet(data: Path) -> Deep:
    model = data / "models/resnet20.onnx"
    samples, images = (resnet20.load(data / f"cifar10/{own}.npz")[0] for own in ("train", "test"))
    session = onnxruntime.InferenceSession(model)
    (expected,) = session.run(None, {session.get_inputs()[0].name: np.float32(images[:1])})
    circuit = rs.from_onnx(model, image=rs.real(0, 1, shape=(None, 3, 32, 32)))
    options = {"samples": {"image": samples}, "rows": 1, "tolerance": 0.5}
    return Deep(circuit, {"image": images[:1]}, expected, options)


def sort(_: Path) -> Deep:
    x = measure.rng.random(128)
    circuit = rs.circuit(x=rs.real(0, 1, shape=128))(lambda x: np.sort(x))
    return Deep(circuit, {"x": x}, np.sort(x), {"tolerance": 0.01})


def count(_: Path) -> Deep:
    age = measure.rng.integers(0, 121, 100_000)
    circuit = rs.circuit(age=rs.integer(0, 120, shape=100_000))(lambda age: (age > 50).sum())
    return Deep(circuit, {"age": age}, (age > 50).sum(), {})


WORKLOADS = {work.__name__: work for work in (orbit, training, resnet, sort, count)}


def row(name: str, data: Path, target: str) -> list[Any]:
    work = WORKLOADS[name](data)
    program, compiling = timed(
        lambda: work.circuit.compile(**work.options, **ON_CARD, target=target)
    )
    keys, keygen = timed(program.client.keygen)
    request = program.client.encrypt(keys.secret, **work.inputs)
    with tempfile.TemporaryDirectory() as folder:
        program.save(saved := Path(folder, "program"))
        keys.evaluation.save(key := Path(folder, "key"))

        def start() -> tuple[rs.Program, rs.Ciphertext]:
            loaded = rs.load_program(saved)
            return loaded, loaded.evaluate(rs.load(key), request)

        (program, response), loading = timed(start)
    error = np.abs(program.client.decrypt(keys.secret, response) - work.expected).max()
    assert error <= work.options.get("tolerance", 0)
    seconds = program.benchmark(5 if target == "cuda" else 1)["evaluate_seconds"]
    report = program.report()
    sizes = [f"{report[own] / 1e9:.2g} GB" for own in ("key_file_bytes", "peak_bytes")]
    return [
        name,
        duration(seconds),
        report["bootstraps"],
        *sizes,
        *map(duration, (compiling, keygen, loading)),
    ]


def main() -> None:
    parser = measure.parser(__doc__)
    parser.add_argument("data", type=Path, help="holds models/resnet20.onnx and cifar10/*.npz")
    parser.add_argument("--only", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    arguments = parser.parse_args()
    measure.print_table(
        ["Work", "Time", "Bootstraps", "Key file", "Peak", "Compiling", "`keygen`", "From files"],
        (row(name, arguments.data, arguments.target) for name in arguments.only),
    )


if __name__ == "__main__":
    main()
