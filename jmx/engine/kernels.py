"""Kernels: a call at known input types, with its output types and the ways to run it alone."""

from __future__ import annotations

import contextlib
import functools
import operator
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jmx.base import MXNetError, MXNetTypeError, MXNetValueError, bfloat16
from jmx.context import Context
from jmx.engine import interpreter
from jmx.engine.cache import BoundedCache
from jmx.engine.calls import Call
from jmx.engine.checks import Condition, Requirements
from jmx.engine.compiling import compile_for
from jmx.engine.statistics import totals
from jmx.engine.values import ArrayType, Value, array_type
from jmx.ops.attributes import Array, number_converter
from jmx.ops.cpu import tracing_for
from jmx.ops.rng import NumpyTierRng, Rng

#: Up to this many elements, NumPy runs an operator in far less time than XLA takes to compile it.
NUMPY_ELEMENTS = 1 << 20
_TINY_ELEMENTS = 4096
# XLA ends the process if a size in bytes overflows.
_MOST_ELEMENTS = 1 << 56
_LONGEST_ROUTINE = 250_000  # Microseconds.


class Kernel:
    """Its results are the call's outputs, then new values for the inputs in `updated`, then any flags."""

    def __init__(self, call: Call, in_types: Sequence[ArrayType], ctx: Context) -> None:
        self.call, self.in_types, self.ctx, self.device = call, in_types, ctx, ctx.device
        for each in in_types:
            check_one_device(call, ctx, each.ctx)
        self.scalar_dtypes = call.scalar_dtypes(in_types)
        self._converters = [number_converter(dtype) for dtype in self.scalar_dtypes]
        self.elements = sum(each.size for each in in_types) + call.stated_size
        #: Whether its inputs reach the host, even from an accelerator, far sooner than it would compile.
        self._is_small = not ctx.is_mesh and self.elements <= NUMPY_ELEMENTS
        self.on_numpy = call.on_numpy and self._is_small and all(each.dtype != bfloat16 for each in in_types)
        #: Whether its one result is its first input, as for a copy to another label of the same device.
        self.is_identity = False
        self.updated: tuple[int, ...] = ()
        self.conditions: list[Condition] = []
        try:
            self.out_types = [array_type(each.shape, each.dtype, ctx) for each in self._probe()]
            for each in self.out_types:
                if each.size > _MOST_ELEMENTS:
                    raise MXNetValueError(f"no memory holds an array of shape {each.shape}")
        except Exception as cause:
            raise call.error(cause, in_types) from None
        #: Compiled alone, by whether the first input is donated.
        self.executables: dict[bool, Any] = {}
        #: How many new traces were compiled whole because this kernel had no executable.
        self.misses = 0
        self._routine_runs = 0
        #: Kernels made from this one, such as its forward with residuals.
        self.derived: dict[Any, Any] = {}

    def __repr__(self) -> str:
        shown = [*map(repr, self.in_types[:6]), *["..."] * (len(self.in_types) > 6)]
        return f"{self.call.name}({', '.join(shown)})"

    def _probe(self) -> Sequence[Any]:
        """Stand-ins for the results. A small run on zeros is far quicker than tracing."""
        if self.on_numpy:
            arrays = [np.zeros(each.shape, each.dtype) for each in self.in_types]
            scalars = [each.type(each.kind not in "iu") for each in self.scalar_dtypes]
            with np.errstate(all="ignore"):
                results = self._results(arrays, scalars, np, _ZeroRng)
            self.is_identity = len(results) == 1 and bool(arrays) and results[0] is arrays[0] and not scalars
            return results
        return self._jaxpr.out_avals

    def abstract_arguments(self) -> list[jax.ShapeDtypeStruct]:
        arrays = [jax.ShapeDtypeStruct(each.shape, each.dtype) for each in self.in_types]
        return arrays + [jax.ShapeDtypeStruct((), dtype) for dtype in self.scalar_dtypes]

    def numbers(self, scalars: Sequence[Any]) -> list[Any]:
        """The user's traced numbers, as Python numbers that their dtypes can hold."""
        try:
            return list(map(operator.call, self._converters, scalars))
        except (TypeError, ValueError, OverflowError) as cause:
            raise MXNetTypeError(
                f"{self.call.name}: cannot use {list(scalars)} as numbers: {cause}"
            ) from None

    def _results(
        self, arrays: Sequence[Array], scalars: Sequence[Any], xp: Any, rng: type[Rng]
    ) -> list[Array]:
        require = Requirements(xp)
        outputs, updates = self.call.evaluate(arrays, scalars, xp, rng, require)
        self.updated, self.conditions = tuple(updates), require.conditions
        results = [*outputs, *updates.values()]
        return [*results, xp.stack(require.flags)] if require.flags else results

    @functools.cached_property
    def traced(self) -> Any:
        """The kernel as a jitted function of its arrays and then its numbers, so that it is traced once."""

        def function(*arguments: Array) -> list[Array]:
            count = len(self.in_types)
            with tracing_for(self.ctx.platform):
                results = self._results(arguments[:count], arguments[count:], jnp, Rng)
            return [_strongly_typed(each) for each in results]

        function.__name__ = self.call.name
        return jax.jit(function)

    @functools.cached_property
    def _jaxpr(self) -> Any:
        # A tiny kernel may never be compiled. Without jnp's own jits it is traced in half the time, and
        # leaves nothing in their caches.
        flat = self.call.is_plain and self._is_small and self.elements <= _TINY_ELEMENTS
        with jax.enable_x64(True), jax.disable_jit() if flat else contextlib.nullcontext():
            return self.traced.trace(*self.abstract_arguments()).jaxpr

    @functools.cached_property
    def routine(self) -> interpreter.Routine | None:
        """For a kernel that is not `on_numpy`: its jaxpr on NumPy, if a run is far quicker than a compile."""
        if self.on_numpy or not (self.ctx.is_cpu or self._is_small):
            return None
        routine = interpreter.prepare(self._jaxpr)
        return (
            routine if routine and routine.cost <= min(routine.compile_cost / 3, _LONGEST_ROUTINE) else None
        )

    def run(self, arrays: Sequence[Array], numbers: Sequence[Any], donate_first: bool = False) -> list[Array]:
        """Run alone. The caller has entered `jax.enable_x64` and silenced NumPy's warnings."""
        scalars = [dtype.type(each) for dtype, each in zip(self.scalar_dtypes, numbers)]
        if self.on_numpy:
            totals.numpy_calls += 1
            results = self._results([np.asarray(each) for each in arrays], scalars, np, NumpyTierRng)
            return [np.asarray(each) for each in results]
        if (routine := self.routine) and self._routine_runs * routine.cost < routine.compile_cost:
            totals.numpy_calls += 1
            self._routine_runs += 1
            return routine(*arrays, *scalars)
        if donate_first not in self.executables:
            numbers = [array_type((), dtype, self.ctx) for dtype in self.scalar_dtypes]
            self.executables[donate_first] = compile_for(
                self.traced, [*self.in_types, *numbers], self.out_types, [0] * donate_first, f"{self} alone"
            )
        totals.programs_run += 1
        return self.executables[donate_first].run(*arrays, *scalars)


def check_one_device(call: Call, ctx: Context, other: Context) -> None:
    if ctx.device != other.device:
        raise MXNetError(f"{call.name}: inputs are on {ctx} and {other}; move one with as_in_context")


class _ZeroRng(Rng):
    def _draw(self, kind: str, size: int, dtype: np.dtype) -> Array:
        return np.zeros(size, dtype)


def _strongly_typed(array: Array) -> Array:
    """A weak type would make the next kernel promote otherwise than it did when its types were found."""
    if isinstance(array, jax.Array) and not jax.typeof(array).weak_type:
        return array
    return jnp.asarray(array, jnp.result_type(array))


_kernels = BoundedCache(8192)
_type_of = operator.attrgetter("type")


def kernel_for(call: Call, values: Sequence[Value], ctx: Context) -> Kernel:
    """The kernel of this signature. Errors of shape and type are raised here, at the user's call."""
    match values:  # Most calls have one input or two, and a loop would double the cost.
        case [only]:
            key: tuple[Any, ...] = call, ctx.name, only.type
        case [first, second]:
            key = call, ctx.name, first.type, second.type
        case _:
            key = call, ctx.name, *map(_type_of, values)
    return _kernels[key] or _kernels.keep(key, Kernel(call, key[2:], ctx))
