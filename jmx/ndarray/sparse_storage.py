"""What a sparse array stores, on the host, and the engine value that stands for it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from jmx.base import MXNetValueError
from jmx.context import Context
from jmx.engine.values import Value, array_type
from jmx.formats.params import Sparse
from jmx.ops.attributes import Shape
from jmx.ops.precision import widen


class SparseValue(Value):
    """Looks pending to the engine, and turns dense when forced: the path of all that has no sparse rule."""

    __slots__ = ("stored",)

    def __init__(self, stored: Sparse, ctx: Context) -> None:
        super().__init__(array_type(stored.shape, stored.values.dtype, ctx), None, stored)
        self.stored = stored

    def force(self, cause: str) -> Any:
        if self.data is None:
            self.data, self.trace = checked(self.stored).to_dense(), None
        return self.data


def rows(shape: Shape, values: np.ndarray, indices: np.ndarray) -> Sparse:
    return Sparse("row_sparse", shape, values, (indices.astype(np.int64, copy=False),))


def compressed(shape: Shape, values: np.ndarray, indices: np.ndarray, indptr: np.ndarray) -> Sparse:
    if len(shape) != 2:
        raise MXNetValueError(f"a csr array has two axes, not shape {shape}")
    return Sparse(
        "csr", shape, values, tuple(each.astype(np.int64, copy=False) for each in (indptr, indices))
    )


def empty(stype: str, shape: Shape, dtype: np.dtype) -> Sparse:
    nothing = np.zeros(0, np.int64)
    if stype == "csr":
        return compressed(shape, np.zeros(0, dtype), nothing, np.zeros(sum(shape[:1]) + 1, np.int64))
    if stype != "row_sparse" or not shape:
        raise MXNetValueError(
            f"no {stype!r} array has shape {shape}; the sparse types are 'csr' and 'row_sparse'"
        )
    return rows(shape, np.zeros((0, *shape[1:]), dtype), nothing)


def from_dense(dense: np.ndarray, stype: str) -> Sparse:
    """The elements, or the rows, that are not zero."""
    blank = empty(stype, dense.shape, dense.dtype)
    if stype == "csr":
        return with_positions(blank, np.flatnonzero(dense), dense[dense != 0])
    (present,) = (dense != 0).any(axis=tuple(range(1, dense.ndim))).nonzero()
    return rows(dense.shape, dense[present], present)


def positions(stored: Sparse) -> np.ndarray:
    """For each stored item, in rising order, its row or, for csr, its place in the flattened array."""
    if stored.stype == "row_sparse":
        return stored.aux[0]
    indptr, columns = stored.aux
    return np.repeat(np.arange(stored.shape[0]) * stored.shape[1], np.diff(indptr)) + columns


def with_positions(like: Sparse, places: np.ndarray, values: np.ndarray) -> Sparse:
    """The array of the kind and shape of `like` that has `values` at `places`; see `positions`."""
    if like.stype == "row_sparse":
        return rows(like.shape, values, places)
    height, width = like.shape
    indptr = np.searchsorted(places, np.arange(height + 1) * width)
    return compressed(like.shape, values, places % max(width, 1), indptr)


def values_at(stored: Sparse, places: np.ndarray, absent: int = 0) -> np.ndarray:
    """The items at `places`, with `absent` where none is stored."""
    known = positions(stored)
    found = np.full((len(places), *stored.values.shape[1:]), absent, stored.values.dtype)
    if len(known):
        index = np.minimum(np.searchsorted(known, places), len(known) - 1)
        present = known[index] == places
        found[present] = stored.values[index[present]]
    return found


def distinct(*indices: np.ndarray) -> np.ndarray:
    """All these integers in rising order, each once. `np.unique` hashes them, which takes far longer."""
    rising = np.sort(np.concatenate(indices, axis=None).astype(np.int64, copy=False))
    return np.delete(rising, np.flatnonzero(rising[1:] == rising[:-1]))


def union(arrays: Sequence[Sparse]) -> np.ndarray:
    return distinct(*map(positions, arrays))


def total(arrays: Sequence[Sparse]) -> Sparse:
    """The sum of arrays of one kind and shape."""
    arrays = list(map(checked, arrays))
    places = union(arrays)
    return with_positions(arrays[0], places, sum(values_at(each, places) for each in arrays))  # type: ignore[arg-type]


def summed_rows(shape: Shape, values: np.ndarray, indices: np.ndarray) -> Sparse:
    """The row-sparse array in which each of `values` is added to its row of `indices`."""
    order = np.argsort(indices, kind="stable")
    present, starts = np.unique(indices[order], return_index=True)
    return rows(shape, np.add.reduceat(widen(values)[order], starts).astype(values.dtype), present)


def to_scipy(stored: Sparse) -> Any:
    """A `scipy.sparse.csr_matrix` on the same memory, or in float32 for 16-bit floats, which SciPy lacks."""
    import scipy.sparse

    stored = checked(stored)
    return scipy.sparse.csr_matrix((widen(stored.values), *stored.aux[::-1]), stored.shape)


def from_scipy(matrix: Any, dtype: np.dtype) -> Sparse:
    matrix = matrix.tocsr(copy=True)
    matrix.sum_duplicates()
    return compressed(tuple(map(int, matrix.shape)), matrix.data.astype(dtype), matrix.indices, matrix.indptr)


def checked(stored: Sparse) -> Sparse:
    """`stored` with its indices in order, if they are in range and none comes twice."""
    indices, length = stored.aux[-1], stored.shape[stored.stype == "csr"]
    if stored.stype == "csr":
        indptr = stored.aux[0]
        if (
            len(indptr) != stored.shape[0] + 1
            or indptr[0]
            or indptr[-1] != len(indices)
            or (np.diff(indptr) < 0).any()
        ):
            raise MXNetValueError(
                "indptr must rise from 0 to the number of values, with one step for each row"
            )
    item = () if stored.stype == "csr" else stored.shape[1:]
    if indices.ndim != 1 or stored.values.shape != (len(indices), *item):
        raise MXNetValueError(
            f"{math.prod(indices.shape)} indices do not fit data of shape {stored.values.shape}"
        )
    if len(indices) and not 0 <= indices.min() <= indices.max() < length:
        raise MXNetValueError(f"an index of a {stored.stype} array is outside an axis of {length}")
    places = positions(stored)
    if (np.diff(places) > 0).all():
        return stored
    rising, order = np.unique(places, return_index=True)
    if len(rising) < len(places):
        raise MXNetValueError(f"an index of a {stored.stype} array comes twice")
    return with_positions(stored, rising, stored.values[order])
