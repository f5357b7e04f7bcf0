"""Every event handler, under the module name that MXNet gave them."""

from jmx.gluon.contrib.estimator.checkpoints import CheckpointHandler
from jmx.gluon.contrib.estimator.early_stopping import EarlyStoppingHandler
from jmx.gluon.contrib.estimator.events import (
    BatchBegin,
    BatchEnd,
    EpochBegin,
    EpochEnd,
    EventHandler,
    TrainBegin,
    TrainEnd,
)
from jmx.gluon.contrib.estimator.reporting import LoggingHandler, ProgressBarHandler
from jmx.gluon.contrib.estimator.stepping import (
    GradientUpdateHandler,
    MetricHandler,
    StoppingHandler,
    ValidationHandler,
)

__all__ = [
    "BatchBegin",
    "BatchEnd",
    "CheckpointHandler",
    "EarlyStoppingHandler",
    "EpochBegin",
    "EpochEnd",
    "EventHandler",
    "GradientUpdateHandler",
    "LoggingHandler",
    "MetricHandler",
    "ProgressBarHandler",
    "StoppingHandler",
    "TrainBegin",
    "TrainEnd",
    "ValidationHandler",
]
