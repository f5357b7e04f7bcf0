"""A sampler for cutting a long sequence into parallel streams."""

from __future__ import annotations

from collections.abc import Iterator

from jmx.base import MXNetAssertionError
from jmx.gluon.data.sampler import Sampler


class IntervalSampler(Sampler):
    """Every `interval`-th number below `length`, from 0; with `rollover`, then from 1, from 2 and so on."""

    def __init__(self, length: int, interval: int, rollover: bool = True) -> None:
        if not 0 < interval <= length:
            raise MXNetAssertionError(
                f"the interval must lie between 1 and the length, {length}; it is {interval}"
            )
        self._length, self._interval, self._rollover = length, interval, rollover

    def __iter__(self) -> Iterator[int]:
        for start in range(self._interval if self._rollover else 1):
            yield from range(start, self._length, self._interval)

    def __len__(self) -> int:
        return self._length if self._rollover else -(-self._length // self._interval)
