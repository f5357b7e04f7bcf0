"""Calling users' operators and Symbols on arrays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from jmx.ndarray.ndarray import NDArray

__all__ = ["CachedOp", "Custom"]


def Custom(*args: Any, op_type: str, **kwargs: Any) -> Any:
    """Call the operator that `jmx.operator.register` or `jmx.operator.from_jax` named `op_type`.

    Its arrays come by position or by name. Other keywords reach the operator.
    """
    from jmx.operator.registration import maker_of, on_arrays  # That package is built on this one.

    return on_arrays(maker_of(op_type), op_type, *args, **kwargs)


class CachedOp:
    """A Symbol as a function of one array for each of its `list_inputs()`. MXNet's `flags` are hints."""

    def __init__(self, sym: Any, flags: Any = ()) -> None:
        self._graph = sym.graph

    def __call__(self, *args: NDArray, out: Any = None, default_ctx: Any = None) -> Any:
        return delivered(self._graph(args, default_ctx), out)


def delivered(outputs: Sequence[NDArray], out: Any) -> Any:
    """A call's outputs as operators give them: in `out`, or as one array, or as a list."""
    if out is None:
        return outputs[0] if len(outputs) == 1 else outputs
    for target, output in zip(out if isinstance(out, list | tuple) else [out], outputs, strict=True):
        output.copyto(target)
    return out
