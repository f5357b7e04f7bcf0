"""Descriptions of a module's inputs, and the padding of a batch."""

from __future__ import annotations

import operator
import warnings
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from jmx.base import MXNetTypeError, MXNetValueError
from jmx.io import DataDesc
from jmx.ndarray import NDArray
from jmx.symbol import Symbol

_WEIGHT_ENDINGS = ("_weight", "_bias", "_gamma", "_beta")


def _complain(message: str, throw: bool) -> None:
    if throw:
        raise MXNetValueError(message)
    warnings.warn(message, stacklevel=4)


def check_input_names(symbol: Symbol, names: Iterable[str], typename: str, throw: bool) -> None:
    """Raise, or only warn, if `symbol` has no argument of one of these names."""
    arguments = symbol.list_arguments()
    known = set(arguments)
    if missing := [name for name in names if name not in known]:
        likely = [name for name in arguments if not name.endswith(_WEIGHT_ENDINGS)]
        _complain(
            f"{typename}_names has {missing}, which the symbol lacks; its inputs may be {likely}", throw
        )


def described(shapes: Iterable[Any]) -> list[DataDesc]:
    """`DataDesc`s with plain shapes, from `DataDesc`s or pairs of name and shape."""
    descs = []
    for each in shapes:
        desc = each if isinstance(each, DataDesc) else DataDesc(*each)
        try:
            descs.append(with_shape(desc, tuple(map(operator.index, desc.shape))))
        except TypeError:
            raise MXNetTypeError(f"the shape of {desc.name} must be a tuple of integers") from None
    return descs


def with_shape(desc: DataDesc, shape: Sequence[int]) -> DataDesc:
    return DataDesc(desc.name, shape, desc.dtype, desc.layout)


def parse_data_desc(
    data_names: Sequence[str], label_names: Sequence[str] | None, data_shapes: Any, label_shapes: Any
) -> tuple[list[DataDesc], list[DataDesc] | None]:
    """Both lists as `DataDesc`s. Data under other names than expected is an error; labels get a warning."""
    data, labels = described(data_shapes), described(label_shapes) if label_shapes else None
    for kind, names, descs in [("data", data_names, data), ("label", label_names or (), labels)]:
        if descs is not None and sorted(given := [desc.name for desc in descs]) != sorted(names):
            _complain(f"{kind}_shapes names {given}, but {kind}_names is {list(names)}", kind == "data")
    return data, labels


def batch_axis(desc: Any) -> int:
    """-1 for an input that has none."""
    return DataDesc.get_batch_axis(getattr(desc, "layout", None))


class Padding(NamedTuple):
    """Tells which entries of an output or a label belong to the rows that only fill a batch up."""

    rows: int
    pad: int
    #: The length of the data's first axis if the batch is its second, and otherwise 0.
    steps: int

    @classmethod
    def of(cls, batch: Any, desc: Any) -> Padding:
        """`desc` describes the batch's first array."""
        shape, pad = batch.data[0].shape, getattr(batch, "pad", None) or 0
        return cls(shape[1], pad, shape[0]) if batch_axis(desc) == 1 else cls(shape[0], pad, 0)

    def axis(self, array: NDArray) -> int:
        return 1 if self.steps and array.shape[:2] == (self.steps, self.rows) else 0

    def strip(self, array: NDArray) -> NDArray:
        """A copy of `array` without the padding. One with no batch axis, such as a mean, stays whole."""
        axis, kept = self.axis(array), self.rows - self.pad
        if not self.pad or not array.shape or array.shape[axis] % self.rows:
            return array.copy()
        per_row = array.shape[axis] // self.rows
        if axis == 0 and per_row == self.steps > 1:
            rest = array.shape[1:]
            return array.reshape(self.steps, self.rows, *rest)[:, :kept].reshape(self.steps * kept, *rest)
        return array[:, :kept].copy() if axis else array[: kept * per_row].copy()
