"""The operators of `sym.contrib`."""

from jmx.symbol.symbol import functions as _functions

globals().update(_functions("contrib"))
