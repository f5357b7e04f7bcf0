"""Seeding, and the samplers of `nd.random`."""

from jmx.engine.keys import seed as seed
from jmx.engine.keys import using as using
