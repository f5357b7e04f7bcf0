"""Losses. Each gives one value per sample, which `weight` and a broadcast `sample_weight` scale."""

from jmx.gluon.loss.base import Loss as Loss
from jmx.gluon.loss.base import _apply_weighting as _apply_weighting
from jmx.gluon.loss.base import _reshape_like as _reshape_like
from jmx.gluon.loss.classification import *  # noqa: F403
from jmx.gluon.loss.regression import *  # noqa: F403
from jmx.gluon.loss.similarity import *  # noqa: F403
