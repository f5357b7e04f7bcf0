"""Blocks made of other Blocks, or of a function."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from typing import Any

from jmx import ndarray as nd
from jmx.base import MXNetAssertionError
from jmx.gluon.block import Block, HybridBlock


class _Chain(Block):
    """Children in a row, reached like the items of a list."""

    def add(self, *blocks: Block) -> None:
        """Append `blocks`."""
        for block in blocks:
            self.register_child(block)

    def _through(self, x: Any) -> Any:
        for block in self._children.values():
            x = block(x)
        return x

    def __len__(self) -> int:
        return len(self._children)

    def __iter__(self) -> Iterator[Block]:
        return iter(self._children.values())

    def __getitem__(self, key: int | slice) -> Any:
        if not isinstance(key, slice):
            return list(self)[key]
        part = type(self)(prefix=self._prefix)
        part.add(*list(self)[key])
        return part


class Sequential(_Chain):
    """Blocks that run one after another."""

    forward = _Chain._through

    def hybridize(self, active: bool = True, **kwargs: Any) -> None:
        if active and self._children and all(isinstance(block, HybridBlock) for block in self):
            warnings.warn(f"{self.name} could be a HybridSequential, and so one graph", stacklevel=2)
        super().hybridize(active, **kwargs)


class HybridSequential(_Chain, HybridBlock):
    """HybridBlocks that run one after another."""

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return self._through(x)


class _Wrapper(Block):
    def __init__(self, function: str | Callable[..., Any], prefix: str | None = None) -> None:
        super().__init__(prefix)
        if not callable(getattr(nd, function, None) if isinstance(function, str) else function):
            raise MXNetAssertionError(f"{function!r} is neither a function nor the name of one in nd")
        self._function = function

    def __repr__(self) -> str:
        return f"{type(self).__name__}({getattr(self._function, '__name__', self._function)})"


class Lambda(_Wrapper):
    """A Block for `function(*arrays)`, or for the function of that name in `nd`."""

    def forward(self, *args: Any) -> Any:
        function = self._function
        return getattr(nd, function)(*args) if isinstance(function, str) else function(*args)


class HybridLambda(_Wrapper, HybridBlock):
    """A HybridBlock for `function(F, *inputs)`, or for the operator of that name."""

    def hybrid_forward(self, F: Any, *args: Any) -> Any:
        function = self._function
        return getattr(F, function)(*args) if isinstance(function, str) else function(F, *args)
