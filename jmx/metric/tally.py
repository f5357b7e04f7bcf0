"""Metrics that add up on the device, inside the training step, and are read only when asked."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from jmx.base import MXNetValueError
from jmx.engine import dispatch
from jmx.engine.calls import Call, Results
from jmx.engine.values import Value, constant
from jmx.metric.base import EvalMetric, check_label_shapes
from jmx.ndarray.creation import array
from jmx.ndarray.invocation import relabelled
from jmx.ndarray.ndarray import NDArray
from jmx.ops.attributes import Array, Namespace

#: `statistic(xp, *arrays, *settings)` gives the numbers that one batch adds to a tally.
Statistic = Callable[..., Sequence[Any]]


def added(xp: Namespace, tally: Array, batch: Array) -> Array:
    return tally + batch


class _TallyCall(Call):
    """Merges a batch's statistic into the tally, its first input. Float64 counts exactly up to 2**53."""

    on_numpy = True

    def __init__(self, name: str, statistic: Statistic, merge: Any, settings: tuple[Any, ...]) -> None:
        super().__init__()
        self.name, self.statistic, self.merge, self.settings = name, statistic, merge, settings

    def evaluate(
        self, arrays: Sequence[Array], scalars: Sequence[Any], xp: Namespace, rng: Any, require: Any
    ) -> Results:
        tally = arrays[0]
        numbers = self.statistic(xp, *arrays[1:], *self.settings)
        return [self.merge(xp, tally, xp.stack([xp.asarray(each, tally.dtype) for each in numbers]))], {}

    def error(self, cause: Exception, types: Sequence[Any]) -> Any:
        return super().error(cause, types[1:])


_tally_call = functools.lru_cache(maxsize=1024)(_TallyCall)


class _Collected:
    """An attribute that first takes in what the devices have counted."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, metric: Any, owner: type | None = None) -> Any:
        if metric is None:
            return self
        if metric._tallies:
            metric._collect()
        try:
            return vars(metric)[self.name]
        except KeyError:
            raise AttributeError(self.name) from None

    def __set__(self, metric: Any, value: Any) -> None:
        if metric._tallies:
            metric._collect()
        vars(metric)[self.name] = value


class TalliedMetric(EvalMetric):
    """A subclass gives a pure `_statistic` of a label and a prediction, by default `(sum, count)`."""

    _statistic: Statistic
    _merge: Any = staticmethod(added)
    #: How many numbers the statistic gives.
    _width = 2
    #: If set, the last number counts bad labels, and this says what is wrong with them.
    _complaint = ""
    #: What has not been read yet, by the name of its context.
    _tallies: dict[str, Value] = {}

    sum_metric, num_inst, global_sum_metric, global_num_inst = (_Collected() for _ in range(4))

    def __init__(self, name: str, output_names: Any = None, label_names: Any = None, **kwargs: Any) -> None:
        super().__init__(name, output_names, label_names, **{"has_global_stats": True, **kwargs})

    def _settings(self) -> tuple[Any, ...]:
        """The statistic's arguments after the arrays."""
        return ()

    def update(self, labels: Any, preds: Any) -> None:
        self._count(zip(*check_label_shapes(labels, preds, wrap=True)))

    def _count(self, batches: Iterable[Sequence[Any]]) -> None:
        # A validation loop neither reads nor steps. Cut here, each of its batches is the same program.
        for tally in self._tallies.values():
            if tally.data is None:
                tally.force("the next update of a metric")
        for arrays in batches:
            self._tally(arrays)

    def _tally(self, arrays: Sequence[Any]) -> None:
        """Count one batch, on the device of the last array."""
        values = [(each if isinstance(each, NDArray) else array(each))._value for each in arrays]
        ctx = values[-1].type.ctx
        tally = self._tallies.get(ctx.name) or constant(np.zeros(self._width), ctx)
        values = [tally, *[relabelled(value, ctx) for value in values]]
        call = _tally_call(type(self).__name__, self._statistic, self._merge, self._settings())
        self._tallies = {**self._tallies, ctx.name: dispatch.run(call, values, (), ctx, lazy=True)[0][0]}

    def _collect(self) -> None:
        tallies = [dispatch.read(tally, "reading a metric").tolist() for tally in self._tallies.values()]
        self._tallies = {}
        if self._complaint and any([numbers.pop() for numbers in tallies]):  # noqa: C419  (pop them all)
            raise MXNetValueError(f"{self.name}: {self._complaint}")
        for numbers in tallies:
            self._absorb(*numbers)

    def _absorb(self, *numbers: float) -> None:
        """Add one device's tally to the attributes."""
        total, count = numbers
        attributes = vars(self)
        for prefix in ("", "global_"):
            attributes[f"{prefix}sum_metric"] = attributes.get(f"{prefix}sum_metric", 0.0) + total
            attributes[f"{prefix}num_inst"] = attributes.get(f"{prefix}num_inst", 0) + int(count)

    def reset(self) -> None:
        self._tallies = {}
        super().reset()

    def __getstate__(self) -> dict[str, Any]:
        self._collect()
        return vars(self)


class PooledMetric(TalliedMetric):
    """With ``average="micro"`` the value is a `_score` of all batches' statistics, not a mean of batches' scores."""

    average = "micro"
    #: The statistics since the last `reset_local`, and since the last `reset`.
    _pools: Sequence[Any] = (None, None)

    def _score(self, pool: np.ndarray) -> tuple[float, float]:
        """The value of the metric, and the number of samples."""
        raise NotImplementedError

    def _absorb(self, *numbers: float) -> None:
        if self.average == "macro":
            super()._absorb(*numbers)
            return
        self._pools = [
            np.array(numbers) if pool is None else self._merge(np, pool, np.array(numbers))
            for pool in self._pools
        ]
        for prefix, pool in zip(("", "global_"), self._pools):
            with np.errstate(all="ignore"):
                score, count = self._score(pool)
            vars(self).update({f"{prefix}sum_metric": float(score * count), f"{prefix}num_inst": int(count)})

    def reset(self) -> None:
        super().reset()
        self._pools = [None, None]

    def reset_local(self) -> None:
        super().reset_local()
        self._pools = [None, self._pools[1]]
