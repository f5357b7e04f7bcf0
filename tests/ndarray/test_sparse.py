import pickle
import tracemalloc

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

import jmx as mx
from jmx import autograd, engine, nd

A = np.array([[0, 2, 0], [0, 0, 0], [3, 0, -4], [0, 0, 0]], "f")
B = np.array([[0, 1, 5], [6, 0, 0], [0, 0, 0], [0, 0, 0]], "f")
KINDS = {"d": "default", "c": "csr", "r": "row_sparse"}


def test_only_what_is_there_is_stored():
    csr, rows = nd.array(A).tostype("csr"), nd.array(A).tostype("row_sparse")
    assert [each.asnumpy().tolist() for each in (csr.data, csr.indices, csr.indptr)] == [
        [2, 3, -4],
        [1, 0, 2],
        [0, 1, 1, 3, 3],
    ]
    assert (rows.indices.asnumpy().tolist(), rows.data.shape) == ([0, 2], (2, 3))


def test_scipy_goes_both_ways():
    matrix = scipy.sparse.coo_matrix(([1.0, 2.0, 3.0], ([0, 0, 1], [2, 2, 0])), (2, 3))
    x = nd.array(matrix)
    assert (x.stype, x.dtype, x.data.size) == ("csr", np.float64, 2)
    assert_array_equal(x.asscipy().toarray(), matrix.toarray())


@pytest.mark.parametrize(
    ("function", "kinds"),
    [
        (lambda a, b: a + b, "cc>c rr>r cr>d rd>d"),
        (lambda a, b: a - b, "cc>c rr>r"),
        (lambda a, b: a * b, "cc>c rr>r cd>c dr>r"),
        (lambda a, b: a / (b[:1] + 1), "cd>c rd>d"),
        (lambda a, b: nd.add_n(a, b, a), "rr>r"),
        (lambda a, b: nd.concat(a, b, dim=0), "cc>c rr>d"),
        (lambda a, b: nd.dot(a, b, transpose_a=True), "cd>r cr>r dc>d rd>d"),
        (lambda a, b: nd.dot(a, b.T), "cd>d"),
        (lambda a, b: nd.dot(a.T, b), "dc>c"),
        (lambda a, b: (a.tanh() * 2).clip(-1, 1).astype("float64"), "cd>c rd>r"),
        (lambda a, b: a.exp() + (a + 1), "cd>d rd>d"),
        (lambda a, b: a[1:3], "cd>c rd>d"),
        (lambda a, b: nd.take(a, nd.array([2, 9])), "cd>c"),
        (lambda a, b: nd.sparse.retain(a, nd.array([2, 1])), "rd>r"),
        (lambda a, b: a.norm() + a.mean() + a.sum(axis=0) + a.mean(axis=1).sum(), "cd>d rd>d"),
    ],
)
def test_values_and_gradients_equal_the_dense_ones(function, kinds):
    def run(letters):
        inputs = [nd.array(values).tostype(KINDS[letter]) for values, letter in zip((A, B), letters)]
        for each in inputs:
            each.attach_grad(stype="default")
        with autograd.record():
            out = function(*inputs)
        out.backward(nd.arange(out.size).reshape(out.shape))
        return out, [each.asnumpy() for each in (out, inputs[0].grad, inputs[1].grad)]

    expected = run("dd")[1]
    for case in kinds.split():
        out, results = run(case[:2])
        assert out.stype == KINDS[case[-1]], case
        for ours, dense in zip(results, expected):
            assert_allclose(ours, dense, rtol=1e-5, atol=1e-6, err_msg=case)


@pytest.mark.parametrize("stype", ["csr", "row_sparse"])
@pytest.mark.parametrize("values", [A, A + 9, A * 0])
def test_files_pickles_and_writes_keep_the_storage_type(tmp_path, stype, values):
    x, written = nd.array(values).tostype(stype), nd.zeros(A.shape, mx.cpu(1), stype=stype)
    nd.save(tmp_path / "x.params", [x])
    written[:] = x
    for each in (
        nd.load(tmp_path / "x.params")[0],
        pickle.loads(pickle.dumps(x)),
        written,
        x.copyto(mx.cpu(1)),
    ):
        assert each.stype == stype
        assert_array_equal(each.asnumpy(), values)


def test_indices_may_come_in_any_order():
    csr = nd.sparse.csr_matrix(([2, -4, 3], [1, 2, 0], [0, 1, 1, 3, 3]), shape=A.shape)
    rows = nd.sparse.row_sparse_array((A[[2, 0]], [2, 0]), shape=A.shape)
    for x in (csr, rows):
        assert_array_equal((x + nd.array(B).tostype(x.stype)).asnumpy(), A + B)
        with pytest.raises(mx.MXNetError, match="do not rise"):
            x.check_format()
    assert_array_equal(nd.dot(csr, nd.array(B.T)).asnumpy(), A @ B.T)


