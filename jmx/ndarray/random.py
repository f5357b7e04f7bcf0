"""Random arrays: `nd.random`, which `jmx.random` also offers and `sym.random` shares.

A distribution's parameters are numbers, or arrays. With arrays, `shape` values are drawn for each element.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from jmx.base import MXNetTypeError, MXNetValueError, as_dtype, numeric_types
from jmx.ndarray.operators import function_for
from jmx.ops import OPERATORS

#: Gives the `nd` or `sym` function of the operator with a registered name.
Lookup = Callable[[str], Callable[..., Any]]


def nd_function(name: str) -> Callable[..., Any]:
    return function_for(OPERATORS[name], name)


def given(**attrs: Any) -> dict[str, Any]:
    """The attributes that are not None: a Symbol stores only those."""
    return {key: value for key, value in attrs.items() if value is not None}


def laid_out(shape: Any, dtype: Any, ctx: Any, out: Any) -> dict[str, Any]:
    """The keywords of a draw, whose shape and dtype default to those of `out`."""
    if out is not None:
        shape, dtype = out.shape if shape is None else shape, out.dtype if dtype is None else dtype
    return given(shape=shape, dtype=dtype, ctx=ctx, out=out)


class Samplers:
    """The hand-written samplers, over the operators that `lookup` finds."""

    def __init__(self, lookup: Lookup) -> None:
        self._lookup = lookup

    def public(self) -> dict[str, Callable[..., Any]]:
        """Everything that `nd.random` and `sym.random` hold, by name."""
        likes = [name for name in OPERATORS if name.startswith("_random_") and name.endswith("_like")]
        written = [name for name in vars(Samplers) if not name.startswith("_") and name != "public"]
        functions = {name.removeprefix("_random_"): self._lookup(name) for name in likes}
        return functions | {name: getattr(self, name) for name in written}

    def _draw(
        self,
        name: str,
        parameters: dict[str, Any],
        shape: Any,
        dtype: Any,
        ctx: Any,
        out: Any,
        rest: dict[str, Any],
    ) -> Any:
        are_numbers = {isinstance(value, numeric_types) for value in parameters.values()}
        if len(are_numbers) > 1:
            raise MXNetTypeError(f"{name}: {' and '.join(parameters)} must be both numbers or both arrays")
        if True in are_numbers:
            return self._lookup(f"_random_{name}")(**parameters, **laid_out(shape, dtype, ctx, out), **rest)
        return self._lookup(f"_sample_{name}")(
            *parameters.values(), **laid_out(shape or (), dtype, ctx, out), **rest
        )

    def uniform(
        self,
        low: Any = 0,
        high: Any = 1,
        shape: Any = None,
        dtype: Any = None,
        ctx: Any = None,
        out: Any = None,
        **kwargs: Any,
    ) -> Any:
        """Uniform values in `[low, high)`."""
        return self._draw("uniform", {"low": low, "high": high}, shape, dtype, ctx, out, kwargs)

    def normal(
        self,
        loc: Any = 0,
        scale: Any = 1,
        shape: Any = None,
        dtype: Any = None,
        ctx: Any = None,
        out: Any = None,
        **kwargs: Any,
    ) -> Any:
        """Normal values with mean `loc` and standard deviation `scale`."""
        return self._draw("normal", {"loc": loc, "scale": scale}, shape, dtype, ctx, out, kwargs)

    def randn(self, *shape: int, **kwargs: Any) -> Any:
        """`normal`, with the sizes of the shape as the arguments."""
        return self.normal(shape=shape or None, **kwargs)

    def exponential(
        self,
        scale: Any = 1,
        shape: Any = None,
        dtype: Any = None,
        ctx: Any = None,
        out: Any = None,
        **kwargs: Any,
    ) -> Any:
        """Exponential values with mean `scale`."""
        return self._draw("exponential", {"lam": 1.0 / scale}, shape, dtype, ctx, out, kwargs)

    def gamma(
        self,
        alpha: Any = 1,
        beta: Any = 1,
        shape: Any = None,
        dtype: Any = None,
        ctx: Any = None,
        out: Any = None,
        **kwargs: Any,
    ) -> Any:
        """Gamma values with shape `alpha` and scale `beta`."""
        return self._draw("gamma", {"alpha": alpha, "beta": beta}, shape, dtype, ctx, out, kwargs)

    def poisson(
        self,
        lam: Any = 1,
        shape: Any = None,
        dtype: Any = None,
        ctx: Any = None,
        out: Any = None,
        **kwargs: Any,
    ) -> Any:
        """Poisson counts with mean `lam`, as floats."""
        return self._draw("poisson", {"lam": lam}, shape, dtype, ctx, out, kwargs)

    def negative_binomial(
        self,
        k: Any = 1,
        p: Any = 1,
        shape: Any = None,
        dtype: Any = None,
        ctx: Any = None,
        out: Any = None,
        **kwargs: Any,
    ) -> Any:
        """Counts of the failures before `k` successes of probability `p`, as floats."""
        return self._draw("negative_binomial", {"k": k, "p": p}, shape, dtype, ctx, out, kwargs)

    def generalized_negative_binomial(
        self,
        mu: Any = 1,
        alpha: Any = 1,
        shape: Any = None,
        dtype: Any = None,
        ctx: Any = None,
        out: Any = None,
        **kwargs: Any,
    ) -> Any:
        """Counts with mean `mu` and variance `mu + alpha * mu**2`, as floats."""
        parameters = {"mu": mu, "alpha": alpha}
        return self._draw("generalized_negative_binomial", parameters, shape, dtype, ctx, out, kwargs)

    def randint(
        self,
        low: int,
        high: int,
        shape: Any = None,
        dtype: Any = None,
        ctx: Any = None,
        out: Any = None,
        **kwargs: Any,
    ) -> Any:
        """Uniform integers in `[low, high)`; int32 by default."""
        keywords = laid_out(shape, dtype, ctx, out)
        check_bounds(low, high, keywords.get("dtype", "int32"))
        return self._lookup("_random_randint")(low=low, high=high, **keywords, **kwargs)

    def multinomial(
        self,
        data: Any,
        shape: Any = None,
        get_prob: bool = False,
        out: Any = None,
        dtype: Any = "int32",
        **kwargs: Any,
    ) -> Any:
        """`shape` classes for each line of weights along the last axis of `data`.

        With `get_prob`, also the logarithms of their weights, through which gradients flow.
        """
        keywords = given(shape=shape, get_prob=get_prob, out=out, dtype=dtype)
        return self._lookup("_sample_multinomial")(data, **keywords, **kwargs)

    def shuffle(self, data: Any, **kwargs: Any) -> Any:
        """A copy of `data` with the entries of its first axis in a random order."""
        return self._lookup("_shuffle")(data, **kwargs)


def check_bounds(low: int, high: int, dtype: Any) -> None:
    """Refuse bounds that would wrap in `dtype`."""
    dtype = as_dtype(dtype)
    if dtype.kind in "iu" and (low < np.iinfo(dtype).min or high - 1 > np.iinfo(dtype).max):
        raise MXNetValueError(f"randint: [{low}, {high}) does not fit in {dtype}; choose a wider dtype")


_samplers = Samplers(nd_function)
uniform, uniform_like = _samplers.uniform, nd_function("_random_uniform_like")
normal, normal_like = _samplers.normal, nd_function("_random_normal_like")
exponential, exponential_like = _samplers.exponential, nd_function("_random_exponential_like")
gamma, gamma_like = _samplers.gamma, nd_function("_random_gamma_like")
poisson, poisson_like = _samplers.poisson, nd_function("_random_poisson_like")
negative_binomial = _samplers.negative_binomial
negative_binomial_like = nd_function("_random_negative_binomial_like")
generalized_negative_binomial = _samplers.generalized_negative_binomial
generalized_negative_binomial_like = nd_function("_random_generalized_negative_binomial_like")
randn, randint = _samplers.randn, _samplers.randint
multinomial, shuffle = _samplers.multinomial, _samplers.shuffle

__all__ = list(_samplers.public())
