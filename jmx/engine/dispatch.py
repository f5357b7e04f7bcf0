"""Where a call runs: inside the user's transformation, at once on NumPy, or later with its trace."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jmx.base import MXNetError, bfloat16
from jmx.context import Context
from jmx.engine import checks, keys
from jmx.engine.calls import Call, OperatorCall
from jmx.engine.kernels import Kernel, check_one_device, kernel_for
from jmx.engine.state import QUIET, process, state, under_transformation
from jmx.engine.statistics import totals
from jmx.engine.trace import NeedsJax, all_traces, trace_on
from jmx.engine.values import InnerValue, Value, array_type, constant, on_host, placed
from jmx.ops.registry import unchecked
from jmx.ops.rng import HostRng, NumpyTierRng, Rng

#: The results (outputs, then new values for inputs), and the positions of those inputs.
Outcome = tuple[list[Value], tuple[int, ...]]

# A few small calls between two reads are over sooner on NumPy than as any program.
_LONGEST_STREAK, _STREAK_ELEMENTS = 8, 1 << 18
# Waking a thread that sleeps takes as long as a small program runs, so for this many seconds a reader stays awake.
_POLLING = 250e-6 if hasattr(os, "sched_yield") else 0


def supply_extras(call: OperatorCall, values: list[Value], scalars: Sequence[Any], ctx: Context) -> None:
    """Append the inputs that the engine provides: the plan, and the words of a random key."""
    op = call.op
    if op.plan is not None:
        try:
            arrays = [np.asarray(value.force(f"the shape of {op.name} depends on data")) for value in values]
        except jax.errors.TracerArrayConversionError:
            raise MXNetError(f"{op.name} cannot be traced: the shape of its output depends on data") from None
        try:
            plan = op.plan(*arrays, **call.attrs, **dict(zip(op.traced, scalars)))
        except Exception as cause:
            raise Call.error(call, cause, [value.type for value in values]) from None
        state.streak = 0
        values.append(constant(np.asarray(plan), ctx))
    if op.draws:
        values.append(constant(keys.next_words(ctx), ctx))


def run(
    call: Call, values: Sequence[Value], scalars: Sequence[Any], ctx: Context, lazy: bool = False
) -> Outcome:
    """Run `call`, now or later. With `lazy`, it is part of a longer computation and worth recording."""
    if state.host:
        return _run_in_host_mode(call, values, scalars, ctx)
    if under_transformation():
        return _run_transformed(call, values, scalars, ctx)
    if not lazy and state.streak < _LONGEST_STREAK and call.on_numpy:
        state.streak += 1
        elements = call.stated_size
        for value in values:
            if type(value.data) is not np.ndarray or value.type.dtype is bfloat16:
                break
            elements += value.type.size
        else:
            if elements <= _STREAK_ELEMENTS:
                return run_on_numpy(call, values, scalars, ctx)
    kernel = kernel_for(call, values, ctx)
    results = (state.traces.get(kernel.device) or trace_on(kernel.device)).record(kernel, values, scalars)
    if kernel.conditions:
        checks.expect(call.name, kernel.conditions, results.pop())
    return results, kernel.updated


def run_split(
    kernel: Kernel, split: Any, values: Sequence[Value], scalars: Sequence[Any]
) -> tuple[Outcome, list[Value]]:
    """Record the forward half of a `derivatives.Split`. Gives the kernel's outcome, and the residuals."""
    everything = trace_on(kernel.device).record(split.forward, values, scalars)
    results, known = everything[: len(kernel.out_types)], [*values, *everything]
    if kernel.conditions:
        checks.expect(kernel.call.name, kernel.conditions, results.pop())
    return (results, kernel.updated), [known[source] for source in split.sources]


def run_on_numpy(call: Call, values: Sequence[Value], scalars: Sequence[Any], ctx: Context) -> Outcome:
    """Run `call` at once, whatever the size."""
    arrays = []
    for value in values:
        arrays.append(value.data if type(value.data) is np.ndarray else on_host(value.force("host mode")))
        if value.type.ctx is not ctx:
            check_one_device(call, ctx, value.type.ctx)
    require: Any = checks.Requirements(np) if call.checks_values else unchecked
    try:
        outputs, updates = QUIET.copy().run(
            call.evaluate, arrays, scalars, np, HostRng if state.host else NumpyTierRng, require
        )
    except Exception as cause:
        raise call.error(cause, arrays) from None
    totals.numpy_calls += 1
    results = []
    for each in (*outputs, *updates.values()) if updates else outputs:
        data = np.asarray(each)
        results.append(Value(array_type(data.shape, data.dtype, ctx), data))
    if require is not unchecked and not all(require.flags):
        checks.expect(call.name, require.conditions, constant(np.array(require.flags), ctx))
    return results, tuple(updates)


