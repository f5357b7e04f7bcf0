"""The convolutional models that configs name."""

from __future__ import annotations

from typing import Literal

from jmx.cli.recipes.options import ConfigError, Count, Fraction
from jmx.gluon import Block, nn
from jmx.gluon.model_zoo import vision


def _check_images(name: str, shape: tuple[int, ...], least_side: int) -> None:
    if len(shape) != 3 or min(shape[1:]) < least_side:
        raise ConfigError(
            f"{name} takes images of {least_side} by {least_side} or more, not samples of shape {shape}"
        )


def lenet(
    classes: int,
    shape: tuple[int, ...],
    hidden: Count = 500,
    activation: Literal["relu", "tanh", "sigmoid"] = "relu",
    dropout: Fraction = 0.0,
) -> Block:
    """Convolutions of 20 and 50 channels, each pooled, and then a hidden layer."""
    _check_images("lenet", shape, 16)
    net = nn.HybridSequential(prefix="lenet_")
    with net.name_scope():
        for channels in (20, 50):
            net.add(nn.Conv2D(channels, 5, activation=activation), nn.MaxPool2D())
        net.add(nn.Dense(hidden, activation), nn.Dropout(dropout), nn.Dense(classes))
    return net


def resnet(
    classes: int,
    shape: tuple[int, ...],
    depth: Literal[18, 34, 50, 101, 152] = 18,
    version: Literal[1, 2] = 1,
) -> Block:
    """The model zoo's ResNet, untrained. Images of 32 pixels or fewer keep their size in its first layers."""
    _check_images("resnet", shape, 1)
    return vision.get_resnet(
        version, depth, classes=classes, thumbnail=max(shape[1:]) <= 32, prefix="resnet_"
    )
