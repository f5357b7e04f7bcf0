"""Convolutions and padding. As in MXNet, the poolings can be had from here too."""

from __future__ import annotations

from typing import Any

from jmx.base import MXNetAssertionError
from jmx.gluon.block import HybridBlock
from jmx.gluon.nn.basic_layers import Affine
from jmx.gluon.nn.pooling import *  # noqa: F403
from jmx.gluon.nn.pooling import _Pooling as _Pooling
from jmx.gluon.nn.windows import Sizes, checked_layout, per_axis
from jmx.ops import OPERATORS

__all__ = [
    "Conv1D",
    "Conv1DTranspose",
    "Conv2D",
    "Conv2DTranspose",
    "Conv3D",
    "Conv3DTranspose",
    "ReflectionPad2D",
]


class _Conv(Affine):
    """`channels` filters that slide over the input. If `in_channels` is left out, the first input decides it."""

    _rank = 0

    def __init__(
        self,
        channels: int,
        kernel_size: Any,
        strides: Sizes = 1,
        padding: Sizes = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        layout: str | None = None,
        activation: str | None = None,
        use_bias: bool = True,
        weight_initializer: Any = None,
        bias_initializer: Any = "zeros",
        in_channels: int = 0,
        *,
        op_name: str = "Convolution",
        adj: Sizes | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        rank = self._rank or len(kernel_size)
        self._channels, self._in_channels, self._op_name = channels, in_channels, op_name
        self._kwargs: dict[str, Any] = {
            "kernel": per_axis("kernel_size", kernel_size, rank),
            "stride": per_axis("strides", strides, rank),
            "dilate": per_axis("dilation", dilation, rank),
            "pad": per_axis("padding", padding, rank),
            "num_filter": channels,
            "num_group": groups,
            "no_bias": not use_bias,
            "layout": checked_layout(layout, rank),
        }
        if adj is not None:
            self._kwargs["adj"] = per_axis("output_padding", adj, rank)
        # The operator's own rule gives the weight's shape, from that of the data as far as it is known.
        data_shape = tuple(in_channels * (axis == "C") for axis in self._kwargs["layout"])
        op: Any = OPERATORS[op_name]
        try:
            shape = op.weights(data_shape, op.parse(self._kwargs))["weight"]
        except ValueError as error:
            raise MXNetAssertionError(f"{type(self).__name__}: {error}") from None
        self._add_parts(shape, channels, activation, use_bias, weight_initializer, bias_initializer)

    def _alias(self) -> str:
        return "conv"

    def hybrid_forward(self, F: Any, x: Any, weight: Any, bias: Any = None) -> Any:
        inputs = (x, weight) if bias is None else (x, weight, bias)
        y = getattr(F, self._op_name)(*inputs, name="fwd", **self._kwargs)
        return y if self.act is None else self.act(y)

    def __repr__(self) -> str:
        settings, shape = self._kwargs, self.weight.shape
        inputs = (
            shape[0] if "adj" in settings else shape[settings["layout"].index("C")] * settings["num_group"]
        )
        parts = [f"{inputs or None} -> {self._channels}", "kernel_size={kernel}, stride={stride}"]
        for text, shown in [
            ("padding={pad}", any(settings["pad"])),
            ("dilation={dilate}", max(settings["dilate"]) > 1),
            ("output_padding={adj}", any(settings.get("adj", ()))),
            ("groups={num_group}", settings["num_group"] > 1),
            ("bias=False", self.bias is None),
            (str(self.act), self.act is not None),
        ]:
            parts += [text] * shown
        return f"{type(self).__name__}({', '.join(parts).format(**settings)})"


class _ConvTranspose(_Conv):
    def __init__(
        self,
        channels: int,
        kernel_size: Sizes,
        strides: Sizes = 1,
        padding: Sizes = 0,
        output_padding: Sizes = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        layout: str | None = None,
        activation: str | None = None,
        use_bias: bool = True,
        weight_initializer: Any = None,
        bias_initializer: Any = "zeros",
        in_channels: int = 0,
        **kwargs: Any,
    ) -> None:
        window = kernel_size, strides, padding, dilation, groups, layout
        parts = activation, use_bias, weight_initializer, bias_initializer, in_channels
        super().__init__(channels, *window, *parts, op_name="Deconvolution", adj=output_padding, **kwargs)
        self.outpad = self._kwargs["adj"]


class Conv1D(_Conv):
    """`channels` filters over sequences, laid out `"NCW"` or `"NWC"`."""

    _rank = 1


class Conv2D(_Conv):
    """`channels` filters over images, laid out `"NCHW"` or `"NHWC"`."""

    _rank = 2


class Conv3D(_Conv):
    """`channels` filters over volumes, laid out `"NCDHW"` or `"NDHWC"`."""

    _rank = 3


class Conv1DTranspose(_ConvTranspose):
    """The transpose of `Conv1D`, which `strides` make larger. `output_padding` is added at the end."""

    _rank = 1


class Conv2DTranspose(_ConvTranspose):
    """The transpose of `Conv2D`, which `strides` make larger. `output_padding` is added at the ends."""

    _rank = 2


class Conv3DTranspose(_ConvTranspose):
    """The transpose of `Conv3D`, which `strides` make larger. `output_padding` is added at the ends."""

    _rank = 3


class ReflectionPad2D(HybridBlock):
    """Mirror the edges of NCHW images by `padding`: one width, or the eight of the `pad` operator."""

    def __init__(self, padding: Sizes = 0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        widths = per_axis("padding", padding, 8)
        self._padding = widths if isinstance(padding, tuple | list) else (0, 0, 0, 0, *widths[4:])

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return F.pad(x, mode="reflect", pad_width=self._padding)
