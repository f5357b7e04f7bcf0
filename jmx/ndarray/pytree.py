"""An NDArray as a JAX pytree, whose one leaf is its JAX array."""

from __future__ import annotations

import functools
from typing import Any

import jax
import numpy as np

from jmx.base import MXNetTypeError
from jmx.engine.state import under_transformation
from jmx.engine.values import InnerValue, Value
from jmx.ndarray.conversion import from_jax
from jmx.ndarray.creation import array
from jmx.ndarray.handle import Cell
from jmx.ndarray.ndarray import NDArray


class _LeafCell(Cell):
    """JAX unflattens trees around any objects at all, so a leaf must be an array only once it is used as one."""

    def __init__(self, leaf: Any) -> None:
        self.leaf, self._kind = leaf, InnerValue if under_transformation() else Value

    @functools.cached_property
    def value(self) -> Value:  # type: ignore[override]
        leaf = self.leaf
        if not isinstance(leaf, jax.Array | np.ndarray | np.generic):
            raise MXNetTypeError(f"jax.tree put {leaf!r} in place of an NDArray's data; see jax.tree.leaves")
        made = (from_jax(leaf) if isinstance(leaf, jax.Array) else array(leaf, dtype=leaf.dtype))._value
        return self._kind(made.type, made.data)

    def put(self, value: Value) -> None:
        super().put(value)
        self.leaf = None


def to_leaf(data: NDArray) -> Any:
    cell = data._cell
    return (
        cell.leaf if type(cell) is _LeafCell and not cell.version and data._window is None else data.to_jax()
    )


def from_leaf(leaf: Any) -> NDArray:
    data = object.__new__(NDArray)
    data._cell = _LeafCell(leaf)
    return data


jax.tree_util.register_pytree_node(
    NDArray, lambda data: ([to_leaf(data)], None), lambda _, leaves: from_leaf(*leaves)
)
