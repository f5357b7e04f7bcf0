"""What all losses share."""

from __future__ import annotations

from typing import Any

from jmx.base import MXNetAssertionError, numeric_types
from jmx.gluon.block import HybridBlock
from jmx.ndarray import NDArray


def _apply_weighting(F: Any, loss: Any, weight: float | None = None, sample_weight: Any = None) -> Any:
    """`loss` times the number `weight` and the array `sample_weight`, either of which may be None."""
    if weight is not None and not isinstance(weight, numeric_types):
        raise MXNetAssertionError(f"weight must be a number, not {type(weight).__name__}; see sample_weight")
    if sample_weight is not None:
        loss = F.broadcast_mul(loss, sample_weight)
    return loss if weight is None or weight == 1 else loss * weight


def _reshape_like(F: Any, x: Any, y: Any) -> Any:
    """`x` in the shape of `y`."""
    return x if isinstance(x, NDArray) and x.shape == y.shape else F.reshape_like(x, y)


class Loss(HybridBlock):
    """The base class. `weight` scales the loss, and `batch_axis` is the axis that is not averaged over."""

    def __init__(self, weight: float | None, batch_axis: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._weight, self._batch_axis = weight, batch_axis

    def _per_sample(self, F: Any, loss: Any, sample_weight: Any) -> Any:
        loss = _apply_weighting(F, loss, self._weight, sample_weight)
        return F.mean(loss, axis=self._batch_axis, exclude=True)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(batch_axis={self._batch_axis}, w={self._weight})"
