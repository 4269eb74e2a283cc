"""A real scheduler and two workers on loopback give what a local run gives."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from shaftwright.alignment.study.study import run_study
from shaftwright.learning.parallel import CLUSTER_VARIABLE, parallel_map
from shaftwright.mechanics.line import example_line
from tests import driving

distributed = pytest.importorskip("distributed", reason="the cluster extra is not installed")


@pytest.fixture
def workers(tmp_path, monkeypatch):
    port = driving.free_port()
    address = f"tcp://127.0.0.1:{port}"
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}

    def dask(words):
        private = "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0"
        command = [sys.executable, "-m", "dask", *words.split(), *private.split()]
        return subprocess.Popen(command, cwd=tmp_path, env=env)

    processes = [dask(f"scheduler --port {port}")]
    processes += [dask(f"worker {address} --nthreads 1 --no-nanny") for _ in range(2)]
    try:
        with distributed.Client(address, timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
        monkeypatch.setenv(CLUSTER_VARIABLE, address)
        yield processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def trial(seed):
    time.sleep(0.2)
    return np.random.default_rng(seed).normal(), os.getpid()


def test_a_cluster_gives_the_local_result_even_when_a_worker_is_killed(workers, monkeypatch):
    def study():
        outcomes = run_study(example_line("6s60mc"), 4, ["auto"], curve_plants=0).outcomes
        return [dict(outcome) for outcome in outcomes]

    with monkeypatch.context() as without_cluster:
        without_cluster.delenv(CLUSTER_VARIABLE)
        local_study = [pytest.approx(outcome) for outcome in study()]
    assert local_study and study() == local_study

    local = [np.random.default_rng(seed).normal() for seed in range(16)]
    values, pids = zip(*parallel_map(trial, range(16)), strict=True)
    assert list(values) == local and set(pids) == {worker.pid for worker in workers}

    survived = parallel_map(trial, range(16), progress=lambda *_: workers[0].kill())
    assert workers[0].wait(10) != 0 and [value for value, _ in survived] == local
    assert study() == local_study
