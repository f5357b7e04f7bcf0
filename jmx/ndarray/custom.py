"""`nd.Custom`."""

from __future__ import annotations

from typing import Any

__all__ = ["Custom"]


def Custom(*args: Any, op_type: str, **kwargs: Any) -> Any:
    """Call the operator that `jmx.operator.register` or `jmx.operator.from_jax` named `op_type`.

    Its arrays come by position or by name. Other keywords reach the operator.
    """
    from jmx.operator.registration import maker_of, on_arrays  # That package is built on this one.

    return on_arrays(maker_of(op_type), op_type, *args, **kwargs)
