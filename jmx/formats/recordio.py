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
# A small record comes with its head, in one system call.
_READ_AHEAD = 1 << 14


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
        self.size = os.fstat(self._file.fileno()).st_size
        self.close = weakref.finalize(self, self._file.close)

    def __reduce__(self) -> tuple[Any, ...]:
        return RecordFile, (self.path,)

    def _part_at(
        self, place: int, kinds: tuple[int, ...], index: str | None, ahead: int
    ) -> tuple[int, int, bytes]:
        """The kind and length of the part at `place`, and the `ahead` bytes after its head."""
        chunk = os.pread(self._file.fileno(), _HEAD.size + ahead, place)
        magic, word = _HEAD.unpack_from(chunk) if len(chunk) >= _HEAD.size else (_MAGIC, None)
        if word is not None:
            kind, length = divmod(word, 1 << _LENGTH_BITS)
            if magic != _MAGIC or kind not in kinds:
                cause = f"{index} does not match it" if index else "it is corrupt, or no RecordIO file"
                raise FormatError(f"{self.path} has no record at byte {place:,}: {cause}")
            if place + _HEAD.size + length <= self.size:
                return kind, length, chunk[_HEAD.size : _HEAD.size + length]
        raise FormatError(
            f"{self.path} is cut: it ends at byte {self.size:,}, inside the record at byte {place:,}"
        )

    def read_at(self, offset: int, index: str | None = None, contents: bool = True) -> tuple[bytes, int]:
        """The record at `offset`, and the offset of the next. `index` is the file that gave the offset."""
        pieces, place, kinds = [], int(offset), (_WHOLE, _FIRST)
        while True:
            kind, length, piece = self._part_at(place, kinds, index, _READ_AHEAD if contents else 0)
            if contents and len(piece) < length:
                piece = os.pread(self._file.fileno(), length, place + _HEAD.size)
                if len(piece) < length:
                    raise FormatError(f"{self.path} was cut while it was being read")
            pieces.append(piece)
            place, kinds = place + _HEAD.size + length + -length % 4, (_MIDDLE, _LAST)
            if kind in (_WHOLE, _LAST):
                return _MAGIC.to_bytes(4, "little").join(pieces), place

    def offsets(self) -> list[int]:
        """Where each record begins."""
        offsets, place = [], 0
        while place < self.size:
            offsets.append(place)
            place = self.read_at(place, contents=False)[1]
        return offsets

    def read_index(self, path: Path, key_type: Callable[[str], Any] = int) -> dict[Any, int]:
        """The offset of each key in this file's index at `path`."""
        offsets: dict[Any, int] = {}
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
                if not 0 <= offset < self.size:
                    raise FormatError(
                        f"{path}, line {number}: {self.path} has {self.size:,} bytes and no offset {offset:,}; "
                        "it is cut, or the index does not match it"
                    )
                if offsets.setdefault(key, offset) != offset:
                    raise FormatError(f"{path}, line {number}: the key {key!r} stands for two records")
        return offsets
