import pytest
from random_circuits import check, generate


@pytest.mark.parametrize("seed", range(60))
def test_random_circuit(target, seed):
    case = generate(seed)
    outcome = check(case, target)
    assert outcome.verdict in ("right", "refused"), f"{outcome}\n{case.source()}"
