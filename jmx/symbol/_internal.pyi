# Written by tools/stubs.py; do not edit.
# fmt: off
# ruff: noqa
# mypy: allow-untyped-defs, allow-incomplete-defs
from typing import Any

from jmx.symbol.symbol import Symbol

def _Div(lhs=None, rhs=None, name=None, attr=None) -> Symbol | Any:
    """The quotient. Integers truncate towards zero, and give 0 for a divisor of 0. The shapes must be equal."""
def _Hypot(lhs=None, rhs=None, name=None, attr=None) -> Symbol | Any:
    """The hypotenuse of a right triangle with these legs. The shapes must be equal."""
def _Maximum(lhs=None, rhs=None, name=None, attr=None) -> Symbol | Any:
    """The larger operand. In a tie the gradient goes to the left. The shapes must be equal."""
def _Minimum(lhs=None, rhs=None, name=None, attr=None) -> Symbol | Any:
    """The smaller operand. In a tie the gradient goes to the left. The shapes must be equal."""
def _Minus(lhs=None, rhs=None, name=None, attr=None) -> Symbol | Any:
    """The difference. The shapes must be equal."""
def _Mod(lhs=None, rhs=None, name=None, attr=None) -> Symbol | Any:
    """The remainder, with the divisor's sign; 0 for a divisor of 0. The shapes must be equal."""
def _Mul(lhs=None, rhs=None, name=None, attr=None) -> Symbol | Any:
    """The product. The shapes must be equal."""
def _Plus(lhs=None, rhs=None, name=None, attr=None) -> Symbol | Any:
    """The sum. The shapes must be equal."""
def _Power(lhs=None, rhs=None, name=None, attr=None) -> Symbol | Any:
    """The left operand to the power of the right. The shapes must be equal."""
def _adamw_update(weight=None, grad=None, mean=None, var=None, rescale_grad=None, lr=None, beta1=0.9, beta2=0.999, epsilon=1e-08, wd=0.0, eta=None, clip_gradient=-1.0, name=None, attr=None) -> Symbol | Any:
    """One step of Adam with decoupled decay, times `eta`. None is taken if `rescale_grad` is 0 or not finite."""
def _add(lhs=None, rhs=None, name=None, attr=None) -> Symbol | Any:
    """The sum. The shapes must be equal."""
def _aligned_weights(weights=None, loss=None, axis=-1, name=None, attr=None) -> Symbol | Any:
    """`weights`, with the `axis` of length 1 that `loss` has, if that is all they lack. MXNet has no such operator."""
def _arange(start=None, stop=None, step=1.0, repeat=1, dtype='float32', name=None, attr=None) -> Symbol | Any:
    """The values in `[start, stop)`, or without `stop` in `[0, start)`, each `repeat` times."""
def _assign(data, value, starts, *arrays, spans=None, pattern=None, name=None, attr=None) -> Symbol | Any:
    """`data` with `value` in the places that `_index` reads. If an index is out of range, nothing changes."""
def _backward_gather_nd(data=None, indices=None, shape=None, name=None, attr=None) -> Symbol | Any:
    """`scatter_nd` that sums the values of repeated indices."""
def _copy(data=None, name=None, attr=None) -> Symbol | Any:
    """The input, unchanged."""
def _copyto(data=None, name=None, attr=None) -> Symbol | Any:
    """The input, unchanged."""
def _crop_assign(lhs=None, rhs=None, begin=None, end=None, step=(), name=None, attr=None) -> Symbol | Any:
    """`lhs` with `rhs` in place of the part that `slice` would give."""
def _crop_assign_scalar(data=None, scalar=0, begin=None, end=None, step=(), name=None, attr=None) -> Symbol | Any:
    """`data` with `scalar` throughout the part that `slice` would give."""
def _div(lhs=None, rhs=None, name=None, attr=None) -> Symbol | Any:
    """The quotient. Integers truncate towards zero, and give 0 for a divisor of 0. The shapes must be equal."""
def _div_scalar(data=None, scalar=1, name=None, attr=None) -> Symbol | Any:
    """The quotient. Integers truncate towards zero, and give 0 for a divisor of 0. The right operand is `scalar`."""
def _equal(lhs=None, rhs=None, name=None, attr=None) -> Symbol | Any:
    """1 where the operands are equal and otherwise 0, in the input's dtype. The shapes must be equal."""
def _equal_scalar(data=None, scalar=1, name=None, attr=None) -> Symbol | Any:
    """1 where the operands are equal and otherwise 0, in the input's dtype. The right operand is `scalar`."""
