"""Dense, Dropout, Embedding and Flatten. As in MXNet, containers and normalisations can be had from here too."""

from __future__ import annotations

from typing import Any

import numpy as np

from jmx.base import as_dtype
from jmx.gluon.block import HybridBlock
from jmx.gluon.nn.activations import Activation
from jmx.gluon.nn.containers import HybridLambda, HybridSequential, Lambda, Sequential
from jmx.gluon.nn.normalization import BatchNorm, BatchNormReLU, GroupNorm, InstanceNorm, LayerNorm
from jmx.gluon.nn.normalization import _BatchNorm as _BatchNorm
from jmx.ops.attributes import Shape

__all__ = [
    "BatchNorm",
    "BatchNormReLU",
    "Dense",
    "Dropout",
    "Embedding",
    "Flatten",
    "GroupNorm",
    "HybridLambda",
    "HybridSequential",
    "InstanceNorm",
    "Lambda",
    "LayerNorm",
    "Sequential",
]


class Affine(HybridBlock):
    """A layer with a `weight`, and perhaps a `bias` and an activation `act`."""

    def _add_parts(
        self,
        shape: Shape,
        outputs: int,
        activation: str | None,
        use_bias: bool,
        weight_initializer: Any,
        bias_initializer: Any,
        dtype: Any = np.float32,
    ) -> None:
        def parameter(name: str, shape: Shape, init: Any) -> Any:
            return self.params.get(name, shape=shape, init=init, dtype=dtype, allow_deferred_init=True)

        self.weight = parameter("weight", shape, weight_initializer)
        self.bias = parameter("bias", (outputs,), bias_initializer) if use_bias else None
        with self.name_scope():
            self.act = None if activation is None else Activation(activation, prefix=f"{activation}_")


class Dense(Affine):
    """`activation(x @ weight.T + bias)`, over each flattened sample or, without `flatten`, over the last axis.

    If `in_units` is left out, the first input decides it.
    """

    def __init__(
        self,
        units: int,
        activation: str | None = None,
        use_bias: bool = True,
        flatten: bool = True,
        dtype: Any = "float32",
        weight_initializer: Any = None,
        bias_initializer: Any = "zeros",
        in_units: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._units, self._in_units, self._flatten = units, in_units, flatten
        self._add_parts(
            (units, in_units), units, activation, use_bias, weight_initializer, bias_initializer, dtype
        )

    def hybrid_forward(self, F: Any, x: Any, weight: Any, bias: Any = None) -> Any:
        inputs = (x, weight) if bias is None else (x, weight, bias)
        y = F.FullyConnected(
            *inputs, num_hidden=self._units, no_bias=bias is None, flatten=self._flatten, name="fwd"
        )
        return y if self.act is None else self.act(y)

    def __repr__(self) -> str:
        outputs, inputs = self.weight.shape
        return f"{type(self).__name__}({inputs or None} -> {outputs}, {self.act or 'linear'})"


class Dropout(HybridBlock):
    """In training, zero a share `rate` of the elements and scale up the rest. `axes` share one draw."""

    def __init__(self, rate: float, axes: Shape = (), **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._rate, self._axes = rate, axes

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return F.Dropout(x, p=self._rate, axes=self._axes, name="fwd") if self._rate else F.identity(x)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(p = {self._rate}, axes={self._axes})"


class Embedding(HybridBlock):
    """A learned vector of `output_dim` for each integer below `input_dim`."""

    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        dtype: Any = "float32",
        weight_initializer: Any = None,
        sparse_grad: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._kwargs = {
            "input_dim": input_dim,
            "output_dim": output_dim,
            "dtype": dtype,
            "sparse_grad": sparse_grad,
        }
        self.weight = self.params.get(
            "weight",
            shape=(input_dim, output_dim),
            dtype=dtype,
            init=weight_initializer,
            allow_deferred_init=True,
            grad_stype="row_sparse" if sparse_grad else "default",
        )

    def cast(self, dtype: Any) -> None:
        self._kwargs["dtype"] = as_dtype(dtype).name
        super().cast(dtype)

    def hybrid_forward(self, F: Any, x: Any, weight: Any) -> Any:
        return F.Embedding(x, weight, name="fwd", **self._kwargs)

    def __repr__(self) -> str:
        return "{0}({input_dim} -> {output_dim}, {dtype})".format(type(self).__name__, **self._kwargs)


class Flatten(HybridBlock):
    """Merge all axes after the first."""

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return F.Flatten(x)

    def __repr__(self) -> str:
        return type(self).__name__
