"""The hospitals' program on a million rows, alone and on a cluster, in flat memory."""

import os
import re
import runpy
import subprocess
from pathlib import Path

import numpy as np
import pytest

import ringsmith as rs
from ringsmith._streaming import encrypt_file

distributed = pytest.importorskip("distributed")

EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "hospitals.py"))
COUNTS = {"small": 40_000, "medium": 260_001, "large": 699_999}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hospitals")
    program = EXAMPLE["study"].compile(tolerance={"mean": 1e-5, "variance": 1e-5}, target="cpu")
    program.save(folder / "study")
    keys = program.client.keygen()
    keys.evaluation.save(folder / "key")
    tables = {name: EXAMPLE["patients"](count, count) for name, count in COUNTS.items()}
    for name, table in tables.items():
        encrypt_file(program.client, keys.secret, [table], folder / name)
    x, y = (np.concatenate([table[name] for table in tables.values()]) for name in "xy")

    def check(result):
        totals = program.client.decrypt(keys.secret, result)
        design = np.column_stack([np.ones_like(y), x])
        assert abs(totals["mean"] - y.mean()) <= 1e-5
        assert abs(totals["variance"] - y.var(ddof=1)) <= 1e-5
        np.testing.assert_allclose(totals["xx"], design.T @ design, rtol=0, atol=1e-3)
        np.testing.assert_allclose(totals["xy"], y @ design, rtol=0, atol=1e-3)

    yield program, keys, folder, check
    for name in COUNTS:
        (folder / name).unlink()


def peak_bytes(process):
    """Unlike `ru_maxrss`, this does not start from that of the parent."""
    status = Path(f"/proc/{process}/status").read_text()
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)|$", status)[1] or 0)


def test_alone(study):
    _, _, folder, check = study

    def evaluate(*names):
        peak = 0
        with subprocess.Popen(["./study", "--key", "key", *names, "-o", "out"], cwd=folder) as run:
            while run.returncode is None:
                peak = max(peak, peak_bytes(run.pid))
                try:
                    run.wait(0.02)
                except subprocess.TimeoutExpired:
                    continue
        assert run.returncode == 0
        return peak

    few, all_rows = evaluate("small"), evaluate(*COUNTS)
    print(f"peaks of {few / 1e6:.0f} MB and {all_rows / 1e6:.0f} MB")
    assert all_rows - few < (folder / "large").stat().st_size / 4
    check(rs.load(folder / "out"))


def test_on_a_cluster_that_loses_a_worker(study, killer):
    program, keys, folder, check = study
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, **options) as workers,
        distributed.Client(workers) as cluster,
    ):
        cluster.register_plugin(killer(folder / "killed", after=4))
        paths = [folder / name for name in COUNTS]
        result = rs.cluster.evaluate(cluster, program, keys.evaluation, *paths)
        peaks = map(peak_bytes, cluster.run(os.getpid).values())
        print("workers' peaks in MB:", [peak // 10**6 for peak in peaks])
    assert (folder / "killed").exists()
    check(result)