def _run_in_host_mode(call: Call, values: Sequence[Value], scalars: Sequence[Any], ctx: Context) -> Outcome:
    if call.on_numpy:
        return run_on_numpy(call, values, scalars, ctx)
    if process.forked:
        raise NeedsJax(f"{call.name} needs JAX, which cannot run in a forked process")
    with jax.core.eval_context(), jax.enable_x64(True):
        kernel = kernel_for(call, values, ctx)
        arrays = kernel.run([value.force("host mode") for value in values], kernel.numbers(scalars))
    results = [Value(each, np.asarray(array)) for each, array in zip(kernel.out_types, arrays)]
    if kernel.conditions:
        checks.expect(call.name, kernel.conditions, results.pop())
    return results, kernel.updated


def _run_transformed(call: Call, values: Sequence[Value], scalars: Sequence[Any], ctx: Context) -> Outcome:
    for value in values:
        dtype = value.type.dtype
        if jax.dtypes.canonicalize_dtype(dtype) != dtype:
            raise MXNetError(f"{call.name}: a {dtype} array inside a JAX transformation needs jax.enable_x64")
    arrays = [jnp.asarray(value.force("a JAX transformation")) for value in values]
    try:
        outputs, updates = call.evaluate(arrays, scalars, jnp, Rng, unchecked)
    except Exception as cause:
        raise call.error(cause, arrays) from None
    results: list[Value] = [
        InnerValue(array_type(each.shape, each.dtype, ctx), each) for each in (*outputs, *updates.values())
    ]
    return results, tuple(updates)


def _poll(value: Value) -> None:
    """Wait briefly for a program on the CPU without sleeping, and leave the core to any thread that has work."""
    data, deadline = value.data, time.perf_counter() + _POLLING
    if value.type.ctx.is_cpu and not isinstance(data, jax.core.Tracer):
        while not data.is_ready() and time.perf_counter() < deadline:
            os.sched_yield()


def read(value: Value, cause: str = "a read") -> np.ndarray:
    """The data of `value` on the host, which the caller must not change. Raises any errors that wait."""
    data = value.data
    if data is None:
        data = value.force(cause)
    state.streak = 0
    if type(data) is not np.ndarray:
        _poll(value)
    if state.checks:
        checks.raise_failed()
    return on_host(data)


def wait(value: Value) -> None:
    """Block until `value` exists. Raises any errors that wait."""
    data = value.force("wait_to_read")
    if type(data) is not np.ndarray and not isinstance(data, jax.core.Tracer):
        _poll(value)
        data.block_until_ready()
    checks.raise_failed()


def to_jax(value: Value) -> jax.Array:
    """`value` as a JAX array, with no copy where its data allows."""
    data = value.force("to_jax")
    if type(data) is np.ndarray:
        data = value.data = placed(data, value.type.ctx)
    return data


def move(value: Value, ctx: Context) -> Value:
    """`value` on another device. It is an edge between programs: nothing waits for the data."""
    data = value.force("a transfer between devices")
    if type(data) is not np.ndarray and not isinstance(data, jax.core.Tracer):
        leaves_the_hosts = not data.is_fully_addressable and ctx.device != value.type.ctx.device
        data = on_host(data) if state.host or leaves_the_hosts else placed(data, ctx)
    return constant(data, ctx)


def cut(cause: str) -> None:
    """Start all the work that this thread has pending."""
    for trace in state.traces.values():
        trace.cut(cause)


def _finish_all(cause: str) -> None:
    if not process.forked:
        traces = all_traces()
        for trace in traces:
            trace.cut(cause)
        for trace in traces:
            trace.wait()


if hasattr(os, "register_at_fork"):  # A child cannot compute the arrays that it inherits, whoever forks it.
    os.register_at_fork(before=lambda: _finish_all("a fork"))


def waitall() -> None:
    """Block until all work of all threads is done. Raises any errors that wait on this thread."""
    _finish_all("waitall")
    state.streak = 0
    checks.raise_failed()


def end_step() -> None:
    """Mark that the parameters have been updated. The cut comes later, so that a metric can join the step."""
    for trace in state.traces.values():
        trace.mark_step()


def begin_step() -> None:
    """Cut the last step, if its end was marked. Called where a forward pass or an update begins."""
    for trace in state.traces.values():
        if trace.ends_step:
            trace.cut("the end of a training step")
        else:
            trace.drop_if_unwanted()
