"""Linear algebra on stacks of matrices, which lie in the last two axes."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jmx.base import float32
from jmx.ops.attributes import Array, Namespace, Scalar
from jmx.ops.gradients import with_tangent
from jmx.ops.precision import floats_only, matmul, narrow, precise_products
from jmx.ops.registry import Body, Require, operator
from jmx.ops.support import checked_axis


def _linalg(**facts: Any) -> Callable[[Body], Body]:
    """Register a body as `_linalg_<name>` and `linalg_<name>`."""
    return lambda body: operator(f"_linalg_{body.__name__}", aliases=[f"linalg_{body.__name__}"], **facts)(
        body
    )


def check_matrices(*matrices: Array, square: bool = False, lapack: bool = False) -> None:
    """Refuse stacks that do not match. `square` is asked of the first."""
    floats_only(*matrices)
    first = matrices[0]
    if any(m.ndim < 2 or m.shape[:-2] != first.shape[:-2] for m in matrices):
        raise ValueError("expected matrices, with the same sizes on all but their two axes")
    if square and first.shape[-1] != first.shape[-2]:
        raise ValueError("A must be square")
    if lapack and first.dtype not in (float32, np.float64):
        raise TypeError(f"expected float32 or float64, not {first.dtype}")


def _flip(matrix: Array, transpose: bool) -> Array:
    return matrix.mT if transpose else matrix


def _product(xp: Namespace, a: Array, b: Array, alpha: Array = None) -> Array:
    if a.shape[-1] != b.shape[-2]:
        raise ValueError(f"cannot multiply a matrix of {a.shape[-2:]} by one of {b.shape[-2:]}")
    return matmul(xp, a, b) if alpha is None else narrow(alpha * matmul(xp, a, b), a.dtype)


def _per_matrix(values: Array) -> Array:
    return values.reshape(values.shape or (1,))


@_linalg(costly=True)
def gemm2(
    A: Array,
    B: Array,
    *,
    transpose_a: bool = False,
    transpose_b: bool = False,
    alpha: Scalar = 1.0,
    axis: int = -2,
    xp: Namespace,
) -> Array:
    """`alpha * A @ B`, either one transposed first. The matrices' rows run along `axis`."""
    if checked_axis(axis, A.ndim) == A.ndim - 1:
        raise ValueError("axis is that of the rows, so it cannot be the last")
    a, b = xp.moveaxis(A, axis, -2), xp.moveaxis(B, axis, -2)
    check_matrices(a, b)
    return xp.moveaxis(_product(xp, _flip(a, transpose_a), _flip(b, transpose_b), alpha), -2, axis)


@_linalg(costly=True)
def gemm(
    A: Array,
    B: Array,
    C: Array,
    *,
    transpose_a: bool = False,
    transpose_b: bool = False,
    alpha: Scalar = 1.0,
    beta: Scalar = 1.0,
    axis: int = -2,
    xp: Namespace,
) -> Array:
    """`alpha * A @ B + beta * C`, with `A` and `B` as in `gemm2`."""
    floats_only(A, C)
    product = gemm2(A, B, transpose_a=transpose_a, transpose_b=transpose_b, alpha=alpha, axis=axis, xp=xp)
    if C.shape != product.shape:
        raise ValueError(f"C must have the product's shape {product.shape}")
    return narrow(product + beta * C, A.dtype)


@_linalg(costly=True)
def syrk(A: Array, *, transpose: bool = False, alpha: Scalar = 1.0, xp: Namespace) -> Array:
    """`alpha * A @ A.T`, or with `transpose` `alpha * A.T @ A`."""
    return gemm2(A, A, transpose_a=transpose, transpose_b=not transpose, alpha=alpha, xp=xp)


@_linalg(costly=True)
def trmm(
    A: Array,
    B: Array,
    *,
    transpose: bool = False,
    rightside: bool = False,
    lower: bool = True,
    alpha: Scalar = 1.0,
    xp: Namespace,
) -> Array:
    """`alpha * T @ B`, or with `rightside` `alpha * B @ T`, for a triangle `T` of `A`, or its transpose."""
    check_matrices(A, B, square=True)
    triangle = _flip(xp.tril(A) if lower else xp.triu(A), transpose)
    return _product(xp, B, triangle, alpha) if rightside else _product(xp, triangle, B, alpha)


@_linalg()
def trsm(
    A: Array,
    B: Array,
    *,
    transpose: bool = False,
    rightside: bool = False,
    lower: bool = True,
    alpha: Scalar = 1.0,
) -> Array:
    """`trmm` with the inverse of the triangle, found by substitution."""
    check_matrices(A, B, square=True, lapack=True)
    return jax.lax.linalg.triangular_solve(
        A, alpha * B, left_side=not rightside, lower=lower, transpose_a=transpose
    )


@_linalg()
def potrf(A: Array, *, lower: bool = True, require: Require) -> Array:
    """The Cholesky factor `L` of a symmetric positive definite `A = L @ L.T`; without `lower`, `L.T`."""
    check_matrices(A, square=True, lapack=True)
    factor = jax.lax.linalg.cholesky(_symmetric(_flip(A, not lower)), symmetrize_input=False)
    require(~jnp.isnan(factor).any(), "the matrix is not positive definite")
    return _flip(factor, not lower)


def _symmetric(matrix: Array) -> Array:
    """The symmetric matrix with this lower triangle. Both triangles share the gradient equally."""
    return with_tangent(
        jnp, lambda m: jnp.tril(m) + jnp.tril(m, -1).mT, lambda d, out, m: (d[0] + d[0].mT) / 2, matrix
    )


