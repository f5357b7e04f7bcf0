"""RecordIO: a file of byte strings, and the text index of their offsets. docs/formats.md gives the layout."""

from __future__ import annotations

import os
import struct
import weakref
from collections.abc import Callable
from typing import Any, BinaryIO

import numpy as np

from jmx.base import MXNetValueError
from jmx.formats.atomic import Path
from jmx.formats.errors import FormatError, open_binary, open_text

_MAGIC = 0xCED7230A
_HEAD = struct.Struct("<II")
_WHOLE, _FIRST, _MIDDLE, _LAST = range(4)
_LENGTH_BITS = 29


def write_record(file: BinaryIO, payload: bytes) -> int:
    """Append one record, cut into parts wherever it holds the magic number. Gives the bytes written."""
    view = memoryview(payload).cast("B")
    if len(view) >> _LENGTH_BITS:
        raise MXNetValueError(f"a record of {len(view):,} bytes is too long; the format's limit is 512 MiB")
    cuts = (4 * np.flatnonzero(np.frombuffer(view, "<u4", len(view) // 4) == _MAGIC)).tolist()
    kinds = [_FIRST, *[_MIDDLE] * (len(cuts) - 1), _LAST] if cuts else [_WHOLE]
    pieces: list[Any] = []
    for kind, start, end in zip(kinds, [0, *(cut + 4 for cut in cuts)], [*cuts, len(view)]):
        pieces += _HEAD.pack(_MAGIC, kind << _LENGTH_BITS | end - start), view[start:end]
    return file.write(b"".join([*pieces, bytes(-len(view) % 4)]))


class RecordFile:
    """Reads records by offset. It keeps no position, so threads and forked processes can share it."""

    def __init__(self, path: Path) -> None:
        self.path, self._file = os.fspath(path), open_binary(path)
        self.close = weakref.finalize(self, self._file.close)

    def __reduce__(self) -> tuple[Any, ...]:
        return RecordFile, (self.path,)

    @property
    def size(self) -> int:
        return os.fstat(self._file.fileno()).st_size

    def _parts(self, offset: int, index: str | None) -> tuple[list[tuple[int, int]], int]:
        """The start and length of each part of the record at `offset`, and the offset of the next."""
        parts, place, size = list[tuple[int, int]](), offset, self.size
        while True:
            head = os.pread(self._file.fileno(), _HEAD.size, place) if 0 <= place < size else b""
            magic, word = _HEAD.unpack(head) if len(head) == _HEAD.size else (None, 0)
            kind, length = divmod(word, 1 << _LENGTH_BITS)
            if magic is not None and (
                magic != _MAGIC or kind not in ((_MIDDLE, _LAST) if parts else (_WHOLE, _FIRST))
            ):
                cause = f"{index} does not match it" if index else "it is corrupt, or no RecordIO file"
                raise FormatError(f"{self.path} has no record at byte {place:,}: {cause}")
            place += _HEAD.size
            if magic is None or place + length > size:
                raise FormatError(
                    f"{self.path} is cut: it ends at byte {size:,}, inside the record at byte {offset:,}"
                )
            parts.append((place, length))
            place += length + -length % 4
            if kind in (_WHOLE, _LAST):
                return parts, place

    def read_at(self, offset: int, index: str | None = None) -> tuple[bytes, int]:
        """The record at `offset`, and the offset of the next. `index` is the file that gave the offset."""
        parts, following = self._parts(int(offset), index)
        pieces = [os.pread(self._file.fileno(), length, start) for start, length in parts]
        return struct.pack("<I", _MAGIC).join(pieces), following

    def offsets(self) -> list[int]:
        """Where each record begins."""
        offsets, place, size = [], 0, self.size
        while place < size:
            offsets.append(place)
            place = self._parts(place, None)[1]
        return offsets

    def read_index(self, path: Path, key_type: Callable[[str], Any] = int) -> dict[Any, int]:
        """The offset of each key in this file's index at `path`."""
        offsets: dict[Any, int] = {}
        size = self.size
        with open_text(path) as lines:
            for number, line in enumerate(lines, 1):
                if line.isspace():
                    continue
                try:
                    text, place = line.rstrip().rsplit("\t" if "\t" in line else None, 1)
                    key, offset = key_type(text), int(place)
                except ValueError:
                    raise FormatError(
                        f"{path}, line {number}: expected a key, a tab and an offset, not {line.strip()!r:.60}"
                    ) from None
                if not 0 <= offset < size:
                    raise FormatError(
                        f"{path}, line {number}: {self.path} has {size:,} bytes and no offset {offset:,}; "
                        "it is cut, or the index does not match it"
                    )
                if offsets.setdefault(key, offset) != offset:
                    raise FormatError(f"{path}, line {number}: the key {key!r} stands for two records")
        return offsets
