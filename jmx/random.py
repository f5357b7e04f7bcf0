"""Seeding, and the samplers of `nd.random`."""

from jmx.engine.keys import seed as seed
from jmx.engine.keys import using as using
from jmx.ndarray import random as _samplers

globals().update({_name: getattr(_samplers, _name) for _name in _samplers.__all__})
