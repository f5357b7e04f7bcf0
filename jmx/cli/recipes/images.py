"""Image data for configs, and the preparation that `jmx predict` repeats."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np

from jmx.cli.recipes.data import Data
from jmx.cli.recipes.options import ConfigError, Count, Rule
from jmx.formats import image_lists, pictures
from jmx.formats.errors import open_binary
from jmx.formats.image_records import ImageRecords
from jmx.gluon.data import Dataset
from jmx.gluon.data.vision import FashionMNIST, transforms
from jmx.image.augmenters import IMAGENET_MEAN, IMAGENET_STD
from jmx.ndarray import NDArray
from jmx.ndarray.host import adopt

Share = Annotated[float, Rule("a number between 0 and 1", lambda value: 0 < value < 1)]

_DEBIAN_FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")
_CLOTHES = [
    "T-shirt/top",
    "Trouser",
    "Pullover",
    "Dress",
    "Coat",
    "Sandal",
    "Shirt",
    "Sneaker",
    "Bag",
    "Ankle boot",
]
_MOST_CLASSES = 1 << 20


@dataclasses.dataclass(frozen=True)
class Preparation:
    """How an image file becomes a sample: upright, its shorter side scaled to `size`, its middle cut out."""

    channels: int
    size: int
    mean: Sequence[float]
    std: Sequence[float]

    def decode(self, encoded: bytes, source: str) -> NDArray:
        return adopt(pictures.decode(encoded, self.channels, source, upright=True))

    def read(self, path: str) -> NDArray:
        with open_binary(path) as file:
            return self.decode(file.read(), path)

    def central_crop(self) -> list[Any]:
        return [
            transforms.Resize(self.size, keep_ratio=True, interpolation=9),
            transforms.CenterCrop(self.size),
        ]

    def after(self, *steps: Any) -> transforms.Compose:
        """`steps`, and then the change to normalised CHW floats."""
        return transforms.Compose([*steps, transforms.ToTensor(), transforms.Normalize(self.mean, self.std)])

    def stored(self) -> dict[str, Any]:
        return {"image": dataclasses.asdict(self)}


def fashion_mnist(root: Path | None = None) -> Data:
    """70,000 grey pictures of clothes, from `root`, from Debian's ``dataset-fashion-mnist``, or downloaded."""
    if root is None and _DEBIAN_FASHION_MNIST.is_dir():
        root = _DEBIAN_FASHION_MNIST
    preparation = Preparation(channels=1, size=28, mean=[0.286], std=[0.353])
    train, test = (FashionMNIST(root, train).transform_first(preparation.after()) for train in (True, False))
    return Data(train, test, _CLOTHES, preparation.stored())


@dataclasses.dataclass
class _Pictures(Dataset):
    """Some of the images that `read` gives by number."""

    read: Callable[[int], NDArray]
    numbers: np.ndarray
    labels: np.ndarray

    def __getitem__(self, idx: int) -> tuple[NDArray, np.float32]:
        return self.read(int(self.numbers[idx])), np.float32(self.labels[idx])

    def __len__(self) -> int:
        return len(self.numbers)

    def where(self, chosen: np.ndarray) -> _Pictures:
        return _Pictures(self.read, self.numbers[chosen], self.labels[chosen])


def _from_records(path: Path, preparation: Preparation) -> tuple[_Pictures, list[str]]:
    records = ImageRecords(path)
    labels = [np.ravel(records[number][1]) for number in range(len(records))]
    for number, label in enumerate(labels):
        if label.size != 1 or not 0 <= label[0] < _MOST_CLASSES or label[0] % 1:
            raise ConfigError(
                f"{records.describe(number)} has the label {label.tolist()}, which is no class's number"
            )
    numbers = np.array(labels, int).ravel()
    names = image_lists.read_class_names(path)
    names += map(str, range(len(names), numbers.max(initial=-1) + 1))
    return _Pictures(
        lambda n: preparation.decode(records[n][2], records.describe(n)), np.arange(len(numbers)), numbers
    ), names


def _found(path: Path, preparation: Preparation) -> tuple[_Pictures, list[str]]:
    if path.is_file():
        found, names = _from_records(path, preparation)
    else:
        names, files = image_lists.read_folder(path)
        labels = np.array([label for _, label in files], int)
        found = _Pictures(lambda n: preparation.read(files[n][0]), np.arange(len(files)), labels)
    if not len(found):
        raise ConfigError(
            f"{path} holds no images; expected a .rec file, or a folder with a subfolder for each class"
        )
    return found, names


def _held_out(labels: np.ndarray, share: float) -> np.ndarray:
    """That share of each class, but never all of one. The choice does not depend on the run's seed."""
    held, order = np.zeros(len(labels), bool), np.random.RandomState(0).permutation(len(labels))
    order = order[np.argsort(labels[order], kind="stable")]
    for members in np.split(order, np.flatnonzero(np.diff(labels[order])) + 1):
        held[members[: min(max(1, round(share * len(members))), len(members) - 1)]] = True
    return held


def images(
    path: Path,
    test_path: Path | None = None,
    test_share: Share = 0.2,
    size: Count = 224,
    channels: Literal[1, 3] = 3,
    random_crop: bool = True,
    random_mirror: bool = True,
) -> Data:
    """The images of a `.rec` file, or of a folder with a subfolder for each class.

    The test images are those at `test_path`. Without it, they are in the folder's ``val`` or ``test`` if it has
    one beside ``train``, and otherwise `test_share` of each class.
    """
    mean, std = (np.divide(each, 255) for each in (IMAGENET_MEAN, IMAGENET_STD))
    preparation = Preparation(
        channels, size, *(each.reshape(channels, -1).mean(axis=1).tolist() for each in (mean, std))
    )
    parts = {each.name.lower(): each for each in path.glob("*/")}
    if "train" in parts and any(parts["train"].glob("*/*")):
        path = parts["train"]
        test_path = test_path or next(
            (parts[name] for name in ("val", "valid", "validation", "test") if name in parts), None
        )
    train, classes = _found(path, preparation)
    if test_path is None:
        held = _held_out(train.labels, test_share)
        train, test = train.where(~held), train.where(held)
    else:
        test, names = _found(test_path, preparation)
        places = {name: place for place, name in enumerate(classes)}
        if unknown := [names[label] for label in np.unique(test.labels) if names[label] not in places]:
            raise ConfigError(f"{test_path} has the class {unknown[0]!r}, which {path} lacks")
        test.labels = np.array([places.get(name, -1) for name in names])[test.labels]
    crop = (
        [transforms.RandomResizedCrop(size, (0.5, 1.0), interpolation=9)]
        if random_crop
        else preparation.central_crop()
    )
    augmenting = preparation.after(*crop, *[transforms.RandomFlipLeftRight()] * random_mirror)
    return Data(
        train.transform_first(augmenting),
        test.transform_first(preparation.after(*preparation.central_crop())),
        classes,
        preparation.stored(),
    )
