"""Opening a file to read, and the errors of reading it."""

from __future__ import annotations

import contextlib
import io
from collections.abc import Iterator
from typing import BinaryIO, TextIO

from jmx.base import MXNetError, MXNetValueError
from jmx.formats.atomic import Path


class FormatError(MXNetValueError):
    """A file that is cut, corrupt or of another kind."""


class MissingFile(MXNetError, FileNotFoundError):
    """MXNet's programs catch this as an `MXNetError`, and Python's as a `FileNotFoundError`."""


def open_binary(path: Path) -> BinaryIO:
    """`path`, open for reading."""
    try:
        return open(path, "rb")
    except FileNotFoundError:
        raise MissingFile(f"{path} does not exist") from None
    except OSError as error:
        raise MXNetError(f"cannot read {path}: {error.strerror}") from None


@contextlib.contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """`path` as UTF-8 text, with or without a byte order mark, and with any line ends."""
    try:
        with io.TextIOWrapper(open_binary(path), "utf-8-sig") as file:
            yield file
    except UnicodeDecodeError as error:
        raise FormatError(
            f"{path} is not UTF-8 text (it holds the byte {error.object[error.start]:#04x}); save it as UTF-8"
        ) from None
