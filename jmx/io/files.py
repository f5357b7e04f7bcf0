"""Batches from CSV, LibSVM and MNIST files."""

from __future__ import annotations

import logging
import math
from typing import Any

import numpy as np

from jmx.base import FLOAT_DTYPES, MXNetValueError, as_dtype
from jmx.context import cpu
from jmx.formats import idx
from jmx.formats.atomic import Path
from jmx.formats.libsvm import LibSvmTable
from jmx.formats.tables import NumberTable, RowFile
from jmx.io.base import CountedIter, DataBatch, DataDesc, shard
from jmx.ndarray import NDArray
from jmx.ndarray.host import adopt
from jmx.ndarray.sparse import csr_matrix
from jmx.ops.attributes import Shape, parser_for

_shape = parser_for(Shape)


class MXDataIter(CountedIter):
    """An iterator of one input and one label. `getdata` and `getlabel` give arrays here, not lists."""

    def _describe(
        self,
        data_name: str,
        data_shape: Shape,
        label_name: str,
        label_shape: Shape,
        dtype: Any,
        label_dtype: Any,
    ) -> None:
        self._label_shape = (self.batch_size, *(() if label_shape == (1,) else label_shape))
        self.provide_data = [DataDesc(data_name, (self.batch_size, *data_shape), as_dtype(dtype).type)]
        self.provide_label = [DataDesc(label_name, self._label_shape, as_dtype(label_dtype).type)]

    def _load(self) -> tuple[Any, Any, np.ndarray]:
        """New arrays or SciPy matrices of the data and the labels, and the ids of the batch at `cursor`."""
        raise NotImplementedError

    def iter_next(self) -> bool:
        if not super().iter_next():
            return False
        data, label, self._ids = self._load()
        self._data, self._label = (
            adopt(part.reshape(desc.shape))
            if isinstance(part, np.ndarray)
            else csr_matrix(part, ctx=cpu(), dtype=desc.dtype)
            for part, desc in zip((data, label), self.provide_data + self.provide_label)
        )
        return True

    def next(self) -> DataBatch:
        if not self.iter_next():
            raise StopIteration
        return DataBatch([self.getdata()], [self.getlabel()], self.getpad(), self.getindex())

    def getdata(self) -> NDArray:
        return self._data

    def getlabel(self) -> NDArray:
        return self._label

    def getindex(self) -> np.ndarray:
        return self._ids.astype(np.uint64)


def _check_one_length(data: RowFile, labels: RowFile) -> None:
    if len(data) != len(labels):
        raise MXNetValueError(f"{data.path} has {len(data)} rows, but {labels.path} has {len(labels)}")


