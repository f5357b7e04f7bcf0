"""Optional packages, imported on first use."""

from __future__ import annotations

import importlib
import importlib.util
from typing import Any

from jmx.base import MXNetError


class MissingExtra(MXNetError, ImportError):
    """A feature needs a package that is not installed."""


def installed(module: str) -> bool:
    """Whether the package that holds `module` is there. Nothing is imported."""
    return importlib.util.find_spec(module.partition(".")[0]) is not None


def require(module: str, extra: str) -> Any:
    """Import `module`, or say that the extra named `extra` brings it."""
    if not installed(module):
        raise MissingExtra(f"this needs {module.partition('.')[0]}; run: pip install 'jmx[{extra}]'")
    return importlib.import_module(module)
