"""What the sweep cannot show: errors, and results that differ from MXNet's on purpose."""

import jax
import numpy as np
import pytest
from ops import sweep
from ops.cases import cases_of

import jmx as mx
from jmx import autograd, engine, nd
from jmx.ops import OPERATORS

V = [10, 20, 30]


def listed(array):
    return array.asnumpy().tolist()


def gradient(function, values):
    x = nd.array(values)
    x.attach_grad()
    with autograd.record():
        y = function(x)
    y.backward()
    return listed(x.grad)


@pytest.mark.parametrize("shape", [(2, 4), (4, 4), (-1, 4), (-1, -1), (0, 0), (-4, 3, -1), (-3,), (-5,)])
def test_a_reshape_that_does_not_fit_names_both_shapes(shape):
    with pytest.raises(mx.MXNetError) as error:
        nd.reshape(nd.arange(14), shape=shape)
    assert "(14,)" in str(error.value) and str(shape) in str(error.value)


def test_the_reshape_method_raises_value_error():
    with pytest.raises(ValueError):
        nd.arange(14).reshape((2, 4))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: x.sum(axis=2), "sum: axis 2 is out of range"),
        (lambda x: x.sum(axis=(0, -2)), "repeated"),
        (lambda x: x.transpose((0,)), "must list all 2 axes"),
        (lambda x: x.squeeze(0), "squeeze"),
        (lambda x: nd.dot(x, x), "lengths 3 and 2"),
        (lambda x: nd.batch_dot(x, x), "batches of matrices"),
        (lambda x: nd.concat(x, x.T), r"Concat.*\(2, 3\).*\(3, 2\)"),
        (lambda x: nd.concat(x, x.astype("int32")), "one dtype"),
        (lambda x: nd.split(x, 2), "does not divide"),
        (lambda x: nd.split_v2(x, (2, 1), axis=1), "must rise"),
        (lambda x: x.slice_axis(1, 1, 4), "not a range"),
        (lambda x: nd.slice_like(x, x.T), "longer than data"),
        (lambda x: nd.broadcast_to(x, (4, 3)), "cannot broadcast axis 0"),
        (lambda x: nd.pick(x, nd.zeros(3)), r"index of shape \(2,\)"),
        (lambda x: nd.where(nd.ones(3), x, x), "one value for each row"),
        (lambda x: nd.diag(x, k=3), "no diagonal"),
        (lambda x: nd.tile(x, (1, 0)), "must be positive"),
        (lambda x: nd.topk(x, k=4), "exceeds"),
        (lambda x: nd.Embedding(x, x, input_dim=5, output_dim=3), r"\(5, 3\)"),
        (lambda x: nd.contrib.boolean_mask(x, nd.ones(3)), "as long as axis 0"),
        (lambda x: nd.SequenceMask(x, nd.ones(2), use_sequence_length=True), "one length for each"),
        (lambda x: nd.add_n(x, x.T), "one shape"),
        (lambda x: nd.arange(0, 3, 0), "step cannot be 0"),
        (lambda x: nd.moveaxis(x, (0, 1), 0), "same number"),
        (lambda x: nd.maximum(x, [1]), "NDArrays and numbers"),
    ],
)
def test_bad_arguments_raise_at_the_call_and_name_the_cause(call, message):
    with pytest.raises(mx.MXNetError, match=message):
        call(nd.ones((2, 3)))


@pytest.mark.parametrize(
    "call",
    [
        lambda v, at: nd.take(v, at, mode="raise"),
        lambda v, at: nd.gather_nd(v, at.reshape(1, 2)),
        lambda v, at: nd.scatter_nd(v[:2], at.reshape(1, 2), shape=(3,)),
        lambda v, at: nd.contrib.index_copy(v, at, v[:2]),
    ],
)
def test_an_index_out_of_range_raises_by_the_next_read(call):
    with pytest.raises(IndexError, match="out of range"):
        call(nd.array(V), nd.array([1, 7])).asnumpy()


