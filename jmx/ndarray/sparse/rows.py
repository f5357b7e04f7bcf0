"""Reading and writing some rows of a large array, at a cost that follows the rows and not the array."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from jmx import engine
from jmx.engine import dispatch
from jmx.engine.values import constant
from jmx.ndarray import sparse_storage
from jmx.ndarray.ndarray import NDArray
from jmx.ndarray.sparse_storage import SparseValue

_CHEAP_TO_MERGE, _MOST_GROWTH = 4096, 1024


def _as_dense(array: NDArray) -> NDArray:
    """A dense handle on the cell of a row-sparse array that has all its rows."""
    if array.stype != "row_sparse":
        return array.tostype("default") if array.stype == "csr" else array
    twin = object.__new__(NDArray)
    twin._cell = array._cell
    return twin


def _is_partial(array: NDArray) -> bool:
    return array.stype == "row_sparse" and isinstance(array._cell.value, SparseValue)


def _padded(rows: np.ndarray) -> np.ndarray:
    """With the last repeated, up to a power of 2: an accelerator needs a program for each number of rows."""
    count = len(rows) and max(64, 1 << (len(rows) - 1).bit_length())
    return rows.take(np.arange(count), 0, mode="clip")


def read_rows(array: NDArray, rows: np.ndarray) -> np.ndarray:
    """Those rows of a dense or row-sparse array."""
    if _is_partial(array):
        return sparse_storage.values_at(sparse_storage.checked(array._stored), rows)
    dense = _as_dense(array).detach()
    if array.context.is_cpu:
        return dispatch.read(dense._value)[rows]
    return dense[_padded(rows)].asnumpy()[: len(rows)]


def write_rows(array: NDArray, rows: np.ndarray, values: np.ndarray) -> None:
    """Replace those rows of a dense or row-sparse array."""
    if not _is_partial(array):
        if not array.context.is_cpu:
            rows, values = _padded(rows), _padded(values)
        _as_dense(array)[rows] = values
        return
    stored = sparse_storage.checked(array._stored)
    if len(stored.values) > max(_CHEAP_TO_MERGE, len(array) // _MOST_GROWTH):
        # With all its rows, as MXNet would give it at once, it can be written in place from now on.
        array._cell.put(constant(stored.to_dense(), array.context))
        write_rows(array, rows, values)
        return
    places = sparse_storage.distinct(stored.aux[0], rows)
    merged = sparse_storage.values_at(stored, places)
    merged[np.searchsorted(places, rows)] = values
    array._write(SparseValue(sparse_storage.rows(array.shape, merged, places), array.context))


def on_rows(grad: NDArray, written: Any, update: Callable[[NDArray, Any], Any]) -> None:
    """A lazy update: call `update(grad, written)` with every array cut down to the rows that `grad` stores.

    `written` is a pytree of weights and states. What `update` writes to them is put back in their rows.
    """
    stored = sparse_storage.checked(grad._stored)
    (rows,) = stored.aux
    leaves, structure = jax.tree.flatten(written, is_leaf=lambda node: isinstance(node, NDArray))
    arrays = {i: leaf for i, leaf in enumerate(leaves) if isinstance(leaf, NDArray)}
    for i, array in arrays.items():
        leaves[i] = NDArray(constant(read_rows(array, rows), array.context))
    # On the host, as each step has another number of rows, which XLA would compile for.
    with engine.host_mode():
        update(NDArray(constant(stored.values, grad.context)), jax.tree.unflatten(structure, leaves))
    for i, array in arrays.items():
        write_rows(array, rows, dispatch.read(leaves[i]._value))
