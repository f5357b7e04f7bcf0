"""The operators of `nd.contrib`."""

from jmx.ndarray.control_flow import cond as cond
from jmx.ndarray.control_flow import foreach as foreach
from jmx.ndarray.control_flow import while_loop as while_loop
from jmx.ndarray.functions import rand_zipfian as rand_zipfian
from jmx.ndarray.operators import functions as _functions

globals().update(_functions("contrib"))
