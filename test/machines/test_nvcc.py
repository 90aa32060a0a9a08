"""Which toolkits the build takes. `scripts/setup` takes PyPI's where `Nvcc.cmake` fails."""

import os
import subprocess
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]


def cmake_with_nvcc(release: str, folder: Path, *arguments: str | Path) -> tuple[int, str]:
    """Runs CMake with an nvcc that only tells its release. Returns the status and the errors."""
    nvcc = folder / "bin" / "nvcc"
    nvcc.parent.mkdir()
    nvcc.write_text(f"#!/bin/sh\necho 'Cuda compilation tools, release {release}, V{release}.0'\n")
    nvcc.chmod(0o755)
    environment = os.environ | {"CUDA_HOME": str(folder)}
    done = subprocess.run(["cmake", *arguments], env=environment, capture_output=True, text=True)
    return done.returncode, " ".join(done.stderr.split())


@pytest.mark.parametrize(
    ("release", "status"), [("11.8", 1), ("12.3", 1), ("12.4", 0), ("12.10", 0), ("13.0", 0)]
)
def test_the_least_toolkit(tmp_path: Path, release: str, status: int) -> None:
    assert cmake_with_nvcc(release, tmp_path, "-P", CHECKOUT / "cmake" / "Nvcc.cmake")[0] == status


def test_an_older_one_is_refused_with_a_remedy(tmp_path: Path) -> None:
    status, errors = cmake_with_nvcc("12.0", tmp_path, "-S", CHECKOUT, "-B", tmp_path / "build")
    assert status != 0
    assert f"needs CUDA 12.4 or later, but {tmp_path}/bin/nvcc is 'release 12.0'" in errors
    assert "Set CUDA_HOME" in errors and "-DRINGSMITH_CUDA=OFF" in errors
