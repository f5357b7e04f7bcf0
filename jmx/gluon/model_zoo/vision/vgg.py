"""VGG (Simonyan and Zisserman, 2015)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from jmx import initializer
from jmx.base import MXNetAssertionError
from jmx.gluon import nn
from jmx.gluon.model_zoo.vision.parts import MODELS, Classifier, chain, conv, model, relu

__all__ = [
    "VGG",
    "get_vgg",
    "vgg11",
    "vgg11_bn",
    "vgg13",
    "vgg13_bn",
    "vgg16",
    "vgg16_bn",
    "vgg19",
    "vgg19_bn",
]

_WIDTHS = (64, 128, 256, 512, 512)
#: The convolutions before each pooling, by depth.
_STAGES = {11: (1, 1, 2, 2, 2), 13: (2, 2, 2, 2, 2), 16: (2, 2, 3, 3, 3), 19: (2, 2, 4, 4, 4)}


class VGG(Classifier):
    """Stages of `layers[i]` 3x3 convolutions with `filters[i]` channels, then three dense layers."""

    def __init__(
        self,
        layers: Sequence[int],
        filters: Sequence[int],
        classes: int = 1000,
        batch_norm: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        he_normal = initializer.Xavier("gaussian", "out", 2)
        with self.name_scope():
            self.features = chain()
            for count, width in zip(layers, filters, strict=True):
                for _ in range(count):
                    self.features.add(conv(width, 3, use_bias=True, weight_initializer=he_normal))
                    self.features.add(*([nn.BatchNorm()] if batch_norm else []), relu())
                self.features.add(nn.MaxPool2D())
            for _ in range(2):
                self.features.add(nn.Dense(4096, "relu", weight_initializer="normal"), nn.Dropout(0.5))
            self.output = nn.Dense(classes, weight_initializer="normal")


def get_vgg(num_layers: int, *args: Any, batch_norm: bool = False, **kwargs: Any) -> Any:
    """The VGG of that depth; the other arguments are those of `vgg16`."""
    if num_layers not in _STAGES:
        raise MXNetAssertionError(f"VGG has one of {list(_STAGES)} layers, not {num_layers}")
    return MODELS[f"vgg{num_layers}{'_bn' if batch_norm else ''}"](*args, **kwargs)


vgg11, vgg13, vgg16, vgg19 = (model(f"vgg{depth}", VGG, stages, _WIDTHS) for depth, stages in _STAGES.items())
vgg11_bn, vgg13_bn, vgg16_bn, vgg19_bn = (
    model(f"vgg{depth}_bn", VGG, stages, _WIDTHS, batch_norm=True) for depth, stages in _STAGES.items()
)
