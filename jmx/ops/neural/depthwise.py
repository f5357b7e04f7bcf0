"""Convolution of each channel with a kernel of its own, as elementwise loops over the channels, for a CPU.

Arrays are as in `convolution_forms`. `cells` is the weight as `by_cell` gives it.
"""

from __future__ import annotations

import functools
import math

import jax
import jax.numpy as jnp

from jmx.ops.attributes import Array, Shape
from jmx.ops.cpu import stored
from jmx.ops.neural.windows import Window

# LLVM unrolls a loop over so many rows and cells, and only then vectorises the one over the channels.
_ROWS, _CELLS = 8, 9


def suits(weight: Array, window: Window) -> bool:
    return weight.shape[1] == 1 and window.cells <= 49


def by_cell(weight: Array) -> Array:
    """The weight in one row, cell after cell. With more axes, XLA would relabel it and read it with a stride."""
    return weight.reshape(len(weight), -1).T.ravel()


def convolve(image: Array, cells: Array, window: Window) -> Array:
    factors = jnp.unstack(stored(cells).reshape(window.cells, -1))
    return functools.reduce(jnp.add, map(jnp.multiply, window.taps(image), factors))


def gradients(head: Array, image: Array, weight: Array, window: Window) -> list[Array]:
    """The gradients of the image and the weight."""
    sizes = image.shape[1:-1]
    if max(window.stride) == 1:
        # Both then slide the mirrored window over one padded copy of `head`.
        mirrored = window.reversed(sizes)
        head, mirrored = stored(_in_bands(mirrored, sizes).pad(head)), mirrored.unpadded
        flipped = by_cell(jnp.flip(weight, range(2, weight.ndim)))
        of_image = convolve(head, flipped, mirrored)[:, : sizes[0]]
        sums = _sums(image, mirrored.taps(head))[::-1]
    else:
        (head, image), factors = stored((head, image)), stored(by_cell(weight)).reshape(*window.kernel, -1)
        of_image = window.fold(lambda chosen: window.per_cell(head) * factors[chosen], sizes)
        sums = _sums(head, _in_bands(window, head.shape[1:]).taps(image))
    return [of_image, jnp.stack(sums, 1).reshape(weight.shape)]


def _bands(height: int) -> tuple[int, int]:
    """Into how many bands of how many rows to cut an image. The last may reach past it."""
    count = math.ceil(height / _ROWS)
    return count, math.ceil(height / count)


def _in_bands(window: Window, counts: Shape) -> Window:
    """`window`, padded until its `counts` of positions fill their bands."""
    (before, after), *others = window.padding
    spare = math.prod(_bands(counts[0])) - counts[0]
    return window._replace(padding=((before, after + spare * window.stride[0]), *others))


def _sums(image: Array, taps: list[Array]) -> list[Array]:
    """For each channel, the sum of the image times each tap.

    XLA would store every product. A reduction of several arrays is one loop, so that adds up the bands first.
    """
    batch, height, *rest = image.shape
    image = jnp.pad(image, [(0, 0), (0, taps[0].shape[1] - height), *[(0, 0)] * len(rest)])
    products = [(tap * image).reshape(batch, *_bands(height), *rest) for tap in taps]
    sums = []
    for first in range(0, len(taps), _CELLS):
        terms = products[first : first + _CELLS]
        zeros = [image.dtype.type(0)] * len(terms)
        sums += jax.lax.reduce(terms, zeros, lambda a, b: list(map(jnp.add, a, b)), [2])
    return [each.sum(range(image.ndim - 1)) for each in sums]
