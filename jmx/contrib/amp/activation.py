"""Applies a policy to every call of the process."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from jmx.contrib.amp.conversion import with_casts
from jmx.contrib.amp.policy import Policy
from jmx.engine.calls import bind
from jmx.engine.state import state
from jmx.ndarray import invocation
from jmx.ops import OPERATORS, Operator
from jmx.ops.registry import Attrs
from jmx.symbol.graph import Graph
from jmx.symbol.nodes import Listing

_AMP_CAST = OPERATORS["amp_cast"]


class _Active:
    def __init__(self, policy: Policy) -> None:
        self.policy = policy

    def __call__(
        self,
        proceed: Callable[..., Any],
        op: Operator,
        inputs: Sequence[Any],
        attrs: Attrs,
        out: Any,
        ctx: Any,
    ) -> Any:
        dtypes = [array._type.dtype for array in inputs]
        wanted = None if state.host else self.policy.dtype_for(op, bind(op, attrs)[0].attrs, dtypes)
        if wanted is not None and out is not None:
            wanted = _for_target(op, wanted, out)
        inputs = [
            proceed(_AMP_CAST, [array], {"dtype": wanted}) if self.policy.needs_cast(dtype, wanted) else array
            for array, dtype in zip(inputs, dtypes)
        ]
        return proceed(op, inputs, attrs, out, ctx)

    def rewritten(self, listing: Listing, dtypes: Sequence[np.dtype]) -> Listing:
        return Listing(with_casts(listing.heads, self.policy, dict(zip(listing.variables, dtypes))))


def _for_target(op: Operator, wanted: np.dtype, out: Any) -> np.dtype | None:
    """With `out=`, the result must keep the target's dtype. Only plain arithmetic is narrowed to reach it."""
    target = (out[0] if isinstance(out, list | tuple) else out)._type.dtype
    return target if target == wanted or op.name.startswith(("elemwise_", "broadcast_")) else None


_active: _Active | None = None


def active_policy() -> Policy | None:
    return None if _active is None else _active.policy


def activate(policy: Policy | None) -> None:
    """Replace the process's policy; None turns mixed precision off."""
    global _active
    if _active is not None:
        invocation.interceptors.remove(_active)
    _active = Graph.rewrite = None
    if policy is not None:
        _active = _Active(policy)
        Graph.rewrite = _active.rewritten
        invocation.interceptors.append(_active)