@_linalg()
def potri(A: Array, *, lower: bool = True) -> Array:
    """The inverse of the matrix whose Cholesky factor is `A`."""
    check_matrices(A, square=True, lapack=True)
    inverse = trsm(A, jnp.broadcast_to(jnp.eye(A.shape[-1], dtype=A.dtype), A.shape), lower=lower)
    return syrk(inverse, transpose=lower, xp=jnp)


@_linalg(outputs=2)
def gelqf(A: Array) -> tuple[Array, Array]:
    """`Q` with orthonormal rows and a lower triangular `L`, such that `A = L @ Q`."""
    check_matrices(A, lapack=True)
    if A.shape[-2] > A.shape[-1]:
        raise ValueError("A must not have more rows than columns")
    with precise_products():
        q, r = jnp.linalg.qr(A.mT)
    return q.mT, r.mT


def over_gaps(change: Array, gaps: Array) -> Array:
    """How eigenvectors turn. Equal eigenvalues leave theirs free to; JAX's own rule gives NaN there."""
    return jnp.where(gaps == 0, 0, change / jnp.where(gaps == 0, 1, gaps))


@_linalg(outputs=2)
def syevd(A: Array) -> tuple[Array, Array]:
    """The eigenvectors, as rows, and the rising eigenvalues of a symmetric matrix.

    Each eigenvector's largest entry is positive.
    """
    check_matrices(A, square=True, lapack=True)

    def decompose(matrix: Array) -> tuple[Array, Array]:
        columns, values = jax.lax.linalg.eigh(matrix, symmetrize_input=False)
        peaks = jnp.take_along_axis(columns.mT, jnp.abs(columns.mT).argmax(-1, keepdims=True), -1)
        return jnp.where(peaks < 0, -columns.mT, columns.mT), values

    def tangent(d: tuple[Array], out: tuple[Array, Array], matrix: Array) -> tuple[Array, Array]:
        vectors, values = out
        change = matmul(jnp, matmul(jnp, vectors, d[0]), vectors.mT)
        turn = over_gaps(change, values[..., None] - values[..., None, :])
        return matmul(jnp, turn, vectors), jnp.diagonal(change, 0, -2, -1)

    return with_tangent(jnp, decompose, tangent, _symmetric(A))


@_linalg()
def inverse(A: Array, *, require: Require) -> Array:
    """The inverse."""
    check_matrices(A, square=True, lapack=True)
    result = with_tangent(jnp, jnp.linalg.inv, lambda d, out, _: -matmul(jnp, matmul(jnp, out, d[0]), out), A)
    require(jnp.isfinite(result).all() | ~jnp.isfinite(A).all(), "the matrix is singular")
    return result


@_linalg()
def det(A: Array) -> Array:
    """The determinant."""
    check_matrices(A, square=True, lapack=True)
    return _per_matrix(jnp.linalg.det(A))


@_linalg(outputs=2)
def slogdet(A: Array) -> tuple[Array, Array]:
    """The sign of the determinant, and the logarithm of its size."""
    check_matrices(A, square=True, lapack=True)
    sign, size = jnp.linalg.slogdet(A)
    return _per_matrix(sign), _per_matrix(size)


@_linalg()
def sumlogdiag(A: Array, *, xp: Namespace) -> Array:
    """The sum of the logarithms of the diagonal."""
    return xp.log(extractdiag(A, xp=xp)).sum(-1, keepdims=A.ndim == 2)


def _check_offset(A: Array, offset: int) -> None:
    check_matrices(A, square=True)
    if abs(offset) >= A.shape[-1]:
        raise ValueError(f"offset {offset} lies outside the matrix")


@_linalg()
def extractdiag(A: Array, *, offset: int = 0, xp: Namespace) -> Array:
    """The diagonal that lies `offset` above the main one."""
    _check_offset(A, offset)
    return xp.diagonal(A, offset, -2, -1)


@_linalg()
def makediag(A: Array, *, offset: int = 0, xp: Namespace) -> Array:
    """Square matrices with the last axis of `A` on the diagonal `offset`, and zeros elsewhere."""
    by_column = xp.pad(A, [*[(0, 0)] * (A.ndim - 1), (max(offset, 0), max(-offset, 0))])
    return xp.where(
        xp.eye(by_column.shape[-1], k=offset, dtype=bool), by_column[..., None, :], A.dtype.type(0)
    )


def _triangle(size: int, offset: int, lower: bool) -> tuple[np.ndarray, ...]:
    """The rows and columns of a triangle's cells: a lower one row by row, an upper one column by column."""
    cells = tuple(index.astype("int32") for index in np.tril_indices(size, -abs(offset)))
    return cells if offset < 0 or (offset == 0 and lower) else cells[::-1]


@_linalg()
def extracttrian(A: Array, *, offset: int = 0, lower: bool = True, xp: Namespace) -> Array:
    """The triangle beyond the diagonal `offset`, packed into one axis. At 0, `lower` picks the side."""
    _check_offset(A, offset)
    return A[..., *_triangle(A.shape[-1], offset, lower)]


@_linalg()
def maketrian(A: Array, *, offset: int = 0, lower: bool = True) -> Array:
    """The triangular matrices that `extracttrian` would pack into `A`."""
    side = math.isqrt(2 * A.shape[-1])
    if side * (side + 1) != 2 * A.shape[-1]:
        raise ValueError(f"{A.shape[-1]} values do not fill a triangle")
    size = side + abs(offset)
    return jnp.zeros((*A.shape[:-1], size, size), A.dtype).at[..., *_triangle(size, offset, lower)].set(A)
