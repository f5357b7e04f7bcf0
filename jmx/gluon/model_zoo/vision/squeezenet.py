"""SqueezeNet (Iandola et al., 2016)."""

from __future__ import annotations

from typing import Any

from jmx.base import MXNetAssertionError
from jmx.gluon import nn
from jmx.gluon.model_zoo.vision.parts import Classifier, branches, chain, conv, model, relu

__all__ = ["SqueezeNet", "squeezenet1_0", "squeezenet1_1"]

#: The first convolution's channels and kernel, then the squeezed widths of the modules after each pooling.
_VERSIONS = {
    "1.0": (96, 7, [(16, 16, 32), (32, 48, 48, 64), (64,)]),
    "1.1": (64, 3, [(16, 16), (32, 32), (48, 48, 64, 64)]),
}


def _rectified(channels: int, kernel: int) -> Any:
    return chain(conv(channels, kernel, use_bias=True), relu())


def _fire(width: int) -> Any:
    return chain(_rectified(width, 1), branches(_rectified(4 * width, 1), _rectified(4 * width, 3)))


class SqueezeNet(Classifier):
    """Fire modules, which squeeze the channels and expand them again. `version` is `"1.0"` or `"1.1"`."""

    def __init__(self, version: str, classes: int = 1000, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if version not in _VERSIONS:
            raise MXNetAssertionError(f"version must be one of {list(_VERSIONS)}, not {version!r}")
        channels, kernel, stages = _VERSIONS[version]
        with self.name_scope():
            self.features = chain(nn.Conv2D(channels, kernel, 2), relu())
            for widths in stages:
                self.features.add(nn.MaxPool2D(3, 2, ceil_mode=True), *map(_fire, widths))
            self.features.add(nn.Dropout(0.5))
            self.output = chain(*_rectified(classes, 1), nn.AvgPool2D(13), nn.Flatten())


squeezenet1_0, squeezenet1_1 = (model(f"squeezenet{version}", SqueezeNet, version) for version in _VERSIONS)
