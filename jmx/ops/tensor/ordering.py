"""Sorting and counting. Equal values keep their order, and NaN counts as the largest."""

from __future__ import annotations

from typing import Literal

import jax
import numpy as np

from jmx.base import FLOAT_DTYPES, float32
from jmx.ops.attributes import Array, DType, Namespace
from jmx.ops.cpu import worth_tuning
from jmx.ops.gradients import stop_gradient
from jmx.ops.precision import as_floats
from jmx.ops.registry import Attrs, Require, operator
from jmx.ops.support import checked_axis, int32, positions_as, widest


def _lines(data: Array, axis: int | None) -> tuple[Array, int]:
    return (data.reshape(-1), 0) if axis is None else (data, checked_axis(axis, data.ndim))


def _clear_winners(keys: np.ndarray, is_ascend: bool, k: int) -> np.ndarray | None:
    """The places of each line's first `k` without a sort, unless ties or NaNs blur where they end."""
    rank = k - 1 if is_ascend else -k
    bound = np.partition(keys, rank)[..., rank, None]
    chosen = keys <= bound if is_ascend else ~(keys < bound)
    if (np.count_nonzero(chosen, -1) != k).any():
        return None
    return (np.flatnonzero(chosen) % keys.shape[-1]).reshape(*keys.shape[:-1], k)


def _packs(xp: Namespace, keys: Array) -> bool:
    if xp is np:
        return keys.size > 1024
    return worth_tuning(keys) and widest(xp, "int64") == np.int64 and isinstance(keys.shape[-1], int)


def _order_by_bits(xp: Namespace, keys: Array, is_ascend: bool) -> Array:
    """A stable order from a plain sort of integers, each a key and its position, which is many times faster."""
    bits = xp.where(keys == 0, 0, xp.where(xp.isnan(keys), np.nan, keys)).view(int32)
    ranks = bits ^ (bits >> 31 & 0x7FFFFFFF)
    packed = (ranks if is_ascend else ~ranks).astype(np.int64) << 32 | xp.arange(
        keys.shape[-1], dtype=np.int64
    )
    return xp.sort(packed, stable=False).astype(int32)


def _order(xp: Namespace, data: Array, axis: int, is_ascend: bool, k: int) -> Array:
    """The positions of the first `k` values along `axis`, once sorted."""
    keys, size = stop_gradient(xp, data).swapaxes(axis, -1), data.shape[axis]
    order: Array
    if xp is not np and k < size and keys.dtype in FLOAT_DTYPES:
        # Far faster than a sort, but it orders by bits: so zeros get one sign, and NaNs the right one.
        keys = xp.where(keys == 0, 0, -keys if is_ascend else keys)
        order = jax.lax.top_k(xp.where(xp.isnan(keys), -np.nan if is_ascend else np.nan, keys), k)[1]
    elif xp is np and k < size and (places := _clear_winners(keys, is_ascend, k)) is not None:
        order = np.take_along_axis(
            places, _order(np, np.take_along_axis(keys, places, -1), -1, is_ascend, k), -1
        )
    elif keys.dtype == float32 and _packs(xp, keys) and size < 2**31:
        order = _order_by_bits(xp, keys, is_ascend)[..., :k]
    elif is_ascend:
        order = xp.argsort(keys, stable=True)[..., :k]
    else:
        order = size - 1 - xp.argsort(keys[..., ::-1], stable=True)[..., ::-1][..., :k]
    return order.swapaxes(axis, -1)


@operator(costly=True)
def sort(data: Array, *, axis: int | None = -1, is_ascend: bool = True, xp: Namespace) -> Array:
    """The values in order along `axis`; with None, of the flattened input."""
    lines, axis = _lines(data, axis)
    order = _order(xp, lines, axis, is_ascend, lines.shape[axis])
    return xp.take_along_axis(lines, order, axis)


@operator()
def argsort(
    data: Array,
    *,
    axis: int | None = -1,
    is_ascend: bool = True,
    dtype: DType = float32,
    xp: Namespace,
    require: Require,
) -> Array:
    """The positions that put the values along `axis` in order; with None, of the flattened input."""
    lines, axis = _lines(data, axis)
    size = lines.shape[axis]
    return positions_as(_order(xp, lines, axis, is_ascend, size), widest(xp, dtype), size, require)


@operator(outputs=lambda attrs: 2 if attrs["ret_typ"] == "both" else 1, costly=True)
def topk(
    data: Array,
    *,
    axis: int | None = -1,
    k: int = 1,
    ret_typ: Literal["indices", "value", "both", "mask"] = "indices",
    is_ascend: bool = False,
    dtype: DType = float32,
    xp: Namespace,
    require: Require,
) -> Array:
    """The `k` largest along `axis`, or smallest if `is_ascend`; `k < 1` takes all.

    Gives their "indices" in `dtype`, their "value", "both" (values first), or a "mask" of the input's shape.
    """
    lines, axis = _lines(data, axis)
    size = lines.shape[axis]
    if k > size:
        raise ValueError(f"k={k} exceeds the axis's length, {size}")
    order = _order(xp, lines, axis, is_ascend, k if k > 0 else size)
    if ret_typ == "mask":
        return _mask(xp, lines, order, axis).reshape(data.shape)
    if ret_typ == "value":
        return xp.take_along_axis(lines, order, axis)
    indices = positions_as(order, dtype, size, require)
    return indices if ret_typ == "indices" else (xp.take_along_axis(lines, order, axis), indices)


def _mask(xp: Namespace, like: Array, positions: Array, axis: int) -> Array:
    mask = xp.zeros(like.shape, like.dtype)
    if xp is not np:
        return xp.put_along_axis(mask, positions, 1, axis, inplace=False)
    np.put_along_axis(mask, positions, 1, axis)
    return mask


def _histogram_inputs(attrs: Attrs) -> tuple[str, ...]:
    return ("data", "bins") if attrs["bin_cnt"] is None else ("data",)


@operator("_histogram", inputs=_histogram_inputs, outputs=2)
def histogram(
    data: Array,
    bins: Array = None,
    *,
    bin_cnt: int | None = None,
    range: tuple[float, ...] | None = None,
    xp: Namespace,
    require: Require,
) -> tuple[Array, Array]:
    """The int64 counts and the edges of bins: those in `bins`, or `bin_cnt` equal ones over `range`.

    A bin holds its left edge, and the last also its right one.
    """
    if bin_cnt is not None:
        if bin_cnt < 1 or range is None or len(range) != 2 or not range[0] <= range[1]:
            raise ValueError("expected a positive number of bins and range=(low, high)")
        margin = 0.5 if range[0] == range[1] else 0
        edges = np.linspace(range[0] - margin, range[1] + margin, bin_cnt + 1)
        bins = xp.asarray(edges.astype(data.dtype if data.dtype in FLOAT_DTYPES else float32))
    if bins.ndim != 1 or bins.size < 2:
        raise ValueError("the bins must be a vector of at least two edges")
    values, edges, count = as_floats(stop_gradient(xp, data)).reshape(-1), as_floats(bins), bins.size - 1
    require(edges[:-1] <= edges[1:], "the edges of the bins must rise")
    if xp is np:
        return np.histogram(values, np.maximum.accumulate(edges))[0], bins
    # Slot 0 is for values below the first edge, and the last slot for those above the last.
    places = xp.searchsorted(edges, values, side="right", method="scan_unrolled")
    slots = xp.where(values == edges[-1], count, places)
    counts = xp.bincount(slots, length=count + 2)
    return counts[1:-1].astype(widest(xp, "int64")), bins
