"""Reading and writing at the positions that another array gives. Float indices are truncated."""

from __future__ import annotations

import math
from typing import Any, Literal

import numpy as np

from jmx.base import FLOAT_DTYPES, float32
from jmx.ops.attributes import Array, DType, Namespace, Shape, number_converter
from jmx.ops.gradients import with_tangent
from jmx.ops.registry import Attrs, Require, operator, unchecked
from jmx.ops.support import as_indices, checked_axis, positions_along, positions_as, widest
from jmx.ops.tensor.arithmetic import same_dtype
from jmx.ops.tensor.casting import cast

Mode = Literal["clip", "wrap", "raise"]


def in_range(xp: Namespace, indices: Array, size: int, mode: Mode, require: Require = unchecked) -> Array:
    """`indices` as positions on an axis of length `size`. With "raise", -1 is the last."""
    if not size and indices.size:
        raise IndexError("cannot index an axis of length 0")
    indices = as_indices(xp, indices, size)
    if mode == "clip":
        return xp.minimum(xp.maximum(indices, 0), size - 1)
    if mode == "raise":
        inside = (indices >= -size) & (indices < size)
        require(inside, f"an index is out of range for an axis of length {size}", IndexError)
    return indices % max(size, 1)


def scatter(xp: Namespace, base: Array, index: Any, values: Array) -> Array:
    """A copy of `base` with `values` at `index`."""
    if xp is not np:
        return base.at[index].set(values)
    result = base.copy()
    result[index] = values
    return result


@operator()
def take(
    a: Array, indices: Array, *, axis: int = 0, mode: Mode = "clip", xp: Namespace, require: Require
) -> Array:
    """The entries of `axis` at `indices`. One out of range is clipped (so -1 means 0), wraps or raises."""
    axis = checked_axis(axis, a.ndim)
    if mode == "raise":
        require(as_indices(xp, indices, a.shape[axis]) >= 0, "a negative index is out of range", IndexError)
    return a.take(in_range(xp, indices, a.shape[axis], mode, require), axis, mode="clip")


def _table_shape(data_shape: Shape, attrs: Attrs) -> dict[str, Shape]:
    return {"weight": (attrs["input_dim"], attrs["output_dim"])}


@operator("Embedding", aliases=["_contrib_SparseEmbedding"], weights=_table_shape, hints=["deterministic"])
def embedding(
    data: Array,
    weight: Array,
    *,
    input_dim: int,
    output_dim: int,
    dtype: DType = float32,
    sparse_grad: bool = False,
    xp: Namespace,
) -> Array:
    """The row of `weight` for each id in `data`; ids out of range are clipped.

    `dtype` is the weight's where a Symbol has to infer it. The result has the weight's dtype.
    """
    if weight.shape != (input_dim, output_dim):
        raise ValueError(f"the weight must have shape (input_dim, output_dim) = {(input_dim, output_dim)}")
    return take(weight, data, xp=xp, require=unchecked)


@operator(aliases=["choose_element_0index"])
def pick(
    data: Array,
    index: Array,
    *,
    axis: int | None = -1,
    keepdims: bool = False,
    mode: Literal["clip", "wrap"] = "clip",
    xp: Namespace,
) -> Array:
    """One element from each line along `axis`, at the position that `index` holds for that line."""
    if axis is None:
        raise ValueError("axis cannot be None")
    along = checked_axis(axis, data.ndim)
    before, after = data.shape[:along], data.shape[along + 1 :]
    if index.size != math.prod(before + after):
        raise ValueError(f"expected an index of shape {before + after}")
    index = in_range(xp, index, data.shape[along], mode).reshape((*before, 1, *after))

    def forward(data: Array, index: Array) -> Array:
        return xp.take_along_axis(data, index, along, **({} if xp is np else {"mode": "promise_in_bounds"}))

    def tangent(d: tuple[Array, ...], out: Array, data: Array, index: Array) -> Array:
        # Its transpose is a select, which fuses with the softmax before it; a scatter would not.
        return xp.where(positions_along(xp, data.shape, along) == index, d[0], 0).sum(along, keepdims=True)

    picked = (
        with_tangent(xp, forward, tangent, data, index)
        if data.dtype in FLOAT_DTYPES
        else forward(data, index)
    )
    return picked if keepdims else picked.reshape(before + after or (1,))


@operator()
def batch_take(a: Array, indices: Array, *, xp: Namespace) -> Array:
    """One element from each row: `a[i, indices[i]]`."""
    if a.ndim < 2:
        raise ValueError("expected at least two dimensions")
    return pick(a, indices, xp=xp).reshape(indices.shape)


@operator()
def fill_element_0index(lhs: Array, mhs: Array, rhs: Array, *, xp: Namespace, require: Require) -> Array:
    """The matrix `lhs` with `mhs[i]` at `[i, rhs[i]]`."""
    if lhs.ndim != 2 or not mhs.shape == rhs.shape == lhs.shape[:1]:
        raise ValueError("expected a matrix, then a value and a position for each row")
    same_dtype(lhs, mhs)
    columns = in_range(xp, rhs, lhs.shape[1], "raise", require)
    return xp.where(positions_along(xp, lhs.shape, 1) == columns[:, None], mhs[:, None], lhs)


@operator()
def one_hot(
    indices: Array,
    *,
    depth: int,
    on_value: float = 1.0,
    off_value: float = 0.0,
    dtype: DType = float32,
    xp: Namespace,
) -> Array:
    """A new last axis of length `depth`, with `on_value` at each index. One out of range sets nothing."""
    if depth < 0:
        raise ValueError(f"depth={depth} must not be negative")
    on, off = (dtype.type(number_converter(dtype)(value)) for value in (on_value, off_value))
    indices = as_indices(xp, indices, depth)
    if xp is not np or indices.size * depth < 4096:
        return xp.where(indices[..., None] == positions_along(xp, (depth,), 0), on, off)
    flat, rows = indices.ravel(), np.full((*indices.shape, depth), off)
    inside = np.flatnonzero((flat >= 0) & (flat < depth))
    rows.put(inside * depth + flat[inside], on)
    return rows


