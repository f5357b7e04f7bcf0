"""The errors of reading a file."""

from __future__ import annotations

from typing import BinaryIO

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
