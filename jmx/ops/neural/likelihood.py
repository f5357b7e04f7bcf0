"""The operators that jmx adds to MXNet's for Gluon's losses."""

from __future__ import annotations

import math

from jax.lax import optimization_barrier

from jmx.ops.attributes import Array, Namespace
from jmx.ops.gradients import stop_gradient, with_tangent
from jmx.ops.precision import floats_only, narrow, widen
from jmx.ops.registry import operator
from jmx.ops.support import as_indices, checked_axis, positions_along
from jmx.ops.tensor.gathering import pick


@operator("_log_likelihood")
def log_likelihood(data: Array, label: Array, *, axis: int = -1, xp: Namespace) -> Array:
    """`pick(log_softmax(data, axis), label, axis, keepdims=True)`, for arrays. MXNet has no such operator.

    Its gradient is the only array of the data's size that it writes, where those two write five.
    """
    floats_only(data)
    axis = checked_axis(axis, data.ndim)
    classes, kept = data.shape[axis], (*data.shape[:axis], 1, *data.shape[axis + 1 :])
    if label.size != math.prod(kept):
        raise ValueError(f"expected labels of shape {kept[:axis] + kept[axis + 1 :]}")
    # As rows, like the product that made the data: with more axes XLA would write the gradient once in each shape.
    before, after = math.prod(kept[:axis]), kept[axis + 1 :]

    def peak_and_log_total(x: Array) -> tuple[Array, Array]:
        peak = stop_gradient(xp, xp.max(x, 1, keepdims=True, initial=-math.inf))
        return peak, xp.log(xp.exp(x - peak).sum(1, keepdims=True))

    def forward(x: Array, index: Array) -> Array:
        peak, log_total = peak_and_log_total(x)
        return pick(x, index, axis=1, keepdims=True, xp=xp) - peak - log_total

    def tangent(d: tuple[Array, ...], out: Array, x: Array, index: Array) -> Array:
        # Without the barrier, XLA would store `x - peak` to share it with forward.
        peak, log_total = optimization_barrier(peak_and_log_total(x))
        chosen = positions_along(xp, x.shape, 1) == index
        return ((chosen.astype(x.dtype) - xp.exp(x - peak - log_total)) * d[0]).sum(1, keepdims=True)

    rows = widen(data).reshape(before, classes, *after)
    index = xp.clip(as_indices(xp, label, classes), 0, classes - 1).reshape(before, 1, *after)
    return narrow(with_tangent(xp, forward, tangent, rows, index), data.dtype).reshape(kept)


@operator("_aligned_weights")
def aligned_weights(weights: Array, loss: Array, *, axis: int = -1, xp: Namespace) -> Array:
    """`weights`, with the `axis` of length 1 that `loss` has, if that is all they lack. MXNet has no such operator.

    Without it, they would broadcast every sample's weight to every sample.
    """
    if loss.ndim < 2:
        return weights
    axis = checked_axis(axis, loss.ndim)
    lacks_it = (*weights.shape[:axis], 1, *weights.shape[axis:]) == loss.shape
    return weights.reshape(loss.shape) if lacks_it else weights
