"""The draws of `np.random` and `npx.random`. Parameters broadcast, and gradients flow to them."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jmx.base import float32
from jmx.ops.attributes import Array, DType, Namespace, Scalar, Shape
from jmx.ops.gradients import stop_gradient, with_tangent
from jmx.ops.precision import as_floats, matmul
from jmx.ops.registry import Require, operator
from jmx.ops.rng import Rng
from jmx.ops.sampling import samplers
from jmx.ops.sampling.samplers import Source, declare
from jmx.ops.support import special, widest
from jmx.ops.tensor import linalg

_SUPPLIED: dict[str, Any] = dict.fromkeys(["rng", "require", "xp"], (Any, None))


def _parameters(xp: Namespace, numbers: list[Array], arrays: tuple[Array, ...]) -> list[Array]:
    """As in MXNet's files, a parameter that has no number, which is NaN here, is the next of the inputs."""
    if len(arrays) > len(numbers):
        raise TypeError(f"expected at most {len(numbers)} arrays of parameters")
    given = list(map(as_floats, arrays))
    if len(given) == 1 < len(numbers):
        return [xp.where(xp.isnan(number), given[0], number) for number in numbers]
    return given or numbers


def _drawn_shape(size: Shape | None, parameters: list[Array], batched: bool = False) -> Shape:
    event = np.broadcast_shapes(*(each.shape for each in parameters))
    if size is None or batched:
        return (*(size or ()), *event)
    if np.broadcast_shapes(size, event) != size:
        raise ValueError(f"parameters of shape {event} do not fit size={size}")
    return size


def _register(name: str, draw: Callable[..., Array], *keys: str, batched: bool = False) -> None:
    """`keys` name the parameters of `draw`. If `batched`, `size` goes before the parameters' shape."""

    def body(*arrays: Array, size: Shape | None, dtype: DType, **rest: Any) -> Array:
        parameters = _parameters(rest["xp"], [rest.pop(key) for key in keys], arrays)
        source = Source(_drawn_shape(size, parameters, batched), dtype, **rest)
        return draw(source, *parameters).astype(dtype)

    numbers: dict[str, Any] = dict.fromkeys(keys, (Scalar, math.nan))
    layout: dict[str, Any] = {"size": (Shape | None, None), "dtype": (DType, float32)}
    declare(
        body,
        f"Random values. The distribution is {draw.__doc__}.",
        ["*arrays"],
        **numbers,
        **layout,
        **_SUPPLIED,
    )
    operator(f"_npi_{name}")(body)


def _distribution(draw: Callable[..., Array]) -> Callable[..., Array]:
    _register(draw.__name__.lstrip("_"), draw, *[*inspect.signature(draw).parameters][1:])
    return draw


def _open_uniform(source: Source) -> Array:
    """Uniform on `(0, 1)`, so that its logarithm and that of its complement are finite."""
    draws = source.uniform()
    return source.xp.maximum(draws, draws.dtype.type(np.finfo(draws.dtype).eps / 2))


def _standard_exponential(source: Source) -> Array:
    return -source.xp.log(_open_uniform(source))


def _standard_gamma(source: Source, shape: Array) -> Array:
    """Its gradient is the implicit one of Figurnov, Mohamed and Mnih (2018)."""
    values = source.gamma(stop_gradient(source.xp, shape))

    def tangent(d: tuple[Array, ...], out: Array, shape: Array, values: Array) -> Array:
        return d[0] * jax.lax.random_gamma_grad(jnp.broadcast_to(shape, out.shape), out)

    return with_tangent(source.xp, lambda shape, values: values, tangent, shape.astype(values.dtype), values)


def _not_negative(source: Source, scale: Array) -> Array:
    source.require(scale >= 0, "the scale must not be negative")
    return scale


def _positive(source: Source, name: str, parameter: Array) -> Array:
    source.require(parameter > 0, f"{name} must be positive")
    return parameter


for _draw, _keys in ((samplers.uniform, ("low", "high")), (samplers.normal, ("loc", "scale"))):
    _register(_draw.__name__, _draw, *_keys)
    _register(f"{_draw.__name__}_n", _draw, *_keys, batched=True)


@_distribution
def _lognormal(source: Source, mean: Array, sigma: Array) -> Array:
    """log-normal, given the mean and standard deviation of its logarithm"""
    return source.xp.exp(samplers.normal(source, mean, sigma))


@_distribution
def _logistic(source: Source, loc: Array, scale: Array) -> Array:
    """logistic"""
    draws = _open_uniform(source)
    return loc + _not_negative(source, scale) * source.xp.log(draws / (1 - draws))


@_distribution
def _gumbel(source: Source, loc: Array, scale: Array) -> Array:
    """Gumbel's, of the largest of many values"""
    return loc - _not_negative(source, scale) * source.xp.log(_standard_exponential(source))


@_distribution
def _exponential(source: Source, scale: Array) -> Array:
    """exponential with mean `scale`"""
    return _not_negative(source, scale) * _standard_exponential(source)


@_distribution
def _rayleigh(source: Source, scale: Array) -> Array:
    """Rayleigh's, with mode `scale`"""
    return _not_negative(source, scale) * source.xp.sqrt(2 * _standard_exponential(source))


