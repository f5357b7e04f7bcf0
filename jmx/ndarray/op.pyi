# Written by tools/stubs.py; do not edit.
# fmt: off
# ruff: noqa
# mypy: allow-untyped-defs, allow-incomplete-defs
from typing import Any

from jmx.ndarray.ndarray import NDArray

def Activation(data=None, act_type=None, out=None, name=None) -> NDArray | Any:
    """Apply `act_type` to each element. `softrelu` is `log(1 + exp(x))`; `softsign` is `x / (1 + |x|)`."""
def BatchNorm(data=None, gamma=None, beta=None, moving_mean=None, moving_var=None, eps=0.001, momentum=0.9, fix_gamma=True, use_global_stats=False, output_mean_var=False, axis=1, out=None, name=None) -> NDArray | Any:
    """Give each channel (`axis`) the mean `beta` and the deviation `gamma`, which `fix_gamma` holds at 1."""
def BatchNorm_v1(data=None, gamma=None, beta=None, moving_mean=None, moving_var=None, eps=0.001, momentum=0.9, fix_gamma=True, use_global_stats=False, output_mean_var=False, axis=1, out=None, name=None) -> NDArray | Any:
    """`BatchNorm`, whose third output is the variance itself."""
def BilinearSampler(data=None, grid=None, out=None, name=None) -> NDArray | Any:
    """Interpolate NCHW images at the x and y in `grid`, where -1 and 1 are the edge cells; beyond is 0."""
def BlockGrad(data=None, out=None, name=None) -> NDArray | Any:
    """The input, through which no gradient flows."""
def CTCLoss(data=None, label=None, data_lengths=None, label_lengths=None, use_data_lengths=False, use_label_lengths=False, blank_label='first', out=None, name=None) -> NDArray | Any:
    """For `(time, batch, classes)` logits, minus the log-probability of each row of `label`."""
def Cast(data=None, dtype=None, out=None, name=None) -> NDArray | Any:
    """Convert to `dtype`. Floats are truncated towards zero, and wrap if the integer type is too narrow."""
def Concat(*data, dim=1, out=None, name=None) -> NDArray | Any:
    """Join arrays along the existing axis `dim`."""
def Convolution(data=None, weight=None, bias=None, kernel=None, stride=(), dilate=(), pad=(), num_filter=None, num_group=1, no_bias=False, layout=None, out=None, name=None) -> NDArray | Any:
    """Slide `num_filter` filters, unflipped, over data with 1 to 3 spatial axes."""
def Convolution_v1(data=None, weight=None, bias=None, kernel=None, stride=(), dilate=(), pad=(), num_filter=None, num_group=1, no_bias=False, layout=None, out=None, name=None) -> NDArray | Any:
    """Slide `num_filter` filters, unflipped, over data with 1 to 3 spatial axes."""
def Correlation(data1=None, data2=None, kernel_size=1, max_displacement=1, stride1=1, stride2=1, pad_size=0, is_multiply=True, out=None, name=None) -> NDArray | Any:
    """Compare patches of `data1` with displaced patches of `data2`, giving one channel per displacement."""
def Crop(*data, offset=(0, 0), h_w=(0, 0), center_crop=False, out=None, name=None) -> NDArray | Any:
    """Cut NCHW images to the size `h_w`, or to that of a second input, from `offset` or about the centre."""
def Deconvolution(data=None, weight=None, bias=None, kernel=None, stride=(), dilate=(), pad=(), adj=(), target_shape=(), num_filter=None, num_group=1, no_bias=True, layout=None, out=None, name=None) -> NDArray | Any:
    """The transpose of `Convolution`, with a weight of `(channels, num_filter / num_group, *kernel)`."""
def Dropout(data=None, p=0.5, mode='training', axes=(), out=None, name=None) -> NDArray | Any:
    """In training, zero each element with probability `p` and divide the rest by `1 - p`."""
def ElementWiseSum(*args, out=None, name=None) -> NDArray | Any:
    """The sum of arrays of one shape."""
def Embedding(data=None, weight=None, input_dim=None, output_dim=None, dtype='float32', sparse_grad=False, out=None, name=None) -> NDArray | Any:
    """The row of `weight` for each id in `data`; ids out of range are clipped."""
def Flatten(data=None, out=None, name=None) -> NDArray | Any:
    """A matrix with one row for each entry of the first axis."""
def FullyConnected(data=None, weight=None, bias=None, num_hidden=None, no_bias=False, flatten=True, out=None, name=None) -> NDArray | Any:
    """`data @ weight.T + bias`, over each flattened sample or, without `flatten`, over the last axis."""
def GridGenerator(data=None, transform_type=None, target_shape=(0, 0), out=None, name=None) -> NDArray | Any:
    """The grid `(batch, 2, height, width)` of x and y, from -1 to 1, that `BilinearSampler` reads."""
def GroupNorm(data=None, gamma=None, beta=None, num_groups=1, eps=1e-05, output_mean_var=False, out=None, name=None) -> NDArray | Any:
    """Standardise each sample's groups of channels, with one `gamma` and one `beta` per group."""
def IdentityAttachKLSparseReg(data=None, moving_avg=None, sparseness_target=0.1, penalty=0.001, momentum=0.9, out=None, name=None) -> NDArray | Any:
    """The data, with a term added to its gradient that draws each unit's mean to `sparseness_target`."""
def InstanceNorm(data=None, gamma=None, beta=None, eps=0.001, out=None, name=None) -> NDArray | Any:
    """Standardise each channel of each sample, then scale by `gamma` and add `beta`."""
def L2Normalization(data=None, eps=1e-10, mode='instance', out=None, name=None) -> NDArray | Any:
    """Divide by `sqrt(sum of squares + eps)`, over each sample, axis 1, or the axes after that."""
def LRN(data=None, alpha=0.0001, beta=0.75, knorm=2.0, nsize=None, out=None, name=None) -> NDArray | Any:
    """Divide by `(knorm + alpha * mean square of the nsize nearest channels) ** beta`."""
def LayerNorm(data=None, gamma=None, beta=None, axis=-1, eps=1e-05, output_mean_var=False, out=None, name=None) -> NDArray | Any:
    """Standardise along `axis`, then scale by `gamma` and add `beta`."""
def LeakyReLU(data=None, gamma=None, act_type='leaky', slope=0.25, lower_bound=0.125, upper_bound=0.334, out=None, name=None) -> NDArray | Any:
    """The relatives of ReLU. Where `x <= 0` they give:"""
def LinearRegressionOutput(data=None, label=None, grad_scale=1.0, out=None, name=None) -> NDArray | Any:
    """The data, with the gradient of half its squared distance from `label`."""
