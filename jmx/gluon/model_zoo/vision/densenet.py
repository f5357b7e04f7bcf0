"""DenseNet (Huang et al., 2017)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from jmx.gluon import nn
from jmx.gluon.contrib.nn.basic_layers import Identity
from jmx.gluon.model_zoo.vision.parts import Classifier, branches, chain, conv, model, relu

__all__ = ["DenseNet", "densenet121", "densenet161", "densenet169", "densenet201"]


def _preactivated(channels: int, kernel: int) -> list[Any]:
    return [nn.BatchNorm(), relu(), conv(channels, kernel)]


def _grow(growth: int, bottleneck: int, dropout: float) -> Any:
    body = chain(*_preactivated(bottleneck, 1), *_preactivated(growth, 3))
    if dropout:
        body.add(nn.Dropout(dropout))
    return branches(Identity(), body)


class DenseNet(Classifier):
    """Stages of `block_config[i]` layers, each of which appends `growth_rate` channels to its input.

    A layer's inner width is `bn_size` times that. Between stages the map and the channels are halved.
    """

    def __init__(
        self,
        num_init_features: int,
        growth_rate: int,
        block_config: Sequence[int],
        bn_size: int = 4,
        dropout: float = 0,
        classes: int = 1000,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        width = num_init_features
        with self.name_scope():
            self.features = chain(conv(width, 7, 2), nn.BatchNorm(), relu(), nn.MaxPool2D(3, 2, 1))
            for number, count in enumerate(block_config, 1):
                if number > 1:
                    width //= 2
                    self.features.add(chain(*_preactivated(width, 1), nn.AvgPool2D()))
                stage = chain(prefix=f"stage{number}_")
                with stage.name_scope():
                    stage.add(*(_grow(growth_rate, bn_size * growth_rate, dropout) for _ in range(count)))
                self.features.add(stage)
                width += count * growth_rate
            self.features.add(nn.BatchNorm(), relu(), nn.AvgPool2D(7), nn.Flatten())
            self.output = nn.Dense(classes)


densenet121 = model("densenet121", DenseNet, 64, 32, (6, 12, 24, 16))
densenet161 = model("densenet161", DenseNet, 96, 48, (6, 12, 36, 24))
densenet169 = model("densenet169", DenseNet, 64, 32, (6, 12, 32, 32))
densenet201 = model("densenet201", DenseNet, 64, 32, (6, 12, 48, 32))
