"""Gamma, Poisson and categorical variates, made from uniform and normal draws.

JAX's own take over a second to compile for each shape, and cannot run on the NumPy tier.
"""

from __future__ import annotations

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np

from jmx.ops.attributes import Array, Namespace, Shape
from jmx.ops.rng import Rng
from jmx.ops.support import int32, special, widest

State = tuple[Array, ...]

# Weights in all, from which it pays to look for a block of classes first; draws, up to which each scans its row.
_MANY_WEIGHTS, _FEW_DRAWS = 8192, 4
_SHORT_ROW = 64


def _while_open(xp: Namespace, step: Callable[..., State], *state: Array) -> State:
    """Repeat `step` for as long as any of the state's last array is true."""
    if xp is not np:
        return jax.lax.while_loop(lambda state: state[-1].any(), lambda state: step(*state), state)
    while state[-1].any():
        state = step(*state)
    return state


def _by_rejection(
    xp: Namespace, rng: Rng, attempt: Callable[[Rng], State], values: Array, wanted: Array
) -> Array:
    """`values`, with each `wanted` one replaced by the first candidate that `attempt` accepts for it."""
    words = rng.words()

    def step(number: Array, values: Array, wanted: Array) -> State:
        candidates, accepted = attempt(type(rng)(words + number))
        return number + np.uint32(1), xp.where(wanted, candidates, values), wanted & ~accepted

    return _while_open(xp, step, np.uint32(0), values, xp.broadcast_to(wanted, values.shape))[1]


def _usable(xp: Namespace, parameter: Array) -> Array:
    """`parameter` in float64, where tiers agree on every acceptance; 0 where the loops would not end."""
    return xp.where((parameter > 0) & (parameter < np.inf), parameter, 0).astype(widest(xp, "float64"))


def gamma(xp: Namespace, rng: Rng, alpha: Array, shape: Shape) -> Array:
    """Gamma values of scale 1, by Marsaglia and Tsang's method (2000)."""
    alpha = _usable(xp, alpha)
    d = xp.where(alpha < 1, alpha + 1, alpha) - 1 / 3

    def attempt(rng: Rng) -> State:
        x, u = rng.normal(shape).astype(d.dtype), rng.uniform(shape, d.dtype)
        root = 1 + x / xp.sqrt(9 * d)
        v = root * root * root
        return d * v, xp.log(u) < x * x / 2 + d * (1 - v + xp.log(v))

    values = _by_rejection(xp, rng, attempt, xp.zeros(shape, d.dtype), alpha > 0)
    return xp.where(alpha < 1, values * xp.exp(xp.log(rng.uniform(shape, d.dtype)) / alpha), values)


def poisson(xp: Namespace, rng: Rng, rate: Array, shape: Shape) -> Array:
    """Poisson counts as floats: by inversion below a rate of 10, and by Hörmann's PTRS (1993) from there."""
    rate = _usable(xp, rate)
    b = 0.931 + 2.53 * xp.sqrt(rate)
    a = -0.059 + 0.02483 * b

    def attempt(rng: Rng) -> State:
        pair = rng.uniform((2, *shape), rate.dtype)
        u, v = pair[0] - 0.5, pair[1]
        edge = 0.5 - xp.abs(u)
        k = xp.floor((2 * a / edge + b) * u + rate + 0.43)
        certain = (edge >= 0.07) & (v <= 0.9277 - 3.6224 / (b - 2))
        height = xp.log(v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (edge * edge) + b))
        return k, certain | ((k >= 0) & (height <= k * xp.log(rate) - rate - special(xp).gammaln(k + 1)))

    counts = _by_inversion(xp, rng.uniform(shape, rate.dtype), xp.where(rate < 10, rate, 0))
    return _by_rejection(xp, rng, attempt, counts, rate >= 10)


def _by_inversion(xp: Namespace, u: Array, rate: Array) -> Array:
    def step(k: Array, mass: Array, total: Array, counts: Array, beyond: Array) -> State:
        mass = mass * rate / (k + 1)
        # Rounding can keep the total below `u` for ever, but the mass reaches 0.
        return k + 1, mass, total + mass, counts + beyond, (u >= total + mass) & (mass > 0)

    first = xp.exp(-rate)
    return _while_open(xp, step, u.dtype.type(0), first, first, xp.zeros_like(u), u >= first)[3]


def categorical(xp: Namespace, rng: Rng, weights: Array, count: int) -> tuple[Array, Array]:
    """`count` classes for each row of `weights`, by inversion, and the rows' totals.

    Running sums are slow, so a few draws among many classes first find their blocks from the blocks' sums.
    """
    (rows, classes), wide = weights.shape, widest(xp, "float64")
    width, shares = 1 << classes.bit_length() // 2, 1 - rng.uniform((rows, count), wide)
    if not isinstance(rows, int) or weights.size < _MANY_WEIGHTS or 4 * count * width > classes:
        running = _running(xp, weights)
        return _first_reaching(xp, running, shares * running[:, -1:]), running[:, -1]
    if classes % width:
        weights = xp.concatenate([weights, xp.zeros((rows, -classes % width), weights.dtype)], 1)
    # A product is NumPy's quickest way to sum short rows.
    blocks = weights.reshape(-1, width)
    sums = blocks.astype(wide) @ np.ones(width) if xp is np else blocks.sum(1, wide)
    running, row = _running(xp, sums.reshape(rows, -1)), xp.arange(rows)[:, None]
    targets = shares * running[:, -1:]
    block = _first_reaching(xp, running, targets)
    within = _running(xp, blocks.reshape(rows, -1, width)[row, block].reshape(-1, width))
    rest = (targets - xp.where(block > 0, running[row, block - 1], 0)).reshape(-1, 1)
    # Rounding must not carry a draw past its block's last weight.
    found = _first_reaching(xp, within, xp.minimum(rest, within[:, -1:]))
    return xp.minimum(block * width + found.reshape(rows, count), classes - 1), running[:, -1]


def _running(xp: Namespace, weights: Array) -> Array:
    """The running sums of each row. Of many short rows, NumPy finds them sooner as a product."""
    if xp is np and len(weights) >= _SHORT_ROW >= weights.shape[1]:
        places = np.arange(weights.shape[1])
        return weights @ (places[:, None] <= places).astype(np.float64)
    return weights.cumsum(1, widest(xp, "float64"))


def _first_reaching(xp: Namespace, running: Array, targets: Array) -> Array:
    """In each row, the position of the first of the `running` sums to reach each target."""
    if targets.shape[1] <= _FEW_DRAWS:
        return (running[:, None] >= targets[..., None]).argmax(2).astype(int32)
    if xp is np:
        found: Array = np.array([*map(np.searchsorted, running, targets)], int32).reshape(targets.shape)
    else:
        found = jax.vmap(jnp.searchsorted)(running, targets)
    return xp.minimum(found, running.shape[1] - 1)
