"""Stores by name."""

from __future__ import annotations

from jmx.base import MXNetTypeError, MXNetValueError
from jmx.kvstore.base import KVStoreBase
from jmx.kvstore.distributed import DistributedKVStore
from jmx.kvstore.kvstore import KVStore


def create(name: str = "local") -> KVStoreBase:
    """A store: ``"local"``, ``"device"`` or ``"nccl"`` for one process, ``"dist_sync"`` for many, or a plug-in."""
    if not isinstance(name, str):
        raise MXNetTypeError(f"the kind of a store is a str, not {name!r}")
    kind = name.lower()
    if kind in KVStoreBase.kv_registry:
        return KVStoreBase.kv_registry[kind]()
    if kind.startswith("dist"):
        if "async" in kind:
            raise MXNetValueError(
                f"{name!r} needs parameter servers, which jmx does not have: its workers sum in collectives, "
                "which wait for all of them. Use 'dist_sync'"
            )
        return DistributedKVStore(kind)
    if not kind.startswith(("local", "device", "nccl")):
        known = ["local", "device", "nccl", "dist_sync", "dist_device_sync", *KVStoreBase.kv_registry]
        raise MXNetValueError(f"unknown kind of store {name!r}; use one of {', '.join(known)}")
    return KVStore(kind)
