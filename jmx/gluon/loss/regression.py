"""Losses for predicting numbers."""

from __future__ import annotations

import math
from typing import Any

from jmx.gluon.loss.base import Loss, _reshape_like

__all__ = ["HuberLoss", "L1Loss", "L2Loss", "PoissonNLLLoss"]


class L2Loss(Loss):
    """Half the mean squared error."""

    def __init__(self, weight: float | None = 1.0, batch_axis: int = 0, **kwargs: Any) -> None:
        super().__init__(weight, batch_axis, **kwargs)

    def hybrid_forward(self, F: Any, pred: Any, label: Any, sample_weight: Any = None) -> Any:
        return self._per_sample(F, F.square(pred - _reshape_like(F, label, pred)) * 0.5, sample_weight)


class L1Loss(Loss):
    """The mean absolute error."""

    def __init__(self, weight: float | None = None, batch_axis: int = 0, **kwargs: Any) -> None:
        super().__init__(weight, batch_axis, **kwargs)

    def hybrid_forward(self, F: Any, pred: Any, label: Any, sample_weight: Any = None) -> Any:
        return self._per_sample(F, F.abs(pred - _reshape_like(F, label, pred)), sample_weight)


class HuberLoss(Loss):
    """`error**2 / (2 * rho)` up to an error of `rho`, and `|error| - rho / 2` beyond."""

    def __init__(
        self, rho: float = 1, weight: float | None = None, batch_axis: int = 0, **kwargs: Any
    ) -> None:
        super().__init__(weight, batch_axis, **kwargs)
        self._rho = rho

    def hybrid_forward(self, F: Any, pred: Any, label: Any, sample_weight: Any = None) -> Any:
        error = pred - _reshape_like(F, label, pred)
        return self._per_sample(F, F.smooth_l1(error, scalar=self._rho**-0.5), sample_weight)


class PoissonNLLLoss(Loss):
    """The negative log-likelihood of counts, as one mean over the whole batch.

    `pred` is the rate, or with `from_logits` its logarithm. `compute_full` adds Stirling's `log(target!)`.
    """

    def __init__(
        self,
        weight: float | None = None,
        from_logits: bool = True,
        batch_axis: int = 0,
        compute_full: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(weight, batch_axis, **kwargs)
        self._from_logits, self._compute_full = from_logits, compute_full

    def hybrid_forward(
        self, F: Any, pred: Any, target: Any, sample_weight: Any = None, epsilon: float = 1e-8
    ) -> Any:
        counts = _reshape_like(F, target, pred)
        rate, log_rate = (F.exp(pred), pred) if self._from_logits else (pred, F.log(pred + epsilon))
        loss = rate - counts * log_rate
        if self._compute_full:
            n = F.maximum(counts, 1)
            loss = loss + ((n + 0.5) * F.log(n) - n + math.log(2 * math.pi) / 2) * (counts > 1)
        return F.mean(self._weigh(F, loss, sample_weight))
