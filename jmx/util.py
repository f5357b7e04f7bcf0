"""The switches for NumPy's semantics."""

from __future__ import annotations


def is_np_shape() -> bool:
    """Whether ``()`` and a size of 0 are real shapes, and not unknown ones."""
    return False