def test_scatter_operators_leave_alone_what_is_not_stored():
    csr, rows = nd.array(A).tostype("csr"), nd.array(A).tostype("row_sparse")
    assert_array_equal(nd._internal._scatter_plus_scalar(csr, 5).asnumpy(), np.where(A, A + 5, 0))
    stored = A.any(1, keepdims=True)
    assert_array_equal(nd._internal._scatter_minus_scalar(rows, 5).asnumpy(), (A - 5) * stored)
    quotient = nd._internal._scatter_elemwise_div(rows, nd.array(2 * stored + 0 * A))
    assert quotient.stype == "row_sparse"
    assert_array_equal(quotient.asnumpy(), A / 2)


def test_batch_norm_takes_sparse_inputs_whatever_its_gamma():
    def normalised(stype):
        inputs = nd.array(A), nd.ones(3), nd.zeros(3), nd.zeros(3), nd.ones(3)
        return nd.BatchNorm(*(each.tostype(stype) for each in inputs), fix_gamma=True).asnumpy()

    assert_array_equal(normalised("row_sparse"), normalised("default"))


def test_a_symbol_refuses_out():
    x = mx.sym.var("x", stype="csr")
    with pytest.raises(TypeError, match="cannot be written to"):
        mx.sym.sparse.elemwise_add(x, x, out=x)


def test_edge_id_tells_a_stored_zero_from_no_edge():
    graph = nd.sparse.csr_matrix(([0, 7], [1, 0], [0, 1, 2]), shape=(2, 2))
    found = nd.contrib.edge_id(graph, nd.array([0, 0, 1]), nd.array([0, 1, 0]))
    assert found.asnumpy().tolist() == [-1, 0, 7]
    with pytest.raises(IndexError):
        nd.contrib.edge_id(graph, nd.array([0]), nd.array([2]))


@pytest.mark.parametrize(
    ("indices", "indptr", "cause"),
    [([0, 9], [0, 1, 2], "outside"), ([1, 1], [0, 2, 2], "twice"), ([0, 1], [0, 3, 2], "indptr")],
)
def test_bad_indices_are_refused_before_use(indices, indptr, cause):
    x = nd.sparse.csr_matrix(([1, 2], indices, indptr), shape=(2, 3))
    for use in (x.check_format, x.asnumpy, lambda: nd.dot(x, nd.ones((3, 1)))):
        with pytest.raises(mx.MXNetError, match=cause):
            use()


@pytest.mark.parametrize(("lazy", "untouched"), [(True, 1), (False, 0.9)])
def test_a_lazy_update_leaves_the_other_rows(lazy, untouched):
    weight, momentum = nd.ones(A.shape), nd.zeros(A.shape)
    grad = nd.array(A).tostype("row_sparse")
    nd.sgd_mom_update(weight, grad, momentum, lr=1, wd=0.1, lazy_update=lazy, out=weight)
    assert_allclose(weight.asnumpy(), np.where(A.any(1, keepdims=True), 0.9 - A, untouched), rtol=1e-6)
    assert_allclose(momentum.asnumpy(), weight.asnumpy() - 1, atol=1e-6)


def lookup(table, ids):
    return nd.Embedding(nd.array(ids), table, *table.shape, sparse_grad=True)


def product(table, ids):
    ones = nd.sparse.csr_matrix(
        (np.ones(len(ids), "f"), ids, np.arange(len(ids) + 1)), (len(ids), len(table))
    )
    return nd.dot(ones, table)


@pytest.mark.parametrize("read", [lookup, product])
def test_a_step_on_ten_million_rows_costs_what_it_touches(read):
    table = nd.zeros((10_000_000, 8))
    table.attach_grad("add", stype="row_sparse")
    tracemalloc.start()
    for count in range(1, 20):
        if count == 3:
            before = engine.counters()
        with autograd.record():
            heads = [read(table, [9_999_999, 5, 5, *range(100, 100 + count)]), read(table, [5])]
        autograd.backward(heads, [nd.ones(each.shape) for each in heads])
        nd.sgd_update(table, table.grad, lr=1, out=table)
        table.grad[:] = 0
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert peak < 10_000_000
    assert (engine.counters() - before).compiles <= (0 if table.context.is_cpu else 1)
    assert table[[5, 6, 100, 118, 9_999_999], 0].asnumpy().tolist() == [-57, 0, -19, -1, -19]


def test_sparse_zeros_are_written_to_out():
    out = nd.ones((2, 2)).tostype("csr")
    assert nd.zeros((2, 2), stype="csr", out=out) is out
    assert not out.asnumpy().any()


def test_a_row_sparse_weight_that_fills_up_is_then_stepped_in_place():
    weight, rng = nd.zeros((200_000, 4), stype="row_sparse"), np.random.default_rng(0)
    expected = np.zeros(weight.shape, "f")
    for step in range(12):
        if step == 10:
            tracemalloc.start()
        rows = rng.choice(len(expected), 2000, replace=False)
        grad = nd.sparse.row_sparse_array((np.ones((2000, 4), "f"), rows), weight.shape)
        nd.sgd_update(weight, grad, lr=1, out=weight)
        expected[rows] -= 1
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 400_000 or not weight.context.is_cpu
    assert weight.stype == "row_sparse"
    np.testing.assert_array_equal(weight.asnumpy(), expected)
