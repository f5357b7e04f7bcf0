"""Real processes, which talk on the loopback address only."""

import importlib
import json
import os
import pathlib
import socket
import subprocess
import sys

import jax
import numpy as np
import pytest

import jmx as mx
from jmx import cluster

WORKER = pathlib.Path(__file__).with_name("worker.py")
ENVIRONMENT = os.environ | {
    "JAX_NUM_CPU_DEVICES": "2",
    "JAX_PLATFORMS": "cpu",
    "PYTHONPATH": str(pathlib.Path(mx.__file__).parents[1]),
}
TIMEOUT = 240


def launch(*arguments):
    command = [sys.executable, "-m", "jmx", "launch", "-n", "2", WORKER, *arguments]
    return subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True, timeout=TIMEOUT)


@pytest.fixture(scope="module")
def reports():
    job = launch("train")
    assert job.returncode == 0, job.stderr
    lines = sorted(line for line in job.stdout.splitlines() if line.endswith("}"))
    assert [line[:4] for line in lines] == ["[0] ", "[1] "]
    return [json.loads(line[4:]) for line in lines]


@pytest.fixture
def worker(monkeypatch):
    monkeypatch.syspath_prepend(WORKER.parent)
    return importlib.import_module("worker")


@pytest.mark.slow
def test_two_processes_end_with_the_weights_of_one(reports, worker):
    alone = worker.with_gluon(0, 1, [mx.cpu()], None)
    for report in reports:
        np.testing.assert_allclose(report["gluon"], alone, 1e-5)
        np.testing.assert_allclose(report["mesh"], alone, 1e-5)
        np.testing.assert_allclose(report["module"], worker.with_module(0, 1, None), 1e-5)


@pytest.mark.slow
def test_the_first_worker_initialises_and_all_get_the_sums_whenever_they_read(reports):
    for report in reports:
        assert (report["workers"], report["first"], report["sums"]) == (2, [5, 5], [1, 1, 3, 3, 5, 5])
        assert report["rows"] == [0, 1, 3, 1, 1, 4]
    assert reports[0]["last"] == [2, 2]


@pytest.mark.slow
def test_workers_that_disagree_are_told_the_key(reports):
    for shapes, keys in (report["errors"] for report in reports):
        assert all(part in shapes for part in ("key 7", "(2,)", "(3,)"))
        assert all(part in keys for part in ("key 8", "key 9"))


@pytest.mark.slow
def test_launch_ends_all_workers_when_one_fails():
    job = launch("one_fails")
    assert job.returncode == 1
    assert "[1] KeyError: 'no such batch'" in job.stderr
    assert "worker 1 ended with status 1" in job.stderr


@pytest.mark.slow
def test_launch_passes_sigterm_on_so_that_workers_can_save():
    command = [sys.executable, "-m", "jmx", "launch", "-n", "2", WORKER, "save_when_stopped"]
    with subprocess.Popen(command, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True) as job:
        ready = (line for line in job.stdout if "ready" in line)
        next(ready), next(ready)
        job.terminate()
        assert sorted(job.stdout) == ["[0] saved\n", "[1] saved\n"]
    assert job.returncode == 143


@pytest.mark.slow
@pytest.mark.parametrize(
    ("how", "message"), [("killed", "another worker has ended"), ("early", "1 has finished")]
)
def test_with_mxnets_variables_a_worker_whose_peer_is_gone_ends_with_an_error(how, message):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        job = {"DMLC_PS_ROOT_URI": "127.0.0.1", "DMLC_PS_ROOT_PORT": str(probe.getsockname()[1])}
    job |= ENVIRONMENT | {"DMLC_NUM_WORKER": "2", "DMLC_ROLE": "worker"}
    command = [sys.executable, WORKER, "one_leaves", how]
    workers = [
        subprocess.Popen(command, env=job | {"DMLC_TASK_ID": rank}, stderr=subprocess.PIPE, text=True)
        for rank in "01"
    ]
    try:
        errors = [each.communicate(timeout=TIMEOUT)[1] for each in workers]
    finally:
        for each in workers:
            each.kill()
    assert workers[0].returncode == 1
    assert message in errors[0]


def test_a_server_process_has_nothing_to_do(monkeypatch):
    monkeypatch.setenv("DMLC_ROLE", "server")
    with pytest.raises(SystemExit, match="0"):
        cluster.exit_if_server()


@pytest.fixture
def attempts(monkeypatch):
    """Stands in for JAX's way of joining, which then fails as it does once a device is in use."""
    made = []

    def initialize(**settings):
        made.append(settings)
        raise RuntimeError("too late")

    monkeypatch.setattr(jax.distributed, "initialize", initialize)
    for name in ("SLURM_STEP_NUM_TASKS", "OMPI_COMM_WORLD_SIZE", "TPU_WORKER_HOSTNAMES"):
        monkeypatch.delenv(name, raising=False)
    return made


def test_alone_a_distributed_store_warns_and_is_one_worker(attempts):
    with pytest.warns(UserWarning, match="no other workers"):
        store = mx.kv.create("dist_sync")
    out = mx.nd.ones(1)
    store.init(0, out)
    store.pushpull(0, [out, out])
    assert (store.rank, store.num_workers, out.asscalar(), attempts) == (0, 1, 2, [])


def test_under_a_scheduler_jax_is_left_to_find_the_cluster(attempts, monkeypatch):
    monkeypatch.setenv("SLURM_STEP_NUM_TASKS", "4")
    with pytest.raises(mx.MXNetError, match=r"too late.*before any array"):
        mx.kv.create("dist_sync")
    assert ["coordinator_address" in settings for settings in attempts] == [False]


def test_a_worker_without_a_rank_is_told_which_variable_to_set(attempts, monkeypatch):
    for name, value in {"NUM_WORKER": "2", "PS_ROOT_URI": "127.0.0.1", "PS_ROOT_PORT": "1"}.items():
        monkeypatch.setenv(f"DMLC_{name}", value)
    with pytest.raises(mx.MXNetError, match="DMLC_WORKER_ID"):
        mx.kv.create("dist_sync")
