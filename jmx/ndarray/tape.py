"""The tape: a graph of recorded calls that holds values, and the walk back through it."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Iterable, Sequence
from typing import Any

from jmx.base import MXNetError
from jmx.context import Context
from jmx.engine import derivatives, dispatch
from jmx.engine.calls import Call, bind
from jmx.engine.kernels import kernel_for
from jmx.engine.state import state, under_transformation
from jmx.engine.values import ArrayType, Value
from jmx.ndarray.handle import Handle
from jmx.ndarray.sparse_storage import SparseValue, total
from jmx.ops import OPERATORS

#: A node or a leaf, and which of its outputs.
Link = tuple[Any, int]
#: A value, and where it is on the tape if it is.
Taped = tuple[Value, Link | None]

_ADD = OPERATORS["elemwise_add"]
_orders = itertools.count()
_order_of = operator.attrgetter("order")


class Leaf:
    """An array whose gradient is wanted."""

    freed, integral = False, True
    #: Whether backward has written the gradient since the last update.
    fresh = False

    def __init__(self, grad: Any, request: str) -> None:
        self.grad, self.request = grad, request


class Node:
    """A recorded computation. `links` says where on the tape each input came from, if anywhere."""

    freed = False
    #: Whether its integer outputs take gradients, as only those that stem from an integer leaf do.
    integral = False

    def __init__(self, links: Sequence[Link | None]) -> None:
        self.links, self.order = links, next(_orders)

    def pull(self, heads: dict[int, Taped], create_graph: bool) -> Sequence[Taped | None]:
        """The gradient of each input, from those of some outputs."""
        raise NotImplementedError

    def free(self) -> None:
        self.__dict__ = {"freed": True}


class CallNode(Node):
    split: Any = None
    residuals: list[Value]

    def __init__(
        self, call: Call, values: Sequence[Value], scalars: Sequence[Any], links: Sequence[Link | None]
    ) -> None:
        self.call, self.values, self.scalars = call, values, scalars
        self.links, self.order = links, next(_orders)
        wanted = []
        for position, link in enumerate(links):
            if link is None:
                continue
            if values[position].type.is_float:
                wanted.append(position)
            elif link[0].integral:
                wanted.append(position)
                self.integral = True
        self.wanted = tuple(wanted)

    def pull(self, heads: dict[int, Taped], create_graph: bool) -> Sequence[Taped | None]:
        gradients: list[Taped | None] = [None] * len(self.links)
        if not self.wanted:
            return gradients
        positions, ctx = tuple(sorted(heads)), self.values[0].type.ctx
        if self.split is None or create_graph:
            call = derivatives.pullback(self.call, self.wanted, positions)
            values, scalars = [*self.values], self.scalars
        else:
            call, values, scalars = self.split.backward(positions), [*self.residuals], ()
        for index in positions:
            values.append(heads[index][0])
        if create_graph:
            extras = [None] * (len(self.values) - len(self.links))
            links = [*self.links, *extras, *[heads[index][1] for index in positions]]
            for position, gradient in zip(self.wanted, _taped(call, values, scalars, ctx, links)):
                gradients[position] = gradient
        else:
            for position, value in zip(self.wanted, dispatch.run(call, values, scalars, ctx, True)[0]):
                gradients[position] = value, None
        return gradients


def links_of(arrays: Sequence[Handle]) -> list[Link | None] | None:
    """Where each array is on the tape, or None if none is. One whose graph has been freed is a constant."""
    links: list[Link | None] = []
    found = False
    for array in arrays:
        link = array._link
        if link is None or link[0].freed:
            links.append(None)
        else:
            links.append(link)
            found = True
    return links if found else None


def record(
    call: Call, values: Sequence[Value], scalars: Sequence[Any], ctx: Context, links: Sequence[Link | None]
) -> tuple[dispatch.Outcome, Node]:
    """Run `call`, and put it on the tape."""
    node = CallNode(call, values, scalars, links)
    if not (call.costly and node.wanted) or node.integral or state.host or under_transformation():
        return dispatch.run(call, values, scalars, ctx, lazy=True), node
    kernel = kernel_for(call, values, ctx)
    node.split = derivatives.split(kernel, node.wanted)
    outcome, node.residuals = dispatch.run_split(kernel, node.split, values, scalars)
    return outcome, node


def _taped(
    call: Call, values: Sequence[Value], scalars: Sequence[Any], ctx: Context, links: Sequence[Link | None]
) -> list[Taped]:
    (results, _), node = record(call, values, scalars, ctx, links)
    return [(each, (node, i)) for i, each in enumerate(results)]


def add(first: Taped, second: Taped, on_tape: bool = False) -> Taped:
    if isinstance(first[0], SparseValue) and isinstance(second[0], SparseValue) and not on_tape:
        parts = [first[0].stored, second[0].stored]
        if parts[0].stype == parts[1].stype:
            return SparseValue(total(parts), first[0].type.ctx), None
    call, values, ctx = bind(_ADD, {})[0], [first[0], second[0]], first[0].type.ctx
    if on_tape:
        return _taped(call, values, (), ctx, [first[1], second[1]])[0]
    return dispatch.run(call, values, (), ctx, lazy=True)[0][0], None


def filled(operator: str, like: ArrayType) -> Taped:
    """The result of `_ones` or `_zeros`, as a constant of the program that uses it."""
    call, _ = bind(OPERATORS[operator], {"shape": like.shape, "dtype": like.dtype})
    return dispatch.run(call, [], (), like.ctx, lazy=True)[0][0], None


def _reachable(heads: Iterable[Link]) -> tuple[list[Node], list[Leaf]]:
    """The nodes behind `heads`, the latest first, and the leaves."""
    seen, nodes, leaves = set(), [], []
    links: list[Link | None] = [*heads]
    for link in links:  # It grows as it is read.
        if link is None or (source := link[0]) in seen:
            continue
        seen.add(source)
        if type(source) is Leaf:
            leaves.append(source)
        elif source.freed:
            raise MXNetError("this graph was freed by an earlier backward; give that one retain_graph=True")
        else:
            nodes.append(source)
            links += source.links
    nodes.sort(key=_order_of, reverse=True)
    return nodes, leaves


def gradients(
    heads: Sequence[tuple[Link, Taped]],
    targets: Sequence[Link] | None,
    retain_graph: bool,
    create_graph: bool,
) -> dict[Link, Taped | None]:
    """The gradient at each of `targets` that `heads` depend on, or at every leaf. None stands for zeros."""
    nodes, leaves = _reachable([link for link, _ in heads])
    kept = {source for source, _ in targets} if targets else ()
    sums: dict[Any, dict[int, Taped]] = {source: {} for source in nodes + leaves}

    def contribute(gradients: Iterable[tuple[Link | None, Taped | None]]) -> None:
        for link, gradient in gradients:
            if link and gradient and (gradient[0].type.is_float or link[0].integral):
                known, index = sums[link[0]], link[1]
                known[index] = add(known[index], gradient, create_graph) if index in known else gradient

    contribute(heads)
    for node in nodes:
        if arrived := sums[node] if node in kept else sums.pop(node):
            contribute(zip(node.links, node.pull(arrived, create_graph)))
        if not retain_graph:
            node.free()
    if targets is None:
        return {(leaf, 0): sums[leaf].get(0) for leaf in leaves}
    return {link: sums[link[0]].get(link[1]) for link in targets if link[0] in sums}
