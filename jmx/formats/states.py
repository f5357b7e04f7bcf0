"""Optimizer states (`.states`): a tree of plain data and arrays. docs/training.md gives the layout."""

from __future__ import annotations

import io
import json
import struct
import zlib
from typing import Any, NamedTuple

import numpy as np

from jmx.formats import params
from jmx.formats.errors import FormatError

MAGIC, VERSION = b"JMXSTATE", 1
MOST_DEPTH = 64

# After the magic: the version, a CRC-32 of all that follows the header, and the length of the JSON.
_HEADER = struct.Struct("<8sIIQ")


class Instance(NamedTuple):
    """Stands for an object, such as an optimizer. It is data: reading one looks no class up."""

    name: str
    attributes: dict[str, Any]


def encode(tree: Any) -> bytes:
    """The bytes of a tree of dicts, lists, tuples and `Instance`s, with JSON's scalars and NumPy arrays."""
    arrays: list[np.ndarray] = []

    def tagged(node: Any) -> Any:
        if isinstance(node, np.ndarray):
            arrays.append(node)
            return {"array": len(arrays) - 1}
        if isinstance(node, Instance):
            return {"instance": [node.name, tagged(node.attributes)]}
        if isinstance(node, dict):
            return {"dict": [[tagged(key), tagged(value)] for key, value in node.items()]}
        if isinstance(node, tuple):
            return {"tuple": list(map(tagged, node))}
        return list(map(tagged, node)) if isinstance(node, list) else node

    text, file = json.dumps(tagged(tree)).encode(), io.BytesIO()
    file.write(bytes(_HEADER.size) + text)
    params.write_list(file, arrays)
    with file.getbuffer() as view:
        _HEADER.pack_into(view, 0, MAGIC, VERSION, zlib.crc32(view[_HEADER.size :]), len(text))
    return file.getvalue()


def decode(data: bytes, source: str) -> Any:
    """The inverse of `encode`. `source` is what errors call the data."""
    if len(data) < _HEADER.size:
        raise FormatError(f"cannot load {source}: it ends inside its header")
    _, version, checksum, length = _HEADER.unpack_from(data)
    if version != VERSION:
        raise FormatError(f"cannot load {source}: it has version {version}, and this jmx reads {VERSION}")
    body = memoryview(data)[_HEADER.size :]
    if zlib.crc32(body) != checksum:
        raise FormatError(f"cannot load {source}: its checksum is wrong; it is cut or corrupt")
    arrays = dict(enumerate(params.read_list(io.BytesIO(body[length:]), source)))

    def untagged(node: Any, depth: int) -> Any:
        if depth > MOST_DEPTH:
            raise ValueError(f"it is nested more than {MOST_DEPTH} deep")
        match node:
            case list():
                return [untagged(each, depth + 1) for each in node]
            case {"tuple": list(items)}:
                return tuple(untagged(items, depth))
            case {"dict": list(pairs)}:
                return dict(untagged(pairs, depth))
            case {"array": int(number)} if isinstance(arrays.get(number), np.ndarray):
                return arrays.pop(number)
            case {"instance": [str(name), {"dict": _} as attributes]}:
                return Instance(name, untagged(attributes, depth))
            case dict():
                raise ValueError("it has an entry of no known kind")
        return node

    try:
        return untagged(json.loads(bytes(body[:length])), 0)
    except (ValueError, TypeError, RecursionError) as error:
        raise FormatError(f"cannot load {source}: {error}") from None
