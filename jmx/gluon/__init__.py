"""Gluon: networks made of Blocks, which own their Parameters."""

import importlib
from typing import Any

from jmx.gluon import loss, nn, utils
from jmx.gluon.block import Block, HybridBlock, SymbolBlock
from jmx.gluon.parameter import Constant, DeferredInitializationError, Parameter, ParameterDict, tensor_types

_ON_FIRST_USE = ["contrib", "data", "model_zoo", "rnn", "trainer"]

__all__ = [
    "Block",
    "Constant",
    "DeferredInitializationError",
    "HybridBlock",
    "Parameter",
    "ParameterDict",
    "SymbolBlock",
    "Trainer",
    "loss",
    "nn",
    "tensor_types",
    "utils",
]
__all__ += _ON_FIRST_USE


def __getattr__(name: str) -> Any:
    if name in _ON_FIRST_USE:
        return importlib.import_module(f"{__name__}.{name}")
    if name == "Trainer":
        return importlib.import_module(f"{__name__}.trainer").Trainer
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
