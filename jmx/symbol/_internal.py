"""The operators of `sym._internal`."""

from jmx.symbol.symbol import functions as _functions

globals().update(_functions("_internal"))
