"""NumPy's interface on jmx's engine and tape; also `jmx.np`."""

from jmx.numpy.multiarray import ndarray as ndarray
