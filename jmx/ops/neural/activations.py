"""The activation layers."""

from __future__ import annotations

import math
from typing import Literal

import numpy as np

from jmx.ops.attributes import Array, Namespace, Shape
from jmx.ops.cpu import looks_convolved, prefers_channels_last, stored
from jmx.ops.gradients import with_tangent
from jmx.ops.neural.layers import along
from jmx.ops.neural.windows import from_channels_last, to_channels_last
from jmx.ops.precision import floats_only, narrow, widen
from jmx.ops.registry import Attrs, operator
from jmx.ops.rng import Rng
from jmx.ops.support import special
from jmx.ops.tensor.unary import relu, sigmoid, softsign

# The constants that give SELU's output zero mean and unit variance (Klambauer et al., 2017).
_SELU_ALPHA, _SELU_SCALE = 1.6732632423543772, 1.0507009873554805


@operator("Activation")
def activation(
    data: Array, *, act_type: Literal["relu", "sigmoid", "softrelu", "softsign", "tanh"], xp: Namespace
) -> Array:
    """Apply `act_type` to each element. `softrelu` is `log(1 + exp(x))`; `softsign` is `x / (1 + |x|)`."""
    floats_only(data)
    if not prefers_channels_last(xp, data):
        return _activate(xp, data, act_type)
    image = to_channels_last(data, None, 2)
    if act_type in ("sigmoid", "softrelu", "tanh") and data.shape[1] % 8 and looks_convolved(xp, data):
        # In one row, as the channels that do not fill a vector would take longer than all the others.
        row = stored(_activate(xp, stored(stored(image).ravel()), act_type))
        return from_channels_last(stored(row.reshape(image.shape)), None)
    return from_channels_last(_activate(xp, image, act_type), None)


def _activate(xp: Namespace, data: Array, act_type: str) -> Array:
    if act_type in ("tanh", "softrelu"):
        x = widen(data)
        return narrow(xp.tanh(x) if act_type == "tanh" else softplus(xp, x), data.dtype)
    return {"relu": relu, "sigmoid": sigmoid, "softsign": softsign}[act_type](data, xp=xp)


def softplus(xp: Namespace, data: Array) -> Array:
    """`log(1 + exp(data))` without overflow. The `logaddexp` of either library takes ten times as long."""

    def forward(x: Array) -> Array:
        small = xp.exp(-xp.abs(x))
        if xp is np or x.dtype != np.float32:
            return xp.maximum(x, 0) + xp.log1p(small)
        # XLA's log1p is slow too. It is 2 atanh(ratio), whose series is short, as the ratio is at most 1/3.
        ratio, series = small / (2 + small), 2 / 13
        for power in (11, 9, 7, 5, 3, 1):
            series = series * (ratio * ratio) + 2 / power
        return xp.maximum(x, 0) + ratio * series

    return with_tangent(xp, forward, lambda d, out, x: d[0] * sigmoid(x, xp=xp), data)


def _slope_per_channel(shape: Shape, attrs: Attrs) -> dict[str, Shape]:
    return {"gamma": shape[1:2] or (1,)}


@operator(
    "LeakyReLU",
    inputs=lambda attrs: ("data", "gamma") if attrs["act_type"] == "prelu" else ("data",),
    outputs=lambda attrs: ("output", "mask") if attrs["act_type"] == "rrelu" else 1,
    weights=_slope_per_channel,
)
def leaky_relu(
    data: Array,
    gamma: Array = None,
    *,
    act_type: Literal["elu", "gelu", "leaky", "prelu", "rrelu", "selu"] = "leaky",
    slope: float = 0.25,
    lower_bound: float = 0.125,
    upper_bound: float = 0.334,
    xp: Namespace,
    rng: Rng,
    train: bool,
) -> Array:
    """The relatives of ReLU. Where `x <= 0` they give:

    - `leaky`: `slope * x`; `prelu`: `gamma * x`, with one learned `gamma` per channel;
    - `rrelu`: `x` times a slope drawn between the bounds (in prediction their mean), also an output;
    - `elu`: `slope * (exp(x) - 1)`; `selu`: the same, with constants that keep the variance.

    `gelu` is `x` times the standard normal distribution function of `x`.
    """
    floats_only(data, gamma)
    x = widen(data)
    if act_type == "rrelu":
        share = rng.uniform(x.shape).astype(x.dtype) if train else xp.full(x.shape, 0.5, x.dtype)
        slopes = xp.where(x > 0, x.dtype.type(1), lower_bound + share * (upper_bound - lower_bound))
        return narrow(x * slopes, data.dtype), narrow(slopes, data.dtype)
    if act_type == "leaky":
        out = xp.where(x > 0, x, x * slope)
    elif act_type == "prelu":
        out = xp.where(x > 0, x, x * _spread_slopes(widen(gamma), x.shape))
    elif act_type == "elu":
        out = _elu(xp, x, slope)
    elif act_type == "selu":
        out = _SELU_SCALE * _elu(xp, x, _SELU_ALPHA)
    else:
        out = 0.5 * x * (1 + special(xp).erf(x * math.sqrt(0.5)))
    return narrow(out, data.dtype)


def _spread_slopes(gamma: Array, shape: Shape) -> Array:
    """Line `gamma` up with the data: a vector lies along the channels, anything else starts at axis 0."""
    if gamma.ndim == 1 and len(shape) > 1:
        spread = along(gamma, 1, len(shape))
    else:
        spread = gamma.reshape(*gamma.shape, *(1,) * (len(shape) - gamma.ndim))
    if spread.ndim > len(shape) or any(n not in (1, m) for n, m in zip(spread.shape[::-1], shape[::-1])):
        raise ValueError("gamma must hold one slope, or one per channel (axis 1)")
    return spread


def _elu(xp: Namespace, x: Array, alpha: float) -> Array:
    # Large inputs stay out of expm1, whose overflow would turn the unused branch's gradient into NaN.
    return xp.where(x > 0, x, alpha * xp.expm1(xp.where(x > 0, x.dtype.type(0), x)))
