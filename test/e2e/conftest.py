import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent))


@pytest.fixture(params=["ntt", "dgt"])
def transform(request):
    return request.param


@pytest.fixture(params=["bfv", "bgv"])
def scheme(request):
    return request.param


@pytest.fixture
def exact(target, scheme, transform):
    """Options for every way to run an exact circuit."""
    return {"target": target, "scheme": scheme, "transform": transform}
