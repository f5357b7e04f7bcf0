"""Random draws. Each distribution gives three operators.

`_random_x` takes numbers as parameters, `_random_x_like` also its shape and dtype from an array, and
`_sample_x` draws `shape` values for each element of arrays of parameters.
"""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import jax
import jax.numpy as jnp
import numpy as np

from jmx.base import FLOAT_DTYPES, as_dtype, float32
from jmx.ops.attributes import Array, DType, Namespace, Operand, Scalar, Shape
from jmx.ops.gradients import stop_gradient, with_tangent
from jmx.ops.precision import as_floats
from jmx.ops.registry import Require, operator
from jmx.ops.rng import Rng
from jmx.ops.sampling import variates
from jmx.ops.support import int32, positions_as, widest

#: int32 unless given. Symbol files write the default as "None".
IntegerType = Annotated[Any, lambda spec: int32 if str(spec) == "None" else as_dtype(spec)]


class Source:
    """What a distribution draws with: standard values of one shape and dtype."""

    def __init__(self, shape: Shape, dtype: DType, rng: Rng, require: Require, xp: Namespace) -> None:
        if dtype not in FLOAT_DTYPES:
            raise TypeError(f"draws are floats, not {dtype}; randint draws integers")
        if min(shape, default=0) < 0:
            raise ValueError(f"shape={shape} has a negative size")
        self.shape, self.dtype, self.rng, self.xp, self.require = shape, dtype, rng, xp, require

    def uniform(self) -> Array:
        return self.rng.uniform(self.shape, self.dtype)

    def normal(self) -> Array:
        return self.rng.normal(self.shape, self.dtype)

    def gamma(self, alpha: Array) -> Array:
        return variates.gamma(self.xp, self.rng, alpha, self.shape)

    def poisson(self, rate: Array) -> Array:
        return variates.poisson(self.xp, self.rng, rate, self.shape)


def _affine(xp: Namespace, offset: Array, scale: Array, draws: Array) -> Array:
    """`offset + scale * draws`, rounded alike on both tiers."""

    def rounded(x: Array) -> Array:
        # XLA would merge constant factors, and fuse the product into the sum. It cannot see through this.
        return x if xp is np else with_tangent(xp, lambda x: xp.where(x == 0, -0.0, x), lambda d, *_: d[0], x)

    return offset + rounded(scale * rounded(draws))


def uniform(source: Source, low: Array = 0.0, high: Array = 1.0) -> Array:
    """uniform on `[low, high)`"""
    return _affine(source.xp, low, high - low, source.uniform())


def normal(source: Source, loc: Array = 0.0, scale: Array = 1.0) -> Array:
    """normal, given its mean and standard deviation"""
    source.require(scale >= 0, "the standard deviation must not be negative")
    return _affine(source.xp, loc, scale, source.normal())


def _exponential(source: Source, lam: Array = 1.0) -> Array:
    """exponential with rate `lam`"""
    source.require(lam > 0, "the rate must be positive")
    return -source.xp.log1p(-source.uniform()) / lam


def _gamma(source: Source, alpha: Array = 1.0, beta: Array = 1.0) -> Array:
    """gamma with shape `alpha` and scale `beta`"""
    source.require((alpha > 0) & (beta > 0), "alpha and beta must be positive")
    return source.gamma(alpha) * beta


def _poisson(source: Source, lam: Array = 1.0) -> Array:
    """Poisson with mean `lam`"""
    source.require(lam >= 0, "lam must not be negative")
    return source.poisson(lam)


def _negative_binomial(source: Source, k: Array = 1, p: Array = 1.0) -> Array:
    """negative binomial: the failures before `k` successes of probability `p`"""
    source.require((k > 0) & (p > 0) & (p <= 1), "k must be positive, and p in (0, 1]")
    return source.poisson(source.gamma(k) * (1 - p) / p)


