"""Records calls, compiles what repeats, and runs what does not. See docs/architecture.md."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from jmx.engine.dispatch import begin_step, cut, end_step, waitall
from jmx.engine.state import compiling_steps, host_mode, laziness, set_lazy
from jmx.engine.statistics import Counters, Event, clear_events, counters, events, report
from jmx.engine.trace import NeedsJax

__all__ = [
    "Counters",
    "Event",
    "NeedsJax",
    "begin_step",
    "bulk",
    "clear_events",
    "compiling_steps",
    "counters",
    "cut",
    "end_step",
    "events",
    "host_mode",
    "laziness",
    "report",
    "set_bulk_size",
    "set_lazy",
    "waitall",
]

_bulk_size = 15


def set_bulk_size(size: int) -> int:
    """MXNet's hint on how many operators to run together; jmx decides that itself. Gives the last hint."""
    global _bulk_size
    previous, _bulk_size = _bulk_size, size
    return previous


@contextlib.contextmanager
def bulk(size: int) -> Iterator[None]:
    """`set_bulk_size` for the length of a `with` block."""
    previous = set_bulk_size(size)
    try:
        yield
    finally:
        set_bulk_size(previous)
