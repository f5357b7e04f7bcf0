"""The loop that trains and evaluates a Block, calling event handlers as it goes."""

from __future__ import annotations

import copy
import logging
import sys
import warnings
from collections.abc import Callable, Iterable, Sized
from typing import Any, NamedTuple

from jmx import engine, metric
from jmx.base import MXNetAssertionError, MXNetValueError
from jmx.context import Context, cpu, gpu, num_gpus
from jmx.gluon.contrib.estimator import event_handler as handlers
from jmx.gluon.contrib.estimator.batch_processor import BatchProcessor
from jmx.gluon.contrib.estimator.batches import as_batches, columns_of, hold_out, is_arrays
from jmx.gluon.contrib.estimator.events import EVENTS, EventHandler, list_of
from jmx.gluon.contrib.estimator.history import History
from jmx.gluon.contrib.estimator.metrics import label_with, metric_list, values_of
from jmx.gluon.data import Dataset
from jmx.gluon.loss import Loss, SoftmaxCrossEntropyLoss
from jmx.gluon.trainer import Trainer

_REPORTERS = (handlers.LoggingHandler, handlers.ProgressBarHandler)


class _Listeners(NamedTuple):
    train_begin: list[Any]
    epoch_begin: list[Any]
    batch_begin: list[Any]
    batch_end: list[Any]
    epoch_end: list[Any]
    train_end: list[Any]


