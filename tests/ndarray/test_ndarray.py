import copy
import operator
import pickle

import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import jmx as mx
from jmx import nd

DTYPES = ["float16", "bfloat16", "float32", "float64", "uint8", "int8", "int32", "int64"]


@pytest.mark.parametrize(
    "source", [[1, 2], np.array([1, 2]), np.array([1.0, 2.0]), (True, 2), jnp.array([1, 2])]
)
def test_arrays_default_to_float32(source):
    assert_array_equal(nd.array(source).asnumpy(), np.array([1, 2], "float32"), strict=True)


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype_is_kept(dtype):
    x = nd.array([2, 6], dtype=dtype)
    for result, expected in [(x * x + 1, [5, 37]), (nd.array(x), [2, 6]), (x > 3, [0, 1]), (12 / x, [6, 2])]:
        assert_array_equal(result.asnumpy(), np.array(expected, dtype), strict=True)
        assert result.dtype is np.dtype(dtype).type


def test_int64_is_exact():
    big = 2**60 + 5
    x = nd.array([big, 0], dtype="int64")
    x[1] = big + 1
    assert (x + 1 - big).asnumpy().tolist() == [1, 2]
    assert nd.full(1, big, dtype="int64").asscalar() == big


def test_numbers_are_first_cast_to_the_arrays_dtype():
    x = nd.array([-7, 7], dtype="int32")
    assert [(each).asnumpy().tolist() for each in (x / 2, x * 2.7, x % 0, x == 7.5)] == [
        [-3, 3],
        [-14, 14],
        [0, 0],
        [0, 1],
    ]


def test_dtypes_are_never_promoted():
    with pytest.raises(mx.MXNetError, match=r"one dtype.*float32.*int32"):
        nd.ones(2) + nd.ones(2, dtype="int32")


@pytest.mark.parametrize(
    "name", ["add", "sub", "mul", "truediv", "mod", "pow", "eq", "ne", "lt", "le", "gt", "ge"]
)
def test_python_operators_follow_numpy(name):
    apply, a, b = getattr(operator, name), np.array([[1, 2, 4]], "f"), np.array([[2], [3]], "f")
    for left, right in [(nd.array(a), nd.array(b)), (a, nd.array(b)), (nd.array(a), b)]:
        assert_allclose(apply(left, right).asnumpy(), apply(a, b), rtol=1e-6)
    assert_allclose(apply(nd.array(a), 2).asnumpy(), apply(a, 2), rtol=1e-6)
    assert_allclose(apply(np.float32(2), nd.array(a)).asnumpy(), apply(2, a), rtol=1e-6)


def test_in_place_operators_keep_the_object_and_its_shape():
    x = same = nd.ones(3)
    x += 1
    x *= nd.array([3])
    assert x is same
    with pytest.raises(mx.MXNetError, match=r"shape \(2, 3\).*shape \(3,\)"):
        x += nd.ones((2, 3))
    assert x.asnumpy().tolist() == [6, 6, 6]


def test_out_receives_the_result():
    x = nd.zeros((2, 2))
    row = x[1]
    assert nd.exp(nd.zeros(2), out=row) is row
    with pytest.raises(mx.MXNetError, match="int32"):
        nd.exp(nd.zeros(2), out=nd.zeros(2, dtype="int32"))
    assert x.asnumpy().tolist() == [[0, 0], [1, 1]]


def test_arguments_go_by_position_or_name():
    x = nd.array([[1, 5], [3, 2]])
    results = [
        nd.clip(x, 2, 3),
        nd.clip(data=x, a_max=3, a_min=2),
        x.clip(2, a_max=3),
        nd.clip(x, a_min="2", a_max="3"),
    ]
    assert [each.asnumpy().tolist() for each in results] == [[[2, 3], [3, 2]]] * 4
    with pytest.raises(TypeError, match="must be an array, not ndarray"):
        nd.dot(x, np.ones(2))


