"""ResNet-20 on encrypted CIFAR-10 images, straight from the model's ONNX file.

The model's input is (batch, 3, 32, 32) in [0, 1]. The folder holds train.npz, which calibrates the
ranges, and test.npz. Each has `images`, as uint8, and `labels`. onnxruntime is the reference.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import onnxruntime

import ringsmith as rs

TOLERANCE = 0.5
LEAST_AGREEMENT = 0.995
# `simulate` holds every layer of a batch at once.
BATCH = 20


def load(path: Path) -> tuple[np.ndarray, np.ndarray]:
    with np.load(path) as arrays:
        return arrays["images"] / 255, arrays["labels"]


def checkerboard() -> np.ndarray:
    """No photograph has such edges, so it leaves the calibrated ranges."""
    return np.broadcast_to(np.indices((32, 32)).sum(axis=0) % 2.0, (1, 3, 32, 32))


def check_simulated(program, images, labels, expected) -> None:
    """An image that leaves the calibrated ranges counts as a label that differs."""

    def simulated(batch: np.ndarray) -> list[int]:
        try:
            return program.simulate(image=batch).argmax(axis=1).tolist()
        except rs.AssumptionError:
            return [-1] if len(batch) == 1 else [simulated(one[None])[0] for one in batch]

    batches = (images[first : first + BATCH] for first in range(0, len(images), BATCH))
    found = np.concatenate([simulated(batch) for batch in batches])
    agreement = np.mean(found == expected.argmax(axis=1))
    print(
        f"simulated {len(images)} images: {agreement:.1%} of the labels are onnxruntime's, "
        f"{np.mean(found == labels):.1%} are right, and {np.sum(found < 0)} were refused"
    )
    assert agreement >= LEAST_AGREEMENT


def check_encrypted(program, images, reference) -> None:
    client = program.client
    keys = client.keygen()

    def logits(image: np.ndarray) -> tuple[np.ndarray, float]:
        request = client.encrypt(keys.secret, image=image)
        start = time.perf_counter()
        response = program.evaluate(keys.evaluation, request)
        seconds = time.perf_counter() - start
        return client.decrypt(keys.secret, response), seconds

    found, seconds = zip(*(logits(image[None]) for image in images), strict=True)
    error = np.abs(np.concatenate(found) - reference(images)).max()
    print(f"encrypted {len(images)} images: {np.median(seconds):.3f} s each, error {error:.3f}")
    assert error <= TOLERANCE

    try:
        error = np.abs(logits(checkerboard())[0] - reference(checkerboard())).max()
    except rs.DecryptionError as refusal:
        print(f"the checkerboard is refused: {refusal}")
    else:
        print(f"the checkerboard's logits have the error {error:.3f}")
        assert error <= TOLERANCE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("model", type=Path, help="resnet20.onnx")
    add("data", type=Path, help="the folder of train.npz and test.npz")
    add("--target", default="auto", choices=["auto", "cpu", "cuda"])
    add("--images", type=int, default=100, help="test images to encrypt (100)")
    add("--simulate", type=int, default=1000, help="test images to simulate (1000)")
    add("--time-guard", action="store_true", help="also compile without the guard, and time both")
    arguments = parser.parse_args()
    samples, _ = load(arguments.data / "train.npz")
    images, labels = load(arguments.data / "test.npz")
    session = onnxruntime.InferenceSession(arguments.model)

    def reference(batch: np.ndarray) -> np.ndarray:
        return session.run(None, {session.get_inputs()[0].name: batch.astype(np.float32)})[0]

    circuit = rs.from_onnx(arguments.model, image=rs.real(0, 1, shape=(None, 3, 32, 32)))

    def compiled(guard: bool) -> rs.Program:
        start = time.perf_counter()
        program = circuit.compile(
            samples={"image": samples},
            rows=1,
            tolerance=TOLERANCE,
            target=arguments.target,
            guard=guard,
        )
        report = program.report()
        print(
            f"compiled in {time.perf_counter() - start:.0f} s: {report['security']} bits of "
            f"security, depth {report['depth']}, {report['bootstraps']} bootstraps, "
            f"{report['key_file_bytes'] / 2**30:.1f} GiB of keys, guard {report['guard']}",
            flush=True,
        )
        return program

    program = compiled(guard=True)
    if arguments.images:
        check_encrypted(program, images[: arguments.images], reference)
    if count := arguments.simulate:
        check_simulated(program, images[:count], labels[:count], reference(images[:count]))
    if arguments.time_guard:
        guarded = program.benchmark()["evaluate_seconds"]
        del program  # It holds the card's memory.
        unguarded = compiled(guard=False).benchmark()["evaluate_seconds"]
        print(
            f"{guarded:.3f} s with the guard and {unguarded:.3f} s without, "
            f"so it takes {1 - unguarded / guarded:.1%} of the time"
        )


if __name__ == "__main__":
    main()
