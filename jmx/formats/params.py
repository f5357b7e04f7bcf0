"""MXNet's NDArray list (`.params`), in every version. docs/formats.md gives the layout."""

from __future__ import annotations

import io
import math
import struct
from collections.abc import Mapping, Sequence
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from jmx.base import DTYPE_FLAGS, FLAG_DTYPES
from jmx.engine.values import host_buffer
from jmx.formats.errors import FormatError

_LIST_MAGIC = 0x112
_V1, _V2, _V3 = 0xF993FAC8, 0xF993FAC9, 0xF993FACA
_STORAGE_TYPES = ("default", "row_sparse", "csr")
_DEVICE_TYPES = (1, 2, 3, 5)
_MOST_AXES = 32
_SHARED_SIZES, _SLAB_BYTES, _ALIGNMENT = range(1 << 16, 1 << 23), 1 << 25, 64

Shape = tuple[int, ...]


class Sparse(NamedTuple):
    """A sparse record. `aux` is `(indices,)` for row_sparse, and `(indptr, indices)` for csr."""

    stype: str
    shape: Shape
    values: np.ndarray
    aux: tuple[np.ndarray, ...]

    def to_dense(self) -> np.ndarray:
        dense = host_buffer(self.shape, self.values.dtype, np.zeros)
        if self.stype == "csr":
            indptr, columns = self.aux
            dense[np.repeat(np.arange(len(indptr) - 1), np.diff(indptr)), columns] = self.values
        elif self.values.size:
            dense[self.aux[0]] = self.values
        return dense


Record = np.ndarray | Sparse


class _Reader:
    """Checks every size against the bytes that are left, so that no lie makes it allocate."""

    def __init__(self, file: Any, source: str) -> None:
        self.file, self.source, self.place = file, source, "its header"
        self.left = file.seek(0, io.SEEK_END)
        file.seek(0)
        self.slab: np.ndarray = np.empty(0, np.uint8)

    def error(self, cause: str) -> FormatError:
        return FormatError(f"cannot load {self.source}: {self.place} {cause}")

    def claim(self, size: int) -> int:
        if size > self.left:
            raise self.error(f"needs {size:,} bytes, but only {self.left:,} are left; it is cut or corrupt")
        self.left -= size
        return size

    def numbers(self, code: str, count: int = 1) -> tuple[int, ...]:
        layout = f"<{count}{code}"
        return struct.unpack(layout, self.file.read(self.claim(struct.calcsize(layout))))

    def number(self, code: str) -> int:
        return self.numbers(code)[0]

    def peek(self) -> int:
        ahead = self.file.read(4)
        self.file.seek(-len(ahead), io.SEEK_CUR)
        return int.from_bytes(ahead, "little")

    def shape(self, axes: int | None = None, code: str = "q") -> Shape | None:
        """None is the shape of an array that was never given one."""
        axes = self.number("i") if axes is None else axes
        if axes == -1:
            return None
        if not 0 <= axes <= _MOST_AXES:
            raise self.error(f"claims {axes:,} axes; the limit is {_MOST_AXES}")
        shape = self.numbers(code, axes)
        if min(shape, default=0) < 0 or math.prod(filter(None, shape)) >= 1 << 59:
            raise self.error(f"has the impossible shape {shape}")
        return shape

    def dtype(self) -> np.dtype:
        flag = self.number("i")
        if flag not in FLAG_DTYPES:
            raise self.error(f"has the unknown dtype number {flag}")
        return FLAG_DTYPES[flag]

    def allocate(self, shape: Shape, dtype: np.dtype, size: int) -> np.ndarray:
        """Middling arrays share slabs, which get huge pages: faulting small ones costs more than reading."""
        if size not in _SHARED_SIZES:
            return host_buffer(shape, dtype)
        if size > len(self.slab):
            self.slab = host_buffer((min(_SLAB_BYTES, size + self.left),), np.dtype(np.uint8))
        array, self.slab = np.ndarray(shape, dtype, self.slab), self.slab[size + -size % _ALIGNMENT :]
        return array

    def array(self, shape: Shape, dtype: np.dtype) -> np.ndarray:
        size = self.claim(math.prod(shape) * dtype.itemsize)
        array = self.allocate(shape, dtype, size)
        if self.file.readinto(_as_bytes(array)) != size:
            raise self.error("was cut while it was being read")
        return array

    def record(self) -> Record:
        version = self.number("I")
        storage = self.number("i") if version in (_V2, _V3) else 0
        if not 0 <= storage < len(_STORAGE_TYPES):
            raise self.error(f"has the unknown storage type {storage}")
        if storage:
            self.shape()  # That of the values, which MXNet gets wrong if it is still computing them.
        shape = self.shape() if version in (_V1, _V2, _V3) else self.shape(version, "I")
        # Before V3 no axes meant no data. Yet MXNet 1.9 writes scalars so, which it cannot read back.
        has_scalar = version == _V3 or (version == _V2 and self.peek() in _DEVICE_TYPES)
        if shape is None or not (shape or has_scalar):
            return np.zeros(0, np.float32)
        self.numbers("i", 2)  # The device that it was saved from.
        dtype = self.dtype()
        if not storage:
            return self.array(shape, dtype)
        layouts = [(self.dtype(), self.shape() or (0,)) for _ in range(storage)]
        values = self.array((layouts[-1][1][0], *(shape[1:] if storage == 1 else ())), dtype)
        aux = tuple(self.array(aux_shape, aux_dtype) for aux_dtype, aux_shape in layouts)
        sparse = Sparse(_STORAGE_TYPES[storage], shape, values, aux)
        if not _is_consistent(sparse):
            raise self.error(f"has {sparse.stype} indices that do not fit its values or its shape {shape}")
        return sparse

    def name(self) -> str:
        try:
            return self.file.read(self.claim(self.number("Q"))).decode()
        except UnicodeDecodeError:
            raise self.error("is not UTF-8 text") from None