@pytest.mark.parametrize("size", [256, 100_000])
def test_host_data_is_copied_in_and_out(size):
    source = np.zeros(size, "f")
    x = nd.array(source)
    y = x + nd.from_jax(jnp.zeros(size))
    source[:] = 9
    x.asnumpy()[:] = 9
    y.asnumpy()[:] = 9
    assert not x.asnumpy().any() and not y.asnumpy().any()


def test_a_write_does_not_reach_what_was_taken_before():
    x = nd.array(np.zeros(100_000))
    taken = [x.to_jax(), x.copy(), x + nd.from_jax(jnp.zeros(1)), nd.reshape(x, shape=(10, -1))]
    x[0] = 1
    assert not any(np.asarray(each).any() for each in taken)


def test_copies_keep_subnormal_bits():
    x = nd.array([1e-40])
    for each in (x.copy(), nd.from_jax(x.to_jax()).as_in_context(mx.cpu(1)), pickle.loads(pickle.dumps(x))):
        assert each.asnumpy().tobytes() == np.float32(1e-40).tobytes()


def test_numpy_takes_arrays():
    v = nd.array([10, 20, 30])
    assert (int(np.argmax(v)), float(np.sum(v)), float(np.mean(v)), float(np.max(v))) == (2, 60, 20, 30)
    assert_array_equal(np.array(v), np.array([10, 20, 30], "f"), strict=True)
    assert np.transpose(v.reshape(1, 3)).shape == (3, 1)
    assert f"{v[0]:.1f}" == "10.0"


def test_truth_and_scalars_need_one_element():
    assert [bool(nd.array(each)) for each in ([], [0], [[2]])] == [False, False, True]
    for convert in (bool, float, nd.NDArray.asscalar):
        with pytest.raises(ValueError, match=r"\(2,\)"):
            convert(nd.ones(2))


def test_printing():
    assert str(nd.ones((1, 2), mx.cpu(1))) == "\n[[1. 1.]]\n<NDArray 1x2 @cpu(1)>"


def test_the_reshape_method_refuses_another_size():
    with pytest.raises(ValueError, match=r"\(2, 4\).*\(14,\)"):
        nd.zeros(14).reshape(2, 4)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_duplicates_are_independent(duplicate):
    x = nd.array([[1, 2], [3, 4]], mx.cpu(1), "int64")
    twin = duplicate(x[1])
    twin[0] = 0
    assert (twin.asnumpy().tolist(), twin.dtype, twin.context) == ([0, 4], np.int64, mx.cpu(1))
    assert x.sum().asscalar() == 10


def test_an_array_that_mxnet_pickled_loads():
    record = bytes.fromhex("c9fa93f9 00000000 01000000 0100000000000000 02000000 00000000 04000000 07000000")

    class AsMXNetPickles:
        def __reduce__(self):
            return nd.NDArray, (None,), {"handle": bytearray(record)}

    assert_array_equal(
        pickle.loads(pickle.dumps(AsMXNetPickles())).asnumpy(), np.array([7], "int32"), strict=True
    )


def test_dlpack_goes_both_ways():
    x = nd.array([1, 2], dtype="int64") * 2
    for each in (np.from_dlpack(x), nd.from_dlpack(x.to_dlpack_for_read()), nd.from_dlpack(x.asnumpy())):
        assert_array_equal(np.asarray(each), np.array([2, 4]), strict=True)


@pytest.mark.cpu
def test_dlpack_lends_an_array_for_writing():
    class Lent:
        def __dlpack__(self, **options):
            return x._host_array().__dlpack__(**options)

    x = nd.ones(2) * 2
    before = x.copy()
    assert nd.from_dlpack(x.to_dlpack_for_write()).asnumpy().tolist() == [2, 2]
    np.from_dlpack(Lent())[0] = 5
    assert (x.asnumpy().tolist(), before.asnumpy().tolist()) == ([5, 2], [2, 2])


