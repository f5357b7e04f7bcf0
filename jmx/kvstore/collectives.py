"""Sums across devices: many arrays are packed into a bucket, and each bucket is one `pmap` of `psum`."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from jmx.engine import dispatch
from jmx.engine.calls import bind
from jmx.engine.statistics import note, totals
from jmx.engine.values import Value, constant
from jmx.ops import OPERATORS, Operator
from jmx.ops.attributes import Array, Namespace, Shape

#: A bucket is closed once it holds this much. Larger ones save little, and need more memory while they exist.
BUCKET_BYTES = 1 << 25

_AXIS = "replicas"
#: One key's arrays, by the device that each is on.
Spread = dict[Any, Value]


def _pack(*arrays: Array, xp: Namespace) -> Array:
    return xp.concatenate([each.reshape(1, each.size) for each in arrays], axis=1)


def _unpack(bucket: Array, *, shapes: tuple[Shape, ...], xp: Namespace) -> list[Array]:
    bounds = itertools.pairwise(itertools.accumulate(map(math.prod, shapes), initial=0))
    return [bucket[0, start:stop].reshape(shape) for (start, stop), shape in zip(bounds, shapes)]


_PACK, _UNPACK, _ADD = Operator(_pack), Operator(_unpack), OPERATORS["add_n"]


def record(op: Operator, values: Sequence[Value], **attrs: Any) -> list[Value]:
    """The results of `op`, off the tape, as part of the program of the first value's device."""
    call, scalars = bind(op, attrs)
    return dispatch.run(call, values, scalars, values[0].type.ctx, lazy=True)[0]


def sum_on_each_device(values: Sequence[Value]) -> Spread:
    """Adds the values that share a device, which needs no collective."""
    together: dict[Any, list[Value]] = {}
    for value in values:
        together.setdefault(value.type.ctx.device, []).append(value)
    return {device: own[0] if len(own) == 1 else record(_ADD, own)[0] for device, own in together.items()}


@functools.lru_cache(maxsize=64)
def _all_reduce(devices: tuple[Any, ...]) -> tuple[Any, NamedSharding]:
    """The program that sums over `devices`, and the layout of its argument on those of this host."""
    local = [device for device in devices if device.process_index == jax.process_index(device.platform)]
    program = jax.pmap(lambda part: jax.lax.psum(part, _AXIS), _AXIS, devices=devices)
    return program, NamedSharding(Mesh(np.array(local), (_AXIS,)), PartitionSpec(_AXIS))


def _summed(parts: Spread, devices: tuple[Any, ...]) -> Spread:
    program, layout = _all_reduce(devices)
    rows = [dispatch.to_jax(parts[device]) for device in layout.mesh.devices.flat]
    with jax.core.eval_context(), jax.enable_x64(True):
        total = program(jax.make_array_from_single_device_arrays((len(rows), rows[0].size), layout, rows))
    totals.collectives += 1
    note("collective", f"a sum over {len(devices)} devices")
    return {
        each.device: constant(each.data, parts[each.device].type.ctx) for each in total.addressable_shards
    }


def _buckets(spreads: Sequence[Spread], peers: Sequence[tuple[Any, ...]]) -> Iterator[list[int]]:
    """The positions that go into one collective each: they have the same devices and dtype."""
    filling: dict[Any, tuple[list[int], int]] = {}
    for position, (spread, devices) in enumerate(zip(spreads, peers)):
        if len(devices) > 1:
            kind = next(iter(spread.values())).type
            members, size = filling.pop((devices, kind.dtype), ([], 0))
            members.append(position)
            size += kind.size * kind.dtype.itemsize
            if size >= BUCKET_BYTES:
                yield members
            else:
                filling[devices, kind.dtype] = members, size
    yield from (members for members, _ in filling.values())


def all_sum(spreads: Sequence[Spread], peers: Sequence[tuple[Any, ...]] | None = None) -> list[Spread]:
    """For each spread, its sum on each of its devices. `peers` lists its devices on all hosts."""
    peers = peers or [tuple(sorted(spread, key=lambda device: device.id)) for spread in spreads]
    sums, buckets = list(spreads), list(_buckets(spreads, peers))
    # Packing is recorded for every bucket before any is needed, so that it joins the backward pass.
    packed = [
        {device: record(_PACK, [spreads[i][device] for i in members])[0] for device in spreads[members[0]]}
        for members in buckets
    ]
    if buckets:
        dispatch.end_step()  # What leads up to a collective repeats like a step, and is as worth compiling.
    reduced = [_summed(packed.pop(0), peers[members[0]]) for members in buckets]
    for members, total in zip(buckets, reduced):
        shapes = tuple(next(iter(spreads[i].values())).type.shape for i in members)
        parts = [record(_UNPACK, [bucket], shapes=shapes) for bucket in total.values()]
        for position, values in zip(members, zip(*parts)):
            sums[position] = dict(zip(total, values))
    return sums
