"""The operators of `sym.op`."""

from jmx.symbol.symbol import functions as _functions

globals().update(_functions(""))
