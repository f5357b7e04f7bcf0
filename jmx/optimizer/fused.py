"""Optimizers that are one pure rule, and so step many weights in one engine call."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from jmx.base import MXNetTypeError, MXNetValueError
from jmx.engine import dispatch
from jmx.engine.calls import Call, Results
from jmx.ndarray.creation import zeros
from jmx.ndarray.invocation import relabelled
from jmx.ndarray.ndarray import NDArray
from jmx.ops.attributes import Array, Namespace, Traced
from jmx.ops.stepping import Rule
from jmx.optimizer.base import Key, Optimizer, State

# A subclass that replaces one of these expects it to be called, for one weight at a time.
_PER_WEIGHT_METHODS = frozenset(["update", "update_multi_precision", "_get_lr", "_get_wd", "_update_count"])
# The engine builds a call's signature input by input, which is quickest for short ones.
_MOST_WEIGHTS = 16


def scalar_dtype(weight: np.dtype) -> np.dtype:
    return Traced.SCALAR.dtype(weight, 0)


class RuleCall(Call):
    """A rule applied to weights of one dtype, which it updates with their states.

    Each weight has `width` arrays: itself, its gradient, its states and any master copy. The scalars are
    those named in `shared`, then those named in `varying` for each weight.
    """

    on_numpy = True

    def __init__(
        self, rule: Rule, width: int, has_master: bool, shared: tuple[str, ...], varying: tuple[str, ...]
    ) -> None:
        super().__init__()
        self.rule, self.width, self.has_master = rule, width, has_master
        self.name, self.shared, self.varying = f"{rule.name}_update", shared, varying

    def scalar_dtypes(self, types: Sequence[Any]) -> list[np.dtype]:
        return [scalar_dtype(types[0].dtype)] * (
            len(self.shared) + len(types) // self.width * len(self.varying)
        )

    def evaluate(
        self, arrays: Sequence[Array], scalars: Sequence[Any], xp: Namespace, rng: Any, require: Any
    ) -> Results:
        numbers = (xp.asarray(each, dtype) for each, dtype in zip(scalars, self.scalar_dtypes(arrays)))
        shared = dict.fromkeys([*self.rule.numbers, "clip_gradient"]) | dict(zip(self.shared, numbers))
        updates: dict[int, Array] = {}
        for start in range(0, len(arrays), self.width):
            given = shared | dict(zip(self.varying, numbers))
            given = {name: given[name] for name in (*self.rule.numbers, "rescale_grad", "clip_gradient")}
            results = self.rule(xp, arrays[start : start + self.width], self.has_master, **given)
            updates.update(zip([start, *range(start + 2, start + self.width)], results))
        return (), updates

    def error(self, cause: Exception, types: Sequence[Any]) -> Any:
        return super().error(cause, types if len(types) == self.width else [])


_rule_call = functools.cache(RuleCall)


class Numbers(NamedTuple):
    """The hyperparameters of one update: the optimizer's own, and a row of `_varying` ones per weight."""

    shared: dict[str, Any]
    rows: list[Sequence[Any]]


def _arrays_in(state: State) -> Sequence[NDArray]:
    if type(state) is tuple or type(state) is list:
        return state if state[0] is not None else state[1:]
    return () if state is None else (state,)


