"""``jmx launch -n 2 script.py ARGS``: the workers of a job, on this machine."""

from __future__ import annotations

import argparse
import concurrent.futures
import contextlib
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from typing import IO, Any

from jmx import cluster
from jmx.cli import run

# How long workers get to save and end after SIGTERM: when the job is stopped, and when one of them has failed.
_GRACE_SECONDS, _GRACE_AFTER_FAILURE_SECONDS = 60, 5


def main(parser: argparse.ArgumentParser, arguments: Sequence[str]) -> int:
    parser.usage = "jmx launch [-n WORKERS] [-m] SCRIPT [ARGS ...]"
    parser.add_argument(
        "-n", "--num-workers", type=int, metavar="WORKERS",
        help="how many to start here; without it, this is one worker of the Slurm, MPI or TPU job that started it",
    )  # fmt: skip
    parser.add_argument("-m", dest="as_module", action="store_true", help="SCRIPT is a module's name")
    parser.add_argument("command", nargs=argparse.REMAINDER, metavar="SCRIPT", help="as for jmx run")
    options = parser.parse_args(arguments)
    if not options.command or not (options.as_module or os.path.exists(options.command[0])):
        parser.error(f"{options.command[0]} does not exist" if options.command else "name the script to run")
    command = ["-m"] * options.as_module + options.command
    if options.num_workers is None:
        return _work(command)
    if options.num_workers < 1:
        parser.error("-n must be at least 1")
    return _supervise(options.num_workers, command)


def _work(command: Sequence[str]) -> int:
    cluster.join()
    try:
        status: Any = run.main(argparse.ArgumentParser(prog="jmx launch"), command)
    except SystemExit as request:
        status = request.code
    if isinstance(status, str):
        print(status, file=sys.stderr)
    if status:
        cluster.leave(status if isinstance(status, int) else 1)
    return 0


def _start(rank: int, count: int, port: int, command: Sequence[str]) -> subprocess.Popen[bytes]:
    job = {
        "ROLE": "worker",
        "PS_ROOT_URI": cluster.LOOPBACK,
        "PS_ROOT_PORT": port,
        "NUM_WORKER": count,
        "WORKER_ID": rank,
    }
    environment = os.environ | {f"DMLC_{name}": str(value) for name, value in job.items()}
    environment.pop(cluster.JOINED, None)
    return subprocess.Popen(
        [sys.executable, "-u", "-m", "jmx", "launch", *command],
        env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
    )  # fmt: skip


def _relay(source: IO[bytes], target: IO[bytes], rank: int) -> None:
    for line in source:
        with contextlib.suppress(OSError):  # Go on reading, or the worker would block on a full pipe.
            target.write(b"[%d] %s\n" % (rank, line.rstrip(b"\n")))
            target.flush()


def _supervise(count: int, command: Sequence[str]) -> int:
    with socket.create_server((cluster.LOOPBACK, 0)) as probe:
        port = probe.getsockname()[1]
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    workers: list[subprocess.Popen[bytes]] = []
    relays, grace = [], _GRACE_SECONDS
    with concurrent.futures.ThreadPoolExecutor(count) as pool:
        try:
            for rank in range(count):
                workers.append(worker := _start(rank, count, port, command))
                for source, target in [
                    (worker.stdout, sys.stdout.buffer),
                    (worker.stderr, sys.stderr.buffer),
                ]:
                    relays.append(threading.Thread(target=_relay, args=(source, target, rank), daemon=True))
                    relays[-1].start()
            endings = {pool.submit(worker.wait): rank for rank, worker in enumerate(workers)}
            for ending in concurrent.futures.as_completed(endings):
                if status := ending.result():
                    how = f"with status {status}" if status > 0 else f"by signal {-status}"
                    print(
                        f"jmx launch: worker {endings[ending]} ended {how}; stopping the job", file=sys.stderr
                    )
                    grace = _GRACE_AFTER_FAILURE_SECONDS
                    return status if status > 0 else 128 - status
            return 0
        finally:
            _stop(workers, grace)
            for relay in relays:
                relay.join(1)


def _stop(workers: Sequence[subprocess.Popen[bytes]], grace: float) -> None:
    deadline = time.monotonic() + grace
    try:
        for worker in workers:
            worker.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            for worker in workers:
                worker.wait(deadline - time.monotonic())
    finally:
        for worker in workers:
            worker.kill()
