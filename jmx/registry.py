"""Classes by name: how ``"sgd"``, ``"xavier"`` and ``"accuracy"`` become objects."""

from __future__ import annotations

import collections
import json
import warnings
from collections.abc import Callable
from typing import Any

from jmx.base import MXNetAssertionError, MXNetTypeError

_registries: dict[type, dict[str, type]] = collections.defaultdict(dict)


def get_registry(base_class: type) -> dict[str, type]:
    """A copy of the table of classes registered under `base_class`, by lower-case name."""
    return dict(_registries[base_class])


def get_register_func(base_class: type, nickname: str) -> Callable[..., Any]:
    """A class decorator ``register(klass, name=None)``. `nickname` is what messages call such a class."""
    classes = _registries[base_class]

    def register(klass: type, name: str | None = None) -> type:
        if not (isinstance(klass, type) and issubclass(klass, base_class)):
            raise MXNetTypeError(f"{klass!r} cannot be registered: it must subclass {base_class.__name__}")
        key = (name or klass.__name__).lower()
        if (old := classes.get(key, klass)) is not klass:
            warnings.warn(f"{klass} replaces {old} as the {nickname} named {key!r}", stacklevel=2)
        classes[key] = klass
        return klass

    register.__doc__ = f"Make a {nickname} class known by `name`, or by its own name. Case is ignored."
    return register


def get_alias_func(base_class: type, nickname: str) -> Callable[..., Any]:
    """A function ``alias(*names)`` that gives a class decorator."""
    register = get_register_func(base_class, nickname)

    def alias(*names: str) -> Callable[[type], type]:
        """Register a class under each of `names`."""

        def decorate(klass: type) -> type:
            for name in names:
                register(klass, name)
            return klass

        return decorate

    return alias


def get_create_func(base_class: type, nickname: str) -> Callable[..., Any]:
    """A factory that takes a name and arguments, an instance, a dict, or the JSON that ``dumps`` writes."""
    classes = _registries[base_class]

    def create(*args: Any, **kwargs: Any) -> Any:
        if not args and nickname not in kwargs:
            raise MXNetTypeError(f"create needs the name of the {nickname}")
        spec, args = (args[0], args[1:]) if args else (kwargs.pop(nickname), ())
        if isinstance(spec, base_class):
            if args or kwargs:
                raise MXNetTypeError(f"the {nickname} is already an object, so it takes no further arguments")
            return spec
        if isinstance(spec, dict):
            return create(*args, **spec, **kwargs)
        if not isinstance(spec, str):
            raise MXNetTypeError(f"expected a {base_class.__name__} or its name, got {spec!r}")
        if spec.startswith("{"):
            return create(json.loads(spec), *args, **kwargs)
        if spec.startswith("["):
            name, settings = json.loads(spec)
            return create(name, *args, **settings, **kwargs)
        if spec.lower() not in classes:
            raise MXNetAssertionError(f"unknown {nickname} {spec!r}; use one of {', '.join(sorted(classes))}")
        return classes[spec.lower()](*args, **kwargs)

    create.__doc__ = f"Make the {nickname} of that name with the other arguments. An instance passes through."
    return create
