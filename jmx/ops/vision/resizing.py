"""Changing the height and width of a batch of images."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Literal

import jax.numpy as jnp
import numpy as np

from jmx.base import FLOAT_DTYPES
from jmx.ops.attributes import Array, Namespace, Shape
from jmx.ops.cpu import looks_convolved
from jmx.ops.neural.convolution import deconvolution
from jmx.ops.neural.layers import check_rank
from jmx.ops.neural.pooling import window_sums
from jmx.ops.neural.windows import Window, from_channels_last, per_axis, to_channels_last
from jmx.ops.precision import floats_only, narrow, widen
from jmx.ops.pullbacks import with_pullback
from jmx.ops.registry import Attrs, operator

#: For each output cell of one axis (columns), the input cells that it mixes and their weights (rows).
Blend = tuple[np.ndarray, np.ndarray]


def _resample(data: Array, sizes: Shape, blend: Callable[[int, int], Blend]) -> Array:
    """Give NCHW `data` new `sizes`, one axis at a time, mixing cells as `blend(old, new)` says."""
    floats_only(data)
    if min(sizes) < 1:
        raise ValueError(f"the output's height and width must be positive, not {sizes}")
    x = widen(data)
    # The width goes first or last, wherever the image is lower, as reading across rows costs the most.
    for axis in (3, 2) if sizes[0] > data.shape[2] else (2, 3):
        if x.shape[axis] != sizes[axis - 2]:
            cells, weights = blend(x.shape[axis], sizes[axis - 2])
            rows = jnp.moveaxis(x, axis, 0).at[cells.astype("int32")].get(mode="promise_in_bounds")
            terms = (row * weight[:, None, None, None] for row, weight in zip(rows, weights.astype(x.dtype)))
            x = jnp.moveaxis(functools.reduce(jnp.add, terms), 0, axis)
    return narrow(x, data.dtype)


def _linear(old: int, new: int, align_corners: bool) -> Blend:
    if align_corners:
        place = np.linspace(0, old - 1, new)
    else:
        place = np.clip((np.arange(new) + 0.5) * old / new - 0.5, 0, old - 1)
    fraction = place - np.floor(place)
    return np.stack([np.floor(place), np.ceil(place)]), np.stack([1 - fraction, fraction])


def _scaled(size: int, scale: float) -> int:
    return int(np.float32(size) * np.float32(scale))  # In float32, where 10 * 0.7 does not fall short of 7.


@operator(
    "_contrib_BilinearResize2D",
    inputs=lambda attrs: ("data", "like") if attrs["mode"] == "like" else ("data",),
)
def bilinear_resize(
    data: Array,
    like: Array = None,
    *,
    height: int = 1,
    width: int = 1,
    scale_height: float | None = None,
    scale_width: float | None = None,
    mode: Literal[
        "size", "like", "odd_scale", "to_even_down", "to_even_up", "to_odd_down", "to_odd_up"
    ] = "size",
    align_corners: bool = True,
) -> Array:
    """Resize NCHW images by linear interpolation.

    The new size is `height` and `width` or the old one times the scales (`size`), that of the second input
    (`like`), or the nearest even or odd one (`to_*`). With `odd_scale` an odd size `n` becomes
    `(n - 1) * scale + 1`. `align_corners` lines up the corner cells' centres, and otherwise their edges.
    """
    check_rank(data, "NCHW")
    old, scales = data.shape[2:], (scale_height, scale_width)
    if mode == "like":
        check_rank(like, "NCHW", "like")
        sizes = like.shape[2:]
    elif mode.startswith("to_"):
        step = 1 if mode.endswith("up") else -1
        sizes = tuple(n if n % 2 == ("odd" in mode) else n + step for n in old)
    elif mode == "size":
        sizes = tuple(new if s is None else _scaled(n, s) for n, new, s in zip(old, (height, width), scales))
    elif scale_height is None or scale_width is None:
        raise ValueError("mode='odd_scale' needs scale_height and scale_width")
    else:
        sizes = tuple(_scaled(n - n % 2, s) + n % 2 for n, s in zip(old, (scale_height, scale_width)))
    return _resample(data, sizes, functools.partial(_linear, align_corners=align_corners))


def _bins(old: int, new: int) -> Blend:
    start, stop = np.arange(new) * old // new, -(np.arange(1, new + 1) * -old // new)
    cells = start + np.arange((stop - start).max())[:, None]
    return np.minimum(cells, stop - 1), (cells < stop) / (stop - start)


@operator("_contrib_AdaptiveAvgPooling2D")
def adaptive_average_pooling(data: Array, *, output_size: Shape = ()) -> Array:
    """Average NCHW images over a grid of `output_size` bins, which overlap if the sizes do not divide."""
    check_rank(data, "NCHW")
    floats_only(data)
    rows, columns = per_axis("output_size", output_size * 2 if len(output_size) == 1 else output_size, 2, 1)
    batch, channels, height, width = data.shape
    if height % rows or width % columns:
        return _resample(data, (rows, columns), _bins)
    return data.reshape(batch, channels, rows, height // rows, columns, width // columns).mean((3, 5))


def _upsampling_kernel(shape: Shape, attrs: Attrs) -> dict[str, Shape]:
    size = 2 * attrs["scale"] - attrs["scale"] % 2
    return {"weight": (shape[1], 1, size, size)}


def _repeated(data: Array, times: Shape) -> Array:
    """NCHW `data` with each cell repeated. Its gradient is a pooling, where XLA's own sum is slow on a CPU."""
    if not looks_convolved(jnp, data) or data.dtype not in FLOAT_DTYPES:
        return data.repeat(times[0], 2).repeat(times[1], 3)
    image = with_pullback(
        lambda image: image.repeat(times[0], 1).repeat(times[1], 2),
        lambda head, *_: [narrow(window_sums(widen(head), Window.of(times, times)), head.dtype)],
        to_channels_last(data, None, 2),
    )
    return from_channels_last(image, None)


