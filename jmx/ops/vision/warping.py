"""Reading images at computed places, and comparing them at a range of displacements."""

from __future__ import annotations

import functools
import itertools
from typing import Literal

import jax
import jax.numpy as jnp
import numpy as np

from jmx.ops.attributes import Array, Shape
from jmx.ops.cpu import stored
from jmx.ops.neural.layers import check_rank, check_shapes
from jmx.ops.neural.pooling import pooling
from jmx.ops.neural.windows import Window, per_axis
from jmx.ops.precision import floats_only, matmul, narrow, widen
from jmx.ops.registry import operator


@jax.checkpoint  # Reading again in backward is cheaper than keeping four neighbours of every place.
def interpolate(images: Array, which: Array, y: Array, x: Array) -> Array:
    """The channels of NHWC `images[which]` at fractional rows `y` and columns `x`. Outside lie zeros."""
    _, height, width, _ = images.shape
    down, right = np.indices((2, 2), y.dtype).reshape(2, 4, *(1,) * y.ndim)
    row, column = jnp.floor(y) + down, jnp.floor(x) + right
    weight = (1 + (2 * down - 1) * (y - row)) * (1 + (2 * right - 1) * (x - column))
    inside = (row >= 0) & (row < height) & (column >= 0) & (column < width)
    cell = (which * height + row.astype("int32")) * width + column.astype("int32")
    # Once the places are stored, reading and adding the four neighbours is one loop over the channels.
    cell, inside, weight = stored((jnp.where(inside, cell, 0), inside, weight))
    cells = images.reshape(-1, images.shape[3])
    terms = (
        jnp.where(inside[i, ..., None], jnp.take(cells, cell[i], 0, mode="clip"), 0) * weight[i, ..., None]
        for i in range(4)
    )
    return functools.reduce(jnp.add, terms)


@operator("GridGenerator")
def grid_generator(
    data: Array, *, transform_type: Literal["affine", "warp"], target_shape: Shape = (0, 0)
) -> Array:
    """The grid `(batch, 2, height, width)` of x and y, from -1 to 1, that `BilinearSampler` reads.

    `affine` data is one 2-by-3 matrix per sample, as `(batch, 6)`. `warp` data is a flow in pixels.
    """
    floats_only(data)
    if transform_type == "warp":
        if data.ndim != 4 or data.shape[1] != 2:
            raise ValueError("a flow must have shape (batch, 2, height, width)")
        pixels = jnp.indices(data.shape[2:], widen(data).dtype)[::-1]
        half = np.maximum(np.array(data.shape[:1:-1]) - 1, 1)[:, None, None] / 2
        return narrow((data + pixels) / half.astype(pixels.dtype) - 1, data.dtype)
    if data.shape[1:] != (6,):
        raise ValueError("affine transforms must have shape (batch, 6)")
    sizes = per_axis("target_shape", target_shape, 2, 1)
    y, x = jnp.meshgrid(*(np.linspace(-1, 1, size, dtype=data.dtype) for size in sizes), indexing="ij")
    points = jnp.stack([x, y, jnp.ones_like(x)]).reshape(3, -1)
    return matmul(jnp, data.reshape(-1, 2, 3), points).reshape(-1, 2, *sizes)


@operator("BilinearSampler", hints=["cudnn_off"])
def bilinear_sampler(data: Array, grid: Array) -> Array:
    """Interpolate NCHW images at the x and y in `grid`, where -1 and 1 are the edge cells; beyond is 0."""
    floats_only(data, grid)
    check_rank(data, "NCHW")
    if grid.ndim != 4 or grid.shape[:2] != (data.shape[0], 2):
        raise ValueError(f"grid must have shape ({data.shape[0]}, 2, height, width)")
    x = (widen(grid[:, 0]) + 1) * ((data.shape[3] - 1) / 2)
    y = (widen(grid[:, 1]) + 1) * ((data.shape[2] - 1) / 2)
    which = jnp.arange(data.shape[0], dtype="int32")[:, None, None]
    return narrow(interpolate(data.transpose(0, 2, 3, 1), which, y, x).transpose(0, 3, 1, 2), data.dtype)


@operator("SpatialTransformer", hints=["cudnn_off"], weights=lambda shape, attrs: {"loc": (shape[0], 6)})
def spatial_transformer(
    data: Array,
    loc: Array,
    *,
    target_shape: Shape = (0, 0),
    transform_type: Literal["affine"],
    sampler_type: Literal["bilinear"],
) -> Array:
    """`BilinearSampler` on the grid that `GridGenerator` makes from the affine transforms `loc`."""
    return bilinear_sampler(
        data, grid_generator(loc, transform_type=transform_type, target_shape=target_shape)
    )


@operator("Correlation")
def correlation(
    data1: Array,
    data2: Array,
    *,
    kernel_size: int = 1,
    max_displacement: int = 1,
    stride1: int = 1,
    stride2: int = 1,
    pad_size: int = 0,
    is_multiply: bool = True,
) -> Array:
    """Compare patches of `data1` with displaced patches of `data2`, giving one channel per displacement.

    Patches lie `stride1` apart, and displacements `stride2`. A comparison is the mean product or, without
    `is_multiply`, the mean absolute difference.
    """
    floats_only(data1, data2)
    check_rank(data1, "NCHW", "data1")
    check_shapes({"data2": data1.shape}, data2=data2)
    if kernel_size % 2 == 0 or stride2 < 1 or max_displacement < 0:
        raise ValueError("kernel_size must be odd, stride2 positive, and max_displacement 0 or more")
    whole = Window.of((kernel_size + 2 * max_displacement,) * 2, pad=(pad_size,) * 2)
    whole.positions(data1.shape[2:])
    inner = whole._replace(padding=((pad_size - max_displacement,) * 2,) * 2)
    first, second = inner.pad(data1, first_axis=2), whole.pad(data2, first_axis=2)

    @jax.checkpoint  # Otherwise backward keeps a displaced copy of the images for each channel.
    def compare(corner: Array) -> Array:
        moved = jax.lax.dynamic_slice(second, (np.int32(0), np.int32(0), *corner), first.shape)
        return (first * moved if is_multiply else jnp.abs(first - moved)).mean(1)

    shifts = range(max_displacement % stride2, 2 * max_displacement + 1, stride2)
    scores = jax.lax.map(compare, np.array(list(itertools.product(shifts, shifts)), "int32"))
    return pooling(scores.swapaxes(0, 1), kernel=(kernel_size,) * 2, stride=(stride1,) * 2, pool_type="avg")
