"""Edges between programs that wait, so that many transfers or collectives can be made as a few."""

from __future__ import annotations

import contextlib
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import jax
import numpy as np

from jmx.base import MXNetError
from jmx.engine.schedules import Failure
from jmx.engine.state import state
from jmx.engine.trace import MOST_CALLS, Trace, trace_on
from jmx.engine.values import ArrayType, Value


@contextlib.contextmanager
def recording_on(device: Any, trace: Trace) -> Iterator[None]:
    """Record this thread's calls for `device` on `trace`, for the length of a `with` block."""
    usual = trace_on(device)
    state.traces[device] = trace
    try:
        yield
    finally:
        state.traces[device] = usual


class PromisingTrace(Trace):
    """A trace whose inputs may be promised. Its cut first has `fulfil` turn all the requests into values."""

    def __init__(self, device: Any, fulfil: Callable[[list[Any]], Sequence[Value]]) -> None:
        super().__init__()
        self._device, self._fulfil, self._aside = device, fulfil, Trace()
        self._promised: list[tuple[Value, Any]] = []

    def promise(self, kind: ArrayType, request: Any) -> Value:
        """A value that calls recorded on this trace can use before it exists."""
        with self._lock:
            self._inputs.append(None)
            value = Value(kind, None, self, -len(self._inputs))
            self._promised.append((value, request))
        return value

    def cut(self, cause: str) -> None:
        with self._lock:
            if self._promised:
                self._keep_promises(cause)
            super().cut(cause)

    def _keep_promises(self, cause: str) -> None:
        busy = state.traces.get(self._device) is self
        try:
            with recording_on(self._device, self._aside) if busy else contextlib.nullcontext():
                arrays = [
                    each.force(cause) for each in self._fulfil([request for _, request in self._promised])
                ]
        except MXNetError as error:
            for value in [*self._results, *(value for value, _ in self._promised)]:
                value.trace = Failure(error)
            self._promised = []
            self._start()
            raise
        for (value, _), data in zip(self._promised, arrays):
            self._inputs[~value.slot] = data
            value.data, value.trace, value.slot = data, None, 0
        self._promised = []


class Transfers(Trace):
    """Copies to other contexts, made together when the first is needed."""

    def __init__(self) -> None:
        super().__init__()
        self._waiting: list[tuple[weakref.ref[Value], Value]] = []

    def copy(self, source: Value, kind: ArrayType) -> Value:
        """`source` on the context of `kind`. Where both contexts name one device, the two will share their data."""
        if source.type is kind:
            return source
        if source.data is not None and source.type.ctx.device == kind.ctx.device:
            return Value(kind, source.data)
        if source.trace is self or len(self._waiting) >= MOST_CALLS:
            self.cut("a transfer between devices")
        with self._lock:
            value = Value(kind, None, self)
            self._waiting.append((weakref.ref(value), source))
        return value

    def cut(self, cause: str) -> None:
        with self._lock:
            wanted = {value: source for ref, source in self._waiting if (value := ref()) is not None}
            self._waiting = [(weakref.ref(value), source) for value, source in wanted.items()]
            arrays: dict[Value, Any] = {}
            for value, source in wanted.items():
                try:
                    arrays[value] = source.force(cause)
                except MXNetError as error:
                    value.trace = Failure(error)
            far = [
                value
                for value, data in arrays.items()
                if type(data) is not np.ndarray and wanted[value].type.ctx.device != value.type.ctx.device
            ]
            if far:
                with jax.core.eval_context(), jax.enable_x64(True):
                    moved = jax.device_put(
                        [arrays[each] for each in far], [each.type.abstract().sharding for each in far]
                    )
                arrays.update(zip(far, moved))
            for value, data in arrays.items():
                value.data, value.trace = data, None
            self._last_results, self._waiting = [ref for ref, _ in self._waiting], []
