import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def environment():
    """For a Python process that imports the same package as this one."""
    return os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}


@pytest.fixture(scope="session")
def faulty(environment, tmp_path_factory):
    """That environment, with Faults.cpp preloaded."""
    library = tmp_path_factory.mktemp("faults") / "faults.so"
    source = Path(__file__).with_name("Faults.cpp")
    subprocess.run(["c++", "-shared", "-fPIC", source, "-o", library, "-ldl"], check=True)
    return environment | {"LD_PRELOAD": str(library)}
