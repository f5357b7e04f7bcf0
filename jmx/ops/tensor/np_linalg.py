"""The operators of `np.linalg`. Those that `nd.linalg` also has share its bodies."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, Literal

import jax
import jax.numpy as jnp
import numpy as np

from jmx.base import FLOAT_DTYPES
from jmx.ops.attributes import Array, Namespace, Scalar, Shape
from jmx.ops.gradients import stop_gradient, with_tangent
from jmx.ops.precision import matmul, narrow, precise_products, product_precision, widen
from jmx.ops.registry import Body, Require, operator
from jmx.ops.support import checked_axes, widest
from jmx.ops.tensor import linalg

Triangle = Literal["L", "U"]

#: The values of `_npi_norm`'s `flag`, as MXNet's files have them.
EUCLIDEAN, BY_ORDER, FROBENIUS, NUCLEAR = -2, -1, 1, 2


def _np(**facts: Any) -> Callable[[Body], Body]:
    return lambda body: operator(f"_npi_{body.__name__}", **facts)(body)


def _real(a: Array, xp: Namespace = jnp) -> Array:
    """As in NumPy, integers count as float64."""
    return a if a.dtype in FLOAT_DTYPES else a.astype(widest(xp, "float64"))


def _matrices(a: Array, square: bool = False) -> Array:
    linalg.check_matrices(a := _real(a), square=square, lapack=True)
    return a


def _root(xp: Namespace, total: Array, order: float) -> Array:
    """`total ** (1 / order)`, with a gradient of 0 and not NaN at 0."""
    safe = xp.where(total == 0, 1, total)
    return xp.where(
        total == 0, 0 if order > 0 else np.inf, xp.sqrt(safe) if order == 2 else safe ** (1 / order)
    )


def _vector_norm(xp: Namespace, x: Array, order: float, axes: Shape) -> Array:
    if order == 2:
        return _root(xp, xp.square(x).sum(axes, keepdims=True), 2)
    if order == 0:
        return (x != 0).sum(axes, x.dtype, keepdims=True)
    sizes = x if not x.size else xp.where(x == 0, 0, xp.abs(x))  # JAX's `abs` has a slope at 0.
    if math.isinf(order):
        return sizes.max(axes, keepdims=True, initial=0) if order > 0 else sizes.min(axes, keepdims=True)
    if order == 1:
        return sizes.sum(axes, keepdims=True)
    return _root(xp, (sizes**order).sum(axes, keepdims=True), order)


def _singular_values(xp: Namespace, x: Array, axes: Shape) -> Array:
    """They lie along the first of `axes`, and the second has length 1."""
    finite = xp.isfinite(x).all(axes, keepdims=True)  # NumPy would raise.
    matrices = xp.moveaxis(xp.where(finite, x, 0), axes, (-2, -1))
    values = xp.linalg.svd(matrices, compute_uv=False)
    return xp.where(finite, xp.moveaxis(values[..., None], (-2, -1), axes), np.nan)


def _matrix_norm(xp: Namespace, x: Array, order: float, axes: Shape) -> Array:
    extreme = math.copysign(math.inf, order)
    if abs(order) == 2:
        return _vector_norm(xp, _singular_values(xp, x, axes), extreme, axes)
    if abs(order) not in (1, math.inf):
        raise ValueError(f"a matrix has no norm of order {order}")
    return _vector_norm(xp, _vector_norm(xp, x, 1, axes[:1] if abs(order) == 1 else axes[1:]), extreme, axes)


@_np()
def norm(
    data: Array,
    *,
    ord: float = 2,
    axis: Shape | None = None,
    keepdims: bool = False,
    flag: int = BY_ORDER,
    xp: Namespace,
) -> Array:
    """The norm of order `ord` of the vectors along one axis or the matrices in two; `flag` can name another."""
    data = _real(data, xp)
    x, axes = widen(data), checked_axes(range(data.ndim) if axis is None else axis, data.ndim)
    if flag in (EUCLIDEAN, FROBENIUS):
        result = _vector_norm(xp, x, 2, axes)
    elif len(axes) not in ((2,) if flag == NUCLEAR else (1, 2)):
        raise ValueError(f"there is no such norm over {len(axes)} axes")
    elif flag == NUCLEAR:
        result = _singular_values(xp, x, axes).sum(axes, keepdims=True)
    else:
        result = (_vector_norm if len(axes) == 1 else _matrix_norm)(xp, x, ord, axes)
    return narrow(result if keepdims else result.squeeze(axes), data.dtype)


@_np(outputs=3)
def svd(A: Array) -> tuple[Array, ...]:
    """`u`, the falling singular values `s` and `vh`, with `A = (u * s) @ vh`, in the reduced form."""
    return tuple(jnp.linalg.svd(_matrices(A), full_matrices=False))


@_np(outputs=2)
def qr(A: Array, *, complete: bool = False) -> tuple[Array, ...]:
    """`q` with orthonormal columns and an upper triangular `r`, with `A = q @ r`."""
    with precise_products():
        return tuple(jnp.linalg.qr(_matrices(A), "complete" if complete else "reduced"))


@_np()
def cholesky(A: Array, *, require: Require) -> Array:
    """The lower triangular `L` with `A = L @ L.T`."""
    return linalg.potrf(_real(A), require=require)


@_np()
def inv(A: Array, *, require: Require) -> Array:
    """The inverse."""
    return linalg.inverse(_real(A), require=require)


@_np()
def det(A: Array) -> Array:
    """The determinant."""
    return linalg.det(_real(A)).reshape(A.shape[:-2])


@_np(outputs=2)
def slogdet(A: Array) -> tuple[Array, ...]:
    """The sign of the determinant, and the logarithm of its size."""
    return tuple(each.reshape(A.shape[:-2]) for each in linalg.slogdet(_real(A)))


@_np()
def solve(A: Array, B: Array, *, require: Require) -> Array:
    """The `x` with `A @ x = B`. `B` holds vectors if it has one axis, or one fewer than `A`."""
    a, b, vectors = _matrices(A, square=True), _real(B), B.ndim in (1, A.ndim - 1)
    if not B.ndim or B.shape[-1 if vectors else -2] != A.shape[-1]:
        raise ValueError(f"B must have {A.shape[-1]} rows")
    x = jnp.linalg.solve(a, b[..., None])[..., 0] if vectors else jnp.linalg.solve(a, b)
    require(jnp.isfinite(x).all() | ~jnp.isfinite(a).all() | ~jnp.isfinite(b).all(), "the matrix is singular")
    return x


def _as_square(a: Array, side: int) -> Array:
    if side * side != a.size:
        raise ValueError(f"{a.size} elements do not make a square matrix of side {side}")
    return a.reshape(side, side)


@_np()
def tensorinv(A: Array, *, ind: int = 2, require: Require) -> Array:
    """The inverse for `tensordot(..., ind)`: the first `ind` axes count as the rows."""
    if ind < 1:
        raise ValueError(f"ind must be positive, not {ind}")
    inverse = inv(_as_square(A, math.prod(A.shape[:ind])), require=require)
    return inverse.reshape(A.shape[ind:] + A.shape[:ind])


@_np()
def tensorsolve(A: Array, B: Array, *, a_axes: Shape | None = None, require: Require) -> Array:
    """The `x` with `tensordot(A, x, x.ndim) = B`, once `a_axes` of `A` are moved to its end."""
    moved = checked_axes(a_axes or (), A.ndim)
    a = A.transpose([*(axis for axis in range(A.ndim) if axis not in moved), *moved])
    return solve(_as_square(a, B.size), B.ravel(), require=require).reshape(a.shape[B.ndim - A.ndim :])


@_np()
def pinv(A: Array, rcond: Array, *, hermitian: bool = False) -> Array:
    """The pseudo-inverse, without the singular values below `rcond` times the largest."""
    a = _matrices(A, square=hermitian)
    return jnp.linalg.pinv(a, stop_gradient(jnp, rcond).astype(a.dtype), hermitian)


@_np()
def pinv_scalar_rcond(A: Array, *, rcond: Scalar = 1e-15, hermitian: bool = False) -> Array:
    """`pinv` with a number as `rcond`."""
    return pinv(A, jnp.asarray(rcond), hermitian=hermitian)


@_np(outputs=2)
def eigh(A: Array, *, UPLO: Triangle = "L") -> tuple[Array, Array]:
    """The rising eigenvalues, and the eigenvectors as columns, of the symmetric matrix with that triangle."""
    a = _matrices(A, square=True)
    if not a.size:
        return jnp.zeros(a.shape[:-1], a.dtype), a
    rows, values = linalg.syevd(a if UPLO == "L" else a.mT)
    return values, rows.mT


@_np()
def eigvalsh(A: Array, *, UPLO: Triangle = "L") -> Array:
    """The eigenvalues of `eigh`."""
    return eigh(A, UPLO=UPLO)[0]


@_np(outputs=2)
def eig(A: Array, *, require: Require) -> tuple[Array, Array]:
    """The eigenvalues, which must be real, and the eigenvectors as columns of length 1."""
    a = _matrices(A, square=True)
    if not a.size:
        return jnp.zeros(a.shape[:-1], a.dtype), a
    values, vectors = jnp.linalg.eig(jax.lax.stop_gradient(a))
    require((values.imag == 0).all(), "the matrix has complex eigenvalues, which no array can hold")

    def tangent(d: tuple[Array, ...], out: Array, a: Array, values: Array, vectors: Array) -> Array:
        change = matmul(jnp, jnp.linalg.inv(vectors), matmul(jnp, d[0], vectors))
        turn = matmul(jnp, vectors, linalg.over_gaps(change, values[..., None, :] - values[..., None]))
        return jnp.diagonal(change, 0, -2, -1), turn - vectors * (vectors * turn).sum(-2, keepdims=True)

    return with_tangent(jnp, lambda a, *found: found, tangent, a, values.real, vectors.real)


@_np()
def eigvals(A: Array, *, require: Require) -> Array:
    """The eigenvalues of `eig`."""
    return eig(A, require=require)[0]


@_np(outputs=4)
def lstsq(A: Array, B: Array, *, rcond: float | None = None) -> tuple[Array, ...]:
    """The least-squares solution of `A @ x = B`, its squared errors, and the rank and singular values of `A`."""
    return jnp.linalg.lstsq(_matrices(A), _real(B), rcond)


@_np()
def matrix_rank(A: Array, *, tol: float | None = None) -> Array:
    """The number of singular values above `tol`, which by default is their rounding error."""
    values = jnp.linalg.svd(_matrices(jnp.atleast_2d(stop_gradient(jnp, A))), compute_uv=False)
    noise = values[..., :1] * max(A.shape[-2:], default=1) * jnp.finfo(values.dtype).eps
    return (values > (noise if tol is None else tol)).sum(-1, widest(jnp, "int64"))


@_np()
def cond(A: Array, *, ord: float = 2, flag: int = BY_ORDER) -> Array:
    """The norm of a matrix times that of its inverse; infinite if it has none."""
    p: Any = {FROBENIUS: "fro", NUCLEAR: "nuc"}.get(flag, ord)
    return jnp.linalg.cond(_matrices(A), p)


@_np()
def matrix_power(A: Array, *, n: int, require: Require) -> Array:
    """The product of `n` copies of a square matrix, or for a negative `n` of its inverse."""
    with precise_products():
        return jnp.linalg.matrix_power(inv(A, require=require) if n < 0 else A, abs(n))


@_np()
def multi_dot(*arrays: Array) -> Array:
    """The product of several matrices, in the cheapest order."""
    return jnp.linalg.multi_dot(arrays, precision=product_precision())
