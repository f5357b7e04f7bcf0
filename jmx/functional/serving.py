"""Writing a function as a `jax.export` file."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import jax
from jax.extend.core import jaxprs_in_params

from jmx.base import MXNetError, MXNetValueError
from jmx.formats.atomic import atomic_write


def _callbacks(jaxpr: Any) -> Iterator[str]:
    """The node of each call back into Python."""
    for equation in jaxpr.eqns:
        if equation.primitive.name.endswith("callback"):
            yield str(equation.source_info.name_stack)
        for inner in jaxprs_in_params(equation.params):
            yield from (f"{equation.source_info.name_stack}/{name}".strip("/") for name in _callbacks(inner))


def write(
    path: Any, function: Callable[..., Any], examples: Sequence[Any], batch_axis: Any, platforms: Any
) -> None:
    axes = batch_axis if isinstance(batch_axis, list | tuple) else [batch_axis] * len(examples)
    if not examples or len(axes) != len(examples):
        raise MXNetValueError("export needs an example of each input, and one batch_axis for all or for each")
    (batch,) = jax.export.symbolic_shape("batch")

    def opened(array: Any, axis: int | None) -> jax.ShapeDtypeStruct:
        shape = list(array.shape)
        if axis is not None:
            shape[axis] = batch
        return jax.ShapeDtypeStruct(shape, array.dtype)

    for node in _callbacks(jax.make_jaxpr(function)(*examples).jaxpr):
        raise MXNetError(f"cannot export {node or 'a CustomOp'}: it runs Python; see operator.from_jax")
    types = [jax.tree.map(lambda x, axis=axis: opened(x, axis), each) for each, axis in zip(examples, axes)]
    try:
        exported = jax.export.export(jax.jit(function), platforms=platforms)(*types)
    except (MXNetError, jax.errors.InconclusiveDimensionOperation, TypeError) as error:
        raise MXNetError(
            f"cannot export with a free batch size (batch_axis=None fixes it): {error}"
        ) from None
    with atomic_write(path) as file:
        file.write(exported.serialize())
