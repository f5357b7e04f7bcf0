"""The models' sizes, data and starting weights, which all three sides share."""

import dataclasses

import numpy as np

MOMENTUM_RATE, ADAM_RATE = 1e-4, 1e-4


@dataclasses.dataclass(frozen=True)
class ResNet:
    """ResNet-50 v1, trained by SGD with momentum."""

    batch: int = 128
    side: int = 224
    classes: int = 1000

    def data(self):
        rng = np.random.default_rng(0)
        images = rng.standard_normal((self.batch, 3, self.side, self.side), np.float32)
        return images, rng.integers(0, self.classes, self.batch, np.int32)


@dataclasses.dataclass(frozen=True)
class Transformer:
    """A causal language model of GPT-2's shape, trained by Adam."""

    batch: int = 16
    length: int = 512
    width: int = 768
    heads: int = 12
    depth: int = 12
    words: int = 32768

    def data(self):
        text = np.random.default_rng(0).integers(0, self.words, (self.batch, self.length + 1), np.int32)
        return text[:, :-1], text[:, 1:]


MODELS = {"resnet": ResNet, "transformer": Transformer}


def weights():
    """A function that gives the next weight of a shape `(outputs, inputs, *kernel)`."""
    rng = np.random.default_rng(1)
    return lambda *shape: rng.standard_normal(shape, np.float32) * np.float32(np.prod(shape[1:]) ** -0.5)
