"""The one path from gradients to new weights, which `Trainer` and `Module` share."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any

from jmx import engine
from jmx.base import MXNetTypeError, MXNetValueError
from jmx.formats.atomic import Path
from jmx.kvstore.base import KVStoreBase
from jmx.kvstore.kinds import create
from jmx.kvstore.kvstore import KVStore
from jmx.ndarray.invocation import relabelled
from jmx.ndarray.ndarray import NDArray
from jmx.optimizer.base import Key, Optimizer
from jmx.optimizer.updater import get_updater, load_states, save_states, update_replicas

#: For each parameter, its array on each device.
Replicas = Sequence[Sequence[NDArray]]


def store_for(kvstore: str | KVStoreBase | None, devices: int) -> Any:
    """The store that training on so many devices needs: none for one device of one process."""
    if not kvstore or isinstance(kvstore, KVStoreBase):
        return kvstore or None
    if not isinstance(kvstore, str):
        raise MXNetTypeError(f"kvstore must be a store, the name of one, or None, not {kvstore!r}")
    store = create(kvstore)
    return None if devices == 1 and type(store) is KVStore else store


class UpdatePath:
    """Sums gradients over devices and workers, and updates every replica of the weights.

    `names` gives the name of each index, in the order of the model. They let saved states find their weights.
    """

    def __init__(self, optimizer: Optimizer, names: Mapping[Key, str]) -> None:
        self.names, self.updaters = names, [get_updater(optimizer)]
        self.store: Any = None
        #: Whether updating is the store's job, so that the gradient arrays never hold the sums.
        self.on_store = False

    @property
    def optimizer(self) -> Optimizer:
        return self.updaters[0].optimizer

    @property
    def _plugin_updates(self) -> bool:
        return self.on_store and not isinstance(self.store, KVStore)

    def connect(
        self,
        store: Any,
        update_on_kvstore: bool | None = None,
        compression_params: dict[str, Any] | None = None,
    ) -> None:
        """Use `store`, which `store_for` gave, from now on."""
        capable = store is not None and store.is_capable(KVStoreBase.OPTIMIZER)
        if update_on_kvstore and store is not None and not capable:
            raise MXNetValueError(f"a {store.type!r} store runs no optimizer; use update_on_kvstore=False")
        if update_on_kvstore is None:
            update_on_kvstore = os.environ.get("MXNET_UPDATE_ON_KVSTORE") != "0"
        if store is not None and compression_params:
            store.set_gradient_compression(compression_params)
        self.store, self.on_store = store, capable and bool(update_on_kvstore)
        if self._plugin_updates:
            store.set_optimizer(self.optimizer)
        elif self.on_store:
            store._set_updater(self.updaters[0])

    def share(self, indices: Sequence[Key], weights: Replicas) -> None:
        """Make every replica equal to the first one of rank 0."""
        if isinstance(self.store, KVStore):
            self.store._adopt(indices, weights)
        elif self.store is not None:
            for index, replicas in zip(indices, weights):
                self.store.broadcast(index, replicas[0], list(replicas))

    def step(self, indices: Sequence[Key], weights: Replicas, grads: Replicas) -> None:
        """`reduce`, and then `update`."""
        self.reduce(indices, grads)
        self.update(indices, weights, grads)

    def reduce(self, indices: Sequence[Key], grads: Replicas) -> None:
        """Replace each gradient by the sum over all replicas, unless updating is the store's job."""
        if self.store is None or self.on_store:
            return
        engine.begin_step()
        if not isinstance(self.store, KVStore):
            for position, (index, replicas) in enumerate(zip(indices, grads)):
                self.store.pushpull(index, list(replicas), priority=-position)
            return
        for replicas, sums in zip(grads, self.store._sums(indices, grads)):
            for grad, total in zip(replicas, sums):
                grad._write(relabelled(total._value, grad._type.ctx))

    def update(self, indices: Sequence[Key], weights: Replicas, grads: Replicas) -> None:
        """Update the weights, and mark the end of the step."""
        engine.begin_step()
        if not self.on_store:
            self._update(indices, weights, grads)
        elif self._plugin_updates:
            for position, (index, replicas, own) in enumerate(zip(indices, weights, grads)):
                self.store.pushpull(index, list(own), out=list(replicas), priority=-position)
        else:
            sums = self.store._sums(indices, grads)
            # A built-in rule gives the same on every device, which is quicker than copying its result.
            if self.optimizer._fused:
                self._update(indices, weights, sums)
            else:
                self._update(indices, [each[:1] for each in weights], [each[:1] for each in sums])
                for first, *others in weights:
                    self.store._copy(first._value, others)
        engine.end_step()

    def _update(self, indices: Sequence[Key], weights: Replicas, grads: Replicas) -> None:
        by_device = list(zip(*weights))
        if not by_device:
            return
        del self.updaters[len(by_device) :]
        while len(self.updaters) < len(by_device):
            self.updaters.append(self.updaters[0].replica(len(self.updaters)))
        update_replicas(self.updaters, indices, list(zip(*grads)), by_device)

    def save_states(self, fname: Path, dump_optimizer: bool = False) -> None:
        """Write the optimizer's states and counts, and with `dump_optimizer` its settings too."""
        if self._plugin_updates:
            self.store.save_optimizer_states(fname, dump_optimizer)
        else:
            save_states(fname, self.updaters[0], self.names, dump_optimizer)

    def load_states(self, fname: Path) -> None:
        """Read what `save_states` wrote, on any number of devices, or what MXNet's Trainer or Module did."""
        if self._plugin_updates:
            self.store.load_optimizer_states(fname)
        else:
            load_states(fname, self.updaters, self.names)
