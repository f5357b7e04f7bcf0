"""Contexts: MXNet's names for devices, mapped to JAX's on first use."""

from __future__ import annotations

import functools
import math
import operator
import threading
from collections.abc import Sequence
from typing import Any

import jax
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from jmx import cluster, extras
from jmx.base import MXNetError, MXNetValueError
from jmx.scopes import Innermost, ScopeType

__all__ = ["Context", "cpu", "cpu_pinned", "cpu_shared", "current_context", "gpu", "mesh", "num_gpus", "tpu"]


class Context(metaclass=ScopeType):
    """A device, and in a `with` block the default one for new arrays on this thread."""

    devtype2str = {1: "cpu", 2: "gpu", 3: "cpu_pinned", 5: "cpu_shared", 7: "tpu"}
    devstr2type = {name: number for number, name in devtype2str.items()}
    default_ctx = Innermost(lambda: _defaults.stack)
    is_mesh = False

    def __init__(self, device_type: str | Context, device_id: int = 0) -> None:
        if isinstance(device_type, Context):
            device_id, device_type = device_type.device_id, device_type.device_type
        if device_type not in self.devstr2type:
            raise MXNetValueError(f"unknown device type {device_type!r}; use one of {list(self.devstr2type)}")
        self.device_type: str = device_type
        self.device_id: int = operator.index(device_id)
        self.device_typeid = self.devstr2type[device_type]
        self.name = f"{device_type}({self.device_id})"
        #: Names the series of random draws.
        self.series = self.name
        self.is_cpu = device_type.startswith("cpu")

    @classmethod
    def parse(cls, text: str) -> Context:
        """The context that prints as `text`, such as ``"gpu(1)"``; ``"gpu"`` means the first."""
        kind, _, number = text.strip().removesuffix(")").partition("(")
        return cls(kind, int(number or 0))

    @functools.cached_property
    def device(self) -> Any:
        """The JAX device. A CPU number past the last device wraps around, so it is only a label."""
        if self.is_cpu:
            cluster.join_if_launched()
            devices = jax.local_devices(backend="cpu")
            return devices[self.device_id % len(devices)]
        devices = _accelerators()
        if not 0 <= self.device_id < len(devices):
            command = extras.install_command("tpu" if self.device_type == "tpu" else "cuda")
            advice = "" if devices else f"; if it has one, run: {command}"
            raise MXNetError(
                f"{self} does not exist: JAX finds {len(devices)} accelerators on this host{advice}"
            )
        return devices[self.device_id]

    @functools.cached_property
    def platform(self) -> str:
        """JAX's name for the kind of device: ``"cpu"``, ``"gpu"`` or ``"tpu"``."""
        return (self.device.devices.flat[0] if self.is_mesh else self.device).platform

    def sharding(self, shape: tuple[int, ...]) -> jax.sharding.Sharding:
        """How an array of `shape` is laid out here."""
        return jax.sharding.make_single_device_sharding(self.device)

    def empty_cache(self) -> None:
        """A hint that has no effect: XLA manages its own pool."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Context) and self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (self.device_type, self.device_id)

    def __enter__(self) -> Context:
        _defaults.stack.append(self)
        return self

    def __exit__(self, *_: object) -> None:
        _defaults.stack.pop()


def _restored(device_type: str, device_id: int) -> Context:
    """Pickles name this, not the class, which `install_as_mxnet` renames: so they load without the alias."""
    return Context(device_type, device_id)


class MeshContext(Context):
    """The devices of a mesh as one context; see `mesh`. In files and random draws it counts as the CPU."""

    is_mesh = True

    def __init__(self, devices: Mesh, split: tuple[str, ...], number: int) -> None:
        super().__init__("cpu")
        self.device, self.split, self.is_cpu, self.device_type = devices, split, False, "mesh"
        axes = [f"{name}={size}" for name, size in devices.shape.items()]
        self.name = f"mesh{number or ''}({', '.join(axes)}{''.join(f', split {name}' for name in split)})"

    def sharding(self, shape: tuple[int, ...]) -> jax.sharding.Sharding:
        parts = math.prod(self.device.shape[name] for name in self.split)
        axis = next((i for i, size in enumerate(shape) if size and size % parts == 0), None)
        spec = [None] * axis + [self.split] if self.split and axis is not None else []
        return NamedSharding(self.device, PartitionSpec(*spec))

    def __reduce__(self) -> tuple[Any, ...]:
        return cpu, ()

    def __deepcopy__(self, memo: dict[int, Any]) -> Context:
        return self


class _Defaults(threading.local):
    def __init__(self) -> None:
        self.stack: list[Context] = [Context("cpu")]

    #: How programs written for MXNet reach the default: ``Context._default_ctx.value``.
    value = property(lambda self: current_context(), lambda self, ctx: set_default_context(ctx))


_defaults: _Defaults = _Defaults()
Context._default_ctx = _defaults  # type: ignore[attr-defined]


def _accelerators() -> list[Any]:
    cluster.join_if_launched()
    return [device for device in jax.local_devices() if device.platform != "cpu"]


def current_context() -> Context:
    """Where this thread puts new arrays."""
    return _defaults.stack[-1]


def set_default_context(ctx: Context) -> None:
    """Replace this thread's default context."""
    _defaults.stack[-1] = ctx


