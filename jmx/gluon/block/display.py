"""A Block's layers as a table: printed after a forward pass, or shown by a notebook."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Sequence
from typing import Any

import jax

from jmx.base import MXNetAssertionError
from jmx.gluon.parameter import Parameter
from jmx.gluon.tables import html_table, size_of
from jmx.ndarray import NDArray

_WIDTH = 80


def _count(parameters: Iterable[Parameter]) -> int:
    return sum(map(size_of, parameters))


def _shapes(nested: Any) -> str:
    leaves = jax.tree.leaves(nested, lambda each: isinstance(each, NDArray))
    return ", ".join(str(getattr(leaf, "shape", leaf)) for leaf in leaves)


def summary(block: Any, inputs: Sequence[Any]) -> str:
    """Run `block`, and list each layer that ran, with the shapes of its outputs and its number of weights."""
    blocks = list(dict.fromkeys(each for _, each in block._walk_blocks()))
    if any(getattr(each, "_active", False) and each._children for each in blocks):
        raise MXNetAssertionError(f"{block.name} runs as a graph; call summary before hybridize")
    rows, used = [("Input", _shapes(inputs), 0)], []

    def note(layer: Any, _: Any, outputs: Any) -> None:
        used.extend(layer.params.values())
        rows.append((f"{type(layer).__name__}-{len(rows)}", _shapes(outputs), _count(layer.params.values())))

    with contextlib.ExitStack() as hooks:
        for each in blocks:
            if not type(each).__name__.endswith("Sequential"):
                hooks.enter_context(each.register_forward_hook(note))
        block(*inputs)
    total, unique = _count(used), _count(set(used))
    trainable = _count(each for each in used if each.grad_req != "null")
    header, *lines = (
        "{:>20}  {:>42} {:>15}".format(*row) for row in [("Layer (type)", "Output Shape", "Param #"), *rows]
    )
    totals = [
        f"Total params: {total}",
        f"Trainable params: {trainable}",
        f"Non-trainable params: {total - trainable}",
        f"Shared params: {total - unique}",
        f"Unique params: {unique}",
    ]
    return "\n".join(["-" * _WIDTH, header, "=" * _WIDTH, *lines, "=" * _WIDTH, *totals, "-" * _WIDTH])


def as_html(block: Any) -> str:
    rows = []
    for path, each in block._walk_blocks():
        own = each._reg_params
        text = repr(each)
        weights = ", ".join(f"{name} {parameter.shape}" for name, parameter in own.items())
        rows.append(
            (path.rstrip("."), type(each).__name__ if "\n" in text else text, weights, _count(own.values()))
        )
    caption = f"{block.name or type(block).__name__}: {_count(block.collect_params().values()):,} parameters"
    return html_table(caption, ["key", "layer", "parameters", "count"], rows)
