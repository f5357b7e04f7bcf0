"""Operators that keep sparse data sparse. Most run the dense operator on the stored values alone."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from jmx import engine
from jmx.base import MXNetIndexError
from jmx.engine import dispatch
from jmx.engine.values import constant
from jmx.formats.params import Sparse
from jmx.ndarray import sparse_storage as storage
from jmx.ndarray.invocation import invoke
from jmx.ndarray.ndarray import NDArray
from jmx.ndarray.sparse.rows import read_rows
from jmx.ops import OPERATORS, Operator
from jmx.ops.registry import Attrs


class Operands:
    """A call with sparse inputs. `kinds` has a letter for each: d(ense), c(sr) or r(ow-sparse)."""

    def __init__(self, op: Operator, arrays: Sequence[NDArray], attrs: Attrs) -> None:
        self.op, self.arrays, self.given, self.attrs = op, arrays, attrs, op.parse(attrs)
        self.kinds = "".join(array.stype[0] for array in arrays)

    def stored(self, index: int = 0) -> Sparse:
        return storage.checked(self.arrays[index]._stored)

    def dense(self, index: int) -> np.ndarray:
        return dispatch.read(self.arrays[index]._value, f"a sparse {self.op.name}")

    def on(self, *data: np.ndarray, op: str | None = None, attrs: Attrs | None = None) -> np.ndarray:
        """The dense operator, or the one named `op`, on other data."""
        arrays = [NDArray(constant(each, self.arrays[0].context)) for each in data]
        with engine.host_mode():
            result = invoke(OPERATORS[op] if op else self.op, arrays, self.given if attrs is None else attrs)
        return dispatch.read(result._value)


#: Gives the result, or None for a case that goes through dense arrays.
Rule = Callable[[Operands], Sparse | np.ndarray | None]
RULES: dict[Operator, Rule] = {}


def rule(*names: str) -> Callable[[Rule], Rule]:
    def register(function: Rule) -> Rule:
        RULES.update({OPERATORS[name]: function for name in names})
        return function

    return register


_UNARY = """
    abs arcsin arcsinh arctan arctanh cbrt ceil degrees expm1 fix floor log1p radians relu rint round sign sin
    sinh sqrt square tan tanh trunc negative identity stop_gradient make_loss Cast clip _contrib_quadratic
    _contrib_round_ste _contrib_sign_ste
