"""Bounding boxes: their overlap, coding against anchors, suppression and matching."""

from __future__ import annotations

import math
from typing import Literal

import jax
import jax.numpy as jnp
import numpy as np
from jax.lax import stop_gradient

from jmx.ops.attributes import Array
from jmx.ops.layers import check_shapes
from jmx.ops.precision import floats_only, narrow, widen
from jmx.ops.registry import operator

#: `corner` is (left, top, right, bottom), and `center` is (x, y, width, height).
BoxFormat = Literal["corner", "center"]


def convert(boxes: Array, source: str, target: str) -> Array:
    """`boxes`, from one `BoxFormat` to another."""
    if boxes.shape[-1:] != (4,):
        raise ValueError(f"boxes must have 4 numbers on their last axis, not shape {boxes.shape}")
    if source == target:
        return boxes
    a, b = boxes[..., :2], boxes[..., 2:]
    return jnp.concatenate([a - b / 2, a + b / 2] if target == "corner" else [(a + b) / 2, b - a], -1)


def overlap(first: Array, second: Array) -> Array:
    """The intersection over the union of corner boxes, whose four numbers lie on the *first* axis."""

    def area(left: Array, top: Array, right: Array, bottom: Array) -> Array:
        return jnp.maximum(right - left, 0) * jnp.maximum(bottom - top, 0)

    shared = area(*jnp.maximum(first[:2], second[:2]), *jnp.minimum(first[2:], second[2:]))
    return shared / jnp.where(shared > 0, area(*first) + area(*second) - shared, 1)


def encode(boxes: Array, anchors: Array) -> Array:
    """Centre boxes as the shift, in anchor sizes, and the logarithm of the scale from centre `anchors`."""
    sizes = anchors[..., 2:]
    return jnp.concatenate([(boxes[..., :2] - anchors[..., :2]) / sizes, jnp.log(boxes[..., 2:] / sizes)], -1)


def decode(codes: Array, anchors: Array) -> Array:
    """Undo `encode`, and give corner boxes."""
    sizes = anchors[..., 2:]
    centred = [anchors[..., :2] + codes[..., :2] * sizes, jnp.exp(codes[..., 2:]) * sizes]
    return convert(jnp.concatenate(centred, -1), "center", "corner")


def ranking(scores: Array, valid: Array) -> Array:
    """The positions along the last axis by falling score, with the ones that are not `valid` last."""
    positions = jax.lax.broadcasted_iota("int32", scores.shape, scores.ndim - 1)
    return jax.lax.sort((jnp.where(valid, -scores, math.inf), positions), num_keys=2)[1]


def survivors(
    boxes: Array, valid: Array, classes: Array, threshold: float, limit: int | None = None
) -> Array:
    """Which of `boxes`, best first, overlap no earlier survivor of their class by more than `threshold`.

    It stops after `limit` survivors. Each costs one pass over the boxes, so memory stays linear.
    """
    count, sides = len(boxes), boxes.T
    positions = jnp.arange(count, dtype="int32")

    def first_after(position: Array, alive: Array) -> Array:
        return jnp.where(alive & (positions > position), positions, count).min(initial=count)

    def keep(state: tuple[Array, ...]) -> tuple[Array, ...]:
        best, kept, alive = state
        rivals = (positions > best) & (classes == classes[best])
        alive &= ~(rivals & (overlap(sides, boxes[best][:, None]) > threshold))
        return first_after(best, alive), kept + 1, alive

    def unfinished(state: tuple[Array, ...]) -> Array:
        return (state[0] < count) & (state[1] < (limit or count))

    end, _, alive = jax.lax.while_loop(unfinished, keep, (first_after(-1, valid), np.int32(0), valid))
    return alive & (positions < end)


def greedy_matches(scores: Array, allowed: Array) -> Array:
    """Each row's column, or -1, when `allowed` pairs are taken by falling score and share no row or column."""
    rows, columns = (jnp.arange(size, dtype="int32") for size in scores.shape)

    def take_mutual_favourites(state: tuple[Array, Array]) -> tuple[Array, Array]:
        matches, free = state
        offers = jnp.where(free, jnp.nan_to_num(scores), -math.inf)
        wanted, suitor = (jax.lax.argmax(offers, axis, np.int32) for axis in (1, 0))
        paired = free.any(1) & (suitor[wanted] == rows)
        taken = free.any(0) & (wanted[suitor] == columns)
        return jnp.where(paired, wanted, matches), free & ~paired[:, None] & ~taken

    start = jnp.full(len(rows), -1, "int32"), allowed
    return jax.lax.while_loop(lambda state: state[1].any(), take_mutual_favourites, start)[0]


@operator("_contrib_box_iou")
def box_iou(lhs: Array, rhs: Array, *, format: BoxFormat = "corner") -> Array:
    """The intersection over the union of each box in `lhs` with each in `rhs`. It has no gradient."""
    floats_only(lhs, rhs)
    first, second = (convert(widen(stop_gradient(x)), format, "corner").reshape(-1, 4).T for x in (lhs, rhs))
    table = overlap(first[:, :, None], second[:, None])
    return narrow(table.reshape(lhs.shape[:-1] + rhs.shape[:-1] or (1,)), lhs.dtype)


