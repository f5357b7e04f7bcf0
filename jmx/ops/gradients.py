"""Gradients that differ from the ones JAX derives, for bodies that also run on NumPy."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from jmx.ops.attributes import Array, Namespace


def with_tangent(
    xp: Namespace, forward: Callable[..., Array], tangent: Callable[..., Array], *args: Array
) -> Array:
    """`forward(*args)`, whose derivative is `tangent(tangents, out, *args)`, linear in `tangents`.

    Prefer this to `with_gradient`: it also serves forward-mode differentiation.
    """
    if xp is np:
        return forward(*args)
    function = jax.custom_jvp(lambda *args: forward(*args))

    @function.defjvp
    def _(primals: tuple[Array, ...], tangents: tuple[Array, ...]) -> tuple[Array, Array]:
        out = function(*primals)
        return out, tangent(tangents, out, *primals)

    return function(*args)


def with_gradient(
    xp: Namespace, forward: Callable[..., Any], backward: Callable[..., Any], *args: Array
) -> Any:
    """`forward(*args)`, for which `backward(head, out, *args)` gives one gradient, or None, per argument."""
    if xp is np:
        return forward(*args)
    function = jax.custom_vjp(lambda *args: forward(*args))

    def remember(*args: Array) -> tuple[Any, Any]:
        out = function(*args)
        return out, (out, *args)

    function.defvjp(remember, lambda saved, head: tuple(backward(head, *saved)))
    return function(*args)


def stop_gradient(xp: Namespace, data: Array) -> Array:
    return data if xp is np else jax.lax.stop_gradient(data)
