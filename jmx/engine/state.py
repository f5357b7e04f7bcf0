"""What each thread has pending, and the modes it is in."""

from __future__ import annotations

import contextlib
import contextvars
import os
import threading
from collections.abc import Iterator
from typing import Any

import jax
import numpy as np
from jax.extend.core import find_top_trace

with jax.core.eval_context():
    _UNTRANSFORMED = find_top_trace(())

#: `QUIET.copy().run(function)` silences NumPy's warnings, at a tenth of the cost of `np.errstate`.
QUIET = contextvars.Context()
QUIET.run(np.seterr, all="ignore")


class ThreadState(threading.local):
    recording = False
    training = False
    host = False
    #: Replaces the process's random stream; see `jmx.engine.keys`.
    stream: Any = None
    #: The calls run at once on NumPy since the last read or cut.
    streak = 0

    def __init__(self) -> None:
        #: The pending trace of each device.
        self.traces: dict[Any, Any] = {}
        #: Conditions that the next read must look at.
        self.checks: list[Any] = []


class ProcessState:
    lazy = (
        os.environ.get("JMX_LAZY", "0" if os.environ.get("MXNET_ENGINE_TYPE") == "NaiveEngine" else "1")
        != "0"
    )
    forked = False
    #: Whether a training step compiles at first sight.
    compiles_steps = False


state, process = ThreadState(), ProcessState()


def _after_fork() -> None:
    """JAX hangs in a forked child, so there every thread is in host mode."""
    process.forked = ThreadState.host = state.host = True
    state.checks = []


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def under_transformation() -> bool:
    """Whether the caller is inside `jax.jit`, `jax.grad`, `jax.vmap` or the like."""
    return find_top_trace(()) is not _UNTRANSFORMED


@contextlib.contextmanager
def changed(target: object, **values: Any) -> Iterator[None]:
    """Set attributes of `target` for the length of a `with` block."""
    before = {name: getattr(target, name) for name in values}
    try:
        for name, value in values.items():
            setattr(target, name, value)
        yield
    finally:
        for name, value in before.items():
            setattr(target, name, value)


def host_mode() -> contextlib.AbstractContextManager[None]:
    """Run this thread's calls at once, on NumPy wherever an operator can, and off the tape."""
    return changed(state, host=True, recording=False)


def set_lazy(enabled: bool) -> bool:
    """Turn laziness on or off, and give the previous setting. When off, each call runs at once, alone."""
    previous, process.lazy = process.lazy, enabled
    return previous


def laziness(enabled: bool) -> contextlib.AbstractContextManager[None]:
    """`set_lazy` for the length of a `with` block."""
    return changed(process, lazy=enabled)


def compiling_steps() -> contextlib.AbstractContextManager[None]:
    """In a `with` block, compile each training step at first sight, so that all steps round alike."""
    return changed(process, compiles_steps=True)