"""
_WITH_NUMBER = "plus minus mul div equal not_equal greater greater_equal lesser lesser_equal"


@rule(*_UNARY.split(), *(f"_{name}_scalar" for name in _WITH_NUMBER.split()))
def _keeps_zeros(call: Operands) -> Sparse | None:
    stored = call.stored()
    if call.on(np.zeros(1, stored.values.dtype))[0] != 0:
        return None
    return stored._replace(values=call.on(stored.values))


@rule("_scatter_plus_scalar", "_scatter_minus_scalar")
def _on_stored_values(call: Operands) -> Sparse:
    stored = call.stored()
    return stored._replace(values=call.on(stored.values))


@rule("_scatter_elemwise_div")
def _stored_rows_divided(call: Operands) -> Sparse | None:
    if call.kinds[0] != "r" or call.arrays[0].shape != call.arrays[1].shape:
        return None
    stored = call.stored()
    return stored._replace(values=call.on(stored.values, read_rows(call.arrays[1], stored.aux[0])))


@rule("zeros_like")
def _zeros_like(call: Operands) -> Sparse:
    return storage.empty(call.arrays[0].stype, call.arrays[0].shape, call.arrays[0]._type.dtype)


def _alike(call: Operands) -> bool:
    return len(set(call.kinds)) == 1 and len({array.shape for array in call.arrays}) == 1


@rule("elemwise_add", "elemwise_sub", "add_n", "broadcast_add", "broadcast_sub")
def _on_the_union(call: Operands) -> Sparse | None:
    if not _alike(call):
        return None
    arrays = [call.stored(i) for i in range(len(call.arrays))]
    places = storage.union(arrays)
    return storage.with_positions(arrays[0], places, call.on(*(storage.values_at(a, places) for a in arrays)))


@rule("elemwise_mul", "broadcast_mul", "broadcast_div")
def _scaling(call: Operands) -> Sparse | np.ndarray | None:
    """What is not stored stays zero, even where it is divided by zero."""
    dividing = call.op.name == "broadcast_div"
    if _alike(call):
        return None if dividing else _on_the_union(call)
    side = int(call.kinds[0] == "d")
    stored, other = call.stored(side), call.arrays[1 - side]
    fits = other.shape == stored.shape or (stored.stype == "csr" and call.op.name != "elemwise_mul")
    if not fits or np.broadcast_shapes(other.shape, stored.shape) != stored.shape:
        return None
    if dividing and call.kinds[0] != "c":
        return None
    places = storage.positions(stored)
    spread = np.broadcast_to(call.dense(1 - side), stored.shape)
    factors = spread[np.unravel_index(places, stored.shape) if stored.stype == "csr" else places]
    return stored._replace(values=call.on(stored.values, factors))


@rule("_sparse_retain")
def _retain(call: Operands) -> Sparse | None:
    if call.kinds != "rd":
        return None
    array, wanted = call.arrays[0], storage.distinct(call.dense(1))
    wanted = wanted[(wanted >= 0) & (wanted < array.shape[0])]
    return storage.rows(array.shape, read_rows(array, wanted), wanted)


@rule("slice")
def _slice(call: Operands) -> Sparse | None:
    if call.kinds != "c":
        return None
    begin, end, step = (call.attrs[key] for key in ("begin", "end", "step"))
    key = tuple(map(slice, begin, end, step or [None] * len(begin)))
    return storage.from_scipy(
        storage.to_scipy(call.stored())[(*key, slice(None))[:2]], call.stored().values.dtype
    )


@rule("take")
def _take(call: Operands) -> Sparse | None:
    if call.kinds != "cd" or call.attrs["axis"] != 0 or call.arrays[1].ndim != 1:
        return None
    stored = call.stored()
    rows = call.on(np.arange(stored.shape[0]), call.dense(1))
    return storage.from_scipy(storage.to_scipy(stored)[rows], stored.values.dtype)


@rule("Concat")
def _concat(call: Operands) -> Sparse | None:
    import scipy.sparse

    if (
        set(call.kinds) != {"c"}
        or call.attrs["dim"] != 0
        or len({(a.shape[1], a.dtype) for a in call.arrays}) > 1
    ):
        return None
    matrices = [storage.to_scipy(call.stored(i)) for i in range(len(call.arrays))]
    return storage.from_scipy(scipy.sparse.vstack(matrices), call.stored().values.dtype)


@rule("sum", "mean", "norm", "_square_sum")
def _reduction(call: Operands) -> Sparse | np.ndarray | None:
    stored, attrs = call.stored(), call.attrs
    axes = tuple(axis % len(stored.shape) for axis in attrs["axis"] or range(len(stored.shape)))
    if attrs.get("exclude"):
        return None
    if len(axes) == len(stored.shape):
        if not stored.values.size:
            return None
        kept = (1,) * len(axes) if attrs["keepdims"] else (1,)
        result = call.on(stored.values.ravel(), attrs={**call.given, "axis": None}).reshape(kept)
        share = stored.values.size / call.arrays[0].size if call.op.name == "mean" else 1
        return result if share == 1 else (result * share).astype(result.dtype)
    if stored.stype == "row_sparse" and 0 not in axes and attrs["keepdims"] and call.op.name == "_square_sum":
        values = call.on(stored.values)
        return storage.rows((stored.shape[0], *values.shape[1:]), values, stored.aux[0])
    if stored.stype == "csr" and call.op.name in ("sum", "mean"):
        result = np.asarray(getattr(storage.to_scipy(stored), call.op.name)(axes[0])).astype(
            stored.values.dtype
        )
        return result if attrs["keepdims"] else result.ravel()
    return None


@rule("_contrib_getnnz")
def _count(call: Operands) -> np.ndarray | None:
    if call.kinds != "c":
        return None
    return np.atleast_1d(storage.to_scipy(call.stored()).getnnz(call.attrs["axis"])).astype(np.int64)


@rule("_contrib_edge_id")
def _edge_id(call: Operands) -> np.ndarray | None:
    if call.kinds != "cdd":
        return None
    stored = call.stored()
    rows, columns = (call.dense(i).astype(np.int64) for i in (1, 2))
    if rows.shape != columns.shape or not (
        _within(rows, stored.shape[0]) and _within(columns, stored.shape[1])
    ):
        raise MXNetIndexError(
            f"edge_id: u and v must pair the rows and columns of a matrix of {stored.shape}"
        )
    return storage.values_at(stored, (rows * stored.shape[1] + columns).ravel(), absent=-1).reshape(
        rows.shape
    )


def _within(indices: np.ndarray, size: int) -> bool:
    return bool(((indices >= 0) & (indices < size)).all())


def _used_columns(matrix: Any) -> tuple[Any, np.ndarray]:
    """A SciPy matrix without its empty columns, and the numbers of the others."""
    columns, renumbered = np.unique(matrix.indices, return_inverse=True)
    return type(matrix)((matrix.data, renumbered, matrix.indptr), (matrix.shape[0], len(columns))), columns


def is_csr_product(call: Operands) -> bool:
    """Whether `call` multiplies a csr matrix by a dense or row-sparse matrix or vector that fits it."""
    if call.op.name != "dot" or call.kinds not in ("cd", "cr") or call.attrs["transpose_b"]:
        return False
    left, right = call.arrays
    return (
        right.ndim <= 2
        and left.dtype == right.dtype
        and right.shape[0] == left.shape[not call.attrs["transpose_a"]]
    )


def csr_product(stored: Sparse, transposed: bool, right: NDArray) -> Sparse | np.ndarray:
    """The product, which is row-sparse if the matrix is transposed. It touches only the rows that count."""
    matrix, columns = _used_columns(storage.to_scipy(stored))
    dtype = stored.values.dtype
    if not transposed:
        return (matrix @ storage.widen(read_rows(right, columns))).astype(dtype, copy=False)
    values = (matrix.T @ storage.widen(dispatch.read(right._value))).astype(dtype, copy=False)
    return storage.rows((stored.shape[1], *right.shape[1:]), values, columns)


@rule("dot")
def _dot(call: Operands) -> Sparse | np.ndarray | None:
    if is_csr_product(call):
        return csr_product(call.stored(), call.attrs["transpose_a"], call.arrays[1])
    if call.kinds != "dc" or call.arrays[0].ndim != 2 or call.arrays[0].dtype != call.arrays[1].dtype:
        return None
    left, right = storage.widen(call.dense(0)), storage.to_scipy(call.stored(1))
    left, right = (
        left.T if call.attrs["transpose_a"] else left,
        right.T if call.attrs["transpose_b"] else right,
    )
    if left.shape[1] != right.shape[0]:
        return None
    product = (left @ right).astype(call.arrays[0].dtype)
    plain = not (call.attrs["transpose_a"] or call.attrs["transpose_b"])
    return storage.from_dense(product, "csr") if plain else product


def embedded_rows(call: Operands) -> np.ndarray:
    """The row of the table for each id."""
    return np.clip(np.nan_to_num(call.dense(0)), 0, call.attrs["input_dim"] - 1).astype(np.int64).ravel()


@rule("Embedding")
def _embedding(call: Operands) -> np.ndarray | None:
    ids, table = call.arrays
    if table.shape != (call.attrs["input_dim"], call.attrs["output_dim"]):
        return None
    return read_rows(table, embedded_rows(call)).reshape(*ids.shape, table.shape[1])


@rule("cast_storage")
def _cast_storage(call: Operands) -> Sparse | np.ndarray:
    wanted = call.attrs["stype"]
    if wanted == "default":
        return call.dense(0)
    return call.stored() if wanted == call.arrays[0].stype else storage.from_dense(call.dense(0), wanted)
