"""Layers that MXNet keeps outside `gluon.nn`."""

from jmx.gluon.contrib.nn.basic_layers import *  # noqa: F403
