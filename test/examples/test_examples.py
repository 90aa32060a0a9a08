"""Runs every example. Each checks its own result against NumPy, and fails if they differ."""

import subprocess
import sys
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[2] / "examples"
EXAMPLES = sorted(
    path.stem for path in FOLDER.glob("*.py") if path.stem not in ("digits", "resnet20")
)


def run(example, *flags):
    command = [sys.executable, FOLDER / f"{example}.py", *flags]
    result = subprocess.run(command, capture_output=True, text=True)
    print(result.stdout)
    assert result.returncode == 0, result.stderr
    assert result.stdout


@pytest.mark.parametrize("example", EXAMPLES)
def test_example(example, target):
    secure = ["--secure"] if (example, target) == ("aes_ctr", "cuda") else []
    run(example, "--target", target, *secure)


@pytest.mark.gpu
@pytest.mark.parametrize("transform", ["ntt", "dgt"])
def test_all_of_mnist(transform, data):
    run(
        "logistic_regression", "--target=cuda", f"--transform={transform}", "--mnist", data("mnist")
    )


@pytest.mark.gpu
def test_layouts_on_mnist(data):
    run("layouts", "--target=cuda", "--images=100", "--mnist", data("mnist"))


@pytest.mark.gpu
def test_resnet20(data):
    paths = data("models") / "resnet20.onnx", data("cifar10")
    run("resnet20", *paths, "--target=cuda", "--images=3", "--simulate=20")
