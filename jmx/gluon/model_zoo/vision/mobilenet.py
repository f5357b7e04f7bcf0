"""MobileNet (Howard et al., 2017) and MobileNetV2 (Sandler et al., 2018)."""

from __future__ import annotations

import functools
from typing import Any

from jmx.gluon import nn
from jmx.gluon.block import HybridBlock
from jmx.gluon.model_zoo.vision.parts import Classifier, build, chain, conv, model, relu

__all__ = [
    "MobileNet",
    "MobileNetV2",
    "get_mobilenet",
    "get_mobilenet_v2",
    "mobilenet0_5",
    "mobilenet0_25",
    "mobilenet0_75",
    "mobilenet1_0",
    "mobilenet_v2_0_5",
    "mobilenet_v2_0_25",
    "mobilenet_v2_0_75",
    "mobilenet_v2_1_0",
]

#: Rows of channels, repeats and the first repeat's stride.
_SEPARABLE = [(64, 1, 1), (128, 2, 2), (256, 2, 2), (512, 6, 2), (1024, 2, 2)]
#: The same, after the factor of expansion.
_INVERTED = [
    (1, 16, 1, 1),
    (6, 24, 2, 2),
    (6, 32, 3, 2),
    (6, 64, 4, 2),
    (6, 96, 3, 1),
    (6, 160, 3, 2),
    (6, 320, 1, 1),
]
_MULTIPLIERS = (0.25, 0.5, 0.75, 1.0)


def _normalized(channels: int, kernel: int = 1, stride: int = 1, groups: int = 1) -> list[Any]:
    return [conv(channels, kernel, stride, groups=groups), nn.BatchNorm()]


class MobileNet(Classifier):
    """Depthwise-separable convolutions, whose widths `multiplier` scales."""

    def __init__(self, multiplier: float = 1.0, classes: int = 1000, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        width = int(32 * multiplier)
        with self.name_scope():
            self.features = chain(*_normalized(width, 3, 2), relu())
            for channels, repeats, stride in _SEPARABLE:
                for repeat in range(repeats):
                    self.features.add(*_normalized(width, 3, 1 if repeat else stride, width), relu())
                    width = int(channels * multiplier)
                    self.features.add(*_normalized(width), relu())
            self.features.add(nn.GlobalAvgPool2D(), nn.Flatten())
            self.output = nn.Dense(classes)


class RELU6(HybridBlock):
    """The input, held between 0 and 6."""

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return F.clip(x, a_min=0, a_max=6, name="relu6")


class LinearBottleneck(HybridBlock):
    """Widen by `t`, filter each channel, and narrow again; with a shortcut where the shapes allow."""

    def __init__(self, in_channels: int, channels: int, t: int, stride: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.use_shortcut, wide = (in_channels, stride) == (channels, 1), in_channels * t
        with self.name_scope():
            widen, spread = [*_normalized(wide), RELU6()], [*_normalized(wide, 3, stride, wide), RELU6()]
            self.out = chain(*widen, *spread, *_normalized(channels), prefix=None)

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return F.elemwise_add(self.out(x), x) if self.use_shortcut else self.out(x)


class MobileNetV2(Classifier):
    """Inverted residual blocks, whose widths `multiplier` scales."""

    def __init__(self, multiplier: float = 1.0, classes: int = 1000, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        with self.name_scope():
            self.features, self.output = chain(prefix="features_"), chain(prefix="output_")
        width = int(32 * multiplier)
        with self.features.name_scope():
            self.features.add(*_normalized(width, 3, 2), RELU6())
            for expansion, channels, repeats, stride in _INVERTED:
                for repeat in range(repeats):
                    before, width = width, int(channels * multiplier)
                    self.features.add(LinearBottleneck(before, width, expansion, 1 if repeat else stride))
            self.features.add(*_normalized(int(1280 * max(multiplier, 1))), RELU6(), nn.GlobalAvgPool2D())
        with self.output.name_scope():
            self.output.add(conv(classes, 1, prefix="pred_"), nn.Flatten())


def get_mobilenet(multiplier: float, *args: Any, **kwargs: Any) -> Any:
    """A `MobileNet` of any width; the other arguments are those of `mobilenet1_0`."""
    return build(f"mobilenet{float(multiplier)}", functools.partial(MobileNet, multiplier), *args, **kwargs)


def get_mobilenet_v2(multiplier: float, *args: Any, **kwargs: Any) -> Any:
    """A `MobileNetV2` of any width; the other arguments are those of `mobilenet_v2_1_0`."""
    return build(
        f"mobilenetv2_{float(multiplier)}", functools.partial(MobileNetV2, multiplier), *args, **kwargs
    )


mobilenet0_25, mobilenet0_5, mobilenet0_75, mobilenet1_0 = (
    model(f"mobilenet{width}", MobileNet, width) for width in _MULTIPLIERS
)
mobilenet_v2_0_25, mobilenet_v2_0_5, mobilenet_v2_0_75, mobilenet_v2_1_0 = (
    model(f"mobilenetv2_{width}", MobileNetV2, width) for width in _MULTIPLIERS
)
