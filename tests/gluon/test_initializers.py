import numpy as np
import pytest

import jmx as mx
from jmx import init, nd
from jmx.gluon import nn


def filled(initializer, shape, name="weight"):
    array = nd.full(shape, 7)
    initializer(init.InitDesc(name), array)
    return array.asnumpy()


@pytest.mark.parametrize(
    ("initializer", "deviation", "bounded"),
    [
        (init.Uniform(0.3), 0.3 / 3**0.5, True),
        (init.Normal(0.2), 0.2, False),
        (init.Xavier(), (1 / 270) ** 0.5, True),
        (init.Xavier("gaussian", "in", 2), (2 / 180) ** 0.5, False),
        (init.Xavier("gaussian", "out", 2), (2 / 360) ** 0.5, False),
        (init.MSRAPrelu("in", 0.5), (1.6 / 180) ** 0.5, False),
    ],
)
def test_draws_have_the_stated_spread(initializer, deviation, bounded):
    values = filled(init.create(initializer.dumps()), (40, 20, 3, 3))
    assert values.std() == pytest.approx(deviation, rel=0.03)
    assert abs(values.mean()) < 0.05 * deviation
    assert (np.abs(values).max() <= 3**0.5 * deviation) == bounded


@pytest.mark.parametrize("shape", [(3, 5), (6, 2, 2)])
def test_orthogonal_has_equal_singular_values(shape):
    matrix = filled(init.Orthogonal(2), shape).reshape(shape[0], -1)
    np.testing.assert_allclose(np.linalg.svd(matrix, compute_uv=False), 2, rtol=1e-5)


def test_fixed_patterns():
    np.testing.assert_array_equal(
        filled(init.Bilinear(), (2, 1, 4, 4))[1, 0], np.outer(*[[1, 3, 3, 1]] * 2) / 16
    )
    assert filled(init.LSTMBias(3), (8,)).tolist() == [0, 0, 3, 3, 0, 0, 0, 0]
    assert filled(init.Constant([1, 2]), (2, 2)).tolist() == [[1, 2], [1, 2]]


def test_fused_rnn_fills_weights_and_opens_the_forget_gate():
    values = filled(init.FusedRNN(init.Constant(2), 2, 1, "lstm", forget_bias=5), (8 * 3 + 8 * 2 + 16,))
    assert values.tolist() == [2] * 40 + [0, 0, 5, 5, 0, 0, 0, 0] * 2


def test_the_name_decides_unless_the_variable_has_its_own_initializer():
    names = ["a_weight", "a_bias", "a_gamma", "a_moving_var"]
    assert [filled(init.Constant(3), 1, name).item() for name in names] == [3, 0, 1, 1]
    array = nd.zeros(1)
    init.Zero()(init.InitDesc("a_bias", {"__init__": init.Constant(4).dumps()}), array)
    assert array.asscalar() == 4
    with pytest.raises(ValueError, match="'slope'"):
        filled(init.One(), 1, "slope")


def test_mixed_load_and_subclasses_serve_a_block():
    class Counting(init.Initializer):
        def _init_weight(self, name, arr):
            arr[:] = nd.arange(arr.size).reshape(arr.shape)

    layer = nn.Dense(1, in_units=2, prefix="d_")
    for initializer, expected in [
        (Counting(), [[0, 1]]),
        (init.Mixed(["x", ".*"], [init.Zero(), init.One()]), [[1, 1]]),
        (init.Load({"arg:d_weight": nd.array([[5, 6]])}, init.Zero()), [[5, 6]]),
    ]:
        layer.initialize(initializer, force_reinit=True)
        assert layer.weight.data().asnumpy().tolist() == expected


def test_initializing_compiles_nothing_and_follows_the_seed():
    def weights():
        mx.random.seed(3)
        net = nn.HybridSequential()
        net.add(nn.Conv2D(3, 3), nn.BatchNorm(), nn.Dense(5))
        net.initialize(init.Xavier())
        net.infer_shape(nd.zeros((1, 2, 7, 9)))
        net.initialize(init.Xavier(), force_reinit=True)
        return net[2].weight.data().asnumpy()

    before = mx.engine.counters().compiles
    np.testing.assert_array_equal(weights(), weights())
    assert weights().shape == (5, 3 * 5 * 7)
    assert mx.engine.counters().compiles == before


def test_a_wrong_setting_is_named():
    with pytest.raises(ValueError, match="rnd_type must be one of uniform, gaussian"):
        init.Xavier("normal")
    with pytest.raises(ValueError, match=r"write Xavier\(\)"):
        nn.Dense(1).initialize(init.Xavier)