def test_take_pick_and_embedding_clip_their_indices():
    v, at = nd.array(V), nd.array([7, -1, np.inf])
    assert listed(nd.take(v, at)) == [30, 10, 30]
    assert listed(nd.pick(nd.stack(v, v, v), at)) == [30, 10, 30]
    assert listed(nd.Embedding(at, v.reshape(3, 1), 3, 1)) == [[30], [10], [30]]


@pytest.mark.parametrize(
    ("function", "at", "expected"),
    [
        (lambda x: x.prod(axis=1), [[0, 3], [4, 6]], [[3, 0], [6, 4]]),
        (nd.abs, [0], [0]),
        (lambda x: nd.maximum(x, 0), [0], [1]),
        (lambda x: x.clip(0, 1), [0, 1], [1, 1]),
        (nd.max, [3, 3], [1, 1]),
        (nd.norm, [0, 0], [0, 0]),
        (nd.smooth_l1, [1e30], [1]),
        (nd.sigmoid, [-200, 200], [0, 0]),
        (nd.nansum, [np.nan, 2], [0, 1]),
        (lambda x: nd.take(x, nd.array([7, -1])), V, [1, 0, 1]),
    ],
)
def test_gradients_at_zeros_ties_and_extremes(function, at, expected):
    assert gradient(function, at) == expected


@pytest.mark.parametrize(
    ("function", "second"),
    [
        (lambda x: nd.max(x**2), [0, 2]),
        (nd.prod, [1, 1]),
        (nd.arcsinh, [-3 / 10**1.5, -4 / 17**1.5]),
        (nd.norm, [4 / 125, -3 / 125]),
        (lambda x: nd.pick(x, nd.array([1])) ** 2, [0, 2]),
        (lambda x: nd.sort(x).abs() ** 3, [18, 24]),
    ],
)
def test_second_derivatives_pass_through_custom_gradients(function, second):
    found = gradient(lambda x: autograd.grad(function(x), [x], create_graph=True)[0], [3, 4])
    np.testing.assert_allclose(found, second, rtol=1e-5)


@pytest.mark.parametrize("search", [nd.argmax, lambda x, axis: nd.topk(x, axis, dtype="uint8")])
def test_an_index_that_the_dtype_cannot_hold_raises(search):
    peaks = np.eye(400, dtype="uint8")
    assert listed(search(nd.array(peaks[200], dtype="uint8"), 0)) == [200]
    with pytest.raises(mx.MXNetError, match="uint8 cannot hold"):
        search(nd.array(peaks[300], dtype="uint8"), 0).asnumpy()


def test_argmax_raises_past_the_integers_of_float32():
    x = nd.zeros(2**24 + 4)
    x[2**24 + 3] = 1
    with pytest.raises(mx.MXNetError, match="float32 cannot hold"):
        x.argmax(0).asnumpy()


def test_a_mask_that_keeps_nothing_gives_an_empty_array():
    assert nd.contrib.boolean_mask(nd.ones(3), nd.zeros(3)).shape == (0,)


def test_integer_division_truncates_and_halves_round_outwards():
    halves = nd.array([-7, 7], dtype="int32") / 2
    assert (halves.dtype, listed(halves)) == (np.int32, [-3, 3])
    assert listed(nd.round(nd.array([0.5, 2.5]))) == [1, 3]


def test_equal_values_keep_their_order_when_sorted():
    ones = nd.ones(100)
    assert listed(nd.topk(ones, k=4)) == listed(nd.argsort(ones, is_ascend=False))[:4] == [0, 1, 2, 3]


def test_the_mean_of_small_integers_does_not_wrap():
    assert listed(nd.array([200, 100], dtype="uint8").mean()) == [150]


def test_the_uniform_density_is_zero_outside_its_bounds():
    assert listed(nd.random_pdf_uniform(nd.array([[-1, 1, 3]]), nd.zeros(1), nd.full(1, 2))) == [[0, 0.5, 0]]


def test_a_slice_is_a_copy_and_new_offsets_compile_nothing():
    x = nd.arange(2**20).reshape(-1, 4)

    def corner(row):
        return x.slice_axis(0, row, row + 9).slice((1, 1), (9, 3)).min().asscalar()

    for row in range(40):
        corner(row)
    before = engine.counters()
    assert [corner(row) for row in [100, 200] * 9] == [405, 805] * 9
    assert (engine.counters() - before).compiles == 0
    nd.slice_axis(x, axis=0, begin=0, end=1)[:] = -1
    assert listed(x[0]) == [0, 1, 2, 3]


