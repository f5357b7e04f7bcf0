"""Parallel branches, pixel shuffles and variants of the basic layers."""

from __future__ import annotations

from typing import Any

from jmx import ndarray as nd
from jmx.base import MXNetValueError
from jmx.gluon.block import Block, HybridBlock
from jmx.gluon.nn.basic_layers import BatchNorm, HybridSequential, Sequential
from jmx.gluon.nn.windows import Sizes, per_axis

__all__ = [
    "Concurrent",
    "HybridConcurrent",
    "Identity",
    "PixelShuffle1D",
    "PixelShuffle2D",
    "PixelShuffle3D",
    "SparseEmbedding",
    "SyncBatchNorm",
]


class _Branches:
    def __init__(self, axis: int = -1, prefix: str | None = None, params: Any = None) -> None:
        super().__init__(prefix, params)  # type: ignore[call-arg]
        self.axis = axis

    def _joined(self: Any, F: Any, x: Any) -> Any:
        return F.concat(*(branch(x) for branch in self), dim=self.axis)

    def __getitem__(self, key: int | slice) -> Any:
        found = super().__getitem__(key)  # type: ignore[misc]
        if isinstance(key, slice):
            found.axis = self.axis
        return found


class Concurrent(_Branches, Sequential):
    """Blocks that all get the same input, and whose outputs are joined along `axis`."""

    def forward(self, x: Any) -> Any:
        return self._joined(nd, x)


class HybridConcurrent(_Branches, HybridSequential):
    """HybridBlocks that all get the same input, and whose outputs are joined along `axis`."""

    hybrid_forward = _Branches._joined


class Identity(HybridBlock):
    """Gives its input, as the shortcut among branches."""

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return x


class SparseEmbedding(Block):
    """`Embedding` with a row-sparse weight and gradient."""

    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        dtype: Any = "float32",
        weight_initializer: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        storage = {"dtype": dtype, "stype": "row_sparse", "grad_stype": "row_sparse"}
        self.weight = self.params.get(
            "weight", shape=(input_dim, output_dim), init=weight_initializer, **storage
        )

    def forward(self, x: Any) -> Any:
        table = self.weight._check_and_get(self.weight._data, x.context)
        rows, columns = table.shape
        return nd.Embedding(x, table, input_dim=rows, output_dim=columns, dtype=table.dtype, sparse_grad=True)

    def __repr__(self) -> str:
        return "{}({} -> {}, {})".format(type(self).__name__, *self.weight.shape, self.weight.dtype)


class SyncBatchNorm(BatchNorm):
    """`BatchNorm` over a batch that is spread across devices as one sharded array.

    Copies on several contexts run one after another and cannot wait for each other, so those are refused.
    """

    def __init__(
        self, in_channels: int = 0, num_devices: int | None = None, *args: Any, **kwargs: Any
    ) -> None:
        super().__init__(1, *args, in_channels=in_channels, **kwargs)  # type: ignore[misc]
        self._num_devices = num_devices

    def hybrid_forward(
        self, F: Any, x: Any, gamma: Any, beta: Any, running_mean: Any, running_var: Any
    ) -> Any:
        placed = self.gamma._data is not None or self.gamma._deferred_init
        if self._num_devices != 1 and placed and len(self.gamma.list_ctx()) > 1:
            raise MXNetValueError(
                f"{self.name} cannot share statistics among {self.gamma.list_ctx()}: put the network on one "
                "mesh context, or pass num_devices=1 to keep them apart"
            )
        settings = {key: value for key, value in self._kwargs.items() if key != "axis"}
        inputs = x, gamma, beta, running_mean, running_var
        return F.contrib.SyncBatchNorm(*inputs, ndev=1, key=self.prefix, name="fwd", **settings)


class _PixelShuffle(HybridBlock):
    _rank = 0

    def __init__(self, factor: Sizes, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._factors = per_axis("factor", factor, self._rank)

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        # One factor at a time, the last first, since exported graphs may transpose six axes at most.
        for axis in reversed(range(self._rank)):
            x = F.reshape(x, shape=(0, -4, -1, self._factors[axis], -2))
            order = (0, 1, *range(3, axis + 4), 2, *range(axis + 4, self._rank + 3))
            x = F.reshape(F.transpose(x, axes=order), shape=(*[0] * (axis + 2), -3, -2))
        return x

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._factors if self._rank > 1 else self._factors[0]})"


class PixelShuffle1D(_PixelShuffle):
    """Move channels into space: `(N, C * f, W)` becomes `(N, C, W * f)`."""

    _rank = 1


class PixelShuffle2D(_PixelShuffle):
    """Move channels into space: `(N, C * f1 * f2, H, W)` becomes `(N, C, H * f1, W * f2)`."""

    _rank = 2


class PixelShuffle3D(_PixelShuffle):
    """Move channels into space: `(N, C * f1 * f2 * f3, D, H, W)` becomes `(N, C, D * f1, H * f2, W * f3)`."""

    _rank = 3
