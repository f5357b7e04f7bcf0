"""Inception v3 (Szegedy et al., 2016), for images of 299 by 299."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from jmx.gluon import nn
from jmx.gluon.model_zoo.vision.parts import Classifier, branches, chain, model, relu

__all__ = ["Inception3", "inception_v3"]

_ROW, _COLUMN = (1, 7), (7, 1)


def _unit(channels: int, kernel: Any = 1, stride: int = 1, padded: bool = True) -> Any:
    """Those with a stride are never padded."""
    kernel = kernel if isinstance(kernel, tuple) else (kernel, kernel)
    padding = [size // 2 if padded and stride == 1 else 0 for size in kernel]
    return chain(
        nn.Conv2D(channels, kernel, stride, padding, use_bias=False), nn.BatchNorm(epsilon=1e-3), relu()
    )


def _path(*units: tuple[Any, ...]) -> Any:
    return chain(*(_unit(*each) for each in units))


def _smoothed(channels: int) -> Any:
    return chain(nn.AvgPool2D(3, 1, 1), _unit(channels))


def _grid_35(pooled: int) -> list[Any]:
    return [_path((64,)), _path((48,), (64, 5)), _path((64,), (96, 3), (96, 3)), _smoothed(pooled)]


def _shrink_to_17() -> list[Any]:
    return [_path((384, 3, 2)), _path((64,), (96, 3), (96, 3, 2)), chain(nn.MaxPool2D(3, 2))]


def _grid_17(width: int) -> list[Any]:
    return [
        _path((192,)),
        _path((width,), (width, _ROW), (192, _COLUMN)),
        _path((width,), (width, _COLUMN), (width, _ROW), (width, _COLUMN), (192, _ROW)),
        _smoothed(192),
    ]


def _shrink_to_8() -> list[Any]:
    return [
        _path((192,), (320, 3, 2)),
        _path((192,), (192, _ROW), (192, _COLUMN), (192, 3, 2)),
        chain(nn.MaxPool2D(3, 2)),
    ]


def _grid_8() -> list[Any]:
    def forked(*stem: tuple[Any, ...]) -> Any:
        return chain(_path(*stem), branches(_path((384, (1, 3))), _path((384, (3, 1)))))

    return [_path((320,)), forked((384,)), forked((448,), (384, 3)), _smoothed(192)]


def _module(name: str, paths: Callable[..., list[Any]], *widths: int) -> Any:
    module = branches(prefix=f"{name}_")
    with module.name_scope():
        module.add(*paths(*widths))
    return module


class Inception3(Classifier):
    """Modules of parallel, factorised convolutions on grids of 35, 17 and 8."""

    def __init__(self, classes: int = 1000, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        with self.name_scope():
            self.features = chain(
                *(_unit(32, 3, 2), _unit(32, 3, padded=False), _unit(64, 3), nn.MaxPool2D(3, 2)),
                *(_unit(80), _unit(192, 3, padded=False), nn.MaxPool2D(3, 2)),
                *(_module(f"A{i}", _grid_35, width) for i, width in enumerate([32, 64, 64], 1)),
                _module("B", _shrink_to_17),
                *(_module(f"C{i}", _grid_17, width) for i, width in enumerate([128, 160, 160, 192], 1)),
                _module("D", _shrink_to_8),
                *(_module(f"E{i}", _grid_8) for i in (1, 2)),
                nn.AvgPool2D(8),
                nn.Dropout(0.5),
            )
            self.output = nn.Dense(classes)


inception_v3 = model("inceptionv3", Inception3)
