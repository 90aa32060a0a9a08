import os
from pathlib import Path

import pytest


@pytest.fixture
def data():
    """Finds a folder of public test data, in $RINGSMITH_DATA or ../shared/data, or skips."""
    root = Path(os.environ.get("RINGSMITH_DATA", Path(__file__).parents[2] / "shared" / "data"))

    def find(name):
        if not (root / name).is_dir():
            pytest.skip(f"no {name} data in {root}: set RINGSMITH_DATA")
        return root / name

    return find


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def target(request):
    return request.param
