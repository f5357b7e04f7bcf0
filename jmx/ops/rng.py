"""The source of random numbers that an operator's body receives as `rng`."""

from __future__ import annotations

import functools
import math
from typing import Any

import jax
import numpy as np

from jmx.base import float32
from jmx.ops.attributes import Array, Shape

# Odd constants that step the two words of a key, so that one call's draws have different keys.
_STRIDE = np.array([0x9E3779B9, 0x85EBCA6B], np.uint64)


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
        return self._words + (_STRIDE * np.uint64(self._draws)).astype(np.uint32)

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
        return _draw(self.words(), kind, size, dtype)


class NumpyTierRng(Rng):
    """The same values as `Rng`, as NumPy arrays.

    JAX's leading values do not depend on a draw's size, so a few compiled sizes serve every shape.
    """

    def _draw(self, kind: str, size: int, dtype: np.dtype) -> Array:
        padded = 1024
        while padded < size:
            padded *= 4
        with jax.enable_x64(True), jax.core.eval_context():
            return np.asarray(_compiled_draw(self.words(), kind, padded, dtype))[:size].copy()


class HostRng(Rng):
    """Draws from NumPy's generator, for host mode, which must not run JAX."""

    def _draw(self, kind: str, size: int, dtype: np.dtype) -> Array:
        generator: Any = np.random.default_rng(self.words())
        return (generator.random if kind == "uniform" else generator.standard_normal)(size, dtype)


def _as_key(words: Array) -> jax.Array:
    return jax.random.wrap_key_data(words, impl="threefry2x32")


def _wide(dtype: Any) -> np.dtype:
    return np.dtype(dtype) if dtype == np.float64 else float32


def _draw(words: Array, kind: str, size: int, dtype: np.dtype) -> Array:
    return getattr(jax.random, kind)(_as_key(words), (size,), dtype)


_compiled_draw = functools.partial(jax.jit, static_argnums=(1, 2, 3))(_draw)
