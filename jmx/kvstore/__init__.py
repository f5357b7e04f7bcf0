"""Stores that sum arrays over devices and workers; also `jmx.kv`. See docs/many-devices.md."""

from jmx.kvstore.base import KVStoreBase, TestStore
from jmx.kvstore.kinds import create
from jmx.kvstore.kvstore import KVStore

__all__ = ["KVStore", "KVStoreBase", "TestStore", "create"]
