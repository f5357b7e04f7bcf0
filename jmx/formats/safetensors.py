"""Named arrays in the safetensors format."""

from __future__ import annotations

from collections.abc import Mapping
from typing import BinaryIO

import numpy as np

from jmx.base import DTYPE_FLAGS
from jmx.formats.atomic import Path
from jmx.formats.errors import FormatError, open_binary


def read_dict(path: Path) -> dict[str, np.ndarray]:
    from safetensors import SafetensorError, numpy

    open_binary(path).close()
    try:
        arrays = numpy.load_file(path)
    except (SafetensorError, AttributeError, TypeError, ValueError) as error:
        raise FormatError(f"cannot load {path}: {error}") from None
    for name, array in arrays.items():
        if array.dtype not in DTYPE_FLAGS:
            raise FormatError(f"cannot load {path}: {name!r} has the unsupported dtype {array.dtype}")
    return arrays


def write_dict(file: BinaryIO, arrays: Mapping[str, np.ndarray]) -> None:
    from safetensors import numpy

    file.write(numpy.save({name: np.asarray(array, order="C") for name, array in arrays.items()}))