def context_of(device: Any) -> Context:
    """The context for one of this host's JAX devices."""
    if device.platform == "cpu":
        return cpu(jax.local_devices(backend="cpu").index(device))
    return Context("tpu" if device.platform == "tpu" else "gpu", _accelerators().index(device))


def cpu(device_id: int = 0) -> Context:
    """Main memory. Any number works, however many CPU devices JAX has."""
    return Context("cpu", device_id)


def cpu_pinned(device_id: int = 0) -> Context:
    """Main memory, under the name that MXNet gives its page-locked part."""
    return Context("cpu_pinned", device_id)


def cpu_shared(device_id: int = 0) -> Context:
    """Main memory, under the name that MXNet's data workers use."""
    return Context("cpu_shared", device_id)


def gpu(device_id: int = 0) -> Context:
    """One of this host's accelerators, GPU or TPU. A missing one raises on first use."""
    return Context("gpu", device_id)


def tpu(device_id: int = 0) -> Context:
    """The same accelerator as `gpu(device_id)`."""
    return Context("tpu", device_id)


_meshes: dict[Mesh, int] = {}


def mesh(devices: Mesh | None = None, split: str | Sequence[str] = ()) -> Context:
    """A context on all the devices of a JAX mesh, on which each step is one SPMD program.

    Args:
        devices: The mesh. The default has every device of every host on one axis, ``"data"``.
        split: The mesh axes to divide each array over, along its first axis that divides evenly. With none,
            every device holds a whole copy. Arrays on one mesh mix freely, however they are split.
    """
    if devices is None:
        cluster.join()
    # A mesh made by `jax.make_mesh` asks for explicit layouts everywhere; here XLA chooses the inner ones.
    devices = Mesh(jax.devices(), ("data",)) if devices is None else Mesh(devices.devices, devices.axis_names)
    names = (split,) if isinstance(split, str) else tuple(split)
    for name in names:
        if name not in devices.axis_names:
            raise MXNetValueError(f"the mesh has no axis {name!r}; its axes are {devices.axis_names}")
    return MeshContext(devices, names, _meshes.setdefault(devices, len(_meshes)))


def num_gpus() -> int:
    """How many accelerators of either kind this host has."""
    return len(_accelerators())


def gpu_memory_info(device_id: int = 0) -> tuple[int, int]:
    """The free and total bytes of an accelerator's memory pool."""
    stats = gpu(device_id).device.memory_stats()
    return stats["bytes_limit"] - stats["bytes_in_use"], stats["bytes_limit"]
