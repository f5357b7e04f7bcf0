"""MXNet's symbol files: JSON text to and from plain data, for every version since 0.8."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from jmx.base import MXNetValueError

#: The version that jmx writes, and the one that a file which states none has.
VERSION, OLDEST_VERSION = 10901, 800
#: How deep control flow may nest.
MOST_NESTING = 32

#: A node's number, one of its outputs, and 1 if the reader overwrites it.
Reference = tuple[int, int, int]


class NodeRecord(NamedTuple):
    #: ``"null"`` for a variable.
    op: str
    name: str
    attrs: dict[str, str]
    inputs: Sequence[Reference]
    subgraphs: Sequence[GraphRecord] = ()
    #: Only for writing: readers ask the operator.
    output_count: int = 1


class GraphRecord(NamedTuple):
    """Each node refers only to earlier ones, so there are no cycles."""

    nodes: Sequence[NodeRecord]
    heads: Sequence[Reference]
    version: int = VERSION
    #: Whether a size of 0 is a real size, and not an unknown one.
    is_np_shape: bool = False


def loads(text: str | bytes) -> GraphRecord:
    """Parse and check a symbol file."""
    try:
        document = json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        cause = "it nests too deeply" if isinstance(error, RecursionError) else error
        raise MXNetValueError(f"it is cut short or is not JSON: {cause}") from None
    attrs = _field(document, "attrs", dict, "the file", {})
    version, np_shape = _setting(attrs, "mxnet_version", OLDEST_VERSION), _setting(attrs, "is_np_shape", 0)
    return _graph(document, 0)._replace(version=version, is_np_shape=bool(np_shape))


def _field(owner: Any, key: str, kind: type, where: str, default: Any = None) -> Any:
    if not isinstance(owner, dict):
        raise MXNetValueError(f"{where} must be a JSON object")
    value = owner.get(key, default)
    if not isinstance(value, kind):
        raise MXNetValueError(f"{where} needs {key!r}, which must be a {kind.__name__}")
    return value


def _setting(attrs: dict[str, Any], key: str, default: int) -> int:
    match attrs.get(key, ["int", default]):
        case ["int", int(number)]:
            return number
    raise MXNetValueError(f'{key} must read ["int", NUMBER]')


def _graph(document: Any, depth: int) -> GraphRecord:
    if depth > MOST_NESTING:
        raise MXNetValueError(f"its subgraphs nest more than {MOST_NESTING} deep")
    nodes = [_node(each, i, depth) for i, each in enumerate(_field(document, "nodes", list, "a graph"))]
    heads = _references(_field(document, "heads", list, "a graph"), len(nodes), "the list of heads")
    if not heads:
        raise MXNetValueError("a graph has no heads")
    return GraphRecord(nodes, heads)


def _node(node: Any, number: int, depth: int) -> NodeRecord:
    name = _field(node, "name", str, f"node {number}")
    where, attrs = f"node {name!r}", {}
    for key in ("attr", "param", "attrs"):  # Its names over the years.
        attrs.update(_field(node, key, dict, where, {}))
    for key, value in attrs.items():
        if not isinstance(value, str):
            raise MXNetValueError(f"{where}: the attribute {key!r} must be a string")
    inputs = _references(_field(node, "inputs", list, where), number, where)
    subgraphs = [_graph(each, depth + 1) for each in _field(node, "subgraphs", list, where, [])]
    return NodeRecord(_field(node, "op", str, where), name, attrs, inputs, subgraphs)


def _references(items: list[Any], limit: int, where: str) -> list[Reference]:
    for item in items:
        if not (type(item) is list and len(item) in (2, 3) and all(type(n) is int and n >= 0 for n in item)):
            raise MXNetValueError(f"{where} has an entry that is not [node, output, version]")
        if item[0] >= limit:
            raise MXNetValueError(
                f"{where} refers to node {item[0]}, which does not come before it: "
                "the graph has a cycle or lacks a node"
            )
    return [(item[0], item[1], 0) for item in items]


def dumps(graph: GraphRecord) -> str:
    """The text of a symbol file, with a line for each node."""
    document = _document(graph)
    document["attrs"] = {"mxnet_version": ["int", graph.version]}
    if graph.is_np_shape:
        document["attrs"]["is_np_shape"] = ["int", 1]
    encode = json.JSONEncoder(ensure_ascii=False).encode  # MXNet's reader knows no \u escapes.
    nodes = ",\n    ".join(map(encode, document.pop("nodes")))
    rest = ",\n  ".join(f'"{key}": {encode(value)}' for key, value in document.items())
    return f'{{\n  "nodes": [\n    {nodes}\n  ],\n  {rest}\n}}'


def _document(graph: GraphRecord) -> dict[str, Any]:
    nodes, row_pointers = [], [0]
    for node in graph.nodes:
        fields: dict[str, Any] = {"op": node.op, "name": node.name}
        if node.attrs:
            fields["attrs"] = dict(sorted(node.attrs.items()))
        fields["inputs"] = node.inputs
        if node.subgraphs:
            fields["subgraphs"] = [_document(each) for each in node.subgraphs]
        nodes.append(fields)
        row_pointers.append(row_pointers[-1] + node.output_count)
    variables = [number for number, node in enumerate(graph.nodes) if node.op == "null"]
    return {"nodes": nodes, "arg_nodes": variables, "node_row_ptr": row_pointers, "heads": graph.heads}
