"""What steers XLA's compiler for the CPU towards fast loops. None of it changes a result."""

from __future__ import annotations

import collections
import contextlib
import functools
import math
import threading
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import jax
import numpy as np
from jax.extend.core import get_opaque_trace_state
from jax.lax import optimization_barrier

from jmx.ops.attributes import Array, Namespace, Shape

#: For every program compiled for a CPU. With the first pass on, JAX 0.10 drops each barrier before it fuses loops.
#: Its emitter for small `while` loops cannot compile a barrier, so that is off too.
COMPILER_OPTIONS: dict[str, Any] = {
    "xla_disable_hlo_passes": "cse_barrier_expander,small-while-loop-hoisting",
    "xla_cpu_prefer_vector_width": 512,
}
#: Whether a stack of small matrix products, or a convolution of short rows, is left to a single core.
RUNS_STACKS_ON_ONE_CORE = jax.__version_info__ < (0, 12)
#: How the name of each jitted function that `prepared` calls begins.
PREPARED = "prepared"


def _platform() -> str:
    default = jax.default_device.value or jax.default_backend()
    return getattr(default, "platform", default)


def on_cpu() -> bool:
    """Whether the function being traced is meant for a CPU. The forms that suit one are right anywhere."""
    return _platform() == "cpu"


def tracing_for(platform: str) -> contextlib.AbstractContextManager[Any]:
    """In a `with` block, `on_cpu` answers for `platform`. JAX keeps what it traces there apart."""
    return contextlib.nullcontext() if platform == _platform() else jax.default_device(platform)


def worth_tuning(image: Array, effort: int = 1) -> bool:
    """Whether to spend compile time on a faster form, at `effort` times a pooling's work per element."""
    elements = image.size if isinstance(image.size, int) else math.inf  # An exported batch has any size.
    return on_cpu() and elements * max(effort, 1) > 4096


def prefers_channels_last(xp: Namespace, data: Array) -> bool:
    """Whether a layer that works in any layout should put its images' channels last, as convolutions do.

    Its transposes then cancel those of its neighbours, in backward too, where XLA would keep some.
    """
    return xp is not np and data.ndim == 4 and on_cpu()


_latest_convolution = threading.local()
# The batch and the sizes of the latest convolutions' results.
_convolved: collections.deque[Shape] = collections.deque(maxlen=256)


def note_convolution(out: Array) -> None:
    """Say that the function being traced has made `out`, with its channels last, by a convolution."""
    _latest_convolution.trace = get_opaque_trace_state()
    _convolved.append(out.shape[:-1])


def looks_convolved(xp: Namespace, data: Array) -> bool:
    """`follows_convolution`, or else whether `data` has the batch and the sizes of a convolution's result.

    Outside a graph each call is traced alone, and nothing else tells its images from other arrays of four axes.
    """
    return follows_convolution(xp, data) or (
        prefers_channels_last(xp, data) and (data.shape[0], *data.shape[2:]) in _convolved
    )


def follows_convolution(xp: Namespace, data: Array) -> bool:
    """Whether `data` is images in a graph that has convolved, where they already have their channels last.

    Storing them in that order then costs nothing, whereas it would have a lone operator transpose them twice.
    """
    latest = getattr(_latest_convolution, "trace", None)
    return (
        isinstance(data, jax.core.Tracer)
        and prefers_channels_last(xp, data)
        and get_opaque_trace_state() == latest
    )


def stored(array: Array) -> Array:
    """`array`, or a tree of them. On a CPU, XLA fuses no loop that makes it with one that reads it."""
    return optimization_barrier(array) if on_cpu() else array


def transposed(array: Array) -> Array:
    """`array` with its last two axes swapped, by a loop of its own.

    XLA would only relabel it, and a short last axis then makes the loop that reads it three times slower.
    Reversing that axis, before and after, costs nothing and has the array really written in its new order.
    """
    if 1 in array.shape[-2:]:
        return array.mT
    if isinstance(array.shape[-2], int) and array.shape[-2] < 64:
        return stored(stored(array)[..., ::-1, :].mT[..., ::-1])
    return stored(stored(array).mT)


def products_side_by_side(pairs: Sequence[tuple[Array, Array]]) -> list[Array]:
    """The matrix product of each pair, on separate cores.

    Their operands are kept until all are done, as a product would wait for memory that another has yet to free.
    """
    pairs = stored(pairs)
    return stored(([left @ right for left, right in pairs], pairs))[0]


def prepared(function: Callable[..., Array], weight: Array, *settings: Hashable) -> Array:
    """`function(weight, *settings)`. The engine keeps it for as long as `weight` is an unchanged input.

    `function` must be defined at the top of a module, as its name says which results are the same.
    """
    return _preparation(function, settings)(weight)


@functools.cache
def _preparation(function: Callable[..., Array], settings: tuple[Hashable, ...]) -> Callable[[Array], Array]:
    def prepare(weight: Array) -> Array:
        return function(weight, *settings)

    prepare.__name__ = "_".join(map(str, [PREPARED, function.__name__, *settings]))
    return jax.jit(prepare)


@jax.custom_jvp
def stored_in_training(array: Array) -> Array:
    """`array`. Where gradients are taken, it and its gradient are written to memory.

    Both then have several readers, and XLA would repeat all the cheap work behind them in each.
    """
    return array


@stored_in_training.defjvp
def _(primals: tuple[Array], tangents: tuple[Array]) -> tuple[Array, Array]:
    return stored(primals[0]), stored(tangents[0])


def in_one_row(xp: Namespace, function: Callable[..., Sequence[Array]], *arrays: Array) -> tuple[Array, ...]:
    """`function(*arrays)`, for a function that does not look at the one shape of its inputs and results.

    Over a convolution's weight, whose last axes are short, XLA's loops take five times as long.
    """
    first = arrays[0]
    if xp is np or first.ndim < 3 or first.shape[-1] not in range(2, 16) or not worth_tuning(first):
        return tuple(function(*arrays))
    rows = function(*optimization_barrier([array.ravel() for array in arrays]))
    return tuple(row.reshape(first.shape) for row in optimization_barrier(rows))
