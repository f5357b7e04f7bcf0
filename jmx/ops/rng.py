"""The source of random numbers that an operator's body receives as `rng`."""

from __future__ import annotations

import functools
import math
from typing import Any

import jax
import numpy as np

from jmx.base import float32
from jmx.ops.attributes import Array, Shape
from jmx.ops.cpu import on_cpu, stored, tracing_for

# Odd constants that step the two words of a key, so that one call's draws have different keys.
_STRIDE = np.array([0x9E3779B9, 0x85EBCA6B], np.uint64)
# Up to this many values, a narrow loop takes less time than handing the work to one of XLA's threads.
_FEW_VALUES = 4096


class Rng:
    """Draws from `words`, the two uint32 of a threefry key. Each draw takes a new key.

    A body that takes `xp` may use `uniform` and `normal` only; any other may also use `key`.
    """

    def __init__(self, words: Array) -> None:
        self._words, self._draws = words, 0

    def words(self) -> Array:
        """The words of a new key."""
        if not self._words.shape[0]:
            raise ValueError("a draw inside a JAX transformation needs a key: see jmx.random.using")
        self._draws += 1
        return self._words + _offset(self._draws)

    def handed_down(self) -> Array:
        """The words for another `Rng`, such as a loop's. If this one has no key, nor will that."""
        return self.words() if self._words.shape[0] else self._words

    def key(self) -> jax.Array:
        """A new key for `jax.random`."""
        return _as_key(self.words())

    def uniform(self, shape: Shape, dtype: Any = float32) -> Array:
        """Values in [0, 1): float64 if `dtype` is, and otherwise float32."""
        return self._draw("uniform", math.prod(shape), _wide(dtype)).reshape(shape)

    def normal(self, shape: Shape, dtype: Any = float32) -> Array:
        """Standard normal values: float64 if `dtype` is, and otherwise float32."""
        return self._draw("normal", math.prod(shape), _wide(dtype)).reshape(shape)

    def _draw(self, kind: str, size: int, dtype: np.dtype) -> Array:
        return DRAWS[f"draw_{kind}"](self.words(), size, dtype)


class NumpyTierRng(Rng):
    """The same values as `Rng`, as NumPy arrays."""

    def _draw(self, kind: str, size: int, dtype: np.dtype) -> Array:
        return on_numpy(f"draw_{kind}", self.words(), size, dtype)


class HostRng(Rng):
    """Draws from NumPy's generator, for host mode, which must not run JAX."""

    def _draw(self, kind: str, size: int, dtype: np.dtype) -> Array:
        generator: Any = np.random.default_rng(self.words())
        return (generator.random if kind == "uniform" else generator.standard_normal)(size, dtype)


@functools.lru_cache(maxsize=64)
def _offset(draw: int) -> np.ndarray:
    return (_STRIDE * np.uint64(draw)).astype(np.uint32)


def _as_key(words: Array) -> jax.Array:
    return jax.random.wrap_key_data(words, impl="threefry2x32")


def _wide(dtype: Any) -> np.dtype:
    return np.dtype(dtype) if dtype == np.float64 else float32


def _unrolls(size: int) -> bool:
    """On a CPU, JAX runs threefry's rounds as a loop, which takes four times as long to compile and to run."""
    return on_cpu() and isinstance(size, int) and size < 2**32


def _uniform(words: Array, positions: Array, dtype: np.dtype) -> Array:
    """The values of `jax.random.uniform` at `positions`, by Threefry-2x32-20 (Salmon et al., 2011)."""
    keys = words[0], words[1], words[0] ^ words[1] ^ np.uint32(0x1BD11BDA)
    high, low = keys[0], positions + keys[1]
    for stage in range(1, 6):
        for turn in (13, 15, 26, 6) if stage % 2 else (17, 29, 16, 24):
            high = high + low
            low = (low << turn | low >> 32 - turn) ^ high
        high, low = high + keys[stage % 3], low + (keys[(stage + 1) % 3] + stage)
    bits = high ^ low if dtype == float32 else high.astype(np.uint64) << 32 | low
    digits = np.finfo(dtype).nmant
    return (bits >> 8 * dtype.itemsize - digits).astype(dtype) * dtype.type(2.0**-digits)


def _normal(words: Array, positions: Array, dtype: np.dtype) -> Array:
    low = np.nextafter(dtype.type(-1), dtype.type(0))
    return jax.lax.erf_inv(_uniform(words, positions, dtype) * 2 + low) * dtype.type(math.sqrt(2))


@functools.partial(jax.jit, static_argnums=(1, 2))
def draw_uniform(words: Array, size: int, dtype: np.dtype) -> Array:
    if not _unrolls(size):
        return jax.random.uniform(_as_key(words), (size,), dtype)
    return stored(_uniform(words, jax.lax.iota(np.uint32, size), dtype))


@functools.partial(jax.jit, static_argnums=(1, 2))
def draw_normal(words: Array, size: int, dtype: np.dtype) -> Array:
    if not _unrolls(size):
        return jax.random.normal(_as_key(words), (size,), dtype)
    return stored(_normal(words, jax.lax.iota(np.uint32, size), dtype))


#: By the names that their calls have in a jaxpr.
DRAWS = {"draw_uniform": draw_uniform, "draw_normal": draw_normal}


def on_numpy(draw: str, words: Array, size: int, dtype: np.dtype) -> np.ndarray:
    """One of `DRAWS`. Its leading values do not depend on its size, so a few compiled sizes serve all."""
    if size <= _FEW_VALUES:
        values = _compiled_loop(draw, dtype)(np.array([*words.tolist(), size], np.uint32))
    else:
        padded = _FEW_VALUES
        while padded < size:
            padded *= 4 if padded < 1 << 16 else 2
        values = _compiled(draw, padded, dtype)(words)
    return np.asarray(values)[:size].copy()


@functools.cache
def _compiled(draw: str, size: int, dtype: np.dtype) -> Any:
    return _for_the_host(DRAWS[draw], np.zeros(2, np.uint32), size, dtype)


@functools.cache
def _compiled_loop(draw: str, dtype: np.dtype) -> Any:
    """A draw from a key's words and a size. It needs no other thread, as XLA counts under 1,000 operations."""
    at, lanes = (_uniform, 8) if draw == "draw_uniform" else (_normal, 4)

    def loop(request: Array) -> Array:
        def fill(state: tuple[Array, Array]) -> tuple[Array, Array]:
            start, values = state
            found = at(request, start + jax.lax.iota(np.uint32, lanes), dtype)
            return start + lanes, jax.lax.dynamic_update_slice(values, found, [start])

        blank = np.uint32(0), jax.lax.full([_FEW_VALUES], 0, dtype)
        return jax.lax.while_loop(lambda state: state[0] < request[2], fill, blank)[1]

    return _for_the_host(jax.jit(loop), np.zeros(3, np.uint32))


def _for_the_host(function: Any, *arguments: Any) -> Any:
    with jax.enable_x64(True), jax.core.eval_context(), tracing_for("cpu"):
        return function.lower(*arguments).compile()
