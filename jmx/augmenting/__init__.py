"""Augmentations of NumPy images, written once for `mx.image`, the transforms and the record iterators."""
