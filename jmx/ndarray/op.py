"""The top-level operators alone, without the hand-written functions of `nd`."""

from jmx.ndarray.operators import functions as _functions

globals().update(_functions(""))
