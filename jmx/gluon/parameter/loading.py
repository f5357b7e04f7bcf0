"""Giving saved arrays to parameters, all or nothing."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from jmx import ndarray as nd
from jmx.base import MXNetAssertionError
from jmx.gluon.parameter.parameter import Contexts, Parameter
from jmx.ndarray import NDArray

_MOST_NAMES_SHOWN = 6


def brief(names: Sequence[str]) -> str:
    """The first few of `names`, for a message."""
    more = len(names) - _MOST_NAMES_SHOWN
    return ", ".join(map(repr, names[:_MOST_NAMES_SHOWN])) + (f" and {more} more" if more > 0 else "")


def read_arrays(filename: Any) -> dict[str, NDArray]:
    arrays = nd.load(filename)
    if arrays and not isinstance(arrays, dict):
        raise MXNetAssertionError(f"{filename} holds a list of arrays, without the names of parameters")
    return dict(arrays)


def without_kinds(arrays: Mapping[str, NDArray]) -> dict[str, NDArray]:
    """`arrays` without the `arg:` and `aux:` that checkpoints put before names."""
    return {re.sub("^(arg|aux):", "", name): array for name, array in arrays.items()}


def load_into(
    parameters: Mapping[str, Parameter],
    arrays: Mapping[str, NDArray],
    source: Any,
    ctx: Contexts = None,
    allow_missing: bool = False,
    ignore_extra: bool = False,
    cast_dtype: bool = False,
    dtype_source: str = "current",
) -> None:
    """Load by key. A parameter that has several keys needs only one of them."""
    found = {parameters[key]: array for key, array in arrays.items() if key in parameters}
    missing = [key for key, parameter in parameters.items() if parameter not in found]
    extra = [key for key in arrays if key not in parameters]
    if missing and not allow_missing:
        raise MXNetAssertionError(
            f"{source} lacks {brief(missing)}; it holds {brief(list(arrays)) or 'nothing'}. "
            "Pass allow_missing=True to leave those parameters as they are"
        )
    if extra and not ignore_extra:
        raise MXNetAssertionError(
            f"{source} holds {brief(extra)}, which the network does not have. Pass ignore_extra=True to skip them"
        )
    for parameter, array in found.items():
        try:
            parameter._check_load(array, ctx, cast_dtype)
        except MXNetAssertionError as error:
            raise MXNetAssertionError(f"cannot load {source}: {error}") from None
    for parameter, array in found.items():
        parameter._load_init(array, ctx, cast_dtype, dtype_source)
