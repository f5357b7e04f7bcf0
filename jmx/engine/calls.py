"""Calls: an operator with its static attributes, before any types are known."""

from __future__ import annotations

import inspect
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from jmx.base import MXNetError, MXNetTypeError, as_mxnet_error
from jmx.engine.cache import BoundedCache
from jmx.engine.state import state
from jmx.ops.attributes import Array, Namespace
from jmx.ops.registry import Attrs, Environment, Operator, Require
from jmx.ops.rng import Rng

Results = tuple[Sequence[Array], dict[int, Array]]

_ON_NUMPY = Environment(np)


class Call:
    """A pure function of arrays and traced numbers, of any shapes."""

    name = ""
    on_numpy = False
    #: Whether it is plain array code, with no loop or draw, that JAX may trace with its inner jits off.
    is_plain = False
    #: Whether backward must reuse the forward's work.
    costly = False
    #: Whether it may call `require`.
    checks_values = True
    #: The elements of the output, where the attributes fix them.
    stated_size = 0
    #: How many inputs the engine adds to the user's.
    extras = 0

    def __init__(self, origin: Any = None) -> None:
        #: What it was made from: an operator, or else a call. See `jmx.engine.retiring`.
        self.origin = origin or self
        #: Calls made from this one, such as its pullbacks.
        self.derived: dict[Any, Call] = {}

    def scalar_dtypes(self, types: Sequence[Any]) -> list[np.dtype]:
        return []

    def evaluate(
        self, arrays: Sequence[Array], scalars: Sequence[Any], xp: Namespace, rng: type[Rng], require: Require
    ) -> Results:
        """The outputs, and new values for inputs by position."""
        raise NotImplementedError

    def error(self, cause: Exception, types: Sequence[Any]) -> MXNetError:
        """`cause`, restated for the user with the operator's name and the inputs' types."""
        text = str(cause).strip() or type(cause).__name__
        if not isinstance(cause, MXNetError):
            text = text.splitlines()[0]
        elif text.startswith("node "):  # A graph has named the node at fault, and that node's inputs.
            return cause
        inputs = ", ".join(f"{each.dtype} {each.shape}" for each in types)
        return as_mxnet_error(cause, f"{self.name}: {text}" + (f" (inputs: {inputs})" if inputs else ""))


class OperatorCall(Call):
    """A registered operator. Its inputs are the user's, then the plan and the key's words if it has them."""

    def __init__(self, op: Operator, attrs: Attrs, train: bool, takes_numbers: bool) -> None:
        super().__init__(op)
        self.op, self.given, self.train, self.takes_numbers = op, attrs, train, takes_numbers
        self.attrs = op.parse(attrs, skip=op.traced if takes_numbers else ())
        self.name, self.on_numpy, self.costly = op.name, op.on_numpy, op.costly
        self.extras = op.draws + (op.plan is not None)
        self.checks_values = "require" in op.needs
        self.asks_for_sparse = asks_for_sparse(self.attrs)
        shape = self.attrs.get("shape") or (op.draws and self.attrs.get("size"))
        # A gamma draw's `shape` is a traced number.
        if shape and "shape" not in op.traced and all(type(n) is int for n in shape):
            self.stated_size = abs(math.prod(shape))

    def scalar_dtypes(self, types: Sequence[Any]) -> list[np.dtype]:
        arrays = types[: len(types) - self.extras]
        return self.op.scalar_dtypes(arrays, self.attrs) if self.takes_numbers else []

    def evaluate(
        self, arrays: Sequence[Array], scalars: Sequence[Any], xp: Namespace, rng: type[Rng], require: Require
    ) -> Results:
        op, attrs = self.op, self.attrs
        if scalars:
            attrs = {**attrs}
            attrs.update(zip(op.traced, scalars))
        if xp is np and op.needs == ("xp",):
            return op.apply(arrays, attrs, _ON_NUMPY)
        source, plan = None, None
        if op.draws:
            arrays, source = arrays[:-1], rng(arrays[-1])
        if op.plan is not None:
            arrays, plan = arrays[:-1], arrays[-1]
        return op.apply(arrays, attrs, Environment(xp, source, self.train, require, plan))

    def error(self, cause: Exception, types: Sequence[Any]) -> MXNetError:
        return super().error(cause, types[: len(types) - self.extras])


def asks_for_sparse(attrs: Attrs) -> bool:
    """Whether parsed attributes want a sparse result or gradient, even from dense inputs."""
    return bool(attrs.get("sparse_grad")) or attrs.get("stype", "default") != "default"


_calls = BoundedCache(8192)


def bind(op: Operator, attrs: Attrs) -> tuple[OperatorCall, Sequence[Any]]:
    """Split `attrs` into the call that the static ones make, and the traced numbers.

    If none of those is given, their defaults are constants, and XLA can drop a product by 1.
    """
    train = op.reads_mode and state.training
    if not (attrs or train):
        return _calls[op] or _calls.keep(op, OperatorCall(op, {}, False, False)), ()
    scalars = []
    if op.traced and not op.traced.keys().isdisjoint(attrs):
        attrs = {**attrs}
        for name in op.traced:
            given = attrs.pop(name, None)
            scalars.append(_default(op, name) if given is None else given)
    key = (op, train, not scalars, *attrs.items()) if attrs else (op, train, not scalars)
    try:
        call = _calls[key]
    except TypeError:
        key = (op, train, not scalars, *((name, _hashable(value)) for name, value in attrs.items()))
        call = _calls[key]
    return call or _calls.keep(key, OperatorCall(op, dict(attrs), train, bool(scalars))), scalars


def _default(op: Operator, key: str) -> Any:
    if op.defaults[key] is inspect.Parameter.empty:
        raise MXNetTypeError(f"{op.name} needs the attribute {key!r}")
    return op.defaults[key]


def _hashable(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        value = list(value.items())
    return tuple(map(_hashable, value)) if isinstance(value, list | tuple) else value
