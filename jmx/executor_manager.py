"""How a batch is shared out among devices."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from jmx.base import MXNetValueError


def _split_input_slice(batch_size: int, work_load_list: Sequence[float]) -> list[slice]:
    """The rows of each device, in proportion to its work load."""
    total = sum(work_load_list)
    shares = [batch_size * load / total for load in work_load_list[:-1]]
    # MXNet's split rounds each share, which can leave nothing for the last; rounding the sums does not.
    for ends in (itertools.accumulate(map(round, shares)), map(round, itertools.accumulate(shares))):
        slices = [slice(*pair) for pair in itertools.pairwise([0, *ends, batch_size])]
        if all(part.start < part.stop for part in slices):
            return slices
    raise MXNetValueError(f"a batch of {batch_size} is too small for work loads of {list(work_load_list)}")
