"""The orders in which a `DataLoader` visits samples."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from jmx.base import MXNetValueError
from jmx.engine import host_mode


class Sampler:
    """An iterable of sample numbers, with a length."""

    def __iter__(self) -> Iterator[Any]:
        raise NotImplementedError(f"{type(self).__name__} does not define __iter__")

    def __len__(self) -> int:
        raise NotImplementedError(f"{type(self).__name__} does not define __len__")


class SequentialSampler(Sampler):
    """`length` numbers in order, from `start` on."""

    def __init__(self, length: int, start: int = 0) -> None:
        self._length, self._start = length, start

    def __iter__(self) -> Iterator[int]:
        yield from range(self._start, self._start + self._length)

    def __len__(self) -> int:
        return self._length


class RandomSampler(Sampler):
    """The numbers below `length`, in a new order from `numpy.random` each time."""

    def __init__(self, length: int) -> None:
        self._length = length

    def __iter__(self) -> Iterator[int]:
        return map(int, np.random.permutation(self._length))

    def __len__(self) -> int:
        return self._length


class FilterSampler(Sampler):
    """The numbers of the samples for which `fn` is true."""

    def __init__(self, fn: Callable[[Any], Any], dataset: Any) -> None:
        with host_mode():
            self._indices = [index for index in range(len(dataset)) if fn(dataset[index])]

    def __iter__(self) -> Iterator[int]:
        return iter(self._indices)

    def __len__(self) -> int:
        return len(self._indices)


class BatchSampler(Sampler):
    """Lists of `batch_size` numbers from `sampler`.

    `last_batch` says what becomes of a shorter last list: ``keep`` it, ``discard`` it, or ``rollover`` its
    numbers to the next pass.
    """

    def __init__(self, sampler: Any, batch_size: int, last_batch: str = "keep") -> None:
        if last_batch not in ("keep", "discard", "rollover"):
            raise MXNetValueError(f"last_batch is keep, discard or rollover, not {last_batch!r}")
        if not batch_size >= 1 or batch_size != int(batch_size):
            raise MXNetValueError(f"batch_size must be a positive integer, not {batch_size!r}")
        self._sampler, self._batch_size, self._last_batch = sampler, int(batch_size), last_batch
        self._prev: list[int] = []

    def __iter__(self) -> Iterator[list[int]]:
        indices, self._prev = self._prev, []
        for index in self._sampler:
            indices.append(index)
            if len(indices) == self._batch_size:
                yield indices
                indices = []
        if self._last_batch == "rollover":
            self._prev = indices
        elif indices and self._last_batch == "keep":
            yield indices

    def __len__(self) -> int:
        whole, rest = divmod(len(self._prev) + len(self._sampler), self._batch_size)
        return whole + (rest > 0 and self._last_batch == "keep")
