"""`x[key]` and `x[key] = value`: which keys give views, and where a write happens."""

from __future__ import annotations

import math
import warnings
from typing import Any, NamedTuple

import jax
import numpy as np

from jmx import util
from jmx.base import MXNetIndexError, MXNetValueError, numeric_types, user_line
from jmx.engine import dispatch
from jmx.engine.calls import bind
from jmx.engine.state import state, under_transformation
from jmx.engine.values import constant, owns_host_data
from jmx.ndarray import tape
from jmx.ndarray.conversion import from_jax, to_host
from jmx.ndarray.handle import Handle
from jmx.ndarray.invocation import check_writable, invoke, is_part, transfer
from jmx.ops import OPERATORS
from jmx.ops.attributes import Shape, Traced
from jmx.ops.tensor.access import ARRAY, fitted_shape

_WINDOW, _INDEX, _ASSIGN, _FIT, _CAST, _FULL = map(
    OPERATORS.__getitem__, ["_window", "_index", "_assign", "_fit", "Cast", "_full"]
)
_EVERYTHING = slice(None)
_HOST_DATA = (*numeric_types, np.ndarray)


class Selection(NamedTuple):
    """A key, as a block of the array and a pattern within the block. See `jmx.ops.tensor.access`."""

    #: The key as NumPy takes it, with handles for the index arrays that are not on the host.
    key: tuple[Any, ...]
    starts: list[int]
    spans: Shape
    pattern: tuple[Any, ...]
    arrays: list[Any]
    shape: Shape
    #: Where it begins in memory, if it is contiguous.
    offset: int | None


class ScalarMask(MXNetIndexError):
    """A mask of shape `()`, which stands for an axis that the array does not have."""


def as_mask(item: Any) -> np.ndarray | None:
    """One item of a key as NumPy booleans, if it is a mask."""
    found = None if item is None or item is Ellipsis or type(item) is slice else _positions(item)
    return found if type(found) is np.ndarray and found.dtype == np.bool_ else None


def _positions(item: Any) -> Any:
    """An index array as NumPy integers or booleans, or as a handle while its values are not at hand."""
    if isinstance(item, jax.Array):
        item = from_jax(item)
    if isinstance(item, Handle):
        if item._cell.compared == item._cell.version and item._type.dtype != np.bool_:
            message = "a comparison gives 0s and 1s, which index as positions; for a mask, add .astype(bool)"
            warnings.warn_explicit(message, UserWarning, *user_line())
        value = item._value
        if type(value.data) is not np.ndarray and value.type.dtype != np.bool_ and not state.host:
            return item
        item = dispatch.read(value, "a boolean index")
    array = np.asarray(item)
    if array.dtype.kind not in "biuf":
        raise MXNetIndexError(f"cannot index with {item!r}: use integers, slices, None, ... or arrays")
    return array if array.dtype == np.bool_ else array.astype(np.int64)


def _items(key: Any, shape: Shape) -> list[Any]:
    """The key with one integer, slice or array per axis. None stays, and so does Ellipsis, as a separator."""
    items: list[Any] = []
    used = 0
    for item in key if type(key) is tuple else (key,):
        if item is not None and item is not Ellipsis:
            if type(item) is not int and type(item) is not slice:
                item = int(item) if isinstance(item, np.integer) else _positions(item)
            used += item.ndim if type(item) is np.ndarray and item.dtype == np.bool_ else 1
        items.append(item)
    if used > len(shape):
        raise MXNetIndexError(f"{used} indices are too many for an array of shape {shape}")
    full: list[Any] = []
    axis, missing = 0, len(shape) - used
    for item in items:
        if item is Ellipsis:
            if missing < 0:
                raise MXNetIndexError("a key can hold one ... at most")
            full += [_EVERYTHING] * missing or [Ellipsis]
            axis, missing = axis + missing, -1
        elif type(item) is np.ndarray and item.dtype == np.bool_:
            if not item.ndim:
                raise ScalarMask("a single True or False indexes only the arrays of mx.np")
            if item.shape != shape[axis : axis + item.ndim]:
                raise MXNetIndexError(
                    f"a mask of shape {item.shape} does not fit axis {axis} of shape {shape}"
                )
            full += item.nonzero()
            axis += item.ndim
        else:
            full.append(item)
            axis += item is not None
    return full + [_EVERYTHING] * missing


def _outside(index: Any, axis: int, shape: Shape) -> MXNetIndexError:
    return MXNetIndexError(f"index {index} is outside axis {axis} of an array of shape {shape}")


