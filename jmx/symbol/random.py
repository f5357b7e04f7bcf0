"""`sym.random`: the samplers of `nd.random`, for graphs."""

from jmx.ndarray.sampling import Samplers as _Samplers
from jmx.symbol.symbol import lookup as _lookup

globals().update(_Samplers(_lookup).public())
