"""Comparing arrays, with MXNet's tolerances."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from jmx.ndarray import NDArray

__all__ = ["almost_equal", "assert_allclose", "assert_almost_equal", "assert_exception", "same", "same_array"]

#: The default relative and absolute tolerance by dtype. Integers must be equal.
_TOLERANCES = {
    "bfloat16": (5e-2, 1e-1),
    "float16": (1e-2, 1e-1),
    "float32": (1e-4, 1e-3),
    "float64": (1e-5, 1e-20),
}


def same(a: Any, b: Any) -> bool:
    """Whether the shapes and all values are equal."""
    return np.array_equal(np.asarray(a), np.asarray(b))


def same_array(array1: NDArray, array2: NDArray) -> bool:
    """Whether the two are the same memory, so that a write to one is a write to the other."""
    return array1._cell is array2._cell and array1.size == array2.size and _offset(array1) == _offset(array2)


def _offset(array: NDArray) -> int:
    return 0 if array._window is None else array._window.offset


def assert_almost_equal(
    a: Any,
    b: Any,
    rtol: float | None = None,
    atol: float | None = None,
    names: tuple[str, str] = ("a", "b"),
    equal_nan: bool = False,
    use_broadcast: bool = True,
) -> None:
    """Raise unless ``|a - b| <= atol + rtol * |b|`` everywhere. The defaults suit the coarser dtype."""
    a, b = np.asarray(a), np.asarray(b)
    default_rtol, default_atol = max(_TOLERANCES.get(each.dtype.name, (0, 0)) for each in (a, b))
    try:
        a, b = np.broadcast_arrays(a, b) if use_broadcast else (a, b)
    except ValueError:
        use_broadcast = False
    if a.shape != b.shape:
        raise AssertionError(f"{names[0]} has shape {a.shape}, and {names[1]} {b.shape}")
    rtol, atol = default_rtol if rtol is None else rtol, default_atol if atol is None else atol
    message = f"{names[0]} and {names[1]} differ"
    if rtol or atol:
        np.testing.assert_allclose(a.astype(float), b.astype(float), rtol, atol, equal_nan, message)
    else:
        np.testing.assert_array_equal(a, b, message)


def almost_equal(
    a: Any,
    b: Any,
    rtol: float | None = None,
    atol: float | None = None,
    equal_nan: bool = False,
    use_broadcast: bool = True,
) -> bool:
    """Whether `assert_almost_equal` would pass."""
    try:
        assert_almost_equal(a, b, rtol, atol, equal_nan=equal_nan, use_broadcast=use_broadcast)
    except AssertionError:
        return False
    return True


def assert_allclose(a: Any, b: Any, rtol: float = 1e-7, atol: float = 0, equal_nan: bool = True) -> None:
    """`assert_almost_equal` with NumPy's defaults."""
    assert_almost_equal(a, b, rtol, atol, equal_nan=equal_nan)


def assert_exception(f: Callable[..., Any], exception_type: Any, *args: Any, **kwargs: Any) -> None:
    """Raise unless ``f(*args, **kwargs)`` raises `exception_type`."""
    try:
        f(*args, **kwargs)
    except exception_type:
        return
    raise AssertionError(f"{f} did not raise {exception_type}")
