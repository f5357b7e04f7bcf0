"""The Symbol of a computation on the tape."""

from __future__ import annotations

import itertools
from typing import Any

from jmx.base import MXNetError
from jmx.engine.calls import OperatorCall
from jmx.ndarray import NDArray, invocation, tape
from jmx.symbol import composition
from jmx.symbol.nodes import Entry, Heads, Node
from jmx.symbol.symbol import Symbol


def from_tape(array: NDArray) -> Symbol:
    """`autograd.get_symbol`. Leaves and constants become the variables `var0`, `var1` and so on."""
    if not (links := tape.links_of([array])):
        raise MXNetError("this array is not on the tape; compute it inside autograd.record()")
    outputs: dict[Any, Heads] = {}
    variables, nodes = itertools.count(), itertools.count()

    def entry(link: tape.Link | None, value: Any) -> Entry:
        source, index = link or (value, 0)
        if source not in outputs:
            outputs[source] = Node(None, f"var{next(variables)}", {}).outputs()
        return outputs[source][index]

    for step in reversed(tape._reachable([links[0]])[0]):  # type: ignore[list-item]
        if isinstance(step, invocation._Transfer):
            outputs[step] = (entry(step.links[0], None),)
            continue
        if not (isinstance(step, tape.CallNode) and isinstance(call := step.call, OperatorCall)):
            raise MXNetError("a Function, a CustomOp or a gradient on the tape cannot become a Symbol")
        op, scalars = call.op, dict(zip(call.op.traced, step.scalars))
        inputs = list(map(entry, step.links, step.values))
        attrs = composition.written(op, {**call.given, **scalars})
        if op.count_attr:
            attrs[op.count_attr] = str(len(inputs))
        node = Node(op, f"node{next(nodes)}", attrs, inputs, params=call.attrs | scalars)
        outputs[step] = node.outputs()
    return Symbol([entry(links[0], None)])
