"""Mixed precision, and the names under which MXNet kept its newer operators."""

import importlib
from typing import Any

from jmx.base import not_in_jmx

_MODULES = {
    "amp": "jmx.contrib.amp",
    "io": "jmx.contrib.io",
    **dict.fromkeys(["nd", "ndarray"], "jmx.contrib.ndarray"),
    **dict.fromkeys(["sym", "symbol"], "jmx.contrib.symbol"),
}
_LEFT_OUT = ("onnx", "quant", "quantization", "tensorrt", "text")

__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(_MODULES[name])
    if name in _LEFT_OUT:
        raise AttributeError(not_in_jmx(f"contrib.{name}"))
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
