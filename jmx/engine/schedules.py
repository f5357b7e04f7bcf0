"""A cut trace, and the two ways to run it: operator by operator, or as one XLA program."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from jmx.base import MXNetError
from jmx.engine.cache import BoundedCache
from jmx.engine.compiling import compile_for
from jmx.engine.history import History
from jmx.engine.kernels import NUMPY_ELEMENTS, Kernel
from jmx.engine.statistics import note, totals
from jmx.engine.values import array_type, is_last_holder, placed, shared_positions
from jmx.ops.attributes import Array

#: A kernel, then for each input the slot of an earlier result, or `~i` for input `i` of the trace.
Entry = tuple[Any, ...]

_WORTH_MOVING = 1 << 18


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
        self.program: Program | None = None
        #: See `jmx.engine.loans`.
        self.loan: Any = None
        self.compilable = True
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
        self._history = History([step.kernel for step in self.steps])

    def reason_to_compile(self, ends_step: bool) -> str | None:
        """Why this run should compile the whole trace, if it should."""
        return self._history.reason_to_compile(ends_step) if self.compilable else None

    def compile(self, inputs: list[Array], reason: str) -> None:
        try:
            self.program = self._history.program = Program(self, inputs, reason)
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
