"""Runs a small jaxpr on NumPy, so that a backward pass at a new shape need not wait for a compile."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from jax.extend.core import Literal

#: Past this many elements in any one result, or this many equations, compiling is the quicker way.
_MOST_ELEMENTS, _MOST_EQUATIONS = 1 << 16, 400
_DTYPES = frozenset(map(np.dtype, ["bool", "uint8", "int8", "int32", "int64", "float32", "float64"]))


def _elementwise(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arrays, **_: function(*arrays)


def _reduction(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x, *, axes, **_: function(x, axes)


def _broadcast(x: Any, *, shape: Sequence[int], broadcast_dimensions: Sequence[int], **_: Any) -> Any:
    sizes = dict(zip(broadcast_dimensions, x.shape))
    return np.broadcast_to(x.reshape([sizes.get(axis, 1) for axis in range(len(shape))]), shape)


def _dot(a: Any, b: Any, *, dimension_numbers: Any, **_: Any) -> Any:
    (a_inner, b_inner), (a_batch, b_batch) = dimension_numbers

    def stacked(x: Any, batch: Sequence[int], inner: Sequence[int]) -> tuple[Any, list[int]]:
        free = [axis for axis in range(x.ndim) if axis not in (*batch, *inner)]
        sizes = [math.prod(x.shape[axis] for axis in axes) for axes in (batch, free, inner)]
        return x.transpose(*batch, *free, *inner).reshape(sizes), [x.shape[axis] for axis in free]

    (left, rows), (right, columns) = stacked(a, a_batch, a_inner), stacked(b, b_batch, b_inner)
    return (left @ right.transpose(0, 2, 1)).reshape([*(a.shape[axis] for axis in a_batch), *rows, *columns])


def _slice(x: Any, *, start_indices: Any, limit_indices: Any, strides: Any) -> Any:
    return x[tuple(map(slice, start_indices, limit_indices, strides or [1] * x.ndim))]


def _pad(x: Any, fill: Any, *, padding_config: Any) -> Any:
    sizes, inner, kept = [], [], []
    for size, (low, high, gap) in zip(x.shape, padding_config):
        span, start = size + (size - 1) * gap, max(low, 0)
        sizes.append(start + span + max(high, 0))
        inner.append(slice(start, start + span, gap + 1))
        kept.append(slice(max(-low, 0), sizes[-1] + min(high, 0)))  # A negative padding crops.
    out = np.full(sizes, fill, x.dtype)
    out[tuple(inner)] = x
    return out[tuple(kept)]


def _block(x: Any, starts: Sequence[Any], sizes: Sequence[int]) -> tuple[Any, ...]:
    """XLA moves a block that would stick out back inside."""
    lows = [min(max(int(start), 0), whole - size) for start, whole, size in zip(starts, x.shape, sizes)]
    return (*(slice(low, low + size) for low, size in zip(lows, sizes)), ...)


def _update(x: Any, block: Any, *starts: Any) -> Any:
    out = np.array(x)
    out[_block(x, starts, block.shape)] = block
    return out


_SAME_NAME = "add abs sign exp log log1p expm1 sqrt square cbrt sin cos tan sinh cosh tanh floor ceil"
_OTHER_NAME = """
    add_any:add sub:subtract mul:multiply div:divide neg:negative rem:fmod pow:power max:maximum min:minimum
    eq:equal ne:not_equal lt:less le:less_equal gt:greater ge:greater_equal is_finite:isfinite
    and:bitwise_and or:bitwise_or xor:bitwise_xor not:invert