def select(key: Any, shape: Shape) -> Selection:
    """Check `key` against `shape`, and work out what it selects."""
    items = _items(key, shape)
    starts: list[int] = []
    pattern: list[Any] = []
    spans, arrays, result = [], [], []
    offset, contiguous, wide = 0, True, False
    for item in items:
        if item is None or item is Ellipsis:
            pattern.append(item)
            result += [1] * (item is None)
            continue
        axis = len(starts)
        length = shape[axis]
        if type(item) is int:
            if not -length <= item < length:
                raise _outside(item, axis, shape)
            start, span, count, step = item % length, 1, 1, 1
            pattern.append(0)
        elif type(item) is slice:
            start, span, count, step = _span(item, length)
            pattern.append((step,))
            result.append(count)
        else:
            if type(item) is np.ndarray and item.size:
                for extreme in (item.min(), item.max()):
                    if not -length <= extreme < length:
                        raise _outside(extreme, axis, shape)
            start, span, count, step, contiguous = 0, length, length, 1, False
            pattern.append(ARRAY)
            arrays.append(item)
        # Once an axis selects several elements, every later one must select all of its own.
        if step != 1 or (wide and count != length):
            contiguous = False
        wide = wide or count != 1
        offset = offset * length + start
        starts.append(start)
        spans.append(span)
    selected = _advanced_shape(pattern, arrays, result) if arrays else tuple(result)
    return Selection(
        tuple(items), starts, tuple(spans), tuple(pattern), arrays, selected, offset if contiguous else None
    )


def _span(item: slice, length: int) -> tuple[int, int, int, int]:
    """The lowest position of a slice, the extent from there, the number of elements, and the step."""
    if item == _EVERYTHING:
        return 0, length, length, 1
    chosen = range(*item.indices(length))
    if len(chosen) <= 1:
        return chosen[0] if chosen else 0, len(chosen), len(chosen), 1
    return min(chosen[0], chosen[-1]), abs(chosen[-1] - chosen[0]) + 1, len(chosen), chosen.step


def _advanced_shape(pattern: list[Any], arrays: list[Any], others: list[int]) -> Shape:
    """NumPy's rule: the arrays' common shape takes their place if they stand together, and else comes first."""
    try:
        common = np.broadcast_shapes(*(each.shape for each in arrays))
    except ValueError:
        raise MXNetIndexError(
            f"index arrays of shapes {[each.shape for each in arrays]} do not broadcast"
        ) from None
    places = [i for i, item in enumerate(pattern) if item in (0, ARRAY)]
    together = places[-1] - places[0] == len(places) - 1
    before = sum(item is not Ellipsis for item in pattern[: places[0]]) if together else 0
    return (*others[:before], *common, *others[before:])


def _index_inputs(array: Handle, selection: Selection) -> list[Handle]:
    ctx, dtype = array._type.ctx, Traced.INDEX.dtype(array._type.dtype, array._type.size)
    return [
        (each if each._type.ctx == ctx else transfer(each, ctx))._view(0, each._type.shape)
        if isinstance(each, Handle)
        else Handle(constant(np.array(each, dtype), ctx))
        for each in (selection.starts, *selection.arrays)
    ]


def view(array: Handle, offset: int, shape: Shape) -> Any:
    """A window into `array` that writes through, and that gradients flow through."""
    window = array._view(offset, shape)
    if state.recording and tape.links_of([array]):
        taped = invoke(_WINDOW, [array], {"offset": offset, "shape": shape})
        window._link, window._seen = taped._link, (array._cell.version, taped._value)
    return window


def _strided_part(array: Handle, key: tuple[Any, ...]) -> np.ndarray | None:
    """What integers and slices select of host data, if that can be no view. NumPy finds it sooner than `select`."""
    data = array._cell.value.data
    if (
        type(data) is not np.ndarray
        or not data.flags.c_contiguous
        or not {int, slice}.issuperset(map(type, key))
    ):
        return None
    try:
        part = array._host_view()[key]
    except (IndexError, TypeError, ValueError):
        return None
    return None if part.flags.c_contiguous else part


def get_item(array: Any, key: Any) -> Any:
    shape = array._type.shape
    if type(key) is int and len(shape) > 1 and 0 <= key < shape[0]:
        return view(array, key * math.prod(shape[1:]), shape[1:])
    if type(key) is slice and key == _EVERYTHING:
        return view(array, 0, shape)
    if (
        type(key) is tuple
        and not (state.recording and array._link)
        and (part := _strided_part(array, key)) is not None
    ):
        return array._dense(constant(part.copy(), array._type.ctx))
    selection = select(key, shape)
    result = selection.shape or (() if not shape or array._has_scalars or util.is_np_shape() else (1,))
    if selection.offset is not None:
        return view(array, selection.offset, result)
    on_host = all(type(each) is np.ndarray for each in selection.arrays)
    if on_host and type(array._cell.value.data) is np.ndarray and not (state.recording and array._link):
        # NumPy's cost follows the selection, however large the array.
        return array._dense(
            constant(np.array(array._host_view()[selection.key]).reshape(result), array._type.ctx)
        )
    attrs = {"spans": selection.spans, "pattern": selection.pattern, "shape": result}
    return invoke(_INDEX, [array, *_index_inputs(array, selection)], attrs)


