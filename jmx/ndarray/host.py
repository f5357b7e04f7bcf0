"""Crossing between NDArrays and NumPy with no copy, and without touching the engine's trace."""

from __future__ import annotations

from typing import Any

import numpy as np

from jmx.context import Context, cpu
from jmx.engine.state import state, under_transformation
from jmx.engine.values import constant, host_buffer
from jmx.ndarray.ndarray import NDArray
from jmx.util import in_mode

_CPU = cpu()


def as_host(array: Any) -> np.ndarray:
    """The contents of an NDArray or of any array-like, which the caller must not change."""
    if isinstance(array, NDArray):
        array = array._value.force("a read by the data pipeline")
    return np.asarray(array)


def adopt(data: np.ndarray, ctx: Context = _CPU) -> NDArray:
    """An NDArray on `data`, which nothing else may change from now on."""
    return NDArray(constant(data, ctx))


def for_user(data: np.ndarray, source: Any = None) -> NDArray:
    """`adopt` for a sample or a batch: an `np` array in NumPy mode, and else like the array `source` if any."""
    if isinstance(source, NDArray):
        return in_mode(source._dense(constant(data, source.context)))
    return in_mode(adopt(data))


def is_dense(value: Any) -> bool:
    """Whether `value` is a plain `NDArray` or `np.ndarray`."""
    return isinstance(value, NDArray) and type(value) is value._dense


def take_rows(source: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """A new array of those rows, which must be in range."""
    if not source.flags.c_contiguous:  # `take` would first copy all of it.
        return source[rows]
    return source.take(rows, 0, host_buffer((len(rows), *source.shape[1:]), source.dtype), "wrap")


def is_host_work(array: NDArray) -> bool:
    """Whether to prepare `array` at once on NumPy: it is in main memory, and no program or tape awaits it."""
    if state.host:
        return True
    on_tape = state.recording and array._link is not None
    data = array._cell.value.data
    in_main_memory = type(data) is np.ndarray or (data is not None and array._type.ctx.is_cpu)
    return in_main_memory and not (on_tape or under_transformation())
