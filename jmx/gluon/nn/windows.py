"""The arguments that convolutions and poolings share."""

from __future__ import annotations

import operator
from collections.abc import Sequence

import numpy as np

from jmx.base import MXNetAssertionError
from jmx.ops.attributes import Shape

#: One number for every spatial axis, or one for each.
Sizes = int | Sequence[int]


def per_axis(name: str, sizes: Sizes, rank: int) -> Shape:
    found = tuple(map(operator.index, sizes if np.iterable(sizes) else [sizes] * rank))  # type: ignore[arg-type]
    if len(found) != rank:
        raise MXNetAssertionError(f"{name} must be one integer or {rank} of them, not {sizes}")
    return found


def checked_layout(layout: str | None, rank: int) -> str:
    """`layout`, which has the channels second (the default) or last."""
    axes = "DHW"[-rank:]
    if layout not in (None, f"NC{axes}", f"N{axes}C"):
        raise MXNetAssertionError(f"layout must be NC{axes} or N{axes}C, not {layout!r}")
    return layout or f"NC{axes}"
