"""New sparse arrays, from their parts, from dense data or from SciPy."""

from __future__ import annotations

from typing import Any

import numpy as np

from jmx.base import MXNetValueError, as_dtype
from jmx.context import Context, current_context
from jmx.formats.params import Sparse
from jmx.ndarray import creation, sparse_storage
from jmx.ndarray.conversion import to_host
from jmx.ndarray.ndarray import NDArray
from jmx.ndarray.sparse.arrays import BaseSparseNDArray, from_stored

_INT64 = np.dtype("int64")


def zeros(stype: str, shape: Any, ctx: Context | None = None, dtype: Any = None, **kwargs: Any) -> Any:
    """An array of zeros that stores nothing."""
    return creation.zeros(shape, ctx, dtype, stype, **kwargs)


def empty(stype: str, shape: Any, ctx: Context | None = None, dtype: Any = None) -> Any:
    """The same as `zeros`."""
    return zeros(stype, shape, ctx, dtype)


def array(source_array: Any, ctx: Context | None = None, dtype: Any = None) -> Any:
    """A copy of a sparse array or of a SciPy matrix, which keeps its dtype by default."""
    if isinstance(source_array, BaseSparseNDArray):
        return creation.array(source_array, ctx, dtype)
    if not hasattr(source_array, "tocsr"):
        raise MXNetValueError(f"expected a sparse array or a SciPy matrix, not {type(source_array).__name__}")
    return csr_matrix(source_array, ctx=ctx, dtype=dtype)


def _dtype(source: Any, dtype: Any) -> np.dtype:
    return as_dtype(getattr(source, "dtype", None) if dtype is None else dtype)


def _is_shape(arg: Any) -> bool:
    return isinstance(arg, tuple) and all(isinstance(each, int | np.integer) for each in arg)


def _length(indices: np.ndarray) -> int:
    if not indices.size:
        raise MXNetValueError("with no indices the shape is unknown; give it")
    return int(indices.max()) + 1


def _finished(stored: Sparse, shape: Any, ctx: Context | None) -> Any:
    if shape is not None and tuple(shape) != stored.shape:
        raise MXNetValueError(f"the data has shape {stored.shape}, and not the given {tuple(shape)}")
    return from_stored(stored, ctx or current_context())


def _converted(stype: str, source: Any, dtype: Any) -> Sparse:
    """From a shape, or from an array of any kind."""
    if _is_shape(source):
        return sparse_storage.empty(stype, tuple(map(int, source)), as_dtype(dtype))
    if isinstance(source, NDArray):
        return source.astype(_dtype(source, dtype), copy=False).tostype(stype)._stored
    return sparse_storage.from_dense(to_host(source, _dtype(source, dtype)), stype)


def csr_matrix(arg1: Any, shape: Any = None, ctx: Context | None = None, dtype: Any = None) -> Any:
    """A `CSRNDArray` from an array, a SciPy matrix, a shape, `(data, indices, indptr)` or `(data, (rows, columns))`."""
    if hasattr(arg1, "tocsr"):
        return _finished(sparse_storage.from_scipy(arg1, _dtype(arg1, dtype)), shape, ctx)
    if not isinstance(arg1, tuple) or _is_shape(arg1):
        return _finished(_converted("csr", arg1, dtype), shape, ctx)
    data = to_host(arg1[0], _dtype(arg1[0], dtype))
    if len(arg1) == 2:
        import scipy.sparse

        places = tuple(to_host(each, _INT64) for each in arg1[1])
        matrix = scipy.sparse.coo_matrix((sparse_storage.widen(data), places), shape)
        return _finished(sparse_storage.from_scipy(matrix, data.dtype), None, ctx)
    indices, indptr = (to_host(each, _INT64) for each in arg1[1:])
    shape = (len(indptr) - 1, _length(indices)) if shape is None else tuple(map(int, shape))
    return _finished(sparse_storage.compressed(shape, data, indices, indptr), None, ctx)


def row_sparse_array(arg1: Any, shape: Any = None, ctx: Context | None = None, dtype: Any = None) -> Any:
    """A `RowSparseNDArray` from an array, a shape or `(data, indices)`."""
    if not isinstance(arg1, tuple) or _is_shape(arg1):
        return _finished(_converted("row_sparse", arg1, dtype), shape, ctx)
    data, indices = to_host(arg1[0], _dtype(arg1[0], dtype)), to_host(arg1[1], _INT64)
    shape = (_length(indices), *data.shape[1:]) if shape is None else tuple(map(int, shape))
    return _finished(sparse_storage.rows(shape, data.reshape(len(indices), *shape[1:]), indices), None, ctx)
