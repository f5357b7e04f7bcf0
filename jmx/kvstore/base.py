"""`KVStoreBase`, the interface that a plug-in store implements."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from jmx.base import MXNetTypeError, MXNetValueError
from jmx.ndarray.ndarray import NDArray
from jmx.optimizer.base import LISTS, Key

_KEYS = (int, str)


def _arrays(key: Any, value: Any) -> Sequence[NDArray]:
    if not isinstance(key, _KEYS):
        raise MXNetTypeError(f"a key is an int or a str, not {key!r}")
    arrays = value if isinstance(value, LISTS) and value else [value]
    for array in arrays:
        if not isinstance(array, NDArray):
            raise MXNetTypeError(f"key {key!r} needs an NDArray or a list of them")
    return arrays


def by_key(key: Any, value: Any) -> list[tuple[Key, Sequence[NDArray]]]:
    """Each key with its arrays, from one key or a list, and for each an array or a list of them."""
    if not isinstance(key, LISTS):
        return [(key, _arrays(key, value))]
    if not isinstance(value, LISTS) or len(value) != len(key):
        raise MXNetValueError(f"a list of {len(key)} keys needs a list of as many values")
    grouped: dict[Key, list[NDArray]] = {}
    for each, arrays in zip(key, map(_arrays, key, value)):
        grouped.setdefault(each, []).extend(arrays)
    return list(grouped.items())


class KVStoreBase:
    """Sums arrays over devices and workers. `Trainer` and `Module` need only `broadcast` and `pushpull`."""

    #: The capability of running an optimizer, for `is_capable`.
    OPTIMIZER = "optimizer"
    kv_registry: dict[str, Any] = {}

    @staticmethod
    def register(klass: Any) -> Any:
        """A class decorator that lets `create` find a store by its class's name, in any case."""
        KVStoreBase.kv_registry[klass.__name__.lower()] = klass
        return klass

    def broadcast(self, key: Any, value: Any, out: Any, priority: int = 0) -> None:
        """Copy rank 0's `value` to `out` on every worker."""
        raise NotImplementedError

    def pushpull(self, key: Any, value: Any, out: Any = None, priority: int = 0) -> None:
        """Sum `value` over its devices and all workers, into `out` or else into `value`."""
        raise NotImplementedError

    def is_capable(self, capability: str) -> bool:
        raise NotImplementedError

    def set_optimizer(self, optimizer: Any) -> None:
        raise NotImplementedError(f"{type(self).__name__} runs no optimizer")

    def save_optimizer_states(self, fname: str, dump_optimizer: bool = False) -> None:
        raise NotImplementedError(f"{type(self).__name__} runs no optimizer")

    def load_optimizer_states(self, fname: str) -> None:
        raise NotImplementedError(f"{type(self).__name__} runs no optimizer")

    @property
    def type(self) -> str:
        raise NotImplementedError

    @property
    def rank(self) -> int:
        """This worker's number, from 0."""
        raise NotImplementedError

    @property
    def num_workers(self) -> int:
        raise NotImplementedError


def check_capability(capability: str) -> None:
    if capability.lower() != KVStoreBase.OPTIMIZER:
        raise MXNetValueError(f"unknown capability {capability!r}; the only one is 'optimizer'")


@KVStoreBase.register
class TestStore(KVStoreBase):
    """The smallest plug-in: one worker, which adds on the first array's device."""

    type, rank, num_workers = "teststore", 0, 1

    def broadcast(self, key: Any, value: Any, out: Any, priority: int = 0) -> None:
        for (_, sources), (_, targets) in zip(by_key(key, value), by_key(key, out)):
            for target in targets:
                sources[0].copyto(target)

    def pushpull(self, key: Any, value: Any, out: Any = None, priority: int = 0) -> None:
        keys, sums = [], []
        for each, (first, *others) in by_key(key, value):
            keys.append(each)
            sums.append(sum((other.as_in_context(first.context) for other in others), first))
        self.broadcast(keys, sums, [arrays for _, arrays in by_key(key, value if out is None else out)])

    @staticmethod
    def is_capable(capability: str) -> bool:
        check_capability(capability)
        return False
