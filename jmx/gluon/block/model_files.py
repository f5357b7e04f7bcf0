"""The pair of files of `Block.save`: the tree of Blocks as JSON, and the parameters."""

from __future__ import annotations

import itertools
import json
import os
from collections.abc import Iterator
from typing import Any

from jmx.formats.atomic import atomic_write
from jmx.formats.errors import FormatError, open_binary
from jmx.gluon.parameter import loading


def _label(block: Any, numbers: Iterator[int]) -> str:
    return f"{type(block).__name__.lower()}{next(numbers)}"


def _described(block: Any, numbers: Iterator[int]) -> dict[str, Any]:
    label, graph = _label(block, numbers), getattr(block, "_cached_op", None)
    entry = {"orig_name": block.name, "children": {child.name: key for key, child in block._children.items()}}
    if hasattr(block, "_cached_op"):
        entry["hybridized"] = graph is not None
    if graph is not None:
        graph = block._graph_for(*graph.nested_inputs())
        entry["in_format"], entry["out_format"] = graph.in_layout, graph.out_layout
        entry["inputs"], entry["symbol"] = [each.tojson() for each in graph.inputs], graph.outputs.tojson()
    for child in block._children.values():
        entry |= _described(child, numbers)
    return {label: entry}


def save(block: Any, prefix: Any) -> None:
    text = json.dumps(_described(block, itertools.count()))
    block.save_parameters(f"{os.fspath(prefix)}-model.params")
    with atomic_write(f"{os.fspath(prefix)}-model.json") as file:
        file.write(text.encode())


def _matched(block: Any, entry: Any, path: str, numbers: Iterator[int]) -> Iterator[tuple[Any, Any, str]]:
    """Each Block of the tree, its entry, and the start of its keys in the file. Children match by position."""
    yield block, entry, path
    saved_keys = entry["children"]
    for key, child in block._children.items():
        below = entry[_label(child, numbers)]
        # The file lists the keys by the children's names, and so loses those of children with equal names.
        saved = saved_keys[below["orig_name"]] if len(saved_keys) == len(block._children) else key
        yield from _matched(child, below, f"{path}{saved}.", numbers)


def load(block: Any, prefix: Any) -> None:
    tree_file, parameter_file = (f"{os.fspath(prefix)}-model.{suffix}" for suffix in ("json", "params"))
    numbers = itertools.count()
    with open_binary(tree_file) as file:
        try:
            matches = list(_matched(block, json.load(file)[_label(block, numbers)], "", numbers))
        except KeyError as error:
            raise FormatError(f"{tree_file} describes another network: it has no {error}") from None
        except (ValueError, TypeError, RecursionError) as error:
            raise FormatError(f"{tree_file} is not a file of Block.save: {error}") from None
    saved_paths = {own: saved for (own, _), (_, _, saved) in zip(block._walk_blocks(), matches)}
    parameters = {}
    for key, parameter in block._parameters_by_key().items():
        own = max(filter(key.startswith, saved_paths), key=len)
        parameters[saved_paths[own] + key.removeprefix(own)] = parameter
    loading.load_into(parameters, loading.read_arrays(parameter_file), parameter_file)
    for each, entry, _ in matches:
        if entry.get("hybridized"):
            each.hybridize()