@operator(
    "UpSampling",
    inputs=lambda attrs: ("data", "weight") if attrs["sample_type"] == "bilinear" else ("arg0",),
    weights=_upsampling_kernel,
    hints=["workspace"],
    count_attr="num_args",
)
def upsampling(
    *data: Array,
    scale: int,
    num_filter: int = 0,
    sample_type: Literal["nearest", "bilinear"],
    multi_input_mode: Literal["concat", "sum"] = "concat",
) -> Array:
    """Enlarge NCHW images `scale` times.

    `nearest` repeats cells. Further inputs are enlarged to the same size, and joined along the channels or
    added. `bilinear` is a depthwise `Deconvolution` whose weight, the second input, can be learned.
    """
    if scale < 1:
        raise ValueError(f"scale must be positive, not {scale}")
    for image in data:
        check_rank(image, "NCHW", "each input")
    if sample_type == "bilinear":
        if len(data) != 2:
            raise ValueError("sample_type='bilinear' takes two inputs: data and weight")
        kernel = _upsampling_kernel(data[0].shape, {"scale": scale})["weight"][2:]
        channels = num_filter or data[0].shape[1]
        geometry: Attrs = {"kernel": kernel, "stride": (scale,) * 2, "pad": (scale // 2,) * 2}
        return deconvolution(*data, num_filter=channels, num_group=channels, **geometry)
    height, width = (size * scale for size in data[0].shape[2:])
    if any(height % image.shape[2] or width % image.shape[3] for image in data):
        raise ValueError(f"each input's height and width must divide the output's {(height, width)}")
    images = [_repeated(x, (height // x.shape[2], width // x.shape[3])) for x in data]
    if multi_input_mode == "sum" and len({image.shape for image in images}) > 1:
        raise ValueError("inputs that are added must have the same batch size and channels")
    return functools.reduce(jnp.add, images) if multi_input_mode == "sum" else jnp.concatenate(images, 1)


@operator("Crop", count_attr="num_args")
def crop(
    *data: Array, offset: Shape = (0, 0), h_w: Shape = (0, 0), center_crop: bool = False, xp: Namespace
) -> Array:
    """Cut NCHW images to the size `h_w`, or to that of a second input, from `offset` or about the centre."""
    if len(data) not in (1, 2):
        raise ValueError("expected the images and, at most, a second input that gives the size")
    for image in data:
        check_rank(image, "NCHW", "each input")
    sizes = data[1].shape[2:] if len(data) == 2 else per_axis("h_w", h_w, 2, 1)
    spare = [old - new for old, new in zip(data[0].shape[2:], sizes)]
    top, left = [cells // 2 for cells in spare] if center_crop else per_axis("offset", offset, 2, 0)
    if not (0 <= top <= spare[0] and 0 <= left <= spare[1]):
        raise ValueError(f"a crop of {sizes} from {(top, left)} does not fit in the images")
    return data[0][:, :, top : top + sizes[0], left : left + sizes[1]]
