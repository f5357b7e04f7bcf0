"""The UCI handwritten digits. Their credit and licence are in README.md beside this file."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from jmx.cli.recipes.data import Data

_DARKEST = 16


def digits() -> Data:
    """1,797 pictures of shape (1, 8, 8), from 0 to 1. Every fifth is kept for testing."""
    table = np.loadtxt(Path(__file__).with_name("digits.csv.gz"), delimiter=",", dtype=np.float32)
    pictures, labels = table[:, :-1].reshape(-1, 1, 8, 8) / _DARKEST, table[:, -1]
    held_out = np.arange(len(table)) % 5 == 0
    return Data(
        train=(pictures[~held_out], labels[~held_out]),
        test=(pictures[held_out], labels[held_out]),
        classes=list("0123456789"),
    )
