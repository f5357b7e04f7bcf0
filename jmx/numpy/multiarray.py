"""The array class of `mx.np`."""

from jmx.ndarray import NDArray


class ndarray(NDArray):
    """An array with NumPy's semantics."""