def LogisticRegressionOutput(data=None, label=None, grad_scale=1.0, out=None, name=None) -> NDArray | Any:
    """The sigmoid of the data, with the gradient of its cross-entropy against `label`."""
def MAERegressionOutput(data=None, label=None, grad_scale=1.0, out=None, name=None) -> NDArray | Any:
    """The data, with the gradient of its absolute distance from `label`."""
def MakeLoss(data=None, grad_scale=1.0, valid_thresh=0.0, normalization='null', out=None, name=None) -> NDArray | Any:
    """Mark the data as a loss: its gradient is `grad_scale`, whatever the head gradient."""
def Pad(data=None, mode=None, pad_width=None, constant_value=0, out=None, name=None) -> NDArray | Any:
    """Add a border. `pad_width` lists the widths before and after each axis in turn."""
def Pooling(data=None, kernel=(), pool_type='max', global_pool=False, pooling_convention='valid', stride=(), pad=(), p_value=None, count_include_pad=None, layout=None, out=None, name=None) -> NDArray | Any:
    """The maximum, mean, sum or `p_value`-norm of each window, or with `global_pool` of each channel."""
def Pooling_v1(data=None, kernel=(), pool_type='max', global_pool=False, pooling_convention='valid', stride=(), pad=(), out=None, name=None) -> NDArray | Any:
    """The older `Pooling`, in which padding counts as zeros, for a maximum too."""
def RNN(data=None, parameters=None, state=None, state_cell=None, sequence_length=None, state_size=None, num_layers=None, bidirectional=False, mode=None, p=0.0, state_outputs=False, projection_size=None, lstm_state_clip_min=None, lstm_state_clip_max=None, lstm_state_clip_nan=False, use_sequence_length=False, out=None, name=None) -> NDArray | Any:
    """Run `num_layers` recurrent layers over `data`, whose axes are time, batch and features."""
def ROIPooling(data=None, rois=None, pooled_size=None, spatial_scale=None, out=None, name=None) -> NDArray | Any:
    """The maximum of each of a region's `pooled_size` bins, whose edges are rounded outwards to whole cells."""
def Reshape(data=None, shape=(), reverse=False, target_shape=(), keep_highest=False, out=None, name=None) -> NDArray | Any:
    """The same values in another shape."""
def SVMOutput(data=None, label=None, margin=1.0, regularization_coefficient=1.0, use_linear=False, out=None, name=None) -> NDArray | Any:
    """The data, with the gradient of a one-against-all hinge loss, squared unless `use_linear`."""
def SequenceLast(data=None, sequence_length=None, use_sequence_length=False, axis=0, out=None, name=None) -> NDArray | Any:
    """The last step of each sequence."""
def SequenceMask(data=None, sequence_length=None, use_sequence_length=False, value=0, axis=0, out=None, name=None) -> NDArray | Any:
    """Put `value` at the steps past each sequence's length."""
def SequenceReverse(data=None, sequence_length=None, use_sequence_length=False, axis=0, out=None, name=None) -> NDArray | Any:
    """Reverse each sequence, and leave the steps past its length where they are."""
def SliceChannel(data=None, num_outputs=None, axis=1, squeeze_axis=False, out=None, name=None) -> NDArray | Any:
    """Cut `axis` into `num_outputs` equal parts. `squeeze_axis` drops it from parts of length 1."""
def Softmax(data=None, label=None, grad_scale=1.0, ignore_label=-1.0, multi_output=False, use_ignore=False, preserve_shape=False, normalization='null', out_grad=False, smooth_alpha=0.0, out=None, name=None) -> NDArray | Any:
    """The softmax, with the gradient of its cross-entropy against `label`."""
def SoftmaxActivation(data=None, mode='instance', out=None, name=None) -> NDArray | Any:
    """The softmax over all of each sample, or with `mode=\"channel\"` over axis 1."""
def SoftmaxOutput(data=None, label=None, grad_scale=1.0, ignore_label=-1.0, multi_output=False, use_ignore=False, preserve_shape=False, normalization='null', out_grad=False, smooth_alpha=0.0, out=None, name=None) -> NDArray | Any:
    """The softmax, with the gradient of its cross-entropy against `label`."""
def SpatialTransformer(data=None, loc=None, target_shape=(0, 0), transform_type=None, sampler_type=None, out=None, name=None) -> NDArray | Any:
    """`BilinearSampler` on the grid that `GridGenerator` makes from the affine transforms `loc`."""
def SwapAxis(data=None, dim1=0, dim2=0, out=None, name=None) -> NDArray | Any:
    """Exchange two axes."""
def UpSampling(*data, scale=None, num_filter=0, sample_type=None, multi_input_mode='concat', out=None, name=None) -> NDArray | Any:
    """Enlarge NCHW images `scale` times."""
def abs(data=None, out=None, name=None) -> NDArray | Any:
    """The absolute value. The gradient at 0 is 0."""
def adam_update(weight=None, grad=None, mean=None, var=None, lr=None, beta1=0.9, beta2=0.999, epsilon=1e-08, wd=0.0, rescale_grad=1.0, clip_gradient=-1.0, out=None, name=None) -> NDArray | Any:
    """One step of Adam. The caller folds the bias correction into `lr`."""
def add_n(*args, out=None, name=None) -> NDArray | Any:
    """The sum of arrays of one shape."""
def all_finite(data=None, init_output=True, out=None, name=None) -> NDArray | Any:
    """1 if the input holds no infinity or NaN and otherwise 0, as float32 of shape `(1,)`."""
def amp_cast(data=None, dtype=None, out=None, name=None) -> NDArray | Any:
    """`Cast` for mixed precision: it leaves integers as they are."""
def amp_multicast(*data, num_outputs=None, cast_narrow=False, out=None, name=None) -> NDArray | Any:
    """Convert the float inputs to the widest dtype among them, or with `cast_narrow` the narrowest."""
def arccos(data=None, out=None, name=None) -> NDArray | Any:
    """The inverse cosine, in radians."""
def arccosh(data=None, out=None, name=None) -> NDArray | Any:
    """The inverse hyperbolic cosine."""
def arcsin(data=None, out=None, name=None) -> NDArray | Any:
    """The inverse sine, in radians."""
def arcsinh(data=None, out=None, name=None) -> NDArray | Any:
    """The inverse hyperbolic sine."""
def arctan(data=None, out=None, name=None) -> NDArray | Any:
    """The inverse tangent, in radians."""
def arctanh(data=None, out=None, name=None) -> NDArray | Any:
    """The inverse hyperbolic tangent."""
