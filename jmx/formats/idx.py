"""The IDX format of MNIST and Fashion-MNIST."""

from __future__ import annotations

import gzip
import math
import os
import struct
import zlib

import numpy as np

from jmx.formats.atomic import Path
from jmx.formats.errors import FormatError, open_binary

_MOST_BYTES = 1 << 33


def _read_bytes(path: Path, axes: int) -> np.ndarray:
    with open_binary(path) as stored:
        file = gzip.GzipFile(fileobj=stored) if os.fspath(path).lower().endswith(".gz") else stored
        try:
            magic, *shape = struct.unpack(f">{1 + axes}I", file.read(4 + 4 * axes))
            if magic != 0x800 + axes:
                raise FormatError(f"{path} is no IDX file of {'images' if axes == 3 else 'labels'}")
            if math.prod(shape) > _MOST_BYTES:
                raise FormatError(f"{path} claims the shape {tuple(shape)}; the limit is 8 GiB")
            data = file.read(math.prod(shape) + 1)
        except (struct.error, OSError, EOFError, zlib.error) as error:
            raise FormatError(f"{path} is cut or corrupt: {error}") from None
    if len(data) != math.prod(shape):
        raise FormatError(f"{path} is cut or corrupt: its data does not have the shape {tuple(shape)}")
    return np.frombuffer(data, np.uint8).reshape(shape)


def read_labelled_images(images_path: Path, labels_path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Read-only uint8 arrays of shapes (count, height, width) and (count,). A `.gz` file is unpacked."""
    images, labels = _read_bytes(images_path, 3), _read_bytes(labels_path, 1)
    if len(images) != len(labels):
        raise FormatError(
            f"{images_path} has {len(images)} images, but {labels_path} has {len(labels)} labels"
        )
    return images, labels
