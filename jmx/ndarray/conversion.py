"""Python, NumPy and JAX data as engine values."""

from __future__ import annotations

from typing import Any

import jax
import numpy as np

from jmx.base import FLOAT_DTYPES, MXNetTypeError, MXNetValueError
from jmx.context import Context, context_of, current_context, mesh
from jmx.engine.state import QUIET
from jmx.engine.values import Value, constant, host_copy, placed
from jmx.ndarray.handle import Handle
from jmx.ops.tensor.casting import cast


def as_numpy(source: Any) -> np.ndarray:
    try:
        return np.asarray(source)
    except ValueError as error:
        raise MXNetValueError(f"cannot make an array: {error}") from None


def to_host(source: Any, dtype: np.dtype) -> np.ndarray:
    """A private copy of `source` in `dtype`, cast as the operator casts."""
    if type(source) is not np.ndarray:
        source = as_numpy(source)
    if source.dtype == dtype:
        return host_copy(source)
    try:
        if source.dtype.kind in "cO" and any(each is None or np.iscomplexobj(each) for each in source.flat):
            raise TypeError("it holds None or complex numbers")
        quietly = QUIET.copy().run
        if source.dtype in FLOAT_DTYPES and dtype not in FLOAT_DTYPES:
            source = np.asarray(quietly(cast, source, dtype=dtype, xp=np))
        return quietly(host_copy, source, dtype)
    except (TypeError, ValueError, OverflowError) as error:
        raise MXNetTypeError(f"cannot make a {dtype} array from this data: {error}") from None


def from_jax(array: jax.Array, ctx: Context | None = None) -> Any:
    """An NDArray on the data of a JAX array or tracer. Nothing is copied, unless `ctx` is another device."""
    if not isinstance(array, jax.Array):
        raise MXNetTypeError(f"from_jax takes a JAX array, not {type(array).__name__}")
    return Handle._dense(_jax_value(array, ctx))


def _jax_value(array: jax.Array, ctx: Context | None) -> Value:
    if isinstance(array, jax.core.Tracer):
        return constant(array, ctx or current_context())
    ctx = ctx or _context_holding(array.sharding)
    in_place = array.sharding.is_equivalent_to(ctx.sharding(array.shape), array.ndim)
    return constant(array if in_place else placed(array, ctx), ctx)


def _context_holding(sharding: Any) -> Context:
    if len(sharding.device_set) > 1:
        return mesh(sharding.mesh, next(filter(None, sharding.spec), ()))
    (device,) = sharding.device_set
    return current_context() if current_context().device == device else context_of(device)
