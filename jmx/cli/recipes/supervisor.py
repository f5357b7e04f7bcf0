"""Takes a run from its last checkpoint to its end: seeds, signals, checkpoints and reports."""

from __future__ import annotations

import contextlib
import itertools
import math
import random
import signal
import time
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from jmx import engine, extras
from jmx.base import MXNetError
from jmx.cli.recipes.config import Config, Settings
from jmx.cli.recipes.data import Data, as_data
from jmx.cli.recipes.learners import GluonLearner, Values
from jmx.cli.recipes.options import ConfigError
from jmx.cli.recipes.runs import Position, Run
from jmx.cli.recipes.through_module import ModuleLearner
from jmx.contrib import amp
from jmx.engine import keys
from jmx.gluon.contrib.estimator.reporting import ProgressBar
from jmx.gluon.data import DataLoader


class Interrupted(Exception):
    """A signal ended the run, after a checkpoint."""

    def __init__(self, signal_number: int) -> None:
        self.signal_number = signal_number


def train(config: Config, run: Run) -> tuple[str, float]:
    """Train what remains of `run`. Gives the name of its measure, and that measure on the test data."""
    settings = config.settings
    _seed_everything(settings.seed)
    data = as_data(config.data.build())
    loader = _training_batches(settings, data)
    with amp.autocast(None if settings.precision == "float32" else settings.precision):
        learner = (ModuleLearner if settings.interface == "module" else GluonLearner)(
            config, data, len(loader)
        )
        with run.claimed():
            position = run.restore(learner.load)
            stage = (
                f"{position.epoch} of {settings.epochs} epochs done"
                if position.epoch or position.batch
                else "new"
            )
            devices = ", ".join(map(str, learner.contexts))
            print(
                f"{run.folder} ({stage}): {config.model.name}, {len(data.train)} samples, {devices}",
                flush=True,
            )
            if position.epoch < settings.epochs:
                _Supervisor(settings, run, loader, learner, position).train()
            value = learner.evaluate()
            result = {"task": settings.task, f"test {learner.measure}": value, "shape": learner.sample_shape}
            result |= {"classes": list(data.classes), "preprocessing": data.preprocessing}
            run.finish(position, learner.export, result)
    return learner.measure, value


def _training_batches(settings: Settings, data: Data) -> DataLoader:
    """All of one size, so that all steps are one program."""
    devices = len(settings.contexts())
    if not devices <= settings.batch_size <= len(data.train):
        raise ConfigError(
            f"batch_size must be from the number of devices ({devices}) to the number of "
            f"training samples ({len(data.train)}), not {settings.batch_size}"
        )
    return DataLoader(
        data.train, settings.batch_size, shuffle=True, last_batch="discard", num_workers=settings.workers
    )


def _seed_everything(*numbers: int) -> None:
    seed = zlib.crc32(repr(numbers).encode())
    for seeder in (keys.seed, np.random.seed, random.seed):
        seeder(seed)


class _Supervisor:
    """The training batches, as the learner sees them. It does its work between two of them."""

    def __init__(self, settings: Settings, run: Run, loader: Any, learner: Any, position: Position) -> None:
        self._settings, self._run, self._loader, self._learner = settings, run, loader, learner
        self._position, self._last_save = position, time.monotonic()
        self._signal: int | None = None
        self._tensorboard: Any = None

    def train(self) -> None:
        position, steps = self._position, len(self._loader)
        self._bar = ProgressBar(self._settings.epochs * steps, done=position.epoch * steps + position.batch)
        with contextlib.ExitStack() as stack:
            stack.callback(self._bar.close)
            for number in (signal.SIGTERM, signal.SIGINT):
                stack.callback(signal.signal, number, signal.signal(number, self._note_signal))
            if extras.installed("tensorboardX"):
                # A resumed run writes all its epochs again, and TensorBoard drops what it had from then on.
                writer = extras.require("tensorboardX", "tensorboard").SummaryWriter
                self._tensorboard = stack.enter_context(
                    writer(str(self._run.folder / "tensorboard"), purge_step=1)
                )
                self._write_events(first_epoch=0)
            # Steps that ran operator by operator would round differently after a resume.
            stack.enter_context(engine.compiling_steps())
            engine.waitall()
            self._learner.fit(self, self._settings.epochs - position.epoch, self._end_epoch)

    def _note_signal(self, number: int, frame: object) -> None:
        self._signal = number
        signal.signal(number, signal.SIG_DFL)  # A second one ends the process at once.

    def __iter__(self) -> Iterator[Any]:
        """Each batch's draws follow from its place alone, so replaying the loader finds a stopped run's place."""
        position, batches = self._position, None
        for metric, tally in zip(self._learner.train_metrics, position.tallies):
            metric.sum_metric, metric.num_inst = tally
        for number in itertools.count():
            _seed_everything(self._settings.seed, position.epoch, number)
            batches = batches or iter(self._loader)
            if (batch := next(batches, None)) is None:
                return
            if number == position.batch:
                self._between_steps()
                yield batch
                position.batch += 1
                self._bar.advance()

    def _between_steps(self) -> None:
        metrics, stop = self._learner.train_metrics, self._signal
        self._bar.watch(metrics)
        if stop or time.monotonic() - self._last_save > 60 * self._settings.checkpoint_minutes:
            self._position.tallies = [(float(each.sum_metric), int(each.num_inst)) for each in metrics]
            self._save()
        if stop:
            raise Interrupted(stop)

    def _end_epoch(self, values: Values) -> None:
        position = self._position
        if not math.isfinite(loss := values["training loss"]):
            raise MXNetError(
                f"the loss became {loss} in epoch {position.epoch + 1}; "
                "look for NaN in the data, or lower optimizer.learning_rate"
            )
        position.epoch, position.batch, position.tallies = position.epoch + 1, 0, []
        position.history.add_epoch(values)
        self._save()
        self._run.write_metrics(position.history)
        self._write_events(first_epoch=position.epoch - 1)
        self._bar.show(values)

    def _save(self) -> None:
        self._run.save(self._position, self._learner.save)
        self._last_save = time.monotonic()

    def _write_events(self, first_epoch: int) -> None:
        if self._tensorboard is not None:
            for name, values in self._position.history.items():
                for epoch, value in enumerate(values[first_epoch:], first_epoch + 1):
                    self._tensorboard.add_scalar(name.replace(" ", "/"), value, epoch)
            self._tensorboard.flush()
