"""Layers."""

from jmx.gluon.block import *  # noqa: F403
from jmx.gluon.nn.activations import *  # noqa: F403
from jmx.gluon.nn.basic_layers import *  # noqa: F403
from jmx.gluon.nn.conv_layers import *  # noqa: F403
from jmx.gluon.nn.pooling import *  # noqa: F403
