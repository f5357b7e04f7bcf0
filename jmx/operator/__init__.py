"""Operators that users write, in Python on NDArrays or as JAX functions. See docs/symbols.md."""

from jmx.operator.catalogue import OperatorArguments, get_all_registered_operators, get_operator_arguments
from jmx.operator.definitions import CustomOp, CustomOpProp
from jmx.operator.legacy import NDArrayOp, NumpyOp, PythonOp
from jmx.operator.registration import from_jax, register

__all__ = [
    "CustomOp",
    "CustomOpProp",
    "NDArrayOp",
    "NumpyOp",
    "OperatorArguments",
    "PythonOp",
    "from_jax",
    "get_all_registered_operators",
    "get_operator_arguments",
    "register",
]