class CSVIter(MXDataIter):
    """Batches of the rows of a CSV file, each reshaped to `data_shape`.

    Args:
        label_csv: A file with a row of labels for each row of data. Without it, labels are 0.
        round_batch: Whether the next pass skips the rows that filled up this pass's last batch.
        prefetch_buffer, ctx: Hints that change nothing.
    """

    def __init__(
        self,
        *,
        data_csv: Path,
        data_shape: Any,
        batch_size: int,
        label_csv: Path | None = None,
        label_shape: Any = (1,),
        round_batch: bool = True,
        dtype: Any = None,
        data_name: str = "data",
        label_name: str = "softmax_label",
        prefetch_buffer: int = 4,
        ctx: str = "gpu",
    ) -> None:
        self._table = NumberTable(data_csv, math.prod(_shape(data_shape)), as_dtype(dtype))
        self._labels = None
        if label_csv not in (None, "NULL"):
            self._labels = NumberTable(str(label_csv), math.prod(_shape(label_shape)), as_dtype(dtype))
            _check_one_length(self._table, self._labels)
        super().__init__(len(self._table), batch_size, "resume" if round_batch else "pad")
        self._describe(data_name, _shape(data_shape), label_name, _shape(label_shape), dtype, dtype)

    def _load(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rows = self._rows(self.cursor)
        data = self._table.take(rows)
        return (
            data,
            np.zeros(self._label_shape, data.dtype) if self._labels is None else self._labels.take(rows),
            rows,
        )


class LibSVMIter(MXDataIter):
    """CSR batches from a file whose lines are ``label index:value ...``, with indices from 0.

    Args:
        label_libsvm: Another such file, whose values replace the labels as CSR rows of `label_shape`.
        round_batch, prefetch_buffer, ctx: As for `CSVIter`.
    """

    def __init__(
        self,
        *,
        data_libsvm: Path,
        data_shape: Any,
        batch_size: int,
        label_libsvm: Path | None = None,
        label_shape: Any = (1,),
        num_parts: int = 1,
        part_index: int = 0,
        round_batch: bool = True,
        dtype: Any = None,
        data_name: str = "data",
        label_name: str = "softmax_label",
        prefetch_buffer: int = 4,
        ctx: str = "gpu",
    ) -> None:
        data_shape, label_shape = _shape(data_shape), _shape(label_shape)
        has_labels = label_libsvm not in (None, "NULL")
        if len(data_shape) != 1 or len(label_shape) != 1 or has_labels != (label_shape != (1,)):
            raise MXNetValueError(
                "the shapes have one axis; label_shape is above (1,) just if there is a label_libsvm"
            )
        self._table = LibSvmTable(data_libsvm, data_shape[0])
        self._labels = LibSvmTable(str(label_libsvm), label_shape[0]) if has_labels else None
        if self._labels is not None:
            _check_one_length(self._table, self._labels)
        self._share = shard(len(self._table), num_parts, part_index)
        super().__init__(len(self._share), batch_size, "resume" if round_batch else "pad")
        self._describe(data_name, data_shape, label_name, label_shape, dtype, dtype)

    def _load(self) -> tuple[Any, Any, np.ndarray]:
        rows = self._share.start + self._rows(self.cursor)
        labels, data = self._table.take(rows)
        if self._labels is None:
            return data, labels.astype(self.provide_label[0].dtype), rows
        return data, self._labels.take(rows)[1], rows


class MNISTIter(MXDataIter):
    """Whole batches from MNIST's files, with pixels divided by 256.

    Args:
        shuffle: Whether to take the samples in one random order, from `seed`, that every pass repeats.
        flat: Whether an image is a vector, and not (1, height, width).
        input_shape, data_shape, prefetch_buffer, ctx: Hints that change nothing.
    """

    def __init__(
        self,
        *,
        image: Path = "./train-images-idx3-ubyte",
        label: Path = "./train-labels-idx1-ubyte",
        batch_size: int = 128,
        shuffle: bool = True,
        flat: bool = False,
        seed: int = 0,
        silent: bool = False,
        num_parts: int = 1,
        part_index: int = 0,
        dtype: Any = None,
        data_name: str = "data",
        label_name: str = "softmax_label",
        input_shape: Any = None,
        data_shape: Any = None,
        prefetch_buffer: int = 4,
        ctx: str = "gpu",
    ) -> None:
        self._images, self._labels = idx.read_labelled_images(image, label)
        share = np.array(shard(len(self._images), num_parts, part_index), int)
        self._share = np.random.default_rng(seed).permutation(share) if shuffle else share
        if as_dtype(dtype) not in FLOAT_DTYPES:
            raise MXNetValueError(f"MNISTIter gives values from 0 to 1, which {dtype} cannot hold")
        super().__init__(len(share), batch_size, "discard")
        sides = self._images.shape[1:]
        self._describe(
            data_name, (math.prod(sides),) if flat else (1, *sides), label_name, (1,), dtype, dtype
        )
        if not silent:
            logging.info("MNISTIter: %d images from %s", len(share), image)

    def _load(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rows, data = self._share[self._rows(self.cursor)], self.provide_data[0]
        pixels = self._images[rows].astype(data.dtype) / data.dtype(256)
        return pixels, self._labels[rows].astype(data.dtype), rows
