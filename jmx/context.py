"""Contexts: MXNet's names for devices, mapped to JAX's on first use."""

from __future__ import annotations

import functools
import operator
import threading
from typing import Any

import jax

from jmx.base import MXNetError, MXNetValueError

__all__ = ["Context", "cpu", "cpu_pinned", "cpu_shared", "current_context", "gpu", "num_gpus", "tpu"]


class Context:
    """A device, and in a `with` block the default one for new arrays on this thread."""

    devtype2str = {1: "cpu", 2: "gpu", 3: "cpu_pinned", 5: "cpu_shared", 7: "tpu"}
    devstr2type = {name: number for number, name in devtype2str.items()}

    def __init__(self, device_type: str | Context, device_id: int = 0) -> None:
        if isinstance(device_type, Context):
            device_type, device_id = device_type.device_type, device_type.device_id
        if device_type not in self.devstr2type:
            raise MXNetValueError(f"unknown device type {device_type!r}; use one of {list(self.devstr2type)}")
        self.device_type: str = device_type
        self.device_id: int = operator.index(device_id)
        self.device_typeid = self.devstr2type[device_type]
        self.name = f"{device_type}({self.device_id})"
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
            devices = jax.local_devices(backend="cpu")
            return devices[self.device_id % len(devices)]
        devices = _accelerators()
        if not 0 <= self.device_id < len(devices):
            raise MXNetError(f"{self} does not exist: JAX finds {len(devices)} accelerators on this host")
        return devices[self.device_id]

    @property
    def default_ctx(self) -> Context:
        return current_context()

    def empty_cache(self) -> None:
        """A hint that has no effect: XLA manages its own pool."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Context) and self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[Any, ...]:
        return Context, (self.device_type, self.device_id)

    def __enter__(self) -> Context:
        _defaults.stack.append(self)
        return self

    def __exit__(self, *_: object) -> None:
        _defaults.stack.pop()


class _Defaults(threading.local):
    def __init__(self) -> None:
        self.stack = [Context("cpu")]


_defaults = _Defaults()


def _accelerators() -> list[Any]:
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


def num_gpus() -> int:
    """How many accelerators of either kind this host has."""
    return len(_accelerators())


def gpu_memory_info(device_id: int = 0) -> tuple[int, int]:
    """The free and total bytes of an accelerator's memory pool."""
    stats = gpu(device_id).device.memory_stats()
    return stats["bytes_limit"] - stats["bytes_in_use"], stats["bytes_limit"]
