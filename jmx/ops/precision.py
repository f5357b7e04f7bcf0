"""How precisely products and sums of floats are worked out."""

from __future__ import annotations

from contextlib import AbstractContextManager
from typing import Any

import jax
import numpy as np

from jmx.base import FLOAT_DTYPES, float32
from jmx.ops.attributes import Array, Namespace


def product_precision() -> jax.lax.Precision | None:
    """The `precision` of every JAX matrix product: full float32, unless the user set JAX's default."""
    return None if jax.default_matmul_precision.value else jax.lax.Precision.HIGHEST


def precise_products() -> AbstractContextManager[Any]:
    """`product_precision` for a `with` block, around those of JAX's functions that take no `precision`."""
    return jax.default_matmul_precision(jax.default_matmul_precision.value or "highest")


def matmul(xp: Namespace, a: Array, b: Array) -> Array:
    """`a @ b` at `product_precision`."""
    if xp is np:
        return np.matmul(widen(a), widen(b)).astype(a.dtype, copy=False)
    return xp.matmul(a, b, precision=product_precision())


def widen(data: Array) -> Array:
    """16-bit floats as float32, in which sums of many terms stay accurate. Other arrays are unchanged."""
    return data.astype(float32) if data.dtype.itemsize == 2 and data.dtype in FLOAT_DTYPES else data


def as_floats(data: Array) -> Array:
    """`widen`, which also makes integers and booleans float32."""
    return data if data.dtype == float32 or data.dtype == np.float64 else data.astype(float32)


def narrow(result: Array, dtype: np.dtype) -> Array:
    """Undo `widen`."""
    return result if result.dtype == dtype else result.astype(dtype)


def floats_only(*arrays: Array) -> None:
    """Refuse anything but floats of one dtype. None stands for an absent input."""
    if arrays[0].dtype not in FLOAT_DTYPES:
        raise TypeError(f"the data must be floats, not {arrays[0].dtype}; convert with astype()")
    for array in arrays[1:]:
        if array is not None and array.dtype != arrays[0].dtype:
            raise TypeError(f"the inputs mix {arrays[0].dtype} and {array.dtype}; convert with astype()")
