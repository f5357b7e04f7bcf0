"""Residual networks (He et al., 2016): v1 rectifies after each sum, and v2 before each convolution."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from jmx.base import MXNetAssertionError
from jmx.gluon import nn
from jmx.gluon.block import HybridBlock
from jmx.gluon.model_zoo.vision.parts import MODELS, Classifier, chain, conv, model, relu

__all__ = [
    "BasicBlockV1",
    "BasicBlockV2",
    "BottleneckV1",
    "BottleneckV2",
    "ResNetV1",
    "ResNetV2",
    "get_resnet",
    "resnet18_v1",
    "resnet18_v2",
    "resnet34_v1",
    "resnet34_v2",
    "resnet50_v1",
    "resnet50_v2",
    "resnet101_v1",
    "resnet101_v2",
    "resnet152_v1",
    "resnet152_v2",
]

#: The blocks in each stage, by depth.
_STAGES = {18: (2, 2, 2, 2), 34: (3, 4, 6, 3), 50: (3, 4, 6, 3), 101: (3, 4, 23, 3), 152: (3, 8, 36, 3)}


class _Residual(HybridBlock):
    """A body of convolutions, plus a shortcut that `downsample` makes a projection."""

    #: For each convolution: its kernel, what its width divides `channels` by, and whether it takes the stride.
    _plan: Sequence[tuple[int, int, bool]]
    downsample: Any

    def __init__(
        self, channels: int, stride: int, downsample: bool = False, in_channels: int = 0, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        layers, inputs = [], in_channels
        for kernel, divisor, strided in self._plan:
            layers.append(self._conv(channels // divisor, kernel, stride if strided else 1, inputs))
            inputs = channels // divisor
        self._assemble(layers, conv(channels, 1, stride, in_channels=in_channels) if downsample else None)

    def _conv(self, channels: int, kernel: int, stride: int, inputs: int) -> HybridBlock:
        return conv(channels, kernel, stride, in_channels=inputs)

    def _assemble(self, layers: list[HybridBlock], projection: HybridBlock | None) -> None:
        raise NotImplementedError


class _ResidualV1(_Residual):
    def _conv(self, channels: int, kernel: int, stride: int, inputs: int) -> HybridBlock:
        # The published weights have biases on the body's 1x1 convolutions.
        return conv(channels, kernel, stride, use_bias=kernel == 1, in_channels=inputs)

    def _assemble(self, layers: list[HybridBlock], projection: HybridBlock | None) -> None:
        self.body = chain()
        for layer in layers:
            self.body.add(*([relu()] if len(self.body) else []), layer, nn.BatchNorm())
        self.downsample = projection and chain(projection, nn.BatchNorm())

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return F.Activation(self.body(x) + (self.downsample(x) if self.downsample else x), act_type="relu")


class _ResidualV2(_Residual):
    def _assemble(self, layers: list[HybridBlock], projection: HybridBlock | None) -> None:
        for number, layer in enumerate(layers, 1):
            setattr(self, f"bn{number}", nn.BatchNorm())
            setattr(self, f"conv{number}", layer)
        self.downsample = projection

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        shortcut = x
        for number in range(1, len(self._plan) + 1):
            x = F.Activation(self._children[f"bn{number}"](x), act_type="relu")
            if number == 1 and self.downsample:
                shortcut = self.downsample(x)
            x = self._children[f"conv{number}"](x)
        return x + shortcut


class BasicBlockV1(_ResidualV1):
    """Two 3x3 convolutions."""

    _plan = [(3, 1, True), (3, 1, False)]


class BasicBlockV2(_ResidualV2):
    """Two 3x3 convolutions, each after its activation."""

    _plan = BasicBlockV1._plan


class BottleneckV1(_ResidualV1):
    """A 3x3 convolution at a quarter of the width, between two 1x1 ones."""

    _plan = [(1, 4, True), (3, 4, False), (1, 1, False)]


class BottleneckV2(_ResidualV2):
    """A 3x3 convolution at a quarter of the width between two 1x1 ones, each after its activation."""

    _plan = [(1, 4, False), (3, 4, True), (1, 1, False)]


class _ResNet(Classifier):
    _preactivated = False

    def __init__(
        self,
        block: Callable[..., HybridBlock],
        layers: Sequence[int],
        channels: Sequence[int],
        classes: int = 1000,
        thumbnail: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if len(channels) != len(layers) + 1:
            raise MXNetAssertionError("channels must hold the stem's width, and then one for each stage")
        with self.name_scope():
            features = self.features = chain()
            if self._preactivated:
                features.add(nn.BatchNorm(scale=False, center=False))
            if thumbnail:
                features.add(conv(channels[0], 3))
            else:
                features.add(conv(channels[0], 7, 2), nn.BatchNorm(), relu(), nn.MaxPool2D(3, 2, 1))
            for number, (count, before, width) in enumerate(zip(layers, channels, channels[1:]), 1):
                stage, stride = chain(prefix=f"stage{number}_"), min(number, 2)
                with stage.name_scope():
                    stage.add(
                        block(width, stride, width != before or stride > 1, in_channels=before, prefix="")
                    )
                    stage.add(
                        *(block(width, 1, False, in_channels=width, prefix="") for _ in range(count - 1))
                    )
                features.add(stage)
            if self._preactivated:
                features.add(nn.BatchNorm(), relu(), nn.GlobalAvgPool2D(), nn.Flatten())
            else:
                features.add(nn.GlobalAvgPool2D())
            self.output = nn.Dense(classes, in_units=channels[-1])


class ResNetV1(_ResNet):
    """Stages of `layers[i]` blocks. With `thumbnail` the stem keeps the size of small images."""


class ResNetV2(_ResNet):
    """`ResNetV1` for blocks that begin with their activation."""

    _preactivated = True


def get_resnet(version: int, num_layers: int, *args: Any, **kwargs: Any) -> Any:
    """The ResNet of that version and depth; the other arguments are those of `resnet18_v1`."""
    if version not in (1, 2) or num_layers not in _STAGES:
        raise MXNetAssertionError(f"ResNets are of version 1 or 2, with one of {list(_STAGES)} layers")
    return MODELS[f"resnet{num_layers}_v{version}"](*args, **kwargs)


def _family(version: int, network: Any, basic: Any, bottleneck: Any) -> Any:
    for depth, stages in _STAGES.items():
        block, first = (basic, 64) if depth < 50 else (bottleneck, 256)
        yield model(
            f"resnet{depth}_v{version}", network, block, stages, [64, *(first << i for i in range(4))]
        )


resnet18_v1, resnet34_v1, resnet50_v1, resnet101_v1, resnet152_v1 = _family(
    1, ResNetV1, BasicBlockV1, BottleneckV1
)
resnet18_v2, resnet34_v2, resnet50_v2, resnet101_v2, resnet152_v2 = _family(
    2, ResNetV2, BasicBlockV2, BottleneckV2
)