def _eye(N=None, M=0, k=0, dtype='float32', name=None, attr=None) -> Symbol | Any:
    """An `N` by `M` matrix (square if `M` is 0) with ones on its `k`-th diagonal."""
def _fit(data=None, shape=None, name=None, attr=None) -> Symbol | Any:
    """`data` broadcast to `shape`, as the right side of an assignment: leading axes of 1 may be dropped."""
def _full(shape=None, dtype='float32', value=None, name=None, attr=None) -> Symbol | Any:
    """An array that holds `value` everywhere."""
def _grad_add(lhs=None, rhs=None, name=None, attr=None) -> Symbol | Any:
    """The sum. The shapes must be equal."""
def _greater(lhs=None, rhs=None, name=None, attr=None) -> Symbol | Any:
    """1 where the left operand is larger and otherwise 0, in the input's dtype. The shapes must be equal."""
def _greater_equal(lhs=None, rhs=None, name=None, attr=None) -> Symbol | Any:
    """1 where the left operand is larger or equal and otherwise 0, in the input's dtype. The shapes must be equal."""
def _greater_equal_scalar(data=None, scalar=1, name=None, attr=None) -> Symbol | Any:
    """1 where the left operand is larger or equal and otherwise 0, in the input's dtype. The right operand is `scalar`."""
def _greater_scalar(data=None, scalar=1, name=None, attr=None) -> Symbol | Any:
    """1 where the left operand is larger and otherwise 0, in the input's dtype. The right operand is `scalar`."""
def _histogram(data=None, bins=None, bin_cnt=None, range=None, name=None, attr=None) -> Symbol | Any:
    """The int64 counts and the edges of bins: those in `bins`, or `bin_cnt` equal ones over `range`."""
def _hypot(lhs=None, rhs=None, name=None, attr=None) -> Symbol | Any:
    """The hypotenuse of a right triangle with these legs. The shapes must be equal."""
def _hypot_scalar(data=None, scalar=1, name=None, attr=None) -> Symbol | Any:
    """The hypotenuse of a right triangle with these legs. The right operand is `scalar`."""
def _identity_with_attr_like_rhs(lhs=None, rhs=None, name=None, attr=None) -> Symbol | Any:
    """`lhs`. In a graph, it tells inference that both inputs have one shape."""
def _index(data, starts, *arrays, spans=None, pattern=None, shape=None, name=None, attr=None) -> Symbol | Any:
    """Index, by `pattern`, the block of `data` that begins at `starts`."""
def _lesser(lhs=None, rhs=None, name=None, attr=None) -> Symbol | Any:
    """1 where the left operand is smaller and otherwise 0, in the input's dtype. The shapes must be equal."""
def _lesser_equal(lhs=None, rhs=None, name=None, attr=None) -> Symbol | Any:
    """1 where the left operand is smaller or equal and otherwise 0, in the input's dtype. The shapes must be equal."""
def _lesser_equal_scalar(data=None, scalar=1, name=None, attr=None) -> Symbol | Any:
    """1 where the left operand is smaller or equal and otherwise 0, in the input's dtype. The right operand is `scalar`."""
def _lesser_scalar(data=None, scalar=1, name=None, attr=None) -> Symbol | Any:
    """1 where the left operand is smaller and otherwise 0, in the input's dtype. The right operand is `scalar`."""
def _linspace(start=None, stop=None, num=None, endpoint=True, dtype='float32', name=None, attr=None) -> Symbol | Any:
    """`num` evenly spaced values from `start` to `stop`, which is left out unless `endpoint`."""
def _log_likelihood(data=None, label=None, axis=-1, name=None, attr=None) -> Symbol | Any:
    """`pick(log_softmax(data, axis), label, axis, keepdims=True)`, for arrays. MXNet has no such operator."""
def _logical_and(lhs=None, rhs=None, name=None, attr=None) -> Symbol | Any:
    """1 where neither operand is 0 and otherwise 0, in the input's dtype. The shapes must be equal."""
def _logical_and_scalar(data=None, scalar=1, name=None, attr=None) -> Symbol | Any:
    """1 where neither operand is 0 and otherwise 0, in the input's dtype. The right operand is `scalar`."""
def _logical_or(lhs=None, rhs=None, name=None, attr=None) -> Symbol | Any:
    """1 where an operand is not 0 and otherwise 0, in the input's dtype. The shapes must be equal."""
def _logical_or_scalar(data=None, scalar=1, name=None, attr=None) -> Symbol | Any:
    """1 where an operand is not 0 and otherwise 0, in the input's dtype. The right operand is `scalar`."""
def _logical_xor(lhs=None, rhs=None, name=None, attr=None) -> Symbol | Any:
    """1 where just one operand is 0 and otherwise 0, in the input's dtype. The shapes must be equal."""
