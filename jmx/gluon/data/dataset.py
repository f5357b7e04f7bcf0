"""Data sets: anything with a length whose samples are numbered."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from jmx.base import MXNetTypeError, MXNetValueError
from jmx.engine import host_mode
from jmx.engine.state import state
from jmx.gluon.data.sampler import FilterSampler, Sampler, SequentialSampler
from jmx.ndarray import NDArray


class Dataset:
    """Subclasses define `__getitem__` and `__len__`."""

    def __getitem__(self, idx: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define __getitem__")

    def __len__(self) -> int:
        raise NotImplementedError(f"{type(self).__name__} does not define __len__")

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))

    def filter(self, fn: Callable[[Any], Any]) -> Dataset:
        """The samples for which `fn` is true."""
        return self.sample(FilterSampler(fn, self))

    def shard(self, num_shards: int, index: int) -> Dataset:
        """One of `num_shards` runs of samples. The first runs are longer by one if they cannot be equal."""
        if not 0 <= index < num_shards:
            raise MXNetValueError(f"there is no shard {index} among {num_shards}")
        length, longer = divmod(len(self), num_shards)
        return self.sample(SequentialSampler(length + (index < longer), index * length + min(index, longer)))

    def take(self, count: int | None) -> Dataset:
        """At most the first `count` samples; None takes all."""
        return self.sample(SequentialSampler(len(self) if count is None else min(count, len(self))))

    def sample(self, sampler: Sampler) -> Dataset:
        """The samples that one pass of `sampler` names."""
        if not isinstance(sampler, Sampler):
            raise MXNetTypeError(f"sample takes a Sampler, not {type(sampler).__name__}")
        return _SampledDataset(self, sampler)

    def transform(self, fn: Callable[..., Any], lazy: bool = True) -> Dataset:
        """The results of `fn`, which gets a tuple sample as separate arguments.

        With `lazy`, it runs whenever a sample is asked for; without, once for all samples, now.
        """
        transformed = _LazyTransformDataset(self, fn)
        return transformed if lazy else SimpleDataset(list(transformed))

    def transform_first(self, fn: Callable[[Any], Any], lazy: bool = True) -> Dataset:
        """`transform` for the first part of each sample only, so that labels stay as they are."""
        return self.transform(_TransformFirstClosure(fn), lazy)


class SimpleDataset(Dataset):
    """The items of a list or the rows of an array."""

    def __init__(self, data: Any) -> None:
        self._data = data

    def __getitem__(self, idx: Any) -> Any:
        return self._data[idx]

    def __len__(self) -> int:
        return len(self._data)


class ArrayDataset(Dataset):
    """Sample `i` is the tuple of every argument's item `i`, or with one argument, that item."""

    def __init__(self, *args: Any) -> None:
        lengths = [len(each) for each in args]
        if len(set(lengths)) != 1:
            raise MXNetValueError(f"ArrayDataset takes one or more arrays of one length, not {lengths}")
        self._length = lengths[0]
        # An item of a vector NDArray has shape (1,), where a label should be a number.
        self._data = [
            each.asnumpy() if isinstance(each, NDArray) and each.ndim == 1 else each for each in args
        ]

    def __getitem__(self, idx: Any) -> Any:
        return self._data[0][idx] if len(self._data) == 1 else tuple([each[idx] for each in self._data])

    def __len__(self) -> int:
        return self._length


class _SampledDataset(Dataset):
    def __init__(self, dataset: Dataset, sampler: Sampler) -> None:
        self._dataset = dataset
        self._indices: Sequence[int] = list(iter(sampler))

    def __getitem__(self, idx: int) -> Any:
        return self._dataset[self._indices[idx]]

    def __len__(self) -> int:
        return len(self._indices)


class _LazyTransformDataset(SimpleDataset):
    def __init__(self, data: Dataset, fn: Callable[..., Any]) -> None:
        super().__init__(data)
        self._fn = fn

    def __getitem__(self, idx: Any) -> Any:
        if not state.host:
            with host_mode():
                return self[idx]
        sample = self._data[idx]
        return self._fn(*sample) if isinstance(sample, tuple) else self._fn(sample)


class _TransformFirstClosure:
    """A class, so that the data set can be pickled."""

    def __init__(self, fn: Callable[[Any], Any]) -> None:
        self._fn = fn

    def __call__(self, first: Any, *rest: Any) -> Any:
        return (self._fn(first), *rest) if rest else self._fn(first)