def _generalized_negative_binomial(source: Source, mu: Array = 1.0, alpha: Array = 1.0) -> Array:
    """negative binomial with mean `mu` and variance `mu + alpha * mu**2`"""
    source.require((mu >= 0) & (alpha >= 0), "mu and alpha must not be negative")
    return source.poisson(source.xp.where(alpha > 0, source.gamma(1 / alpha) * alpha * mu, mu))


def declare(body: Callable[..., Any], doc: str, inputs: Sequence[str], **attributes: tuple[Any, Any]) -> None:
    """Give a body that takes `*args, **kwargs` its signature: inputs, then (type, default) by attribute."""
    kind = inspect.Parameter
    parameters = [
        kind(name.lstrip("*"), kind.VAR_POSITIONAL if name[0] == "*" else kind.POSITIONAL_OR_KEYWORD)
        for name in inputs
    ]
    parameters += [
        kind(name, kind.KEYWORD_ONLY, default=default) for name, (_, default) in attributes.items()
    ]
    annotations = {name: annotation for name, (annotation, _) in attributes.items()}
    body.__doc__, body.__annotations__ = doc, annotations
    vars(body)["__signature__"] = inspect.Signature(parameters)


def _register(draw: Callable[..., Array], *aliases: str, inputs: Sequence[str] = ()) -> None:
    name = f"_{draw.__name__.lstrip('_')}"
    numbers: dict[str, Any] = {
        p.name: (Scalar, p.default) for p in [*inspect.signature(draw).parameters.values()][1:]
    }
    supplied: dict[str, Any] = dict.fromkeys(["rng", "require", "xp"], (Any, None))
    layout: dict[str, Any] = {"shape": (Shape | None, None), "dtype": (DType | None, None)}

    def sample(parameters: Sequence[Array], shape: Shape, dtype: DType | None, **environment: Any) -> Array:
        source = Source(shape, float32 if dtype is None else dtype, **environment)
        return draw(source, *parameters).astype(source.dtype)

    def from_numbers(*, shape: Shape | None, dtype: DType | None, **rest: Any) -> Array:
        return sample([rest.pop(key) for key in numbers], (1,) if shape is None else shape, dtype, **rest)

    def like(data: Array, **rest: Any) -> Array:
        return from_numbers(shape=data.shape, dtype=data.dtype, **rest)

    def from_arrays(*arrays: Array, shape: Shape | None, dtype: DType | None, **environment: Any) -> Array:
        if len(arrays) != len(numbers) or arrays[0].shape != arrays[-1].shape:
            raise ValueError(f"expected {len(numbers)} arrays of parameters, of one shape")
        outer, inner, xp = arrays[0].shape, shape or (), environment["xp"]
        parameters = [
            as_floats(stop_gradient(xp, array)).reshape(outer + (1,) * len(inner)) for array in arrays
        ]
        return sample(parameters, outer + inner, dtype, **environment)

    title = f"The distribution is {draw.__doc__}."
    declare(from_numbers, f"Random values. {title}", [], **numbers, **layout, **supplied)
    declare(like, f"Random values in the input's shape and dtype. {title}", ["data"], **numbers, **supplied)
    doc = f"`shape` random values for each element of the parameters. {title}"
    declare(from_arrays, doc, inputs or list(numbers), **layout, **supplied)
    operator(f"_random{name}", aliases=[f"random{name}", *aliases])(from_numbers)
    operator(f"_random{name}_like")(like)
    operator(f"_sample{name}", aliases=[f"sample{name}"])(from_arrays)


_register(uniform, "uniform")
_register(normal, "normal", inputs=["mu", "sigma"])
_register(_exponential)
_register(_gamma)
_register(_poisson)
_register(_negative_binomial)
_register(_generalized_negative_binomial)