@_distribution
def _weibull(source: Source, a: Array) -> Array:
    """Weibull's, with shape `a`"""
    return _standard_exponential(source) ** (1 / _positive(source, "a", a))


@_distribution
def _pareto(source: Source, a: Array) -> Array:
    """Pareto's of the second kind, with shape `a`"""
    return source.xp.expm1(_standard_exponential(source) / _positive(source, "a", a))


@_distribution
def _powerd(source: Source, a: Array) -> Array:
    """that of density `a * x**(a - 1)` on `[0, 1]`"""
    return _open_uniform(source) ** (1 / _positive(source, "a", a))


@_distribution
def _gamma(source: Source, shape: Array, scale: Array) -> Array:
    """gamma"""
    return _standard_gamma(source, _positive(source, "shape", shape)) * _positive(source, "scale", scale)


@_distribution
def _chisquare(source: Source, df: Array) -> Array:
    """chi-squared with `df` degrees of freedom"""
    return 2 * _standard_gamma(source, _positive(source, "df", df) / 2)


@_distribution
def _beta(source: Source, a: Array, b: Array) -> Array:
    """beta"""

    def log_gamma(name: str, shape: Array) -> Array:
        # The gamma values of a small shape would round to 0, and their ratio be NaN.
        larger = _standard_gamma(source, _positive(source, name, shape) + 1)
        return source.xp.log(larger) - _standard_exponential(source) / shape

    return special(source.xp).expit(log_gamma("a", a) - log_gamma("b", b))


@operator("_npi_bernoulli")
def bernoulli(
    *arrays: Array,
    prob: Scalar = math.nan,
    logit: Scalar = math.nan,
    is_logit: bool = False,
    size: Shape | None = None,
    dtype: DType = float32,
    xp: Namespace,
    rng: Rng,
    require: Require,
) -> Array:
    """Ones with the probability `prob`, or `sigmoid(logit)`, and otherwise zeros."""
    (chance,) = _parameters(xp, [logit if is_logit else prob], arrays)
    chance = special(xp).expit(chance) if is_logit else chance
    require((chance >= 0) & (chance <= 1), "a probability must be between 0 and 1")
    return (rng.uniform(_drawn_shape(size, [chance]), chance.dtype) < chance).astype(dtype)


@operator("_npi_choice")
def choice(
    *arrays: Array,
    a: int | None = None,
    size: Shape | None = None,
    replace: bool = True,
    weighted: bool = False,
    xp: Namespace,
    rng: Rng,
    require: Require,
) -> Array:
    """Random positions below `a`, or else along the first input. If `weighted`, the last input holds the odds."""
    if len(arrays) != (a is None) + weighted or (a is None and not arrays[0].ndim):
        raise ValueError("a must be a number or an array with an axis, and p an array")
    count, size, integer = len(arrays[0]) if a is None else a, size or (), widest(xp, "int64")
    wanted = math.prod(size)
    if weighted and arrays[-1].shape != (count,):
        raise ValueError(f"p must be a vector of {count} probabilities")
    if not wanted:
        return xp.zeros(size, integer)
    if count < 1 or (wanted > count and not replace):
        raise ValueError(f"cannot take {wanted} of {count} values" + " without replacing them" * (count > 0))
    environment: dict[str, Any] = {"dtype": integer, "xp": xp, "rng": rng, "require": require}
    if replace and weighted:
        return samplers.multinomial(arrays[-1], shape=(wanted,), **environment).reshape(size)
    if replace:
        return samplers.randint(low=integer.type(0), high=integer.type(count), shape=size, **environment)
    # The order in which clocks that tick at the given rates first ring.
    times = rng.uniform((count,), widest(xp, "float64"))
    if weighted:
        odds = stop_gradient(xp, arrays[-1])
        usable = (odds >= 0).all() & ((odds > 0).sum() >= wanted)
        require(usable, f"p must not be negative, and must give at least {wanted} values a chance")
        times = xp.where(odds > 0, -xp.log1p(-times) / odds, np.inf)
    return _earliest(xp, times, wanted).astype(integer).reshape(size)


def _earliest(xp: Namespace, times: Array, count: int) -> Array:
    """The positions of the `count` least of `times`, in order."""
    if xp is not np:
        return xp.argsort(times, stable=False)[:count]
    places = np.flatnonzero(~(times > np.partition(times, count - 1)[count - 1]))
    return places[times[places].argsort()[:count]]


@operator("_npi_multivariate_normal")
def multivariate_normal(
    mean: Array, cov: Array, *, size: Shape | None = None, rng: Rng, require: Require
) -> Array:
    """`size` normal vectors for each mean and positive definite covariance, whose leading axes broadcast."""
    if not mean.ndim or cov.shape[-2:] != mean.shape[-1:] * 2:
        raise ValueError("cov must hold square matrices, as wide as the last axis of mean")
    factor = linalg.potrf(as_floats(cov), require=require)
    shape = (*(size or ()), *np.broadcast_shapes(mean.shape, cov.shape[:-1]))
    noise = matmul(jnp, factor, rng.normal((*shape, 1), factor.dtype))[..., 0]
    return (mean + noise).astype(mean.dtype if jnp.issubdtype(mean.dtype, jnp.floating) else noise.dtype)
