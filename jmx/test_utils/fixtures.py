"""Contexts, random inputs and example data."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from jmx import gluon
from jmx import ndarray as nd
from jmx.context import Context, current_context, num_gpus, set_default_context
from jmx.io import DataBatch, DataIter, NDArrayIter

__all__ = [
    "DummyIter",
    "default_context",
    "default_dtype",
    "download",
    "get_mnist",
    "get_mnist_iterator",
    "list_gpus",
    "rand_ndarray",
    "rand_shape_2d",
    "rand_shape_3d",
    "rand_shape_nd",
    "random_arrays",
    "set_default_context",
]

default_context = current_context


def default_dtype() -> type:
    return np.float32


def list_gpus() -> range:
    """The numbers of this host's accelerators, GPUs or TPUs."""
    return range(num_gpus())


def _rand_shape(limits: Sequence[int], allow_zero_size: bool) -> tuple[int, ...]:
    return tuple(int(np.random.randint(0 if allow_zero_size else 1, limit + 1)) for limit in limits)


def rand_shape_2d(dim0: int = 10, dim1: int = 10, allow_zero_size: bool = False) -> tuple[int, ...]:
    return _rand_shape((dim0, dim1), allow_zero_size)


def rand_shape_3d(
    dim0: int = 10, dim1: int = 10, dim2: int = 10, allow_zero_size: bool = False
) -> tuple[int, ...]:
    return _rand_shape((dim0, dim1, dim2), allow_zero_size)


def rand_shape_nd(num_dim: int, dim: int = 10, allow_zero_size: bool = False) -> tuple[int, ...]:
    return _rand_shape([dim] * num_dim, allow_zero_size)


def random_arrays(*shapes: Sequence[int]) -> Any:
    """A NumPy array of normal draws for each shape; for one shape, the array alone."""
    arrays = [np.asarray(np.random.standard_normal(shape), np.float32) for shape in shapes]
    return arrays[0] if len(arrays) == 1 else arrays


def rand_ndarray(
    shape: Sequence[int],
    stype: str = "default",
    density: float | None = None,
    dtype: Any = None,
    *,
    ctx: Context | None = None,
) -> nd.NDArray:
    """An array of draws from -1 to 1. A sparse one keeps about the share `density` of its rows or elements."""
    values = np.random.uniform(-1, 1, shape)
    if stype == "default":
        return nd.array(values, ctx, dtype)
    kept = values.shape if stype == "csr" else (len(values), *[1] * (values.ndim - 1))
    values *= np.random.random(kept) < (np.random.random() if density is None else density)
    return nd.array(values, ctx, dtype).tostype(stype)


def download(
    url: str, fname: str | None = None, dirname: str | None = None, overwrite: bool = False, retries: int = 5
) -> str:
    """Fetch `url` to ``dirname/fname``, unless that exists. Gives the path."""
    return gluon.utils.download(url, os.path.join(dirname or "", fname or ""), overwrite, retries=retries)


def get_mnist() -> dict[str, np.ndarray]:
    """``train_data``, ``train_label``, ``test_data`` and ``test_label``; pictures are (1, 28, 28), from 0 to 1."""
    arrays = {}
    for part in ("train", "test"):
        dataset = gluon.data.vision.MNIST(train=part == "train")
        pictures, labels = next(iter(gluon.data.DataLoader(dataset, len(dataset))))
        arrays[f"{part}_data"] = pictures.asnumpy().transpose(0, 3, 1, 2).astype(np.float32) / 255
        arrays[f"{part}_label"] = labels.asnumpy().astype(np.int8)
    return arrays


def get_mnist_iterator(
    batch_size: int, input_shape: Sequence[int], num_parts: int = 1, part_index: int = 0
) -> tuple[DataIter, DataIter]:
    """Iterators over one of `num_parts` equal shares of MNIST's training and test sets."""
    mnist = get_mnist()

    def iterator(part: str) -> DataIter:
        share = len(mnist[f"{part}_data"]) // num_parts
        rows = slice(part_index * share, (part_index + 1) * share)
        pictures, labels = mnist[f"{part}_data"][rows].reshape(-1, *input_shape), mnist[f"{part}_label"][rows]
        return NDArrayIter(pictures, labels, batch_size, shuffle=part == "train", last_batch_handle="discard")

    return iterator("train"), iterator("test")


class DummyIter(DataIter):
    """Gives the first batch of `real_iter` for ever, to time a model without its data."""

    def __init__(self, real_iter: Any) -> None:
        super().__init__(real_iter.batch_size)
        self.provide_data, self.provide_label = real_iter.provide_data, real_iter.provide_label
        self.the_batch = next(iter(real_iter))

    def next(self) -> DataBatch:
        return self.the_batch
