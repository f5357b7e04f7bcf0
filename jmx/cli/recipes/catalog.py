"""The data, models, optimizers and schedules that a config can name.

Each is a function or class whose keyword parameters are the keys of its table, so its signature is its schema.
To add one, write it and add a line here.
"""

from __future__ import annotations

import dataclasses
import inspect
import pkgutil
import site
import sysconfig
import typing
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from jmx.cli.recipes.data import Data
from jmx.cli.recipes.options import ConfigError, Fraction, NonNegative, Option, Positive, advice, options_of
from jmx.gluon import Block
from jmx.lr_scheduler import LRScheduler
from jmx.optimizer import Optimizer


@dataclasses.dataclass(frozen=True)
class Catalog:
    #: What an entry makes.
    product: type
    #: Each entry, or its import path.
    entries: Mapping[str, Any]
    default: str
    #: Parameters that a config cannot set. An entry gets those of them that it names and the trainer knows.
    supplied: tuple[str, ...] = ()
    #: Types that are narrower than the entries' own annotations.
    kinds: Mapping[str, Any] = dataclasses.field(default_factory=dict)

    def find(self, key: str, name: str) -> Callable[..., Any]:
        """The entry called `name`, or the user's own at the import path ``module:function``."""
        if ":" not in name:
            if name.lower() not in self.entries:
                choices = advice(name, self.entries)
                raise ConfigError(f"{key} cannot be {name!r}; {choices}, or your own as module:function")
            entry = self.entries[name.lower()]
            return pkgutil.resolve_name(entry) if isinstance(entry, str) else entry
        try:
            entry = pkgutil.resolve_name(name)
        except (ImportError, AttributeError, ValueError) as error:
            raise ConfigError(f"{key}: cannot import {name}: {error}") from None
        # A config must not be a way to call, say, os.system with arguments of its choice.
        if not (self._declares_product(entry) or (inspect.isfunction(entry) and _is_users_own(entry))):
            raise ConfigError(
                f"{key}: {name} must be a function in a file of your own, or a class or annotated function "
                f"that gives a {self.product.__name__}"
            )
        return entry

    def _declares_product(self, entry: Any) -> bool:
        try:
            made = typing.get_type_hints(entry).get("return") if inspect.isfunction(entry) else entry
        except NameError:
            return False
        return isinstance(made, type) and issubclass(made, self.product)

    def options(self, entry: Callable[..., Any]) -> dict[str, Option]:
        return {
            key: option._replace(kind=self.kinds.get(key, option.kind))
            for key, option in options_of(entry).items()
            if key not in self.supplied
        }


def _is_users_own(function: Callable[..., Any]) -> bool:
    libraries = [sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()]
    source = Path(function.__code__.co_filename).resolve()
    return source.is_file() and not any(source.is_relative_to(Path(each).resolve()) for each in libraries)


CATALOGS = {
    "data": Catalog(
        Data,
        {
            "digits": "jmx.cli.recipes.digits:digits",
            "fashion_mnist": "jmx.cli.recipes.images:fashion_mnist",
            "images": "jmx.cli.recipes.images:images",
            "text": "jmx.cli.recipes.text:text",
        },
        default="digits",
    ),
    "model": Catalog(
        Block,
        {
            "mlp": "jmx.cli.recipes.networks:mlp",
            "lenet": "jmx.cli.recipes.convnets:lenet",
            "resnet": "jmx.cli.recipes.convnets:resnet",
            "lstm": "jmx.cli.recipes.networks:lstm",
        },
        default="mlp",
        supplied=("classes", "shape", "params"),
    ),
    "optimizer": Catalog(
        Optimizer,
        Optimizer.opt_registry,
        default="adam",
        supplied=("rescale_grad", "param_idx2name", "param_dict", "lr_scheduler", "sym", "begin_num_update"),
        kinds={
            **dict.fromkeys(["learning_rate", "clip_gradient"], Positive),
            **dict.fromkeys(["momentum", "beta1", "beta2"], Fraction),
            "wd": NonNegative,
        },
    ),
    "schedule": Catalog(
        LRScheduler,
        {name: f"jmx.cli.recipes.schedules:{name}" for name in ("constant", "cosine", "steps")},
        default="constant",
        supplied=("learning_rate", "epochs", "steps_per_epoch"),
    ),
}
