"""Runs the .mlir tests of the dialects and passes: lit test --param bin=build/bin."""

import os
from pathlib import Path

import lit.formats

config = globals()["config"]
params = globals()["lit_config"].params
tools = Path(params.get("bin", "build/bin")).resolve()

config.name = "ringsmith"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir"]
config.test_source_root = str(Path(__file__).parent)
config.test_exec_root = str(tools.parent / "lit")
config.environment["PATH"] = os.pathsep.join(
    [str(tools), params.get("llvm", "/usr/lib/llvm-22/bin"), os.environ["PATH"]]
)
