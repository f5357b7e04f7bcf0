"""Iterators that yield `DataBatch`es."""

from jmx.io.arrays import NDArrayIter
from jmx.io.base import DataBatch, DataDesc, DataIter

__all__ = ["DataBatch", "DataDesc", "DataIter", "NDArrayIter"]
