"""When a schedule is worth compiling. It goes by counts and estimates, not clocks, so every run decides alike."""

from __future__ import annotations

import collections
import functools
import math
import weakref
from collections.abc import Sequence
from typing import Any

from jmx.engine.cache import BoundedCache
from jmx.engine.interpreter.routines import COMPILE_BASE
from jmx.engine.kernels import Kernel

# Rough costs in microseconds, to weigh a compile against what it saves.
_COMPILE_PER_STEP, _SAVED_PER_CALL, _SAVED_PER_ELEMENT = 3_000, 3, 0.0005
_COMPILE_PER_LINE, _SAVED_PER_START = 1_500, 40
# A trace that has run n times is expected to run this many times n more, shared among its family.
_OPTIMISM = 10
# Up to this many calls, equal names say little: any two poolings would be a family.
_FEW_CALLS = 6
# A training step of more calls takes over a second to compile; one of the longest, several.
_SHORT_STEP, _LONGEST_AT_FIRST_SIGHT = 128, 1024
# When this many programs of one training step have each run once, its shapes may never repeat.
_MOST_UNREPEATED = 3


class _Family:
    """The schedules that make the same calls at different shapes."""

    def __init__(self) -> None:
        #: Those that have come again, such as one for each length of a decoder's growing output.
        self.repeated: weakref.WeakSet[History] = weakref.WeakSet()
        #: The latest training steps that were compiled at first sight.
        self.first_sights: collections.deque[weakref.ref[History]] = collections.deque(
            maxlen=_MOST_UNREPEATED
        )


_families = BoundedCache(256)
#: By device, its last uncompiled training steps. A GAN has two that alternate, and a collective cuts
#: each in two; episodes of many lengths have many.
_latest_steps: dict[Any, collections.deque[weakref.ref[History]]] = collections.defaultdict(
    lambda: collections.deque(maxlen=4)
)


class History:
    """The runs so far of one schedule, whose steps have these kernels."""

    def __init__(self, kernels: Sequence[Kernel]) -> None:
        self._kernels, self._runs, self._compiles_next = kernels, 0, False
        #: How many times in a row it has been among the `_latest_steps`.
        self._streak = 0
        #: Once the schedule has one.
        self.program: Any = None

    def reason_to_compile(self, ends_step: bool) -> str | None:
        """Count a run, and say why it should compile the whole trace, if it should."""
        self._runs += 1
        length = len(self._kernels)
        if ends_step:
            latest = _latest_steps[self._kernels[0].device]
            self._streak = self._streak + 1 if weakref.ref(self) in latest else 0
            latest.append(weakref.ref(self))
        if self._runs == 1:
            new = self._new_kernel(ends_step)
            return new and f"a new trace of {length} operators, in which {new} is new"
        self._family.repeated.add(self)
        share = min(1, (len(self._family.repeated) if length > _FEW_CALLS else 1) / _OPTIMISM)
        is_the_usual_step = self._streak >= max(2, 2 * length // _SHORT_STEP)
        if self._compiles_next or is_the_usual_step or self._runs > max(2, self._runs_that_pay * share):
            return f"a trace of {length} operators that ran {self._runs - 1} times"
        return None

    def _new_kernel(self, ends_step: bool) -> Any:
        """The first kernel that would compile alone, if the trace is better compiled whole at first sight."""
        length = len(self._kernels)
        cold = [k for k in dict.fromkeys(self._kernels) if not (k.on_numpy or k.executables) and k.misses < 3]
        if not ends_step or length > _LONGEST_AT_FIRST_SIGHT or self._can_wait(cold):
            cold = [kernel for kernel in cold if kernel.routine is None]
            cold = cold if len(cold) > 1 and 6 * len(cold) >= length else []
        elif cold and self._shapes_keep_changing(cold):
            self._compiles_next, cold = True, []
        for kernel in cold:
            kernel.misses += 1
        return cold[0] if cold else None

    def _can_wait(self, cold: Sequence[Kernel]) -> bool:
        """Whether a step is long, and so little of it slow on NumPy that it should first show that it repeats."""
        if len(self._kernels) <= _SHORT_STEP:
            return False
        slow = [each for each in cold if not each.routine or each.routine.cost > _COMPILE_PER_STEP / 10]
        return 2 * len(self._kernels) > _SHORT_STEP * len(slow) and not any(k.call.costly for k in slow)

    def _shapes_keep_changing(self, cold: Sequence[Kernel]) -> bool:
        """Whether this step is better left to NumPy until it comes again. If not, it is noted as compiled."""
        programs = [each.program for ref in self._family.first_sights if (each := ref())]
        unrepeated = sum(program is not None and program.runs < 2 for program in programs)
        if unrepeated == _MOST_UNREPEATED and all(kernel.routine for kernel in cold):
            return True
        self._family.first_sights.append(weakref.ref(self))
        return False

    @functools.cached_property
    def _family(self) -> _Family:
        names = tuple(kernel.call.name for kernel in self._kernels)
        return _families[names] or _families.keep(names, _Family())

    @functools.cached_property
    def _runs_that_pay(self) -> float:
        kernels, length = self._kernels, len(self._kernels)
        if length <= 2 and all(kernel.on_numpy for kernel in kernels):
            return math.inf
        routines = [kernel.routine for kernel in kernels if kernel.routine]
        # A graph or a convolution would be compiled all over again, and would gain little from its neighbours.
        whole = {k: each.lines for k in kernels if k.call.costly for each in k.executables.values()}
        # Fusion saves writing a result and reading it again, but not reading a weight.
        fusible = [kernel for kernel in kernels if not (kernel.routine or kernel.call.costly)]
        elements = 2 * sum(each.size for kernel in fusible for each in kernel.out_types)
        saved = _SAVED_PER_CALL * length + _SAVED_PER_ELEMENT * elements + sum(each.cost for each in routines)
        saved += _SAVED_PER_START * sum(kernel in whole for kernel in kernels)
        cost = _COMPILE_PER_STEP * length + sum(each.compile_cost - COMPILE_BASE for each in routines)
        cost += _COMPILE_PER_LINE * sum(whole.values())
        return (COMPILE_BASE + cost) / saved
