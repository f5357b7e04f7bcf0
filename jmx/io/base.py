"""What every iterator is, and what it yields."""

from __future__ import annotations

from collections import namedtuple
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from jmx.base import MXNetTypeError, MXNetValueError


class DataDesc(namedtuple("DataDesc", ["name", "shape"])):
    """The name and shape of an input, which it unpacks to, and also its `dtype` and `layout`."""

    dtype: Any
    layout: str | None

    def __new__(cls, name: str, shape: Any, dtype: Any = np.float32, layout: str | None = "NCHW") -> Self:
        desc = super().__new__(cls, name, shape)
        desc.dtype, desc.layout = dtype, layout
        return desc

    def __repr__(self) -> str:
        return f"DataDesc[{self.name},{self.shape},{self.dtype},{self.layout}]"

    @staticmethod
    def get_batch_axis(layout: str | None) -> int:
        """The place of ``N`` in `layout`: -1 if it has none, and 0 if there is no layout."""
        return 0 if layout is None else layout.find("N")

    @staticmethod
    def get_list(shapes: Sequence[Any], types: Sequence[Any] | None) -> list[DataDesc]:
        """Descriptions from pairs of name and shape, and pairs of name and dtype."""
        dtypes = dict(types or ())
        return [DataDesc(name, shape, dtypes[name] if types else np.float32) for name, shape in shapes]


class DataBatch:
    """Lists of input and label arrays. The last `pad` rows only fill the batch up."""

    def __init__(
        self,
        data: Any,
        label: Any = None,
        pad: int | None = None,
        index: Any = None,
        bucket_key: Any = None,
        provide_data: Any = None,
        provide_label: Any = None,
    ) -> None:
        for name, arrays in (("data", data), ("label", label)):
            if arrays is not None and not isinstance(arrays, list | tuple):
                raise MXNetTypeError(f"a batch's {name} is a list of arrays, not {type(arrays).__name__}")
        self.data, self.label, self.pad, self.index = data, label, pad, index
        self.bucket_key, self.provide_data, self.provide_label = bucket_key, provide_data, provide_label

    def __str__(self) -> str:
        data, label = ([each.shape for each in part] if part else None for part in (self.data, self.label))
        return f"{type(self).__name__}: data shapes: {data} label shapes: {label}"


class DataIter:
    """A source of batches that `reset` rewinds. Override `next`, or `iter_next` and the getters."""

    def __init__(self, batch_size: int = 0) -> None:
        self.batch_size = batch_size

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        return self.next()

    def next(self) -> Any:
        """The next batch. Raises `StopIteration` at the end of a pass."""
        if not self.iter_next():
            raise StopIteration
        return DataBatch(self.getdata(), self.getlabel(), self.getpad(), self.getindex())

    def reset(self) -> None:
        """Begin a new pass."""

    def iter_next(self) -> Any:
        """Move to the next batch, and say whether there is one."""

    def getdata(self) -> Any:
        """The inputs of the current batch."""

    def getlabel(self) -> Any:
        """The labels of the current batch."""

    def getindex(self) -> Any:
        """The ids of the current batch's samples, if they have any."""

    def getpad(self) -> Any:
        """How many rows at the end of the current batch are padding."""


class CountedIter(DataIter):
    """An iterator over a known number of samples. It decides which of them make up each batch.

    `last_batch_handle` says what becomes of samples that do not fill a batch:
    ``pad`` fills it from the start of the pass, ``discard`` drops them, ``roll_over`` puts them first in the
    next pass, and ``resume`` pads and then leaves the samples that it borrowed out of the next pass.
    """

    def __init__(self, num_data: int, batch_size: int, last_batch_handle: str) -> None:
        if not isinstance(batch_size, int | np.integer) or batch_size < 1:
            raise MXNetValueError(f"batch_size must be a positive integer, not {batch_size!r}")
        if last_batch_handle not in ("pad", "discard", "roll_over", "resume"):
            raise MXNetValueError(
                f"last_batch_handle is pad, discard or roll_over, not {last_batch_handle!r}"
            )
        super().__init__(int(batch_size))
        self.num_data, self.last_batch_handle = num_data, last_batch_handle
        #: The order of the samples in this pass.
        self.idx = np.arange(num_data)
        self._begin_pass(finished=False)

    def _reorder(self) -> None:
        """Set `idx` for a new pass."""

    def _begin_pass(self, finished: bool) -> None:
        carried, skipped = self.idx[:0], 0
        if finished and self.last_batch_handle == "roll_over":
            carried = self._pass[len(self) * self.batch_size :].copy()
        elif finished and self.last_batch_handle == "resume" and self.num_data > self.batch_size:
            skipped = -len(self._pass) % self.batch_size
        self._reorder()
        self._pass: np.ndarray = np.concatenate([carried, self.idx[skipped:]])
        self._carried, self.cursor = len(carried), -self.batch_size

    def reset(self) -> None:
        self._begin_pass(finished=self.cursor >= (len(self) - 1) * self.batch_size)

    def hard_reset(self) -> None:
        """Begin a new pass that takes nothing over from this one."""
        self._begin_pass(finished=False)

    def __len__(self) -> int:
        """The number of batches in this pass."""
        whole, rest = divmod(len(self._pass), self.batch_size)
        return whole + (rest > 0 and self.last_batch_handle in ("pad", "resume"))

    def __bool__(self) -> bool:
        return True

    def iter_next(self) -> bool:
        self.cursor += self.batch_size
        return self.cursor < len(self) * self.batch_size

    def _rows(self, start: int) -> np.ndarray:
        """The samples of the batch that begins at `start`."""
        if start < 0:
            raise MXNetValueError("there is no current batch before the first call of next or iter_next")
        rows = self._pass[start : start + self.batch_size]
        missing = self.batch_size - len(rows)
        return np.concatenate([rows, np.resize(self.idx[:missing], missing)]) if missing else rows

    def getpad(self) -> int:
        if self.cursor == 0 and self._carried:
            return self._carried
        return max(0, self.cursor + self.batch_size - len(self._pass))


def shard(count: int, num_parts: int, part_index: int) -> range:
    """One of `num_parts` runs that together hold each of `count` samples once."""
    if not 0 <= part_index < num_parts:
        raise MXNetValueError(f"part_index must lie in 0 to num_parts - 1; got {part_index} and {num_parts}")
    return range(-(-count * part_index // num_parts), -(-count * (part_index + 1) // num_parts))
