"""Python's arithmetic and comparison operators on Symbols."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from jmx.base import numeric_types

Method = Callable[..., Any]


def binary(name: str, *, number: str = "", reflected: bool = False, hint: str = "scalar") -> Method:
    """A method for the operator `_<name>`, or with a number `_<number>_scalar`. `hint` ends such a node's name."""
    number = number or name

    def method(self: Any, other: Any) -> Any:
        if isinstance(other, Arithmetic):
            return self._apply(f"_{name}", (other, self) if reflected else (self, other), {})
        if isinstance(other, numeric_types):
            scalar = int(other) if isinstance(other, bool) else other
            return self._apply(f"_{number}_scalar", (self,), {"scalar": scalar}, f"_{number}{hint}")
        return NotImplemented

    return method


def _forms(name: str, hint: str = "scalar") -> tuple[Method, Method]:
    return binary(name), binary(name, number=f"r{name}", reflected=True, hint=hint)


class Arithmetic:
    """Unlike arrays, two Symbols do not broadcast: their shapes must be equal, which inference relies on."""

    __array_ufunc__ = None  # So that a NumPy scalar on the left gives way.

    __add__ = __radd__ = binary("plus")
    __mul__ = __rmul__ = binary("mul")
    __sub__, __rsub__ = _forms("minus")
    __truediv__, __rtruediv__ = __div__, __rdiv__ = _forms("div")
    __mod__, __rmod__ = _forms("mod")
    __pow__, __rpow__ = _forms("power", "_scalar")
    __eq__, __ne__ = binary("equal", hint="_scalar"), binary("not_equal", hint="_scalar")
    __gt__, __ge__ = binary("greater", hint="_scalar"), binary("greater_equal", hint="_scalar")
    __lt__, __le__ = binary("lesser", hint="_scalar"), binary("lesser_equal", hint="_scalar")
    __hash__ = object.__hash__

    def _apply(self, op_name: str, inputs: Any, attrs: dict[str, Any], hint: str = "") -> Any:
        raise NotImplementedError

    def __neg__(self) -> Any:
        return self * -1.0

    def __pos__(self) -> Any:
        return self

    def __abs__(self) -> Any:
        return self._apply("abs", (self,), {})
