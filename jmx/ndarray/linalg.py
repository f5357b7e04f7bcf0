"""The operators of `nd.linalg`."""

from jmx.ndarray.operators import functions as _functions

globals().update(_functions("linalg"))