def _logical_xor_scalar(data=None, scalar=1, name=None, attr=None) -> Symbol | Any:
    """1 where just one operand is 0 and otherwise 0, in the input's dtype. The right operand is `scalar`."""
def _maximum(lhs=None, rhs=None, name=None, attr=None) -> Symbol | Any:
    """The larger operand. In a tie the gradient goes to the left. The shapes must be equal."""
def _maximum_scalar(data=None, scalar=1, name=None, attr=None) -> Symbol | Any:
    """The larger operand. In a tie the gradient goes to the left. The right operand is `scalar`."""
def _minimum(lhs=None, rhs=None, name=None, attr=None) -> Symbol | Any:
    """The smaller operand. In a tie the gradient goes to the left. The shapes must be equal."""
def _minimum_scalar(data=None, scalar=1, name=None, attr=None) -> Symbol | Any:
    """The smaller operand. In a tie the gradient goes to the left. The right operand is `scalar`."""
def _minus(lhs=None, rhs=None, name=None, attr=None) -> Symbol | Any:
    """The difference. The shapes must be equal."""
def _minus_scalar(data=None, scalar=1, name=None, attr=None) -> Symbol | Any:
    """The difference. The right operand is `scalar`."""
def _mod(lhs=None, rhs=None, name=None, attr=None) -> Symbol | Any:
    """The remainder, with the divisor's sign; 0 for a divisor of 0. The shapes must be equal."""
def _mod_scalar(data=None, scalar=1, name=None, attr=None) -> Symbol | Any:
    """The remainder, with the divisor's sign; 0 for a divisor of 0. The right operand is `scalar`."""
def _mp_adamw_update(weight=None, grad=None, mean=None, var=None, weight32=None, rescale_grad=None, lr=None, beta1=0.9, beta2=0.999, epsilon=1e-08, wd=0.0, eta=None, clip_gradient=-1.0, name=None, attr=None) -> Symbol | Any:
    """`_adamw_update` of the master copy `weight32`, which gives the new weight."""
def _mul(lhs=None, rhs=None, name=None, attr=None) -> Symbol | Any:
    """The product. The shapes must be equal."""
def _mul_scalar(data=None, scalar=1, name=None, attr=None) -> Symbol | Any:
    """The product. The right operand is `scalar`."""
def _not_equal(lhs=None, rhs=None, name=None, attr=None) -> Symbol | Any:
    """1 where the operands differ and otherwise 0, in the input's dtype. The shapes must be equal."""
def _not_equal_scalar(data=None, scalar=1, name=None, attr=None) -> Symbol | Any:
    """1 where the operands differ and otherwise 0, in the input's dtype. The right operand is `scalar`."""
def _ones(shape=(), dtype='float32', name=None, attr=None) -> Symbol | Any:
    """An array of ones."""
def _plus(lhs=None, rhs=None, name=None, attr=None) -> Symbol | Any:
    """The sum. The shapes must be equal."""
def _plus_scalar(data=None, scalar=1, name=None, attr=None) -> Symbol | Any:
    """The sum. The right operand is `scalar`."""
def _power(lhs=None, rhs=None, name=None, attr=None) -> Symbol | Any:
    """The left operand to the power of the right. The shapes must be equal."""
def _power_scalar(data=None, scalar=1, name=None, attr=None) -> Symbol | Any:
    """The left operand to the power of the right. The right operand is `scalar`."""
def _random_exponential(lam=1.0, shape=None, dtype=None, name=None, attr=None) -> Symbol | Any:
    """Random values. The distribution is exponential with rate `lam`."""
def _random_exponential_like(data=None, lam=1.0, name=None, attr=None) -> Symbol | Any:
    """Random values in the input's shape and dtype. The distribution is exponential with rate `lam`."""
def _random_gamma(alpha=1.0, beta=1.0, shape=None, dtype=None, name=None, attr=None) -> Symbol | Any:
    """Random values. The distribution is gamma with shape `alpha` and scale `beta`."""
def _random_gamma_like(data=None, alpha=1.0, beta=1.0, name=None, attr=None) -> Symbol | Any:
    """Random values in the input's shape and dtype. The distribution is gamma with shape `alpha` and scale `beta`."""
def _random_generalized_negative_binomial(mu=1.0, alpha=1.0, shape=None, dtype=None, name=None, attr=None) -> Symbol | Any:
    """Random values. The distribution is negative binomial with mean `mu` and variance `mu + alpha * mu**2`."""
