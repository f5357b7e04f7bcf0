"""Values, which never change, and their types."""

from __future__ import annotations

import math
import sys
import weakref
from typing import Any

import jax
import numpy as np
from jax.sharding import NamedSharding, PartitionSpec

from jmx.base import FLOAT_DTYPES, MXNetError
from jmx.context import Context
from jmx.engine.cache import BoundedCache
from jmx.engine.state import state, under_transformation

# XLA reads a host buffer in place if it starts at a multiple of this; small ones are as quickly copied.
_ALIGNMENT, _WORTH_ALIGNING = 64, 1 << 16


class ArrayType:
    """A shape, a dtype and a placement. Equal types are one object, so signatures hash quickly."""

    __slots__ = ("shape", "dtype", "ctx", "size", "is_float", "__weakref__")

    def __init__(self, shape: tuple[int, ...], dtype: np.dtype, ctx: Context) -> None:
        self.shape, self.dtype, self.ctx, self.size = shape, dtype, ctx, math.prod(shape)
        self.is_float = dtype in FLOAT_DTYPES

    def abstract(self) -> jax.ShapeDtypeStruct:
        return jax.ShapeDtypeStruct(self.shape, self.dtype, sharding=self.ctx.sharding(self.shape))

    def __repr__(self) -> str:
        return f"{self.dtype}{list(self.shape)}"


_living_types: weakref.WeakValueDictionary[tuple[Any, ...], ArrayType] = weakref.WeakValueDictionary()
_recent_types = BoundedCache(1 << 14)
_contexts: dict[str, Context] = {}


def array_type(shape: tuple[int, ...], dtype: np.dtype, ctx: Context) -> ArrayType:
    key = shape, dtype, ctx.name
    if (known := _recent_types[key]) is not None:
        return known
    if not ctx.is_cpu:
        ctx.device  # noqa: B018  (raises if the accelerator is missing)
    made = ArrayType(shape, dtype, _contexts.setdefault(ctx.name, ctx))
    return _recent_types.keep(key, _living_types.setdefault(key, made))


class Value:
    """An array that never changes: `data`, or while that is None, output number `slot` of `trace`."""

    __slots__ = ("type", "data", "trace", "slot", "__weakref__")

    def __init__(self, type: ArrayType, data: Any = None, trace: Any = None, slot: int = 0) -> None:
        self.type = type
        self.data = data
        self.trace = trace
        self.slot = slot

    def force(self, cause: str) -> Any:
        """The NumPy array, JAX array or tracer, cutting the trace if need be."""
        trace = self.trace
        if trace is not None:
            trace.cut(cause)
            if self.trace is not None:  # Its operator failed, and left the error in the trace's place.
                self.trace.cut(cause)
        return self.data


class InnerValue(Value):
    """A value made inside the user's JAX transformation."""

    __slots__ = ()


def constant(data: Any, ctx: Context) -> Value:
    """A value for `data`, which nothing else may change from now on."""
    kind = InnerValue if under_transformation() and not state.host else Value
    return kind(array_type(data.shape, data.dtype, ctx), data)


def host_buffer(shape: tuple[int, ...], dtype: np.dtype, allocate: Any = np.empty) -> np.ndarray:
    """A new NumPy array that XLA can read without a copy. With `np.zeros`, no page is touched yet."""
    size = math.prod(shape) * dtype.itemsize
    if size < _WORTH_ALIGNING:
        return allocate(shape, dtype)
    raw = allocate(size + _ALIGNMENT, np.uint8)
    return np.ndarray(shape, dtype, raw, -_address(raw) % _ALIGNMENT)


def host_copy(source: np.ndarray, dtype: np.dtype | None = None) -> np.ndarray:
    """A private, contiguous copy of `source`."""
    if dtype is None:
        dtype = source.dtype
    if source.size * dtype.itemsize < _WORTH_ALIGNING:
        return np.array(source, dtype, order="C")
    copy = host_buffer(source.shape, dtype)
    copy[...] = source
    return copy


def _address(array: np.ndarray) -> int:
    return array.__array_interface__["data"][0]


def placed(data: Any, ctx: Context) -> jax.Array:
    """`data` as a JAX array on `ctx`, with its dtype whatever the user's 64-bit mode."""
    with jax.core.eval_context(), jax.enable_x64(True):
        return jax.device_put(data, ctx.sharding(data.shape))


def on_host(data: Any) -> np.ndarray:
    """`data` as a NumPy array that must not be changed. Every host of a mesh must ask at the same point."""
    if type(data) is np.ndarray:
        return data
    if isinstance(data, jax.core.Tracer):
        raise MXNetError("an array inside a JAX transformation has no values to read; use to_jax()")
    try:
        return np.asarray(data)
    except RuntimeError:
        if data.is_fully_addressable:
            raise
    with jax.enable_x64(True):
        return np.asarray(jax.device_put(data, NamedSharding(data.sharding.mesh, PartitionSpec())))


def settle(value: Value) -> None:
    """Put host data that a program is about to read where later programs need not copy it again."""
    data, ctx = value.data, value.type.ctx
    if not ctx.is_cpu:
        value.data = placed(data, ctx)
    elif data.nbytes >= _WORTH_ALIGNING and (_address(data) % _ALIGNMENT or not data.flags.c_contiguous):
        value.data = host_copy(data)


def is_last_holder(holder: list[Any], index: int) -> bool:
    """Whether `holder[index]` is the only reference to that array, so that it may be overwritten.

    Values, traces, NumPy views and the results of `to_jax` all count, as each holds a reference.
    """
    return sys.getrefcount(holder[index]) == 2


def shared_positions(holder: list[Any]) -> list[int]:
    """The positions of the items that something besides `holder` refers to."""
    return [position for position, count in enumerate(map(sys.getrefcount, holder)) if count > 2]


def owns_host_data(holder: Any) -> bool:
    """Whether only `holder.value` can see its NumPy data, so that a write in place goes unnoticed."""
    if sys.getrefcount(holder.value) != 2 or sys.getrefcount(holder.value.data) != 2:
        return False
    data = holder.value.data
    if type(holder.value) is not Value or type(data) is not np.ndarray or not data.flags.carray:
        return False
    if weakref.getweakrefcount(data):  # `preparation` keeps something that was made from it.
        return False
    if data.base is None:
        return True
    return type(data.base) is np.ndarray and data.base.base is None and sys.getrefcount(data.base) == 2
