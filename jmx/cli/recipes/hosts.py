"""What changes when a run spans several hosts. With one host, each of these is the plain thing."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import jax

from jmx import cluster
from jmx import ndarray as nd
from jmx.context import Context


def count() -> int:
    return jax.process_count()


def is_first() -> bool:
    """Whether this is the host that writes the run's files and prints."""
    return jax.process_index() == 0


def gather(message: Any = None) -> list[Any]:
    """Every host's `message`. No host goes on until all have come here."""
    return cluster.gather(message) if count() > 1 else [message]


class OwnRows:
    """This host's equal share of the rows of each batch."""

    def __init__(self, batch_sampler: Any) -> None:
        self._batch_sampler = batch_sampler

    def __len__(self) -> int:
        return len(self._batch_sampler)

    def __iter__(self) -> Iterator[list[int]]:
        hosts, rank = count(), jax.process_index()
        return (
            rows[rank * len(rows) // hosts : (rank + 1) * len(rows) // hosts] for rows in self._batch_sampler
        )


def joined(batch: Any, ctx: Context) -> Any:
    """The whole batch on the mesh `ctx`, from each host's share of it."""
    if count() == 1:
        return batch
    shares = [part.asnumpy() for part in batch]
    layouts = [ctx.sharding((len(share) * count(), *share.shape[1:])) for share in shares]
    with jax.enable_x64(True):
        return [
            nd.from_jax(jax.make_array_from_process_local_data(*pair), ctx) for pair in zip(layouts, shares)
        ]
