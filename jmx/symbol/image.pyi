# Written by tools/stubs.py; do not edit.
# fmt: off
# ruff: noqa
# mypy: allow-untyped-defs, allow-incomplete-defs
from typing import Any

from jmx.symbol.symbol import Symbol

def adjust_lighting(data=None, alpha=None, name=None, attr=None) -> Symbol | Any:
    """Add the three principal components of ImageNet's colours, weighted by `alpha`."""
def crop(data=None, x=None, y=None, width=None, height=None, name=None, attr=None) -> Symbol | Any:
    """The part of an image or batch whose top left corner is at column `x` and row `y`."""
def flip_left_right(data=None, name=None, attr=None) -> Symbol | Any:
    """The mirror image."""
def flip_top_bottom(data=None, name=None, attr=None) -> Symbol | Any:
    """The image upside down."""
def normalize(data=None, mean=(0.0,), std=(1.0,), name=None, attr=None) -> Symbol | Any:
    """``(data - mean) / std`` for a CHW image or a batch, with one value for each channel or for all."""
def random_brightness(data=None, min_factor=None, max_factor=None, name=None, attr=None) -> Symbol | Any:
    """Multiply the image by a uniform draw between the factors."""
def random_color_jitter(data=None, brightness=None, contrast=None, saturation=None, hue=None, name=None, attr=None) -> Symbol | Any:
    """Change brightness, contrast, saturation and hue, each by at most its amount, in a random order."""
def random_contrast(data=None, min_factor=None, max_factor=None, name=None, attr=None) -> Symbol | Any:
    """Scale the distance from the image's mean grey by a uniform draw between the factors."""
def random_flip_left_right(data=None, name=None, attr=None) -> Symbol | Any:
    """The mirror image, half of the time."""
def random_flip_top_bottom(data=None, name=None, attr=None) -> Symbol | Any:
    """The image upside down, half of the time."""
def random_hue(data=None, min_factor=None, max_factor=None, name=None, attr=None) -> Symbol | Any:
    """Turn the hue by a uniform draw between the factors, where 1 is a full circle."""
def random_lighting(data=None, alpha_std=0.05, name=None, attr=None) -> Symbol | Any:
    """`adjust_lighting` by normal draws."""
def random_saturation(data=None, min_factor=None, max_factor=None, name=None, attr=None) -> Symbol | Any:
    """Scale each pixel's distance from its grey by a uniform draw between the factors."""
def resize(data=None, size=(), keep_ratio=False, interp=1, name=None, attr=None) -> Symbol | Any:
    """An image or batch at `size`: (width, height), a square's side or, with `keep_ratio`, the shorter side."""
def to_tensor(data=None, name=None, attr=None) -> Symbol | Any:
    """An image or batch with values up to 255, as float32 from 0 to 1 with the channels before the rows."""
