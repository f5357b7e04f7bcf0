"""Losses for predicting classes."""

from __future__ import annotations

from typing import Any

from jmx import ndarray as nd
from jmx.base import MXNetAssertionError
from jmx.gluon.loss.base import Loss, _apply_weighting, _reshape_like, _weighted

__all__ = [
    "BalancedSigmoidBCELoss",
    "CTCLoss",
    "HingeLoss",
    "KLDivLoss",
    "LogisticLoss",
    "SigmoidBCELoss",
    "SigmoidBinaryCrossEntropyLoss",
    "SoftmaxCELoss",
    "SoftmaxCrossEntropyLoss",
    "SquaredHingeLoss",
]

# Keeps the logarithm of a probability of zero finite.
_TINY = 1e-12


def _binary_cross_entropy(F: Any, logits: Any, positive: Any, negative: Any) -> Any:
    """The costs of the two classes, each times its weight."""
    return positive * F.Activation(-logits, act_type="softrelu") + negative * F.Activation(
        logits, act_type="softrelu"
    )


class SoftmaxCrossEntropyLoss(Loss):
    """The cross-entropy of a softmax over `axis`.

    Labels are class numbers, or without `sparse_label` probabilities. With `from_logits`, `pred` holds
    log-probabilities already.
    """

    def __init__(
        self,
        axis: int = -1,
        sparse_label: bool = True,
        from_logits: bool = False,
        weight: float | None = None,
        batch_axis: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(weight, batch_axis, **kwargs)
        self._axis, self._sparse_label, self._from_logits = axis, sparse_label, from_logits

    def hybrid_forward(self, F: Any, pred: Any, label: Any, sample_weight: Any = None) -> Any:
        return self._per_sample(F, -self._likelihood(F, pred, label), sample_weight, self._axis)

    def _likelihood(self, F: Any, pred: Any, label: Any) -> Any:
        if F is nd and self._sparse_label and not self._from_logits:
            # One operator that never stores all the log-probabilities. MXNet could not load it from a graph.
            return F._internal._log_likelihood(pred, label, axis=self._axis)
        scores = pred if self._from_logits else F.log_softmax(pred, axis=self._axis)
        if self._sparse_label:
            return F.pick(scores, label, axis=self._axis, keepdims=True)
        return F.sum(scores * _reshape_like(F, label, scores), axis=self._axis, keepdims=True)


class SigmoidBinaryCrossEntropyLoss(Loss):
    """The cross-entropy of labels between 0 and 1, from logits or with `from_sigmoid` from probabilities.

    `pos_weight` scales the part that the positive labels add, and is broadcast.
    """

    def __init__(
        self, from_sigmoid: bool = False, weight: float | None = None, batch_axis: int = 0, **kwargs: Any
    ) -> None:
        super().__init__(weight, batch_axis, **kwargs)
        self._from_sigmoid = from_sigmoid

    def hybrid_forward(
        self, F: Any, pred: Any, label: Any, sample_weight: Any = None, pos_weight: Any = None
    ) -> Any:
        truth = _reshape_like(F, label, pred)
        positive, negative = _apply_weighting(F, truth, sample_weight=pos_weight), 1 - truth
        if self._from_sigmoid:
            loss = -(positive * F.log(pred + _TINY) + negative * F.log(1 - pred + _TINY))
        else:
            loss = _binary_cross_entropy(F, pred, positive, negative)
        return self._per_sample(F, loss, sample_weight)


SoftmaxCELoss, SigmoidBCELoss = SoftmaxCrossEntropyLoss, SigmoidBinaryCrossEntropyLoss


class BalancedSigmoidBCELoss(Loss):
    """Sigmoid cross-entropy in which each class counts by the other's share of the sample.

    For maps with few positives, such as edges (Xie and Tu, 2015). `pred` holds logits.
    """

    def __init__(self, weight: float | None = None, batch_axis: int = 0, **kwargs: Any) -> None:
        super().__init__(weight, batch_axis, **kwargs)

    def hybrid_forward(self, F: Any, pred: Any, label: Any, sample_weight: Any = None) -> Any:
        truth = _reshape_like(F, label, pred)
        share = F.mean(truth, axis=self._batch_axis, exclude=True, keepdims=True)
        positive, negative = F.broadcast_mul(truth, 1 - share), F.broadcast_mul(1 - truth, share)
        return self._per_sample(F, _binary_cross_entropy(F, pred, positive, negative), sample_weight)


class LogisticLoss(Loss):
    """`log(1 + exp(-pred * label))` for `"signed"` labels of -1 and 1; `"binary"` ones are 0 and 1."""

    def __init__(
        self, weight: float | None = None, batch_axis: int = 0, label_format: str = "signed", **kwargs: Any
    ) -> None:
        if label_format not in ("signed", "binary"):
            raise MXNetAssertionError(f"label_format must be 'signed' or 'binary', not {label_format!r}")
        super().__init__(weight, batch_axis, **kwargs)
        self._label_format = label_format

    def hybrid_forward(self, F: Any, pred: Any, label: Any, sample_weight: Any = None) -> Any:
        truth = _reshape_like(F, label if self._label_format == "binary" else label * 0.5 + 0.5, pred)
        return self._per_sample(F, _binary_cross_entropy(F, pred, truth, 1 - truth), sample_weight)


class HingeLoss(Loss):
    """`max(0, margin - pred * label)`, for labels of -1 and 1."""

    def __init__(
        self, margin: float = 1, weight: float | None = None, batch_axis: int = 0, **kwargs: Any
    ) -> None:
        super().__init__(weight, batch_axis, **kwargs)
        self._margin = margin

    def _cost(self, F: Any, shortfall: Any) -> Any:
        return F.relu(shortfall)

    def hybrid_forward(self, F: Any, pred: Any, label: Any, sample_weight: Any = None) -> Any:
        shortfall = self._margin - pred * _reshape_like(F, label, pred)
        return self._per_sample(F, self._cost(F, shortfall), sample_weight)


class SquaredHingeLoss(HingeLoss):
    """`max(0, margin - pred * label) ** 2`, for labels of -1 and 1."""

    def _cost(self, F: Any, shortfall: Any) -> Any:
        return F.square(F.relu(shortfall))


class KLDivLoss(Loss):
    """The sum of `label * (log(label) - pred)`. Without `from_logits`, `pred` gets a log-softmax first."""

    def __init__(
        self,
        from_logits: bool = True,
        axis: int = -1,
        weight: float | None = None,
        batch_axis: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(weight, batch_axis, **kwargs)
        self._from_logits, self._axis = from_logits, axis

    def hybrid_forward(self, F: Any, pred: Any, label: Any, sample_weight: Any = None) -> Any:
        scores = pred if self._from_logits else F.log_softmax(pred, axis=self._axis)
        terms = self._weigh(F, (F.log(label + _TINY) - scores) * label, sample_weight)
        return F.sum(terms, axis=self._batch_axis, exclude=True)


class CTCLoss(Loss):
    """Connectionist temporal classification, from logits whose last class is the blank.

    Labels shorter than the longest are padded with -1, unless `label_lengths` are given.
    """

    def __init__(
        self, layout: str = "NTC", label_layout: str = "NT", weight: float | None = None, **kwargs: Any
    ) -> None:
        if layout not in ("NTC", "TNC") or label_layout not in ("NT", "TN"):
            raise MXNetAssertionError(
                f"the layouts must be NTC or TNC and NT or TN, not {layout} and {label_layout}"
            )
        super().__init__(weight, label_layout.index("N"), **kwargs)
        self._layout, self._label_layout = layout, label_layout

    def hybrid_forward(
        self,
        F: Any,
        pred: Any,
        label: Any,
        pred_lengths: Any = None,
        label_lengths: Any = None,
        sample_weight: Any = None,
    ) -> Any:
        lengths = {"data_lengths": pred_lengths, "label_lengths": label_lengths}
        loss = F.CTCLoss(
            pred if self._layout == "TNC" else F.transpose(pred, axes=(1, 0, 2)),
            label if self._label_layout == "NT" else F.transpose(label),
            *(each for each in lengths.values() if each is not None),
            **{f"use_{name}": each is not None for name, each in lengths.items()},
            blank_label="last",
        )
        return _weighted(F, loss, self._weight, sample_weight)
