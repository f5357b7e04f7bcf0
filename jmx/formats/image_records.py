"""Labelled images in a RecordIO file."""

from __future__ import annotations

import numbers
import os
import struct
from typing import Any, NamedTuple

import numpy as np

from jmx.formats import image_lists
from jmx.formats.atomic import Path
from jmx.formats.errors import FormatError
from jmx.formats.recordio import RecordFile


class IRHeader(NamedTuple):
    """What precedes an image in a record. `flag` is the length of a vector label, which `pack` fills in."""

    flag: int
    label: Any
    id: int
    id2: int


_HEADER = struct.Struct("<IfQQ")


def pack(header: Any, s: bytes) -> bytes:
    """A record of an `IRHeader`, whose label is a number or a vector, and the bytes `s`."""
    _, label, first_id, second_id = header
    if isinstance(label, numbers.Real):
        return _HEADER.pack(0, label, first_id, second_id) + s
    vector = np.asarray(label, "<f4")
    return _HEADER.pack(vector.size, 0, first_id, second_id) + vector.tobytes() + s


def unpack(s: bytes) -> tuple[IRHeader, bytes]:
    """The inverse of `pack`."""
    end = _HEADER.size + 4 * int.from_bytes(s[:4], "little")
    if len(s) < end:
        raise FormatError(f"a record of {len(s):,} bytes is too short for its header; pack did not make it")
    flag, label, first_id, second_id = _HEADER.unpack_from(s)
    if flag:
        label = np.frombuffer(s, "<f4", flag, _HEADER.size).copy()
    return IRHeader(flag, label, first_id, second_id), s[end:]


class ImageRecords:
    """The records of a file by number: all of them, or those of its index, in the index's order.

    A `.lst` file at `list_path` replaces the labels. With an index too, it also chooses the records.
    """

    def __init__(self, path: Path, index_path: Path | None = None, list_path: Path | None = None) -> None:
        self._file, self._index_path = RecordFile(path), os.fspath(index_path) if index_path else None
        self._list_path = list_path
        self._labels = {each.id: each.label for each in image_lists.read_list(list_path)} if list_path else {}
        if not index_path:
            offsets = self._file.offsets()
        else:
            index = self._file.read_index(index_path)
            if missing := self._labels.keys() - index.keys():
                raise FormatError(f"{list_path} has the id {min(missing)}, which {index_path} lacks")
            offsets = [index[key] for key in self._labels or index]
        self._offsets = np.array(offsets, np.int64)

    def __len__(self) -> int:
        return len(self._offsets)

    def describe(self, number: int) -> str:
        """What errors call a record."""
        return f"record {number} of {self._file.path} (at byte {self._offsets[number]:,})"

    def __getitem__(self, number: int) -> tuple[int, Any, bytes]:
        """A record's id, label and encoded image."""
        record, _ = self._file.read_at(self._offsets[number], self._index_path)
        try:
            header, encoded = unpack(record)
        except FormatError as error:
            raise FormatError(f"{self.describe(number)}: {error}") from None
        if self._labels and header.id not in self._labels:
            raise FormatError(
                f"{self.describe(number)} has the id {header.id}, which {self._list_path} lacks"
            )
        return header.id, self._labels.get(header.id, header.label), encoded
