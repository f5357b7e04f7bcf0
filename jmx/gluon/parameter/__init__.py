"""Parameters, and dicts of them."""

from jmx.gluon.parameter import pytrees as _pytrees  # noqa: F401  (registers the classes with JAX)
from jmx.gluon.parameter.dictionary import ParameterDict
from jmx.gluon.parameter.parameter import Constant, DeferredInitializationError, Parameter
from jmx.ndarray import NDArray
from jmx.symbol import Symbol

tensor_types = (Symbol, NDArray)

__all__ = ["Constant", "DeferredInitializationError", "Parameter", "ParameterDict", "tensor_types"]
