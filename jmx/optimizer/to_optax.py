"""An `Optimizer` as an optax transformation: its own `update`, run on tracers."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from jmx import random
from jmx.base import MXNetTypeError, MXNetValueError
from jmx.context import cpu
from jmx.engine import keys
from jmx.engine.state import changed
from jmx.engine.state import state as thread
from jmx.engine.values import InnerValue, array_type
from jmx.ndarray.ndarray import NDArray
from jmx.optimizer.base import Optimizer


class OptimizerState(NamedTuple):
    """The state of the transformation that `Optimizer.to_optax` gives."""

    updates: jax.Array
    #: What `create_state` made for each parameter, in the order of their leaves.
    states: list[Any]
    #: The attributes that updates change, such as Nadam's `m_schedule`.
    carried: dict[str, jax.Array]


def _wrapped(tree: Any) -> Any:
    """NDArrays that tracers may be written to, even where a leaf is a constant of the user's function."""
    return jax.tree.map(
        lambda leaf: NDArray(InnerValue(array_type(leaf.shape, leaf.dtype, cpu()), leaf)), tree
    )


def _unwrapped(tree: Any) -> Any:
    return jax.tree.map(
        lambda array: jnp.asarray(array.to_jax()), tree, is_leaf=lambda node: isinstance(node, NDArray)
    )


def _schedule(scheduler: Callable[[int], float]) -> Callable[[jax.Array], jax.Array]:
    """A scheduler is any Python and keeps state, so the host asks a fresh copy of it."""

    def rate(count: np.ndarray) -> np.float32:
        return np.float32(copy.deepcopy(scheduler)(int(count)))

    result = jax.ShapeDtypeStruct((), np.float32)
    return lambda count: jax.pure_callback(rate, result, count, vmap_method="sequential")


def as_transformation(source: Optimizer) -> optax.GradientTransformation:
    template = copy.deepcopy(source)
    schedule = template.lr_scheduler and _schedule(template.lr_scheduler)
    seed = keys.next_words(cpu())

    def init(params: Any) -> OptimizerState:
        weights = _wrapped(jax.tree.leaves(params))
        states = [template.create_state_multi_precision(i, weight) for i, weight in enumerate(weights)]
        carried = {name: getattr(template, name) for name in template._carried}
        if not all(np.isscalar(value) for value in carried.values()):
            raise MXNetTypeError(
                f"{type(source).__name__} skips updates by their count; use optax.MultiSteps"
            )
        numbers = {name: jnp.float32(value) for name, value in carried.items()}
        return OptimizerState(jnp.int32(template.begin_num_update), _unwrapped(states), numbers)

    def update(grads: Any, state: OptimizerState, params: Any = None) -> tuple[Any, OptimizerState]:
        if params is None:
            raise MXNetValueError("this transformation needs the parameters: update(grads, state, params)")
        named, structure = jax.tree.flatten_with_path(params)
        count = optax.safe_increment(state.updates)
        optimizer = copy.copy(template)
        vars(optimizer).update(
            state.carried,
            idx2name={
                i: jax.tree_util.keystr(path, simple=True, separator=".") for i, (path, _) in enumerate(named)
            },
            lr=schedule(count) if schedule else template.lr,
            lr_scheduler=None,
            num_update=count.astype("float32"),
            _index_update_count=dict.fromkeys(range(len(named)), count.astype("float32")),
            _update_count=lambda index: None,
        )
        before = [leaf for _, leaf in named]
        weights, states = _wrapped(before), _wrapped(state.states)
        with (
            random.using(jax.random.fold_in(jax.random.wrap_key_data(seed, impl="threefry2x32"), count)),
            changed(thread, recording=False),
        ):
            for row in zip(range(len(named)), weights, _wrapped(jax.tree.leaves(grads)), states, strict=True):
                optimizer.update_multi_precision(*row)
        steps = [new - old for new, old in zip(_unwrapped(weights), before)]
        carried = {name: jnp.float32(getattr(optimizer, name)) for name in state.carried}
        return jax.tree.unflatten(structure, steps), OptimizerState(count, _unwrapped(states), carried)

    # Jitted, so that the operators always see tracers, and never go to the engine.
    return optax.GradientTransformation(init, jax.jit(update))
