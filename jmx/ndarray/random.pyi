# Written by tools/stubs.py; do not edit.
# fmt: off
# ruff: noqa
# mypy: allow-untyped-defs, allow-incomplete-defs
from typing import Any

from jmx.ndarray.ndarray import NDArray

def exponential(scale=1, shape=None, *args, **kwargs) -> NDArray | Any:
    """Exponential values with mean `scale`. `dtype`, `ctx` and `out` follow as for `uniform`."""
def exponential_like(data=None, lam=1.0, out=None, name=None) -> NDArray | Any:
    """Random values in the input's shape and dtype. The distribution is exponential with rate `lam`."""
def gamma(alpha=1.0, beta=1.0, shape=None, dtype=None, ctx=None, out=None) -> NDArray | Any:
    """Random values. The distribution is gamma with shape `alpha` and scale `beta`."""
def gamma_like(data=None, alpha=1.0, beta=1.0, out=None, name=None) -> NDArray | Any:
    """Random values in the input's shape and dtype. The distribution is gamma with shape `alpha` and scale `beta`."""
def generalized_negative_binomial(mu=1.0, alpha=1.0, shape=None, dtype=None, ctx=None, out=None) -> NDArray | Any:
    """Random values. The distribution is negative binomial with mean `mu` and variance `mu + alpha * mu**2`."""
def generalized_negative_binomial_like(data=None, mu=1.0, alpha=1.0, out=None, name=None) -> NDArray | Any:
    """Random values in the input's shape and dtype. The distribution is negative binomial with mean `mu` and variance `mu + alpha * mu**2`."""
def multinomial(data, shape=None, get_prob=False, out=None, dtype='int32', **kwargs) -> NDArray | Any:
    """`shape` classes for each line of weights along the last axis of `data`."""
def negative_binomial(k=1, p=1.0, shape=None, dtype=None, ctx=None, out=None) -> NDArray | Any:
    """Random values. The distribution is negative binomial: the failures before `k` successes of probability `p`."""
def negative_binomial_like(data=None, k=1, p=1.0, out=None, name=None) -> NDArray | Any:
    """Random values in the input's shape and dtype. The distribution is negative binomial: the failures before `k` successes of probability `p`."""
def normal(loc=0.0, scale=1.0, shape=None, dtype=None, ctx=None, out=None) -> NDArray | Any:
    """Random values. The distribution is normal, given its mean and standard deviation."""
def normal_like(data=None, loc=0.0, scale=1.0, out=None, name=None) -> NDArray | Any:
    """Random values in the input's shape and dtype. The distribution is normal, given its mean and standard deviation."""
def poisson(lam=1.0, shape=None, dtype=None, ctx=None, out=None) -> NDArray | Any:
    """Random values. The distribution is Poisson with mean `lam`."""
def poisson_like(data=None, lam=1.0, out=None, name=None) -> NDArray | Any:
    """Random values in the input's shape and dtype. The distribution is Poisson with mean `lam`."""
def randint(low, high, shape=None, dtype=None, ctx=None, out=None, **kwargs) -> NDArray | Any:
    """Uniform integers in `[low, high)`; int32 by default."""
def randn(*shape, **kwargs) -> NDArray | Any:
    """`normal`, with the sizes of the shape as the arguments."""
def shuffle(data, **kwargs) -> NDArray | Any:
    """A copy of `data` with the entries of its first axis in a random order."""
def uniform(low=0.0, high=1.0, shape=None, dtype=None, ctx=None, out=None) -> NDArray | Any:
    """Random values. The distribution is uniform on `[low, high)`."""
def uniform_like(data=None, low=0.0, high=1.0, out=None, name=None) -> NDArray | Any:
    """Random values in the input's shape and dtype. The distribution is uniform on `[low, high)`."""