def _is_consistent(sparse: Sparse) -> bool:
    stype, shape, _, aux = sparse
    if not shape or any(each.ndim != 1 or each.dtype.kind != "i" for each in aux):
        return False
    indices = aux[-1]
    if stype == "row_sparse":
        return bool(np.all((indices >= 0) & (indices < shape[0])))
    indptr = aux[0]
    if len(shape) != 2 or np.any((indices < 0) | (indices >= shape[1])):
        return False
    if not len(indptr):
        return not len(indices)
    ends_fit = len(indptr) == shape[0] + 1 and indptr[0] == 0 and indptr[-1] == len(indices)
    return ends_fit and bool(np.all(indptr[:-1] <= indptr[1:]))


def _as_bytes(array: np.ndarray) -> Any:
    return array.reshape(-1).view(np.uint8).data


def read_list(file: BinaryIO, source: str) -> list[Record] | dict[str, Record]:
    """The arrays of a seekable file, by name if it has names. `source` is what errors call it."""
    reader = _Reader(file, source)
    if reader.left < 8 or reader.number("Q") != _LIST_MAGIC:
        raise reader.error("is not that of a file that nd.save wrote")
    _, count = reader.numbers("Q", 2)
    if count * 4 > reader.left:
        raise reader.error(f"claims {count:,} arrays in {reader.left:,} bytes; it is cut or corrupt")
    records = []
    for index in range(count):
        reader.place = f"array {index + 1} of {count}"
        records.append(reader.record())
    reader.place = "its list of names"
    name_count = reader.number("Q")
    if name_count not in (0, count):
        raise reader.error(f"has {name_count:,} entries for {count} arrays")
    named = dict(zip([reader.name() for _ in range(name_count)], records))
    if len(named) != name_count:
        raise reader.error("holds a name twice")
    if reader.left:
        raise reader.error(f"is followed by {reader.left:,} stray bytes")
    return named or records


def decode_record(data: bytes | bytearray, source: str = "the array") -> Record:
    """The one record in `data`, which is how MXNet pickles an NDArray."""
    reader = _Reader(io.BytesIO(data), source)
    reader.place = "its record"
    return reader.record()


def _packed_shape(shape: Shape) -> bytes:
    return struct.pack(f"<i{len(shape)}q", len(shape), *shape)


def _write_record(file: BinaryIO, record: Record, numpy_shapes: bool) -> None:
    if isinstance(record, Sparse):
        values, aux = record.values, record.aux
        file.write(struct.pack("<Ii", _V2, _STORAGE_TYPES.index(record.stype)) + _packed_shape(values.shape))
    else:
        values, aux = record, ()
        file.write(struct.pack("<Ii", _V3 if numpy_shapes else _V2, 0))
    file.write(_packed_shape(record.shape) + struct.pack("<3i", 1, 0, DTYPE_FLAGS[values.dtype]))
    for each in aux:
        file.write(struct.pack("<i", DTYPE_FLAGS[each.dtype]) + _packed_shape(each.shape))
    for each in (values, *aux):
        file.write(_as_bytes(np.ascontiguousarray(each)))


def write_list(
    file: BinaryIO, arrays: Sequence[Record] | Mapping[str, Record], numpy_shapes: bool = False
) -> None:
    """Write V2 records, or V3 with `numpy_shapes` or if there is a scalar, which only V3 can hold."""
    names, records = (list(arrays), list(arrays.values())) if isinstance(arrays, Mapping) else ([], arrays)
    numpy_shapes = numpy_shapes or any(record.shape == () for record in records)
    file.write(struct.pack("<3Q", _LIST_MAGIC, 0, len(records)))
    for record in records:
        _write_record(file, record, numpy_shapes)
    file.write(struct.pack("<Q", len(names)))
    for name in map(str.encode, names):
        file.write(struct.pack("<Q", len(name)) + name)


def encode_record(record: Record) -> bytes:
    """The inverse of `decode_record`."""
    file = io.BytesIO()
    _write_record(file, record, numpy_shapes=record.shape == ())
    return file.getvalue()
