"""`np.ndarray`: its dtypes, operators, indexing and place among other kinds of array."""

import copy
import operator
import pickle

import jax
import numpy as onp
import pytest

import jmx as mx
from jmx import MXNetError, autograd, gluon, nd, np, sym

BASE = onp.arange(24, dtype="f").reshape(2, 3, 4)
KEYS = [
    (), 1, (1, 2, 3), (..., -1), (None, 0, slice(None, None, -2)), (slice(2, 1), 0), ([1, 0], slice(None), [3, 3]),
    (0, [2, 0]), BASE > 7, (slice(None), BASE[0] % 3 == 0), (0, [True, False, True]), True, (0, False, ...),
    (..., True, 1), [], BASE[..., 0] > 5, onp.array(False),
]  # fmt: skip


def assert_equal(actual, expected):
    assert type(actual) is np.ndarray
    onp.testing.assert_array_equal(actual.asnumpy(), expected, strict=True)


def with_arrays(key):
    items = key if type(key) is tuple else (key,)
    found = tuple(np.array(item) if isinstance(item, onp.ndarray) else item for item in items)
    return found if type(key) is tuple else found[0]


class Applying(gluon.HybridBlock):
    def __init__(self, function):
        super().__init__()
        self.function = function
        self.hybridize()

    def hybrid_forward(self, F, *inputs):
        return self.function(*inputs)


def test_python_data_becomes_float32_and_an_array_keeps_its_dtype():
    assert [np.array(x).dtype for x in ([1, 2], [True], onp.arange(2), nd.ones(1, dtype="i1"))] == [
        "f",
        "?",
        "i8",
        "i1",
    ]
    assert np.array([np.array(1), np.array(2)]).tolist() == [1, 2]
    assert (np.array(3).shape, np.zeros((2, 0)).sum(1).shape, np.ones(3)[0].shape) == ((), (2,), ())


@pytest.mark.parametrize(
    ("left", "right", "result"),
    [("f2", "f4", "f4"), ("i8", "f2", "f2"), ("i1", "i4", "i4"), ("?", "u1", "u1"), ("i1", "u1", "i2")],
)
def test_two_dtypes_promote(left, right, result):
    assert (np.ones(2, left) + np.ones(2, right)).dtype == np.result_type(left, right) == result


def test_integers_never_truncate_a_float_or_a_real_result():
    whole = np.array([1, 4], "int32")
    assert_equal(whole * 2.5, onp.float32([2.5, 10]))
    assert_equal(np.sqrt(whole + 1), onp.sqrt(onp.float32([2, 5])))
    assert_equal(whole == 1.5, onp.array([False, False]))
    assert_equal(np.where(whole > 1, whole, 0.5), onp.float32([0.5, 4]))
    assert_equal(whole.clip(1.5, 3), onp.float32([1.5, 3]))
    assert whole.std().item() == 1.5
    with pytest.raises(TypeError, match="float32 result to an array of int32"):
        whole += 0.5


def test_narrow_integers_do_not_wrap_a_sum_or_the_number_beside_them():
    pixels = np.array([200, 100], "uint8")
    assert (pixels.sum().item(), pixels.cumsum().tolist(), (pixels > 150).sum().item()) == (
        300,
        [200, 300],
        1,
    )
    assert ((pixels < 300).all(), (pixels / 256)[1].item()) == (True, 100 / 256)
    assert_equal(np.minimum(pixels.astype("int32"), 2**31), onp.int32([200, 100]))
    assert_equal(np.maximum(pixels, -1), onp.uint8([200, 100]))


def test_a_running_sum_of_halves_does_not_stall():
    assert np.ones(4096, "float16").cumsum()[-1].item() == 4096


def test_rint_and_sign_follow_numpy():
    assert np.rint(np.array([0.5, 1.5, -0.5])).tolist() == [0, 2, 0]
    assert onp.isnan(np.sign(np.array(np.nan)).item())


@pytest.mark.parametrize(
    "name",
    ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and_", "or_", "xor", "lshift", "lt", "eq"],
)
def test_pythons_operators_work_on_arrays_and_in_graphs(name):
    function, a, b = getattr(operator, name), onp.int32([[3, 1], [2, 5]]), onp.int32([2, 3])

    def forms(a, b):
        return [function(a, b), function(a, 2), function(3, b), function(a, [1, 2]), -a @ abs(~b)]

    for found in (forms(np.array(a), np.array(b)), Applying(forms)(np.array(a), np.array(b))):
        for actual, expected in zip(found, forms(a, b)):
            onp.testing.assert_allclose(actual.asnumpy(), expected, 1e-6)


