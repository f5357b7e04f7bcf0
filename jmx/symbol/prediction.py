"""A training graph, made fit for calls without labels."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from jmx.symbol.nodes import Entry, Node, rebuilt
from jmx.symbol.symbol import Symbol


def without_labels(symbol: Symbol, absent: Collection[str]) -> Symbol:
    """`symbol`, with plain operators for the loss layers whose labels are the variables named in `absent`."""

    def replace(node: Node, inputs: list[Entry]) -> Sequence[Entry] | None:
        if node.op is None or not node.op.name.endswith("Output") or inputs[-1].name not in absent:
            return None
        return _predicted(node, Symbol(inputs[:1]))._heads

    return Symbol(rebuilt(symbol._heads, replace))


def _predicted(node: Node, x: Symbol) -> Symbol:
    if node.op.name == "LogisticRegressionOutput":
        return x.sigmoid(name=node.name)
    if node.op.name != "SoftmaxOutput":
        return x
    if node.params["multi_output"] or node.params["preserve_shape"]:
        return x.softmax(axis=1 if node.params["multi_output"] else -1, name=node.name)
    scores = x.flatten(name=f"{node.name}_rows").softmax(name=f"{node.name}_scores")
    return scores.reshape_like(x, name=node.name)
