"""The Python side of the samplers, which `nd.random` and `sym.random` share."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from jmx.base import MXNetTypeError, MXNetValueError, as_dtype, numeric_types
from jmx.ndarray.operators import function_for
from jmx.ops import OPERATORS, calling

#: Gives the `nd` or `sym` function of the operator with a registered name.
Lookup = Callable[[str], Callable[..., Any]]

DISTRIBUTIONS = [found[1] for name in OPERATORS if (found := re.fullmatch("_random_(.*)_like", name))]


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


def _with_parameters(lookup: Lookup, name: str) -> Callable[..., Any]:
    """The sampler of one distribution, whose parameters are all numbers or all arrays."""
    op = OPERATORS[f"_random_{name}"]
    defaults = {**op.defaults, "ctx": None, "out": None}
    from_numbers, from_arrays = lookup(op.name), lookup(f"_sample_{name}")

    def sample(*args: Any, **kwargs: Any) -> Any:
        if len(args) > len(defaults) or not kwargs.keys().isdisjoint(itertools.islice(defaults, len(args))):
            raise MXNetTypeError(f"{name} takes each of {', '.join(defaults)} once")
        kwargs.update(zip(defaults, args))
        parameters = {key: defaults[key] if (x := kwargs.pop(key, None)) is None else x for key in op.traced}
        shape, dtype, ctx, out = (kwargs.pop(key, None) for key in ("shape", "dtype", "ctx", "out"))
        are_numbers = {isinstance(value, numeric_types) for value in parameters.values()}
        if len(are_numbers) > 1:
            raise MXNetTypeError(f"{name}: {' and '.join(parameters)} must be both numbers or both arrays")
        if True in are_numbers:
            return from_numbers(**parameters, **laid_out(shape, dtype, ctx, out), **kwargs)
        shape = () if shape is None else shape
        return from_arrays(*parameters.values(), **laid_out(shape, dtype, ctx, out), **kwargs)

    calling.describe(sample, op, name, from_numbers.__module__, ["ctx", "out"])
    sample.__doc__ = f"{op.body.__doc__}\n\nWith arrays as parameters, draws `shape` values for each element."
    return sample


class Samplers:
    """The samplers of `nd.random` and `sym.random`, over the operators that `lookup` finds."""

    def __init__(self, lookup: Lookup) -> None:
        self._lookup = lookup
        #: By distribution, with the parameters of its operator.
        self.plain = {name: _with_parameters(lookup, name) for name in DISTRIBUTIONS}

    def public(self) -> dict[str, Callable[..., Any]]:
        """Everything that the namespace holds, by name."""
        likes = {f"{name}_like": self._lookup(f"_random_{name}_like") for name in DISTRIBUTIONS}
        written: list[Any] = [self.exponential, self.randn, self.randint, self.multinomial, self.shuffle]
        return self.plain | likes | {method.__name__: method for method in written}

    def exponential(self, scale: Any = 1, shape: Any = None, *args: Any, **kwargs: Any) -> Any:
        """Exponential values with mean `scale`. `dtype`, `ctx` and `out` follow as for `uniform`."""
        return self.plain["exponential"](1.0 / scale, shape, *args, **kwargs)

    def randn(self, *shape: int, **kwargs: Any) -> Any:
        """`normal`, with the sizes of the shape as the arguments."""
        return self.plain["normal"](shape=shape or None, **kwargs)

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


nd_samplers = Samplers(nd_function)