def _random_generalized_negative_binomial_like(data=None, mu=1.0, alpha=1.0, name=None, attr=None) -> Symbol | Any:
    """Random values in the input's shape and dtype. The distribution is negative binomial with mean `mu` and variance `mu + alpha * mu**2`."""
def _random_negative_binomial(k=1, p=1.0, shape=None, dtype=None, name=None, attr=None) -> Symbol | Any:
    """Random values. The distribution is negative binomial: the failures before `k` successes of probability `p`."""
def _random_negative_binomial_like(data=None, k=1, p=1.0, name=None, attr=None) -> Symbol | Any:
    """Random values in the input's shape and dtype. The distribution is negative binomial: the failures before `k` successes of probability `p`."""
def _random_normal(loc=0.0, scale=1.0, shape=None, dtype=None, name=None, attr=None) -> Symbol | Any:
    """Random values. The distribution is normal, given its mean and standard deviation."""
def _random_normal_like(data=None, loc=0.0, scale=1.0, name=None, attr=None) -> Symbol | Any:
    """Random values in the input's shape and dtype. The distribution is normal, given its mean and standard deviation."""
def _random_pdf_dirichlet(sample=None, alpha=None, is_log=False, name=None, attr=None) -> Symbol | Any:
    """The density of the Dirichlet distribution, whose points lie along the last axis. With `is_log`, its logarithm."""
def _random_pdf_exponential(sample=None, lam=None, is_log=False, name=None, attr=None) -> Symbol | Any:
    """The density of the exponential distribution with rate `lam`. With `is_log`, its logarithm."""
def _random_pdf_gamma(sample=None, alpha=None, beta=None, is_log=False, name=None, attr=None) -> Symbol | Any:
    """The density of the gamma distribution with shape `alpha` and rate (not scale) `beta`. With `is_log`, its logarithm."""
def _random_pdf_generalized_negative_binomial(sample=None, mu=None, alpha=None, is_log=False, name=None, attr=None) -> Symbol | Any:
    """The probability under the negative binomial with mean `mu` and variance `mu + alpha * mu**2`. With `is_log`, its logarithm."""
def _random_pdf_negative_binomial(sample=None, k=None, p=None, is_log=False, name=None, attr=None) -> Symbol | Any:
    """The probability of `sample` failures before `k` successes of probability `p`. With `is_log`, its logarithm."""
def _random_pdf_normal(sample=None, mu=None, sigma=None, is_log=False, name=None, attr=None) -> Symbol | Any:
    """The density of the normal distribution. With `is_log`, its logarithm."""
def _random_pdf_poisson(sample=None, lam=None, is_log=False, name=None, attr=None) -> Symbol | Any:
    """The probability under the Poisson distribution with mean `lam`. With `is_log`, its logarithm."""
def _random_pdf_uniform(sample=None, low=None, high=None, is_log=False, name=None, attr=None) -> Symbol | Any:
    """The density of the uniform distribution on `[low, high]`. With `is_log`, its logarithm."""
def _random_poisson(lam=1.0, shape=None, dtype=None, name=None, attr=None) -> Symbol | Any:
    """Random values. The distribution is Poisson with mean `lam`."""
def _random_poisson_like(data=None, lam=1.0, name=None, attr=None) -> Symbol | Any:
    """Random values in the input's shape and dtype. The distribution is Poisson with mean `lam`."""
def _random_randint(low=None, high=None, shape=None, dtype='int32', name=None, attr=None) -> Symbol | Any:
    """Random integers, uniform on `[low, high)`."""
def _random_uniform(low=0.0, high=1.0, shape=None, dtype=None, name=None, attr=None) -> Symbol | Any:
    """Random values. The distribution is uniform on `[low, high)`."""
def _random_uniform_like(data=None, low=0.0, high=1.0, name=None, attr=None) -> Symbol | Any:
    """Random values in the input's shape and dtype. The distribution is uniform on `[low, high)`."""
def _ravel_multi_index(data=None, shape=None, name=None, attr=None) -> Symbol | Any:
    """Positions in a flattened array of `shape`, from coordinates on axis 0. `shape[0]` may be -1."""
def _rdiv_scalar(data=None, scalar=1, name=None, attr=None) -> Symbol | Any:
    """The quotient. Integers truncate towards zero, and give 0 for a divisor of 0. The left operand is `scalar`."""
def _rminus_scalar(data=None, scalar=1, name=None, attr=None) -> Symbol | Any:
    """The difference. The left operand is `scalar`."""
def _rmod_scalar(data=None, scalar=1, name=None, attr=None) -> Symbol | Any:
    """The remainder, with the divisor's sign; 0 for a divisor of 0. The left operand is `scalar`."""
