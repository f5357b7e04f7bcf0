"""Sentences as numbers, in batches of similar length."""

from __future__ import annotations

import bisect
import collections
import itertools
import logging
import random
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from jmx import ndarray
from jmx.base import MXNetValueError
from jmx.io import DataBatch, DataDesc, DataIter


def encode_sentences(
    sentences: Iterable[Iterable[Hashable]],
    vocab: dict[Any, int] | None = None,
    invalid_label: int = -1,
    invalid_key: str = "\n",
    start_label: int = 0,
    unknown_token: str | None = None,
) -> tuple[list[list[int]], dict[Any, int]]:
    """Replace each word by its number, and give the sentences and the vocabulary.

    Without `vocab`, words are numbered from `start_label` as they appear. With it, a word that it lacks
    counts as `unknown_token`, which is added under a free number if need be, or else is an error.
    """
    growing = vocab is None
    known: dict[Any, int] = {invalid_key: invalid_label} if vocab is None else vocab
    taken = {invalid_label, *known.values()}
    free = (number for number in itertools.count(start_label) if number not in taken)

    def number_of(word: Hashable) -> int:
        if word not in known and not growing:
            if not unknown_token:
                raise MXNetValueError(f"{word!r} is not in the vocabulary, and no unknown_token is given")
            word = unknown_token
        if word not in known:
            known[word] = next(free)
        return known[word]

    return [list(map(number_of, sentence)) for sentence in sentences], known


class BucketSentenceIter(DataIter):
    """Shuffled batches for a language model: the label is the data one step ahead.

    Each sentence is padded with `invalid_label` to the shortest of `buckets` that holds it, and a batch comes
    from one bucket. By default there is a bucket for each length that fills a batch. `layout` is NT or TN.
    """

    def __init__(
        self,
        sentences: Sequence[Sequence[int]],
        batch_size: int,
        buckets: Sequence[int] | None = None,
        invalid_label: int = -1,
        data_name: str = "data",
        label_name: str = "softmax_label",
        dtype: Any = "float32",
        layout: str = "NT",
    ) -> None:
        super().__init__(batch_size)
        if layout not in ("NT", "TN"):
            raise MXNetValueError(f"the layout must be 'NT' or 'TN', not {layout!r}")
        if not buckets:
            counts = collections.Counter(map(len, sentences))
            buckets = [length for length, count in counts.items() if length and count >= batch_size]
        lengths, members = sorted(buckets), collections.defaultdict(list)
        for sentence in sentences:
            members[bisect.bisect_left(lengths, len(sentence))].append(sentence)
        if too_long := members.pop(len(lengths), None):
            logging.warning("left out %d sentences that are longer than the largest bucket", len(too_long))
        if not members:
            raise MXNetValueError("no sentence fits a bucket; pass `buckets`, or a smaller batch_size")
        self.buckets = [lengths[i] for i in sorted(members)]
        #: The padded sentences of each bucket.
        self.data = [_padded(members[i], lengths[i], invalid_label, dtype) for i in sorted(members)]
        self.invalid_label, self.dtype, self.layout = invalid_label, dtype, layout
        self.data_name, self.label_name, self.default_bucket_key = data_name, label_name, self.buckets[-1]
        self.provide_data = self._describe(data_name, self.default_bucket_key)
        self.provide_label = self._describe(label_name, self.default_bucket_key)
        #: The bucket and the first row of each batch.
        self.idx = [
            (bucket, row * batch_size)
            for bucket, rows in enumerate(self.data)
            for row in range(len(rows) // batch_size)
        ]
        self.reset()

    def _describe(self, name: str, length: int) -> list[DataDesc]:
        shape = (self.batch_size, length) if self.layout == "NT" else (length, self.batch_size)
        return [DataDesc(name, shape, np.dtype(self.dtype).type, self.layout)]

    def __len__(self) -> int:
        return len(self.idx)

    def reset(self) -> None:
        self.curr_idx = 0
        random.shuffle(self.idx)
        for rows in self.data:
            np.random.shuffle(rows)

    def next(self) -> DataBatch:
        if self.curr_idx == len(self.idx):
            raise StopIteration
        bucket, start = self.idx[self.curr_idx]
        self.curr_idx += 1
        data, length = self.data[bucket][start : start + self.batch_size], self.buckets[bucket]
        label = np.full_like(data, self.invalid_label)
        label[:, :-1] = data[:, 1:]
        arrays = [
            ndarray.array(each if self.layout == "NT" else each.T, dtype=self.dtype) for each in (data, label)
        ]
        return DataBatch(
            arrays[:1],
            arrays[1:],
            pad=0,
            bucket_key=length,
            provide_data=self._describe(self.data_name, length),
            provide_label=self._describe(self.label_name, length),
        )


def _padded(sentences: Sequence[Sequence[int]], length: int, filler: int, dtype: Any) -> np.ndarray:
    rows = np.full((len(sentences), length), filler, dtype)
    for row, sentence in zip(rows, sentences):
        row[: len(sentence)] = sentence
    return rows
