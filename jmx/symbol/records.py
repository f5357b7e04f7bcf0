"""Graphs to and from the plain data of symbol files, and the upgrades that old files need."""

from __future__ import annotations

import re
from collections.abc import Sequence

from jmx.base import MXNetValueError, as_mxnet_error
from jmx.formats.symbol_json import GraphRecord, NodeRecord, Reference
from jmx.symbol.nodes import (
    HIDDEN_KEYS,
    Entry,
    Heads,
    Node,
    find_operator,
    in_order,
    parsed,
    rebuilt,
    stored_key,
)
from jmx.util import is_np_shape

#: No attribute may ask for more outputs of one node than this.
MOST_OUTPUTS = 1 << 17

#: MXNet counts these operators' working arrays among their outputs, though no Symbol shows them.
_STORED_OUTPUTS = {
    **dict.fromkeys(["Dropout", "L2Normalization", "LRN", "CTCLoss", "sort", "ROIPooling"], 2),
    **dict.fromkeys(["BatchNorm", "BatchNorm_v1", "LayerNorm", "GroupNorm", "InstanceNorm"], 3),
}


def to_record(heads: Heads) -> GraphRecord:
    numbers = {node: number for number, node in enumerate(in_order(heads))}
    records = []
    for node in numbers:
        if node.op is None:
            records.append(NodeRecord("null", node.name, node.attrs, ()))
            continue
        updated = node.updated_positions()
        inputs = [
            (numbers[source], index, int(i in updated)) for i, (source, index) in enumerate(node.inputs)
        ]
        count = _STORED_OUTPUTS.get(node.op.name) or len(node.output_names())
        subgraphs = [to_record(each) for each in node.subgraphs]
        records.append(NodeRecord(node.op.name, node.name, node.attrs, inputs, subgraphs, count))
    return GraphRecord(
        records, [(numbers[node], index, 0) for node, index in heads], is_np_shape=is_np_shape()
    )


def without_amp_casts(heads: Heads) -> Heads:
    def bypass(node: Node, inputs: list[Entry]) -> Sequence[Entry] | None:
        return inputs if node.op is not None and node.op.name in ("amp_cast", "amp_multicast") else None

    return rebuilt(heads, bypass)


def from_record(graph: GraphRecord) -> Heads:
    nodes: list[Node] = []
    for record in graph.nodes:
        try:
            nodes.append(_node(record, _entries(record.inputs, nodes), graph))
        except Exception as cause:
            raise as_mxnet_error(cause, f"node {record.name!r}: {cause}") from None
    return tuple(_entries(graph.heads, nodes))


def _entries(references: Sequence[Reference], nodes: Sequence[Node]) -> list[Entry]:
    for number, output, _ in references:
        if output >= len(nodes[number].output_names()):
            raise MXNetValueError(f"node {nodes[number].name!r} has no output {output}")
    return [Entry(nodes[number], output) for number, output, _ in references]


def _node(record: NodeRecord, inputs: list[Entry], graph: GraphRecord) -> Node:
    attrs = {stored_key(key): value for key, value in record.attrs.items()}
    if record.op == "null":
        if inputs:
            raise MXNetValueError("a variable cannot have inputs")
        if "__shape__" in attrs and is_np_shape() and not graph.is_np_shape:
            attrs["__shape__"] = re.sub(r"\b0\b", "-1", attrs["__shape__"]).replace("()", "None")
        return Node(None, record.name, attrs)
    for key in ("num_outputs", "sections", "num_weights"):
        if key in attrs and not float(attrs[key]) <= MOST_OUTPUTS:
            raise MXNetValueError(f"{key}={attrs[key]} is past the limit of {MOST_OUTPUTS}")
    if graph.version < 905 and record.op in ("argmax", "argmin") and attrs.get("axis") == "-1":
        del attrs["axis"]  # Then the default, and the way to say "all".
    # Old files set an input's attribute on its operator, as in `gamma_lr_mult`.
    handed_down = [
        (key.removesuffix(f"_{hidden}"), stored_key(hidden), attrs.pop(key))
        for key in [key for key in attrs if key.endswith(HIDDEN_KEYS)]
        for hidden in HIDDEN_KEYS
        if key.endswith(f"_{hidden}")
    ]
    subgraphs = [from_record(each._replace(is_np_shape=graph.is_np_shape)) for each in record.subgraphs]
    op = find_operator(record.op, attrs, subgraphs)
    names = op.input_names(parsed(op, attrs), len(inputs))
    if graph.version < 900 and op.aux:  # Auxiliary states were no inputs yet.
        inputs += [Entry(Node(None, f"{record.name}_{key}", {})) for key in names[len(inputs) :]]
    if len(inputs) != len(names):
        raise MXNetValueError(f"{op.name} takes {len(names)} inputs here, not {len(inputs)}")
    for input_name, key, value in handed_down:
        if input_name in names:
            inputs[names.index(input_name)].node.attrs[key] = value
    return Node(op, record.name, attrs, inputs, subgraphs)
