"""What this installation can do, under the names of MXNet's build flags."""

from __future__ import annotations

from typing import NamedTuple

import jax

from jmx import extras
from jmx.base import MXNetError

_ALWAYS = ("LAPACK", "PROFILER", "DIST_KVSTORE", "INT64_TENSOR_SIZE", "XLA")
#: Choices made when MXNet's C++ was built, of which jmx has none.
_NEVER = """
    CUDA_RTC TENSORRT CPU_SSE CPU_SSE2 CPU_SSE3 CPU_SSE4_1 CPU_SSE4_2 CPU_SSE4A CPU_AVX CPU_AVX2 OPENMP SSE
    F16C JEMALLOC BLAS_OPEN BLAS_ATLAS BLAS_MKL BLAS_APPLE MKLDNN CAFFE CXX14 SIGNAL_HANDLER DEBUG TVM_OP
"""


class Feature(NamedTuple):
    name: str
    enabled: bool

    def __repr__(self) -> str:
        return f"{'✔' if self.enabled else '✖'} {self.name}"


def feature_list() -> list[Feature]:
    """Every feature, and whether it is there."""
    device = jax.local_devices()[0]
    found = dict.fromkeys(("CUDA", "CUDNN", "NCCL"), "cuda" in device.client.platform_version.lower())
    found |= {"TPU": device.platform == "tpu", "OPENCV": extras.installed("cv2")}
    found |= dict.fromkeys(_ALWAYS, True) | dict.fromkeys(_NEVER.split(), False)
    return [Feature(*item) for item in found.items()]


class Features(dict[str, Feature]):
    """`feature_list`, by name."""

    def __init__(self) -> None:
        super().__init__((feature.name, feature) for feature in feature_list())

    def __repr__(self) -> str:
        return repr(list(self.values()))

    def is_enabled(self, feature_name: str) -> bool:
        if feature_name.upper() not in self:
            raise MXNetError(f"unknown feature {feature_name!r}; the features are {', '.join(self)}")
        return self[feature_name.upper()].enabled