def test_small_arrays_of_new_shapes_compile_nothing():
    nd.random.normal(shape=3).asnumpy()
    before = engine.counters()
    for length in range(3, 30):
        x = nd.random.normal(shape=(length, 4))
        kept = nd.contrib.boolean_mask(x, x[:, 0] > -9)
        nd.concat(kept.tanh(), nd.ones((1, 4)), dim=0).square().mean().asscalar()
    assert (engine.counters() - before).compiles == 0


@pytest.mark.parametrize("family", ["unary", "reductions", "shapes", "gathering", "samplers", "variates"])
@pytest.mark.filterwarnings("error")
def test_operators_trace_in_a_jit_that_has_no_64_bits(family):
    def check(case):
        outputs = jax.eval_shape(lambda arrays: sweep.apply(case, arrays, jax.numpy)[0], case.arrays())
        assert len(outputs) == len(OPERATORS[case.op].output_names(OPERATORS[case.op].parse(case.attrs)))

    sweep.check_each([case for case in cases_of(family) if "64" not in str(case)], check)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("add", np.add),
        ("subtract", np.subtract),
        ("multiply", np.multiply),
        ("divide", np.divide),
        ("modulo", np.mod),
        ("power", np.power),
        ("maximum", np.maximum),
        ("minimum", np.minimum),
        ("equal", np.equal),
        ("not_equal", np.not_equal),
        ("greater", np.greater),
        ("greater_equal", np.greater_equal),
        ("lesser", np.less),
        ("lesser_equal", np.less_equal),
        ("logical_and", np.logical_and),
        ("logical_or", np.logical_or),
        ("logical_xor", np.logical_xor),
    ],
)
def test_binary_functions_take_a_number_on_either_side(name, expected):
    function, x = getattr(nd, name), np.float32([1, 2, 4])
    np.testing.assert_array_equal(listed(function(nd.array(x), 2)), expected(x, 2))
    np.testing.assert_array_equal(listed(function(2, nd.array(x))), expected(2, x))
    np.testing.assert_array_equal(
        listed(function(nd.array(x[:, None]), nd.array(x))), expected(x[:, None], x)
    )
    assert function(4, 2) == expected(4, 2)


def test_the_hand_written_functions_agree_with_numpy():
    x = np.arange(24, dtype="float32").reshape(2, 3, 4)
    array, same = nd.array(x), np.testing.assert_array_equal
    same(listed(nd.moveaxis(array, (0, -1), (1, 0))), np.moveaxis(x, (0, -1), (1, 0)))
    same(listed(nd.concatenate([array, array], axis=2)), np.concatenate([x, x], 2))
    same(listed(nd.split_v2(array, (1, 3), axis=2)[1]), x[..., 1:3])
    same(listed(nd.split_v2(array, 2)[1]), x[1:])
    same(listed(nd.histogram(array, 4)[0]), np.histogram(x, 4)[0])
    same(listed(nd.histogram(array, nd.array([2, 5, 23]))[0]), np.histogram(x, [2, 5, 23])[0])
    same(listed(nd.linspace(0, 1, 5)), np.linspace(0, 1, 5))
    same(listed(nd.onehot_encode(nd.array([0, 1]), nd.zeros((2, 3)))), listed(nd.eye(2, 3)))


def test_all_finite_can_keep_an_earlier_failure():
    verdict = nd.all_finite(nd.array([np.nan]))
    nd.multi_all_finite(nd.ones(2), num_arrays=1, init_output=False, out=verdict)
    assert listed(verdict) == [0]


@pytest.mark.parametrize(("narrow", "common"), [(False, np.float32), (True, np.float16)])
def test_multicast_gives_floats_one_dtype_and_leaves_integers(narrow, common):
    arrays = [nd.ones(1, dtype=dtype) for dtype in ("float16", "float32", "int32")]
    results = nd.amp_multicast(*arrays, num_outputs=3, cast_narrow=narrow)
    assert [each.dtype for each in results] == [common, common, np.int32]
