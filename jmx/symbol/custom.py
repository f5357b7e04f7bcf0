"""Users' operators in graphs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from jmx.operator.registration import Maker, maker_of
from jmx.symbol import composition
from jmx.symbol.nodes import FACTORIES, as_text, is_annotation, stored_key
from jmx.symbol.symbol import Symbol, apply


def _keywords(attrs: Mapping[str, str]) -> dict[str, str]:
    return {key: value for key, value in attrs.items() if key != "op_type" and not is_annotation(key)}


def _on_symbols(
    maker: Maker, op_type: str, /, *args: Any, name: str | None = None, attr: Any = None, **kwargs: Any
) -> Symbol:
    named = {key: value for key, value in kwargs.items() if isinstance(value, Symbol)}
    given = {stored_key(key): as_text(key, value) for key, value in kwargs.items() if key not in named}
    attrs = composition.scoped(attr) | given | {"op_type": op_type}
    return apply(maker(_keywords(attrs)), args, {}, name, named=named, attr=attrs)


def Custom(*args: Any, op_type: str, **kwargs: Any) -> Symbol:
    """As `nd.Custom`. Inputs that are left out become variables."""
    return _on_symbols(maker_of(op_type), op_type, *args, **kwargs)


FACTORIES["Custom"] = lambda attrs, subgraphs: maker_of(attrs.get("op_type"))(_keywords(attrs))
setattr(Symbol, "_custom", staticmethod(_on_symbols))  # noqa: B010
