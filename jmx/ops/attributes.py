"""The types of operator attributes, and how Python values and JSON strings become them."""

from __future__ import annotations

import ast
import enum
import functools
import operator
import types
import typing
from collections.abc import Callable
from typing import Annotated, Any, Literal

import jax
import numpy as np

from jmx.base import FLOAT_DTYPES, as_dtype, float32

Parser = Callable[[Any], Any]


class Traced(enum.Enum):
    """A number that is an input of the compiled program, so that a new value compiles nothing."""

    SCALAR = enum.auto()
    OPERAND = enum.auto()
    INDEX = enum.auto()

    def dtype(self, reference: np.dtype, size: int) -> np.dtype:
        """The number's dtype, given the dtype and size of the operator's first input."""
        if self is Traced.OPERAND:
            return reference
        if self is Traced.INDEX:
            return np.dtype("int64" if isinstance(size, int) and size >= 2**31 else "int32")
        return reference if reference == np.float64 else float32


#: A NumPy array, a JAX array or a tracer.
Array = Any
#: `numpy` or `jax.numpy`.
Namespace = Any
Shape = tuple[int, ...]
DType = np.dtype
#: Reaches the body as a 0-d float32, or float64 beside float64 data. Never branch on it.
Scalar = Annotated[Any, Traced.SCALAR]
#: Reaches the body as a 0-d value of the first input's dtype (with no input, the `dtype` attribute's).
Operand = Annotated[Any, Traced.OPERAND]
#: Reaches the body as a 0-d integer wide enough for the first input.
Index = Annotated[Any, Traced.INDEX]


@functools.cache
def number_converter(dtype: np.dtype) -> Parser:
    """Turns a Python number into one that `dtype` holds: integers truncate, then wrap."""
    if dtype in FLOAT_DTYPES:
        return float
    if dtype == np.bool_:
        return bool
    low, span = int(np.iinfo(dtype).min), 1 << 8 * dtype.itemsize
    return lambda number: (int(number) - low) % span + low


def _literal(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    try:
        return ast.literal_eval(value.strip().replace("L", ""))  # Python 2 wrote longs as 3L.
    except (ValueError, SyntaxError):
        return float(value)  # inf and nan are no literals.


def _integer(value: Any) -> int:
    value = _literal(value)
    if isinstance(value, float | np.floating) and value == int(value):
        return int(value)
    return dimension(value)


def dimension(size: Any) -> Any:
    """An integer, or one of JAX's symbolic dimensions, such as the batch size of an export."""
    return size if type(size) is int or jax.export.is_symbolic_dim(size) else operator.index(size)


def _number(value: Any) -> Any:
    value = _literal(value)
    return value if isinstance(value, int) else int(value) if isinstance(value, np.integer) else float(value)


def _boolean(value: Any) -> bool:
    text = str(value).lower()
    if text not in ("true", "false", "1", "0"):
        raise ValueError("expected True or False")
    return text in ("true", "1")


def _choice(options: tuple[Any, ...]) -> Parser:
    by_text = {str(option): option for option in options}

    def parse(value: Any) -> Any:
        if str(value) not in by_text:
            raise ValueError(f"expected one of {', '.join(by_text)}")
        return by_text[str(value)]

    return parse


def _tuple_of(parse_item: Parser) -> Parser:
    def parse(value: Any) -> tuple[Any, ...]:
        value = _literal(value)
        return tuple(map(parse_item, value)) if np.iterable(value) else (parse_item(value),)

    return parse


def _optional(parse: Parser) -> Parser:
    return lambda value: (
        None if value is None or (isinstance(value, str) and value == "None") else parse(value)
    )


_PARSERS: dict[Any, Parser] = {
    int: _integer,
    float: lambda value: float(_literal(value)),
    bool: _boolean,
    str: str,
    np.dtype: as_dtype,
    Any: lambda value: value,
}


def parser_for(annotation: Any) -> Parser:
    """The function that checks and converts an attribute declared with `annotation`."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Annotated:
        return _number if isinstance(arguments[1], Traced) else arguments[1]
    if origin is Literal:
        return _choice(arguments)
    if origin is tuple:
        return _tuple_of(parser_for(arguments[0]))
    if origin in (types.UnionType, typing.Union):
        (kind,) = (argument for argument in arguments if argument is not types.NoneType)
        return _optional(parser_for(kind))
    return _PARSERS[annotation]