class _HistoryHandler(handlers.EpochEnd):
    """Runs after validation, and before the user's handlers."""

    priority = -500

    def epoch_end(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        estimator.history.add_epoch(values_of(estimator.train_metrics) | estimator._validation)
        estimator._validation = {}


class Estimator:
    """Trains and evaluates `net` with `loss`.

    Args:
        train_metrics: By default the loss, and the accuracy if the loss is softmax cross-entropy.
        val_metrics: By default copies of `train_metrics`.
        initializer: For the parameters that are not yet initialised.
        trainer: By default plain SGD at a rate of 0.001.
        context: One or several. By default where the parameters are, or else an accelerator if there is one.
        val_net, val_loss: Stand in for `net` and `loss` in validation.
        batch_processor: Replaces the forward and backward pass over a batch.
    """

    def __init__(
        self,
        net: Any,
        loss: Loss,
        train_metrics: Any = None,
        val_metrics: Any = None,
        initializer: Any = None,
        trainer: Trainer | None = None,
        context: Context | list[Context] | None = None,
        val_net: Any = None,
        val_loss: Loss | None = None,
        batch_processor: BatchProcessor | None = None,
    ) -> None:
        self.net, self.val_net = net, net if val_net is None else val_net
        self.loss = _checked(loss, Loss, "loss")
        self.val_loss = loss if val_loss is None else _checked(val_loss, Loss, "val_loss")
        self.batch_processor = _checked(
            batch_processor or BatchProcessor(), BatchProcessor, "batch_processor"
        )
        self._train_metrics = metric_list(train_metrics, "train_metrics") or _default_metrics(loss)
        given = metric_list(val_metrics, "val_metrics") or self._train_metrics
        # One object cannot keep both tallies.
        self._val_metrics = [copy.deepcopy(each) if each in self._train_metrics else each for each in given]
        label_with("training", self._train_metrics)
        label_with("validation", self._val_metrics)
        self.context = _contexts(context, net)
        self._initialize(initializer)
        if trainer is None:
            warnings.warn("No trainer specified: using SGD at a learning rate of 0.001", stacklevel=2)
            trainer = Trainer(net.collect_params(), "sgd", {"learning_rate": 0.001})
        self.trainer = _checked(trainer, Trainer, "trainer")
        self.logger = logging.Logger("Estimator", logging.INFO)
        self.logger.addHandler(logging.StreamHandler(sys.stdout))
        self.max_epoch: int | None = None
        self.max_batch: int | None = None
        self.batch_axis = self.batches_per_epoch = 0
        self.history = History()
        self._validation: dict[str, float] = {}
        self._quiet = False

    @property
    def train_metrics(self) -> list[metric.EvalMetric]:
        return self._train_metrics

    @property
    def val_metrics(self) -> list[metric.EvalMetric]:
        return self._val_metrics

    def _initialize(self, initializer: Any) -> None:
        missing = [each for each in self.net.collect_params().values() if not _placement(each)]
        if initializer is not None and not missing:
            warnings.warn("Network already fully initialized, so initializer is not used", stacklevel=3)
        for parameter in missing:
            parameter.initialize(ctx=self.context, **{"default_init": initializer} if initializer else {})

    def fit(
        self,
        train_data: Any,
        val_data: Any = None,
        epochs: int | None = None,
        event_handlers: Any = None,
        batches: int | None = None,
        batch_axis: int = 0,
        *,
        batch_size: int | None = None,
        shuffle: bool = True,
        validation_split: float | None = None,
        sample_weight: Any = None,
        progress: bool = False,
    ) -> History:
        """Train for a number of `epochs`, or of `batches`.

        Args:
            train_data, val_data: A `DataLoader`, a `Dataset`, or arrays as ``(data, label[, weight])``.
            event_handlers: Each replaces the default handler of its class, if there is one.
            batch_size, shuffle: How arrays and data sets are batched; the default size is 32.
            validation_split: The fraction of the arrays, from their end, to validate on and not to train on.
            sample_weight: A factor for each row's loss, or True if each batch ends with its weights.
            progress: Show a progress bar in place of log lines.
        """
        length = epochs if batches is None else batches
        if (epochs is None) == (batches is None) or length is None or length < 1 or length % 1:
            raise MXNetValueError(f"fit needs one positive count; got epochs={epochs} and batches={batches}")
        if validation_split:
            if val_data is not None:
                raise MXNetValueError("give val_data or validation_split, not both")
            train_data, val_data = hold_out(columns_of(train_data, sample_weight), validation_split)
            sample_weight = None
        loader = as_batches(train_data, batch_size, shuffle, sample_weight)
        if val_data is not None:
            unbatched = isinstance(val_data, Dataset) or is_arrays(val_data)
            val_data = as_batches(val_data, batch_size if unbatched else None, shuffle=False)
        self.max_epoch, self.max_batch, self.batch_axis = epochs, batches, batch_axis
        self.batches_per_epoch = len(loader) if isinstance(loader, Sized) else 0
        self.history, self._validation = History(), {}

        given = list_of(EventHandler, event_handlers, "event_handlers")
        given += [handlers.ProgressBarHandler()] if progress else []
        listeners = self._categorize_handlers(self._prepare_default_handlers(val_data, given))
        listeners.epoch_end[:] = _by_priority([*listeners.epoch_end, _HistoryHandler()])
        self._quiet = any(isinstance(each, handlers.ProgressBarHandler) for each in given)
        try:
            for handler in listeners.train_begin:
                handler.train_begin(self)
            while not self._run_epoch(loader, self.batch_processor.fit_batch, batch_axis, listeners):
                pass
            for handler in listeners.train_end:
                handler.train_end(self)
        finally:
            self._quiet = False
        return self.history

    def evaluate(
        self, val_data: Any, batch_axis: int = 0, event_handlers: Any = None, *, batch_size: int | None = None
    ) -> dict[str, float]:
        """Measure `val_metrics` on data of any kind that `fit` takes, and give their values by name."""
        loader = as_batches(val_data, batch_size, shuffle=False)
        for each in self.val_metrics:
            each.reset()
        defaults: list[EventHandler] = [handlers.MetricHandler(self.val_metrics)]
        defaults += [] if self._quiet else [handlers.LoggingHandler(metrics=self.val_metrics)]
        listeners = self._categorize_handlers(self._with_defaults(event_handlers, defaults))
        self._run_epoch(loader, self.batch_processor.evaluate_batch, batch_axis, listeners)
        self._validation = values_of(self.val_metrics)
        return dict(self._validation)

    def _run_epoch(
        self, loader: Iterable[Any], process: Callable[..., Any], axis: int, to: _Listeners
    ) -> bool:
        """One pass over the data. Gives whether a handler wants the training to end."""
        for handler in to.epoch_begin:
            handler.epoch_begin(self)
        stop = None
        for batch in loader:
            stop = self._run_batch(batch, process, axis, to)
            # By now nothing holds the batch's activations, and the device works while the next one loads.
            engine.cut("the end of a batch")
            if stop:
                break
        if stop is None:
            raise MXNetValueError("the data gave no batch")
        return any([handler.epoch_end(self) for handler in to.epoch_end])  # noqa: C419  (all must hear)

    def _run_batch(self, batch: Any, process: Callable[..., Any], axis: int, to: _Listeners) -> bool:
        for handler in to.batch_begin:
            handler.batch_begin(self, batch=batch)
        _, label, pred, loss = process(self, batch, axis)
        wishes = [
            each.batch_end(self, batch=batch, pred=pred, label=label, loss=loss) for each in to.batch_end
        ]
        return any(wishes)

    def _prepare_default_handlers(self, val_data: Any, event_handlers: Any) -> list[EventHandler]:
        defaults: list[EventHandler] = [
            handlers.GradientUpdateHandler(),
            handlers.MetricHandler(self.train_metrics),
        ]
        defaults += [] if val_data is None else [handlers.ValidationHandler(val_data, self.evaluate)]
        defaults += [handlers.StoppingHandler(), handlers.LoggingHandler(metrics=self.train_metrics)]
        return self._with_defaults(event_handlers, defaults)

    def _with_defaults(self, event_handlers: Any, defaults: list[EventHandler]) -> list[EventHandler]:
        """The user's handlers and those of `defaults` that they do not replace, in calling order."""
        given = list_of(EventHandler, event_handlers, "event_handlers")
        for default in defaults:
            kind = _REPORTERS if isinstance(default, _REPORTERS) else type(default)
            # A user's subclass may forget the limit that `fit` was given.
            if kind is handlers.StoppingHandler or not any(isinstance(each, kind) for each in given):
                given.append(default)
        self._check_metrics_are_updated(given)
        return _by_priority(given)

    def _check_metrics_are_updated(self, given: list[EventHandler]) -> None:
        updated = [*self.train_metrics, *self.val_metrics]
        updated += [one for each in given if isinstance(each, handlers.MetricHandler) for one in each.metrics]
        for each in given:
            read = (
                each.metrics if isinstance(each, handlers.LoggingHandler) else [getattr(each, "monitor", 0)]
            )
            for one in read:
                if isinstance(one, metric.EvalMetric) and one not in updated:
                    raise MXNetValueError(
                        f"{type(each).__name__} reads {one.name!r}, which nothing updates; "
                        "take it from estimator.train_metrics or estimator.val_metrics"
                    )

    def _categorize_handlers(self, event_handlers: list[EventHandler]) -> _Listeners:
        return _Listeners(*([each for each in event_handlers if isinstance(each, event)] for event in EVENTS))


def _by_priority(given: list[Any]) -> list[Any]:
    return sorted(given, key=lambda handler: handler.priority)


def _checked(given: Any, kind: type, argument: str) -> Any:
    if not isinstance(given, kind):
        raise MXNetValueError(f"{argument} must be a {kind.__name__}, not {given!r}")
    return given


def _default_metrics(loss: Loss) -> list[metric.EvalMetric]:
    mean_loss = metric.Loss(loss.name.rstrip("0123456789"))
    return [metric.Accuracy(), mean_loss] if isinstance(loss, SoftmaxCrossEntropyLoss) else [mean_loss]


def _placement(parameter: Any) -> list[Context]:
    """Where a parameter is, or will be once its shape is known; nowhere if it is not initialised."""
    try:
        return parameter.list_ctx()
    except RuntimeError:
        return []


def _contexts(given: Any, net: Any) -> list[Context]:
    contexts = list_of(Context, given, "context")
    for ctx in contexts:
        if ctx.device_type in ("gpu", "tpu") and ctx.device_id >= num_gpus():
            raise MXNetAssertionError(f"there is no {ctx}: this host has {num_gpus()} accelerators")
    placed = next(filter(None, map(_placement, net.collect_params().values())), None)
    return contexts or placed or [gpu() if num_gpus() else cpu()]
