"""The calls that a thread has made on a device and not yet run."""

from __future__ import annotations

import _signal as signal  # The `signal` wrappers turn each handler into an enum, for 3% of a small step.
import threading
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np

from jmx.engine import loans
from jmx.engine.kernels import Kernel
from jmx.engine.schedules import Failure, Program, Schedule, entries_of, schedule_for
from jmx.engine.state import QUIET, process, state, under_transformation
from jmx.engine.statistics import note, totals
from jmx.engine.values import Value, is_last_holder, settle, shared_positions

MOST_CALLS = 4096
#: Of host data that only the trace keeps alive, such as the batches of a loop that never reads.
MOST_HOST_BYTES = 1 << 28

_new = object.__new__
_all_traces: weakref.WeakSet[Trace] = weakref.WeakSet()
_all_traces_lock = threading.Lock()


class NeedsJax(RuntimeError):
    """A forked process met work that only JAX can do, and JAX would hang there."""


class _PendingElsewhere(Exception):
    """An input that another trace has yet to compute. It is awaited with no lock held, or two could deadlock."""


class Trace:
    """A cut computes just the results that something besides the trace still refers to."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._last_results: list[weakref.ref[Value]] = []
        self._start()
        with _all_traces_lock:
            _all_traces.add(self)

    def _start(self) -> None:
        #: Each call's kernel and then its sources, in one list, which is quick to extend and to hash.
        self._words: list[Any] = []
        self._calls = 0
        self._results: list[Value] = []
        self._scalars: list[Any] = []
        self._inputs: list[Any] = []
        self._input_numbers: dict[int, int] = {}
        #: The host data that this trace was the first to read, and how much of it `_hoards` has excused.
        self._host_bytes = self._excused = 0
        self.ends_step, self._mark = False, 0

    def mark_step(self) -> None:
        """Note that the calls so far end a training step."""
        with self._lock:
            self.ends_step, self._mark = True, len(self._results)

    def record(self, kernel: Kernel, values: Sequence[Value], scalars: Sequence[Any]) -> list[Value]:
        """Add a call, and give its pending results."""
        if scalars:
            scalars = kernel.numbers(scalars)
        try:
            with self._lock:
                words, known = self._words, self._results
                length, first = len(words), len(known)
                try:
                    words.append(kernel)
                    for value in values:
                        words.append(value.slot if value.trace is self else self._input(value))
                    for each in kernel.out_types:
                        # Set here, as calling `Value` would add a tenth to the cost of a recorded call.
                        result = _new(Value)
                        result.type = each
                        result.data = None
                        result.trace = self
                        result.slot = len(known)
                        known.append(result)
                    if scalars:
                        self._scalars += scalars
                except BaseException:  # Ctrl-C must not leave half a call behind.
                    del words[length:], known[first:]
                    del self._scalars[sum(len(each[0].scalar_dtypes) for each in entries_of(words)) :]
                    raise
                self._calls += 1
                results = known[first:]
        except _PendingElsewhere:
            for value in values:
                if value.trace is not self:
                    value.force("another thread's result")
            return self.record(kernel, values, scalars)
        if self._calls >= MOST_CALLS or (self._host_bytes > MOST_HOST_BYTES and self._hoards()):
            self.cut("the bound on a trace's length and memory")
        elif not process.lazy:
            self.cut("laziness is off")
        return results

    def _hoards(self) -> bool:
        """Count the host bytes again, without a large model's: held elsewhere, or about to be overwritten."""
        if self._host_bytes - self._excused <= MOST_HOST_BYTES:
            return False
        with self._lock:
            inputs = self._inputs
            stepped = {~sources[i] for kernel, *sources in entries_of(self._words) for i in kernel.updated}
            own = [i for i in range(len(inputs)) if i not in stepped and is_last_holder(inputs, i)]
            hoarded = sum(inputs[i].nbytes for i in own if type(inputs[i]) is np.ndarray)
            self._excused = self._host_bytes - hoarded
            return hoarded > MOST_HOST_BYTES // 2

    def drop_if_unwanted(self) -> None:
        """Free large inputs if nothing refers to any result, as after a pass that only found a net's shapes."""
        if self._host_bytes > MOST_HOST_BYTES // 16:
            with self._lock:
                if not shared_positions(self._results):
                    self._start()

    def _input(self, value: Value) -> int:
        data = value.data
        number = self._input_numbers.get(id(data))
        if number is None:
            if type(data) is np.ndarray:
                # A concrete value's slot counts the traces that have read it.
                value.slot += 1
                if value.slot == 1:
                    self._host_bytes += data.nbytes
                if value.slot == 2 or value.type.ctx.is_mesh:
                    settle(value)
                    data = value.data
            elif data is None:
                raise _PendingElsewhere
            self._inputs.append(data)
            number = self._input_numbers[id(data)] = -len(self._inputs)
        return number

    def cut(self, cause: str) -> None:
        """Start computing every result that something still refers to."""
        with self._lock:
            state.streak = 0
            slots = tuple(shared_positions(self._results))
            if not slots:
                self._start()
                return
            if process.forked:
                raise NeedsJax(
                    "this array was still pending when the process forked; call nd.waitall() first"
                )
            totals.cuts += 1
            note("cut", cause)
            schedule = schedule_for(tuple(self._words), slots, self._mark)
            live = list(map(self._results.__getitem__, slots))
            with jax.enable_x64(True):
                if under_transformation():
                    with jax.core.eval_context():
                        QUIET.copy().run(self._compute, schedule, live)
                else:
                    QUIET.copy().run(self._compute, schedule, live)

    def _compute(self, schedule: Schedule, live: list[Value]) -> None:
        program = (schedule.program or self._program_for(schedule)) if process.lazy else None
        if program is None:
            self._deliver(live, schedule.interpret(self._inputs, self._scalars))
        elif program.donated:
            _uninterrupted(self._run, program, live)
        else:
            self._run(program, live)

    def _program_for(self, schedule: Schedule) -> Program | loans.Loan | None:
        """For a schedule with no program yet: a new one, a borrowed one, or None to go operator by operator."""
        if process.compiles_steps and self.ends_step and schedule.compilable:
            reason: str | None = "a training step"
        elif schedule.mark and (loan := schedule.loan or loans.loan_for(schedule)):
            schedule.loan = loan
            if loan.runs_left > 0 or not schedule.compilable:
                return loan
            reason = "a training step that often has other calls after it"
        else:
            reason = schedule.reason_to_compile(self.ends_step)
        if reason:
            schedule.compile(self._inputs, reason)
            if schedule.program and schedule.mark:
                loans.offer(schedule)
                schedule.loan = None
        return schedule.program

    def _run(self, program: Program | loans.Loan, live: list[Value]) -> None:
        try:
            results = program.run(self._inputs, self._scalars)
        except Exception as cause:  # Such as memory running out; the donated inputs are gone.
            results = [Failure(entries_of(self._words)[-1][0].call.error(cause, []))] * len(live)
        self._deliver(live, results)

    def _deliver(self, live: list[Value], results: Sequence[Any]) -> None:
        for value, result in zip(live, results):
            if type(result) is Failure:
                value.trace = result
            else:
                value.data, value.trace, value.slot = result, None, 0
        self._last_results = list(map(weakref.ref, live))
        self._start()

    def wait(self) -> None:
        """Block until the last cut's results exist."""
        for ref in self._last_results:
            if (value := ref()) is not None and isinstance(value.data, jax.Array):
                value.data.block_until_ready()


def _uninterrupted(function: Callable[..., None], *arguments: Any) -> None:
    """Keep Ctrl-C waiting: between a program's start and the storing of its outputs, nothing holds the data."""
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGINT) is None:
        return function(*arguments)
    caught: list[int] = []
    previous = signal.signal(signal.SIGINT, lambda number, frame: caught.append(number))
    try:
        return function(*arguments)
    finally:
        signal.signal(signal.SIGINT, previous)
        if caught:
            signal.raise_signal(signal.SIGINT)


def trace_on(device: Any) -> Trace:
    """This thread's trace on `device`."""
    try:
        return state.traces[device]
    except KeyError:
        return state.traces.setdefault(device, Trace())


def all_traces() -> list[Trace]:
    with _all_traces_lock:
        return list(_all_traces)