def argmax(data=None, axis=None, keepdims=False, out=None, name=None) -> NDArray | Any:
    """The position of the first largest value along `axis`, in the input's dtype."""
def argmax_channel(data=None, out=None, name=None) -> NDArray | Any:
    """`argmax` along axis 1."""
def argmin(data=None, axis=None, keepdims=False, out=None, name=None) -> NDArray | Any:
    """The position of the first smallest value along `axis`, in the input's dtype."""
def argsort(data=None, axis=-1, is_ascend=True, dtype='float32', out=None, name=None) -> NDArray | Any:
    """The positions that put the values along `axis` in order; with None, of the flattened input."""
def batch_dot(lhs=None, rhs=None, transpose_a=False, transpose_b=False, out=None, name=None) -> NDArray | Any:
    """The matrix product of the last two axes, for each entry of the leading ones."""
def batch_take(a=None, indices=None, out=None, name=None) -> NDArray | Any:
    """One element from each row: `a[i, indices[i]]`."""
def broadcast_add(lhs=None, rhs=None, out=None, name=None) -> NDArray | Any:
    """The sum. The shapes are broadcast."""
def broadcast_axes(data=None, axis=(), size=(), out=None, name=None) -> NDArray | Any:
    """Repeat each of `axis`, which has length 1, to the matching `size`."""
def broadcast_axis(data=None, axis=(), size=(), out=None, name=None) -> NDArray | Any:
    """Repeat each of `axis`, which has length 1, to the matching `size`."""
def broadcast_div(lhs=None, rhs=None, out=None, name=None) -> NDArray | Any:
    """The quotient. Integers truncate towards zero, and give 0 for a divisor of 0. The shapes are broadcast."""
def broadcast_equal(lhs=None, rhs=None, out=None, name=None) -> NDArray | Any:
    """1 where the operands are equal and otherwise 0, in the input's dtype. The shapes are broadcast."""
def broadcast_greater(lhs=None, rhs=None, out=None, name=None) -> NDArray | Any:
    """1 where the left operand is larger and otherwise 0, in the input's dtype. The shapes are broadcast."""
def broadcast_greater_equal(lhs=None, rhs=None, out=None, name=None) -> NDArray | Any:
    """1 where the left operand is larger or equal and otherwise 0, in the input's dtype. The shapes are broadcast."""
def broadcast_hypot(lhs=None, rhs=None, out=None, name=None) -> NDArray | Any:
    """The hypotenuse of a right triangle with these legs. The shapes are broadcast."""
def broadcast_lesser(lhs=None, rhs=None, out=None, name=None) -> NDArray | Any:
    """1 where the left operand is smaller and otherwise 0, in the input's dtype. The shapes are broadcast."""
def broadcast_lesser_equal(lhs=None, rhs=None, out=None, name=None) -> NDArray | Any:
    """1 where the left operand is smaller or equal and otherwise 0, in the input's dtype. The shapes are broadcast."""
def broadcast_like(lhs=None, rhs=None, lhs_axes=None, rhs_axes=None, out=None, name=None) -> NDArray | Any:
    """Broadcast `lhs` to the shape of `rhs`; or only its `lhs_axes`, to the lengths of `rhs_axes`."""
def broadcast_logical_and(lhs=None, rhs=None, out=None, name=None) -> NDArray | Any:
    """1 where neither operand is 0 and otherwise 0, in the input's dtype. The shapes are broadcast."""
def broadcast_logical_or(lhs=None, rhs=None, out=None, name=None) -> NDArray | Any:
    """1 where an operand is not 0 and otherwise 0, in the input's dtype. The shapes are broadcast."""
def broadcast_logical_xor(lhs=None, rhs=None, out=None, name=None) -> NDArray | Any:
    """1 where just one operand is 0 and otherwise 0, in the input's dtype. The shapes are broadcast."""
def broadcast_maximum(lhs=None, rhs=None, out=None, name=None) -> NDArray | Any:
    """The larger operand. In a tie the gradient goes to the left. The shapes are broadcast."""
def broadcast_minimum(lhs=None, rhs=None, out=None, name=None) -> NDArray | Any:
    """The smaller operand. In a tie the gradient goes to the left. The shapes are broadcast."""
def broadcast_minus(lhs=None, rhs=None, out=None, name=None) -> NDArray | Any:
    """The difference. The shapes are broadcast."""
def broadcast_mod(lhs=None, rhs=None, out=None, name=None) -> NDArray | Any:
    """The remainder, with the divisor's sign; 0 for a divisor of 0. The shapes are broadcast."""
def broadcast_mul(lhs=None, rhs=None, out=None, name=None) -> NDArray | Any:
    """The product. The shapes are broadcast."""
def broadcast_not_equal(lhs=None, rhs=None, out=None, name=None) -> NDArray | Any:
    """1 where the operands differ and otherwise 0, in the input's dtype. The shapes are broadcast."""
def broadcast_plus(lhs=None, rhs=None, out=None, name=None) -> NDArray | Any:
    """The sum. The shapes are broadcast."""
def broadcast_power(lhs=None, rhs=None, out=None, name=None) -> NDArray | Any:
    """The left operand to the power of the right. The shapes are broadcast."""
def broadcast_sub(lhs=None, rhs=None, out=None, name=None) -> NDArray | Any:
    """The difference. The shapes are broadcast."""
def broadcast_to(data=None, shape=(), out=None, name=None) -> NDArray | Any:
    """Repeat axes of length 1 to fill `shape`, in which 0 keeps a dimension. New axes go in front."""
def cast(data=None, dtype=None, out=None, name=None) -> NDArray | Any:
    """Convert to `dtype`. Floats are truncated towards zero, and wrap if the integer type is too narrow."""
def cast_storage(data=None, stype=None, out=None, name=None) -> NDArray | Any:
    """The same values in the storage type `stype`."""
def cbrt(data=None, out=None, name=None) -> NDArray | Any:
    """The cube root."""
def ceil(data=None, out=None, name=None) -> NDArray | Any:
    """Round up. The gradient is zero."""
def choose_element_0index(data=None, index=None, axis=-1, keepdims=False, mode='clip', out=None, name=None) -> NDArray | Any:
    """One element from each line along `axis`, at the position that `index` holds for that line."""
def clip(data=None, a_min=None, a_max=None, out=None, name=None) -> NDArray | Any:
    """Limit values to `[a_min, a_max]`. The gradient on a bound is 1."""
def col2im(data=None, output_size=None, kernel=None, stride=(), dilate=(), pad=(), out=None, name=None) -> NDArray | Any:
    """The transpose of `im2col`: add each column to its window in an image of `output_size`."""
