import jax
import numpy as np
import pytest

import jmx as mx
from jmx import autograd, gluon, nd

EMBEDDINGS = [
    lambda: gluon.nn.Embedding(5, 2, sparse_grad=True),
    lambda: gluon.contrib.nn.SparseEmbedding(5, 2),
]


@pytest.mark.parametrize("hybridize", [False, True])
@pytest.mark.parametrize("make", EMBEDDINGS)
def test_a_gradient_holds_only_the_rows_used_through_clipping_and_clearing(make, hybridize):
    layer = make()
    layer.initialize()
    layer.hybridize(hybridize)
    with autograd.record():
        y = layer(nd.array([3, 1, 3]))
    y.backward()
    gradient = layer.weight.grad()
    assert gluon.utils.clip_global_norm([gradient], 10**0.5 / 2) == pytest.approx(10**0.5)
    assert (gradient.stype, gradient.indices.asnumpy().tolist()) == ("row_sparse", [1, 3])
    np.testing.assert_allclose(gradient.data.asnumpy(), [[0.5, 0.5], [1, 1]], rtol=1e-5)
    layer.collect_params().zero_grad()
    assert gradient.indices.size == 0
    assert gluon.utils.clip_global_norm([gradient], 1) == 0


@pytest.mark.parametrize("make", EMBEDDINGS)
def test_sparse_embeddings_save_cast_and_functionalize(make, tmp_path):
    saved, loaded = make(), make()
    saved.initialize(mx.init.Constant(np.arange(10).reshape(5, 2)))
    saved.save_parameters(tmp_path / "a")
    loaded.load_parameters(tmp_path / "a")
    loaded.cast("float16")
    assert loaded.weight.grad().stype == "row_sparse"
    apply, params, aux = mx.functionalize(loaded)
    assert jax.jit(apply)(params, aux, np.array([3]))[0].tolist() == [[6, 7]]


def test_a_row_sparse_parameter_hands_out_rows_that_pass_gradients_back():
    weight = gluon.Parameter("w", shape=(4, 1), init="ones", stype="row_sparse", grad_stype="row_sparse")
    weight.initialize()
    gluon.Trainer([weight], "sgd")
    with pytest.raises(RuntimeError, match="row_sparse_data"):
        weight.data()
    with autograd.record():
        rows = weight.row_sparse_data(nd.array([2, 0, 2]))
        y = nd.Embedding(nd.array([2]), rows, input_dim=4, output_dim=1, sparse_grad=True)
    y.backward()
    assert rows.asnumpy().ravel().tolist() == [1, 0, 1, 0]
    assert weight.grad().asnumpy().ravel().tolist() == [0, 0, 1, 0]


def test_a_sparse_batch_is_split_into_sparse_parts():
    parts = gluon.utils.split_and_load(nd.eye(4).tostype("csr"), [mx.cpu(0), mx.cpu(1)])
    assert [(part.stype, part.indices.asnumpy().tolist()) for part in parts] == [
        ("csr", [0, 1]),
        ("csr", [2, 3]),
    ]
