import numpy as np
import pytest

import jmx as mx
from jmx import autograd, gluon, nd

DECAY = {"learning_rate": 0.1, "wd": 0.1}


def rows(values, indices, ctx=None):
    return nd.sparse.row_sparse_array((np.float32(values)[:, None], indices), (4, 1), ctx)


@pytest.mark.parametrize("stype", ["default", "row_sparse"])
@pytest.mark.parametrize(
    ("name", "settings", "lazy"),
    [
        ("sgd", {"momentum": 0.9, **DECAY}, True),
        ("sgd", {"lazy_update": False, **DECAY}, False),
        ("adam", DECAY, True),
        ("adagrad", DECAY, True),
        ("groupadagrad", {}, True),
        ("ftrl", DECAY, True),
        ("rmsprop", DECAY, False),
        ("lars", DECAY, False),
    ],
)
def test_a_lazy_update_is_the_dense_one_on_just_the_gradients_rows(name, settings, lazy, stype):
    weights, grad = [nd.ones((4, 1)).tostype(stype), nd.ones((4, 1))], rows([2, -3], [1, 3])
    updater = mx.optimizer.get_updater(mx.optimizer.create(name, **settings))
    for _ in range(2):
        updater([0, 1], [grad, grad.tostype("default")], weights)
    actual, expected = (weight.asnumpy() for weight in weights)
    if lazy:
        expected[[0, 2]] = 1
    np.testing.assert_allclose(actual, expected, 1e-5)
    assert weights[0].stype == stype


def test_a_store_sums_rows_and_gives_those_asked_for():
    store, out = mx.kv.create(), rows([9], [0])
    store.init("w", nd.zeros((4, 1), stype="row_sparse"))
    store.push("w", [rows([1, 2], [0, 1], mx.cpu(0)), rows([3, 4], [1, 3], mx.cpu(1))])
    store.pull("w", out)
    assert out.asnumpy().ravel().tolist() == [9, 0, 0, 0]
    store.row_sparse_pull("w", out, row_ids=nd.array([3, 1, 3]))
    assert (out.indices.asnumpy().tolist(), out.data.asnumpy().ravel().tolist()) == ([1, 3], [5, 4])
    store.pull("w", out, ignore_sparse=False)
    assert out.asnumpy().ravel().tolist() == [1, 5, 0, 4]
    with pytest.raises(IndexError, match="has 4 rows"):
        store.row_sparse_pull("w", out, row_ids=nd.array([4]))
    with pytest.raises(mx.MXNetError, match="use pull"):
        store.row_sparse_pull("w", nd.zeros((4, 1)), row_ids=nd.array([0]))


@pytest.mark.parametrize("on_store", [True, False])
def test_an_embedding_on_two_devices_changes_only_the_rows_that_were_used(on_store):
    net = gluon.nn.Embedding(4, 1, sparse_grad=True)
    net.initialize("ones", [mx.cpu(0), mx.cpu(1)])
    trainer = gluon.Trainer(
        net.collect_params(), "sgd", {"learning_rate": 1, "wd": 0.5}, update_on_kvstore=on_store
    )
    with autograd.record():
        outs = [net(nd.array([0, 1], mx.cpu(0))), net(nd.array([1], mx.cpu(1)))]
    autograd.backward(outs)
    trainer.step(1)
    for replica in net.weight.list_data():
        assert replica.asnumpy().ravel().tolist() == [-0.5, -1.5, 1, 1]
