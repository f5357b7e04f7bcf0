"""The six moments of a training loop. A handler subclasses those that it wants to hear of."""

from __future__ import annotations

from typing import Any

from jmx.base import MXNetValueError


class EventHandler:
    """Handlers are called in rising order of `priority`, and in the order given where that is equal."""

    priority: float = 0


class TrainBegin(EventHandler):
    def train_begin(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        """Called once, before the first epoch."""


class EpochBegin(EventHandler):
    def epoch_begin(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        """Called before each pass over the data."""


class BatchBegin(EventHandler):
    def batch_begin(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        """Called with ``batch=`` before the forward pass."""


class BatchEnd(EventHandler):
    def batch_end(self, estimator: Any, *args: Any, **kwargs: Any) -> bool | None:
        """Called with ``batch=``, and with ``pred=``, ``label=`` and ``loss=`` as lists by device.

        A true result ends the epoch.
        """


class EpochEnd(EventHandler):
    def epoch_end(self, estimator: Any, *args: Any, **kwargs: Any) -> bool | None:
        """Called after each pass over the data. A true result ends the training."""


class TrainEnd(EventHandler):
    def train_end(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        """Called once, after the last epoch."""


EVENTS = (TrainBegin, EpochBegin, BatchBegin, BatchEnd, EpochEnd, TrainEnd)


def list_of(kind: type, given: Any, argument: str) -> list[Any]:
    """`given`, which is None, one object of `kind` or several, as a new list."""
    items = [] if given is None else list(given) if isinstance(given, list | tuple) else [given]
    for item in items:
        if not isinstance(item, kind):
            raise MXNetValueError(f"{argument} takes one {kind.__name__} or a list of them, not {item!r}")
    return items


def is_due(count: int, period: int | None) -> bool:
    """Whether something that happens every `period` times, or never, happens after `count` times."""
    return bool(period and count % period == 0)