def concat(*data, dim=1, out=None, name=None) -> NDArray | Any:
    """Join arrays along the existing axis `dim`."""
def cos(data=None, out=None, name=None) -> NDArray | Any:
    """The cosine of an angle in radians."""
def cosh(data=None, out=None, name=None) -> NDArray | Any:
    """The hyperbolic cosine."""
def crop(data=None, begin=None, end=None, step=(), out=None, name=None) -> NDArray | Any:
    """A copy of `data[begin[0]:end[0]:step[0], begin[1]:end[1]:step[1], ...]`."""
def ctc_loss(data=None, label=None, data_lengths=None, label_lengths=None, use_data_lengths=False, use_label_lengths=False, blank_label='first', out=None, name=None) -> NDArray | Any:
    """For `(time, batch, classes)` logits, minus the log-probability of each row of `label`."""
def cumsum(a=None, axis=None, dtype=None, out=None, name=None) -> NDArray | Any:
    """The running sum along `axis`, or of the flattened input."""
def degrees(data=None, out=None, name=None) -> NDArray | Any:
    """Radians, converted to degrees."""
def depth_to_space(data=None, block_size=None, out=None, name=None) -> NDArray | Any:
    """Spread the channels of an NCHW array over square blocks of pixels."""
def diag(data=None, k=0, axis1=0, axis2=1, out=None, name=None) -> NDArray | Any:
    """The `k`-th diagonal of two axes, placed last; or from a vector, the matrix that has it there."""
def dot(lhs=None, rhs=None, transpose_a=False, transpose_b=False, out=None, name=None) -> NDArray | Any:
    """The product over the last axis of `lhs` and the first of `rhs`."""
def elemwise_add(lhs=None, rhs=None, out=None, name=None) -> NDArray | Any:
    """The sum. The shapes must be equal."""
def elemwise_div(lhs=None, rhs=None, out=None, name=None) -> NDArray | Any:
    """The quotient. Integers truncate towards zero, and give 0 for a divisor of 0. The shapes must be equal."""
def elemwise_mul(lhs=None, rhs=None, out=None, name=None) -> NDArray | Any:
    """The product. The shapes must be equal."""
def elemwise_sub(lhs=None, rhs=None, out=None, name=None) -> NDArray | Any:
    """The difference. The shapes must be equal."""
def erf(data=None, out=None, name=None) -> NDArray | Any:
    """The Gauss error function."""
def erfinv(data=None, out=None, name=None) -> NDArray | Any:
    """The inverse of `erf`."""
def exp(data=None, out=None, name=None) -> NDArray | Any:
    """The exponential."""
def expand_dims(data=None, axis=None, out=None, name=None) -> NDArray | Any:
    """Insert an axis of length 1."""
def expm1(data=None, out=None, name=None) -> NDArray | Any:
    """`exp(x) - 1`, accurate near 0."""
def fill_element_0index(lhs=None, mhs=None, rhs=None, out=None, name=None) -> NDArray | Any:
    """The matrix `lhs` with `mhs[i]` at `[i, rhs[i]]`."""
def fix(data=None, out=None, name=None) -> NDArray | Any:
    """Round towards zero. The gradient is zero."""
def flatten(data=None, out=None, name=None) -> NDArray | Any:
    """A matrix with one row for each entry of the first axis."""
def flip(data=None, axis=None, out=None, name=None) -> NDArray | Any:
    """Reverse the order of the values along each of `axis`."""
def floor(data=None, out=None, name=None) -> NDArray | Any:
    """Round down. The gradient is zero."""
def ftml_update(weight=None, grad=None, d=None, v=None, z=None, lr=None, beta1=0.6, beta2=0.999, epsilon=1e-08, t=None, wd=0.0, rescale_grad=1.0, clip_grad=-1.0, out=None, name=None) -> NDArray | Any:
    """Step number `t` of Follow The Moving Leader."""
def ftrl_update(weight=None, grad=None, z=None, n=None, lr=None, lamda1=0.01, beta=1.0, wd=0.0, rescale_grad=1.0, clip_gradient=-1.0, out=None, name=None) -> NDArray | Any:
    """One step of Follow The Regularised Leader. A weight whose `z` is within `±lamda1` becomes zero."""
def gamma(data=None, out=None, name=None) -> NDArray | Any:
    """The gamma function."""
def gammaln(data=None, out=None, name=None) -> NDArray | Any:
    """`log(abs(gamma(x)))`."""
def gather_nd(data=None, indices=None, out=None, name=None) -> NDArray | Any:
    """`data[indices[0], indices[1], ...]`: the first axis of `indices` holds the coordinates."""
def hard_sigmoid(data=None, alpha=0.2, beta=0.5, out=None, name=None) -> NDArray | Any:
    """`alpha * x + beta`, limited to `[0, 1]`."""
def identity(data=None, out=None, name=None) -> NDArray | Any:
    """The input, unchanged."""
def im2col(data=None, kernel=None, stride=(), dilate=(), pad=(), out=None, name=None) -> NDArray | Any:
    """Each window of `(batch, channels, *sizes)` as a column of `(batch, channels * cells, windows)`."""
def khatri_rao(*args, out=None, name=None) -> NDArray | Any:
    """The Kronecker product of the matching columns of matrices."""
def lamb_update_phase1(weight=None, grad=None, mean=None, var=None, beta1=0.9, beta2=0.999, epsilon=1e-06, t=None, bias_correction=True, wd=None, rescale_grad=1.0, clip_gradient=-1.0, out=None, name=None) -> NDArray | Any:
    """The direction of step number `t` of LAMB: Adam's, plus the decay. `lamb_update_phase2` takes it."""
def lamb_update_phase2(weight=None, g=None, r1=None, r2=None, lr=None, lower_bound=-1.0, upper_bound=-1.0, out=None, name=None) -> NDArray | Any:
    """One step of LAMB along `g`, from `lamb_update_phase1`. `r1` is the weight's norm, and `r2` that of `g`."""
def linalg_det(A=None, out=None, name=None) -> NDArray | Any:
    """The determinant."""
def linalg_extractdiag(A=None, offset=0, out=None, name=None) -> NDArray | Any:
    """The diagonal that lies `offset` above the main one."""
def linalg_extracttrian(A=None, offset=0, lower=True, out=None, name=None) -> NDArray | Any:
    """The triangle beyond the diagonal `offset`, packed into one axis. At 0, `lower` picks the side."""
def linalg_gelqf(A=None, out=None, name=None) -> NDArray | Any:
    """`Q` with orthonormal rows and a lower triangular `L`, such that `A = L @ Q`."""
