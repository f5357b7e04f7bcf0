"""Keeps glibc from giving memory back to the system that the next step will need again.

Each step allocates its batch, its gradients and XLA's scratch memory anew. glibc unmaps large blocks when
they are freed, and faulting their pages in again can take a third of a step. These settings hold for the
whole process, so jmx makes none if a `MALLOC_` variable or `GLIBC_TUNABLES` shows that the user tunes them.
"""

from __future__ import annotations

import ctypes
import os
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -3, -4, -8
_ALWAYS_MAPPED = 32 << 20
# With more cores, threads would wait for each other in the one arena.
_MOST_CORES = 16

_allowed = (
    platform.libc_ver()[0] == "glibc"
    and not any(name.startswith(("MALLOC_", "GLIBC_TUNABLES")) for name in os.environ)
    and len(os.sched_getaffinity(0)) <= _MOST_CORES
)
_largest = _ALWAYS_MAPPED

if _allowed:
    _mallopt = ctypes.CDLL(None).mallopt
    # Only the main arena can hold the largest blocks, and XLA's threads choose their arena when they start.
    _mallopt(_ARENA_MAX, 1)
    _mallopt(_MMAP_THRESHOLD, _ALWAYS_MAPPED)
    _mallopt(_TRIM_THRESHOLD, 4 * _ALWAYS_MAPPED)


def keep_scratch(size: int) -> None:
    """Have the heap keep room for a program that needs `size` bytes at each run."""
    global _largest
    if _allowed and size > _largest:
        _largest = size
        _mallopt(_MMAP_MAX, 0)
        _mallopt(_TRIM_THRESHOLD, min(4 * size, 2**31 - 1))
