"""Showing how the training goes: as log lines, or as a progress bar."""

from __future__ import annotations

import math
import sys
import time
import warnings
from typing import Any

from jmx.base import MXNetValueError
from jmx.gluon.contrib.estimator.events import (
    BatchBegin,
    BatchEnd,
    EpochBegin,
    EpochEnd,
    TrainBegin,
    TrainEnd,
)
from jmx.gluon.contrib.estimator.metrics import as_text, metric_list, values_of

_SECONDS_BETWEEN_READS = 2


class LoggingHandler(TrainBegin, TrainEnd, EpochBegin, EpochEnd, BatchBegin, BatchEnd):
    """Writes `metrics` to ``estimator.logger`` after each epoch, and every `log_interval` batches if given."""

    def __init__(
        self, log_interval: int | str = "epoch", metrics: Any = None, priority: float = math.inf
    ) -> None:
        if log_interval != "epoch" and not (isinstance(log_interval, int) and log_interval > 0):
            raise MXNetValueError(f"log_interval must be 'epoch' or a positive integer, not {log_interval!r}")
        self.log_interval, self.metrics, self.priority = (
            log_interval,
            metric_list(metrics, "metrics"),
            priority,
        )
        self.batch_index = self.current_epoch = self.processed_samples = 0
        self.train_start = self.epoch_start = self._interval_start = time.time()

    def train_begin(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        self.current_epoch = self.processed_samples = 0
        self.train_start = time.time()
        length = f"{estimator.max_epoch} epochs" if estimator.max_epoch else f"{estimator.max_batch} batches"
        estimator.logger.info("Training with %s for %s", type(estimator.trainer.optimizer).__name__, length)

    def epoch_begin(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        self.epoch_start = self._interval_start = time.time()

    def batch_end(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        if isinstance(self.log_interval, int):
            self.processed_samples += sum(loss.shape[0] for loss in kwargs["loss"])
            if self.batch_index % self.log_interval == 0:
                values, now = as_text(values_of(self.metrics)), time.time()
                estimator.logger.info(
                    f"[Epoch {self.current_epoch}][Batch {self.batch_index}][Samples {self.processed_samples}] "
                    f"time/interval: {now - self._interval_start:.3f}s {values}"
                )
                self._interval_start = now
        self.batch_index += 1

    def epoch_end(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        values = as_text(values_of(self.metrics))
        seconds = time.time() - self.epoch_start
        estimator.logger.info(f"[Epoch {self.current_epoch}] Finished in {seconds:.3f}s, {values}")
        self.current_epoch += 1
        self.batch_index = 0

    def train_end(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        estimator.logger.info(
            "Trained for %d epochs in %.1fs", self.current_epoch, time.time() - self.train_start
        )


class ProgressBar:
    """Counts batches: a widget in a notebook, one line in a terminal, and few lines in a log."""

    def __init__(self, total: int | None, done: int = 0, hidden: bool = False) -> None:
        with warnings.catch_warnings(action="ignore"):  # tqdm warns in a notebook that has no widgets.
            from tqdm.auto import tqdm

        interval = 0.1 if sys.stderr.isatty() or "ipykernel" in sys.modules else 30
        self._bar = tqdm(
            total=total,
            initial=done,
            disable=hidden,
            unit="batch",
            dynamic_ncols=True,
            mininterval=interval,
            maxinterval=60,
        )
        self.advance, self.close = self._bar.update, self._bar.close
        self._values: dict[str, float] = {}
        self._last_shown, self._patience = time.monotonic(), max(interval, _SECONDS_BETWEEN_READS)

    def show(self, values: dict[str, float]) -> None:
        self._values.update((name, value) for name, value in values.items() if not math.isnan(value))
        self._bar.set_postfix_str(as_text(self._values).replace("training ", ""), refresh=False)
        self._last_shown = time.monotonic()

    def watch(self, metrics: list[Any]) -> None:
        """Read and show `metrics` if it is time. Call it between steps, where a read splits no program."""
        if time.monotonic() - self._last_shown > self._patience:
            self.show(values_of(metrics))


class ProgressBarHandler(TrainBegin, BatchBegin, BatchEnd, EpochEnd, TrainEnd):
    """One bar for the whole of `fit`, with the latest metrics. It reads them at most every few seconds."""

    priority = math.inf

    def train_begin(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        self._bar = ProgressBar(
            estimator.max_batch or estimator.max_epoch * estimator.batches_per_epoch or None
        )

    def batch_begin(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        self._bar.watch(estimator.train_metrics)

    def batch_end(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        self._bar.advance()

    def epoch_end(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        self._bar.show(estimator.history.latest)

    def train_end(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        self._bar.close()
