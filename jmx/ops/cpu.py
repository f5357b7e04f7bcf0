"""What steers XLA's compiler for the CPU towards fast loops. None of it changes a result."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
from jax.lax import optimization_barrier

from jmx.ops.attributes import Array, Namespace

#: For every program compiled for a CPU. With the first pass on, JAX 0.10 drops each barrier before it fuses loops.
#: Its emitter for small `while` loops cannot compile a barrier, so that is off too.
COMPILER_OPTIONS: dict[str, Any] = {
    "xla_disable_hlo_passes": "cse_barrier_expander,small-while-loop-hoisting",
    "xla_cpu_prefer_vector_width": 512,
}


def on_cpu() -> bool:
    """Whether to use the forms of convolution and pooling that suit a CPU. All are right anywhere."""
    return jax.default_backend() == "cpu"


def worth_tuning(image: Array, effort: int = 1) -> bool:
    """Whether to spend compile time on a faster form, at `effort` times a pooling's work per element."""
    elements = image.size if isinstance(image.size, int) else math.inf  # An exported batch has any size.
    return on_cpu() and elements * max(effort, 1) > 4096


def prefers_channels_last(xp: Namespace, data: Array) -> bool:
    """Whether a layer that works in any layout should put its images' channels last, as convolutions do.

    Its transposes then cancel those of its neighbours, in backward too, where XLA would keep some.
    """
    return xp is not np and data.ndim == 4 and on_cpu()


@jax.custom_jvp
def stored_in_training(array: Array) -> Array:
    """`array`. Where gradients are taken, it and its gradient are written to memory.

    Both then have several readers, and XLA would repeat all the cheap work behind them in each.
    """
    return array


@stored_in_training.defjvp
def _(primals: tuple[Array], tangents: tuple[Array]) -> tuple[Array, Array]:
    return optimization_barrier(primals[0]), optimization_barrier(tangents[0])


def in_one_row(xp: Namespace, function: Callable[..., Sequence[Array]], *arrays: Array) -> tuple[Array, ...]:
    """`function(*arrays)`, for a function that does not look at the one shape of its inputs and results.

    Over a convolution's weight, whose last axes are short, XLA's loops take five times as long.
    """
    first = arrays[0]
    if xp is np or first.ndim < 3 or first.shape[-1] not in range(2, 16) or not worth_tuning(first):
        return tuple(function(*arrays))
    rows = function(*optimization_barrier([array.ravel() for array in arrays]))
    return tuple(row.reshape(first.shape) for row in optimization_barrier(rows))
