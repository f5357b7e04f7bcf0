"""Python's arithmetic and comparison operators on arrays."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from jmx.base import numeric_types
from jmx.engine.values import constant
from jmx.ndarray.conversion import from_jax, to_host
from jmx.ndarray.handle import Handle
from jmx.ndarray.invocation import invoke
from jmx.ops import OPERATORS

Method = Callable[..., Any]

_SQUARE = OPERATORS["square"]


def _binary(arrays: str, number: str, *, reflected: bool = False, in_place: bool = False) -> Method:
    with_array, with_number = OPERATORS[f"broadcast_{arrays}"], OPERATORS[f"_{number}_scalar"]

    def method(self: Handle, other: Any) -> Any:
        out = self if in_place else None
        if not isinstance(other, Handle):
            if isinstance(other, numeric_types):
                return invoke(with_number, (self,), {"scalar": other}, out)
            if isinstance(other, np.ndarray):
                other = Handle(constant(to_host(other, self._type.dtype), self._type.ctx))
            elif isinstance(other, jax.Array):
                other = from_jax(other, self._type.ctx)
            else:
                return NotImplemented
        return invoke(with_array, (other, self) if reflected else (self, other), {}, out)

    return method


def _forms(arrays: str, number: str, number_first: str) -> tuple[Method, Method, Method]:
    """The plain, reflected and in-place methods of one operator."""
    reflected = _binary(arrays, number_first, reflected=True)
    return _binary(arrays, number), reflected, _binary(arrays, number, in_place=True)


def _comparison(name: str) -> Method:
    compare = _binary(name, name)

    def method(self: Handle, other: Any) -> Any:
        result = compare(self, other)
        if result is not NotImplemented:
            result._cell.compared = result._cell.version
        return result

    return method


class Arithmetic(Handle):
    """Arrays broadcast against each other. A number or a NumPy array is first cast to the array's dtype."""

    __add__, __radd__, __iadd__ = _forms("add", "plus", "plus")
    __sub__, __rsub__, __isub__ = _forms("sub", "minus", "rminus")
    __mul__, __rmul__, __imul__ = _forms("mul", "mul", "mul")
    __truediv__, __rtruediv__, __itruediv__ = _forms("div", "div", "rdiv")
    __mod__, __rmod__, __imod__ = _forms("mod", "mod", "rmod")
    _power, __rpow__ = _forms("power", "power", "rpower")[:2]
    __div__, __rdiv__, __idiv__ = __truediv__, __rtruediv__, __itruediv__
    __eq__, __ne__ = _comparison("equal"), _comparison("not_equal")
    __gt__, __ge__ = _comparison("greater"), _comparison("greater_equal")
    __lt__, __le__ = _comparison("lesser"), _comparison("lesser_equal")
    __hash__ = Handle.__hash__

    def __pow__(self, other: Any) -> Any:
        if type(other) is int and other == 2 and self._type.is_float and self.stype == "default":
            return invoke(_SQUARE, (self,), {})  # A traced exponent takes thirty times as long.
        return self._power(other)

    def __neg__(self) -> Any:
        return self * -1

    def __pos__(self) -> Any:
        return self * 1

    def __abs__(self) -> Any:
        return invoke(OPERATORS["abs"], (self,), {})
