"""Metrics of predicted classes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from jmx.base import MXNetAssertionError, MXNetValueError
from jmx.metric.base import EvalMetric, Names, alias, check_average, check_label_shapes, register
from jmx.metric.tally import PooledMetric, TalliedMetric
from jmx.ops.attributes import Array, Namespace
from jmx.ops.precision import widen
from jmx.ops.support import as_indices, checked_axis


def _classes(xp: Namespace, data: Array) -> Array:
    return as_indices(xp, data, 0).reshape(-1)


def _check_count(labels: int, predictions: int) -> None:
    if labels != predictions:
        raise ValueError(f"there are {labels} labels for {predictions} predictions")


def _rows(xp: Namespace, label: Array, pred: Array, axis: int) -> tuple[Array, Array]:
    """The labels as a vector of integers, and the predictions as a matrix with a row for each."""
    scores = xp.moveaxis(widen(pred), checked_axis(axis, pred.ndim), -1)
    _check_count(label.size, math.prod(scores.shape[:-1]))
    return _classes(xp, label), scores.reshape(label.size, scores.shape[-1])


def _picked(xp: Namespace, classes: Array, scores: Array) -> tuple[Array, Array]:
    """The score of each row's class, and whether that class exists."""
    nearest = xp.clip(classes, 0, scores.shape[1] - 1)
    return xp.take_along_axis(scores, nearest[:, None], axis=1)[:, 0], nearest == classes


@register
@alias("acc")
class Accuracy(TalliedMetric):
    """The share of right predictions. They are scores along `axis`, or classes if shaped like the labels."""

    def __init__(
        self, axis: int = 1, name: str = "accuracy", output_names: Names = None, label_names: Names = None
    ) -> None:
        super().__init__(name, output_names, label_names, axis=axis)
        self.axis = axis

    def _settings(self) -> tuple[Any, ...]:
        return (self.axis,)

    @staticmethod
    def _statistic(xp: Namespace, label: Array, pred: Array, axis: int) -> Sequence[Any]:
        if pred.shape != label.shape:
            pred = xp.argmax(pred, checked_axis(axis, pred.ndim))
        _check_count(label.size, pred.size)
        return xp.sum(_classes(xp, pred) == _classes(xp, label)), label.size


@register
@alias("top_k_accuracy", "top_k_acc")
class TopKAccuracy(TalliedMetric):
    """The share of rows whose label is among the `top_k` highest scores. Of equal scores, the first counts."""

    def __init__(
        self,
        top_k: int = 1,
        name: str = "top_k_accuracy",
        output_names: Names = None,
        label_names: Names = None,
    ) -> None:
        if top_k < 1:
            raise MXNetAssertionError(f"top_k must be at least 1, not {top_k}")
        super().__init__(f"{name}_{top_k}", output_names, label_names, top_k=top_k)
        self.top_k = top_k

    def _settings(self) -> tuple[Any, ...]:
        return (self.top_k,)

    @staticmethod
    def _statistic(xp: Namespace, label: Array, pred: Array, top_k: int) -> Sequence[Any]:
        classes, scores = _rows(xp, label, pred, -1)
        own, exists = _picked(xp, classes, scores)
        earlier = xp.arange(scores.shape[1]) < classes[:, None]
        ahead = (scores > own[:, None]) | ((scores == own[:, None]) & earlier)
        return xp.sum((xp.sum(ahead, axis=1) < top_k) & exists & ~xp.isnan(own)), label.size


@register
@alias("ce")
class CrossEntropy(TalliedMetric):
    """The mean of ``-log(p + eps)``, where `p` is the probability predicted for the label."""

    _width, _complaint = 3, "a label is not one of the predicted classes"

    def __init__(
        self,
        eps: float = 1e-12,
        name: str = "cross-entropy",
        output_names: Names = None,
        label_names: Names = None,
    ) -> None:
        super().__init__(name, output_names, label_names, eps=eps)
        self.eps = eps

    def _settings(self) -> tuple[Any, ...]:
        return (self.eps,)

    @staticmethod
    def _statistic(xp: Namespace, label: Array, pred: Array, eps: float) -> Sequence[Any]:
        classes, scores = _rows(xp, label, pred, -1)
        # As in NumPy's indexing, a negative label counts from the last class.
        own, exists = _picked(xp, xp.where(classes < 0, classes + scores.shape[1], classes), scores)
        return -xp.sum(xp.log(own + eps)), label.size, xp.sum(~exists)


@register
@alias("nll_loss")
class NegativeLogLikelihood(CrossEntropy):
    """`CrossEntropy`, under another name."""

    def __init__(
        self,
        eps: float = 1e-12,
        name: str = "nll-loss",
        output_names: Names = None,
        label_names: Names = None,
    ) -> None:
        super().__init__(eps, name, output_names, label_names)


@register
class Perplexity(TalliedMetric):
    """The exponential of the cross-entropy, over all labels but `ignore_label`. Classes lie along `axis`."""

    def __init__(
        self,
        ignore_label: int | None,
        axis: int = -1,
        name: str = "perplexity",
        output_names: Names = None,
        label_names: Names = None,
    ) -> None:
        super().__init__(name, output_names, label_names, ignore_label=ignore_label)
        self.ignore_label, self.axis = ignore_label, axis
        if axis != -1:
            self._kwargs["axis"] = axis

    def _settings(self) -> tuple[Any, ...]:
        return self.ignore_label, self.axis

    @staticmethod
    def _statistic(xp: Namespace, label: Array, pred: Array, ignored: int | None, axis: int) -> Sequence[Any]:
        classes, scores = _rows(xp, label, pred, axis)
        logs = xp.log(xp.maximum(_picked(xp, classes, scores)[0], 1e-10))
        if ignored is None:
            return -xp.sum(logs), label.size
        return -xp.sum(xp.where(classes == ignored, 0, logs)), xp.sum(classes != ignored)

    def _average(self, total: Any, count: Any) -> Any:
        return math.exp(super()._average(total, count))


