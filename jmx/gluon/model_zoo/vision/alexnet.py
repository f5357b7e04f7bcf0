"""AlexNet, in its form for one device (Krizhevsky, 2014)."""

from __future__ import annotations

from typing import Any

from jmx.gluon import nn
from jmx.gluon.model_zoo.vision.parts import Classifier, chain, conv, model

__all__ = ["AlexNet", "alexnet"]


class AlexNet(Classifier):
    """Five convolutions and three dense layers."""

    def __init__(self, classes: int = 1000, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        with self.name_scope():
            self.features = chain(nn.Conv2D(64, 11, 4, 2, activation="relu"), nn.MaxPool2D(3, 2))
            for kernel, widths in [(5, [192]), (3, [384, 256, 256])]:
                self.features.add(
                    *(conv(width, kernel, use_bias=True, activation="relu") for width in widths)
                )
                self.features.add(nn.MaxPool2D(3, 2))
            self.features.add(nn.Flatten())
            for _ in range(2):
                self.features.add(nn.Dense(4096, "relu"), nn.Dropout(0.5))
            self.output = nn.Dense(classes)


alexnet = model("alexnet", AlexNet)
