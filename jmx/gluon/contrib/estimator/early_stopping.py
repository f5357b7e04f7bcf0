"""Stopping when a metric no longer improves."""

from __future__ import annotations

from typing import Any

from jmx.gluon.contrib.estimator.events import EpochEnd, TrainBegin, TrainEnd
from jmx.gluon.contrib.estimator.metrics import BestValue
from jmx.metric import EvalMetric


class EarlyStoppingHandler(TrainBegin, EpochEnd, TrainEnd):
    """Ends the training once `monitor` has not improved for `patience` epochs.

    Args:
        monitor: One of the estimator's `train_metrics` or `val_metrics`.
        min_delta: A change of this size or less is no improvement.
        mode: Whether the best value is the ``"min"`` or the ``"max"``; ``"auto"`` goes by the metric's name.
        baseline: The value to beat at first.
        restore_best_weights: Put the best epoch's parameters back at the end, however the training ends.
    """

    def __init__(
        self,
        monitor: EvalMetric,
        min_delta: float = 0,
        patience: int = 0,
        mode: str = "auto",
        baseline: float | None = None,
        restore_best_weights: bool = False,
    ) -> None:
        self._best = BestValue(monitor, mode, min_delta)
        self.monitor, self.patience, self.baseline = monitor, patience, baseline
        self.restore_best_weights = restore_best_weights
        self._restart()

    @property
    def best(self) -> float:
        return self._best.value

    def _restart(self) -> None:
        self._best.restart(self.baseline)
        self._best_weights: list[tuple[Any, Any]] = []
        self.wait = self.stopped_epoch = self.current_epoch = 0
        self.stop_training = False

    def train_begin(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        self._restart()

    def epoch_end(self, estimator: Any, *args: Any, **kwargs: Any) -> bool:
        improved = self._best.look()
        if improved:
            self.wait = 0
            if self.restore_best_weights:
                parameters = estimator.net.collect_params().values()
                self._best_weights = [(each, each.list_data()[0].copy()) for each in parameters]
        elif improved is not None:
            self.wait += 1
            if self.wait >= self.patience:
                self.stopped_epoch, self.stop_training = self.current_epoch, True
        self.current_epoch += 1
        return self.stop_training

    def train_end(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        if self.stop_training:
            estimator.logger.info(
                "[Epoch %d] Stopped early: %s stayed at %.4f",
                self.stopped_epoch,
                self.monitor.name,
                self.best,
            )
        for parameter, weights in self._best_weights:
            parameter.set_data(weights)
        self._best_weights = []
