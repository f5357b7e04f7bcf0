"""Automatic mixed precision: products in 16 bits, and what needs range or accuracy in float32."""

from jmx.contrib.amp import amp
from jmx.contrib.amp.amp import *  # noqa: F403

__all__ = amp.__all__
