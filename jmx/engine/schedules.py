"""A cut trace, and the two ways to run it: operator by operator, or as one XLA program."""

from __future__ import annotations

import collections
import functools
import math
import weakref
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from jmx.base import MXNetError
from jmx.engine.cache import BoundedCache
from jmx.engine.compiling import compile_for
from jmx.engine.interpreter.routines import COMPILE_BASE
from jmx.engine.kernels import NUMPY_ELEMENTS, Kernel
from jmx.engine.statistics import note, totals
from jmx.engine.values import array_type, is_last_holder, placed, shared_positions
from jmx.ops.attributes import Array

#: A kernel, then for each input the slot of an earlier result, or `~i` for input `i` of the trace.
Entry = tuple[Any, ...]

# Rough costs in microseconds, to weigh a compile against what it saves.
_COMPILE_PER_STEP, _SAVED_PER_CALL, _SAVED_PER_ELEMENT = 3_000, 3, 0.0005
_COMPILE_PER_LINE, _SAVED_PER_START = 1_500, 40
# A trace that has run n times is expected to run this many times n more.
_OPTIMISM = 10
# A training step of more calls takes over a second to compile.
_SHORT_STEP = 128
_WORTH_MOVING = 1 << 18
# When this many programs of one training step have each run once, its shapes may never repeat.
_MOST_UNREPEATED = 3

#: By the names of a step's calls: its latest schedules that were compiled at first sight.
_first_sights = BoundedCache(256)
#: The ids of the last uncompiled training steps. A GAN has two that alternate; episodes of many lengths have many.
_latest_steps: collections.deque[int] = collections.deque(maxlen=3)


class Failure(NamedTuple):
    """Stands for the results of an operator that could not run, and raises when one is used."""

    error: MXNetError

    def cut(self, cause: str) -> None:
        raise type(self.error)(*self.error.args) from None


class Step(NamedTuple):
    kernel: Kernel
    sources: Sequence[int]
    results: slice
    scalars: slice
    #: The slots that no later step reads.
    spent: list[int]


def entries_of(words: Sequence[Any]) -> list[Entry]:
    """The entries that `words` holds one after another."""
    entries, start = [], 0
    while start < len(words):
        entries.append(tuple(words[start : (start := start + 1 + len(words[start].in_types))]))
    return entries


def _without_copies(entries: Sequence[Entry], live: Sequence[int]) -> tuple[list[Entry], list[int]]:
    """Values never change, so whatever wants a result's copy can have the result."""
    original: dict[int, int] = {}
    rewritten, slot = [], 0
    for kernel, *given in entries:
        sources = [original.get(source, int(source)) for source in given]
        if kernel.is_identity and sources[0] >= 0:
            original[slot] = sources[0]
        rewritten.append((kernel, *sources))
        slot += len(kernel.out_types)
    return rewritten, [original.get(slot, slot) for slot in live]


