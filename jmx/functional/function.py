"""`Function`, the `apply` that `functionalize` gives."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jmx import ndarray as nd
from jmx.base import MXNetValueError
from jmx.functional import serving
from jmx.gluon.parameter import Parameter, loading
from jmx.gluon.parameter.pytrees import leaf_of
from jmx.ndarray import NDArray

Arrays = dict[str, jax.Array]


def _holds_array(value: Any) -> bool:
    return isinstance(value, NDArray | Parameter)


def _to_jax(value: Any) -> Any:
    if isinstance(value, Parameter):
        value = leaf_of(value)
    if isinstance(value, NDArray):
        return value.to_jax()
    return jnp.asarray(value) if isinstance(value, np.ndarray) else value


def to_jax(nested: Any) -> Any:
    """`nested`, with a JAX array for each array of another kind."""
    return jax.tree.map(_to_jax, nested, is_leaf=_holds_array)


def from_jax(nested: Any) -> Any:
    """`nested`, with an NDArray for each JAX array."""
    return jax.tree.map(lambda leaf: nd.from_jax(leaf) if isinstance(leaf, jax.Array) else leaf, nested)


def separate(value: Any) -> jax.Array:
    """A copy in a buffer of its own, so that a training step may donate either."""
    array = _to_jax(value)
    with jax.core.eval_context(), jax.enable_x64(True):
        if len(array.sharding.device_set) > 1:
            return jax.device_put(array, array.sharding, may_alias=False)
        return jax.device_put(
            np.array(array)
        )  # Committed to no device, so it follows the sharding of a batch.


class Function:
    """A model as a pure function of its values and inputs."""

    __name__ = "apply"

    def __call__(
        self, params: Any, aux: Any, *inputs: Any, key: jax.Array | None = None, train: bool = False
    ) -> tuple[Any, Arrays]:
        """The outputs, and `aux` after the call. Random draws come from `key`; `train` must be static."""
        if isinstance(train, jax.core.Tracer):
            raise MXNetValueError("train picks the program, so jax.jit needs static_argnames='train'")
        return self._apply(self._merged(params, aux), to_jax(inputs), key, bool(train))

    def put_back(self, params: Any, aux: Any = None) -> None:
        """Copy these values into the model. Those that are not given stay as they are."""
        arrays = {key: nd.from_jax(separate(value)) for key, value in self._merged(params, aux).items()}
        self._store(arrays)

    def export(
        self, path: Any, params: Any, aux: Any, *examples: Any, batch_axis: Any = 0, platforms: Any = None
    ) -> None:
        """Write prediction with these values as one `jax.export` file, which needs only JAX to run.

        Its inputs are like `examples`, with any size along `batch_axis`: one axis, or one (or None) for each
        input. `platforms` names JAX's back ends, and defaults to the current one.
        """
        serving.write(
            path, lambda *inputs: self(params, aux, *inputs)[0], to_jax(examples), batch_axis, platforms
        )

    def values(self) -> tuple[Arrays, Arrays]:
        """Copies of the model's present values, as `params` and `aux`."""
        raise NotImplementedError

    def _merged(self, params: Any, aux: Any) -> Arrays:
        return {
            self._key(name): _to_jax(value) for each in (params, aux or {}) for name, value in each.items()
        }

    def _key(self, name: str) -> str:
        return name

    def _apply(self, values: Arrays, inputs: Sequence[Any], key: Any, train: bool) -> tuple[Any, Arrays]:
        raise NotImplementedError

    def _store(self, arrays: Mapping[str, NDArray]) -> None:
        raise NotImplementedError


def require_keys(needed: Sequence[str], values: Mapping[str, Any]) -> None:
    missing = [key for key in needed if key not in values]
    if missing:
        raise MXNetValueError(f"params and aux lack {loading.brief(missing)}")
