"""Samplers that MXNet keeps outside Gluon's core."""

from jmx.gluon.contrib.data.sampler import IntervalSampler

__all__ = ["IntervalSampler"]
