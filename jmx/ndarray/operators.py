"""The `nd` function of each registered operator."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import jax

from jmx.base import MXNetTypeError
from jmx.context import Context
from jmx.ndarray.conversion import from_jax
from jmx.ndarray.handle import Handle
from jmx.ndarray.invocation import invoke
from jmx.ops import Operator, calling


def _is_array(value: Any) -> bool:
    return isinstance(value, Handle | jax.Array)


def _sorted_arguments(
    op: Operator, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[list[Handle], dict[str, Any]]:
    inputs, named, attrs = calling.split_arguments(op, args, kwargs, _is_array)
    if named:
        names = op.array_names
        if op.variadic:
            names = tuple(op.input_names(op.parse(attrs), len(inputs) + len(named)))
        inputs += [named.pop(name, None) for name in names[len(inputs) :]]
        if named:
            raise MXNetTypeError(
                f"{op.name} cannot take an array as {next(iter(named))!r}; its inputs are {names}"
            )
    return [
        each if isinstance(each, Handle) else from_jax(each) for each in inputs if each is not None
    ], attrs


@functools.cache
def function_for(op: Operator, name: str) -> Callable[..., Any]:
    """The function that calls `op` on arrays, with MXNet's way of passing arguments."""
    array_names, variadic = frozenset(op.array_names), op.variadic is not None

    def function(*args: Any, out: Any = None, name: str | None = None, ctx: Any = None, **attrs: Any) -> Any:
        inputs: Any = args
        for arg in args:
            if not isinstance(arg, Handle):
                inputs = None
                break
        if (
            inputs is None
            or not array_names.isdisjoint(attrs)
            or (variadic and any(map(_is_array, attrs.values())))
        ):
            inputs, attrs = _sorted_arguments(op, args, attrs)
        if ctx is None:
            return invoke(op, inputs, attrs, out)
        ctx = ctx if isinstance(ctx, Context) else Context.parse(ctx)
        return invoke(op, [each.as_in_context(ctx) for each in inputs], attrs, out, ctx)

    extras = ["out", "name"] if array_names or variadic else ["ctx", "out", "name"]
    return calling.describe(function, op, name, "jmx.ndarray", extras)


def functions(namespace: str) -> dict[str, Callable[..., Any]]:
    """The functions of one of `calling.namespace`'s namespaces, by name."""
    return {name: function_for(op, name) for name, op in calling.namespace(namespace)}
