"""The fully connected layer, and dropout."""

from __future__ import annotations

import functools
import math
from typing import Literal

import jax
import jax.numpy as jnp
import numpy as np
from jax.custom_derivatives import SymbolicZero

from jmx.ops.attributes import Array, Namespace, Shape
from jmx.ops.cpu import on_cpu, stored
from jmx.ops.gradients import with_tangent
from jmx.ops.neural.layers import check_shapes, data_weight_bias
from jmx.ops.precision import floats_only, matmul, narrow, product_precision, widen
from jmx.ops.registry import Attrs, operator
from jmx.ops.rng import Rng
from jmx.ops.support import checked_axes


def _contracted(a: Array, b: Array, axis: int) -> Array:
    return jax.lax.dot_general(a, b, (((axis,), (axis,)), ((), ())), product_precision())


@jax.custom_jvp
def _widening(rows: Array, weight: Array) -> Array:
    """`rows @ weight.T`. For the weight's gradient it transposes `rows`, where XLA would the far larger head."""
    return _contracted(rows, weight, 1)


@functools.partial(_widening.defjvp, symbolic_zeros=True)
def _(primals: tuple[Array, Array], tangents: tuple[Array, Array]) -> tuple[Array, Array]:
    (rows, weight), (d_rows, d_weight), terms = primals, tangents, []
    if not isinstance(d_rows, SymbolicZero):
        terms.append(_contracted(d_rows, weight, 1))
    if not isinstance(d_weight, SymbolicZero):
        terms.append(_contracted(stored(rows.T), stored(d_weight.T), 0))
    return _widening(rows, weight), functools.reduce(jax.lax.add, terms)


def _weight_first(rows: Array, weight: Array) -> Array:
    """`rows @ weight.T`, turned round: XLA copies a product's right side into tiles, and reads its left in place."""

    def tangent(d: tuple[Array, Array], out: Array, rows: Array, weight: Array) -> Array:
        return _contracted(d[0], weight, 1) + _contracted(rows, d[1], 1)

    return with_tangent(
        jnp, lambda rows, weight: stored(_contracted(weight, rows, 1)).T, tangent, rows, weight
    )


def times_transposed(rows: Array, weight: Array) -> Array:
    """`rows @ weight.T` for JAX matrices, in the form that is quickest with its gradients."""
    count, (outputs, inputs) = rows.shape[0], weight.shape
    if isinstance(count, int) and on_cpu():
        if count >= max(4 * inputs, 256) and outputs >= max(3 * inputs, 128):
            return _widening(rows, weight)
        if count <= 64 and outputs >= 8 * count and weight.size >= 1 << 19:
            return _weight_first(rows, weight)
    return _contracted(rows, weight, 1)


def _dense_weights(shape: Shape, attrs: Attrs) -> dict[str, Shape]:
    features = math.prod(shape[1:]) if attrs["flatten"] else shape[-1]
    return {"weight": (attrs["num_hidden"], features), "bias": (attrs["num_hidden"],)}


@operator("FullyConnected", inputs=data_weight_bias, weights=_dense_weights)
def fully_connected(
    data: Array,
    weight: Array,
    bias: Array = None,
    *,
    num_hidden: int,
    no_bias: bool = False,
    flatten: bool = True,
    xp: Namespace,
) -> Array:
    """`data @ weight.T + bias`, over each flattened sample or, without `flatten`, over the last axis."""
    floats_only(data, weight, bias)
    if data.ndim == 0:
        raise ValueError("the data needs at least one axis")
    shapes = _dense_weights(data.shape, {"num_hidden": num_hidden, "flatten": flatten})
    if bias is not None and bias.shape == (num_hidden, 1):  # As a row-sparse bias is stored.
        bias = bias.reshape(num_hidden)
    check_shapes(shapes, weight=weight, bias=bias)
    leading = data.shape[:1] if flatten else data.shape[:-1]
    rows = data.reshape(math.prod(leading), weight.shape[1])
    out = matmul(xp, rows, weight.T) if xp is np else times_transposed(rows, weight)
    return (out if bias is None else out + bias).reshape(*leading, num_hidden)


@operator("Dropout", hints=["cudnn_off"])
def dropout(
    data: Array,
    *,
    p: float = 0.5,
    mode: Literal["training", "always"] = "training",
    axes: Shape = (),
    xp: Namespace,
    rng: Rng,
    train: bool,
) -> Array:
    """In training, zero each element with probability `p` and divide the rest by `1 - p`.

    One draw is shared along `axes`. With `mode="always"` elements are dropped in prediction too.
    """
    if not 0 <= p <= 1:
        raise ValueError(f"p must lie between 0 and 1, not {p}")
    shared = checked_axes(axes, data.ndim)
    if p == 0 or not (train or mode == "always"):
        return data
    floats_only(data)
    keep = rng.uniform(tuple(1 if axis in shared else size for axis, size in enumerate(data.shape))) >= p
    wide = widen(data)
    return narrow(xp.where(keep, wide * (1 / (1 - p) if p < 1 else 0.0), wide.dtype.type(0)), data.dtype)
