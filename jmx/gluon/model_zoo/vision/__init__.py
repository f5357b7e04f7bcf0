"""Image classifiers for NCHW input. The published weights expect RGB in [0, 1], standardised as for ImageNet."""

from typing import Any

from jmx.base import MXNetValueError
from jmx.gluon.model_zoo.vision.alexnet import *  # noqa: F403
from jmx.gluon.model_zoo.vision.densenet import *  # noqa: F403
from jmx.gluon.model_zoo.vision.inception import *  # noqa: F403
from jmx.gluon.model_zoo.vision.mobilenet import *  # noqa: F403
from jmx.gluon.model_zoo.vision.parts import MODELS
from jmx.gluon.model_zoo.vision.resnet import *  # noqa: F403
from jmx.gluon.model_zoo.vision.squeezenet import *  # noqa: F403
from jmx.gluon.model_zoo.vision.vgg import *  # noqa: F403


def get_model(name: str, **kwargs: Any) -> Any:
    """The network of that name, such as `"resnet50_v1"`. Takes `classes`, `pretrained`, `ctx` and `root`."""
    if name.lower() not in MODELS:
        raise MXNetValueError(f"unknown model {name!r}; use one of {', '.join(sorted(MODELS))}")
    return MODELS[name.lower()](**kwargs)
