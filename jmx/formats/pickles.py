"""Reads the pickles in which MXNet saved optimizer states, as data.

`pickle` itself is not used: even with `find_class` restricted, a file can make it allocate without bound or
overflow the C stack. Here nothing is imported, and only the functions listed below can be called.
"""

from __future__ import annotations

import dataclasses
import pickletools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from jmx.formats import params
from jmx.formats.errors import FormatError
from jmx.formats.states import MOST_DEPTH, Instance


class _Name(NamedTuple):
    module: str
    name: str


@dataclasses.dataclass
class _Object:
    kind: str
    arguments: tuple[Any, ...] = ()
    state: Any = None


def _bytes(text: str | bytes = b"", encoding: str = "latin-1") -> bytes:
    """How protocols before 3 spell bytes, and those before 5 a bytearray."""
    if not isinstance(text, str | bytes):
        raise ValueError("it holds a malformed byte string")
    return text.encode("latin-1") if isinstance(text, str) else text


def _numpy_scalar(dtype: _Object, data: str | bytes) -> Any:
    code = dtype.arguments[0]
    if code not in ("b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"):
        raise ValueError("it holds a NumPy scalar that is no number")
    return np.frombuffer(_bytes(data), code).item()


_CALLS: dict[str, Callable[..., Any]] = {
    "builtins.bytearray": _bytes,
    "__builtin__.bytearray": _bytes,
    "_codecs.encode": _bytes,
    "collections.OrderedDict": lambda: {},
    "copyreg._reconstructor": lambda kind, base, state: _Object(kind.name),
    "copy_reg._reconstructor": lambda kind, base, state: _Object(kind.name),
    "mxnet.ndarray.NDArray": lambda handle: _Object("NDArray"),
    "mxnet.ndarray.ndarray.NDArray": lambda handle: _Object("NDArray"),
    "mxnet.ndarray.sparse.CSRNDArray": lambda handle: _Object("NDArray"),
    "mxnet.ndarray.sparse.RowSparseNDArray": lambda handle: _Object("NDArray"),
    "mxnet.numpy.ndarray": lambda handle: _Object("NDArray"),
    "numpy.dtype": lambda *arguments: _Object("dtype", arguments),
    "numpy.core.multiarray.scalar": _numpy_scalar,
    "numpy._core.multiarray.scalar": _numpy_scalar,
}
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False}
_LITERALS = ("INT", "LONG", "FLOAT", "STRING", "UNICODE", "BYTES", "BYTEARRAY")


def _operands(stack: list[Any], marks: list[int], opcode: pickletools.OpcodeInfo) -> list[Any]:
    """Takes from the stack what `opcode` consumes."""
    before = opcode.stack_before
    if pickletools.markobject in before:
        start = marks.pop() - before.index(pickletools.markobject)
    else:
        start = len(stack) - len(before)
    if start < 0:
        raise ValueError("its stack runs empty")
    taken, stack[start:] = stack[start:], []
    return taken


def _filled(target: dict[Any, Any], items: list[Any]) -> dict[Any, Any]:
    if not isinstance(target, dict) or not all(isinstance(key, int | str) for key in items[::2]):
        raise ValueError("it holds a key that is neither a number nor a name")
    target.update(zip(items[::2], items[1::2], strict=True))
    return target


def _result(name: str, argument: Any, taken: list[Any]) -> Any:
    """What an opcode that gives one object gives."""
    match name, taken:
        case (("EMPTY_TUPLE" | "TUPLE" | "TUPLE1" | "TUPLE2" | "TUPLE3"), _):
            return tuple(taken)
        case (("EMPTY_LIST" | "LIST"), _):
            return taken
        case (("EMPTY_DICT" | "DICT"), _):
            return _filled({}, taken)
        case (("SETITEM" | "SETITEMS"), [target, *items]):
            return _filled(target, items)
        case (("APPEND" | "APPENDS"), [list(target), *items]):
            target += items
            return target
        case "GLOBAL", _:
            return _Name(*argument.split(" "))
        case "STACK_GLOBAL", [str(module), str(member)]:
            return _Name(module, member)
        case "NEWOBJ", [_Name() as kind, ()]:
            return _Object(kind.name)
        case "BUILD", [_Object() as target, state]:
            target.state = state
            return target
        case "REDUCE", [_Name() as function, tuple(arguments)]:
            if (path := ".".join(function)) not in _CALLS:
                raise ValueError(f"it asks to call {path[:200]}, which is no part of an optimizer's state")
            return _CALLS[path](*arguments)
    if name in _CONSTANTS:
        return _CONSTANTS[name]
    if not any(kind in name for kind in _LITERALS):
        raise ValueError(f"it uses the pickle instruction {name} as no optimizer's state does")
    return bytes(argument) if isinstance(argument, bytearray) else argument


class _Machine:
    def __init__(self, data: bytes, source: str) -> None:
        self.data, self.source = data, source
        # A pickle can name one object many times, and so describe far more than it holds.
        self.room = 4 * len(data)

    def spend(self, size: int) -> None:
        self.room -= size
        if self.room < 0:
            raise ValueError("it expands to many times its own size")

    def run(self) -> Any:
        stack: list[Any] = []
        marks: list[int] = []
        memo: dict[Any, Any] = {}
        for opcode, argument, _ in pickletools.genops(self.data):
            name = opcode.name
            if name == "MARK":
                marks.append(len(stack))
            elif name.endswith("PUT") or name == "MEMOIZE":
                memo[len(memo) if argument is None else argument] = stack[-1]
            elif name.endswith("GET"):
                stack.append(memo[argument])
            elif name not in ("PROTO", "FRAME", "STOP"):
                stack.append(_result(name, argument, _operands(stack, marks, opcode)))
                if name == "REDUCE" and isinstance(stack[-1], bytes):
                    self.spend(len(stack[-1]))
        return self.plain(stack.pop(), 0)

    def plain(self, node: Any, depth: int) -> Any:
        self.spend(1)
        if depth > MOST_DEPTH:
            raise ValueError(f"it is nested more than {MOST_DEPTH} deep")
        match node:
            case _Object("NDArray", _, {"handle": bytes(record)}):
                self.spend(len(record))
                return params.decode_record(record, self.source)
            case _Object(kind, _, dict() | None as state) if kind != "NDArray":
                return Instance(kind, self.plain(state or {}, depth + 1))
            case _Object() | _Name() | bytes():
                raise ValueError("it holds an object that is no part of an optimizer's state")
            case dict():
                return {key: self.plain(value, depth + 1) for key, value in node.items()}
            case list() | tuple():
                return type(node)(self.plain(each, depth + 1) for each in node)
        return node


def decode(data: bytes, source: str) -> Any:
    """The tree in a pickle, with records for NDArrays and `Instance`s for other objects."""
    try:
        return _Machine(data, source).run()
    except FormatError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        cause = str(error)[:300] if isinstance(error, ValueError) else "its instructions do not fit together"
        raise FormatError(f"cannot load {source} as optimizer states: {cause}") from None