def _source(array: Handle, value: Any) -> Handle:
    """The right side of an assignment, with the dtype and context of `array`."""
    wanted = array._type
    if not isinstance(value, Handle):
        if isinstance(value, _HOST_DATA) or not isinstance(value, jax.Array):  # Asking JAX is slow.
            return Handle(constant(to_host(value, wanted.dtype), wanted.ctx))
        value = from_jax(value)
    given = value._type
    if given.dtype != wanted.dtype:
        value = invoke(_CAST, [value], {"dtype": wanted.dtype})
    return value if given.ctx is wanted.ctx or given.ctx == wanted.ctx else transfer(value, wanted.ctx)


def overwrite(array: Handle, value: Any) -> None:
    """`array[:] = value`."""
    target = array._type
    if state.recording:
        check_writable(array, partly=False)
    if not isinstance(value, Handle) and isinstance(value, numeric_types) and array._window is None:
        source = invoke(
            _FULL, [], {"shape": target.shape, "dtype": target.dtype, "value": value}, ctx=target.ctx
        )
    else:
        source = _source(array, value)
        if source._type.shape != target.shape:
            _fitted_shape(source, target.shape)
            source = invoke(_FIT, [source], {"shape": target.shape})
    links = tape.links_of([source]) if state.recording else None
    if links and is_part(array):
        check_writable(array, partly=True)
    array._write(source._value)
    if links:
        array._link = links[0]


def _fitted_shape(source: Handle, shape: Shape) -> Shape:
    try:
        return fitted_shape(source._type.shape, shape)
    except ValueError as error:
        raise MXNetValueError(str(error)) from None


def _wrote_in_place(array: Handle, key: Any, depth: int, value: Any) -> bool:
    """Write host data where `depth` integers point, unless something could notice or is amiss.

    Loops that fill an array do this so often that it skips `select`, which would treble its cost.
    """
    if state.recording or under_transformation() or not owns_host_data(array._cell):
        return False
    target = array._host_view()
    if isinstance(value, Handle):
        data = value._value.data
    else:
        data = to_host(value, target.dtype) if isinstance(value, _HOST_DATA) else None
    if type(data) is not np.ndarray or data.dtype != target.dtype or data.shape != target.shape[depth:]:
        return False
    array._cell.version += 1
    try:
        target[key] = data
    except (IndexError, OverflowError):
        return False
    return True


def set_item(array: Handle, key: Any, value: Any) -> None:
    if type(key) is int:
        if _wrote_in_place(array, key, 1, value):
            return None
    elif type(key) is tuple:
        if {int}.issuperset(map(type, key)) and _wrote_in_place(array, key, len(key), value):
            return None
    elif type(key) is slice and key == _EVERYTHING:
        return overwrite(array, value)
    shape = array._type.shape
    selection = select(key, shape)
    selected, source = selection.shape, _source(array, value)
    fitted = selected if source._type.shape == selected else _fitted_shape(source, selected)
    if selection.offset == 0 and math.prod(selected) == math.prod(shape):
        return overwrite(array, view(invoke(_FIT, [source], {"shape": selected}), 0, shape))
    if state.recording:
        check_writable(array, partly=tape.links_of([source]) is not None)
    pending = [each._value for each in selection.arrays if isinstance(each, Handle)]
    data = source._value
    if not array._writes_on_host([data, *pending]):
        return _record_write(array, selection, source._view(0, fitted))
    key = selection.key
    if pending:
        key = select(tuple(np.asarray(k) if isinstance(k, Handle) else k for k in key), shape).key
    host = np.asarray(data.force("a write to part of a large array")).reshape(fitted)
    array._host_array()[key] = host
    return None


def _record_write(array: Handle, selection: Selection, source: Handle) -> None:
    call, _ = bind(_ASSIGN, {"spans": selection.spans, "pattern": selection.pattern})
    values = [each._value for each in (array, source, *_index_inputs(array, selection))]
    array._write(dispatch.run(call, values, (), array._type.ctx)[0][0], partial=True)
