"""Iterators around other iterators."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

from jmx.base import MXNetValueError
from jmx.engine import host_mode
from jmx.io.base import DataBatch, DataDesc, DataIter
from jmx.ndarray import NDArray


class _Wrapper(DataIter):
    current_batch: Any = None

    def next(self) -> DataBatch:
        if not self.iter_next():
            raise StopIteration
        return self.current_batch

    def getdata(self) -> Any:
        return self.current_batch.data

    def getlabel(self) -> Any:
        return self.current_batch.label

    def getindex(self) -> Any:
        return self.current_batch.index

    def getpad(self) -> Any:
        return self.current_batch.pad


class ResizeIter(_Wrapper):
    """Passes of `size` batches from `data_iter`, which starts again whenever it runs out.

    With `reset_internal`, it also starts again at each `reset`.
    """

    def __init__(self, data_iter: Any, size: int, reset_internal: bool = True) -> None:
        super().__init__(data_iter.batch_size)
        self.data_iter, self.size, self.reset_internal, self.cur = data_iter, size, reset_internal, 0
        self.provide_data, self.provide_label = data_iter.provide_data, data_iter.provide_label
        if hasattr(data_iter, "default_bucket_key"):
            self.default_bucket_key = data_iter.default_bucket_key

    def __len__(self) -> int:
        return self.size

    def reset(self) -> None:
        self.cur = 0
        if self.reset_internal:
            self.data_iter.reset()

    def iter_next(self) -> bool:
        if self.cur >= self.size:
            return False
        self.current_batch = _next_or_none(self.data_iter)
        if self.current_batch is None:
            self.data_iter.reset()
            self.current_batch = _next_or_none(self.data_iter)
        if self.current_batch is None:
            raise MXNetValueError("the iterator inside ResizeIter has no batches")
        self.cur += 1
        return True


def _next_or_none(batches: Any) -> Any:
    try:
        return batches.next()
    except StopIteration:
        return None


def _fetch(batches: Any) -> Any:
    """The next batch, safe from an iterator that will write the one after it into the same arrays."""
    with host_mode():
        batch = copy.copy(_next_or_none(batches))
        if batch is not None:
            batch.data, batch.label = (
                part and [each.copy() if isinstance(each, NDArray) else each for each in part]
                for part in (batch.data, batch.label)
            )
    return batch


Renaming = Sequence[Mapping[str, str]] | None


class PrefetchingIter(_Wrapper):
    """Reads one batch ahead from each of `iters`, on threads, and joins their arrays in one batch.

    `rename_data` and `rename_label` hold, for each iterator, a dict from its names to new ones.
    """

    def __init__(self, iters: Any, rename_data: Renaming = None, rename_label: Renaming = None) -> None:
        self.iters = list(iters) if isinstance(iters, list | tuple) else [iters]
        if not self.iters:
            raise MXNetValueError("PrefetchingIter needs at least one iterator")
        self.n_iter, self.rename_data, self.rename_label = len(self.iters), rename_data, rename_label
        super().__init__(self.provide_data[0][1][0])
        self._threads = ThreadPoolExecutor(self.n_iter, "jmx-prefetch")
        self._read_ahead()

    def _read_ahead(self) -> None:
        self._ahead = [self._threads.submit(_fetch, each) for each in self.iters]

    def _renamed(self, attribute: str, renaming: Renaming) -> list[Any]:
        groups = [getattr(each, attribute) or [] for each in self.iters]
        if renaming is None:
            return [desc for group in groups for desc in group]
        return [
            DataDesc(
                names.get(desc[0], desc[0]), desc[1], **(vars(desc) if isinstance(desc, DataDesc) else {})
            )
            for names, group in zip(renaming, groups, strict=True)
            for desc in group
        ]

    @property
    def provide_data(self) -> list[Any]:
        return self._renamed("provide_data", self.rename_data)

    @property
    def provide_label(self) -> list[Any]:
        return self._renamed("provide_label", self.rename_label)

    def reset(self) -> None:
        wait(self._ahead)
        for each in self.iters:
            each.reset()
        self._read_ahead()

    def iter_next(self) -> bool:
        batches = [each.result() for each in self._ahead]
        if all(batch is None for batch in batches):
            return False
        if None in batches or len({batch.pad for batch in batches}) > 1:
            raise MXNetValueError("the iterators inside PrefetchingIter have different numbers of samples")
        first = batches[0]
        data, label = (
            [x for batch in batches for x in getattr(batch, part) or ()] for part in ("data", "label")
        )
        bucket_key = getattr(first, "bucket_key", None)
        self.current_batch = DataBatch(
            data, label, first.pad, first.index, bucket_key, self.provide_data, self.provide_label
        )
        if self.n_iter == 1 and self.rename_data is self.rename_label is None and first.provide_data:
            self.current_batch.provide_data, self.current_batch.provide_label = (
                first.provide_data,
                first.provide_label,
            )
        self._read_ahead()
        return True
