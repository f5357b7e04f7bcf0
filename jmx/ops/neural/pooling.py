"""Pooling over windows."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any, Literal

import jax
import jax.numpy as jnp
import numpy as np

from jmx.base import FLOAT_DTYPES
from jmx.ops.attributes import Array, Shape
from jmx.ops.cpu import follows_convolution, stored, stored_in_training, worth_tuning
from jmx.ops.gradients import with_tangent
from jmx.ops.neural.layers import check_rank
from jmx.ops.neural.windows import Layout, Window, from_channels_last, to_channels_last
from jmx.ops.precision import narrow, widen
from jmx.ops.registry import operator

_MOST_TAPS = 27


def _reduce(image: Array, window: Window, start: float, combine: Callable[[Array, Array], Array]) -> Array:
    padding = ((0, 0), *window.padding, (0, 0))
    return jax.lax.reduce_window(
        image, np.array(start, image.dtype), combine, (1, *window.kernel, 1), (1, *window.stride, 1), padding
    )


def _passes(image: Array, window: Window) -> list[Window]:
    """The windows over which to combine shifted images, one after another. With none, XLA does the work.

    On a CPU, XLA's own windows are slow, above all in backward. A large window that overlaps its neighbours
    goes axis by axis, from the last, so that a tie still goes to the first cell.
    """
    if not worth_tuning(image) or max(window.kernel) > _MOST_TAPS:
        return []
    if window.cells <= _MOST_TAPS:
        return [window]
    counts = window.positions(image.shape[1:-1])
    if not any(n > 1 and s < k for n, s, k in zip(counts, window.stride, window.kernel)):
        return []
    return [window.split(axis)[0] for axis in reversed(range(len(window.kernel)))]


def _combined(combine: Callable[[Array, Array], Array], image: Array, window: Window, fill: float) -> Array:
    """Windows that overlap or jut out read a copy with its channels last, so they write in that order too."""
    out = functools.reduce(combine, window.taps(image, fill))
    overlap = any(s < k for s, k in zip(window.stride, window.kernel))
    return stored(out) if overlap or np.any(window.padding) else out


def _maximum_of_taps(image: Array, window: Window) -> Array:
    def tangent(d: tuple[Array], out: Array, image: Array) -> Array:
        winner = jnp.zeros(out.shape, "int32")
        for cell, tap in reversed(list(enumerate(window.taps(image, -math.inf)))):
            winner = jnp.where(tap == out, np.int32(cell), winner)
        winner = jax.lax.optimization_barrier(winner)
        return functools.reduce(
            jnp.add, (jnp.where(winner == i, tap, 0) for i, tap in enumerate(window.taps(d[0])))
        )

    return with_tangent(jnp, lambda x: _combined(jnp.maximum, x, window, -math.inf), tangent, image)


def window_sums(image: Array, window: Window) -> Array:
    """The sum of each window of `(batch, *sizes, channels)`."""
    if window.kernel == image.shape[1:-1] and not np.any(window.padding):
        keep = stored if follows_convolution(jnp, image) else jnp.asarray
        return keep(keep(image).sum(tuple(range(1, image.ndim - 1)), image.dtype, keepdims=True))
    if not (passes := _passes(image, window)):
        return _reduce(image, window, 0, jax.lax.add)
    for number, each in enumerate(passes):
        image = _combined(jnp.add, stored(image) if number else image, each, 0)
    return image


def window_maxima(image: Array, window: Window) -> Array:
    """The maximum of each window of `(batch, *sizes, channels)`. In a tie the first gets the gradient."""
    floats = image.dtype in FLOAT_DTYPES
    lowest: Any = (jnp.finfo if floats else jnp.iinfo)(image.dtype).min
    if floats and (passes := _passes(image, window)):
        out = stored_in_training(image)
        for number, each in enumerate(passes):
            out = stored_in_training(_maximum_of_taps(stored(out) if number else out, each))
    else:
        out = _reduce(image, window, -math.inf if floats else lowest, jax.lax.max)
    filled = _cells_inside(image.shape[1:-1], window, (0,) * len(window.kernel)) > 0
    return out if filled.all() else jnp.where(filled, out, lowest)


def _cells_inside(sizes: Shape, window: Window, margins: Shape) -> np.ndarray:
    """How many cells of each window lie within `margins` of the image, as `(*positions, 1)`."""
    counts = []
    for axis, positions in enumerate(window.positions(sizes)):
        start = np.arange(positions) * window.stride[axis] - window.padding[axis][0]
        first, last = np.clip(
            [start, start + window.kernel[axis]], -margins[axis], sizes[axis] + margins[axis]
        )
        counts.append(last - first)
    return functools.reduce(np.multiply.outer, counts)[..., None]


def _extend(window: Window, sizes: Shape, convention: str) -> Window:
    """`window` with the padding at the far end that `convention` asks for."""
    padded = window.padded(sizes)
    if convention == "full":
        extra = [(k - n) % s for n, k, s in zip(padded, window.kernel, window.stride)]
    elif convention == "same":
        if np.any(window.padding):
            raise ValueError("pooling_convention='same' chooses the padding, so pad must be 0")
        extra = [max((n - 1) // s * s + k - n, 0) for n, k, s in zip(padded, window.kernel, window.stride)]
    else:
        return window
    return window._replace(padding=tuple((p, p + more) for (p, _), more in zip(window.padding, extra)))


def _root(total: Array, p: int) -> Array:
    # A window of zeros gets a gradient of 0, where the root's own slope is infinite.
    empty = total == 0
    size = jnp.abs(jnp.where(empty, 1, total)) ** (1 / p)
    return total if p == 1 else jnp.where(empty, 0, jnp.where(total < 0, -size, size))


@operator("Pooling", hints=["cudnn_off"])
def pooling(
    data: Array,
    *,
    kernel: Shape = (),
    pool_type: Literal["max", "avg", "sum", "lp"] = "max",
    global_pool: bool = False,
    pooling_convention: Literal["valid", "full", "same"] = "valid",
    stride: Shape = (),
    pad: Shape = (),
    p_value: int | None = None,
    count_include_pad: bool | None = None,
    layout: Layout | None = None,
) -> Array:
    """The maximum, mean, sum or `p_value`-norm of each window, or with `global_pool` of each channel.

    `"valid"` drops a last window that does not fit, `"full"` keeps it, and `"same"` gives
    `ceil(size / stride)` windows. A mean counts the cells of `pad` unless `count_include_pad` is False.
    """
    if not 3 <= data.ndim <= 5:
        raise ValueError(f"the data must have 3 to 5 axes, not {data.ndim}")
    window = None if global_pool else Window.of(kernel, stride, (), pad if any(pad) else ())
    image = to_channels_last(data, layout, data.ndim - 2 if global_pool else len(kernel))
    sizes = image.shape[1:-1]
    window = Window.of(sizes) if window is None else _extend(window, sizes, pooling_convention)
    window.positions(sizes)
    if pool_type == "max":
        return from_channels_last(window_maxima(image, window), layout)
    image = widen(image)
    if pool_type == "lp":
        if p_value is None or p_value < 1:
            raise ValueError("pool_type='lp' needs a p_value of 1 or more")
        out = _root(window_sums(image**p_value, window), p_value)
    else:
        out = window_sums(image, window)
    if pool_type == "avg":
        margins = tuple(0 if count_include_pad is False else before for before, _ in window.padding)
        cells = np.maximum(_cells_inside(sizes, window, margins), 1)
        out = out / (int(cells.max()) if cells.min() == cells.max() else cells.astype(out.dtype))
    return from_channels_last(narrow(out, data.dtype), layout)


@operator("Pooling_v1")
def pooling_v1(
    data: Array,
    *,
    kernel: Shape = (),
    pool_type: Literal["max", "avg", "sum"] = "max",
    global_pool: bool = False,
    pooling_convention: Literal["valid", "full"] = "valid",
    stride: Shape = (),
    pad: Shape = (),
) -> Array:
    """The older `Pooling`, in which padding counts as zeros, for a maximum too."""
    check_rank(data, "NCHW")
    if global_pool:
        return pooling(data, pool_type=pool_type, global_pool=True)
    window = _extend(Window.of(kernel, stride, (), pad), data.shape[2:], pooling_convention)
    return pooling(window.pad(data, first_axis=2), kernel=kernel, pool_type=pool_type, stride=stride)