def linalg_gemm(A=None, B=None, C=None, transpose_a=False, transpose_b=False, alpha=1.0, beta=1.0, axis=-2, out=None, name=None) -> NDArray | Any:
    """`alpha * A @ B + beta * C`, with `A` and `B` as in `gemm2`."""
def linalg_gemm2(A=None, B=None, transpose_a=False, transpose_b=False, alpha=1.0, axis=-2, out=None, name=None) -> NDArray | Any:
    """`alpha * A @ B`, either one transposed first. The matrices' rows run along `axis`."""
def linalg_inverse(A=None, out=None, name=None) -> NDArray | Any:
    """The inverse."""
def linalg_makediag(A=None, offset=0, out=None, name=None) -> NDArray | Any:
    """Square matrices with the last axis of `A` on the diagonal `offset`, and zeros elsewhere."""
def linalg_maketrian(A=None, offset=0, lower=True, out=None, name=None) -> NDArray | Any:
    """The triangular matrices that `extracttrian` would pack into `A`."""
def linalg_potrf(A=None, lower=True, out=None, name=None) -> NDArray | Any:
    """The Cholesky factor `L` of a symmetric positive definite `A = L @ L.T`; without `lower`, `L.T`."""
def linalg_potri(A=None, lower=True, out=None, name=None) -> NDArray | Any:
    """The inverse of the matrix whose Cholesky factor is `A`."""
def linalg_slogdet(A=None, out=None, name=None) -> NDArray | Any:
    """The sign of the determinant, and the logarithm of its size."""
def linalg_sumlogdiag(A=None, out=None, name=None) -> NDArray | Any:
    """The sum of the logarithms of the diagonal."""
def linalg_syevd(A=None, out=None, name=None) -> NDArray | Any:
    """The eigenvectors, as rows, and the rising eigenvalues of a symmetric matrix."""
def linalg_syrk(A=None, transpose=False, alpha=1.0, out=None, name=None) -> NDArray | Any:
    """`alpha * A @ A.T`, or with `transpose` `alpha * A.T @ A`."""
def linalg_trmm(A=None, B=None, transpose=False, rightside=False, lower=True, alpha=1.0, out=None, name=None) -> NDArray | Any:
    """`alpha * T @ B`, or with `rightside` `alpha * B @ T`, for a triangle `T` of `A`, or its transpose."""
def linalg_trsm(A=None, B=None, transpose=False, rightside=False, lower=True, alpha=1.0, out=None, name=None) -> NDArray | Any:
    """`trmm` with the inverse of the triangle, found by substitution."""
def log(data=None, out=None, name=None) -> NDArray | Any:
    """The natural logarithm."""
def log10(data=None, out=None, name=None) -> NDArray | Any:
    """The logarithm to base 10."""
def log1p(data=None, out=None, name=None) -> NDArray | Any:
    """`log(1 + x)`, accurate near 0."""
def log2(data=None, out=None, name=None) -> NDArray | Any:
    """The logarithm to base 2."""
def log_softmax(data=None, axis=-1, temperature=1.0, dtype=None, use_length=False, out=None, name=None) -> NDArray | Any:
    """The logarithm of `softmax`, accurate also where that rounds to 0."""
def logical_not(data=None, out=None, name=None) -> NDArray | Any:
    """1 where the input is 0 and otherwise 0, in the input's dtype."""
def make_loss(data=None, out=None, name=None) -> NDArray | Any:
    """Mark the data as a loss: its gradient is 1, whatever the head gradient."""
def max(data=None, axis=None, keepdims=False, exclude=False, out=None, name=None) -> NDArray | Any:
    """The largest value. Every tie gets the whole gradient. Reduces `axis` (by default all), or with `exclude` the other axes."""
def max_axis(data=None, axis=None, keepdims=False, exclude=False, out=None, name=None) -> NDArray | Any:
    """The largest value. Every tie gets the whole gradient. Reduces `axis` (by default all), or with `exclude` the other axes."""
def mean(data=None, axis=None, keepdims=False, exclude=False, out=None, name=None) -> NDArray | Any:
    """The mean; for integers, truncated. Reduces `axis` (by default all), or with `exclude` the other axes."""
def min(data=None, axis=None, keepdims=False, exclude=False, out=None, name=None) -> NDArray | Any:
    """The smallest value. Every tie gets the whole gradient. Reduces `axis` (by default all), or with `exclude` the other axes."""
def min_axis(data=None, axis=None, keepdims=False, exclude=False, out=None, name=None) -> NDArray | Any:
    """The smallest value. Every tie gets the whole gradient. Reduces `axis` (by default all), or with `exclude` the other axes."""
def moments(data=None, axes=None, keepdims=False, out=None, name=None) -> NDArray | Any:
    """The mean and the biased variance over `axes` (by default all)."""
def mp_lamb_update_phase1(weight=None, grad=None, mean=None, var=None, weight32=None, beta1=0.9, beta2=0.999, epsilon=1e-06, t=None, bias_correction=True, wd=None, rescale_grad=1.0, clip_gradient=-1.0, out=None, name=None) -> NDArray | Any:
    """`lamb_update_phase1` of the master copy `weight32`."""
def mp_lamb_update_phase2(weight=None, g=None, r1=None, r2=None, weight32=None, lr=None, lower_bound=-1.0, upper_bound=-1.0, out=None, name=None) -> NDArray | Any:
    """`lamb_update_phase2` of the master copy `weight32`, which gives the new weight."""
def mp_nag_mom_update(weight=None, grad=None, mom=None, weight32=None, lr=None, momentum=0.0, wd=0.0, rescale_grad=1.0, clip_gradient=-1.0, out=None, name=None) -> NDArray | Any:
    """One step with Nesterov's momentum. The decay that enters `mom` is that of the new weight."""
def mp_sgd_mom_update(weight=None, grad=None, mom=None, weight32=None, lr=None, momentum=0.0, wd=0.0, rescale_grad=1.0, clip_gradient=-1.0, out=None, name=None) -> NDArray | Any:
    """One step with momentum. The rate is inside `mom`, so a new rate leaves past steps as they were."""
def mp_sgd_update(weight=None, grad=None, weight32=None, lr=None, wd=0.0, rescale_grad=1.0, clip_gradient=-1.0, out=None, name=None) -> NDArray | Any:
    """One step of gradient descent: ``weight - lr * (grad + wd * weight)``."""
def multi_all_finite(*data, num_arrays=1, init_output=True, out=None, name=None) -> NDArray | Any:
    """1 if no input holds an infinity or NaN and otherwise 0, as float32 of shape `(1,)`."""