def test_in_place_operators_and_out_write_through_views():
    x = np.zeros((2, 2))
    row = x[1]
    row += np.array([1, 2], "float64")
    assert np.multiply(row, 3, out=row) is row
    assert_equal(x, onp.float32([[0, 0], [3, 6]]))
    with pytest.raises(ValueError, match=r"shape \(2, 2\) to shape \(2,\)"):
        row += x
    with pytest.raises(TypeError, match="bool result"):
        np.isnan(row, out=row)


@pytest.mark.parametrize("key", KEYS, ids=range(len(KEYS)))
def test_a_key_reads_writes_and_differentiates_as_in_numpy(key):
    x, expected = np.array(BASE), BASE.copy()
    x.attach_grad()
    with autograd.record():
        part = x[with_arrays(key)]
    part.backward()
    assert_equal(part, BASE[key])
    gradient = onp.zeros_like(BASE)
    onp.add.at(gradient, key, 1)
    assert_equal(x.grad, gradient)
    for value in (-1, BASE[key] * 2):
        x[with_arrays(key)] = expected[key] = value
        assert_equal(x, expected)


@pytest.mark.parametrize("key", [*KEYS[:8], (-1, slice(1, None)), (slice(None), -2)], ids=repr)
def test_a_graph_takes_every_key_but_a_mask(key):
    with mx.np_shape():
        assert_equal(Applying(lambda x: x[key])(np.array(BASE)), BASE[key])


def test_a_graph_says_why_it_cannot_take_a_key():
    with pytest.raises(IndexError, match="use where"):
        Applying(lambda x: x[x > 0])(np.ones(2))
    with pytest.raises(MXNetError):
        Applying(lambda x: x[2])(np.ones(2))
    with pytest.raises(TypeError, match="cannot be written"):
        sym.var("x").as_np_ndarray()[0] = 1


def test_a_number_is_assigned_through_a_mask_under_jit():
    @jax.jit
    def rectified(x):
        x = x.copy()
        x[x < 0] = 0
        return x

    assert_equal(rectified(np.array([[1, -2], [-3, 4]])), onp.float32([[1, 0], [0, 4]]))


@pytest.mark.filterwarnings("error")
def test_positions_and_counts_are_int32_under_jit():
    found = jax.jit(lambda x: [x.argsort(), x.argmax(), (x == 2).sum(), x % 2])(np.array([3, 2], "int32"))
    assert [each.tolist() for each in found] == [[1, 0], 0, 1, [1, 0]]
    assert {each.dtype.name for each in found} == {"int32"}


def test_the_operator_for_masks_assigns_an_array():
    found = np._internal.boolean_mask_assign_tensor(np.zeros((2, 3)), np.arange(3) != 1, np.array([5, 6]), 1)
    assert found.tolist() == [[5, 0, 6]] * 2


@pytest.mark.parametrize(
    "bad",
    [
        lambda x: x[3],
        lambda x: x[np.array([True, False])],
        lambda x: np.take(x, [3]),
        lambda x: np.delete(x, np.array([3], "int32")),
        lambda x: np.insert(x, 4, 0),
        lambda x: np.unravel_index(np.array([6], "int32"), (2, 3))[0],
    ],
)
def test_an_index_out_of_range_raises(bad):
    with pytest.raises(IndexError):
        bad(np.ones(3)).asnumpy()


def test_contiguous_parts_share_memory_and_reshape_copies():
    x = np.zeros((2, 3))
    assert [np.shares_memory(x, y) for y in (x[1], x.reshape_view(-1), x[:, 1], x.reshape(6), x.T)] == [
        1,
        1,
        0,
        0,
        0,
    ]
    assert not np.shares_memory(x[0], x[1])


def test_the_two_classes_share_memory_and_the_tape():
    classic = nd.ones(2)
    classic.attach_grad()
    with autograd.record():
        total = (classic.as_np_ndarray() * 3).sum().as_nd_ndarray() * 2
    total.backward()
    classic.as_np_ndarray()[0] = 7
    assert (type(total), classic.asnumpy().tolist()) == (nd.NDArray, [7, 1])
    assert_equal(classic.as_np_ndarray().grad, onp.float32([6, 6]))
    assert_equal(nd.relu(np.array([-1, 1])), onp.float32([0, 1]))


def test_a_graph_gives_ndarrays_even_from_nodes_without_inputs():
    found = Applying(lambda x: (x, sym.np.zeros(2)))(np.ones(1))
    assert [type(each) for each in found] == [np.ndarray] * 2


def test_second_derivatives_are_ndarrays():
    x = np.array([1, 2])
    x.attach_grad()
    with autograd.record():
        (slope,) = autograd.grad(x**3, [x], create_graph=True)
    slope.backward()
    assert_equal(slope, onp.float32([3, 12]))
    assert_equal(x.grad, onp.float32([6, 12]))


def test_integers_have_a_gradient_through_sums_but_not_remainders():
    x = np.array([5, 7], "int32")
    x.attach_grad()
    with autograd.record():
        y = (x % 3 + (x & 1) + x).sum(dtype="int64")
    y.backward()
    assert x.grad.tolist() == [1, 1]


