"""The store of many workers. Each holds every value, and sums are collectives over all their devices."""

from __future__ import annotations

import atexit
import contextlib
import functools
import sys
import warnings
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from jmx import cluster
from jmx.base import MXNetError, MXNetValueError
from jmx.engine import dispatch
from jmx.engine.values import Value, constant
from jmx.kvstore.collectives import Spread, all_sum
from jmx.kvstore.kvstore import KVStore
from jmx.ndarray import sparse_storage
from jmx.ndarray.creation import zeros
from jmx.ndarray.ndarray import NDArray
from jmx.ndarray.sparse.arrays import from_stored
from jmx.optimizer.base import Key

# They stay alive, as another worker may need a push that this one never read the result of.
_stores: list[DistributedKVStore] = []
_devices_of = functools.cache(jax.local_devices)


class Disagreement(MXNetValueError):
    """The workers are not doing the same thing."""


def _agreed(actions: Sequence[tuple[str, Any]]) -> list[Sequence[Any]]:
    """For each action that all workers have come to, the detail that each worker gave with it.

    Workers that read at different times have different numbers of pushes waiting, and the rest wait on.
    """
    common = list(zip(*cluster.gather(actions)))
    for alike in common:
        for rank, (text, _) in enumerate(alike):
            if text != alike[0][0]:
                raise Disagreement(f"the workers disagree: worker 0 {alike[0][0]}, but worker {rank} {text}")
    return [[detail for _, detail in alike] for alike in common]


def _finish() -> None:
    """Tell the others that this worker is done, so that none waits for it in vain."""
    cluster.leave_if_failed()
    with contextlib.suppress(MXNetError):  # A worker that is gone has reported its own error.
        try:
            for store in _stores:
                store._flush()
            _agreed([("has finished", None)])
        except Disagreement as error:
            print(f"jmx: {error}", file=sys.stderr)
            cluster.leave(1)


class DistributedKVStore(KVStore):
    """``dist_sync``. Every worker must init and push the same keys in the same order; that is checked."""

    def __init__(self, kind: str) -> None:
        super().__init__(kind)
        cluster.join()
        if self.num_workers == 1 and not jax.distributed.is_initialized():
            warnings.warn(f"{kind!r} finds no other workers; start several with `jmx launch`", stacklevel=3)
        self._name = f"of store {len(_stores) + 1} " if _stores else ""
        if self.num_workers > 1:
            if not _stores:
                atexit.register(_finish)
            _stores.append(self)

    @property
    def rank(self) -> int:
        return jax.process_index()

    @property
    def num_workers(self) -> int:
        return jax.process_count()

    def _all_sum(self, keys: Sequence[Key], spreads: Sequence[Spread], verb: str = "pushes") -> list[Spread]:
        if self.num_workers == 1:
            return all_sum(spreads)
        actions, platforms = [], []
        for key, spread in zip(keys, spreads):
            device, value = next(iter(spread.items()))
            local = _devices_of(self.rank, device.platform)
            place = f"{len(spread)} {device.platform} device(s)"
            text = f"{verb} key {key!r} {self._name}as {value.type.dtype} {value.type.shape} on {place}"
            actions.append((text, sorted(map(local.index, spread))))
            platforms.append(device.platform)
        sums: list[Spread] = []
        while (start := len(sums)) < len(spreads):
            peers = [
                tuple(_devices_of(rank, platform)[i] for rank, own in enumerate(positions) for i in own)
                for platform, positions in zip(platforms[start:], _agreed(actions[start:]))
            ]
            sums += all_sum(spreads[start : start + len(peers)], peers)
        return sums

    def _sum_of_rows(self, key: Key, arrays: Sequence[NDArray]) -> NDArray:
        """Only the rows that some worker has travel, padded to a power of two so that few sizes compile."""
        own = super()._sum_of_rows(key, arrays)
        if self.num_workers == 1:
            return own
        self._flush()
        stored = own._stored
        (listed,) = _agreed(
            [(f"pushes key {key!r} {self._name}as rows of {own.shape}", stored.aux[0].tolist())]
        )
        rows = sparse_storage.distinct(*listed)
        block = np.zeros((1 << len(rows).bit_length(), *own.shape[1:]), stored.values.dtype)
        block[np.searchsorted(rows, stored.aux[0])] = stored.values
        (total,) = self._all_sum([key], [{own.context.device: constant(block, own.context)}])
        values = dispatch.read(total[own.context.device])[: len(rows)]
        return from_stored(sparse_storage.rows(own.shape, values, rows), own.context)

    def _from_first_worker(self, keys: Sequence[Key], values: Sequence[Value]) -> Sequence[Value]:
        self._flush()
        if self.rank:
            values = [zeros(each.type.shape, each.type.ctx, each.type.dtype)._value for each in values]
        sums = self._all_sum(keys, [{each.type.ctx.device: each} for each in values], "initialises")
        return [total for spread in sums for total in spread.values()]

    def _barrier(self) -> None:
        self._flush()
        if self.num_workers > 1:
            _agreed([("waits at a barrier", None)])
