"""Convolution, its transpose, and the unfolding of images into columns."""

from __future__ import annotations

import math
from typing import Any

import jax
import jax.numpy as jnp

from jmx.ops.attributes import Array, Shape
from jmx.ops.cpu import follows_convolution, note_convolution, stored, stored_in_training
from jmx.ops.neural.convolution_forms import convolve, deconvolve
from jmx.ops.neural.layers import check_rank, check_shapes, data_weight_bias
from jmx.ops.neural.windows import (
    Layout,
    Window,
    from_channels_last,
    is_channels_last,
    per_axis,
    to_channels_last,
)
from jmx.ops.precision import floats_only
from jmx.ops.registry import Attrs, operator

_HINTS = ("workspace", "cudnn_tune", "cudnn_off")


def weight_shapes(shape: Shape, attrs: Attrs, transposed: bool) -> dict[str, Shape]:
    """The shapes of the weight and the bias, for data of `shape`."""
    kernel, filters, groups = attrs["kernel"], attrs["num_filter"], attrs["num_group"]
    if len(shape) != len(kernel) + 2:
        raise ValueError(f"a kernel of {kernel} needs data with {len(kernel) + 2} axes, not {len(shape)}")
    last = is_channels_last(attrs["layout"])
    channels = shape[-1 if last else 1]
    if filters < 1 or groups < 1 or channels % groups or filters % groups:
        raise ValueError(f"num_group={groups} must divide both {channels} channels and {filters} filters")
    outer, inner = (channels, filters // groups) if transposed else (filters, channels // groups)
    return {"weight": (outer, *kernel, inner) if last else (outer, inner, *kernel), "bias": (filters,)}


def _operands(data: Array, weight: Array, bias: Array, transposed: bool, **attrs: Any) -> tuple[Array, Array]:
    """The data with its channels last and the weight with its kernel last, checked."""
    floats_only(data, weight, bias)
    check_shapes(weight_shapes(data.shape, attrs, transposed), weight=weight, bias=bias)
    layout = attrs["layout"]
    image = to_channels_last(data, layout, data.ndim - 2)
    return image, jnp.moveaxis(weight, -1, 1) if is_channels_last(layout) else weight


@operator(
    "Convolution",
    aliases=["Convolution_v1"],
    inputs=data_weight_bias,
    weights=lambda shape, attrs: weight_shapes(shape, attrs, transposed=False),
    hints=_HINTS,
)
def convolution(
    data: Array,
    weight: Array,
    bias: Array = None,
    *,
    kernel: Shape,
    stride: Shape = (),
    dilate: Shape = (),
    pad: Shape = (),
    num_filter: int,
    num_group: int = 1,
    no_bias: bool = False,
    layout: Layout | None = None,
) -> Array:
    """Slide `num_filter` filters, unflipped, over data with 1 to 3 spatial axes.

    By default the data is `(batch, channels, *sizes)` and the weight `(num_filter, channels / num_group,
    *kernel)`. A `layout` that ends in C puts the channels last in both.
    """
    window = Window.of(kernel, stride, dilate, pad)
    image, weight = _operands(
        data, weight, bias, False, kernel=kernel, num_filter=num_filter, num_group=num_group, layout=layout
    )
    window.positions(image.shape[1:-1])  # Refuses a kernel that does not fit.
    out = convolve(image, weight, window, num_group)
    # Outside a network the transpose may stay, and a loop that is fused with it takes twice as long.
    keep = stored_in_training if is_channels_last(layout) or follows_convolution(jnp, data) else stored
    if not is_channels_last(layout):
        note_convolution(out)
    return from_channels_last(keep(out if bias is None else out + bias), layout)


@operator(
    "Deconvolution",
    inputs=data_weight_bias,
    weights=lambda shape, attrs: weight_shapes(shape, attrs, transposed=True),
    hints=_HINTS,
)
def deconvolution(
    data: Array,
    weight: Array,
    bias: Array = None,
    *,
    kernel: Shape,
    stride: Shape = (),
    dilate: Shape = (),
    pad: Shape = (),
    adj: Shape = (),
    target_shape: Shape = (),
    num_filter: int,
    num_group: int = 1,
    no_bias: bool = True,
    layout: Layout | None = None,
) -> Array:
    """The transpose of `Convolution`, with a weight of `(channels, num_filter / num_group, *kernel)`.

    An axis of size `n` grows to `stride * (n - 1) + dilate * (kernel - 1) + 1 - 2 * pad + adj`.
    `target_shape` chooses `pad` and `adj` to give those sizes.
    """
    window, rank = Window.of(kernel, stride, dilate, pad), len(kernel)
    image, weight = _operands(
        data, weight, bias, True, kernel=kernel, num_filter=num_filter, num_group=num_group, layout=layout
    )
    whole = tuple(s * (n - 1) + reach for s, n, reach in zip(window.stride, image.shape[1:-1], window.reach))
    if any(target_shape):
        sizes = per_axis("target_shape", target_shape, rank, 1)
        if any(size > most for size, most in zip(sizes, whole)):
            raise ValueError(f"target_shape can be {whole} at most, not {sizes}")
        before = [(most - size + 1) // 2 for size, most in zip(sizes, whole)]
    else:
        before = [cells for cells, _ in window.padding]
        sizes = tuple(n - 2 * p + a for n, p, a in zip(whole, before, per_axis("adj", adj, rank, 0)))
        if min(sizes) < 1:
            raise ValueError(f"pad={pad} leaves nothing of an output of {whole}")
    window = window._replace(
        padding=tuple((p, most - size - p) for p, size, most in zip(before, sizes, whole))
    )
    out = deconvolve(image, weight, window, num_group, sizes)
    return from_channels_last(out if bias is None else out + bias, layout)


@operator()
def im2col(data: Array, *, kernel: Shape, stride: Shape = (), dilate: Shape = (), pad: Shape = ()) -> Array:
    """Each window of `(batch, channels, *sizes)` as a column of `(batch, channels * cells, windows)`."""
    window = Window.of(kernel, stride, dilate, pad)
    check_rank(data, "NC" + "DHW"[-len(kernel) :])
    columns = jnp.stack(window.taps(data, first_axis=2), 2)
    return columns.reshape(data.shape[0], math.prod(columns.shape[1:3]), math.prod(columns.shape[3:]))


@operator()
def col2im(
    data: Array, *, output_size: Shape, kernel: Shape, stride: Shape = (), dilate: Shape = (), pad: Shape = ()
) -> Array:
    """The transpose of `im2col`: add each column to its window in an image of `output_size`."""
    floats_only(data)
    check_rank(data, "NCL")
    sizes = per_axis("output_size", output_size, len(kernel), 1)
    cells, windows = math.prod(kernel), math.prod(Window.of(kernel, stride, dilate, pad).positions(sizes))
    if data.shape[1] % cells or data.shape[2] != windows:
        raise ValueError(f"the data must have shape (batch, a multiple of {cells}, {windows})")
    image = jax.ShapeDtypeStruct((data.shape[0], data.shape[1] // cells, *sizes), data.dtype)
    fold = jax.linear_transpose(
        lambda x: im2col(x, kernel=kernel, stride=stride, dilate=dilate, pad=pad), image
    )
    return fold(data)[0]
