"""Deformable convolutions, which learn where to look with a second, plain convolution."""

from __future__ import annotations

import math
from typing import Any

from jmx.base import MXNetAssertionError
from jmx.gluon.block import HybridBlock
from jmx.gluon.nn.activations import Activation
from jmx.gluon.nn.windows import Sizes, per_axis


class _Deformable(HybridBlock):
    _operator: str
    #: What the plain convolution gives for each cell of the kernel: y, x and perhaps a weight.
    _outputs_per_cell: int

    def __init__(
        self,
        channels: int,
        kernel_size: Sizes = (1, 1),
        strides: Sizes = (1, 1),
        padding: Sizes = (0, 0),
        dilation: Sizes = (1, 1),
        groups: int = 1,
        num_deformable_group: int = 1,
        layout: str = "NCHW",
        use_bias: bool = True,
        in_channels: int = 0,
        activation: str | None = None,
        weight_initializer: Any = None,
        bias_initializer: Any = "zeros",
        offset_weight_initializer: Any = "zeros",
        offset_bias_initializer: Any = "zeros",
        offset_use_bias: bool = True,
        op_name: str | None = None,
        adj: None = None,
        prefix: str | None = None,
        params: Any = None,
    ) -> None:
        super().__init__(prefix=prefix, params=params)
        if layout != "NCHW" or op_name not in (None, self._operator) or adj is not None:
            raise MXNetAssertionError(f"{self._operator} takes the layout NCHW, no adj and no other op_name")
        kernel = per_axis("kernel_size", kernel_size, 2)
        self._cells = math.prod(kernel) * num_deformable_group
        window = {
            "kernel": kernel,
            "stride": per_axis("strides", strides, 2),
            "dilate": per_axis("dilation", dilation, 2),
            "pad": per_axis("padding", padding, 2),
            "num_group": groups,
            "layout": layout,
        }

        def add(name: str, filters: int, biased: bool, weight_init: Any, bias_init: Any) -> dict[str, Any]:
            """Make one convolution's parameters, and give its attributes."""
            shape = (filters, in_channels // groups, *kernel)
            weight = self.params.get(
                f"{name}_weight", shape=shape, init=weight_init, allow_deferred_init=True
            )
            setattr(self, f"{name}_weight", weight)
            bias = self.params.get(f"{name}_bias", shape=(filters,), init=bias_init) if biased else None
            setattr(self, f"{name}_bias", bias)
            return {**window, "num_filter": filters, "no_bias": not biased}

        with self.name_scope():
            offsets = self._cells * self._outputs_per_cell
            self._offset_attrs = add(
                "offset", offsets, offset_use_bias, offset_weight_initializer, offset_bias_initializer
            )
            self._attrs = add("deformable_conv", channels, use_bias, weight_initializer, bias_initializer)
            self._attrs["num_deformable_group"] = num_deformable_group
            self.act = None if activation is None else Activation(activation, prefix=f"{activation}_")

    def _movers(self, F: Any, predicted: Any) -> list[Any]:
        """The operator's inputs between the data and the weight."""
        return [predicted]

    def hybrid_forward(
        self,
        F: Any,
        x: Any,
        offset_weight: Any,
        deformable_conv_weight: Any,
        offset_bias: Any = None,
        deformable_conv_bias: Any = None,
    ) -> Any:
        movers = self._movers(F, F.Convolution(x, offset_weight, bias=offset_bias, **self._offset_attrs))
        weights = {"weight": deformable_conv_weight, "bias": deformable_conv_bias}
        y = getattr(F.contrib, self._operator)(x, *movers, **weights, name="fwd", **self._attrs)
        return y if self.act is None else self.act(y)


class DeformableConvolution(_Deformable):
    """A `Conv2D` whose kernel cells move by offsets that are predicted from the input, at first zeros."""

    _operator, _outputs_per_cell = "DeformableConvolution", 2

    def _alias(self) -> str:
        return "deformable_conv"


class ModulatedDeformableConvolution(_Deformable):
    """A `DeformableConvolution` that also predicts a weight between 0 and 2 for each cell, at first 1."""

    _operator, _outputs_per_cell = "ModulatedDeformableConvolution", 3

    def _alias(self) -> str:
        return "modulated_deformable_conv"

    def _movers(self, F: Any, predicted: Any) -> list[Any]:
        offset = predicted.slice_axis(axis=1, begin=0, end=2 * self._cells)
        return [offset, F.sigmoid(predicted.slice_axis(axis=1, begin=2 * self._cells, end=None)) * 2]
