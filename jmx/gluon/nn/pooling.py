"""Pooling layers. `strides` default to `pool_size`, and `ceil_mode` keeps a last window that does not fit."""

from __future__ import annotations

from typing import Any

from jmx.gluon.block import HybridBlock
from jmx.gluon.nn.windows import Sizes, checked_layout, per_axis

__all__ = [
    "MaxPool1D",
    "MaxPool2D",
    "MaxPool3D",
    "AvgPool1D",
    "AvgPool2D",
    "AvgPool3D",
    "GlobalMaxPool1D",
    "GlobalMaxPool2D",
    "GlobalMaxPool3D",
    "GlobalAvgPool1D",
    "GlobalAvgPool2D",
    "GlobalAvgPool3D",
]


class _Pooling(HybridBlock):
    _rank = 0

    def __init__(
        self,
        pool_size: Any,
        strides: Sizes | None,
        padding: Sizes,
        ceil_mode: bool,
        global_pool: bool,
        pool_type: str,
        layout: str | None,
        count_include_pad: bool | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        rank = self._rank or len(pool_size)
        self._kwargs = {
            "kernel": per_axis("pool_size", pool_size, rank),
            "stride": per_axis("strides", pool_size if strides is None else strides, rank),
            "pad": per_axis("padding", padding, rank),
            "global_pool": global_pool,
            "pool_type": pool_type,
            "layout": checked_layout(layout, rank),
            "pooling_convention": "full" if ceil_mode else "valid",
        }
        if count_include_pad is not None:
            self._kwargs["count_include_pad"] = count_include_pad

    def _alias(self) -> str:
        return "pool"

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return F.Pooling(x, name="fwd", **self._kwargs)

    def __repr__(self) -> str:
        settings = {"ceil_mode": self._kwargs["pooling_convention"] == "full", **self._kwargs}
        rest = ", ".join(
            f"{key}={settings[key]}" for key in ("ceil_mode", "global_pool", "pool_type", "layout")
        )
        return "{}(size={kernel}, stride={stride}, padding={pad}, {})".format(
            type(self).__name__, rest, **settings
        )


class _MaxPool(_Pooling):
    def __init__(
        self,
        pool_size: Sizes = 2,
        strides: Sizes | None = None,
        padding: Sizes = 0,
        layout: str | None = None,
        ceil_mode: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(pool_size, strides, padding, ceil_mode, False, "max", layout, **kwargs)


class _AvgPool(_Pooling):
    def __init__(
        self,
        pool_size: Sizes = 2,
        strides: Sizes | None = None,
        padding: Sizes = 0,
        ceil_mode: bool = False,
        layout: str | None = None,
        count_include_pad: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(
            pool_size, strides, padding, ceil_mode, False, "avg", layout, count_include_pad, **kwargs
        )


class _GlobalPool(_Pooling):
    _pool_type = ""

    def __init__(self, layout: str | None = None, **kwargs: Any) -> None:
        super().__init__(1, None, 0, True, True, self._pool_type, layout, **kwargs)


class MaxPool1D(_MaxPool):
    """The largest value of each window of a sequence."""

    _rank = 1


class MaxPool2D(_MaxPool):
    """The largest value of each window of an image."""

    _rank = 2


class MaxPool3D(_Pooling):
    """The largest value of each window of a volume."""

    _rank = 3

    # Here MXNet has `layout` and `ceil_mode` the other way round.
    def __init__(
        self,
        pool_size: Sizes = 2,
        strides: Sizes | None = None,
        padding: Sizes = 0,
        ceil_mode: bool = False,
        layout: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(pool_size, strides, padding, ceil_mode, False, "max", layout, **kwargs)


class AvgPool1D(_Pooling):
    """The mean of each window of a sequence."""

    _rank = 1

    # Here MXNet has `layout` and `ceil_mode` the other way round.
    def __init__(
        self,
        pool_size: Sizes = 2,
        strides: Sizes | None = None,
        padding: Sizes = 0,
        layout: str | None = None,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(
            pool_size, strides, padding, ceil_mode, False, "avg", layout, count_include_pad, **kwargs
        )


class AvgPool2D(_AvgPool):
    """The mean of each window of an image."""

    _rank = 2


class AvgPool3D(_AvgPool):
    """The mean of each window of a volume."""

    _rank = 3


class GlobalMaxPool1D(_GlobalPool):
    """The largest value of each channel of a sequence."""

    _rank, _pool_type = 1, "max"


class GlobalMaxPool2D(_GlobalPool):
    """The largest value of each channel of an image."""

    _rank, _pool_type = 2, "max"


class GlobalMaxPool3D(_GlobalPool):
    """The largest value of each channel of a volume."""

    _rank, _pool_type = 3, "max"


class GlobalAvgPool1D(_GlobalPool):
    """The mean of each channel of a sequence."""

    _rank, _pool_type = 1, "avg"


class GlobalAvgPool2D(_GlobalPool):
    """The mean of each channel of an image."""

    _rank, _pool_type = 2, "avg"


class GlobalAvgPool3D(_GlobalPool):
    """The mean of each channel of a volume."""

    _rank, _pool_type = 3, "avg"
