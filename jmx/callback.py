"""Callbacks for `Module.fit`. Their log lines are MXNet's, which people's scripts parse."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from jmx.checkpoint import Path, save_checkpoint

__all__ = [
    "LogValidationMetricsCallback",
    "ProgressBar",
    "Speedometer",
    "do_checkpoint",
    "log_train_metric",
    "module_checkpoint",
]


class BatchEndParam(NamedTuple):
    """What a batch callback receives. `locals` are the variables of the loop, such as `self` and `data_batch`."""

    epoch: int
    nbatch: int
    eval_metric: Any
    locals: Any


def every(period: int, save: Callable[..., None]) -> Callable[..., None]:
    """An `epoch_end_callback` that calls `save(epochs_done, symbol, arg_params, aux_params)` now and then."""
    period = max(1, int(period))

    def callback(iter_no: int, sym: Any = None, arg: Any = None, aux: Any = None) -> None:
        if (iter_no + 1) % period == 0:
            save(iter_no + 1, sym, arg, aux)

    return callback


def do_checkpoint(prefix: Path, period: int = 1) -> Callable[..., None]:
    """An `epoch_end_callback` that saves the symbol and the parameters every `period` epochs."""
    return every(period, lambda epoch, *model: save_checkpoint(prefix, epoch, *model))


def module_checkpoint(
    mod: Any, prefix: Path, period: int = 1, save_optimizer_states: bool = False
) -> Callable[..., None]:
    """An `epoch_end_callback` that calls `mod.save_checkpoint` every `period` epochs."""
    options = {"save_optimizer_states": True} if save_optimizer_states else {}
    return every(period, lambda epoch, *model: mod.save_checkpoint(prefix, epoch, **options))


def _values(param: BatchEndParam) -> list[tuple[str, float]]:
    return [] if param.eval_metric is None else param.eval_metric.get_name_value()


def log_train_metric(period: int, auto_reset: bool = False) -> Callable[[BatchEndParam], None]:
    """A `batch_end_callback` that logs the metric every `period` batches, and with `auto_reset` restarts it."""

    def callback(param: BatchEndParam) -> None:
        if param.nbatch % period or param.eval_metric is None:
            return
        for name, value in _values(param):
            logging.info("Iter[%d] Batch[%d] Train-%s=%f", param.epoch, param.nbatch, name, value)
        if auto_reset:
            param.eval_metric.reset_local()

    return callback


class Speedometer:
    """Logs the samples per second and the metric every `frequent` batches, and with `auto_reset` restarts it."""

    def __init__(self, batch_size: int, frequent: int = 50, auto_reset: bool = True) -> None:
        self.batch_size, self.frequent, self.auto_reset = batch_size, frequent, auto_reset
        self.init, self.tic, self.last_count = False, 0.0, 0
        self._first_count = 0

    def __call__(self, param: BatchEndParam) -> None:
        count, previous = param.nbatch, self.last_count
        self.last_count = count
        if not self.init or count <= previous:
            self.init, self.tic, self._first_count = True, time.time(), count
        elif count % self.frequent == 0:
            values = _values(param)  # Reading waits for the work, so it comes before the clock.
            now = time.time()
            samples = (count - self._first_count) * self.batch_size
            speed = samples / (now - self.tic) if now > self.tic else math.inf
            if param.eval_metric is None:
                where = f"Iter[{param.epoch}] Batch [{count}]"
            else:
                where = f"Epoch[{param.epoch}] Batch [{self._first_count if self.auto_reset else 0}-{count}]"
                if self.auto_reset:
                    param.eval_metric.reset_local()
            logging.info(
                "%s\tSpeed: %.2f samples/sec%s", where, speed, "".join(f"\t{k}={v:f}" for k, v in values)
            )
            self.tic, self._first_count = now, count


class ProgressBar:
    """Logs a bar of `length` characters, which is full at batch `total`."""

    def __init__(self, total: int, length: int = 80) -> None:
        self.total, self.bar_len = total, length

    def __call__(self, param: BatchEndParam) -> None:
        bar = "=" * round(self.bar_len * param.nbatch / self.total)
        logging.info("[%s] %d%%\r", bar.ljust(self.bar_len, "-"), math.ceil(100 * param.nbatch / self.total))


class LogValidationMetricsCallback:
    """An `eval_end_callback` that logs the metric."""

    def __call__(self, param: BatchEndParam) -> None:
        for name, value in _values(param):
            logging.info("Epoch[%d] Validation-%s=%f", param.epoch, name, value)