def multi_lars(lrs=None, weights_sum_sq=None, grads_sum_sq=None, wds=None, eta=None, eps=None, rescale_grad=1.0, out=None, name=None) -> NDArray | Any:
    """The rates that LARS gives several weights, from the sums of their squares and of their gradients'."""
def multi_mp_sgd_mom_update(*data, lrs=None, wds=None, momentum=0.0, rescale_grad=1.0, clip_gradient=-1.0, num_weights=1, out=None, name=None) -> NDArray | Any:
    """Gradient descent on several weights. Each has its gradient, any momentum and any master copy after it."""
def multi_mp_sgd_update(*data, lrs=None, wds=None, rescale_grad=1.0, clip_gradient=-1.0, num_weights=1, out=None, name=None) -> NDArray | Any:
    """Gradient descent on several weights. Each has its gradient, any momentum and any master copy after it."""
def multi_sgd_mom_update(*data, lrs=None, wds=None, momentum=0.0, rescale_grad=1.0, clip_gradient=-1.0, num_weights=1, out=None, name=None) -> NDArray | Any:
    """Gradient descent on several weights. Each has its gradient, any momentum and any master copy after it."""
def multi_sgd_update(*data, lrs=None, wds=None, rescale_grad=1.0, clip_gradient=-1.0, num_weights=1, out=None, name=None) -> NDArray | Any:
    """Gradient descent on several weights. Each has its gradient, any momentum and any master copy after it."""
def multi_sum_sq(*data, out=None, name=None) -> NDArray | Any:
    """The sum of the squares of each array, as one float32 vector."""
def nag_mom_update(weight=None, grad=None, mom=None, lr=None, momentum=0.0, wd=0.0, rescale_grad=1.0, clip_gradient=-1.0, out=None, name=None) -> NDArray | Any:
    """One step with Nesterov's momentum. The decay that enters `mom` is that of the new weight."""
def nanprod(data=None, axis=None, keepdims=False, exclude=False, out=None, name=None) -> NDArray | Any:
    """The product, with NaN counted as 1. Reduces `axis` (by default all), or with `exclude` the other axes."""
def nansum(data=None, axis=None, keepdims=False, exclude=False, out=None, name=None) -> NDArray | Any:
    """The sum, with NaN counted as 0. Reduces `axis` (by default all), or with `exclude` the other axes."""
def negative(data=None, out=None, name=None) -> NDArray | Any:
    """`-x`."""
def norm(data=None, ord=2, axis=None, out_dtype=None, keepdims=False, out=None, name=None) -> NDArray | Any:
    """The L1 or L2 norm of the values along `axis` (by default all). The gradient at zero is zero."""
def normal(loc=0.0, scale=1.0, shape=None, dtype=None, ctx=None, out=None, name=None) -> NDArray | Any:
    """Random values. The distribution is normal, given its mean and standard deviation."""
def one_hot(indices=None, depth=None, on_value=1.0, off_value=0.0, dtype='float32', out=None, name=None) -> NDArray | Any:
    """A new last axis of length `depth`, with `on_value` at each index. One out of range sets nothing."""
def ones_like(data=None, out=None, name=None) -> NDArray | Any:
    """Ones with the input's shape and dtype."""
def pad(data=None, mode=None, pad_width=None, constant_value=0, out=None, name=None) -> NDArray | Any:
    """Add a border. `pad_width` lists the widths before and after each axis in turn."""
def pick(data=None, index=None, axis=-1, keepdims=False, mode='clip', out=None, name=None) -> NDArray | Any:
    """One element from each line along `axis`, at the position that `index` holds for that line."""
def preloaded_multi_mp_sgd_mom_update(*data, momentum=0.0, rescale_grad=1.0, clip_gradient=-1.0, num_weights=1, out=None, name=None) -> NDArray | Any:
    """Gradient descent on several weights, whose rates and decays are the last two inputs."""
def preloaded_multi_mp_sgd_update(*data, rescale_grad=1.0, clip_gradient=-1.0, num_weights=1, out=None, name=None) -> NDArray | Any:
    """Gradient descent on several weights, whose rates and decays are the last two inputs."""
def preloaded_multi_sgd_mom_update(*data, momentum=0.0, rescale_grad=1.0, clip_gradient=-1.0, num_weights=1, out=None, name=None) -> NDArray | Any:
    """Gradient descent on several weights, whose rates and decays are the last two inputs."""
def preloaded_multi_sgd_update(*data, rescale_grad=1.0, clip_gradient=-1.0, num_weights=1, out=None, name=None) -> NDArray | Any:
    """Gradient descent on several weights, whose rates and decays are the last two inputs."""
def prod(data=None, axis=None, keepdims=False, exclude=False, out=None, name=None) -> NDArray | Any:
    """The product. Reduces `axis` (by default all), or with `exclude` the other axes."""
def radians(data=None, out=None, name=None) -> NDArray | Any:
    """Degrees, converted to radians."""
def random_exponential(lam=1.0, shape=None, dtype=None, ctx=None, out=None, name=None) -> NDArray | Any:
    """Random values. The distribution is exponential with rate `lam`."""
def random_gamma(alpha=1.0, beta=1.0, shape=None, dtype=None, ctx=None, out=None, name=None) -> NDArray | Any:
    """Random values. The distribution is gamma with shape `alpha` and scale `beta`."""
def random_generalized_negative_binomial(mu=1.0, alpha=1.0, shape=None, dtype=None, ctx=None, out=None, name=None) -> NDArray | Any:
    """Random values. The distribution is negative binomial with mean `mu` and variance `mu + alpha * mu**2`."""
def random_negative_binomial(k=1, p=1.0, shape=None, dtype=None, ctx=None, out=None, name=None) -> NDArray | Any:
    """Random values. The distribution is negative binomial: the failures before `k` successes of probability `p`."""
def random_normal(loc=0.0, scale=1.0, shape=None, dtype=None, ctx=None, out=None, name=None) -> NDArray | Any:
    """Random values. The distribution is normal, given its mean and standard deviation."""
def random_pdf_dirichlet(sample=None, alpha=None, is_log=False, out=None, name=None) -> NDArray | Any:
    """The density of the Dirichlet distribution, whose points lie along the last axis. With `is_log`, its logarithm."""
def random_pdf_exponential(sample=None, lam=None, is_log=False, out=None, name=None) -> NDArray | Any:
    """The density of the exponential distribution with rate `lam`. With `is_log`, its logarithm."""
