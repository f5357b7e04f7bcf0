"""An optimizer and its states as a tree of plain data, and back."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from jmx.base import MXNetTypeError
from jmx.engine import dispatch
from jmx.formats import params, pickles, states
from jmx.formats.errors import FormatError
from jmx.formats.states import Instance
from jmx.lr_scheduler import LRScheduler
from jmx.ndarray.files import from_record
from jmx.ndarray.ndarray import NDArray
from jmx.optimizer.base import Key, Optimizer, State

# These describe the model, or how this process runs it, and so stay as they are.
_LOCAL = (
    "param_dict",
    "idx2name",
    "sym_info",
    "aggregate_num",
    "_all_index_update_counts",
    "_replica",
    "_rescaled",
)
_PROGRESS = ("num_update", "_index_update_count")


class _NotData(MXNetTypeError):
    pass


def _plain(node: Any, depth: int = 0) -> Any:
    if depth > states.MOST_DEPTH // 4:
        raise _NotData("cannot save a state that is nested so deeply")
    match node:
        case np.number() | np.bool_():
            return node.item()
        case None | int() | float() | str():
            return node
        case NDArray():
            return dispatch.read(node._value, "saving optimizer states")
        case np.ndarray() if node.dtype.kind in "biuf":
            return Instance("numpy.ndarray", {"data": node})
        case dict():
            return {_plain(key, depth + 1): _plain(value, depth + 1) for key, value in node.items()}
        case list() | tuple():
            items = [_plain(each, depth + 1) for each in node]
            return items if isinstance(node, list) else tuple(items)
        case LRScheduler():
            return _instance(node, vars(node), depth + 1)
    raise _NotData(f"cannot save a state that holds a {type(node).__name__}; use arrays, numbers and tuples")


def _instance(owner: Any, attributes: Mapping[str, Any], depth: int = 0) -> Instance:
    """Attributes that are not data, such as functions, are left out: the program that loads has its own."""
    kept = {}
    for name, value in attributes.items():
        try:
            kept[name] = _plain(value, depth)
        except _NotData:
            if name == "lr_scheduler" and getattr(value, "__dict__", None):
                kept[name] = _instance(value, vars(value), depth + 1)
    return Instance(type(owner).__name__, kept)


def dump(optimizer: Optimizer, by_key: Mapping[Key, State], names: Mapping[Key, str], whole: bool) -> bytes:
    """The states and counts, and if `whole`, every setting of the optimizer and of its scheduler."""
    wanted = (*_PROGRESS, *optimizer._carried)
    attributes = {name: getattr(optimizer, name) for name in wanted}
    if whole:
        attributes |= {name: value for name, value in vars(optimizer).items() if name not in _LOCAL}
    saved = _instance(optimizer, attributes)
    return states.encode(
        {"states": _plain(by_key), "names": _plain(names), "optimizer": saved, "whole": whole}
    )


def _subclasses(base: Any) -> Iterator[type]:
    yield base
    for each in base.__subclasses__():
        yield from _subclasses(each)


class Restoration:
    """What a `.states` file holds. Making one changes nothing, so a bad file leaves training as it was."""

    def __init__(self, data: bytes, source: str, optimizer: Optimizer, names: Mapping[Key, str]) -> None:
        self._source, self._names = source, names
        self._changes: list[tuple[Any, dict[str, Any]]] = []
        own = data.startswith(states.MAGIC)
        match states.decode(data, source) if own else pickles.decode(data, source):
            case {
                "states": dict(by_key),
                "names": dict(known),
                "optimizer": Instance() as saved,
                "whole": whole,
            } if own:
                pass
            case (dict(by_key), Instance() as saved) if not own:
                known, whole = {}, True
            case dict(by_key) if not own:
                known, whole, saved = {}, False, Instance("", {})
            case _:
                raise self._error("it holds no optimizer states")
        self._keys = self._key_translation(known) if own else self._mxnet_key_translation(by_key, whole)
        self.states = self._rekeyed(self._live(by_key, None))
        self.optimizer = optimizer
        if whole and saved.name != type(optimizer).__name__:
            self.optimizer = self._blank(saved.name, Optimizer)
            Optimizer.__init__(
                self.optimizer, param_idx2name=optimizer.idx2name, param_dict=optimizer.param_dict
            )
        self._restore(self.optimizer, self._checked(saved.attributes))

    def _error(self, cause: str) -> FormatError:
        return FormatError(f"cannot load {self._source}: {cause}")

    def _key_translation(self, known: dict[Any, Any]) -> dict[Any, Key | None]:
        """Trainer numbers parameters by sorted name, and a second network of a process has other names."""
        if not (known and self._names):
            return {}
        here, there = {name: key for key, name in self._names.items()}, set(map(str, known.values()))
        distinct = len(here) == len(self._names) and len(there) == len(known)
        if distinct and (there <= here.keys() or there >= here.keys()):
            return {key: here.get(str(name)) for key, name in known.items()}
        if len(known) != len(self._names):
            raise self._error(
                f"it is for {len(known)} other parameters, and here there are {len(self._names)}"
            )
        return dict(zip(known, self._names))

    def _mxnet_key_translation(self, by_key: dict[Any, Any], whole: bool) -> dict[Any, Key | None]:
        """MXNet's Module has names for keys when on a KVStore, and otherwise a key per weight and device."""
        keys: dict[Any, Key | None] = {name: key for key, name in self._names.items()}
        numbers = [key for key in by_key if isinstance(key, int)]
        if self._names and numbers and not whole and (devices := max(numbers) // len(self._names) + 1) > 1:
            keys |= {key: key // devices for key in numbers}
        return keys

    def _rekeyed(self, table: dict[Any, Any]) -> dict[Key, Any]:
        """`table` by this model's keys, without the parameters that it does not have."""
        return {new: value for key, value in table.items() if (new := self._keys.get(key, key)) is not None}

    def _checked(self, saved: dict[str, Any]) -> dict[str, Any]:
        attributes = {name: value for name, value in saved.items() if name not in _LOCAL}
        counts = attributes.get("_index_update_count", {})
        numbers = [attributes.get("num_update", 0), *counts.values()] if isinstance(counts, dict) else [None]
        if not all(isinstance(each, int) for each in numbers):
            raise self._error("its update counts are not whole numbers")
        if "_index_update_count" in attributes:
            attributes["_index_update_count"] = self._rekeyed(counts)
        unset = [name for name in self.optimizer._carried if attributes.get(name) is None]
        return {name: value for name, value in attributes.items() if name not in unset}

    def _blank(self, name: str, base: type) -> Any:
        """An empty object of a class that the program has already defined."""
        kinds = [kind for kind in _subclasses(base) if kind.__name__ == name]
        if not kinds:
            raise self._error(f"it needs the class {name[:100]}, which is no {base.__name__} defined so far")
        return object.__new__(kinds[-1])

    def _restore(self, target: Any, attributes: dict[str, Any]) -> None:
        changes = {}
        for name, value in attributes.items():
            if (
                not isinstance(name, str)
                or name.startswith("__")
                or callable(getattr(type(target), name, None))
            ):
                raise self._error(
                    f"it would replace {name!r}, which is no setting of {type(target).__name__}"
                )
            changes[name] = self._live(value, vars(target).get(name))
        self._changes.append((target, changes))

    def _live(self, node: Any, present: Any) -> Any:
        """`node` with its arrays and objects made. An object in the same place of `present` is reused."""
        match node:
            case Instance("numpy.ndarray", {"data": np.ndarray() as data}):
                return data
            case Instance(name, attributes):
                reusable = type(present).__name__ == name and hasattr(present, "__dict__")
                target = present if reusable else self._blank(name, LRScheduler)
                self._restore(target, attributes)
                return target
            case np.ndarray() | params.Sparse():
                return from_record(node, self._source)
            case dict():
                # A copy keeps the kind of a defaultdict.
                table = copy.copy(present) if isinstance(present, dict) else {}
                entries = {key: self._live(value, table.get(key)) for key, value in node.items()}
                table.clear()
                table.update(entries)
                return table
            case list() | tuple():
                fits = isinstance(present, list | tuple) and len(present) == len(node)
                return type(node)(map(self._live, node, present if fits else [None] * len(node)))
        return node

    def commit(self, replicas: int) -> None:
        """Change the optimizer and its scheduler. Every replica gets the same counts."""
        for target, changes in self._changes:
            vars(target).update(changes)
        counts = self.optimizer._index_update_count
        self.optimizer._all_index_update_counts = {i: dict(counts) for i in range(replicas)}
        self.optimizer._set_current_context(0)
