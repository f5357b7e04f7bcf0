"""`KVStore`: arrays by key, to which devices and workers add."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np

from jmx import engine
from jmx.base import MXNetAssertionError, MXNetIndexError, MXNetTypeError, MXNetValueError
from jmx.context import Context
from jmx.engine import dispatch
from jmx.engine.promises import PromisingTrace, Transfers, recording_on
from jmx.engine.trace import Trace
from jmx.engine.values import Value, array_type
from jmx.formats.atomic import Path
from jmx.kvstore.base import KVStoreBase, by_key, check_capability
from jmx.kvstore.collectives import Spread, all_sum, sum_on_each_device
from jmx.kvstore.compression import TwoBitCompression
from jmx.ndarray import sparse_storage
from jmx.ndarray.invocation import invoke, relabelled
from jmx.ndarray.ndarray import NDArray
from jmx.ndarray.sparse.arrays import CLASSES
from jmx.ndarray.sparse.rows import read_rows
from jmx.ops import OPERATORS
from jmx.optimizer.base import Key, Optimizer
from jmx.optimizer.updater import Updater, get_updater, load_states, save_states

__all__ = ["KVStore"]

# Updates of this many elements start at once, and run while Python records the next ones.
_WORTH_STARTING = 1 << 19


def _are_rows(arrays: Sequence[NDArray]) -> bool:
    return arrays[0].stype == "row_sparse" and all(array.stype == "row_sparse" for array in arrays)


class KVStore(KVStoreBase):
    """A store for the devices of one process. Make one with `create`.

    A push only notes its arrays, and a pull promises its result. The sums are made, many keys to a collective,
    when a result is first needed. So `priority` is a hint that changes nothing.
    """

    def __init__(self, kind: str = "local") -> None:
        self._kind = kind
        self._stored: dict[Key, NDArray] = {}
        self._updater: Any = None
        self._compression: TwoBitCompression | None = None
        #: Where sums arrive and updates run: the context of the first array pushed.
        self._home: Context | None = None
        self._updates: PromisingTrace | None = None
        self._transfers = Transfers()
        #: The keys pushed in this round. A key that comes again begins the next.
        self._round: set[Key] = set()
        #: The elements of the updates that need no collective, and that no program has begun.
        self._unstarted = 0

    @property
    def type(self) -> str:
        return self._kind

    @property
    def rank(self) -> int:
        return 0

    @property
    def num_workers(self) -> int:
        return 1

    def is_capable(self, capability: str) -> bool:
        check_capability(capability)
        return True

    # What a store of many workers does otherwise

    def _all_sum(self, keys: Sequence[Key], spreads: Sequence[Spread]) -> list[Spread]:
        return all_sum(spreads)

    def _sum_of_rows(self, key: Key, arrays: Sequence[NDArray]) -> NDArray:
        """The row-sparse sum of row-sparse arrays, which all live on the host."""
        with engine.host_mode():
            return invoke(OPERATORS["add_n"], [each.as_in_context(arrays[0].context) for each in arrays], {})

    def _from_first_worker(self, keys: Sequence[Key], values: Sequence[Value]) -> Sequence[Value]:
        return values

    def _barrier(self) -> None:
        """Wait until every worker is here."""
        self._flush()

    # Keys and arrays

    def _checked(self, key: Any, value: Any, casts: bool) -> list[tuple[Key, Sequence[NDArray]]]:
        """`by_key`, of arrays that fit the stored ones."""
        pairs = by_key(key, value)
        for each, arrays in pairs:
            if each not in self._stored:
                raise MXNetValueError(f"key {each!r} has not been initialised; call init first")
            have = self._stored[each]._type
            for array in arrays:
                given = array._type
                if given.shape != have.shape:
                    raise MXNetValueError(f"key {each!r} has shape {have.shape}, not {given.shape}")
                if not casts and given.dtype != have.dtype:
                    raise MXNetTypeError(f"key {each!r} holds {have.dtype}, not {given.dtype}")
        return pairs

    def init(self, key: Any, value: Any) -> None:
        """Give each new key its first value. With several workers, rank 0's value wins."""
        pairs = dict(by_key(key, value))
        for each, arrays in pairs.items():
            if each in self._stored or len(arrays) > 1:
                raise MXNetValueError(f"key {each!r} can be initialised only once, with one array")
            if isinstance(each, str) != isinstance(next(iter(self._stored or pairs)), str):
                raise MXNetTypeError(f"a store's keys are all ints or all strs, so it cannot take {each!r}")
        values = self._from_first_worker(list(pairs), [arrays[0]._value for arrays in pairs.values()])
        for (each, arrays), first in zip(pairs.items(), values):
            self._stored[each] = CLASSES[arrays[0].stype](first)

    def _sent(self, key: Key, arrays: Sequence[NDArray]) -> Spread:
        """What each device contributes to the sum of a key."""
        values = [array._value for array in arrays]
        for value in values:
            if value.trace is not None and type(value.trace) is not Trace:
                value.force("a push of what was pulled")
        if self._compression is not None:
            values = self._compression.compress(key, values, self.num_workers)
        return sum_on_each_device(values)

    def _received(self, total: Value, like: NDArray) -> NDArray:
        return NDArray(
            total if self._compression is None else self._compression.expand(total, like._type.dtype)
        )

    def push(self, key: Any, value: Any, priority: int = 0) -> None:
        """Sum each key's arrays. The sum replaces the stored value, or goes to the updater if there is one."""
        for each, arrays in self._checked(key, value, casts=False):
            self._push(each, arrays)

    def _push(self, key: Key, arrays: Sequence[NDArray]) -> None:
        if self._home is None or self._updates is None:
            self._home = arrays[0]._type.ctx
            self._updates = PromisingTrace(self._home.device, self._sums_at_home)
        if key in self._round:
            self._flush()
        elif self._unstarted > _WORTH_STARTING:
            self._unstarted = 0
            engine.begin_step()
        self._round.add(key)
        home, stored = self._home, self._stored[key]
        if stored._type.ctx is not home:
            stored = self._stored[key] = stored.as_in_context(home)
        if _are_rows(arrays):
            self._absorb(key, self._sum_of_rows(key, arrays).as_in_context(home), stored)
            return
        spread = self._sent(key, arrays)
        if len(spread) == self.num_workers == 1 and home.device in spread:
            self._absorb(key, self._received(relabelled(spread[home.device], home), stored), stored)
            self._unstarted += stored._type.size
            return
        kind = next(iter(spread.values())).type
        promised = self._updates.promise(array_type(kind.shape, kind.dtype, home), (key, spread))
        with recording_on(home.device, self._updates):
            self._absorb(key, self._received(promised, stored), stored)

    def _absorb(self, key: Key, total: NDArray, stored: NDArray) -> None:
        if self._updater is None:
            stored._write(total._value)
        else:
            self._updater(key, total, stored)
            engine.end_step()

    def _sums_at_home(self, pushes: list[tuple[Key, Spread]]) -> list[Value]:
        home: Any = self._home
        sums = self._all_sum(*zip(*pushes))
        return [each.get(home.device) or dispatch.move(next(iter(each.values())), home) for each in sums]

    def _flush(self) -> None:
        self._round, self._unstarted = set(), 0
        engine.begin_step()
        if self._updates is not None:
            self._updates.cut("the end of a round of pushes")
        self._transfers.cut("the end of a round of pushes")

    def pull(self, key: Any, out: Any = None, priority: int = 0, ignore_sparse: bool = True) -> None:
        """Copy each key's value into its arrays in `out`; into sparse ones only without `ignore_sparse`."""
        for each, arrays in self._checked(key, out, casts=True):
            wanted = [array for array in arrays if array.stype == "default"] if ignore_sparse else arrays
            self._copy(self._stored[each]._value, wanted)

    def _copy(self, value: Value, targets: Sequence[NDArray]) -> None:
        for target in targets:
            kind = target._type
            if kind.dtype == value.type.dtype and target.stype == "default":
                target._write(self._transfers.copy(value, kind))
            else:
                NDArray(value).copyto(target)

    def pushpull(self, key: Any, value: Any, out: Any = None, priority: int = 0) -> None:
        """`push`, and then `pull` into `out`, or into `value` if there is none."""
        self.push(key, value)
        self.pull(key, value if out is None else out, ignore_sparse=False)

    def broadcast(self, key: Any, value: Any, out: Any, priority: int = 0) -> None:
        """`init`, and then `pull` into `out`."""
        self.init(key, value)
        self.pull(key, out, ignore_sparse=False)

    def row_sparse_pull(self, key: Any, out: Any = None, priority: int = 0, row_ids: Any = None) -> None:
        """Fill each row-sparse array in `out` with only the rows in its `row_ids`, or in the one given for all."""
        targets = [(each, array) for each, arrays in self._checked(key, out, casts=False) for array in arrays]
        wanted = jax.tree.leaves(row_ids, is_leaf=lambda node: isinstance(node, NDArray))
        if len(wanted) not in (1, len(targets)):
            raise MXNetValueError(f"row_ids holds {len(wanted)} arrays for {len(targets)} outputs")
        for (each, target), ids in zip(targets, itertools.cycle(wanted)):
            stored, rows = self._stored[each], sparse_storage.distinct(np.asarray(ids))
            if target.stype != "row_sparse":
                raise MXNetTypeError(f"row_sparse_pull fills row_sparse arrays; use pull for key {each!r}")
            if np.any((rows < 0) | (rows >= len(stored))):
                raise MXNetIndexError(
                    f"key {each!r} has {len(stored)} rows, but row_ids has {rows[0]} to {rows[-1]}"
                )
            if target is not stored:  # A weight that the store refers to keeps all its rows.
                part = sparse_storage.rows(stored.shape, read_rows(stored, rows), rows)
                target._write(sparse_storage.SparseValue(part, target.context))

    # For `UpdatePath`, whose weights live on the devices

    def _adopt(self, keys: Sequence[Key], replicas: Sequence[Sequence[NDArray]]) -> None:
        """Make all replicas equal to rank 0's first, which the store then refers to instead of a copy."""
        values = self._from_first_worker(keys, [arrays[0]._value for arrays in replicas])
        for key, arrays, value in zip(keys, replicas, values):
            self._copy(value, arrays)
            self._stored[key] = arrays[0]

    def _sums(self, keys: Sequence[Key], replicas: Sequence[Sequence[NDArray]]) -> list[list[NDArray]]:
        """The sum of each key's arrays, on the device of each of them."""
        dense = {key: arrays for key, arrays in zip(keys, replicas) if not _are_rows(arrays)}
        totals = dict(zip(dense, self._all_sum(list(dense), list(map(self._sent, dense, dense.values())))))
        sums = []
        for key, arrays in zip(keys, replicas):
            if key in totals:
                sums.append([self._received(totals[key][array._type.ctx.device], array) for array in arrays])
            else:
                rows = self._sum_of_rows(key, arrays)
                sums.append([rows.as_in_context(array.context) for array in arrays])
        return sums

    # Optimizers

    def set_gradient_compression(self, compression_params: dict[str, Any]) -> None:
        """With ``{"type": "2bit", "threshold": t}``, each source sends only ``-t``, 0 or `t` per element."""
        if "device" not in self._kind and "dist" not in self._kind:
            raise MXNetValueError(f"a {self._kind!r} store has no gradient compression; use 'device'")
        self._compression = TwoBitCompression(compression_params)

    def set_optimizer(self, optimizer: Optimizer) -> None:
        """From now on, take each pushed sum as the gradient of the stored value."""
        self._set_updater(get_updater(optimizer))

    def _set_updater(self, updater: Callable[[Any, NDArray, NDArray], None]) -> None:
        """From now on, call ``updater(key, sum, stored)`` for each push; it changes `stored` in place."""
        self._updater = updater

    def _own_updater(self) -> Updater:
        if not isinstance(self._updater, Updater):
            raise MXNetAssertionError("the store has no optimizer states; call set_optimizer first")
        return self._updater

    def save_optimizer_states(self, fname: Path, dump_optimizer: bool = False) -> None:
        """Write the optimizer's states and counts, and with `dump_optimizer` its settings too."""
        save_states(fname, self._own_updater(), {}, dump_optimizer)

    def load_optimizer_states(self, fname: Path) -> None:
        """Read what `save_optimizer_states` wrote, here or in MXNet."""
        load_states(fname, [self._own_updater()], {})
