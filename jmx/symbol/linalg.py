"""The operators of `sym.linalg`."""

from jmx.symbol.symbol import functions as _functions

globals().update(_functions("linalg"))
