"""Several ways to work out a convolution and its two gradients, and the rules that pick among them.

Accelerators take XLA's own. On a CPU that is fast only forward, for ungrouped images of some width; matrix
products and elementwise loops over the channels are always fast.
An image is `(batch, *sizes, channels)`, and a weight `(filters, channels / groups, *kernel)`.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jmx.base import float32
from jmx.ops.attributes import Array, Shape
from jmx.ops.cpu import RUNS_STACKS_ON_ONE_CORE, prepared, stored, transposed, worth_tuning
from jmx.ops.neural import depthwise, winograd
from jmx.ops.neural.windows import Window
from jmx.ops.precision import narrow, widen
from jmx.ops.pullbacks import with_pullback

# What one value of a weight costs Winograd's method, in multiplications: to read, or to transform as well.
_READ, _TRANSFORMED = 30, 50
# With fewer channels than this, loops run along the image's rows.
_FEW_CHANNELS = 8
# With this many, gathering the windows for one product beats XLA's convolution.
_MANY_FILTERS = 64 if RUNS_STACKS_ON_ONE_CORE else 192
_MOST_PATCHES = 2**25
# `Window.fold` and `unfold` write down a slice for each of so many cells, which a long kernel cannot afford.
_LONG_KERNEL, _MOST_SLICES = 8, 128


def _traced_once(*static: str) -> Callable[[Callable[..., Array]], Callable[..., Array]]:
    """Networks repeat their layers, and the forms take many operations to write down."""
    return functools.partial(jax.jit, static_argnames=("window", "groups", *static))


def convolve(image: Array, weight: Array, window: Window, groups: int) -> Array:
    """Slide `weight` over `image`, in the forms that suit the back end and the shapes."""
    if not worth_tuning(image, weight.size // image.shape[-1] // 32):
        return direct(image, weight, window, groups)
    if groups > 1 and not depthwise.suits(weight, window):
        return by_groups(image, weight, window, groups)
    if len(weight) > groups > 1:
        image, groups = image.repeat(len(weight) // groups, -1), len(weight)
    if groups == 1:
        image, weight, window = _with_cells_as_channels(image, weight, window)
        if len(window.kernel) == 3 and window.kernel[0] <= 5:
            return _by_planes(image, weight, window)
        if (run := _run(image, weight, window)) > 1:
            return _by_runs(image, weight, window, run)

    out = with_pullback(
        functools.partial(forward, window=window, groups=groups, training=False),
        functools.partial(gradients, window=window, groups=groups),
        widen(image),
        widen(weight),
        training=functools.partial(forward, window=window, groups=groups, training=True),
    )
    return narrow(out, image.dtype)


def _by_planes(image: Array, weight: Array, window: Window) -> Array:
    """A convolution of volumes as one of images, whose channels are those of all the planes in a window."""
    planes = stored(jnp.concatenate(window.along(slice(1)).taps(image), -1))
    flat = jax.lax.collapse(weight.swapaxes(1, 2), 1, 3)
    out = convolve(jax.lax.collapse(planes, 0, 2), flat, window.along(slice(1, 3)), 1)
    return out.reshape(*planes.shape[:2], *out.shape[1:])


def _run(image: Array, weight: Array, window: Window) -> int:
    """How many pixels of a row to take as one, where a first layer's matrices are too narrow to fill a vector."""
    filters, channels, *_, cells = weight.shape
    run = 4 if channels == 1 else 2
    is_narrow = run * channels < _FEW_CHANNELS and 4 < filters <= 96 // channels
    is_plain = 1 < cells < _LONG_KERNEL and max(*window.stride, window.dilate[-1]) == 1
    return run if is_narrow and is_plain and image.shape[-2] >= 4 * run else 1


def _by_runs(image: Array, weight: Array, window: Window, run: int) -> Array:
    """A convolution whose pixels are each `run` neighbours in a row, with the filters at every shift."""
    *counts, count = window.positions(image.shape[1:-1])
    (filters, channels, *kernel, width), before = weight.shape, window.padding[-1][0]
    runs, cells = math.ceil(count / run), math.ceil((width + run - 1) / run)
    after = (runs + cells - 1) * run - image.shape[-2] - before
    image = window._replace(padding=(*window.padding[:-1], (before, after))).pad(image)
    unchanged = [(0, 0)] * (weight.ndim - 1)
    shifted = [jnp.pad(weight, [*unchanged, (i, cells * run - width - i)]) for i in range(run)]
    weights = jnp.concatenate(shifted).reshape(run * filters, channels, *kernel, cells, run)
    out = convolve(
        image.reshape(*image.shape[:-2], runs + cells - 1, run * channels),
        jax.lax.collapse(jnp.moveaxis(weights, -1, 1), 1, 3),
        window.unpadded._replace(kernel=(*kernel, cells)),
        1,
    )
    return out.reshape(image.shape[0], *counts, runs * run, filters)[..., :count, :]


