"""What `ringsmith doctor` says of the GPU."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import ringsmith as rs
from ringsmith._executable import host_compiler
from ringsmith._runtime import NATIVE

UNUSABLE = "none that can be used; programs run on the CPU"


def doctor(**environment: str) -> str:
    package = Path(rs.__file__).parents[1]
    command = [sys.executable, "-m", "ringsmith", "doctor"]
    environment = (
        os.environ | {"PYTHONPATH": os.pathsep.join([str(package), *sys.path])} | environment
    )
    return subprocess.check_output(command, env=environment, text=True)


@pytest.mark.parametrize(
    ("version", "detail"), [(11040, "(the driver is for CUDA 11.4)"), (0, "(no driver was found)")]
)
def test_an_old_driver_is_told_from_none(tmp_path: Path, version: int, detail: str) -> None:
    # CUDA asks a driver for its version first, and asks an old one nothing else.
    driver = f'extern "C" int cuDriverGetVersion(int *out) {{ *out = {version}; return 0; }}'
    build = [*host_compiler(), "-shared", "-fPIC", "-xc++", "-", "-o", "libcuda.so.1"]
    subprocess.run(build, cwd=tmp_path, input=driver, text=True, check=True)

    report = doctor(LD_LIBRARY_PATH=f"{tmp_path}:{os.environ.get('LD_LIBRARY_PATH', tmp_path)}")
    assert UNUSABLE in report
    if b"libcuda.so.1" in (NATIVE / "lib" / "libringsmith.so").read_bytes():
        assert f"CUDA driver version is insufficient for CUDA runtime version {detail}" in report
    else:
        assert "this build of Ringsmith has no CUDA back end" in report


@pytest.mark.gpu
def test_it_names_the_card() -> None:
    assert re.search(r"GPU +an encrypted product is right on card 0, \w", doctor())


@pytest.mark.gpu
def test_a_hidden_card_is_told_from_an_old_driver() -> None:
    report = doctor(CUDA_VISIBLE_DEVICES="")
    assert UNUSABLE in report
    assert "no CUDA-capable device is detected (the driver is for CUDA " in report
