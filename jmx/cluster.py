"""Joining the other workers of a job, through `jax.distributed`. It must precede any use of a device."""

from __future__ import annotations

import atexit
import hashlib
import json
import os
import signal
import sys
import threading
from typing import Any, NoReturn

import jax
import numpy as np

from jmx.base import MXNetError

#: A worker that is silent for this long counts as dead, and the others end.
HEARTBEAT_SECONDS = 30
LOOPBACK = "127.0.0.1"

# One worker may go on alone for long after the others have finished, say to evaluate.
_PATIENCE_AT_EXIT_SECONDS = 7 * 24 * 3600
# Inherited by a worker's own child processes, which are no workers.
JOINED = "JMX_JOINED"
_SIZE_VARIABLES = ("SLURM_STEP_NUM_TASKS", "OMPI_COMM_WORLD_SIZE")


def exit_if_server() -> None:
    """MXNet's launchers also start a scheduler and servers, which end at the import. Here they have no work."""
    if (role := os.environ.get("DMLC_ROLE")) in ("scheduler", "server"):
        print(f"jmx needs no {role}: the workers sum their gradients among themselves", file=sys.stderr)
        sys.exit(0)


def _setting(*names: str) -> str:
    for name in names:
        if os.environ.get(name):
            return os.environ[name]
    raise MXNetError(f"DMLC_NUM_WORKER is set, so each worker also needs {' or '.join(names)}")


def join_if_launched() -> None:
    """Join the job that `jmx launch` or MXNet's `DMLC_*` variables describe, if there is one."""
    if "DMLC_NUM_WORKER" not in os.environ or JOINED in os.environ:
        return
    host, port = _setting("DMLC_PS_ROOT_URI"), _setting("DMLC_PS_ROOT_PORT")
    count, rank = _setting("DMLC_NUM_WORKER"), _setting("DMLC_WORKER_ID", "DMLC_TASK_ID")
    if not (count.isdecimal() and rank.isdecimal() and int(rank) < int(count)):
        raise MXNetError(f"there is no worker {rank!r} among DMLC_NUM_WORKER={count!r}; they count from 0")
    local = host in (LOOPBACK, "localhost")
    address = f"{LOOPBACK if local else host}:{port}"
    _join(
        local,
        coordinator_address=address,
        coordinator_bind_address=address if local else None,
        num_processes=int(count),
        process_id=int(rank),
        cluster_detection_method="deactivate",
    )


def join() -> None:
    """Join the job that started this process: one that `join_if_launched` knows, Slurm, Open MPI or a TPU pod."""
    join_if_launched()
    scheduled = any(os.environ.get(name, "1") != "1" for name in _SIZE_VARIABLES)
    if JOINED not in os.environ and (scheduled or "," in os.environ.get("TPU_WORKER_HOSTNAMES", "")):
        _join(False)


def _join(local: bool, **settings: Any) -> None:
    if jax.distributed.is_initialized():
        return
    on_terminate = signal.getsignal(signal.SIGTERM)
    try:
        jax.distributed.initialize(
            heartbeat_timeout_seconds=HEARTBEAT_SECONDS,
            shutdown_timeout_seconds=_PATIENCE_AT_EXIT_SECONDS,
            **settings,
        )
    except (RuntimeError, ValueError) as error:
        raise MXNetError(
            f"cannot join the other workers: {error} (create the KVStore before any array, "
            "or start the script with `jmx launch`)"
        ) from None
    os.environ[JOINED] = "1"
    # JAX has taken SIGTERM over, and would ignore it.
    if on_terminate is not None and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, on_terminate)
    if local:
        _keep_collectives_on_loopback()
    atexit.register(leave_if_failed)
    gather("joined")  # The first collective connects, and waits only briefly for the others.


def _keep_collectives_on_loopback() -> None:
    """JAX would listen on the address of the host's name, and has no public setting for another."""
    from jax._src import distributed, xla_bridge
    from jaxlib import _jax

    def make_client() -> Any:
        client: Any = distributed.global_state.client
        return xla_bridge.make_cpu_client(_jax.make_gloo_tcp_collectives(client, hostname=LOOPBACK))

    xla_bridge.register_backend_factory("cpu", make_client, priority=0, fail_quietly=False)


def leave(status: int) -> NoReturn:
    """End this worker now. An ordinary exit would wait for the others, while they wait for this one."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


def leave_if_failed() -> None:
    """At exit, `leave` if the program ended with an exception."""
    if hasattr(sys, "last_value") and not hasattr(sys, "ps1"):
        leave(1)


def _all_gather(row: np.ndarray) -> np.ndarray:
    from jax.experimental import multihost_utils

    try:
        with jax.core.eval_context():
            return multihost_utils.process_allgather(row).reshape(-1, row.size)
    except (jax.errors.JaxRuntimeError, ValueError) as error:
        raise MXNetError(f"another worker has ended or cannot be reached: {error}") from None


def gather(message: Any) -> list[Any]:
    """Every worker's `message`, which is JSON data. Where all are the same, only a digest travels."""
    text = json.dumps(message).encode()
    summaries = _all_gather(
        np.frombuffer(len(text).to_bytes(4, "little") + hashlib.sha256(text).digest(), "<u4")
    )
    if (summaries == summaries[0]).all():
        return [message] * len(summaries)
    padded = text.ljust(1 << int(summaries[:, 0].max()).bit_length())
    return [json.loads(row.tobytes()) for row in _all_gather(np.frombuffer(padded, np.uint8))]
