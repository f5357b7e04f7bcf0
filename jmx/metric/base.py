"""`EvalMetric`, the ways to make one, and the metrics that wrap others."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from jmx import registry
from jmx.base import MXNetAssertionError, MXNetValueError
from jmx.ndarray.ndarray import NDArray

Names = Sequence[str] | None
#: A name and a value, or a list of each.
Reading = tuple[Any, Any]


def listed(arrays: Any) -> Any:
    return [arrays] if isinstance(arrays, NDArray) else arrays


def check_label_shapes(labels: Any, preds: Any, wrap: bool = False, shape: bool = False) -> tuple[Any, Any]:
    """Check that there are as many labels as predictions, or with `shape`, that two arrays have one shape.

    Gives both back; with `wrap`, a bare array comes back in a list.
    """
    if wrap and isinstance(labels, NDArray) != isinstance(preds, NDArray):
        labels, preds = listed(labels), listed(preds)
    have, need = (labels.shape, preds.shape) if shape else (len(labels), len(preds))
    if have != need:
        raise MXNetValueError(f"the labels do not match the predictions: {have} against {need}")
    return (listed(labels), listed(preds)) if wrap else (labels, preds)


def _pairs(reading: Reading) -> list[tuple[str, Any]]:
    return list(zip(*(each if isinstance(each, list) else [each] for each in reading)))


class EvalMetric:
    """A running average. A subclass's `update` adds to `sum_metric` and `num_inst`, and `get` divides.

    `output_names` and `label_names` choose the arrays that `update_dict` passes on. With
    ``has_global_stats=True``, `update` also adds to `global_sum_metric` and `global_num_inst`, which
    `reset_local` leaves alone.
    """

    def __init__(
        self, name: Any, output_names: Names = None, label_names: Names = None, **kwargs: Any
    ) -> None:
        self.name: Any = str(name)
        self.output_names, self.label_names = output_names, label_names
        self._has_global_stats = kwargs.pop("has_global_stats", False)
        self._kwargs = kwargs
        self.reset()

    def __str__(self) -> str:
        return f"EvalMetric: {dict(self.get_name_value())}"

    def get_config(self) -> dict[str, Any]:
        """The arguments from which `create` makes an equal metric."""
        names = {"name": self.name, "output_names": self.output_names, "label_names": self.label_names}
        return {**self._kwargs, "metric": type(self).__name__, **names}

    def update(self, labels: Any, preds: Any) -> None:
        """Count a batch: a list of label arrays, and a list of prediction arrays."""
        raise NotImplementedError(f"{type(self).__name__} must define update(labels, preds)")

    def update_dict(self, label: Mapping[str, NDArray], pred: Mapping[str, NDArray]) -> None:
        """`update`, from arrays by name."""
        self.update(
            [label[name] for name in (label if self.label_names is None else self.label_names)],
            [pred[name] for name in (pred if self.output_names is None else self.output_names)],
        )

    def reset(self) -> None:
        self.num_inst: Any = 0
        self.sum_metric: Any = 0.0
        self.global_num_inst: Any = 0
        self.global_sum_metric: Any = 0.0

    def reset_local(self) -> None:
        """Start `get` afresh, but not `get_global`."""
        self.num_inst, self.sum_metric = 0, 0.0

    def _average(self, total: Any, count: Any) -> Any:
        return total / count if count else math.nan

    def get(self) -> Reading:
        """The name and the value, which is NaN before any update."""
        return self.name, self._average(self.sum_metric, self.num_inst)

    def get_global(self) -> Reading:
        """`get`, over everything since the last `reset`."""
        if not self._has_global_stats:
            return self.get()
        return self.name, self._average(self.global_sum_metric, self.global_num_inst)

    def get_name_value(self) -> list[tuple[str, Any]]:
        """`get`, as a list of pairs."""
        return _pairs(self.get())

    def get_global_name_value(self) -> list[tuple[str, Any]]:
        """`get_global`, as a list of pairs."""
        return _pairs(self.get_global()) if self._has_global_stats else self.get_name_value()

    def _add(self, total: Any, count: Any) -> None:
        self.sum_metric += total
        self.num_inst += count
        self.global_sum_metric += total
        self.global_num_inst += count


register = registry.get_register_func(EvalMetric, "metric")
alias = registry.get_alias_func(EvalMetric, "metric")
_create = registry.get_create_func(EvalMetric, "metric")


def create(metric: Any, *args: Any, **kwargs: Any) -> EvalMetric:
    """A metric from its name or config, from a function of NumPy arrays, or from a list of these."""
    if isinstance(metric, list | tuple):
        return CompositeEvalMetric([create(each, *args, **kwargs) for each in metric])
    if callable(metric) and not isinstance(metric, EvalMetric):
        return CustomMetric(metric, *args, **kwargs)
    return _create(metric, *args, **kwargs)


@register
@alias("composite")
class CompositeEvalMetric(EvalMetric):
    """Several metrics, updated and read together."""

    def __init__(
        self,
        metrics: Sequence[Any] | None = None,
        name: str = "composite",
        output_names: Names = None,
        label_names: Names = None,
    ) -> None:
        self.metrics: list[EvalMetric] = []
        super().__init__(name, output_names, label_names, has_global_stats=True)
        self.metrics += map(create, metrics or ())

    def add(self, metric: Any) -> None:
        self.metrics.append(create(metric))

    def get_metric(self, index: int) -> EvalMetric:
        if not -len(self.metrics) <= index < len(self.metrics):
            raise MXNetValueError(f"there is no metric {index} among {len(self.metrics)}")
        return self.metrics[index]

    def update(self, labels: Any, preds: Any) -> None:
        for metric in self.metrics:
            metric.update(labels, preds)

    def update_dict(self, labels: Mapping[str, NDArray], preds: Mapping[str, NDArray]) -> None:
        labels, preds = (
            arrays if names is None else {name: array for name, array in arrays.items() if name in names}
            for arrays, names in [(labels, self.label_names), (preds, self.output_names)]
        )
        for metric in self.metrics:
            metric.update_dict(labels, preds)

    def reset(self) -> None:
        for metric in getattr(self, "metrics", ()):
            metric.reset()

    def reset_local(self) -> None:
        for metric in self.metrics:
            metric.reset_local()

    @staticmethod
    def _joined(readings: Sequence[Reading]) -> Reading:
        names: list[str] = []
        values: list[Any] = []
        for name, value in readings:
            names += [name] if isinstance(name, str) else name
            values += [value] if isinstance(name, str) else value
        return names, values

    def get(self) -> Reading:
        return self._joined([metric.get() for metric in self.metrics])

    def get_global(self) -> Reading:
        return self._joined([metric.get_global() for metric in self.metrics])

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "metrics": [metric.get_config() for metric in self.metrics]}


@register
class CustomMetric(EvalMetric):
    """Averages ``feval(label, pred)`` on NumPy arrays, which gives a value or a `(sum, count)`.

    It reads both arrays at every update. With `allow_extra_outputs`, outputs past the last label are ignored.
    """

    def __init__(
        self,
        feval: Callable[..., Any],
        name: str | None = None,
        allow_extra_outputs: bool = False,
        output_names: Names = None,
        label_names: Names = None,
    ) -> None:
        if name is None:
            own = getattr(feval, "__name__", type(feval).__name__)
            name = f"custom({own})" if "<" in own else own
        super().__init__(name, output_names, label_names, has_global_stats=True)
        self._feval, self._allow_extra_outputs = feval, allow_extra_outputs

    def update(self, labels: Any, preds: Any) -> None:
        if not self._allow_extra_outputs:
            check_label_shapes(labels, preds, wrap=True)
        for label, pred in zip(listed(labels), listed(preds)):
            result = self._feval(label.asnumpy(), pred.asnumpy())
            self._add(*(result if isinstance(result, tuple) else (result, 1)))

    def get_config(self) -> dict[str, Any]:
        raise NotImplementedError("a CustomMetric holds a function, which a config cannot")


def np(
    numpy_feval: Callable[..., Any], name: str | None = None, allow_extra_outputs: bool = False
) -> CustomMetric:
    """The `CustomMetric` of a function of NumPy labels and predictions."""
    return CustomMetric(numpy_feval, name, allow_extra_outputs)


def check_average(average: str) -> str:
    if average not in ("macro", "micro"):
        raise MXNetAssertionError(f"average must be 'macro' or 'micro', not {average!r}")
    return average
