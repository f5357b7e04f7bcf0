"""The operators of `nd._internal`."""

from jmx.ndarray.operators import functions as _functions

globals().update(_functions("_internal"))
