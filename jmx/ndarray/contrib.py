"""The operators of `nd.contrib`."""

from jmx.ndarray.functions import rand_zipfian as rand_zipfian
from jmx.ndarray.operators import functions as _functions

globals().update(_functions("contrib"))
