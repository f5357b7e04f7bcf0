"""Data sets, samplers and `DataLoader`."""

from jmx.gluon.data import vision
from jmx.gluon.data.dataloader import DataLoader
from jmx.gluon.data.dataset import ArrayDataset, Dataset, RecordFileDataset, SimpleDataset
from jmx.gluon.data.sampler import BatchSampler, FilterSampler, RandomSampler, Sampler, SequentialSampler

__all__ = [
    "ArrayDataset",
    "BatchSampler",
    "DataLoader",
    "Dataset",
    "FilterSampler",
    "RandomSampler",
    "RecordFileDataset",
    "Sampler",
    "SequentialSampler",
    "SimpleDataset",
    "vision",
]
