"""The operators of `sym.contrib`."""

from jmx.symbol.control_flow import cond as cond
from jmx.symbol.control_flow import foreach as foreach
from jmx.symbol.control_flow import while_loop as while_loop
from jmx.symbol.creation import composites as _composites
from jmx.symbol.symbol import functions as _functions

globals().update(_functions("contrib"))
rand_zipfian = _composites.rand_zipfian
