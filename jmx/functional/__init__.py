"""Blocks and Symbols as pure JAX functions. See docs/jax.md."""

from __future__ import annotations

from typing import Any

from jmx.base import MXNetTypeError
from jmx.functional.blocks import BlockFunction
from jmx.functional.function import Arrays, Function
from jmx.functional.symbols import SymbolFunction
from jmx.gluon import Block
from jmx.symbol import Symbol

__all__ = ["Function", "export", "functionalize"]


def functionalize(
    model: Block | Symbol, /, *examples: Any, **options: Any
) -> tuple[Function, Arrays, Arrays]:
    """`apply, params, aux`, where `apply(params, aux, *inputs, key=None, train=False)` gives `outputs, new_aux`.

    `params` holds copies of the trainable values, and `aux` of the others. `examples` are inputs that settle
    deferred shapes. A Symbol also takes `arg_params`, `aux_params`, an initializer `init` for the weights that
    those lack, and examples or shapes by name.
    """
    if isinstance(model, Symbol):
        function: Function = SymbolFunction(model, examples, **options)
    elif not isinstance(model, Block):
        raise MXNetTypeError(f"functionalize takes a Block or a Symbol, not {type(model).__name__}")
    elif options:
        raise MXNetTypeError(f"a Block takes its examples by position, and no {', '.join(options)}")
    else:
        function = BlockFunction(model, examples)
    return function, *function.values()


def export(
    model: Block | Symbol,
    path: Any,
    /,
    *examples: Any,
    batch_axis: Any = 0,
    platforms: Any = None,
    **options: Any,
) -> None:
    """Write `model` with its weights for serving, as `Function.export` does. `options` go to `functionalize`."""
    apply, params, aux = functionalize(model, *examples, **options)
    apply.export(path, params, aux, *examples, batch_axis=batch_axis, platforms=platforms)
