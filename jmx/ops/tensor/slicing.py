"""Cutting arrays into parts, and joining them."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from jmx.ops.attributes import Array, Namespace, Operand, Shape
from jmx.ops.cpu import looks_convolved, stored
from jmx.ops.neural.windows import from_channels_last, to_channels_last
from jmx.ops.registry import Attrs, operator
from jmx.ops.support import checked_axes, checked_axis
from jmx.ops.tensor.arithmetic import same_dtype
from jmx.ops.tensor.gathering import scatter

Bounds = tuple[int | None, ...]


def along(axis: int, index: slice | int) -> tuple[slice | int, ...]:
    """The subscript that applies `index` to `axis`."""
    return (slice(None),) * axis + (index,)


def window(shape: Shape, begin: Bounds, end: Bounds, step: Bounds) -> tuple[slice, ...]:
    """The subscript that the attributes of `slice` stand for."""
    if len(begin) != len(end) or len(begin) > len(shape) or len(step) not in (0, len(begin)):
        raise ValueError(f"begin={begin}, end={end} and any step need one length, of at most {len(shape)}")
    return tuple(itertools.starmap(slice, itertools.zip_longest(begin, end, step)))


@operator("slice", aliases=["crop"])
def strided_slice(data: Array, *, begin: Bounds, end: Bounds, step: Bounds = (), xp: Namespace) -> Array:
    """A copy of `data[begin[0]:end[0]:step[0], begin[1]:end[1]:step[1], ...]`."""
    return data[window(data.shape, begin, end, step)]


@operator("_slice_assign", aliases=["_crop_assign"])
def slice_assign(
    lhs: Array, rhs: Array, *, begin: Bounds, end: Bounds, step: Bounds = (), xp: Namespace
) -> Array:
    """`lhs` with `rhs` in place of the part that `slice` would give."""
    same_dtype(lhs, rhs)
    return scatter(xp, lhs, window(lhs.shape, begin, end, step), rhs)


@operator("_slice_assign_scalar", aliases=["_crop_assign_scalar"])
def slice_assign_scalar(
    data: Array, *, scalar: Operand = 0, begin: Bounds, end: Bounds, step: Bounds = (), xp: Namespace
) -> Array:
    """`data` with `scalar` throughout the part that `slice` would give."""
    return scatter(xp, data, window(data.shape, begin, end, step), scalar)


def axis_window(shape: Shape, axis: int, begin: int, end: int | None) -> tuple[slice | int, ...]:
    """The subscript that the attributes of `slice_axis` stand for."""
    axis = checked_axis(axis, len(shape))
    size = shape[axis]
    start = begin + size if begin < 0 else begin
    stop = size if end is None else end + size if end < 0 else end
    if not 0 <= start <= stop <= size:
        raise ValueError(f"begin={begin}, end={end} is not a range within an axis of length {size}")
    return along(axis, slice(start, stop))


@operator()
def slice_axis(data: Array, *, axis: int, begin: int, end: int | None, xp: Namespace) -> Array:
    """A copy of the range `begin:end` of one axis. `end=None` runs to the end."""
    return data[axis_window(data.shape, axis, begin, end)]


@operator()
def slice_like(data: Array, shape_like: Array, *, axes: Shape = (), xp: Namespace) -> Array:
    """The leading part of `data` that is as long as `shape_like` on `axes` (by default all)."""
    if not axes and data.ndim != shape_like.ndim:
        raise ValueError("without `axes`, the inputs need the same number of dimensions")
    index = [slice(None)] * data.ndim
    for axis in checked_axes(axes or range(data.ndim), data.ndim):
        size = shape_like.shape[checked_axis(axis, shape_like.ndim)]
        if size > data.shape[axis]:
            raise ValueError(f"shape_like is longer than data on axis {axis}")
        index[axis] = slice(size)
    return data[tuple(index)]


def _parts(xp: Namespace, data: Array, axis: int, starts: Sequence[int], squeeze_axis: bool) -> list[Array]:
    # One split has a concatenation as its gradient, where separate slices would each be padded and summed.
    parts = xp.split(data, starts, axis)[1:] if starts[0] else xp.split(data, starts[1:], axis)
    if squeeze_axis and any(part.shape[axis] != 1 for part in parts):
        raise ValueError("squeeze_axis needs parts of length 1")
    return [part.squeeze(axis) for part in parts] if squeeze_axis else list(parts)


def _numbered_outputs(attrs: Attrs) -> list[str]:
    return [f"output{i}" for i in range(attrs["num_outputs"])]


@operator("SliceChannel", aliases=["split"], outputs=_numbered_outputs)
def split(
    data: Array, *, num_outputs: int, axis: int = 1, squeeze_axis: bool = False, xp: Namespace
) -> list[Array]:
    """Cut `axis` into `num_outputs` equal parts. `squeeze_axis` drops it from parts of length 1."""
    axis = checked_axis(axis, data.ndim)
    if num_outputs < 1 or data.shape[axis] % num_outputs:
        raise ValueError(f"axis {axis} does not divide into {num_outputs} equal parts")
    length = data.shape[axis] // num_outputs
    return _parts(xp, data, axis, [i * length for i in range(num_outputs)], squeeze_axis)


@operator("_split_v2", outputs=lambda attrs: attrs["sections"] or len(attrs["indices"]))
def split_v2(
    data: Array,
    *,
    indices: Shape,
    axis: int = 1,
    squeeze_axis: bool = False,
    sections: int = 0,
    xp: Namespace,
) -> list[Array]:
    """Cut `axis` into `sections` equal parts, or into parts that start at each of `indices`."""
    if sections:
        return split(data, num_outputs=sections, axis=axis, squeeze_axis=squeeze_axis, xp=xp)
    axis = checked_axis(axis, data.ndim)
    if not indices or any(a > b for a, b in itertools.pairwise((0, *indices, data.shape[axis]))):
        raise ValueError(f"indices={indices} must rise within an axis of length {data.shape[axis]}")
    return _parts(xp, data, axis, indices, squeeze_axis)


def _joinable(arrays: Sequence[Array]) -> None:
    if not arrays:
        raise ValueError("expected at least one array")
    same_dtype(*arrays)


@operator("Concat", aliases=["concat"], count_attr="num_args")
def concat(*data: Array, dim: int = 1, xp: Namespace) -> Array:
    """Join arrays along the existing axis `dim`."""
    _joinable(data)
    axis = checked_axis(dim, data[0].ndim)
    if axis == 1 and looks_convolved(xp, data[0]) and {each.ndim for each in data} == {4}:
        # Stored, or XLA would work out all of a dense block's earlier layers again for each later one.
        images = stored([to_channels_last(each, None, 2) for each in data])
        return from_channels_last(stored(xp.concatenate(images, 3)), None)
    return xp.concatenate(data, axis)


@operator(count_attr="num_args")
def stack(*data: Array, axis: int = 0, xp: Namespace) -> Array:
    """Join arrays of one shape along a new axis."""
    _joinable(data)
    return xp.stack(data, checked_axis(axis, data[0].ndim + 1))
