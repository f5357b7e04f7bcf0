"""The generators that augmentations draw from."""

from __future__ import annotations

import contextlib
import random
import threading
from typing import Any

from jmx.context import cpu
from jmx.engine import keys
from jmx.engine.state import changed


class _Current(threading.local):
    generator: Any = random


_current = _Current()


def python() -> random.Random:
    """What `mx.image` draws from: Python's `random`, as in MXNet, or a worker thread's own generator."""
    return _current.generator


def using(seed: int) -> contextlib.AbstractContextManager[None]:
    """Give this thread its own generator for a `with` block."""
    return changed(_current, generator=random.Random(seed))


class _FromJmxStream(random.Random):
    def random(self) -> float:
        high, low = keys.next_words(_CPU).tolist()
        return (high << 21 | low >> 11) / (1 << 53)


_CPU = cpu()
#: What Gluon's transforms draw from, so that `mx.random.seed` repeats them.
jmx_stream = _FromJmxStream()
