"""What a config's data source gives."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Any

from jmx.cli.recipes.options import ConfigError
from jmx.gluon.contrib.estimator.batches import columns_of
from jmx.gluon.data import ArrayDataset, Dataset


@dataclasses.dataclass
class Data:
    """The samples to train on, and those to test on: each a `Dataset` or a ``(data, label)`` pair of arrays.

    Attributes:
        classes: The name of each label. Without them, the labels are read once to count the classes.
        preprocessing: How a new input becomes a sample, in JSON's types. It is stored with the model.
    """

    train: Any
    test: Any
    classes: Sequence[str] = ()
    preprocessing: dict[str, Any] = dataclasses.field(default_factory=dict)

    def __post_init__(self) -> None:
        self.train, self.test = _as_dataset(self.train, "training"), _as_dataset(self.test, "test")


def as_data(made: Any) -> Data:
    """What a data source returned, which may be a plain ``(train, test)`` pair."""
    if isinstance(made, Data):
        return made
    if not (isinstance(made, tuple | list) and len(made) == 2):
        raise ConfigError(f"data.name must give (train, test), not a {type(made).__name__}")
    return Data(*made)


def _as_dataset(samples: Any, role: str) -> Dataset:
    if (columns := columns_of(samples)) is not None:
        samples = ArrayDataset(*columns)
    if not isinstance(samples, Dataset):
        raise ConfigError(
            f"the {role} data must be a Dataset or (data, label) arrays, not {type(samples).__name__}"
        )
    if not len(samples):
        raise ConfigError(f"the {role} data is empty")
    return samples
