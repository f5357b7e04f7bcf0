"""One program for a training step, whatever follows it in the trace.

The calls after a step's mark join its program: usually a metric, but now and then logging, an evaluation or
the preparation of a batch of another shape. Such a trace borrows the program that the step already has, with
zeros for what that program's own tail reads, and then runs its tail apart.
"""

from __future__ import annotations

import math
import weakref
from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from jmx.engine.schedules import Schedule, Step, schedule_for
from jmx.ops.attributes import Array

# A loan costs the lender's tail, and a second start, which takes as long as work on this many elements.
_START_ELEMENTS = 200_000
# Where that is more than a hundredth of the step, a trace that keeps coming gets a program of its own.
_NOTICEABLE, _MOST_RUNS = 0.01, 32

_lenders: weakref.WeakValueDictionary[Any, Schedule] = weakref.WeakValueDictionary()


def _elements(steps: Sequence[Step]) -> int:
    return sum(step.kernel.elements for step in steps)


class _Parts:
    """A schedule's steps up to the mark and after it. The lists line up between schedules with equal `key`."""

    def __init__(self, schedule: Schedule) -> None:
        self.head = [step for step in schedule.steps if step.results.start < schedule.mark]
        self.tail = schedule.steps[len(self.head) :]
        self.inputs = list(dict.fromkeys(~s for step in self.head for s in step.sources if s < 0))
        self.slots = [slot for step in self.head for slot in range(step.results.start, step.results.stop)]
        self.scalars = _scalars_of(self.head)
        self.key = tuple(_words(self.head, [~i for i in self.inputs])[0])


def _scalars_of(steps: Sequence[Step]) -> list[int]:
    return [index for step in steps for index in range(step.scalars.start, step.scalars.stop)]


def _words(steps: Sequence[Step], inputs: Sequence[int]) -> tuple[list[Any], dict[int, int]]:
    """`steps` as a trace of their own, which reads the sources in `inputs`, and each source's number there."""
    numbers, words = {source: ~i for i, source in enumerate(inputs)}, []
    for step in steps:
        words += [step.kernel, *(numbers[source] for source in step.sources)]
        for slot in range(step.results.start, step.results.stop):
            numbers[slot] = len(numbers) - len(inputs)
    return words, numbers


def offer(schedule: Schedule) -> None:
    """Let other traces borrow the program of `schedule`, unless much of it is not the step."""
    parts = _Parts(schedule)
    if parts.head and 2 * _elements(parts.tail) <= _elements(parts.head):
        _lenders[parts.key] = schedule


def loan_for(schedule: Schedule) -> Loan | None:
    """A way to run `schedule` on another's program, if one has the same step and gives all that is needed."""
    ours = _Parts(schedule)
    if (lender := _lenders.get(ours.key)) is None:
        return None
    theirs = _Parts(lender)
    positions = {lender.live[pick]: position for position, pick in enumerate(lender.picks)}
    given = {our: positions[their] for our, their in zip(ours.slots, theirs.slots) if their in positions}
    needed = {*schedule.live, *(source for step in ours.tail for source in step.sources)}
    if any(0 <= slot < schedule.mark and slot not in given for slot in needed):
        return None
    return Loan(schedule, ours, lender, theirs, given)


class Loan:
    """Runs like a `Program`. `given` says which of the lender's results each slot of the step is."""

    def __init__(
        self, schedule: Schedule, ours: _Parts, lender: Schedule, theirs: _Parts, given: dict[int, int]
    ) -> None:
        self._program = cast(Any, lender.program)
        self._given, self._wanted = given, [schedule.live[pick] for pick in schedule.picks]
        self.donated = self._program.donated
        extra = _START_ELEMENTS + _elements(theirs.tail)
        self.runs_left = _MOST_RUNS if extra > _NOTICEABLE * _elements(ours.head) else math.inf

        self._inputs = dict(zip(theirs.inputs, ours.inputs))
        self._scalars = list(zip(theirs.scalars, ours.scalars))
        blanks = {
            ~source: np.zeros(each.shape, each.dtype)
            for step in theirs.tail
            for source, each in zip(step.sources, step.kernel.in_types)
            if source < 0 and ~source not in self._inputs
        }
        self._blank_inputs = list(map(blanks.get, range(max([*blanks, *theirs.inputs], default=-1) + 1)))
        self._blank_scalars = dict.fromkeys(_scalars_of(theirs.tail), 0)

        outside = (source for step in ours.tail for source in step.sources if source < schedule.mark)
        self._tail_sources, self._tail_scalars = list(dict.fromkeys(outside)), _scalars_of(ours.tail)
        self._tail_live = [slot for slot in schedule.live if slot >= schedule.mark]
        words, numbers = _words(ours.tail, self._tail_sources)
        self._tail = schedule_for(tuple(words), tuple(numbers[slot] for slot in self._tail_live), 0)

    def run(self, inputs: list[Array], scalars: Sequence[Any]) -> list[Array]:
        self.runs_left -= 1
        # Held here, what the tail reads is not overwritten by the step.
        slots = {source: inputs[~source] for source in self._tail_sources if source < 0}
        arguments = [*self._blank_inputs]
        for their, our in self._inputs.items():
            arguments[their] = inputs[our]
            if their in self.donated:
                inputs[our] = None
        numbers = self._blank_scalars | {their: scalars[our] for their, our in self._scalars}
        results = self._program.run(arguments, numbers)
        slots.update((slot, results[position]) for slot, position in self._given.items())
        if self._tail_live:
            tail, tail_inputs = self._tail, [slots[source] for source in self._tail_sources]
            if tail.program is None and (reason := tail.reason_to_compile(ends_step=False)):
                tail.compile(tail_inputs, reason)
            run = tail.interpret if tail.program is None else tail.program.run
            slots.update(zip(self._tail_live, run(tail_inputs, [scalars[i] for i in self._tail_scalars])))
        return [slots[slot] for slot in self._wanted]