@pytest.mark.cpu
def test_a_lent_array_stays_lent_after_programs_read_it():
    for x in [nd.array(np.ones(20_000)) * 2 for _ in range(4)]:  # NumPy aligns few of these as XLA wants.
        capsule = x.to_dlpack_for_write()
        lent = type("Lent", (), {"__dlpack__": lambda *_, capsule=capsule, **__: capsule})()
        address = np.from_dlpack(lent).ctypes.data
        for _ in range(3):
            (nd.from_jax(jnp.ones(1)) + x).wait_to_read()
        assert x._cell.value.data.ctypes.data == address


@pytest.mark.parametrize("dtype", ["float16", "float32", "int32"])
def test_a_literal_square_is_the_power_of_two(dtype):
    x = nd.array([-3, 0, 2], dtype=dtype)
    x.attach_grad()
    with mx.autograd.record():
        y = x**2
    y.backward()
    assert (y.dtype, y.asnumpy().tolist()) == (np.dtype(dtype), [9, 0, 4])
    assert x.grad.asnumpy().tolist() == [-6, 0, 4]


def test_from_numpy_takes_the_memory_over():
    source = np.arange(3)
    x = nd.from_numpy(source)
    with pytest.raises(ValueError, match="read-only"):
        source[0] = 1
    x[0] = 7
    assert_array_equal(x.asnumpy(), np.array([7, 1, 2]), strict=True)


@pytest.mark.parametrize("source", [[[1], [2, 3]], "abc", None, [1j], {"a": 1}])
def test_bad_data_is_refused(source):
    with pytest.raises(mx.MXNetError, match="cannot make"):
        nd.array(source)


@pytest.mark.parametrize("shape", [-1, (2, 0.5), None, (2**40, 2**40)])
def test_bad_shapes_are_refused(shape):
    with pytest.raises(mx.MXNetError, match="shape"):
        nd.zeros(shape)


@pytest.mark.parametrize(
    "ctx", [mx.cpu(1), mx.cpu(4), mx.cpu(99), mx.cpu_pinned(), mx.Context("cpu_shared", 0)]
)
@pytest.mark.cpu
def test_every_cpu_context_works(ctx):
    x = (nd.from_jax(jnp.ones(2)) * 2).as_in_context(ctx)
    with ctx:
        y = x + nd.ones(2)
    assert (y.context, y.asnumpy().tolist(), mx.current_context()) == (ctx, [3, 3], mx.cpu())
    assert y.to_jax().devices() == {ctx.device}
    assert y.copyto(nd.zeros(2, dtype="int32")).asnumpy().tolist() == [3, 3]


@pytest.mark.cpu
def test_inputs_must_share_a_device():
    with pytest.raises(mx.MXNetError, match=r"cpu\(0\) and cpu\(1\)"):
        nd.ones(2) + nd.ones(2, mx.cpu(1))


@pytest.mark.parametrize("kind", [mx.gpu, mx.tpu])
def test_a_missing_accelerator_raises_on_first_use(kind):
    ctx = kind(mx.num_gpus())
    for make in (nd.zeros, nd.ones, lambda n, ctx: nd.array([n], ctx), lambda n, ctx: nd.ones(n).copyto(ctx)):
        with pytest.raises(mx.MXNetError, match="does not exist"):
            make(2, ctx)


@pytest.mark.parametrize("shape", [(), (0, 3)])
def test_scalars_and_empty_arrays_need_no_switch(shape):
    assert_array_equal(
        (nd.zeros(shape) + nd.ones(shape)).exp().log().round().asnumpy(), np.ones(shape, "f"), strict=True
    )


def test_the_method_broadcast_like_adds_axes_in_front():
    assert_array_equal(nd.arange(3).broadcast_like(nd.ones((2, 3))).asnumpy(), [[0, 1, 2]] * 2)
