"""Two-bit gradient compression: each source sends only signs, and remembers what that left out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from jmx.base import MXNetValueError
from jmx.engine.values import Value
from jmx.kvstore.collectives import record
from jmx.ndarray.creation import zeros
from jmx.ops import Operator
from jmx.ops.attributes import Array, DType, Namespace, Operand, Scalar


def _signs(grad: Array, residual: Array, *, threshold: Operand, dtype: DType, xp: Namespace) -> list[Array]:
    residual = residual + grad
    signs = (residual >= threshold).astype(dtype) - (residual <= -threshold).astype(dtype)
    return [signs, residual - threshold * signs.astype(grad.dtype)]


def _scaled(signs: Array, *, threshold: Scalar, dtype: DType, xp: Namespace) -> Array:
    return (signs.astype(threshold.dtype) * threshold).astype(dtype)


_SIGNS, _SCALED = Operator(_signs), Operator(_scaled)


class TwoBitCompression:
    """Signs travel as the narrowest integers that hold their sum, as a collective adds them on the way."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        if settings.get("type") != "2bit" or settings.keys() - {"type", "threshold"}:
            raise MXNetValueError(f"compression takes type='2bit' and a threshold, not {dict(settings)}")
        self._threshold = float(settings.get("threshold", 0.5))
        if not self._threshold > 0:
            raise MXNetValueError(f"the compression threshold must be above 0, not {self._threshold}")
        self._residuals: dict[Any, Value] = {}

    def compress(self, key: Any, values: Sequence[Value], workers: int) -> list[Value]:
        """The signs to send for each of a key's sources."""
        dtype, sent = np.dtype("int8" if len(values) * workers < 128 else "int32"), []
        for position, value in enumerate(values):
            kind, source = value.type, (key, position, value.type)
            residual = self._residuals.get(source) or zeros(kind.shape, kind.ctx, kind.dtype)._value
            signs, self._residuals[source] = record(
                _SIGNS, [value, residual], threshold=self._threshold, dtype=dtype
            )
            sent.append(signs)
        return sent

    def expand(self, signs: Value, dtype: DType) -> Value:
        """The gradient that a sum of signs stands for."""
        return record(_SCALED, [signs], threshold=self._threshold, dtype=dtype)[0]
