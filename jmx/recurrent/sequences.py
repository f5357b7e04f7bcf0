"""A sequence in its two forms: a list of steps, or one merged array with an axis of time."""

from __future__ import annotations

from typing import Any

from jmx import ndarray, symbol
from jmx.base import MXNetTypeError, MXNetValueError

#: An NDArray or a Symbol.
Tensor = Any
Steps = list[Tensor]


def is_merged(sequence: Any) -> bool:
    return not isinstance(sequence, list | tuple)


def first(sequence: Any) -> Tensor:
    """The merged array, or the first step."""
    return sequence if is_merged(sequence) else sequence[0]


def front_end(sequence: Any) -> Any:
    """`nd` or `sym`, whichever `sequence` belongs to."""
    tensor = first(sequence)
    if isinstance(tensor, ndarray.NDArray):
        return ndarray
    if isinstance(tensor, symbol.Symbol):
        return symbol
    raise MXNetTypeError(f"a recurrent cell takes NDArrays or Symbols, not {type(tensor).__name__}")


def time_axis(layout: str) -> int:
    if "T" not in layout or "N" not in layout:
        raise MXNetValueError(f"a layout names time and batch, as 'NTC' and 'TNC' do; {layout!r} does not")
    return layout.index("T")


def batch_size(sequence: Any, layout: str) -> int:
    """0 for Symbols, whose shapes are inferred later."""
    if front_end(sequence) is symbol:
        return 0
    return first(sequence).shape[(layout if is_merged(sequence) else layout.replace("T", "")).index("N")]


def arranged(sequence: Any, length: int | None, axis: int, merged: bool | None) -> Any:
    """`sequence` as one array if `merged`, as a list of steps if not, and as it is for None."""
    F = front_end(sequence)
    if not is_merged(sequence):
        _check_length(len(sequence), length)
        return F.stack(*sequence, axis=axis) if merged else list(sequence)
    if F is ndarray:
        length = _check_length(sequence.shape[axis], length)
    elif len(sequence) != 1:
        raise MXNetValueError("cannot unroll over a group of Symbols; pass them as a list")
    if merged is None or merged:
        return sequence
    steps = F.split(sequence, axis=axis, num_outputs=length, squeeze_axis=True)
    return [steps] if length == 1 else list(steps)


def _check_length(actual: int, length: int | None) -> int:
    if length is not None and length != actual:
        raise MXNetValueError(
            f"cannot unroll {length} steps over a sequence of {actual}; is the layout right?"
        )
    return actual


def time_first(sequence: Any, axis: int) -> Tensor:
    """The merged sequence with time, which is `axis`, as its first axis. For an array it is its own inverse."""
    if not is_merged(sequence):
        return arranged(sequence, None, 0, True)
    return front_end(sequence).swapaxes(sequence, dim1=0, dim2=axis) if axis else sequence


def masked(sequence: Any, valid_length: Tensor, axis: int) -> Tensor:
    """The merged sequence, with zeros past each `valid_length`."""
    merged = arranged(sequence, None, axis, True)
    return front_end(merged).SequenceMask(merged, valid_length, use_sequence_length=True, axis=axis)


def last(steps: Steps, valid_length: Tensor) -> Tensor:
    """Each sequence's last valid step."""
    return front_end(steps).SequenceLast(
        arranged(steps, None, 0, True), valid_length, use_sequence_length=True
    )


def backwards(steps: Steps, valid_length: Tensor | None) -> Steps:
    """The steps in reverse, with the padding still at the end."""
    if valid_length is None:
        return steps[::-1]
    merged = arranged(steps, None, 0, True)
    flipped = front_end(steps).SequenceReverse(merged, valid_length, use_sequence_length=True)
    return arranged(flipped, len(steps), 0, False)