def random_pdf_gamma(sample=None, alpha=None, beta=None, is_log=False, out=None, name=None) -> NDArray | Any:
    """The density of the gamma distribution with shape `alpha` and rate (not scale) `beta`. With `is_log`, its logarithm."""
def random_pdf_generalized_negative_binomial(sample=None, mu=None, alpha=None, is_log=False, out=None, name=None) -> NDArray | Any:
    """The probability under the negative binomial with mean `mu` and variance `mu + alpha * mu**2`. With `is_log`, its logarithm."""
def random_pdf_negative_binomial(sample=None, k=None, p=None, is_log=False, out=None, name=None) -> NDArray | Any:
    """The probability of `sample` failures before `k` successes of probability `p`. With `is_log`, its logarithm."""
def random_pdf_normal(sample=None, mu=None, sigma=None, is_log=False, out=None, name=None) -> NDArray | Any:
    """The density of the normal distribution. With `is_log`, its logarithm."""
def random_pdf_poisson(sample=None, lam=None, is_log=False, out=None, name=None) -> NDArray | Any:
    """The probability under the Poisson distribution with mean `lam`. With `is_log`, its logarithm."""
def random_pdf_uniform(sample=None, low=None, high=None, is_log=False, out=None, name=None) -> NDArray | Any:
    """The density of the uniform distribution on `[low, high]`. With `is_log`, its logarithm."""
def random_poisson(lam=1.0, shape=None, dtype=None, ctx=None, out=None, name=None) -> NDArray | Any:
    """Random values. The distribution is Poisson with mean `lam`."""
def random_randint(low=None, high=None, shape=None, dtype='int32', ctx=None, out=None, name=None) -> NDArray | Any:
    """Random integers, uniform on `[low, high)`."""
def random_uniform(low=0.0, high=1.0, shape=None, dtype=None, ctx=None, out=None, name=None) -> NDArray | Any:
    """Random values. The distribution is uniform on `[low, high)`."""
def ravel_multi_index(data=None, shape=None, out=None, name=None) -> NDArray | Any:
    """Positions in a flattened array of `shape`, from coordinates on axis 0. `shape[0]` may be -1."""
def rcbrt(data=None, out=None, name=None) -> NDArray | Any:
    """`1 / cbrt(x)`."""
def reciprocal(data=None, out=None, name=None) -> NDArray | Any:
    """`1 / x`."""
def relu(data=None, out=None, name=None) -> NDArray | Any:
    """`max(x, 0)`. The gradient at 0 is 0."""
def repeat(data=None, repeats=None, axis=None, out=None, name=None) -> NDArray | Any:
    """Repeat each element along `axis`, or of the flattened input."""
def reshape(data=None, shape=(), reverse=False, target_shape=(), keep_highest=False, out=None, name=None) -> NDArray | Any:
    """The same values in another shape."""
def reshape_like(lhs=None, rhs=None, lhs_begin=None, lhs_end=None, rhs_begin=None, rhs_end=None, out=None, name=None) -> NDArray | Any:
    """`lhs` in the shape of `rhs`; or with a range of its dimensions replaced by a range from `rhs`."""
def reverse(data=None, axis=None, out=None, name=None) -> NDArray | Any:
    """Reverse the order of the values along each of `axis`."""
def rint(data=None, out=None, name=None) -> NDArray | Any:
    """Round to the nearest integer, halves downwards. The gradient is zero."""
def rmsprop_update(weight=None, grad=None, n=None, lr=None, gamma1=0.95, epsilon=1e-08, wd=0.0, rescale_grad=1.0, clip_gradient=-1.0, clip_weights=-1.0, out=None, name=None) -> NDArray | Any:
    """One step of RMSProp: `n` averages the squared gradients, whose root divides the step."""
def rmspropalex_update(weight=None, grad=None, n=None, g=None, delta=None, lr=None, gamma1=0.95, gamma2=0.9, epsilon=1e-08, wd=0.0, rescale_grad=1.0, clip_gradient=-1.0, clip_weights=-1.0, out=None, name=None) -> NDArray | Any:
    """One step of Graves's RMSProp, which divides by the gradient's deviation and has momentum `gamma2`."""
def round(data=None, out=None, name=None) -> NDArray | Any:
    """Round to the nearest integer, halves away from zero. The gradient is zero."""
def rsqrt(data=None, out=None, name=None) -> NDArray | Any:
    """`1 / sqrt(x)`."""
def sample_exponential(lam=None, shape=None, dtype=None, out=None, name=None) -> NDArray | Any:
    """`shape` random values for each element of the parameters. The distribution is exponential with rate `lam`."""
def sample_gamma(alpha=None, beta=None, shape=None, dtype=None, out=None, name=None) -> NDArray | Any:
    """`shape` random values for each element of the parameters. The distribution is gamma with shape `alpha` and scale `beta`."""
def sample_generalized_negative_binomial(mu=None, alpha=None, shape=None, dtype=None, out=None, name=None) -> NDArray | Any:
    """`shape` random values for each element of the parameters. The distribution is negative binomial with mean `mu` and variance `mu + alpha * mu**2`."""
def sample_multinomial(data=None, shape=(), get_prob=False, dtype='int32', out=None, name=None) -> NDArray | Any:
    """`shape` random classes for each line of weights along the last axis, in proportion to the weights."""
def sample_negative_binomial(k=None, p=None, shape=None, dtype=None, out=None, name=None) -> NDArray | Any:
    """`shape` random values for each element of the parameters. The distribution is negative binomial: the failures before `k` successes of probability `p`."""
def sample_normal(mu=None, sigma=None, shape=None, dtype=None, out=None, name=None) -> NDArray | Any:
    """`shape` random values for each element of the parameters. The distribution is normal, given its mean and standard deviation."""
def sample_poisson(lam=None, shape=None, dtype=None, out=None, name=None) -> NDArray | Any:
    """`shape` random values for each element of the parameters. The distribution is Poisson with mean `lam`."""
def sample_uniform(low=None, high=None, shape=None, dtype=None, out=None, name=None) -> NDArray | Any:
    """`shape` random values for each element of the parameters. The distribution is uniform on `[low, high)`."""
def scatter_nd(data=None, indices=None, shape=None, out=None, name=None) -> NDArray | Any:
    """Zeros of `shape` with `data` at `indices`: the inverse of `gather_nd`."""
def sgd_mom_update(weight=None, grad=None, mom=None, lr=None, momentum=0.0, wd=0.0, rescale_grad=1.0, clip_gradient=-1.0, out=None, name=None) -> NDArray | Any:
    """One step with momentum. The rate is inside `mom`, so a new rate leaves past steps as they were."""
