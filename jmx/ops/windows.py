"""The geometry of a window that slides over an image, for convolution and pooling."""

from __future__ import annotations

import itertools
import math
from typing import Literal, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jmx.ops.attributes import Array, Shape
from jmx.ops.layers import check_rank

Layout = Literal["NCW", "NCHW", "NCDHW", "NWC", "NHWC", "NDHWC"]
Padding = tuple[tuple[int, int], ...]


class Window(NamedTuple):
    """One entry per spatial axis in each field."""

    kernel: Shape
    stride: Shape
    dilate: Shape
    #: The cells added before and after. A negative number crops.
    padding: Padding

    @classmethod
    def of(cls, kernel: Shape, stride: Shape = (), dilate: Shape = (), pad: Shape = ()) -> Window:
        """From an operator's attributes, where `()` stands for the default."""
        rank = len(kernel)
        if not 1 <= rank <= 3:
            raise ValueError(f"kernel must have 1 to 3 sizes, not {kernel}")
        return cls(
            per_axis("kernel", kernel, rank, 1),
            per_axis("stride", stride, rank, 1),
            per_axis("dilate", dilate, rank, 1),
            tuple((cells, cells) for cells in per_axis("pad", pad, rank, 0)),
        )

    @property
    def cells(self) -> int:
        return math.prod(self.kernel)

    @property
    def reach(self) -> Shape:
        """The extent of the dilated kernel."""
        return tuple(d * (k - 1) + 1 for k, d in zip(self.kernel, self.dilate))

    def padded(self, sizes: Shape) -> Shape:
        return tuple(size + before + after for size, (before, after) in zip(sizes, self.padding))

    def positions(self, sizes: Shape) -> Shape:
        """How many times the window fits along each axis of an image."""
        padded = self.padded(sizes)
        if any(reach > size for reach, size in zip(self.reach, padded)):
            raise ValueError(f"the kernel covers {self.reach}, more than the padded input's {padded}")
        return tuple((size - reach) // s + 1 for size, reach, s in zip(padded, self.reach, self.stride))

    def pad(self, image: Array, fill: float = 0, first_axis: int = 1) -> Array:
        """`image` with its padding. Its spatial axes start at `first_axis`."""
        widths = [(0, 0, 0)] * image.ndim
        widths[first_axis : first_axis + len(self.kernel)] = [(*sides, 0) for sides in self.padding]
        return jax.lax.pad(image, np.array(fill, image.dtype), widths) if np.any(widths) else image

    def taps(self, image: Array, fill: float = 0, first_axis: int = 1) -> list[Array]:
        """For each cell of the kernel in turn, what it sees at every position of the window."""
        before, after = image.shape[:first_axis], image.shape[first_axis + len(self.kernel) :]
        sizes = image.shape[first_axis : first_axis + len(self.kernel)]
        counts = self.positions(sizes)
        blocks = [n + (reach - 1) // s for n, reach, s in zip(counts, self.reach, self.stride)]
        padding = tuple(
            (p, b * s - n - p) for (p, _), b, s, n in zip(self.padding, blocks, self.stride, sizes)
        )
        image = self._replace(padding=padding).pad(image, fill, first_axis)
        # Strided slices would do, but backward is several times faster if it can join the stride's phases.
        phases: dict[Shape, Array] = {
            (): image.reshape(*before, *itertools.chain(*zip(blocks, self.stride)), *after)
        }
        for axis in range(first_axis + 1, first_axis + 1 + len(sizes)):
            phases = {
                (*key, i): part
                for key, x in phases.items()
                for i, part in enumerate(jnp.unstack(x, axis=axis))
            }
        taps = []
        for offsets in itertools.product(*(range(0, reach, d) for reach, d in zip(self.reach, self.dilate))):
            start, phase = zip(*map(divmod, offsets, self.stride))
            taps.append(
                phases[phase][*[slice(None)] * first_axis, *(slice(i, i + n) for i, n in zip(start, counts))]
            )
        return taps

    def unfold(self, image: Array) -> Array:
        """The `taps` of `(batch, *sizes, channels)`, stacked. One axis at a time takes far fewer slices."""
        rank = len(self.kernel)
        for axis in reversed(range(rank)):
            line = Window(*(field[axis : axis + 1] for field in self))  # type: ignore[arg-type]
            image = jnp.stack(line.taps(image, first_axis=rank))
        return image.reshape(self.cells, *image.shape[rank:])


def per_axis(name: str, sizes: Shape, rank: int, least: int) -> Shape:
    """An attribute with one size per spatial axis, none below `least`, which is also the default."""
    if not sizes:
        return (least,) * rank
    if len(sizes) != rank or min(sizes) < least:
        raise ValueError(f"{name} must have {rank} sizes of at least {least}, not {sizes}")
    return sizes


def is_channels_last(layout: str | None) -> bool:
    return layout is not None and layout.endswith("C")


def to_channels_last(array: Array, layout: str | None, rank: int, name: str = "data") -> Array:
    """An image or a weight with `rank` spatial axes, from `layout` to that with its channels last."""
    default = "NC" + "DHW"[3 - rank :]
    if len(layout or default) != rank + 2:
        raise ValueError(f"the layout {layout} does not suit a kernel with {rank} axes")
    check_rank(array, layout or default, name)
    return array if is_channels_last(layout) else array.transpose(0, *range(2, array.ndim), 1)


def from_channels_last(array: Array, layout: str | None) -> Array:
    """Undo `to_channels_last`."""
    return (
        array if is_channels_last(layout) else array.transpose(0, array.ndim - 1, *range(1, array.ndim - 1))
    )