def _rnn_param_concat(*data, dim=1, name=None, attr=None) -> Symbol | Any:
    """Join the flattened weights of recurrent layers into the `parameters` of `RNN`."""
def _rpower_scalar(data=None, scalar=1, name=None, attr=None) -> Symbol | Any:
    """The left operand to the power of the right. The left operand is `scalar`."""
def _sample_exponential(lam=None, shape=None, dtype=None, name=None, attr=None) -> Symbol | Any:
    """`shape` random values for each element of the parameters. The distribution is exponential with rate `lam`."""
def _sample_gamma(alpha=None, beta=None, shape=None, dtype=None, name=None, attr=None) -> Symbol | Any:
    """`shape` random values for each element of the parameters. The distribution is gamma with shape `alpha` and scale `beta`."""
def _sample_generalized_negative_binomial(mu=None, alpha=None, shape=None, dtype=None, name=None, attr=None) -> Symbol | Any:
    """`shape` random values for each element of the parameters. The distribution is negative binomial with mean `mu` and variance `mu + alpha * mu**2`."""
def _sample_multinomial(data=None, shape=(), get_prob=False, dtype='int32', name=None, attr=None) -> Symbol | Any:
    """`shape` random classes for each line of weights along the last axis, in proportion to the weights."""
def _sample_negative_binomial(k=None, p=None, shape=None, dtype=None, name=None, attr=None) -> Symbol | Any:
    """`shape` random values for each element of the parameters. The distribution is negative binomial: the failures before `k` successes of probability `p`."""
def _sample_normal(mu=None, sigma=None, shape=None, dtype=None, name=None, attr=None) -> Symbol | Any:
    """`shape` random values for each element of the parameters. The distribution is normal, given its mean and standard deviation."""
def _sample_poisson(lam=None, shape=None, dtype=None, name=None, attr=None) -> Symbol | Any:
    """`shape` random values for each element of the parameters. The distribution is Poisson with mean `lam`."""
def _sample_uniform(low=None, high=None, shape=None, dtype=None, name=None, attr=None) -> Symbol | Any:
    """`shape` random values for each element of the parameters. The distribution is uniform on `[low, high)`."""
def _sample_unique_zipfian(range_max=None, shape=None, name=None, attr=None) -> Symbol | Any:
    """Rows of distinct log-uniform classes below `range_max`, and the number of draws that each row took."""
def _scatter_elemwise_div(lhs=None, rhs=None, name=None, attr=None) -> Symbol | Any:
    """The quotient. What a sparse left operand does not store stays 0."""
def _scatter_minus_scalar(data=None, scalar=1, name=None, attr=None) -> Symbol | Any:
    """The difference from `scalar`. What a sparse left operand does not store stays 0."""
def _scatter_plus_scalar(data=None, scalar=1, name=None, attr=None) -> Symbol | Any:
    """The sum with `scalar`. What a sparse left operand does not store stays 0."""
def _set_window(data=None, value=None, offset=None, name=None, attr=None) -> Symbol | Any:
    """`data` with `value` in place of the elements from `offset` on."""
def _shuffle(data=None, name=None, attr=None) -> Symbol | Any:
    """The entries of the first axis in a random order."""
def _slice_assign(lhs=None, rhs=None, begin=None, end=None, step=(), name=None, attr=None) -> Symbol | Any:
    """`lhs` with `rhs` in place of the part that `slice` would give."""
def _slice_assign_scalar(data=None, scalar=0, begin=None, end=None, step=(), name=None, attr=None) -> Symbol | Any:
    """`data` with `scalar` throughout the part that `slice` would give."""
def _split_v2(data=None, indices=None, axis=1, squeeze_axis=False, sections=0, name=None, attr=None) -> Symbol | Any:
    """Cut `axis` into `sections` equal parts, or into parts that start at each of `indices`."""
def _square_sum(data=None, axis=None, keepdims=False, exclude=False, name=None, attr=None) -> Symbol | Any:
    """The sum of squares. Reduces `axis` (by default all), or with `exclude` the other axes."""
def _sub(lhs=None, rhs=None, name=None, attr=None) -> Symbol | Any:
    """The difference. The shapes must be equal."""
def _unravel_index(data=None, shape=None, name=None, attr=None) -> Symbol | Any:
    """Coordinates along a new first axis, from positions in a flattened array of `shape`."""
def _window(data=None, offset=None, shape=None, name=None, attr=None) -> Symbol | Any:
    """The elements from `offset` on, in row-major order, as an array of `shape`."""
def _zeros(shape=(), dtype='float32', name=None, attr=None) -> Symbol | Any:
    """An array of zeros."""
