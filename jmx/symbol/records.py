"""Graphs to and from the plain data of symbol files, and the upgrades that old files need."""

from __future__ import annotations

import re
from collections.abc import Sequence

from jmx.base import MXNetValueError, as_mxnet_error
from jmx.formats.symbol_json import GraphRecord, NodeRecord, Reference
from jmx.ops import OPERATORS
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

#: The attributes of a file may ask for no more outputs than this, all together.
MOST_OUTPUTS = 1 << 20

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
    if not (count := _claimed_outputs(graph)) <= MOST_OUTPUTS:
        raise MXNetValueError(f"its nodes claim {count:.0f} outputs, past the limit of {MOST_OUTPUTS}")
    return _graph(graph)


def _claimed_outputs(graph: GraphRecord) -> float:
    total = 0.0
    for node in graph.nodes:
        total += sum(map(_claimed_outputs, node.subgraphs))
        for key in (
            node.attrs.keys() & {"num_outputs", "sections", "num_weights"} if node.op != "null" else ()
        ):
            try:
                total += abs(float(node.attrs[key]))
            except ValueError:
                raise MXNetValueError(f"node {node.name!r}: {key} must be a number") from None
    return total


def _graph(graph: GraphRecord) -> Heads:
    nodes: list[Node] = []
    for record in graph.nodes:
        try:
            nodes.append(_node(record, _entries(record.inputs, nodes), graph))
        except Exception as cause:
            raise as_mxnet_error(cause, f"node {record.name!r}: {cause}") from None
    return tuple(_entries(graph.heads, nodes))


def _current_name(name: str) -> str:
    """Old files spell arithmetic as `_RDivScalar` or `_Not_Equal`."""
    if name in OPERATORS:
        return name
    current = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
    return current if name.startswith("_") and current in OPERATORS else name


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
    if graph.version < 905 and record.op in ("argmax", "argmin") and attrs.get("axis") == "-1":
        del attrs["axis"]  # Then the default, and the way to say "all".
    # Old files set an input's attribute on its operator, as in `gamma_lr_mult`.
    handed_down = [
        (key.removesuffix(f"_{hidden}"), stored_key(hidden), attrs.pop(key))
        for key in [key for key in attrs if key.endswith(HIDDEN_KEYS)]
        for hidden in HIDDEN_KEYS
        if key.endswith(f"_{hidden}")
    ]
    subgraphs = [_graph(each._replace(is_np_shape=graph.is_np_shape)) for each in record.subgraphs]
    op = find_operator(_current_name(record.op), attrs, subgraphs)
    names = op.input_names(parsed(op, attrs), len(inputs))
    if graph.version < 900 and op.aux:  # Auxiliary states were no inputs yet.
        inputs += [Entry(Node(None, f"{record.name}_{key}", {})) for key in names[len(inputs) :]]
    if len(inputs) != len(names):
        raise MXNetValueError(f"{op.name} takes {len(names)} inputs here, not {len(inputs)}")
    for input_name, key, value in handed_down:
        if input_name in names:
            inputs[names.index(input_name)].node.attrs[key] = value
    return Node(op, record.name, attrs, inputs, subgraphs)
