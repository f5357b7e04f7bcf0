"""Name scopes, from which new Blocks take their prefixes."""

from __future__ import annotations

import collections
import threading
from typing import Any

from jmx.gluon.parameter import ParameterDict
from jmx.name import Prefix, current


class _Open(threading.local):
    def __init__(self) -> None:
        self.scopes: list[tuple[NameScope, Any]] = []


_open = _Open()


class NameScope:
    """The names of one Block. While it is entered, new Blocks and Symbols are named within it."""

    def __init__(self, prefix: str | None, params: Any, hint: str) -> None:
        #: An empty prefix passes naming on to the enclosing scope.
        self._transparent = prefix == ""
        self._counts: collections.Counter[str] = collections.Counter()
        parent = _open.scopes[-1][0] if _open.scopes else None
        if prefix is None:
            prefix = f"{parent._numbered(hint) if parent else current().get(None, hint)}_"
        self.prefix: str = parent.prefix + prefix if parent else prefix
        if params is not None:
            self.params = ParameterDict(getattr(params, "prefix", self.prefix), params)
        elif parent:
            self.params = ParameterDict(parent.params.prefix + prefix, parent.params._shared)
        else:
            self.params = ParameterDict(prefix)

    def _numbered(self, hint: str) -> str:
        self._counts[hint] += 1
        return f"{hint}{self._counts[hint] - 1}"

    def __enter__(self) -> NameScope:
        if not self._transparent:
            symbols = Prefix(self.prefix)
            symbols.__enter__()
            _open.scopes.append((self, symbols))
        return self

    def __exit__(self, *error: Any) -> None:
        if not self._transparent:
            _open.scopes.pop()[1].__exit__(*error)
