"""Reading and writing RecordIO files, and packing labels with images."""

from __future__ import annotations

import contextlib
import os
import sys
import threading
import weakref
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from jmx.base import MXNetError, MXNetTypeError, MXNetValueError
from jmx.formats import pictures
from jmx.formats.atomic import Path, atomic_write
from jmx.formats.image_records import IRHeader, pack, unpack
from jmx.formats.recordio import RecordFile, write_record

__all__ = ["IRHeader", "MXIndexedRecordIO", "MXRecordIO", "pack", "pack_img", "unpack", "unpack_img"]


def _finish_unclosed(drafts: contextlib.ExitStack, owner: int, path: str) -> None:
    """Scripts seldom close a writer. But one that crashed must not put half a file in a whole one's place."""
    if os.getpid() != owner:
        return
    crash = None if threading.main_thread().is_alive() else getattr(sys, "last_value", None)
    if crash is not None and os.path.exists(path):
        drafts.__exit__(type(crash), crash, None)
    drafts.close()


class MXRecordIO:
    """Reads (`flag` ``"r"``) or writes (``"w"``) records in order.

    What is written appears at `uri` when the writer is closed or dropped, or its `with` block ends well.
    """

    def __init__(self, uri: Path, flag: str) -> None:
        if flag not in ("r", "w"):
            raise MXNetValueError(f"flag is 'r' or 'w', not {flag!r}")
        self.uri, self.flag, self.writable, self.is_open = os.fspath(uri), flag, flag == "w", False
        self.open()

    def open(self) -> None:
        """Open the file at its start."""
        self.close()
        self._position, self.pid = 0, os.getpid()
        if self.writable:
            with contextlib.ExitStack() as drafts:
                self._files = [drafts.enter_context(atomic_write(path)) for path in self._written_paths()]
                self._drafts = drafts.pop_all()
            weakref.finalize(self, _finish_unclosed, self._drafts, self.pid, self.uri)
        else:
            self._records = RecordFile(self.uri)
        self.is_open = True

    def _written_paths(self) -> list[str]:
        return [self.uri]

    def close(self) -> None:
        self.__exit__(None, None, None)

    def reset(self) -> None:
        """Go back to the start. A writer begins the file anew."""
        self.open()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: Any) -> None:
        if self.is_open:
            self.is_open = False
            if not self.writable:
                self._records.close()
            elif self.pid == os.getpid():
                self._drafts.__exit__(*failure)

    def __getstate__(self) -> dict[str, Any]:
        if self.writable:
            raise MXNetTypeError(f"the writer of {self.uri} cannot be pickled or copied")
        return vars(self)

    def _check(self, writing: bool) -> None:
        if not self.is_open or writing != self.writable:
            raise MXNetError(f"{self.uri} is not open for {'writing' if writing else 'reading'}")
        if writing and self.pid != os.getpid():
            raise MXNetError(f"only the process that opened {self.uri} can write to it")

    def write(self, buf: bytes) -> None:
        """Append a record."""
        self._check(writing=True)
        if isinstance(buf, str):
            raise MXNetTypeError("a record is bytes; encode the text first")
        self._position += write_record(self._files[0], buf)

    def read(self) -> bytes | None:
        """The next record, or None at the end."""
        self._check(writing=False)
        if self._position >= self._records.size:
            return None
        record, self._position = self._records.read_at(self._position)
        return record

    def tell(self) -> int:
        """The offset of the next record."""
        return self._position


class MXIndexedRecordIO(MXRecordIO):
    """`MXRecordIO` with a key for each record, kept in the text file `idx_path`."""

    def __init__(self, idx_path: Path, uri: Path, flag: str, key_type: Callable[[Any], Any] = int) -> None:
        self.idx_path, self.key_type = os.fspath(idx_path), key_type
        super().__init__(uri, flag)

    def open(self) -> None:
        super().open()
        self.idx = {} if self.writable else self._records.read_index(self.idx_path, self.key_type)
        self.keys = list(self.idx)

    def _written_paths(self) -> list[str]:
        return [self.uri, self.idx_path]

    def _offset(self, idx: Any) -> int:
        self._check(writing=False)
        if idx not in self.idx:
            raise KeyError(f"{self.idx_path} has no key {idx!r}")
        return self.idx[idx]

    def seek(self, idx: Any) -> None:
        """Make the record with that key the next to be read."""
        self._position = self._offset(idx)

    def read_idx(self, idx: Any) -> bytes:
        """The record with that key. Threads may call this at the same time."""
        offset = self._offset(idx)
        record, self._position = self._records.read_at(offset, self.idx_path)
        return record

    def write_idx(self, idx: Any, buf: bytes) -> None:
        """Append a record under a new key."""
        key, offset = self.key_type(idx), self.tell()
        if key in self.idx:
            raise MXNetValueError(f"{self.idx_path} has the key {key!r} already")
        if not set(str(key)).isdisjoint("\t\r\n"):
            raise MXNetValueError(f"a key cannot hold a tab or a line end: {key!r}")
        self.write(buf)
        self._files[1].write(f"{key}\t{offset}\n".encode())
        self.idx[key] = offset
        self.keys.append(key)


def pack_img(header: Any, img: Any, quality: int = 95, img_fmt: str = ".jpg") -> bytes:
    """`pack` for a BGR image. `quality` is JPEG's, up to 100, or PNG's compression, up to 9."""
    return pack(header, pictures.encode(np.asarray(img), img_fmt, quality))


def unpack_img(s: bytes, iscolor: int = -1) -> tuple[IRHeader, np.ndarray]:
    """The header and the BGR image. `iscolor` is 1 for colour, 0 for grey, and -1 for what was stored."""
    header, encoded = unpack(s)
    return header, pictures.decode_with_flags(encoded, iscolor, f"the record with id {header.id}")
