"""A `DataLoader` as a `DataIter`, for Module."""

from __future__ import annotations

from typing import Any

import numpy as np

from jmx.base import as_dtype
from jmx.io import DataDesc, DataIter
from jmx.ndarray import NDArray
from jmx.ndarray.conversion import to_host
from jmx.ndarray.host import adopt, as_host

__all__ = ["DataLoaderIter"]


class DataLoaderIter(DataIter):
    """The (data, label) batches of `loader` in `dtype`. Zeros fill a short batch up to the first one's size."""

    def __init__(
        self, loader: Any, data_name: str = "data", label_name: str = "softmax_label", dtype: Any = "float32"
    ) -> None:
        self._loader, self.dtype, self._batches = loader, dtype, iter(loader)
        self._waiting = [next(self._batches)]
        data, label = self._waiting[0]
        super().__init__(data.shape[0])
        self.provide_data = [DataDesc(data_name, data.shape, dtype)]
        self.provide_label = [DataDesc(label_name, label.shape, dtype)]

    def __len__(self) -> int:
        return len(self._loader)

    def reset(self) -> None:
        if not self._waiting:
            self._batches = iter(self._loader)

    def iter_next(self) -> bool:
        self._current: Any = self._waiting.pop() if self._waiting else next(self._batches, None)
        return self._current is not None

    def _filled(self, array: NDArray) -> list[NDArray]:
        rows = to_host(as_host(array), as_dtype(self.dtype))
        if self.getpad():
            rows = np.pad(rows, [(0, self.getpad())] + [(0, 0)] * (rows.ndim - 1))
        return [adopt(rows)]

    def getdata(self) -> list[NDArray]:
        return self._filled(self._current[0])

    def getlabel(self) -> list[NDArray]:
        return self._filled(self._current[1])

    def getpad(self) -> int:
        return self.batch_size - self._current[0].shape[0]
