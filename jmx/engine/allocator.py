"""Keeps glibc from giving a large program's scratch memory back to the system after every run.

XLA allocates that memory anew for each run on the CPU. Past 32 MiB glibc maps and unmaps it, and faulting
its pages in again can take a third of a training step. These settings hold for the whole process, so jmx
makes none if `MALLOC_ARENA_MAX` or `GLIBC_TUNABLES` shows that the user tunes the allocator.
"""

from __future__ import annotations

import ctypes
import os
import platform

_TRIM_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -4, -8
_ALWAYS_MAPPED = 32 << 20
# With more cores, threads would wait for each other in the one arena.
_MOST_CORES = 16

_allowed = (
    platform.libc_ver()[0] == "glibc"
    and os.environ.keys().isdisjoint(["MALLOC_ARENA_MAX", "GLIBC_TUNABLES"])
    and len(os.sched_getaffinity(0)) <= _MOST_CORES
)
_largest = _ALWAYS_MAPPED

if _allowed:
    # Only the main arena can hold such a block, and XLA's threads choose their arena when they start.
    ctypes.CDLL(None).mallopt(_ARENA_MAX, 1)


def keep_scratch(size: int) -> None:
    """Have the heap keep room for a program that needs `size` bytes at each run."""
    global _largest
    if _allowed and size > _largest:
        _largest, mallopt = size, ctypes.CDLL(None).mallopt
        mallopt(_MMAP_MAX, 0)
        mallopt(_TRIM_THRESHOLD, min(4 * size, 2**31 - 1))