def _with_cells_as_channels(image: Array, weight: Array, window: Window) -> tuple[Array, Array, Window]:
    """The same convolution, with a kernel of 1 along each long axis on which no two windows overlap.

    Such are a text's embeddings under a kernel as wide as they are, and an image cut into patches.
    """
    counts = window.positions(image.shape[1:-1])
    for axis, (cells, stride, gap, padding) in enumerate(zip(*window)):
        if cells < _LONG_KERNEL or gap > 1 or any(padding) or (stride != cells and counts[axis] != 1):
            continue
        used = jax.lax.slice_in_dim(image, 0, counts[axis] * cells, axis=axis + 1)
        split = used.reshape(*image.shape[: axis + 1], counts[axis], cells, *image.shape[axis + 2 :])
        image = jax.lax.collapse(jnp.moveaxis(split, axis + 2, -2), -2)
        weight = jnp.expand_dims(jax.lax.collapse(jnp.moveaxis(weight, axis + 2, 1), 1, 3), axis + 2)
        kernel, strides = ((*each[:axis], 1, *each[axis + 1 :]) for each in (window.kernel, window.stride))
        window = window._replace(kernel=kernel, stride=strides)
    return image, weight, window


def deconvolve(image: Array, weight: Array, window: Window, groups: int, sizes: Shape) -> Array:
    """The transpose of `convolve` for images of `sizes`."""
    shape = (image.shape[0], *sizes, weight.shape[1] * groups)
    if groups > 1 or not worth_tuning(image, weight.size // image.shape[-1] // 32):
        source = jnp.zeros(shape, image.dtype)
        return jax.vjp(lambda source: convolve(source, weight, window, groups), source)[1](image)[0]

    def spread(image: Array, weight: Array) -> Array:
        # Fused with a transpose of its result, the loop that adds up the windows takes three times as long.
        return stored(gradients(image, (True, False), jnp.zeros(shape, image.dtype), weight, window, 1)[0])

    def backward(head: Array, wanted: tuple[bool, bool], image: Array, weight: Array) -> list[Array]:
        counts, (filters, channels, *_) = image.shape[1:-1], weight.shape
        fit = _patch_count(image, counts, channels, window) <= _MOST_PATCHES
        if all(wanted) and fit and channels >= _FEW_CHANNELS and not _has_few_windows(image, counts, filters):
            # The weight's gradient needs the windows gathered, and the image's is then one more product.
            patches = window.patches(head).reshape(-1, window.cells * channels)
            of_image = patches @ _cells_first(weight).reshape(-1, filters)
            return [of_image.reshape(image.shape), _summed_windows(image, patches, weight.shape)]
        head = stored(head)
        of_weight = gradients(image, (False, True), head, weight, window, 1)[1]
        return [forward(head, weight, window, 1, training=True), of_weight]

    return narrow(with_pullback(spread, backward, widen(image), widen(weight)), image.dtype)


def direct(image: Array, weight: Array, window: Window, groups: int) -> Array:
    """XLA's own convolution."""
    return _xla(image, _cells_first(weight), window, groups)


def _xla(image: Array, cells: Array, window: Window, groups: int = 1, gaps: Shape | None = None) -> Array:
    """With `_cells_first` of the weight: inside a loop, XLA's CPU code is 30 times slower for any other order."""
    rank = len(window.kernel)
    order = (0, rank + 1, *range(1, rank + 1))
    numbers = jax.lax.ConvDimensionNumbers(order, (rank + 1, rank, *range(rank)), order)
    padding = window.padding
    if max(gaps or [1]) == 1:
        # JAX 0.10 reads stray memory if padding is negative, as it is in the gradient of any wider than this.
        padding = tuple(
            (min(max(p, 0), n - 1), min(max(q, 0), n - 1)) for (p, q), n in zip(padding, window.reach)
        )
        rest = tuple((p - a, q - b) for (p, q), (a, b) in zip(window.padding, padding))
        image = window._replace(padding=rest).pad(image)
    return jax.lax.conv_general_dilated(
        image, cells, window.stride, padding, gaps, window.dilate, numbers, groups
    )


def by_groups(image: Array, weight: Array, window: Window, groups: int) -> Array:
    """Separate ungrouped convolutions. Narrow groups are joined, with zeros between them, to 32 channels."""
    width = weight.shape[1]
    joined = max(n for n in range(1, groups + 1) if groups % n == 0 and (n == 1 or n * width <= 32))
    steps = groups // joined
    own = np.eye(joined, dtype=bool)[:, None, :, None]
    weights = jnp.where(own, weight.reshape(steps, joined, -1, 1, width * window.cells), 0)
    weights = weights.reshape(steps, len(weight) // steps, joined * width, *window.kernel)
    each = _traced_once()(convolve)
    pairs = zip(jnp.split(image, steps, -1), jnp.unstack(weights))
    return jnp.concatenate([each(*pair, window, 1) for pair in pairs], -1)


@_traced_once("training")
def forward(image: Array, weight: Array, window: Window, groups: int, training: bool) -> Array:
    """An ungrouped or depthwise convolution. Out of `training`, rearranging the weight counts as free."""
    sizes, filters = image.shape[1:-1], len(weight)
    counts = window.positions(sizes)

    def arranged(function: Callable[..., Array], *settings: Any) -> Array:
        return function(weight, *settings) if training else prepared(function, weight, *settings)

    if groups > 1:
        return depthwise.convolve(image, arranged(depthwise.by_cell), window)
    if tile := _tile(image, counts, filters, window, _TRANSFORMED if training else _READ):
        return winograd.convolve(image, arranged(_winograd_values, tile), window, tile)
    if window.cells == 1 or (training and _has_few_windows(image, counts, filters)):
        out = _in_weight_order(window.patches(image)) @ weight.reshape(filters, -1).T
    elif _suits_xla(sizes, counts, window) and not _patches_pay(image, counts, filters, window):
        return _xla(image, arranged(_cells_first), window)
    elif _patch_count(image, counts, image.shape[-1], window) > _MOST_PATCHES:
        return _xla(stored(window.pad(image)), arranged(_cells_first), window.unpadded)  # No longer cramped.
    else:
        matrix = arranged(_cells_first).reshape(-1, filters)
        out = window.patches(image).reshape(-1, len(matrix)) @ matrix
    return out.reshape(image.shape[0], *counts, filters)


@_traced_once("wanted")
def gradients(
    head: Array, wanted: tuple[bool, bool], image: Array, weight: Array, window: Window, groups: int
) -> list[Array]:
    """The gradients of the image and the weight. One that is not `wanted` may be None."""
    if groups > 1:
        return depthwise.gradients(head, image, weight, window)
    # Tied to `head`, nothing here is shared with forward, which would hold it in memory all the while.
    (head, image, weight), sizes = stored((head, image, weight)), image.shape[1:-1]
    if tile := _tile(image, head.shape[1:-1], len(weight), window, _TRANSFORMED):
        return winograd.gradients(head, wanted, image, weight, window, tile)
    return [
        _image_gradient(head, weight, window, sizes) if wanted[0] else None,
        _weight_gradient(head, image, window) if wanted[1] else None,
    ]


def _image_gradient(head: Array, weight: Array, window: Window, sizes: Shape) -> Array:
    """The transpose of `forward` in an image of `sizes`."""
    (batch, *counts, filters), channels = head.shape, weight.shape[1]
    rows, fit = head.reshape(-1, filters), _patch_count(head, counts, channels, window) <= _MOST_PATCHES
    folds = (
        math.prod(-(-reach // stride) for reach, stride in zip(window.reach, window.stride)) <= _MOST_SLICES
    )
    if window.cells == 1 or _has_few_windows(head, counts, filters):
        patches = transposed((rows @ weight.reshape(filters, -1)).reshape(-1, channels, window.cells))
    elif (max(window.stride) == 1 or not fit) if channels >= _FEW_CHANNELS else not (folds or fit):
        flipped = jnp.flip(weight, range(2, weight.ndim)).swapaxes(0, 1)
        if max(window.stride) == 1:
            return forward(head, flipped, window.reversed(sizes), 1, training=True)
        return _xla(head, _cells_first(flipped), window.reversed(sizes), gaps=window.stride)
    else:
        patches = rows @ transposed(weight.reshape(filters, channels, -1)).reshape(filters, -1)
    if not folds:
        blank = jnp.zeros((batch, *sizes, channels), head.dtype)
        return jax.vjp(window.patches, blank)[1](patches.reshape(-1, window.cells, channels))[0]
    patches = patches.reshape(batch, *counts, *window.kernel, channels)
    return window.fold(lambda chosen: patches[..., *chosen, :], sizes)


def _weight_gradient(head: Array, image: Array, window: Window) -> Array:
    """The transpose of `forward` in the weight."""
    (_, *counts, filters), channels = head.shape, image.shape[-1]
    shape, rows = (filters, channels, *window.kernel), head.reshape(-1, filters)
    if window.cells == 1 or _has_few_windows(head, counts, filters):
        return (_by_filter(rows) @ _in_weight_order(window.patches(image))).reshape(shape)
    if channels < _FEW_CHANNELS and sum(window.kernel) <= _MOST_SLICES:
        planes = jnp.moveaxis(image, -1, 0).reshape(-1, *image.shape[1:-1], 1)
        sums = window.unfold(planes).reshape(window.cells * channels, -1) @ rows
        return _filters_first(sums.reshape(*window.kernel, channels, filters))
    if 2 * filters <= channels and window.stride[0] == 1 < window.kernel[0] < _LONG_KERNEL:
        # Fewer values are copied if the gradient is shifted down the first axis, in place of the image.
        column, others = window.split(0)
        heads = column.reversed((image.shape[1], *counts[1:])).patches(head)
        sums = _weight_gradient(heads.reshape(*image.shape[:2], *counts[1:], -1), image, others)
        return jnp.moveaxis(sums.reshape(-1, *shape[:2], *shape[3:])[::-1], 0, 2)
    if _patch_count(head, counts, channels, window) > _MOST_PATCHES:
        # The samples are the channels of this convolution, and the gradient is its kernel.
        last, inner = image.ndim - 1, range(1, image.ndim - 1)
        sums = _xla(
            stored(window.trimmed(image.shape[1:-1]).pad(image).transpose(last, *inner, 0)),
            head.transpose(*inner, 0, last),
            Window(tuple(counts), window.dilate, window.stride, window.unpadded.padding),
        )
        return sums.transpose(last, 0, *inner)
    return _summed_windows(head, window.patches(image).reshape(-1, window.cells * channels), shape)


def _summed_windows(head: Array, patches: Array, shape: Shape) -> Array:
    """The gradient of a weight of `shape`, from a row for each window."""
    sums = _by_filter(head.reshape(-1, shape[0])) @ patches
    return transposed(sums.reshape(shape[0], -1, shape[1])).reshape(shape)


def _batch(image: Array) -> int:
    return image.shape[0] if isinstance(image.shape[0], int) else 8  # An export leaves it open.


def _tile(image: Array, counts: Shape, filters: int, window: Window, weight_cost: int) -> int | None:
    if image.dtype != float32:
        return None
    return winograd.best_tile(_batch(image), counts, image.shape[-1], filters, window, weight_cost)


def _has_few_windows(image: Array, counts: Any, filters: int) -> bool:
    """Whether reordering the windows costs less than reordering the weight."""
    return _batch(image) * math.prod(counts) <= filters


def _patch_count(image: Array, counts: Any, channels: int, window: Window) -> int:
    return _batch(image) * math.prod(counts) * window.cells * channels


def _patches_pay(image: Array, counts: Any, filters: int, window: Window) -> bool:
    """Whether a matrix product gains more over XLA's convolution than it costs to gather the windows."""
    channels = image.shape[-1]
    fit = _patch_count(image, counts, channels, window) <= _MOST_PATCHES
    return fit and channels >= _FEW_CHANNELS and filters >= _MANY_FILTERS


def _suits_xla(sizes: Any, counts: Any, window: Window) -> bool:
    """XLA's product is as tall as a row of the output, and falls to a far slower loop on a cramped image."""
    return counts[-1] >= 8 and all(k <= n <= size for k, n, size in zip(window.kernel, counts, sizes))


def _by_filter(rows: Array) -> Array:
    """`rows.T`. JAX 0.10 leaves a product with a transposed left side to a slower library."""
    is_short = isinstance(rows.size, int) and len(rows) <= 2048
    return transposed(rows) if RUNS_STACKS_ON_ONE_CORE and is_short else rows.T


def _in_weight_order(patches: Array) -> Array:
    """A row for each window, with the cells of one channel together, as a weight has them."""
    return transposed(patches).reshape(patches.shape[0], -1)


def _cells_first(weight: Array) -> Array:
    """The weight as `(*kernel, channels, filters)`."""
    return weight.transpose(*range(2, weight.ndim), 1, 0)


def _filters_first(weight: Array) -> Array:
    """Undo `_cells_first`."""
    return weight.transpose(weight.ndim - 1, weight.ndim - 2, *range(weight.ndim - 2))


def _winograd_values(weight: Array, tile: int) -> Array:
    return winograd.weight_values(weight.swapaxes(0, 1), tile)
