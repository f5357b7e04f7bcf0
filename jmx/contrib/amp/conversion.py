"""Writes a policy into a graph, as `amp_cast` nodes."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from jmx.base import DTYPE_FLAGS, FLAG_DTYPES, float32
from jmx.contrib.amp.policy import Policy
from jmx.ops import OPERATORS
from jmx.ops.bespoke import Bespoke
from jmx.symbol.nodes import Entry, Heads, Node, in_order, rebuilt

_AMP_CAST = OPERATORS["amp_cast"]


def with_casts(
    heads: Heads,
    policy: Policy,
    inputs: Mapping[Node, np.dtype],
    excluded: Collection[str] = (),
    widen_outputs: bool = False,
) -> Heads:
    """`heads` under `policy`. `inputs` gives the dtypes of variables; the others have their own, or float32.

    Nodes named in `excluded`, control flow and users' operators take float32, as they did before.
    """
    dtypes: dict[Node, np.dtype] = {}
    casts: dict[tuple[Entry, np.dtype], Entry] = {}

    def cast(entry: Entry, wanted: np.dtype | None) -> Entry:
        if wanted is None or not policy.needs_cast(dtypes[entry.node], wanted):
            return entry
        if (entry, wanted) not in casts:
            node = Node(_AMP_CAST, f"{entry.name}_as_{wanted}", {"dtype": wanted.name}, [entry])
            casts[entry, wanted], dtypes[node] = Entry(node), wanted
        return casts[entry, wanted]

    def convert(node: Node, sources: list[Entry]) -> Sequence[Entry]:
        if node.op is None:
            dtypes[node] = inputs.get(node, FLAG_DTYPES[int(node.attrs.get("__dtype__", 0))])
            return node.outputs()
        wanted = policy.dtype_for(node.op, node.params, [dtypes[each.node] for each in sources])
        if isinstance(node.op, Bespoke) or (node.name in excluded and wanted is not None):
            wanted = float32
        sources = [cast(each, wanted) for each in sources]
        converted, given = node.with_inputs(sources), [dtypes[each.node] for each in sources]
        # Integers are mostly indices, so the result's dtype is that of the first float.
        first_float = next((each for each in given if each in (policy.half, float32)), None)
        stated = node.params.get("dtype") if node.op.name != "Embedding" else None
        dtypes[converted] = next(each for each in (stated, first_float, *given, float32) if each is not None)
        return converted.outputs()

    return tuple(cast(each, float32 if widen_outputs else None) for each in rebuilt(heads, convert))


def with_half_variables(heads: Heads, half: np.dtype, among: Collection[str]) -> Heads:
    """Declare as `half` the variables of `among` that are only ever cast to it."""
    needed_whole = {entry.node for entry in heads}
    for node in in_order(heads):
        if node.op is not _AMP_CAST or node.params["dtype"] != half:
            needed_whole.update(entry.node for entry in node.inputs)

    def declare(node: Node, sources: list[Entry]) -> Sequence[Entry] | None:
        if node.op is not None or node in needed_whole or node.name not in among:
            return None
        return Node(None, node.name, node.attrs | {"__dtype__": str(DTYPE_FLAGS[half])}).outputs()

    return rebuilt(heads, declare)