class Schedule:
    """The steps of a trace that its live values need."""

    def __init__(self, words: Sequence[Any], live: Sequence[int], mark: int) -> None:
        entries, live = _without_copies(entries_of(words), live)
        #: The slots before this one belong to a training step, if the trace ends one.
        self.mark = mark
        #: The distinct slots to compute, and which of them each live value gets.
        self.live = list(dict.fromkeys(live))
        self.picks = list(map({slot: i for i, slot in enumerate(self.live)}.__getitem__, live))
        self.runs = 0
        self.program: Program | None = None
        #: See `jmx.engine.loans`.
        self.loan: Any = None
        self.compilable = True
        self._compiles_next = False
        #: How many times in a row it has been one of the `_latest_steps`.
        self._streak = 0
        self.weight = len(entries) + 32
        self.slots = slot = sum(len(entry[0].out_types) for entry in entries)
        scalar = sum(len(entry[0].scalar_dtypes) for entry in entries)
        self.steps: list[Step] = []
        needed = set(live)
        for kernel, *sources in reversed(entries):
            results = slice(slot - len(kernel.out_types), slot)
            scalars = slice(scalar - len(kernel.scalar_dtypes), scalar)
            slot, scalar = results.start, scalars.start
            if needed.isdisjoint(range(results.start, results.stop)):
                continue
            self.steps.append(
                Step(kernel, sources, results, scalars, [s for s in sources if s not in needed])
            )
            needed.update(sources)
        self.steps.reverse()

    def reason_to_compile(self, ends_step: bool) -> str | None:
        """Why this run should compile the whole trace, if it should."""
        self.runs += 1
        length = len(self.steps)
        if ends_step:
            self._streak = self._streak + 1 if id(self) in _latest_steps else 0
            _latest_steps.append(id(self))
        if self.runs == 1:
            kernels = {step.kernel for step in self.steps}
            cold = [k for k in kernels if not (k.on_numpy or k.executables) and k.misses < 3]
            if not ends_step or length > 1024 or _can_wait(cold, length):
                cold = [kernel for kernel in cold if kernel.routine is None]
                cold = cold if len(cold) > 1 and 6 * len(cold) >= length else []
            elif cold and self._shapes_keep_changing(cold):
                self._compiles_next, cold = True, []
            if cold:
                for kernel in cold:
                    kernel.misses += 1
                first = next(step.kernel for step in self.steps if step.kernel in cold)
                return f"a new trace of {length} operators, in which {first} is new"
        elif self.compilable and (
            self._compiles_next
            or self._streak >= max(2, 2 * length // _SHORT_STEP)
            or self.runs > self._repeats_that_pay
        ):
            return f"a trace of {length} operators that ran {self.runs - 1} times"
        return None

    def _shapes_keep_changing(self, cold: Sequence[Kernel]) -> bool:
        """Whether this step is better left to NumPy until it comes again. If not, it is noted as compiled."""
        names = tuple(step.kernel.call.name for step in self.steps)
        latest = _first_sights[names]
        if latest is None:
            latest = _first_sights.keep(names, collections.deque(maxlen=_MOST_UNREPEATED))
        programs = [each.program for ref in latest if (each := ref())]
        unrepeated = sum(program is not None and program.runs < 2 for program in programs)
        if unrepeated == _MOST_UNREPEATED and all(kernel.routine for kernel in cold):
            return True
        latest.append(weakref.ref(self))
        return False

    @functools.cached_property
    def _repeats_that_pay(self) -> float:
        length = len(self.steps)
        if length <= 2 and all(step.kernel.on_numpy for step in self.steps):
            return math.inf
        kernels = [step.kernel for step in self.steps]
        routines = [kernel.routine for kernel in kernels if kernel.routine]
        # A graph or a convolution would be compiled all over again, and would gain little from its neighbours.
        whole = {k: each.lines for k in kernels if k.call.costly for each in k.executables.values()}
        elements = sum(kernel.elements for kernel in kernels if not kernel.routine and kernel not in whole)
        saved = _SAVED_PER_CALL * length + _SAVED_PER_ELEMENT * elements + sum(each.cost for each in routines)
        saved += _SAVED_PER_START * sum(kernel in whole for kernel in kernels)
        cost = _COMPILE_PER_STEP * length + sum(each.compile_cost - COMPILE_BASE for each in routines)
        cost += _COMPILE_PER_LINE * sum(whole.values())
        return max(2, (COMPILE_BASE + cost) / saved / _OPTIMISM)

    def compile(self, inputs: list[Array], reason: str) -> None:
        try:
            self.program = Program(self, inputs, reason)
        except Exception as error:
            # Run alone, the operator at fault fails under its own name, and spoils only its own results.
            note("compile", f"failed: {error}".splitlines()[0])
            self.compilable = False

    def interpret(self, inputs: list[Array], scalars: Sequence[Any]) -> list[Array | Failure]:
        """Run operator by operator. The inputs stay whole, so an interrupted run can start again."""
        slots: list[Any] = [None] * self.slots + inputs[::-1]
        failed = False
        for kernel, sources, results, numbers, spent in self.steps:
            donate = (
                kernel.elements > NUMPY_ELEMENTS
                and bool(sources)
                and kernel.in_types[0] is kernel.out_types[0]
                and spent.count(sources[0]) == 1
                and is_last_holder(slots, sources[0])
            )
            arrays = [slots[source] for source in sources]
            outcome = next((each for each in arrays if isinstance(each, Failure)), None) if failed else None
            if outcome is None:
                try:
                    slots[results] = kernel.run(arrays, scalars[numbers], donate)
                except Exception as cause:
                    failed, outcome = True, Failure(kernel.call.error(cause, kernel.in_types))
            if outcome is not None:
                slots[results] = [outcome] * len(kernel.out_types)
            del arrays
            for source in spent:
                slots[source] = None
        return [slots[self.live[pick]] for pick in self.picks]


def _can_wait(cold: Sequence[Kernel], length: int) -> bool:
    """Whether a step is long, and has so little that is slow on NumPy that it should first show that it repeats."""
    slow = [each for each in cold if not each.routine or each.routine.cost > _COMPILE_PER_STEP / 10]
    return length > _SHORT_STEP * max(1, len(slow) / 2) and not any(each.call.costly for each in slow)


_schedules = BoundedCache(1 << 16)


def schedule_for(words: tuple[Any, ...], live: tuple[int, ...], mark: int) -> Schedule:
    key = words, live, mark
    return _schedules[key] or _schedules.keep(key, Schedule(*key))


class Program:
    """A schedule as one XLA program. Its arguments are the inputs, and a vector of numbers per dtype."""

    def __init__(self, schedule: Schedule, inputs: list[Array], cause: str) -> None:
        steps, self.runs = schedule.steps, 0
        # In order of first use, so that calls which were dropped make no difference to the program's text.
        types = {~s: t for step in steps for s, t in zip(step.sources, step.kernel.in_types) if s < 0}
        self._used = used = list(types)
        groups: dict[np.dtype, list[int]] = {}
        for step in steps:
            for index, dtype in enumerate(step.kernel.scalar_dtypes, step.scalars.start):
                groups.setdefault(dtype, []).append(index)
        self._groups = list(groups.items())
        donated, order = _pair_buffers(schedule, inputs, used)
        self.donated = frozenset(donated)
        self._order = np.argsort(order)[schedule.picks].tolist()
        live = [schedule.live[i] for i in order]

        def trace(*arguments: Array) -> list[Array]:
            slots = {~i: argument for i, argument in zip(used, arguments)}
            scalars: dict[int, Array] = {}
            for indices, vector in zip(groups.values(), arguments[len(used) :]):
                scalars.update(zip(indices, _unpacked(vector, steps[0].kernel.ctx.is_cpu)))
            for kernel, sources, results, numbers, _ in steps:
                given = [slots[s] for s in sources] + [scalars[i] for i in range(numbers.start, numbers.stop)]
                slots.update(enumerate(kernel.traced(*given), results.start))
            return [slots[slot] for slot in live]

        self._ctx = ctx = steps[0].kernel.ctx
        in_types = [*types.values(), *(array_type((len(g),), dtype, ctx) for dtype, g in self._groups)]
        slot_types = {i: t for step in steps for i, t in enumerate(step.kernel.out_types, step.results.start)}
        positions = {i: position for position, i in enumerate(used)}
        donated = [positions[i] for i in donated]
        self.executable = compile_for(trace, in_types, [slot_types[slot] for slot in live], donated, cause)

    def run(self, inputs: list[Array], scalars: Sequence[Any]) -> list[Array]:
        if not self.runs:
            self._move_weights(inputs)
        for i in self.donated.intersection(shared_positions(inputs)):
            if not isinstance(inputs[i], np.ndarray):
                inputs[i] = jax.device_put(inputs[i], inputs[i].sharding, may_alias=False)
        arguments = list(map(inputs.__getitem__, self._used))
        for dtype, indices in self._groups:
            arguments.append(np.array(list(map(scalars.__getitem__, indices)), dtype))
        totals.programs_run += 1
        self.runs += 1
        return list(map(self.executable.run(*arguments).__getitem__, self._order))

    def _move_weights(self, inputs: list[Array]) -> None:
        """XLA would copy host data too, but only one at a time are a new model's weights not held twice."""
        for i in self.donated:
            if isinstance(inputs[i], np.ndarray) and inputs[i].nbytes > _WORTH_MOVING:
                inputs[i] = placed(inputs[i], self._ctx)
                inputs[i] = jax.device_put(inputs[i], inputs[i].sharding, may_alias=False).block_until_ready()


def _unpacked(vector: Array, on_cpu: bool) -> Sequence[Array]:
    if not on_cpu or len(vector) <= 32:
        return jax.numpy.unstack(vector)
    # With its position hidden, a number no longer makes the loops of equal layers differ, so they compile once.
    positions = jax.lax.optimization_barrier(list(np.arange(len(vector), dtype="int32")))
    return [
        jax.lax.dynamic_index_in_dim(vector, i, keepdims=False, allow_negative_indices=False)
        for i in positions
    ]


def _pair_buffers(schedule: Schedule, inputs: list[Array], used: list[int]) -> tuple[list[int], list[int]]:
    """The inputs to donate, and the order in which to return the outputs.

    JAX gives each output the first free donated input of its type. A buffer that goes to any output but its
    own successor (a weight's to the new weight) costs a copy, so successors come first, in the inputs' order.
    """
    origin: dict[int, int] = {}
    for kernel, sources, results, _, _ in schedule.steps:
        if not sources:
            continue
        outputs = len(kernel.out_types) - len(kernel.updated) - bool(kernel.conditions)
        for offset, position in [(0, 0), *enumerate(kernel.updated, outputs)]:
            source = sources[position]
            if kernel.out_types[offset] is kernel.in_types[position] and (source < 0 or source in origin):
                origin[results.start + offset] = ~source if source < 0 else origin[source]
    successor = {origin[slot]: i for i, slot in enumerate(schedule.live) if slot in origin}
    donated = [i for i in used if i in successor and is_last_holder(inputs, i)]
    first = dict.fromkeys(successor[i] for i in donated)
    return donated, [*first, *(i for i in range(len(schedule.live)) if i not in first)]