class RuleOptimizer(Optimizer):
    """A subclass names its rules, and keeps their shared numbers as attributes of the same names."""

    #: The rule for each number of state arrays that a weight may have.
    _rules: dict[int, Rule]
    #: The numbers that `_row` gives, which may differ from weight to weight.
    _varying: tuple[str, ...] = ("lr", "wd")
    #: The numbers that `_shared` gives, if they are not None.
    _settings: tuple[str, ...] = ()
    _steps_lists = True

    def __init_subclass__(cls) -> None:
        replaced = (getattr(cls, name) is not getattr(RuleOptimizer, name) for name in _PER_WEIGHT_METHODS)
        cls._steps_lists = not any(replaced)

    @property
    def _fused(self) -> bool:
        return self._steps_lists and _PER_WEIGHT_METHODS.isdisjoint(vars(self))

    def _row(self, index: Key, lr: Any, wd: Any, t: Any) -> Sequence[Any]:
        """The `_varying` numbers of update `t` of a weight. The arguments may be tracers."""
        return lr, wd

    def _shared(self) -> dict[str, Any]:
        shared = {name: value for name in self._settings if (value := getattr(self, name)) is not None}
        shared["rescale_grad"] = self.rescale_grad
        if self.clip_gradient:
            shared["clip_gradient"] = self.clip_gradient
        return shared

    @staticmethod
    def _zeros(weight: NDArray, count: int) -> tuple[NDArray, ...]:
        return tuple(zeros(weight.shape, weight.context, weight.dtype) for _ in range(count))

    def create_state(self, index: Key, weight: NDArray) -> State:
        return self._zeros(weight, max(self._rules))

    def update(self, index: Any, weight: Any, grad: Any, state: State) -> None:
        """Change `weight` and `state` in place. Each argument may also be a list."""
        if isinstance(index, list | tuple):
            self._apply(self._prepare(index), weight, grad, state, False)
        else:
            self._apply(self._prepare_one(index), [weight], [grad], [state], False)

    def _prepare_one(self, index: Key) -> Numbers:
        self._update_count(index)
        row = self._row(index, self._get_lr(index), self._get_wd(index), self._index_update_count[index])
        return Numbers(self._shared(), [row])

    def _prepare(self, indices: Sequence[Key]) -> Numbers:
        """Count an update of these weights, and work out its numbers."""
        self._update_count(indices)
        counts = map(self._index_update_count.__getitem__, indices)
        rows = list(map(self._row, indices, self._get_lrs(indices), self._get_wds(indices), counts))
        return Numbers(self._shared(), rows)

    def _apply(
        self,
        numbers: Numbers,
        weights: Sequence[NDArray],
        grads: Sequence[NDArray],
        states: Sequence[State],
        multi_precision: bool,
    ) -> None:
        """Run the rule: an engine call steps many weights that have the same context, dtype and states."""
        groups: dict[tuple[Any, ...], tuple[list[NDArray], list[Any]]] = {}
        for position, (weight, grad, state, row) in enumerate(
            zip(weights, grads, states, numbers.rows, strict=True)
        ):
            if not (isinstance(weight, NDArray) and isinstance(grad, NDArray)):
                raise MXNetTypeError(f"an update takes NDArrays, not {type(weight)} and {type(grad)}")
            kind, has_master = weight._type, multi_precision and self._has_master(weight)
            if has_master:
                master, state = self._split_master(state)
                own = (weight, grad, *_arrays_in(state), master)
            else:
                own = (weight, grad, *_arrays_in(state))
            key = (len(own), has_master, kind.ctx.name, kind.dtype, position // _MOST_WEIGHTS)
            arrays, scalars = groups.get(key) or groups.setdefault(key, ([], [*numbers.shared.values()]))
            arrays += own
            scalars += row
        for (width, has_master, *_), (arrays, scalars) in groups.items():
            if (count := width - 2 - has_master) not in self._rules:
                raise MXNetValueError(f"a state of {count} arrays is not one that {type(self).__name__} made")
            call = _rule_call(self._rules[count], width, has_master, tuple(numbers.shared), self._varying)
            run_in_place(call, arrays, scalars)


def run_in_place(call: Call, arrays: Sequence[NDArray], scalars: Sequence[Any]) -> None:
    """Run a call whose only results are new values for its inputs. It stays off the tape."""
    values = [array._value for array in arrays]
    results, updated = dispatch.run(call, values, scalars, values[0].type.ctx, lazy=True)
    for position, value in zip(updated, results):
        kind = values[position].type
        arrays[position]._write(value if value.type is kind else relabelled(value, kind.ctx))