def _coordinates(xp: Namespace, indices: Array, shape: Shape, require: Require) -> tuple[Array, ...]:
    if not indices.ndim or not 0 < len(indices) <= len(shape):
        raise ValueError(f"the first axis of the indices must hold 1 to {len(shape)} coordinates")
    indices = indices if indices.ndim > 1 else indices[:, None]
    return tuple(in_range(xp, indices[i], shape[i], "raise", require) for i in range(len(indices)))


@operator()
def gather_nd(data: Array, indices: Array, *, xp: Namespace, require: Require) -> Array:
    """`data[indices[0], indices[1], ...]`: the first axis of `indices` holds the coordinates."""
    return data[_coordinates(xp, indices, data.shape, require)]


def _targets(xp: Namespace, data: Array, indices: Array, shape: Shape, require: Require) -> tuple[Array, ...]:
    coordinates = _coordinates(xp, indices, shape, require)
    if data.shape != (expected := coordinates[0].shape + shape[len(coordinates) :]):
        raise ValueError(f"these indices into {shape} need data of shape {expected}")
    return coordinates


@operator()
def scatter_nd(data: Array, indices: Array, *, shape: Shape, xp: Namespace, require: Require) -> Array:
    """Zeros of `shape` with `data` at `indices`: the inverse of `gather_nd`."""
    return scatter(xp, xp.zeros(shape, data.dtype), _targets(xp, data, indices, shape, require), data)


@operator("_backward_gather_nd")
def scatter_add_nd(data: Array, indices: Array, *, shape: Shape, xp: Namespace, require: Require) -> Array:
    """`scatter_nd` that sums the values of repeated indices."""
    total, targets = xp.zeros(shape, data.dtype), _targets(xp, data, indices, shape, require)
    if xp is not np:
        return total.at[targets].add(data)
    np.add.at(total, targets, data)
    return total


@operator("_contrib_index_copy")
def index_copy(
    old_tensor: Array, index_vector: Array, new_tensor: Array, *, xp: Namespace, require: Require
) -> Array:
    """`old_tensor` with its rows at `index_vector` replaced by those of `new_tensor`."""
    same_dtype(old_tensor, new_tensor)
    return scatter(
        xp, old_tensor, _targets(xp, new_tensor, index_vector[None], old_tensor.shape, require), new_tensor
    )


@operator()
def where(condition: Array, x: Array, y: Array, *, xp: Namespace) -> Array:
    """`x` where `condition` is not 0, and otherwise `y`. A vector as the condition picks whole rows."""
    same_dtype(x, y)
    if x.shape != y.shape or condition.shape not in (x.shape, x.shape[:1]):
        raise ValueError("x and y need one shape, and the condition that shape or one value for each row")
    return xp.where((condition != 0).reshape(condition.shape + (1,) * (x.ndim - condition.ndim)), x, y)


def _kept_positions(data: np.ndarray, index: np.ndarray, *, axis: int) -> np.ndarray:
    return (index.ravel() != 0).nonzero()[0].astype("int32" if index.size < 2**31 else "int64")


@operator("_contrib_boolean_mask", plan=_kept_positions)
def boolean_mask(data: Array, index: Array, *, axis: int = 0, xp: Namespace, plan: Array) -> Array:
    """The entries of `axis` at which the vector `index` is not 0."""
    axis = checked_axis(axis, data.ndim)
    if index.shape != (data.shape[axis],):
        raise ValueError(f"the mask must be a vector as long as axis {axis}")
    return data.take(plan, axis, mode="clip")


@operator("_contrib_index_array")
def index_array(data: Array, *, axes: Shape | None = None, xp: Namespace) -> Array:
    """Each element's own coordinates on `axes` (by default all), as int64 along a new last axis."""
    chosen = range(data.ndim) if axes is None else [checked_axis(axis, data.ndim) for axis in axes]
    grid = xp.indices(data.shape, widest(xp, "int64"))
    return xp.moveaxis(grid[np.array(chosen, "int32")], 0, -1)


def _strides(shape: Shape) -> list[int]:
    return [math.prod(shape[i + 1 :]) for i in range(len(shape))]


@operator("_ravel_multi_index", aliases=["ravel_multi_index"])
def ravel_multi_index(data: Array, *, shape: Shape, xp: Namespace, require: Require) -> Array:
    """Positions in a flattened array of `shape`, from coordinates on axis 0. `shape[0]` may be -1."""
    if data.ndim < 2 or len(data) != len(shape):
        raise ValueError(f"the first axis must hold {len(shape)} coordinates")
    size = math.prod(shape) if shape[0] > 0 else np.iinfo(widest(xp, "int64")).max - 128
    flat = sum(row * stride for row, stride in zip(as_indices(xp, data, size), _strides(shape)))
    return positions_as(flat, data.dtype, size, require)


@operator("_unravel_index", aliases=["unravel_index"])
def unravel_index(data: Array, *, shape: Shape, xp: Namespace) -> Array:
    """Coordinates along a new first axis, from positions in a flattened array of `shape`."""
    flat = cast(data, dtype=widest(xp, "int64"), xp=xp)
    rows = [
        flat // stride % size if size > 0 else flat // stride for size, stride in zip(shape, _strides(shape))
    ]
    return xp.stack(rows).astype(data.dtype)