def _confusion(xp: Namespace, *pairs: Array) -> Array:
    """The true and false positives, the false and true negatives, and whether there is a third class."""
    rows = [_rows(xp, label, pred, 1) for label, pred in zip(pairs[::2], pairs[1::2])]
    classes = xp.concatenate([each for each, _ in rows])
    said, real = xp.concatenate([xp.argmax(scores, axis=1) for _, scores in rows]) == 1, classes == 1
    third = (classes != xp.min(classes, initial=2**30)) & (classes != xp.max(classes, initial=-(2**30)))
    cells = [said & real, said & ~real, ~said & real, ~said & ~real, third]
    return xp.stack([xp.sum(cell) for cell in cells]).astype("float64")


def _f1(xp: Namespace, tp: Array, fp: Array, fn: Array, tn: Array) -> Array:
    return 2 * tp / xp.maximum(2 * tp + fp + fn, 1)


def _matthews(xp: Namespace, tp: Array, fp: Array, fn: Array, tn: Array) -> Array:
    return (tp * tn - fp * fn) / xp.sqrt(xp.maximum((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn), 1))


class _BinaryMetric(PooledMetric):
    """A function of the two-class confusion matrix, in which class 1 is the positive one."""

    _formula: Any
    _complaint = "the labels are of more than two classes"

    def __init__(self, name: str, output_names: Names, label_names: Names, average: str) -> None:
        super().__init__(name, output_names, label_names)
        self.average, self._width = check_average(average), 3 if average == "macro" else 5
        if average != "macro":
            self._kwargs["average"] = average

    def _settings(self) -> tuple[Any, ...]:
        return (self._formula if self.average == "macro" else None,)

    def update(self, labels: Any, preds: Any) -> None:
        pairs = zip(*check_label_shapes(labels, preds, wrap=True))
        if arrays := [each for pair in pairs for each in pair]:
            self._count([arrays])

    @staticmethod
    def _statistic(xp: Namespace, *arguments: Any) -> Sequence[Any]:
        *pairs, formula = arguments
        *cells, third = _confusion(xp, *pairs)
        return [*cells, third] if formula is None else [formula(xp, *cells), 1, third]

    def _score(self, pool: np.ndarray) -> tuple[float, float]:
        return self._formula(np, *pool), pool.sum()


@register
class F1(_BinaryMetric):
    """The harmonic mean of precision and recall: of each batch (``"macro"``), or of all (``"micro"``)."""

    _formula = staticmethod(_f1)

    def __init__(
        self, name: str = "f1", output_names: Names = None, label_names: Names = None, average: str = "macro"
    ) -> None:
        super().__init__(name, output_names, label_names, average)


@register
class MCC(_BinaryMetric):
    """Matthews's correlation of two classes: of each batch (``"macro"``), or of all (``"micro"``)."""

    _formula = staticmethod(_matthews)

    def __init__(
        self, name: str = "mcc", output_names: Names = None, label_names: Names = None, average: str = "macro"
    ) -> None:
        super().__init__(name, output_names, label_names, average)


@register
class PCC(EvalMetric):
    """Matthews's correlation for any number of classes. As the data decide that number, each update reads."""

    def __init__(
        self,
        name: str = "pcc",
        output_names: Names = None,
        label_names: Names = None,
        has_global_stats: bool = True,
    ) -> None:
        super().__init__(name, output_names, label_names, has_global_stats=has_global_stats)

    def reset(self) -> None:
        super().reset()
        #: For the local and the global value, by class: how often it was right, predicted, and the label.
        self._counts = np.zeros((2, 3, 0))

    def reset_local(self) -> None:
        super().reset_local()
        self._counts[0] = 0

    def update(self, labels: Any, preds: Any) -> None:
        for label, pred in zip(*check_label_shapes(labels, preds, wrap=True)):
            real = label.asnumpy().astype(int).ravel()
            said = (
                (pred.asnumpy() if pred.shape == label.shape else pred.asnumpy().argmax(1))
                .astype(int)
                .ravel()
            )
            check_label_shapes(real, said)
            both = np.concatenate([real, said])
            if both.min(initial=0) < 0:
                raise MXNetValueError(f"{self.name}: classes cannot be negative, as {both.min()} is")
            known = self._counts.shape[2]
            size = max(known, both.max(initial=0) + 1)
            self._counts = np.pad(self._counts, [(0, 0), (0, 0), (0, size - known)])
            self._counts += [np.bincount(each, minlength=size) for each in (real[real == said], said, real)]
        (self.sum_metric, self.num_inst), (self.global_sum_metric, self.global_num_inst) = map(
            self._weighted, self._counts
        )

    @staticmethod
    def _weighted(counts: np.ndarray) -> tuple[float, int]:
        right, said, real = counts
        total = real.sum()
        spread = math.sqrt((total**2 - said @ said) * (total**2 - real @ real))
        return float((right.sum() * total - said @ real) / spread * total) if spread else math.nan, int(total)