def sgd_update(weight=None, grad=None, lr=None, wd=0.0, rescale_grad=1.0, clip_gradient=-1.0, out=None, name=None) -> NDArray | Any:
    """One step of gradient descent: ``weight - lr * (grad + wd * weight)``."""
def shape_array(data=None, out=None, name=None) -> NDArray | Any:
    """The input's shape, as int64."""
def shuffle(data=None, out=None, name=None) -> NDArray | Any:
    """The entries of the first axis in a random order."""
def sigmoid(data=None, out=None, name=None) -> NDArray | Any:
    """`1 / (1 + exp(-x))`."""
def sign(data=None, out=None, name=None) -> NDArray | Any:
    """-1, 0 or 1, with the input's sign; 0 for NaN."""
def signsgd_update(weight=None, grad=None, lr=None, wd=0.0, rescale_grad=1.0, clip_gradient=-1.0, out=None, name=None) -> NDArray | Any:
    """One step of length `lr` against the sign of each gradient."""
def signum_update(weight=None, grad=None, mom=None, lr=None, momentum=0.0, wd=0.0, rescale_grad=1.0, clip_gradient=-1.0, wd_lh=0.0, out=None, name=None) -> NDArray | Any:
    """One step of length `lr` along the sign of the momentum. `wd_lh` is decay that bypasses the momentum."""
def sin(data=None, out=None, name=None) -> NDArray | Any:
    """The sine of an angle in radians."""
def sinh(data=None, out=None, name=None) -> NDArray | Any:
    """The hyperbolic sine."""
def size_array(data=None, out=None, name=None) -> NDArray | Any:
    """The input's number of elements, as int64 of shape `(1,)`."""
def slice(data=None, begin=None, end=None, step=(), out=None, name=None) -> NDArray | Any:
    """A copy of `data[begin[0]:end[0]:step[0], begin[1]:end[1]:step[1], ...]`."""
def slice_axis(data=None, axis=None, begin=None, end=None, out=None, name=None) -> NDArray | Any:
    """A copy of the range `begin:end` of one axis. `end=None` runs to the end."""
def slice_like(data=None, shape_like=None, axes=(), out=None, name=None) -> NDArray | Any:
    """The leading part of `data` that is as long as `shape_like` on `axes` (by default all)."""
def smooth_l1(data=None, scalar=1.0, out=None, name=None) -> NDArray | Any:
    """Quadratic where `abs(x) < 1 / scalar**2`, and linear with slope 1 beyond."""
def softmax(data=None, length=None, axis=-1, temperature=1.0, dtype=None, use_length=False, out=None, name=None) -> NDArray | Any:
    """`exp(data / temperature)`, scaled to sum to 1 along `axis`."""
def softmax_cross_entropy(data=None, label=None, out=None, name=None) -> NDArray | Any:
    """The sum over the batch of `-log(softmax(data)[label])`. Labels are clipped to the classes."""
def softmin(data=None, axis=-1, temperature=1.0, dtype=None, use_length=False, out=None, name=None) -> NDArray | Any:
    """The `softmax` of `-data`."""
def softsign(data=None, out=None, name=None) -> NDArray | Any:
    """`x / (1 + abs(x))`."""
def sort(data=None, axis=-1, is_ascend=True, out=None, name=None) -> NDArray | Any:
    """The values in order along `axis`; with None, of the flattened input."""
def space_to_depth(data=None, block_size=None, out=None, name=None) -> NDArray | Any:
    """Gather square blocks of pixels of an NCHW array into channels: the inverse of `depth_to_space`."""
def split(data=None, num_outputs=None, axis=1, squeeze_axis=False, out=None, name=None) -> NDArray | Any:
    """Cut `axis` into `num_outputs` equal parts. `squeeze_axis` drops it from parts of length 1."""
def sqrt(data=None, out=None, name=None) -> NDArray | Any:
    """The square root."""
def square(data=None, out=None, name=None) -> NDArray | Any:
    """`x * x`."""
def squeeze(data=None, axis=None, out=None, name=None) -> NDArray | Any:
    """Remove axes of length 1: those in `axis`, or all. At least one axis remains."""
def stack(*data, axis=0, out=None, name=None) -> NDArray | Any:
    """Join arrays of one shape along a new axis."""
def stop_gradient(data=None, out=None, name=None) -> NDArray | Any:
    """The input, through which no gradient flows."""
def sum(data=None, axis=None, keepdims=False, exclude=False, out=None, name=None) -> NDArray | Any:
    """The sum. Reduces `axis` (by default all), or with `exclude` the other axes."""
def sum_axis(data=None, axis=None, keepdims=False, exclude=False, out=None, name=None) -> NDArray | Any:
    """The sum. Reduces `axis` (by default all), or with `exclude` the other axes."""
def swapaxes(data=None, dim1=0, dim2=0, out=None, name=None) -> NDArray | Any:
    """Exchange two axes."""
def take(a=None, indices=None, axis=0, mode='clip', out=None, name=None) -> NDArray | Any:
    """The entries of `axis` at `indices`. One out of range is clipped (so -1 means 0), wraps or raises."""
def tan(data=None, out=None, name=None) -> NDArray | Any:
    """The tangent of an angle in radians."""
def tanh(data=None, out=None, name=None) -> NDArray | Any:
    """The hyperbolic tangent."""
def tile(data=None, reps=None, out=None, name=None) -> NDArray | Any:
    """Repeat the whole array `reps` times along its last axes."""
def topk(data=None, axis=-1, k=1, ret_typ='indices', is_ascend=False, dtype='float32', out=None, name=None) -> NDArray | Any:
    """The `k` largest along `axis`, or smallest if `is_ascend`; `k < 1` takes all."""
def transpose(data=None, axes=(), out=None, name=None) -> NDArray | Any:
    """Put the axes in the order `axes`; by default, reverse them."""
def trunc(data=None, out=None, name=None) -> NDArray | Any:
    """Round towards zero. The gradient is zero."""
def uniform(low=0.0, high=1.0, shape=None, dtype=None, ctx=None, out=None, name=None) -> NDArray | Any:
    """Random values. The distribution is uniform on `[low, high)`."""
def unravel_index(data=None, shape=None, out=None, name=None) -> NDArray | Any:
    """Coordinates along a new first axis, from positions in a flattened array of `shape`."""
def where(condition=None, x=None, y=None, out=None, name=None) -> NDArray | Any:
    """`x` where `condition` is not 0, and otherwise `y`. A vector as the condition picks whole rows."""
def zeros_like(data=None, out=None, name=None) -> NDArray | Any:
    """Zeros with the input's shape and dtype."""
