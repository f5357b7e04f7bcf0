"""The operators of `nd.image`."""

from jmx.ndarray.operators import functions as _functions

globals().update(_functions("image"))
