"""Operators about sparse storage, as they act on dense values. `nd.sparse` has their sparse rules."""

from __future__ import annotations

from typing import Literal

from jmx.ops.attributes import Array, Namespace
from jmx.ops.registry import operator
from jmx.ops.support import as_indices, widest


@operator()
def cast_storage(data: Array, *, stype: Literal["default", "csr", "row_sparse"], xp: Namespace) -> Array:
    """The same values in the storage type `stype`."""
    return data


@operator("_sparse_retain")
def retain(data: Array, indices: Array, *, xp: Namespace) -> Array:
    """`data` with zeros in all rows but those in `indices`."""
    kept = xp.isin(xp.arange(len(data), dtype="int32"), as_indices(xp, indices, len(data)))
    return xp.where(kept.reshape(-1, *[1] * (data.ndim - 1)), data, xp.zeros_like(data))


@operator("_contrib_getnnz")
def getnnz(data: Array, *, axis: int | None = None, xp: Namespace) -> Array:
    """How many elements a csr matrix stores, in all or along `axis`. Of a dense one, how many are not zero."""
    return xp.atleast_1d(xp.count_nonzero(data, axis)).astype(widest(xp, "int64"))
