"""The built-in operators and their arguments, for tools that list them."""

from __future__ import annotations

import inspect
import typing
from typing import Any, Literal, NamedTuple

import numpy as np

from jmx.base import MXNetValueError
from jmx.ops import OPERATORS
from jmx.ops.attributes import Traced

_KINDS = {
    int: "int",
    float: "float",
    bool: "boolean",
    str: "string",
    tuple: "Shape(tuple)",
    np.dtype: "dtype",
}


class OperatorArguments(NamedTuple):
    narg: int
    names: list[str]
    types: list[str]


def get_all_registered_operators() -> list[str]:
    """The names and aliases of all built-in operators."""
    return sorted(OPERATORS)


def _kind(annotation: Any) -> str:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Literal:
        return "{" + ", ".join(sorted(map(repr, arguments))) + "}"
    if origin is typing.Annotated:
        return "int" if arguments[1] is Traced.INDEX else "float"
    if type(None) in arguments:
        return f"{_kind(arguments[0])} or None"
    return _KINDS.get(origin or annotation, "any")


def get_operator_arguments(op_name: str) -> OperatorArguments:
    """The names of an operator's inputs and attributes, and a description of each one's type."""
    if op_name not in OPERATORS:
        raise MXNetValueError(f"jmx has no operator {op_name!r}")
    op = OPERATORS[op_name]
    types = dict.fromkeys(op.array_names, "NDArray-or-Symbol")
    if op.variadic:
        types[op.variadic] = "NDArray-or-Symbol[]"
    for key, default in op.defaults.items():
        need = "required" if default is inspect.Parameter.empty else f"optional, default={default}"
        types[key] = f"{_kind(op.annotations[key])}, {need}"
    return OperatorArguments(len(types), list(types), list(types.values()))
