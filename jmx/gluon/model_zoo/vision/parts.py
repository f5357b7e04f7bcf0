"""What the image classifiers share.

Saved weights are keyed by each layer's place in the tree, and exported ones by the order in which layers
were made. Both therefore follow MXNet's, down to containers that hold a single child.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from jmx.gluon import nn
from jmx.gluon.block import HybridBlock
from jmx.gluon.contrib.nn.basic_layers import HybridConcurrent
from jmx.gluon.model_zoo.model_store import get_model_file
from jmx.gluon.nn.basic_layers import HybridSequential

Builder = Callable[..., HybridBlock]

#: The builder for each name that `get_model` takes.
MODELS: dict[str, Builder] = {}


class Classifier(HybridBlock):
    """A network of two parts: `features`, and then the `output` that gives the scores of the classes."""

    features: HybridSequential
    output: HybridBlock

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return self.output(self.features(x))


def chain(*layers: HybridBlock, prefix: str | None = "") -> HybridSequential:
    """`layers` in a row. Without a prefix the container does not show in any name."""
    container = HybridSequential(prefix)
    container.add(*layers)
    return container


def branches(*layers: HybridBlock, prefix: str = "") -> HybridConcurrent:
    """`layers` side by side, with their channels joined."""
    container = HybridConcurrent(1, prefix)
    container.add(*layers)
    return container


def relu() -> HybridBlock:
    return nn.Activation("relu")


def conv(channels: int, kernel: int, stride: int = 1, use_bias: bool = False, **kwargs: Any) -> HybridBlock:
    """A convolution that at stride 1 keeps the size of the map."""
    return nn.Conv2D(channels, kernel, stride, kernel // 2, use_bias=use_bias, **kwargs)


def build(
    name: str, make: Builder, pretrained: bool = False, ctx: Any = None, root: Any = None, **kwargs: Any
) -> Any:
    """`make(**kwargs)`, if `pretrained` with the weights published as `name`."""
    net = make(**kwargs)
    if pretrained:
        net.load_parameters(get_model_file(name, root), ctx)
    return net


def model(name: str, make: Callable[..., HybridBlock], *args: Any, **settings: Any) -> Builder:
    """Register `make(*args, **settings)` under `name`, and give its builder."""

    def builder(pretrained: bool = False, ctx: Any = None, root: Any = None, **kwargs: Any) -> Any:
        return build(name, lambda **given: make(*args, **settings, **given), pretrained, ctx, root, **kwargs)

    builder.__name__ = builder.__qualname__ = name
    builder.__doc__ = (
        f"The network {name}. `pretrained` loads its ImageNet weights onto `ctx`, by way of `root`."
    )
    MODELS[name] = builder
    return builder
