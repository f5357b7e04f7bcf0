"""Mutable handles on immutable values: a shared cell, and a window into it."""

from __future__ import annotations

from typing import Any, NamedTuple, Self

import jax
import numpy as np

from jmx.base import MXNetError
from jmx.engine import dispatch
from jmx.engine.calls import bind
from jmx.engine.state import state
from jmx.engine.values import ArrayType, InnerValue, Value, array_type, host_copy, owns_host_data
from jmx.ops import OPERATORS

_WINDOW, _SET_WINDOW = OPERATORS["_window"], OPERATORS["_set_window"]

# Copying an array this small costs less than a cut, so its writes may stay pending.
_CHEAP_TO_COPY = 1 << 14
# More partial writes than this to a large pending array are taken for a loop that fills it.
_MOST_PENDING_WRITES = 4


class Cell:
    """The current value of an array and all its views."""

    value: Value
    version = 0
    #: The partial writes recorded since the last whole one.
    pending_writes = 0
    #: The version that a comparison made, which is more likely a mask than positions.
    compared: int | None = None

    def put(self, value: Value) -> None:
        if (
            type(value) is InnerValue
            and type(self.value) is not InnerValue
            and isinstance(value.data, jax.core.Tracer)
        ):
            raise MXNetError("cannot write, inside a JAX transformation, to an array made outside it")
        self.value = value
        self.version += 1


class Window(NamedTuple):
    """The elements from `offset` on, in row-major order."""

    offset: int
    type: ArrayType


class Handle:
    """The storage of an array, and its place on the tape."""

    #: The class of the arrays that an operator gives when this is its first input.
    _dense: Any
    #: Set by `nd.sparse`: the array for a `Sparse` record, and `invoke` for sparse arrays.
    _from_stored: Any
    _invoke_sparse: Any
    stype = "default"
    _cell: Cell
    _window: Window | None = None
    #: The window's value, and the version of the cell that it was read from.
    _seen: tuple[int, Any] = (-1, None)
    #: A node or leaf of the tape, and which of its outputs this is.
    _link: tuple[Any, int] | None = None

    def __init__(self, value: Value) -> None:
        self._cell = cell = Cell()
        cell.value = value

    @property
    def _type(self) -> ArrayType:
        return self._cell.value.type if self._window is None else self._window.type

    @property
    def _value(self) -> Value:
        """What the array holds now. Later writes leave it as it is."""
        cell, window = self._cell, self._window
        if window is None:
            return cell.value
        if self._seen[0] == cell.version:
            return self._seen[1]
        call, scalars = bind(_WINDOW, {"offset": window.offset, "shape": window.type.shape})
        run = dispatch.run_on_numpy if type(cell.value.data) is np.ndarray else dispatch.run
        (value,), _ = run(call, [cell.value], scalars, window.type.ctx)
        if type(value) is Value and value.data is None:
            self._seen = cell.version, value
        return value

    def _view(self, offset: int, shape: tuple[int, ...]) -> Self:
        """Another handle, off the tape, on the elements of this one from `offset` on."""
        view = object.__new__(type(self))
        view._cell, whole = self._cell, self._cell.value.type
        if self._window is not None:
            offset += self._window.offset
        if shape != whole.shape:
            view._window = Window(offset, array_type(shape, whole.dtype, whole.ctx))
        return view

    def _write(self, value: Value, partial: bool = False) -> None:
        """Replace the contents by `value`, which has this array's type. `partial`: most of it is unchanged."""
        cell, window = self._cell, self._window
        if window is None:
            if not partial:
                cell.pending_writes = 0
            cell.put(value)
        elif not partial and window.type.size < cell.value.type.size and self._writes_on_host([value]):
            source = np.asarray(value.force("a write to part of a large array"))
            self._host_array()[...] = source
        else:
            call, scalars = bind(_SET_WINDOW, {"offset": window.offset})
            cell.put(dispatch.run(call, [cell.value, value], scalars, window.type.ctx)[0][0])

    def _writes_on_host(self, sources: list[Value]) -> bool:
        """Whether a partial write from `sources` is best done in place by NumPy, as it must be in a loop."""
        cell = self._cell
        if state.host:
            return True
        if dispatch.under_transformation():
            return False
        if not cell.value.type.ctx.is_cpu:  # Only while all the data has yet to leave the host.
            return all(type(each.data) is np.ndarray for each in (cell.value, *sources))
        large = cell.value.type.size > _CHEAP_TO_COPY
        if cell.value.data is not None and (large or all(source.data is not None for source in sources)):
            return True
        cell.pending_writes += 1
        return large and cell.pending_writes > _MOST_PENDING_WRITES

    def _host_array(self) -> np.ndarray:
        """The contents as a NumPy array that may be written until the next operator is called."""
        cell = self._cell
        if not owns_host_data(cell):
            if cell.value.type.size > _CHEAP_TO_COPY and not state.host:
                dispatch.cut("a write to part of a large array")  # Pending calls may be all that shares it.
            if not owns_host_data(cell):
                cell.value = Value(cell.value.type, host_copy(np.asarray(cell.value.force("a write"))))
        cell.version += 1
        return self._host_view()

    def _host_view(self) -> np.ndarray:
        """The window into the cell's NumPy data."""
        data = self._cell.value.data
        if self._window is None:
            return data
        offset, part = self._window
        return data.reshape(-1)[offset : offset + part.size].reshape(part.shape)
