"""Iterators that yield `DataBatch`es."""

from jmx.io.arrays import NDArrayIter
from jmx.io.base import DataBatch, DataDesc, DataIter
from jmx.io.detection_records import ImageDetRecordIter
from jmx.io.files import CSVIter, LibSVMIter, MNISTIter, MXDataIter
from jmx.io.records import ImageRecordInt8Iter, ImageRecordIter, ImageRecordUInt8Iter
from jmx.io.wrappers import PrefetchingIter, ResizeIter

ImageRecordIter_v1, ImageRecordUInt8Iter_v1 = ImageRecordIter, ImageRecordUInt8Iter

__all__ = [
    "CSVIter",
    "DataBatch",
    "DataDesc",
    "DataIter",
    "ImageDetRecordIter",
    "ImageRecordInt8Iter",
    "ImageRecordIter",
    "ImageRecordIter_v1",
    "ImageRecordUInt8Iter",
    "ImageRecordUInt8Iter_v1",
    "LibSVMIter",
    "MNISTIter",
    "MXDataIter",
    "NDArrayIter",
    "PrefetchingIter",
    "ResizeIter",
]