"""
_RULES: dict[str, Callable[..., Any]] = {
    **{name: _elementwise(getattr(np, name)) for name in _SAME_NAME.split()},
    **{p.split(":")[0]: _elementwise(getattr(np, p.split(":")[1])) for p in _OTHER_NAME.split()},
    **dict.fromkeys(["convert_element_type", "stop_gradient", "copy"], _elementwise(np.asarray)),
    **{f"reduce_{name}": _reduction(getattr(np, name)) for name in ("sum", "prod", "max", "min")},
    "reduce_and": _reduction(np.all),
    "reduce_or": _reduction(np.any),
    "rsqrt": _elementwise(lambda x: 1 / np.sqrt(x)),
    "one_minus_square": _elementwise(lambda x: (1 - x) * (1 + x)),
    "logistic": _elementwise(lambda x: 1 / (1 + np.exp(-x))),
    "integer_pow": lambda x, *, y: x**y,
    "select_n": lambda which, *cases: np.choose(which, cases),
    "optimization_barrier": lambda *arrays: arrays,
    "broadcast_in_dim": _broadcast,
    "reshape": lambda x, *, new_sizes, dimensions, **_: x.transpose(dimensions or range(x.ndim)).reshape(
        new_sizes
    ),
    "squeeze": lambda x, *, dimensions: x.squeeze(dimensions),
    "transpose": lambda x, *, permutation: x.transpose(permutation),
    "rev": lambda x, *, dimensions: np.flip(x, dimensions),
    "concatenate": lambda *arrays, dimension: np.concatenate(arrays, dimension),
    "split": lambda x, *, sizes, axis: np.split(x, np.cumsum(sizes[:-1], dtype=int), axis),
    "stack": lambda *arrays, axis: np.stack(arrays, axis),
    "unstack": lambda x, *, axis: list(np.moveaxis(x, axis, 0)),
    "iota": lambda *, shape, dimension, **_: np.indices(shape)[dimension],
    "slice": _slice,
    "pad": _pad,
    "dynamic_slice": lambda x, *starts, slice_sizes: x[_block(x, starts, slice_sizes)],
    "dynamic_update_slice": _update,
    "dot_general": _dot,
}
#: For each primitive that only calls another jaxpr, the parameter that holds it.
_CALLS = {"jit": "jaxpr", "custom_jvp_call": "call_jaxpr", "custom_vjp_call": "call_jaxpr"}


def _agrees_with_xla(equation: Any) -> bool:
    """Whether the rule, with its result cast to the output's dtype, is exact in this case."""
    name = equation.primitive.name
    kinds = [var.aval.dtype.kind for var in (*equation.invars[:1], *equation.outvars[:1])]
    if name in ("div", "pow", "integer_pow", "rem"):
        return kinds[0] == "f"
    if name in ("reduce_and", "reduce_or"):
        return kinds[0] == "b"
    if name == "convert_element_type":
        return kinds[0] != "f" or kinds[1] in "fb"
    if name in ("dot_general", "mul"):
        return equation.invars[0].aval.dtype == equation.outvars[0].aval.dtype
    return name in _RULES


def cost(closed: Any) -> float:
    """How many NumPy calls `evaluate` would make, or infinity if it cannot or should not run `closed`."""
    total = 0.0
    for equation in closed.jaxpr.eqns:
        if equation.primitive.name in _CALLS:
            total += cost(equation.params[_CALLS[equation.primitive.name]])
        elif all(_fits(var.aval) for var in (*equation.invars, *equation.outvars)) and _agrees_with_xla(
            equation
        ):
            total += 1
        else:
            return math.inf
        if total > _MOST_EQUATIONS:
            return math.inf
    return total


def _fits(aval: Any) -> bool:
    return getattr(aval, "dtype", None) in _DTYPES and 0 < aval.size <= _MOST_ELEMENTS


def evaluate(closed: Any, arguments: Sequence[Any]) -> list[np.ndarray]:
    """The outputs of a closed jaxpr of finite `cost`."""
    jaxpr = closed.jaxpr
    known = dict(zip([*jaxpr.constvars, *jaxpr.invars], map(np.asarray, [*closed.consts, *arguments])))
    read = functools.partial(_read, known)
    for equation in jaxpr.eqns:
        name, inputs = equation.primitive.name, list(map(read, equation.invars))
        if name in _CALLS:
            results = evaluate(equation.params[_CALLS[name]], inputs)
        else:
            result = _RULES[name](*inputs, **equation.params)
            results = result if equation.primitive.multiple_results else [result]
        for var, each in zip(equation.outvars, results):
            known[var] = np.asarray(each).astype(var.aval.dtype, copy=False)
    return list(map(read, jaxpr.outvars))


def _read(known: dict[Any, np.ndarray], var: Any) -> np.ndarray:
    dtype = var.aval.dtype
    return np.asarray(var.val, dtype) if isinstance(var, Literal) else known[var]