@pytest.mark.cpu
def test_arrays_print_as_mxnets_do():
    shown = [
        repr(x) for x in (np.array(1.5), np.array([1, 2], "i"), np.ones(1) > 0, np.zeros((0, 3)), np.eye(2))
    ]
    assert shown[:4] == [
        "array(1.5)",
        "array([1, 2], dtype=int32)",
        "array([ True])",
        "array([], shape=(0, 3))",
    ]
    assert shown[4] == "array([[1., 0.],\n       [0., 1.]])"
    assert (str(np.ones(2)), f"{np.array(0.126):.2f}") == ("[1. 1.]", "0.13")


def test_copies_pickles_and_pytrees_keep_the_class():
    x = np.array([[1, 2]], "int8")
    for twin in (
        pickle.loads(pickle.dumps(x)),
        copy.deepcopy(x),
        x.copy(),
        x.detach(),
        x.as_in_ctx(mx.cpu(1)),
    ):
        assert_equal(twin, onp.int8([[1, 2]]))
    assert_equal(jax.grad(lambda y: np.square(y).sum().to_jax())(np.array([1, 2])), onp.float32([2, 4]))
    assert pickle.loads(pickle.dumps(np.sum)) is np.sum
    assert type(pickle.loads(pickle.dumps(sym.np.ones(2)))) is sym.np._Symbol


def test_numpys_own_functions_stay_on_the_tape():
    x = np.array([0, 1])
    x.attach_grad()
    with autograd.record():
        y = onp.sum(onp.concatenate([onp.exp(x), onp.float32([2, 3]) * x]))
    y.backward()
    onp.testing.assert_allclose(x.grad, [3, onp.e + 3], 1e-6)
    assert onp.eye(2)[np.array([1], "int32")].shape == (1, 2)
    host = onp.ones(2)
    host += x
    assert (type(host), host.tolist()) == (onp.ndarray, [1, 2])


def test_numpy_computes_the_rest_but_refuses_to_lose_a_gradient():
    x = np.array([3, 0, 3, 1])
    assert_equal(np.setdiff1d(x, [0]), onp.float32([1, 3]))
    assert_equal(onp.gradient(x), onp.gradient(x.asnumpy()))
    assert [each.tolist() for each in (*np.nonzero(x), *np.histogram(x, 3))] == [
        [0, 2, 3],
        [1, 1, 2],
        [0, 1, 2, 3],
    ]
    assert np.eye(2)[np.diag_indices_from(np.eye(2))].tolist() == [1, 1]
    with pytest.raises(ValueError, match="read-only"):
        onp.put(x, 0, 1)
    x.attach_grad()
    with autograd.record(), pytest.raises(MXNetError, match="no gradient"):
        np.trim_zeros(x)
    with pytest.raises(TypeError, match="do not hybridize"):
        sym.np.trim_zeros(sym.var("x"))


def test_an_attribute_held_in_an_array_is_read_at_each_call():
    x, shift = np.arange(3), np.array(1, "int32")
    assert np.roll(x, shift).tolist() == [2, 0, 1]
    shift += 1
    assert np.roll(x, shift).tolist() == [1, 2, 0]


@pytest.mark.parametrize(
    ("bad", "error", "words"),
    [
        (lambda x: np.sum(x, axes=0), TypeError, "did you mean 'axis'"),
        (lambda x: np.sum(x, 0, axis=0), TypeError, "at most once"),
        (lambda x: np.sin(x, where=False), NotImplementedError, "where=True"),
        (lambda x: np.zeros(2, order="F"), NotImplementedError, "C order"),
        (lambda x: x.reshape(2, -1), ValueError, "3 elements"),
        (lambda x: x & x, TypeError, "integers or booleans"),
        (lambda x: np.add(x, "1"), TypeError, "not str"),
        (lambda x: np.sum(sym.var("x")), TypeError, "not Symbol"),
        (lambda x: np.split(x, 2), ValueError, "equal parts"),
        (lambda x: np.average(x, weights=x - x).item(), ValueError, "sum to zero"),
    ],
)
def test_bad_arguments_are_named(bad, error, words):
    with pytest.raises(error, match=words):
        bad(np.ones(3))


def test_a_loop_trains_and_a_new_rate_compiles_nothing():
    x, w = np.ones((8, 4)), np.zeros(4)
    w.attach_grad()

    def step(rate):
        with autograd.record():
            loss = np.mean((x @ w - 1) ** 2)
        loss.backward()
        w[:] = w - rate * w.grad
        return loss.item()

    losses = [step(0.1 / (1 + i)) for i in range(20)]
    before = mx.engine.counters().compiles
    assert step(0.0123) < losses[0] / 100
    assert mx.engine.counters().compiles == before
