"""The geometry of a window that slides over an image, for convolution and pooling."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable
from typing import Literal, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jmx.ops.attributes import Array, Shape
from jmx.ops.cpu import stored
from jmx.ops.neural.layers import check_rank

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

    @property
    def unpadded(self) -> Window:
        return self._replace(padding=((0, 0),) * len(self.kernel))

    def along(self, axes: slice) -> Window:
        """The window on some of its axes alone."""
        return Window(self.kernel[axes], self.stride[axes], self.dilate[axes], self.padding[axes])

    def split(self, axis: int) -> tuple[Window, Window]:
        """The window that slides along `axis` alone, and the one that slides along the others."""
        plain = Window.of((1,) * len(self.kernel))
        first, second = (
            Window._make((*rest[:axis], own[axis], *rest[axis + 1 :]) for own, rest in zip(*pair))
            for pair in ((self, plain), (plain, self))
        )
        return first, second

    def padded(self, sizes: Shape) -> Shape:
        return tuple(size + before + after for size, (before, after) in zip(sizes, self.padding))

    def positions(self, sizes: Shape) -> Shape:
        """How many times the window fits along each axis of an image."""
        padded = self.padded(sizes)
        if any(reach > size for reach, size in zip(self.reach, padded)):
            raise ValueError(f"the kernel covers {self.reach}, more than the padded input's {padded}")
        return tuple((size - reach) // s + 1 for size, reach, s in zip(padded, self.reach, self.stride))

    def trimmed(self, sizes: Shape) -> Window:
        """The same windows, with padding that ends where the last one does."""
        spare = ((n - reach) % s for n, reach, s in zip(self.padded(sizes), self.reach, self.stride))
        return self._replace(padding=tuple((p, q - n) for (p, q), n in zip(self.padding, spare)))

    def reversed(self, sizes: Shape) -> Window:
        """The window that takes the output's gradient, spread out by the stride, to an image of `sizes`."""
        sides = zip(self.reach, self.trimmed(sizes).padding)
        padding = tuple((n - 1 - before, n - 1 - after) for n, (before, after) in sides)
        return self._replace(stride=(1,) * len(sizes), padding=padding)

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
            image = jnp.stack(self.along(slice(axis, axis + 1)).taps(image, first_axis=rank))
        return image.reshape(self.cells, *image.shape[rank:])

    def patches(self, image: Array) -> Array:
        """Every window of `(batch, *sizes, channels)`, as `(windows, cells, channels)`."""
        batch, *sizes, channels = image.shape
        if self.cells == 1:
            return self.pad(image)[:, *(slice(None, None, s) for s in self.stride)].reshape(-1, 1, channels)
        padded = self.padded(tuple(sizes))

        def offsets(counts: Shape, steps: Shape) -> Array:
            pitches = (step * math.prod(padded[axis + 1 :]) for axis, step in enumerate(steps))
            terms = (jax.lax.broadcasted_iota("int32", counts, i) * n for i, n in enumerate(pitches))
            return functools.reduce(jnp.add, terms).ravel()

        pixels = offsets(self.positions(tuple(sizes)), self.stride)[:, None] + offsets(
            self.kernel, self.dilate
        )
        rows = stored(self.pad(image)).reshape(batch, -1, channels)
        # With one list for all samples, XLA would gather with the batch innermost and then transpose.
        taken = jax.vmap(
            lambda sample, chosen: sample.at[chosen].get(
                mode="promise_in_bounds", wrap_negative_indices=False
            )
        )(rows, stored(jnp.broadcast_to(pixels.ravel(), (batch, pixels.size))))
        return stored(taken).reshape(-1, self.cells, channels)

    def per_cell(self, array: Array) -> Array:
        """`(batch, *positions, channels)` with an axis of 1 before the channels for each of the kernel's."""
        return array.reshape(*array.shape[:-1], *[1] * len(self.kernel), array.shape[-1])

    def fold(self, parts: Callable[[tuple[slice, ...]], Array], sizes: Shape) -> Array:
        """The image of `sizes` in which every cell of every window has added its part: `patches`, transposed.

        For slices of the kernel, `parts` gives `(batch, *positions, *cells, channels)`. Cells within one
        stride never meet, so they are placed together, and the whole is a single loop with few terms.
        """
        rank, counts = len(self.kernel), self.positions(sizes)
        blocks = [
            max(-(-(size + before) // s), n + (reach - 1) // s)
            for size, (before, _), s, n, reach in zip(sizes, self.padding, self.stride, counts, self.reach)
        ]

        def runs(axis: int) -> list[tuple[slice, list[tuple[int, int, int]]]]:
            """The cells in each stride of the kernel, and how to pad their positions and then themselves."""
            s, d, found = self.stride[axis], self.dilate[axis], []
            for shift, run in itertools.groupby(range(0, self.reach[axis], d), lambda offset: offset // s):
                offsets = list(run)
                between = d - 1 if len(offsets) > 1 else 0
                widths = [
                    (shift, blocks[axis] - counts[axis] - shift, 0),
                    (offsets[0] % s, s - 1 - offsets[-1] % s, between),
                ]
                found.append((slice(offsets[0] // d, offsets[-1] // d + 1), widths))
            return found

        terms = []
        for run in itertools.product(*map(runs, range(rank))):
            chosen, widths = zip(*run)
            part = parts(chosen)
            part = part.transpose(0, *(1 + i + j for i in range(rank) for j in (0, rank)), part.ndim - 1)
            terms.append(
                jax.lax.pad(part, part.dtype.type(0), [(0, 0, 0), *itertools.chain(*widths), (0, 0, 0)])
            )
        whole = functools.reduce(jnp.add, terms)
        padded = tuple(b * s for b, s in zip(blocks, self.stride))
        margins = tuple((-p, size + p - n) for (p, _), size, n in zip(self.padding, sizes, padded))
        return self._replace(padding=margins).pad(whole.reshape(whole.shape[0], *padded, whole.shape[-1]))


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
