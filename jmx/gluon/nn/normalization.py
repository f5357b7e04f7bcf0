"""Layers that standardise their input, then scale it by `gamma` and shift it by `beta`."""

from __future__ import annotations

from typing import Any

from jmx.base import as_dtype
from jmx.gluon.block import HybridBlock
from jmx.gluon.parameter import Parameter


class _Normalization(HybridBlock):
    _kwargs: dict[str, Any]

    def _vector(self, name: str, size: int, init: Any, learned: bool, **kwargs: Any) -> Parameter:
        request = "write" if learned else "null"
        return self.params.get(
            name, grad_req=request, shape=(size,), init=init, allow_deferred_init=True, **kwargs
        )

    def _add_scale_and_shift(self, size: int, gamma_init: Any, beta_init: Any, **settings: Any) -> None:
        self._kwargs = settings
        self.gamma = self._vector("gamma", size, gamma_init, settings["scale"])
        self.beta = self._vector("beta", size, beta_init, settings["center"])

    def __repr__(self) -> str:
        shown = (
            self._kwargs
            if "num_groups" in self._kwargs
            else {**self._kwargs, "in_channels": self.gamma.shape[0] or None}
        )
        return f"{type(self).__name__}({', '.join(f'{key}={value!r}' for key, value in shown.items())})"


class _BatchNorm(_Normalization):
    def __init__(
        self,
        axis: int = 1,
        momentum: float = 0.9,
        epsilon: float = 1e-5,
        center: bool = True,
        scale: bool = True,
        use_global_stats: bool = False,
        beta_initializer: Any = "zeros",
        gamma_initializer: Any = "ones",
        running_mean_initializer: Any = "zeros",
        running_variance_initializer: Any = "ones",
        in_channels: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._kwargs = {
            "axis": axis,
            "eps": epsilon,
            "momentum": momentum,
            "fix_gamma": not scale,
            "use_global_stats": use_global_stats,
        }
        if in_channels:
            self.in_channels = in_channels
        for name, init, learned in [
            ("gamma", gamma_initializer, scale),
            ("beta", beta_initializer, center),
            ("running_mean", running_mean_initializer, False),
            ("running_var", running_variance_initializer, False),
        ]:
            setattr(self, name, self._vector(name, in_channels, init, learned, differentiable=learned))

    def cast(self, dtype: Any) -> None:
        """Statistics need more than 16 bits, so for those dtypes the parameters stay float32."""
        super().cast("float32" if as_dtype(dtype).itemsize == 2 else dtype)


class BatchNorm(_BatchNorm):
    """Standardise each channel (`axis`) over the batch, and in prediction by the running statistics.

    Each training pass moves those `1 - momentum` of the way to the batch's. `use_global_stats` uses and
    keeps them in training too. `center` and `scale` say whether `beta` and `gamma` are learned.
    """

    def hybrid_forward(
        self, F: Any, x: Any, gamma: Any, beta: Any, running_mean: Any, running_var: Any
    ) -> Any:
        return F.BatchNorm(x, gamma, beta, running_mean, running_var, name="fwd", **self._kwargs)


class BatchNormReLU(_BatchNorm):
    """`BatchNorm`, then ReLU."""

    def hybrid_forward(
        self, F: Any, x: Any, gamma: Any, beta: Any, running_mean: Any, running_var: Any
    ) -> Any:
        return F.contrib.BatchNormWithReLU(
            x, gamma, beta, running_mean, running_var, name="fwd", **self._kwargs
        )


class _AlongAxis(_Normalization):
    def _configure(
        self, axis: int, epsilon: float, center: bool, scale: bool, beta_init: Any, gamma_init: Any, size: int
    ) -> None:
        self._axis, self._epsilon = axis, epsilon
        self._add_scale_and_shift(
            size, gamma_init, beta_init, eps=epsilon, axis=axis, center=center, scale=scale
        )


class InstanceNorm(_AlongAxis):
    """Standardise each channel (`axis`) of each sample."""

    def __init__(
        self,
        axis: int = 1,
        epsilon: float = 1e-5,
        center: bool = True,
        scale: bool = False,
        beta_initializer: Any = "zeros",
        gamma_initializer: Any = "ones",
        in_channels: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._configure(axis, epsilon, center, scale, beta_initializer, gamma_initializer, in_channels)

    def hybrid_forward(self, F: Any, x: Any, gamma: Any, beta: Any) -> Any:
        def swapped(data: Any) -> Any:
            return data if self._axis == 1 else F.swapaxes(data, dim1=1, dim2=self._axis)

        return swapped(F.InstanceNorm(swapped(x), gamma, beta, eps=self._epsilon, name="fwd"))


class LayerNorm(_AlongAxis):
    """Standardise each line along `axis`."""

    def __init__(
        self,
        axis: int = -1,
        epsilon: float = 1e-5,
        center: bool = True,
        scale: bool = True,
        beta_initializer: Any = "zeros",
        gamma_initializer: Any = "ones",
        in_channels: int = 0,
        prefix: str | None = None,
        params: Any = None,
    ) -> None:
        super().__init__(prefix, params)
        self._configure(axis, epsilon, center, scale, beta_initializer, gamma_initializer, in_channels)

    def hybrid_forward(self, F: Any, data: Any, gamma: Any, beta: Any) -> Any:
        return F.LayerNorm(data, gamma, beta, axis=self._axis, eps=self._epsilon)


class GroupNorm(_Normalization):
    """Standardise each of `num_groups` groups of channels (axis 1) of each sample."""

    def __init__(
        self,
        num_groups: int = 1,
        epsilon: float = 1e-5,
        center: bool = True,
        scale: bool = True,
        beta_initializer: Any = "zeros",
        gamma_initializer: Any = "ones",
        prefix: str | None = None,
        params: Any = None,
    ) -> None:
        super().__init__(prefix, params)
        self._num_groups, self._epsilon = num_groups, epsilon
        settings = {"eps": epsilon, "num_groups": num_groups, "center": center, "scale": scale}
        self._add_scale_and_shift(num_groups, gamma_initializer, beta_initializer, **settings)

    def hybrid_forward(self, F: Any, data: Any, gamma: Any, beta: Any) -> Any:
        return F.GroupNorm(data, gamma, beta, num_groups=self._num_groups, eps=self._epsilon)
