"""Batches from arrays in memory."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Mapping
from typing import Any

import numpy as np

from jmx.base import MXNetTypeError, MXNetValueError, float32
from jmx.io.base import CountedIter, DataDesc
from jmx.ndarray import NDArray, sparse_storage
from jmx.ndarray.conversion import to_host
from jmx.ndarray.creation import array
from jmx.ndarray.host import adopt, as_host, take_rows
from jmx.ndarray.sparse import CSRNDArray, csr_matrix

Named = list[tuple[str, Any]]


def _kept(source: Any) -> Any:
    """An NDArray, unless it is an HDF5 data set, which may be too large to hold."""
    if isinstance(source, NDArray) or type(source).__module__.startswith("h5py."):
        return source
    return csr_matrix(source) if hasattr(source, "tocsr") else array(source)


def _named(sources: Any, name: str) -> Named:
    if sources is None:
        return []
    if isinstance(sources, Mapping):
        items = sources.items()
        pairs = list(items) if isinstance(sources, OrderedDict) else sorted(items, key=lambda pair: pair[0])
    elif isinstance(sources, list | tuple):
        pairs = [(f"_{i}_{name}" if len(sources) > 1 else name, each) for i, each in enumerate(sources)]
    elif hasattr(sources, "shape"):
        pairs = [(name, sources)]
    else:
        raise MXNetTypeError(
            f"{name} must be an array, or a list or dict of them, not {type(sources).__name__}"
        )
    return [(key, _kept(each)) for key, each in pairs]


class NDArrayIter(CountedIter):
    """Batches of the rows of arrays.

    Args:
        data, label: An array, a list of arrays or a dict of them. NumPy arrays become float32. CSR data stays CSR.
        shuffle: Whether each pass takes a new order, from `numpy.random`.
        last_batch_handle: ``pad``, ``discard`` or ``roll_over``.
    """

    def __init__(
        self,
        data: Any,
        label: Any = None,
        batch_size: int = 1,
        shuffle: bool = False,
        last_batch_handle: str = "pad",
        data_name: str = "data",
        label_name: str = "softmax_label",
        layout: str = "NCHW",
    ) -> None:
        self.data, self.label = _named(data, data_name), _named(label, label_name)
        shapes = {name: tuple(source.shape) for name, source in self.data + self.label}
        if not self.data:
            raise MXNetValueError("NDArrayIter needs at least one array of data")
        if len({source.shape[:1] for _, source in self.data + self.label}) > 1 or () in shapes.values():
            raise MXNetValueError(f"the arrays must have one number of rows, but their shapes are {shapes}")
        self.data_list = [source for _, source in self.data + self.label]
        if last_batch_handle != "discard" and any(isinstance(each, CSRNDArray) for each in self.data_list):
            raise NotImplementedError("as in MXNet, CSR data needs last_batch_handle='discard'")
        self.num_source, self.shuffle, self.layout = len(self.data_list), shuffle, layout
        self._matrices: dict[int, tuple[Any, Any]] = {}
        self._permutation = np.arange(self.data_list[0].shape[0])
        super().__init__(len(self._permutation), batch_size, last_batch_handle)

    def _reorder(self) -> None:
        if self.shuffle:  # Permuting twice gives the order that MXNet gives for the same seed.
            np.random.shuffle(self._permutation)
            self.idx = self.idx[self._permutation]

    def _described(self, sources: Named) -> list[DataDesc]:
        return [
            DataDesc(
                name,
                (self.batch_size, *source.shape[1:]),
                source.dtype if isinstance(source, NDArray) else np.float32,
                self.layout,
            )
            for name, source in sources
        ]

    @property
    def provide_data(self) -> list[DataDesc]:
        return self._described(self.data)

    @property
    def provide_label(self) -> list[DataDesc]:
        return self._described(self.label)

    def _batch(self, source: Any) -> NDArray:
        rows = self._rows(self.cursor)
        if isinstance(source, CSRNDArray):
            stored, matrix = self._matrices.get(id(source), (None, None))
            if stored is not source._stored:  # Converting reads every index, so it waits for a change.
                stored, matrix = self._matrices[id(source)] = (
                    source._stored,
                    sparse_storage.to_scipy(source._stored),
                )
            return csr_matrix(matrix[rows], ctx=source.context, dtype=source.dtype)
        if isinstance(source, NDArray):
            return adopt(take_rows(as_host(source), rows), source.context)
        ascending, places = np.unique(rows, return_inverse=True)
        return adopt(to_host(source[ascending][places], float32))

    def getdata(self) -> list[NDArray]:
        return [self._batch(source) for _, source in self.data]

    def getlabel(self) -> list[NDArray]:
        return [self._batch(source) for _, source in self.label]
