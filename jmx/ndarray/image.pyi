# Written by tools/stubs.py; do not edit.
# fmt: off
# ruff: noqa
# mypy: allow-untyped-defs, allow-incomplete-defs
from typing import Any

from jmx.ndarray.ndarray import NDArray

def adjust_lighting(data=None, alpha=None, out=None, name=None) -> NDArray | Any:
    """Add the three principal components of ImageNet's colours, weighted by `alpha`."""
def crop(data=None, x=None, y=None, width=None, height=None, out=None, name=None) -> NDArray | Any:
    """The part of an image or batch whose top left corner is at column `x` and row `y`."""
def flip_left_right(data=None, out=None, name=None) -> NDArray | Any:
    """The mirror image."""
def flip_top_bottom(data=None, out=None, name=None) -> NDArray | Any:
    """The image upside down."""
def normalize(data=None, mean=(0.0,), std=(1.0,), out=None, name=None) -> NDArray | Any:
    """``(data - mean) / std`` for a CHW image or a batch, with one value for each channel or for all."""
def random_brightness(data=None, min_factor=None, max_factor=None, out=None, name=None) -> NDArray | Any:
    """Multiply the image by a uniform draw between the factors."""
def random_color_jitter(data=None, brightness=None, contrast=None, saturation=None, hue=None, out=None, name=None) -> NDArray | Any:
    """Change brightness, contrast, saturation and hue, each by at most its amount, in a random order."""
def random_contrast(data=None, min_factor=None, max_factor=None, out=None, name=None) -> NDArray | Any:
    """Scale the distance from the image's mean grey by a uniform draw between the factors."""
def random_flip_left_right(data=None, out=None, name=None) -> NDArray | Any:
    """The mirror image, half of the time."""
def random_flip_top_bottom(data=None, out=None, name=None) -> NDArray | Any:
    """The image upside down, half of the time."""
def random_hue(data=None, min_factor=None, max_factor=None, out=None, name=None) -> NDArray | Any:
    """Turn the hue by a uniform draw between the factors, where 1 is a full circle."""
def random_lighting(data=None, alpha_std=0.05, out=None, name=None) -> NDArray | Any:
    """`adjust_lighting` by normal draws."""
def random_saturation(data=None, min_factor=None, max_factor=None, out=None, name=None) -> NDArray | Any:
    """Scale each pixel's distance from its grey by a uniform draw between the factors."""
def resize(data=None, size=(), keep_ratio=False, interp=1, out=None, name=None) -> NDArray | Any:
    """An image or batch at `size`: (width, height), a square's side or, with `keep_ratio`, the shorter side."""
def to_tensor(data=None, out=None, name=None) -> NDArray | Any:
    """An image or batch with values up to 255, as float32 from 0 to 1 with the channels before the rows."""
