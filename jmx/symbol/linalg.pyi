# Written by tools/stubs.py; do not edit.
# fmt: off
# ruff: noqa
# mypy: allow-untyped-defs, allow-incomplete-defs
from typing import Any

from jmx.symbol.symbol import Symbol

def det(A=None, name=None, attr=None) -> Symbol | Any:
    """The determinant."""
def extractdiag(A=None, offset=0, name=None, attr=None) -> Symbol | Any:
    """The diagonal that lies `offset` above the main one."""
def extracttrian(A=None, offset=0, lower=True, name=None, attr=None) -> Symbol | Any:
    """The triangle beyond the diagonal `offset`, packed into one axis. At 0, `lower` picks the side."""
def gelqf(A=None, name=None, attr=None) -> Symbol | Any:
    """`Q` with orthonormal rows and a lower triangular `L`, such that `A = L @ Q`."""
def gemm(A=None, B=None, C=None, transpose_a=False, transpose_b=False, alpha=1.0, beta=1.0, axis=-2, name=None, attr=None) -> Symbol | Any:
    """`alpha * A @ B + beta * C`, with `A` and `B` as in `gemm2`."""
def gemm2(A=None, B=None, transpose_a=False, transpose_b=False, alpha=1.0, axis=-2, name=None, attr=None) -> Symbol | Any:
    """`alpha * A @ B`, either one transposed first. The matrices' rows run along `axis`."""
def inverse(A=None, name=None, attr=None) -> Symbol | Any:
    """The inverse."""
def makediag(A=None, offset=0, name=None, attr=None) -> Symbol | Any:
    """Square matrices with the last axis of `A` on the diagonal `offset`, and zeros elsewhere."""
def maketrian(A=None, offset=0, lower=True, name=None, attr=None) -> Symbol | Any:
    """The triangular matrices that `extracttrian` would pack into `A`."""
def potrf(A=None, lower=True, name=None, attr=None) -> Symbol | Any:
    """The Cholesky factor `L` of a symmetric positive definite `A = L @ L.T`; without `lower`, `L.T`."""
def potri(A=None, lower=True, name=None, attr=None) -> Symbol | Any:
    """The inverse of the matrix whose Cholesky factor is `A`."""
def slogdet(A=None, name=None, attr=None) -> Symbol | Any:
    """The sign of the determinant, and the logarithm of its size."""
def sumlogdiag(A=None, name=None, attr=None) -> Symbol | Any:
    """The sum of the logarithms of the diagonal."""
def syevd(A=None, name=None, attr=None) -> Symbol | Any:
    """The eigenvectors, as rows, and the rising eigenvalues of a symmetric matrix."""
def syrk(A=None, transpose=False, alpha=1.0, name=None, attr=None) -> Symbol | Any:
    """`alpha * A @ A.T`, or with `transpose` `alpha * A.T @ A`."""
def trmm(A=None, B=None, transpose=False, rightside=False, lower=True, alpha=1.0, name=None, attr=None) -> Symbol | Any:
    """`alpha * T @ B`, or with `rightside` `alpha * B @ T`, for a triangle `T` of `A`, or its transpose."""
def trsm(A=None, B=None, transpose=False, rightside=False, lower=True, alpha=1.0, name=None, attr=None) -> Symbol | Any:
    """`trmm` with the inverse of the triangle, found by substitution."""
