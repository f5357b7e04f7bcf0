"""The operators of `nd.contrib`."""

from jmx.ndarray.operators import functions as _functions

globals().update(_functions("contrib"))
