"""Naming, reading and ranking the metrics of an `Estimator`."""

from __future__ import annotations

import math
import re
import warnings
from collections.abc import Iterable
from typing import Any

from jmx.base import MXNetValueError
from jmx.gluon.contrib.estimator.events import list_of
from jmx.metric import CompositeEvalMetric, EvalMetric

_LOWER_IS_BETTER = re.compile("loss|error|mse|mae|entropy|perplexity|likelihood", re.IGNORECASE)
_HIGHER_IS_BETTER = re.compile("acc|f1|mcc|pcc|pearson|auc|precision|recall|iou|map|score", re.IGNORECASE)


def metric_list(given: Any, argument: str) -> list[EvalMetric]:
    """The single metrics in `given`, with composite ones taken apart."""
    return [
        single
        for each in list_of(EvalMetric, given, argument)
        for single in (
            metric_list(each.metrics, argument) if isinstance(each, CompositeEvalMetric) else [each]
        )
    ]


def label_with(stage: str, metrics: Iterable[EvalMetric]) -> None:
    """Begin each metric's name with `stage`, in place of any stage that it has."""
    for metric in metrics:
        metric.name = f"{stage} {re.sub('^(training|validation) ', '', metric.name)}"


def values_of(metrics: Iterable[EvalMetric]) -> dict[str, float]:
    """Read the metrics. Where a name repeats, a number tells its values apart."""
    values: dict[str, float] = {}
    for metric in metrics:
        for name, value in metric.get_name_value():
            values[f"{name} {len(values) + 1}" if name in values else name] = float(value)
    return values


def as_text(values: dict[str, float]) -> str:
    return ", ".join(f"{name}: {value:.4f}" for name, value in values.items())


class BestValue:
    """The best value that a metric has had."""

    def __init__(self, monitor: Any, mode: str, min_delta: float = 0) -> None:
        if not isinstance(monitor, EvalMetric):
            raise MXNetValueError(f"monitor must be one of the estimator's metric objects, not {monitor!r}")
        if mode not in ("auto", "min", "max"):
            raise MXNetValueError(f"mode must be 'auto', 'min' or 'max', not {mode!r}")
        self._monitor, self._min_delta = monitor, abs(min_delta)
        self._sign = -1 if mode == "min" or (mode == "auto" and _lower_is_better(monitor)) else 1
        self.restart()

    def restart(self, value: float | None = None) -> None:
        self.value = -self._sign * math.inf if value is None else value

    def look(self) -> bool | None:
        """Whether the metric is now better than ever, or None if it has seen no data yet."""
        value = self._monitor.get()[1]
        if math.isnan(value) and not self._monitor.num_inst:
            return None
        improved = bool(self._sign * (value - self.value) > self._min_delta)
        if improved:
            self.value = float(value)
        return improved


def _lower_is_better(metric: EvalMetric) -> bool:
    description = f"{type(metric).__name__} {metric.name}"
    if _LOWER_IS_BETTER.search(description):
        return True
    if not _HIGHER_IS_BETTER.search(description):
        warnings.warn(f"taking a higher {metric.name} as better; pass mode='min' or 'max'", stacklevel=4)
    return False