@operator("_contrib_box_encode", outputs=2)
def box_encode(
    samples: Array, matches: Array, anchors: Array, refs: Array, means: Array, stds: Array
) -> tuple[Array, Array]:
    """Training targets that move each corner anchor to `refs[matches]`, and a mask of those that count.

    An anchor counts where `samples` is above 0.5. Targets are standardised by `means` and `stds`.
    """
    floats_only(anchors, refs, means, stds)
    if anchors.ndim != 3 or refs.ndim != 3 or len(refs) != len(anchors):
        raise ValueError("anchors and refs must have shapes (batch, anchors, 4) and (batch, boxes, 4)")
    shapes = {"samples": anchors.shape[:2], "matches": anchors.shape[:2], "means": (4,), "stds": (4,)}
    check_shapes(shapes, samples=samples, matches=matches, means=means, stds=stds)
    matched = jnp.take_along_axis(refs, matches.astype("int32")[..., None], 1, mode="clip")
    codes = encode(convert(matched, "corner", "center"), convert(anchors, "corner", "center"))
    mask = jnp.broadcast_to(samples[..., None] > 0.5, anchors.shape)
    return stop_gradient(jnp.where(mask, (codes - means) / stds, 0)), mask.astype(anchors.dtype)


@operator("_contrib_box_decode")
def box_decode(
    data: Array,
    anchors: Array,
    *,
    std0: float = 1.0,
    std1: float = 1.0,
    std2: float = 1.0,
    std3: float = 1.0,
    clip: float = -1.0,
    format: BoxFormat = "center",
) -> Array:
    """The corner boxes that the codes in `data` make of `anchors`. A positive `clip` caps the log-scales."""
    floats_only(data, anchors)
    if data.ndim != 3 or data.shape[2] != 4 or anchors.shape not in (data.shape, (1, *data.shape[1:])):
        raise ValueError("data and anchors must have shapes (batch, anchors, 4) and (1, anchors, 4)")
    codes = data * np.array([std0, std1, std2, std3], data.dtype)
    if clip > 0:
        codes = jnp.minimum(codes, np.array([math.inf, math.inf, clip, clip], data.dtype))
    return stop_gradient(decode(codes, convert(anchors, format, "center")))


@operator("_contrib_box_nms", aliases=["_contrib_box_non_maximum_suppression"])
def box_nms(
    data: Array,
    *,
    overlap_thresh: float = 0.5,
    valid_thresh: float = 0.0,
    topk: int = -1,
    coord_start: int = 2,
    score_index: int = 1,
    id_index: int = -1,
    background_id: int = -1,
    force_suppress: bool = False,
    in_format: BoxFormat = "corner",
    out_format: BoxFormat = "corner",
) -> Array:
    """Sort each list of detections by score, and drop those that overlap a better one. Rows of -1 fill up.

    A row holds a score, four coordinates and, if `id_index` says where, a class. Only the `topk` best above
    `valid_thresh` that are not background take part. Classes suppress each other only with `force_suppress`.
    """
    floats_only(data)
    width, box = data.shape[-1], slice(coord_start, coord_start + 4)
    if data.ndim < 2 or not (0 <= coord_start <= width - 4 and 0 <= score_index < width and id_index < width):
        raise ValueError("coord_start, score_index and id_index must lie within the rows of the data")
    if data.size == 0:
        return data

    def suppress(rows: Array) -> Array:
        fixed = widen(stop_gradient(rows))
        classes, valid = fixed[:, id_index].astype("int32"), fixed[:, score_index] > valid_thresh
        if id_index >= 0:
            valid &= classes != background_id
        if id_index < 0 or force_suppress:
            classes = jnp.zeros_like(classes)
        order = ranking(fixed[:, score_index], valid)[: topk if topk > 0 else None]
        corners = convert(fixed[order, box], in_format, "corner")
        kept = survivors(corners, valid[order], classes[order], overlap_thresh)
        front = ranking(jnp.zeros(len(kept), "float32"), kept)
        chosen = rows[order[front]]
        chosen = chosen.at[:, box].set(convert(chosen[:, box], in_format, out_format))
        return jnp.full_like(rows, -1).at[: len(kept)].set(jnp.where(kept[front, None], chosen, -1))

    return jax.vmap(suppress)(data.reshape(-1, *data.shape[-2:])).reshape(data.shape)


@operator("_contrib_bipartite_matching", outputs=2)
def bipartite_matching(
    data: Array, *, is_ascend: bool = False, threshold: float, topk: int = -1
) -> tuple[Array, Array]:
    """Pair rows with columns, best score first. Gives each row's column and each column's row, or -1.

    Only scores above `threshold` pair, or with `is_ascend` those below it, and at most `topk` of them.
    """
    floats_only(data)
    if data.ndim < 2:
        raise ValueError("the data needs rows and columns")
    sign = -1 if is_ascend else 1

    def match(scores: Array) -> tuple[Array, Array]:
        rows = jnp.arange(len(scores), dtype="int32")
        columns = greedy_matches(scores, scores > sign * threshold)
        if topk > 0:
            columns = columns.at[ranking(scores[rows, columns], columns >= 0)[topk:]].set(-1)
        return columns, jnp.full(scores.shape[1], -1, "int32").at[columns].max(
            jnp.where(columns < 0, -1, rows)
        )

    found = jnp.vectorize(match, signature="(n,m)->(n),(m)")(sign * widen(stop_gradient(data)))
    return found[0].astype(data.dtype), found[1].astype(data.dtype)
