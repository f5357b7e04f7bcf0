"""Turns what users pass to `fit` and `evaluate` into batches."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from jmx import ndarray as nd
from jmx.base import MXNetValueError
from jmx.gluon.data import ArrayDataset, DataLoader, Dataset
from jmx.io import DataIter

_DEFAULT_BATCH_SIZE = 32
_LARGEST_EXACT_FLOAT32 = 2**24


class WeightedBatch(NamedTuple):
    """A batch whose losses are each multiplied by their sample's weight."""

    data: Any
    label: Any
    weight: Any


class _Weighted:
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __len__(self) -> int:
        return len(self._loader)

    def __iter__(self) -> Iterator[WeightedBatch]:
        for batch in self._loader:
            if len(batch) != 3:
                raise MXNetValueError("with sample_weight=True, each batch must be (data, label, weight)")
            yield WeightedBatch(*batch)


def _is_array(given: Any) -> bool:
    return hasattr(given, "shape") and not isinstance(given, Dataset)


def _as_column(given: Any) -> Any:
    """Other libraries' arrays become float32, as in `nd.array`, unless that would change integers."""
    if isinstance(given, nd.NDArray):
        return given
    values = np.asarray(given)
    too_wide = values.dtype.kind in "iu" and np.abs(values).max(initial=0) > _LARGEST_EXACT_FLOAT32
    return nd.array(values, dtype=values.dtype if too_wide else None)


def is_arrays(given: Any) -> bool:
    return isinstance(given, list | tuple) and len(given) > 0 and _is_array(given[0])


def columns_of(given: Any, sample_weight: Any = None) -> list[Any] | None:
    """The data, labels and perhaps weights, if `given` is a tuple of arrays."""
    if not is_arrays(given):
        return None
    parts = [*given] if sample_weight is None or sample_weight is True else [*given, sample_weight]
    if len(given) < 2 or len(parts) > 3:
        raise MXNetValueError(f"arrays come as (data, label) or (data, label, weight); got {len(parts)}")
    columns = [_as_column(part) for part in parts]
    if len({len(column) for column in columns}) > 1:
        shapes = ", ".join(str(column.shape) for column in columns)
        raise MXNetValueError(f"data, labels and weights need the same number of rows; got shapes {shapes}")
    return columns


def hold_out(columns: list[Any] | None, fraction: float) -> tuple[list[Any], list[Any]]:
    """The first rows, to train on, and the last `fraction` of them."""
    if columns is None:
        raise MXNetValueError("validation_split needs the training data as arrays")
    rows = len(columns[0])
    kept = rows - round(rows * fraction)
    if not 0 < kept < rows:
        raise MXNetValueError(f"validation_split={fraction} of {rows} rows leaves one part empty")
    return [column[:kept] for column in columns], [column[kept:] for column in columns]


def as_batches(given: Any, batch_size: int | None, shuffle: bool, sample_weight: Any = None) -> Iterable[Any]:
    """Arrays and data sets are batched here; a loader passes through."""
    columns = columns_of(given, sample_weight)
    if columns is not None:
        given = ArrayDataset(*columns)
    elif sample_weight is not None and sample_weight is not True:
        raise MXNetValueError("an array of weights needs arrays as data; for a loader use sample_weight=True")
    if isinstance(given, Dataset):
        given = DataLoader(given, batch_size or _DEFAULT_BATCH_SIZE, shuffle=shuffle)
    elif isinstance(given, DataIter | Iterator) or _is_array(given) or not isinstance(given, Iterable):
        raise MXNetValueError(
            "an Estimator takes a DataLoader, a Dataset, a (data, label) pair of arrays, or batches that "
            f"can be gone through again, not {type(given).__name__}"
        )
    elif batch_size is not None:
        raise MXNetValueError("batch_size is for arrays and data sets; a loader has made its batches already")
    return _Weighted(given) if sample_weight is True or len(columns or ()) == 3 else given
