"""`Estimator.fit`, the one high-level training loop of Gluon, and its event handlers."""

from jmx.gluon.contrib.estimator import event_handler
from jmx.gluon.contrib.estimator.batch_processor import BatchProcessor
from jmx.gluon.contrib.estimator.estimator import Estimator
from jmx.gluon.contrib.estimator.event_handler import *  # noqa: F403
from jmx.gluon.contrib.estimator.history import History

__all__ = ["BatchProcessor", "Estimator", "History"]
__all__ += event_handler.__all__
