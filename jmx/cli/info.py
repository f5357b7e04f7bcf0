"""``jmx info``: what to paste into a bug report."""

from __future__ import annotations

import argparse
import platform
from collections.abc import Sequence
from importlib import metadata

import jax

from jmx.compat import JMX_VERSION, MXNET_VERSION
from jmx.context import context_of

_PACKAGES = ("jax", "jaxlib", "numpy", "optax")


def main(parser: argparse.ArgumentParser, arguments: Sequence[str]) -> None:
    parser.parse_args(arguments)
    rows = [("jmx", f"{JMX_VERSION} (MXNet {MXNET_VERSION} API)"), ("python", platform.python_version())]
    rows += [(name, metadata.version(name)) for name in _PACKAGES]
    rows += [("platform", platform.platform()), ("backend", jax.default_backend())]
    devices = dict.fromkeys([*jax.local_devices(), *jax.local_devices(backend="cpu")])
    rows += [("device", f"{context_of(device)}: {device.device_kind}") for device in devices]
    for name, value in rows:
        print(f"{name:10}{value}")
