"""`sym.sparse`: every operator, since each takes sparse arrays."""

from jmx.symbol.symbol import functions as _functions

globals().update(_functions("") | _functions("sparse"))
