# Written by tools/stubs.py; do not edit.
# fmt: off
# ruff: noqa
# mypy: allow-untyped-defs, allow-incomplete-defs
from typing import Any

from jmx.ndarray.ndarray import NDArray
from jmx.ndarray.control_flow import (
    cond as cond, foreach as foreach, while_loop as while_loop,
)
from jmx.ndarray.op import (
    CTCLoss as CTCLoss, ctc_loss as ctc_loss,
)
from jmx.ndarray.updates import (
    adamw_update as adamw_update, mp_adamw_update as mp_adamw_update,
    multi_adamw_update as multi_adamw_update, multi_lamb_update as multi_lamb_update,
    multi_mp_adamw_update as multi_mp_adamw_update, multi_mp_lamb_update as multi_mp_lamb_update,
)

def AdaptiveAvgPooling2D(data=None, output_size=(), out=None, name=None) -> NDArray | Any:
    """Average NCHW images over a grid of `output_size` bins, which overlap if the sizes do not divide."""
def BatchNormWithReLU(data=None, gamma=None, beta=None, moving_mean=None, moving_var=None, eps=0.001, momentum=0.9, fix_gamma=True, use_global_stats=False, output_mean_var=False, axis=1, out=None, name=None) -> NDArray | Any:
    """`BatchNorm`, then ReLU."""
def BilinearResize2D(data=None, like=None, height=1, width=1, scale_height=None, scale_width=None, mode='size', align_corners=True, out=None, name=None) -> NDArray | Any:
    """Resize NCHW images by linear interpolation."""
def SparseEmbedding(data=None, weight=None, input_dim=None, output_dim=None, dtype='float32', sparse_grad=False, out=None, name=None) -> NDArray | Any:
    """The row of `weight` for each id in `data`; ids out of range are clipped."""
def SyncBatchNorm(data=None, gamma=None, beta=None, moving_mean=None, moving_var=None, eps=0.001, momentum=0.9, fix_gamma=True, use_global_stats=False, output_mean_var=False, axis=1, out=None, name=None) -> NDArray | Any:
    """`BatchNorm_v1` over the whole of one array, which may be sharded across devices."""
def allclose(a=None, b=None, rtol=1e-05, atol=1e-08, equal_nan=True, out=None, name=None) -> NDArray | Any:
    """1 if `abs(a - b) <= atol + rtol * abs(b)` everywhere and otherwise 0, as a uint8 of shape `()`."""
def arange_like(data=None, start=0.0, step=1.0, repeat=1, axis=None, out=None, name=None) -> NDArray | Any:
    """Evenly spaced values in the input's shape and dtype; or a vector of them as long as its `axis`."""
def boolean_mask(data=None, index=None, axis=0, out=None, name=None) -> NDArray | Any:
    """The entries of `axis` at which the vector `index` is not 0."""
def div_sqrt_dim(data=None, out=None, name=None) -> NDArray | Any:
    """Divide by the square root of the last axis's length."""
def gradientmultiplier(data=None, scalar=1, out=None, name=None) -> NDArray | Any:
    """The input, with its gradient multiplied by `scalar`. A negative one reverses the gradient."""
def group_adagrad_update(weight=None, grad=None, history=None, lr=None, rescale_grad=1.0, clip_gradient=-1.0, epsilon=1e-05, out=None, name=None) -> NDArray | Any:
    """One step of AdaGrad with one number of `history` for each row of a matrix."""
def index_array(data=None, axes=None, out=None, name=None) -> NDArray | Any:
    """Each element's own coordinates on `axes` (by default all), as int64 along a new last axis."""
def index_copy(old_tensor=None, index_vector=None, new_tensor=None, out=None, name=None) -> NDArray | Any:
    """`old_tensor` with its rows at `index_vector` replaced by those of `new_tensor`."""
def interleaved_matmul_encdec_qk(queries=None, keys_values=None, heads=None, out=None, name=None) -> NDArray | Any:
    """Scaled scores `(batch * heads, queries, keys)`. `keys_values` is `(keys, batch, heads * 2 * size)`."""
def interleaved_matmul_encdec_valatt(keys_values=None, attention=None, heads=None, out=None, name=None) -> NDArray | Any:
    """The values, weighted by `attention`, as `(queries, batch, heads * size)`."""
def interleaved_matmul_selfatt_qk(queries_keys_values=None, heads=None, out=None, name=None) -> NDArray | Any:
    """Scaled scores `(batch * heads, length, length)` from `(length, batch, heads * 3 * size)`."""
def interleaved_matmul_selfatt_valatt(queries_keys_values=None, attention=None, heads=None, out=None, name=None) -> NDArray | Any:
    """The values, weighted by `attention`, as `(length, batch, heads * size)`."""
def isfinite(data=None, out=None, name=None) -> NDArray | Any:
    """1 where the input is neither infinite nor NaN and otherwise 0, in its dtype."""
def isinf(data=None, out=None, name=None) -> NDArray | Any:
    """1 where the input is infinite and otherwise 0, in its dtype."""
def isnan(data=None, out=None, name=None) -> NDArray | Any:
    """1 where the input is NaN and otherwise 0, in its dtype."""
def quadratic(data=None, a=0, b=0, c=0, out=None, name=None) -> NDArray | Any:
    """`a * x**2 + b * x + c`."""
def rand_zipfian(true_classes, num_sampled, range_max, ctx=None) -> NDArray | Any:
    """Candidates for sampled softmax, with `P(c) = log((c + 2) / (c + 1)) / log(range_max + 1)`."""
def round_ste(data=None, out=None, name=None) -> NDArray | Any:
    """`round`, with the gradient passed straight through."""
def sign_ste(data=None, out=None, name=None) -> NDArray | Any:
    """`sign`, with the gradient passed straight through."""
