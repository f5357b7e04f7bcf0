"""The arguments of the iterators over `.rec` files. MXNet takes them all as keywords."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import Any, Literal, Self

from jmx.base import MXNetValueError
from jmx.ops import Operator
from jmx.ops.attributes import DType, Shape

_HINTS = ("ctx", "device_id", "verbose", "shuffle_chunk_size")
Floats = tuple[float, ...]


@dataclasses.dataclass(frozen=True, kw_only=True)
class RecordOptions:
    """What both kinds of iterator take. docs/data.md explains each."""

    path_imgrec: str
    data_shape: Shape
    batch_size: int
    path_imgidx: str = ""
    path_imglist: str = ""
    data_name: str = "data"
    label_name: str = "softmax_label"
    dtype: DType | None = None
    num_parts: int = 1
    part_index: int = 0
    round_batch: bool = True
    shuffle: bool = False
    seed: int = 0
    shuffle_chunk_seed: int = 0
    seed_aug: int | None = None
    preprocess_threads: int = 4
    prefetch_buffer: int = 4
    resize: int = -1
    inter_method: Literal[0, 1, 2, 3, 4, 9, 10] = 1
    mean_img: str = ""
    mean_r: float = 0
    mean_g: float = 0
    mean_b: float = 0
    mean_a: float = 0
    std_r: float = 1
    std_g: float = 1
    std_b: float = 1
    std_a: float = 1
    scale: float = 1
    max_random_contrast: float = 0
    max_random_illumination: float = 0

    @classmethod
    def parse(cls, name: str, given: Mapping[str, Any]) -> Self:
        """Checked and converted as an operator's attributes are. `name` is the iterator's."""
        options = cls(**Operator(cls, name, hints=_HINTS).parse(given))
        shape = options.data_shape
        if len(shape) != 3 or shape[0] not in (1, 3, 4) or min(shape) < 1:
            raise MXNetValueError(f"{name}: data_shape is (1, 3 or 4 channels, height, width), not {shape}")
        return options

    @property
    def size(self) -> tuple[int, int]:
        return self.data_shape[2], self.data_shape[1]


@dataclasses.dataclass(frozen=True, kw_only=True)
class ClassificationOptions(RecordOptions):
    label_width: int = 1
    aug_seq: Literal["aug_default"] = "aug_default"
    rotate: int = -1
    max_rotate_angle: float = 0
    max_shear_ratio: float = 0
    min_aspect_ratio: float | None = None
    max_aspect_ratio: float = 0
    min_random_scale: float = 1
    max_random_scale: float = 1
    min_img_size: float = 0
    max_img_size: float = 1e10
    fill_value: int = 255
    pad: int = 0
    rand_crop: bool = False
    random_resized_crop: bool = False
    min_random_area: float = 1
    max_random_area: float = 1
    min_crop_size: int = -1
    max_crop_size: int = -1
    brightness: float = 0
    contrast: float = 0
    saturation: float = 0
    random_h: int = 0
    random_s: int = 0
    random_l: int = 0
    pca_noise: float = 0
    mirror: bool = False
    rand_mirror: bool = False

    @property
    def aspect_ratios(self) -> tuple[float, float]:
        if self.min_aspect_ratio is None:
            return 1 - self.max_aspect_ratio, 1 + self.max_aspect_ratio
        return self.min_aspect_ratio, self.max_aspect_ratio


@dataclasses.dataclass(frozen=True, kw_only=True)
class DetectionOptions(RecordOptions):
    label_width: int = -1
    label_pad_width: int = 0
    label_pad_value: float = -1
    aug_seq: Literal["det_aug_default"] = "det_aug_default"
    max_random_hue: int = 0
    random_hue_prob: float = 0
    max_random_saturation: int = 0
    random_saturation_prob: float = 0
    random_illumination_prob: float = 0
    random_contrast_prob: float = 0
    rand_mirror_prob: float = 0
    rand_pad_prob: float = 0
    max_pad_scale: float = 1
    fill_value: int = 127
    rand_crop_prob: float = 0
    num_crop_sampler: int = 1
    max_crop_trials: Shape = (25,)
    min_crop_scales: Floats = (0,)
    max_crop_scales: Floats = (1,)
    min_crop_aspect_ratios: Floats = (1,)
    max_crop_aspect_ratios: Floats = (1,)
    min_crop_overlaps: Floats = (0,)
    max_crop_overlaps: Floats = (1,)
    min_crop_sample_coverages: Floats = (0,)
    max_crop_sample_coverages: Floats = (1,)
    min_crop_object_coverages: Floats = (0,)
    max_crop_object_coverages: Floats = (1,)
    crop_emit_mode: Literal["center", "overlap"] = "center"
    emit_overlap_thresh: float = 0.3
    resize_mode: Literal["force", "shrink", "fit"] = "force"
