"""The operators of `sym.image`."""

from jmx.symbol.symbol import functions as _functions

globals().update(_functions("image"))
