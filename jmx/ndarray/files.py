"""Saving and loading arrays."""

from __future__ import annotations

import io
import os
from collections.abc import Mapping
from typing import Any

from jmx import util
from jmx.base import MXNetTypeError, MXNetValueError
from jmx.context import cpu
from jmx.engine import dispatch
from jmx.engine.values import constant
from jmx.formats import params, safetensors
from jmx.formats.atomic import Path, atomic_write
from jmx.formats.errors import FormatError, open_binary
from jmx.ndarray import sparse_storage
from jmx.ndarray.ndarray import NDArray

__all__ = ["load", "load_frombuffer", "save"]


def _is_safetensors(fname: Path) -> bool:
    return os.fspath(fname).lower().endswith(".safetensors")


def _contents(array: Any, dense: bool = False) -> params.Record:
    if not isinstance(array, NDArray):
        raise MXNetTypeError(f"save takes NDArrays, not {type(array).__name__}")
    return dispatch.read(array._value, "saving") if dense or array.stype == "default" else array._stored


def save(fname: Path, data: NDArray | list[NDArray] | Mapping[str, NDArray]) -> None:
    """Write an array, or a list or dict of them, in MXNet's format or, by the suffix, as safetensors."""
    contents: Any
    if isinstance(data, Mapping):
        if not all(isinstance(name, str) for name in data):
            raise MXNetTypeError("save takes a dict only if its keys are strings")
        contents = {name: _contents(array, dense=_is_safetensors(fname)) for name, array in data.items()}
    elif _is_safetensors(fname):
        raise MXNetValueError(f"cannot save {fname}: safetensors needs a dict, as its arrays have names")
    elif isinstance(data, NDArray | list | tuple):
        contents = [_contents(array) for array in ([data] if isinstance(data, NDArray) else data)]
    else:
        raise MXNetValueError(f"save takes an NDArray, or a list or dict of them, not {type(data).__name__}")
    with atomic_write(fname) as file:
        if _is_safetensors(fname):
            safetensors.write_dict(file, contents)
        else:
            params.write_list(file, contents, util.is_np_shape())


def from_record(record: params.Record, source: str) -> NDArray:
    """An array on `cpu(0)` that takes over the record's memory."""
    if not isinstance(record, params.Sparse):
        return NDArray(constant(record, cpu()))
    try:
        return NDArray._from_stored(sparse_storage.checked(record), cpu())
    except MXNetValueError as error:
        raise FormatError(f"cannot load {source}: {error}") from None


def _arrays(records: Any, source: str) -> Any:
    if isinstance(records, dict):
        return {name: from_record(record, source) for name, record in records.items()}
    return [from_record(record, source) for record in records]


def load(fname: Path) -> Any:
    """The list or dict of arrays that `save` or any version of MXNet wrote, on `cpu(0)`."""
    source = os.fspath(fname)
    if _is_safetensors(source):
        return _arrays(safetensors.read_dict(source), source)
    with open_binary(source) as file:
        return _arrays(params.read_list(file if file.seekable() else io.BytesIO(file.read()), source), source)


def load_frombuffer(buf: bytes) -> Any:
    """`load`, from the bytes of a file in MXNet's format."""
    return _arrays(params.read_list(io.BytesIO(buf), "the buffer"), "the buffer")
