"""What all losses share."""

from __future__ import annotations

from typing import Any

from jmx.base import MXNetAssertionError, numeric_types
from jmx.gluon.block import HybridBlock
from jmx.ndarray import NDArray
from jmx.symbol.rewriting import shortcuts
from jmx.util import is_numpy


def _apply_weighting(F: Any, loss: Any, weight: float | None = None, sample_weight: Any = None) -> Any:
    """`loss` times the number `weight` and the array `sample_weight`, either of which may be None."""
    if weight is not None and not isinstance(weight, numeric_types):
        raise MXNetAssertionError(f"weight must be a number, not {type(weight).__name__}; see sample_weight")
    if sample_weight is not None:
        loss = loss * sample_weight if is_numpy(loss) else F.broadcast_mul(loss, sample_weight)
    return loss if weight is None or weight == 1 else loss * weight


def _reshape_like(F: Any, x: Any, y: Any) -> Any:
    """`x` in the shape of `y`."""
    return x if isinstance(x, NDArray) and x.shape == y.shape else F.reshape_like(x, y)


def _weighted(F: Any, loss: Any, weight: float | None, sample_weight: Any) -> Any:
    """For a `loss` of one axis, which a column of weights must not broadcast to a matrix."""
    row = None if sample_weight is None else F.reshape(sample_weight, shape=-1)
    return _apply_weighting(F, loss, weight, row)


class Loss(HybridBlock):
    """The base class. `weight` scales the loss, and `batch_axis` is the axis that is not averaged over."""

    def __init__(self, weight: float | None, batch_axis: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._weight, self._batch_axis = weight, batch_axis

    def _weigh(self, F: Any, loss: Any, sample_weight: Any, axis: int = -1) -> Any:
        """`loss` times its weights, which may lack its `axis` if that has length 1."""
        if sample_weight is None:
            return _apply_weighting(F, loss, self._weight)
        aligned = F._internal._aligned_weights(sample_weight, loss, axis=axis)
        weighted = _apply_weighting(F, loss, self._weight, aligned)
        if isinstance(weighted, NDArray):
            return weighted
        # A Symbol keeps nodes that MXNet can load.
        plain = _apply_weighting(F, loss, self._weight, sample_weight)
        shortcuts.offer(plain._heads, weighted._heads, complete=plain._heads)
        return plain

    def _per_sample(self, F: Any, loss: Any, sample_weight: Any, axis: int = -1) -> Any:
        return F.mean(self._weigh(F, loss, sample_weight, axis), axis=self._batch_axis, exclude=True)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(batch_axis={self._batch_axis}, w={self._weight})"
