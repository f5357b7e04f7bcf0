"""Builds what a config describes, and trains it through Gluon's `Estimator`."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from jmx import gluon, initializer, metric
from jmx.cli.recipes import hosts
from jmx.cli.recipes.config import Config
from jmx.cli.recipes.data import Data
from jmx.cli.recipes.options import ConfigError
from jmx.context import mesh
from jmx.gluon.contrib.estimator import EpochEnd, Estimator
from jmx.gluon.data import DataLoader
from jmx.gluon.sharded import load_sharded, save_sharded

Values = dict[str, float]


class _FromLoss(metric.Loss):
    """A function of the mean loss."""

    def __init__(self, name: str, function: Callable[[float], float]) -> None:
        super().__init__(name)
        self._function = function

    def get(self) -> tuple[str, float]:
        return self.name, float(self._function(super().get()[1]))


#: For each task its loss, and the measure that a run ends with.
_TASKS: dict[str, Callable[[], tuple[Any, Any]]] = {
    "classification": lambda: (gluon.loss.SoftmaxCrossEntropyLoss(), metric.Accuracy(axis=-1)),
    "language_model": lambda: (gluon.loss.SoftmaxCrossEntropyLoss(), _FromLoss("perplexity", np.exp)),
    "regression": lambda: (gluon.loss.L2Loss(weight=2), _FromLoss("rmse", math.sqrt)),
}


def _output_count(config: Config, data: Data) -> int:
    if data.classes:
        return len(data.classes)
    if config.settings.task == "regression":
        return int(np.prod(np.shape(data.train[0][1])))
    batches = (batch for part in (data.train, data.test) for batch in DataLoader(part, 1024))
    labels = np.unique(np.concatenate([batch[1].asnumpy().ravel() for batch in batches]))
    if labels[0] < 0 or (labels % 1).any():
        raise ConfigError(
            'labels must be integers from 0 up; to predict other numbers set task = "regression"'
        )
    return int(labels[-1]) + 1


class _AfterEpoch(EpochEnd):
    def __init__(self, callback: Callable[[Values], None]) -> None:
        self._callback = callback

    def epoch_end(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        self._callback(estimator.history.latest)


class GluonLearner:
    """The model, optimizer and metrics of one run."""

    def __init__(self, config: Config, data: Data, steps_per_epoch: int) -> None:
        settings = config.settings
        self._config, self._steps_per_epoch, self.contexts = config, steps_per_epoch, settings.contexts()
        self._test_batches = DataLoader(data.test, settings.batch_size, num_workers=settings.workers)
        example, label = next(iter(DataLoader(data.test, 1)))[:2]
        self.sample_shape, self.label_shape = example.shape[1:], label.shape[1:]
        self._handlers: list[Any] = []
        classes = _output_count(config, data) if config.model.takes("classes") else None
        self.net = config.model.build(classes=classes, shape=self.sample_shape)
        if not isinstance(self.net, gluon.Block):
            raise ConfigError(f"model.name must give a Block, not a {type(self.net).__name__}")
        self._is_graph = settings.hybridize and isinstance(self.net, gluon.HybridBlock)
        self.net.hybridize(self._is_graph)
        loss, measure = _TASKS[settings.task]()
        self.measure = measure.name
        trainer = gluon.Trainer(self.net.collect_params(), self._new_optimizer())
        self._estimator = Estimator(
            self.net,
            loss,
            train_metrics=[metric.Loss("loss"), measure],
            initializer=initializer.create(settings.initializer),
            trainer=trainer,
            context=self.contexts,
        )
        self._estimator.logger.disabled = True
        self.train_metrics = self._estimator.train_metrics
        for parameter in self.net.collect_params().values():
            if parameter.list_ctx() != self.contexts:  # The user's model came initialised.
                parameter.reset_ctx(self.contexts)
        self.batch_contexts = self._estimator.context = (
            self.contexts if settings.mesh == "off" else [mesh(split="data")]
        )
        for each in self._estimator.val_metrics:
            each.name = each.name.replace("validation", "test")
        # Settles the shapes of the parameters, so that the first step is like every other.
        self.net(example.as_in_context(self.contexts[0]))

    def _new_optimizer(self) -> Any:
        optimizer = self._config.optimizer.build()
        optimizer.lr_scheduler = self._config.schedule.build(
            learning_rate=optimizer.learning_rate,
            epochs=self._config.settings.epochs,
            steps_per_epoch=self._steps_per_epoch,
        )
        return optimizer

    def fit(self, batches: Iterable[Any], epochs: int, after_epoch: Callable[[Values], None]) -> None:
        self._estimator.fit(batches, self._test_batches, epochs, [*self._handlers, _AfterEpoch(after_epoch)])

    def evaluate(self) -> float:
        return self._estimator.evaluate(self._test_batches)[f"test {self.measure}"]

    def _save_weights(self, folder: Path) -> None:
        self.net.save_parameters(str(folder / "model.params"))

    def _load_weights(self, folder: Path) -> None:
        self.net.load_parameters(str(folder / "model.params"), ctx=self.contexts)

    def save(self, folder: Path) -> None:
        if self._config.settings.mesh == "sharded":
            save_sharded(folder / "sharded", self.net, self._estimator.trainer)
        elif hosts.is_first():
            self._save_weights(folder)
            self._estimator.trainer.save_states(str(folder / "optimizer.states"))

    def load(self, folder: Path) -> None:
        if (folder / "sharded").exists():
            load_sharded(folder / "sharded", self.net, self._estimator.trainer)
        else:
            self._load_weights(folder)
            self._estimator.trainer.load_states(str(folder / "optimizer.states"))
        # The run may have been given more epochs than the stored schedule spans.
        self._estimator.trainer.optimizer.lr_scheduler = self._new_optimizer().lr_scheduler

    def export(self, prefix: Path) -> None:
        if self._is_graph:
            self.net.export(str(prefix))