@operator("_random_randint", aliases=["random_randint"])
def randint(
    *,
    low: Operand,
    high: Operand,
    shape: Shape | None = None,
    dtype: IntegerType = int32,
    xp: Namespace,
    rng: Rng,
    require: Require,
) -> Array:
    """Random integers, uniform on `[low, high)`."""
    if dtype.kind not in "iu":
        raise TypeError(f"draws are integers, not {dtype}")
    shape, unsigned = (1,) if shape is None else shape, np.dtype(f"u{dtype.itemsize}")
    # `high` may be one past the dtype's largest value, and has then wrapped.
    last = xp.subtract(high, dtype.type(1))
    require(low <= last, "low must be less than high")
    if widest(xp, "uint64") != np.uint64:
        return jax.random.randint(rng.key(), shape, low, high, dtype)
    span = xp.subtract(last, low).astype(unsigned)
    if dtype.itemsize < 8:
        return low + (rng.uniform(shape, np.float64) * (span + np.float64(1))).astype(unsigned).astype(dtype)
    upper, lower = (rng.uniform((2, *shape), np.float64) * 2**32).astype(unsigned)
    bits, count = upper << np.uint64(32) | lower, span + np.uint64(1)
    return low + xp.where(count == 0, bits, bits % xp.maximum(count, np.uint64(1))).astype(dtype)


@operator("_shuffle", aliases=["shuffle"])
def shuffle(data: Array, *, xp: Namespace, rng: Rng) -> Array:
    """The entries of the first axis in a random order."""
    if not data.ndim:
        return data
    return data[xp.argsort(rng.uniform(data.shape[:1], widest(xp, "float64")), stable=False)]


@operator("_sample_multinomial", aliases=["sample_multinomial"], outputs=lambda attrs: 1 + attrs["get_prob"])
def multinomial(
    data: Array,
    *,
    shape: Shape = (),
    get_prob: bool = False,
    dtype: IntegerType = int32,
    xp: Namespace,
    rng: Rng,
    require: Require,
) -> Array:
    """`shape` random classes for each line of weights along the last axis, in proportion to the weights.

    `get_prob` adds the logarithm of each drawn class's weight, which has a gradient.
    """
    if not data.ndim or not data.shape[-1]:
        raise ValueError("expected at least one class along the last axis")
    classes, weights = data.shape[-1], data.reshape(-1, data.shape[-1])
    drawn, totals = variates.categorical(xp, rng, stop_gradient(xp, weights), math.prod(shape))
    usable = (totals > 0) & (totals < np.inf) & (weights.min(initial=0) >= 0)
    require(usable, "the weights must be finite, not negative and not all zero")
    shape = data.shape[:-1] + shape or (1,)
    result = positions_as(drawn, dtype, classes, require).reshape(shape)
    return (result, xp.log(xp.take_along_axis(weights, drawn, 1)).reshape(shape)) if get_prob else result


@operator("_sample_unique_zipfian", outputs=2)
def unique_zipfian(*, range_max: int, shape: Shape, rng: Rng) -> tuple[Array, Array]:
    """Rows of distinct log-uniform classes below `range_max`, and the number of draws that each row took."""
    if len(shape) != 2 or not 0 < shape[1] <= range_max:
        raise ValueError(f"shape={shape} must be (rows, classes in a row), with at most range_max classes")
    integer, real = widest(jnp, "int64"), widest(jnp, "float64")

    def row(key: Array) -> tuple[Array, Array]:
        def draw(state: tuple[Array, ...]) -> tuple[Array, ...]:
            found, trials, classes, first_seen = state
            exponent = jax.random.uniform(
                jax.random.fold_in(key, trials), (), real, 0, math.log(range_max + 1)
            )
            drawn = jnp.expm1(exponent).astype(integer) % range_max
            first_seen = first_seen.at[drawn].min(trials)
            return found + (first_seen[drawn] == trials), trials + 1, classes.at[found].set(drawn), first_seen

        zero, never = integer.type(0), jnp.full(range_max, np.iinfo(integer).max, integer)
        start = zero, zero, jnp.zeros(shape[1], integer), never
        _, trials, classes, _ = jax.lax.while_loop(lambda state: state[0] < shape[1], draw, start)
        return classes, trials

    return jax.lax.map(row, jax.random.split(rng.key(), shape[0]))
