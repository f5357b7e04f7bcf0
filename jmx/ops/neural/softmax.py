"""Softmax and its relatives."""

from __future__ import annotations

import math
from typing import Literal

from jmx.ops.attributes import Array, DType, Namespace, Scalar, Shape
from jmx.ops.gradients import stop_gradient, with_tangent
from jmx.ops.neural.layers import check_rank, check_shapes
from jmx.ops.precision import floats_only, narrow, widen
from jmx.ops.registry import Attrs, operator
from jmx.ops.support import as_indices, checked_axis, positions_along


def _logits(
    xp: Namespace, data: Array, axis: int, temperature: Array, dtype: DType | None, keep: Array
) -> Array:
    """`data / temperature`, shifted to peak at 0, in a type that is wide enough for `dtype` too."""
    floats_only(data)
    x = widen(data)
    if dtype is not None and dtype.itemsize > x.dtype.itemsize:
        x = x.astype(dtype)
    candidates = x if keep is None else xp.where(keep, x, x.dtype.type(-math.inf))
    x = x - stop_gradient(xp, xp.max(candidates, axis, keepdims=True, initial=-math.inf))
    return x if temperature is None else x * (1 / temperature)


def probabilities(
    xp: Namespace,
    data: Array,
    axis: int,
    temperature: Array = None,
    dtype: DType | None = None,
    keep: Array = None,
) -> Array:
    """The softmax of the elements where `keep` is true, and 0 elsewhere."""

    def forward(x: Array) -> Array:
        powers = xp.exp(x)
        total = powers.sum(axis, keepdims=True)
        return powers * (1 / xp.where(total == 0, x.dtype.type(1), total))

    def tangent(d: tuple[Array], out: Array, x: Array) -> Array:
        return out * (d[0] - (out * d[0]).sum(axis, keepdims=True))

    x = _logits(xp, data, axis, temperature, dtype, keep)
    if keep is not None:
        x = xp.where(keep, x, x.dtype.type(-math.inf))
    return narrow(with_tangent(xp, forward, tangent, x), data.dtype if dtype is None else dtype)


def log_probabilities(
    xp: Namespace, data: Array, axis: int, temperature: Array = None, dtype: DType | None = None
) -> Array:
    """The logarithm of the softmax."""

    def forward(x: Array) -> Array:
        return x - xp.log(xp.exp(x).sum(axis, keepdims=True))

    def tangent(d: tuple[Array], out: Array, x: Array) -> Array:
        return d[0] - (xp.exp(out) * d[0]).sum(axis, keepdims=True)

    x = _logits(xp, data, axis, temperature, dtype, None)
    return narrow(with_tangent(xp, forward, tangent, x), data.dtype if dtype is None else dtype)


def _length_shape(shape: Shape, attrs: Attrs) -> dict[str, Shape]:
    axis = checked_axis(attrs["axis"], len(shape))
    return {"length": shape[:axis] + shape[axis + 1 :] or (1,)}


@operator(
    inputs=lambda attrs: ("data", "length") if attrs["use_length"] else ("data",), weights=_length_shape
)
def softmax(
    data: Array,
    length: Array = None,
    *,
    axis: int = -1,
    temperature: Scalar = 1.0,
    dtype: DType | None = None,
    use_length: bool = False,
    xp: Namespace,
) -> Array:
    """`exp(data / temperature)`, scaled to sum to 1 along `axis`.

    With `use_length`, only the first `length` elements of each row take part, and the rest give 0.
    """
    axis, keep = checked_axis(axis, data.ndim), None
    if length is not None:
        check_shapes(_length_shape(data.shape, {"axis": axis}), length=length)
        ends = as_indices(xp, length, data.shape[axis]).reshape(
            *data.shape[:axis], 1, *data.shape[axis + 1 :]
        )
        keep = positions_along(xp, data.shape, axis) < ends
    return probabilities(xp, data, axis, temperature, dtype, keep)


def _refuse_length(use_length: bool) -> None:
    if use_length:
        raise ValueError("only softmax takes lengths")


@operator()
def log_softmax(
    data: Array,
    *,
    axis: int = -1,
    temperature: Scalar = 1.0,
    dtype: DType | None = None,
    use_length: bool = False,
    xp: Namespace,
) -> Array:
    """The logarithm of `softmax`, accurate also where that rounds to 0."""
    _refuse_length(use_length)
    return log_probabilities(xp, data, checked_axis(axis, data.ndim), temperature, dtype)


@operator()
def softmin(
    data: Array,
    *,
    axis: int = -1,
    temperature: Scalar = 1.0,
    dtype: DType | None = None,
    use_length: bool = False,
    xp: Namespace,
) -> Array:
    """The `softmax` of `-data`."""
    _refuse_length(use_length)
    return softmax(-data, axis=axis, temperature=temperature, dtype=dtype, xp=xp)


@operator("SoftmaxActivation")
def softmax_activation(
    data: Array, *, mode: Literal["instance", "channel"] = "instance", xp: Namespace
) -> Array:
    """The softmax over all of each sample, or with `mode="channel"` over axis 1."""
    if mode == "channel":
        return probabilities(xp, data, checked_axis(1, data.ndim))
    return probabilities(xp, data.reshape(data.shape[0], math.prod(data.shape[1:])), 1).reshape(data.shape)


@operator(weights=lambda shape, attrs: {"label": shape[:1]})
def softmax_cross_entropy(data: Array, label: Array, *, xp: Namespace) -> Array:
    """The sum over the batch of `-log(softmax(data)[label])`. Labels are clipped to the classes."""
    check_rank(data, "NC")
    check_shapes({"label": data.shape[:1]}, label=label)
    index = xp.clip(as_indices(xp, label, data.shape[1]), 0, data.shape[1] - 1)
    picked = xp.take_along_axis(log_probabilities(xp, widen(data), 1), index[:, None], 1)
    return narrow(-picked.sum().reshape(1), data.dtype)
