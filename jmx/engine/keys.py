"""Random state: a seed and a counter, from which each draw takes its key at the call."""

from __future__ import annotations

import contextlib
import itertools
import operator
import secrets
from typing import Any

import jax
import numpy as np

from jmx.context import Context
from jmx.engine.state import changed, state, under_transformation

_MASK, _GOLDEN = (1 << 64) - 1, 0x9E3779B97F4A7C15


def _mix(bits: int) -> int:
    """SplitMix64's finaliser: neighbouring inputs give unrelated outputs."""
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 & _MASK
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB & _MASK
    return bits ^ bits >> 31


class _SeededStream:
    def __init__(self, *seeds: int) -> None:
        start = 0
        for each in seeds:
            start = _mix(start + _GOLDEN + each & _MASK)
        self._counter = itertools.count(start, _GOLDEN)

    def next_words(self) -> Any:
        return np.array(divmod(_mix(next(self._counter) & _MASK), 1 << 32), np.uint32)


class _KeyStream:
    def __init__(self, key: jax.Array) -> None:
        self._key, self._counter = key, itertools.count()

    def next_words(self) -> Any:
        return jax.random.bits(jax.random.fold_in(self._key, next(self._counter)), (2,), np.uint32)


_seed = secrets.randbits(64)
_streams: dict[str, _SeededStream] = {}


def seed(seed_state: int, ctx: Context | str = "all") -> None:
    """Restart the random draws of one context, or of all, which then each get a series of their own."""
    global _seed
    try:
        number = operator.index(seed_state)
    except TypeError:
        raise ValueError(f"the seed must be an integer, not {seed_state!r}") from None
    if ctx == "all":
        _seed = number
        _streams.clear()
    else:
        _streams[ctx.series if isinstance(ctx, Context) else Context(ctx).series] = _SeededStream(number)


def using(source: int | jax.Array) -> contextlib.AbstractContextManager[None]:
    """In a `with` block, take this thread's draws from a seed or from a JAX key, which may be a tracer."""
    return changed(
        state, stream=_KeyStream(source) if isinstance(source, jax.Array) else _SeededStream(int(source))
    )


def next_words(ctx: Context) -> Any:
    """The two words of the next key.

    Inside the user's transformation only a JAX key will do, as any other draw would be frozen into the
    program. Without one there are no words, and an operator that goes on to draw raises.
    """
    stream = state.stream
    if not state.host and not isinstance(stream, _KeyStream) and under_transformation():
        return np.zeros(0, np.uint32)
    stream = stream or _streams.get(ctx.series)
    if stream is None:
        stream = _streams.setdefault(ctx.series, _SeededStream(_seed, ctx.device_typeid, ctx.device_id))
    return stream.next_words()
