"""What depends on a weight alone is worked out once, and never outlives that weight."""

import gc

import numpy as np
import pytest
from numpy.testing import assert_allclose

from jmx import autograd, engine, gluon, nd
from jmx.engine import preparation
from jmx.ops.neural import convolution_forms
from jmx.ops.neural.windows import Window

pytestmark = pytest.mark.cpu


@pytest.fixture
def net():
    net = gluon.nn.HybridSequential()
    net.add(gluon.nn.Conv2D(48, 3, padding=1, in_channels=48, use_bias=False), gluon.nn.Activation("relu"))
    net.initialize()
    net.hybridize()
    return net


def predict(net, side=24):
    """Checks the compiled net against XLA's own convolution. Gives the results that are kept."""
    data = np.random.randn(2, 48, side, side).astype("float32")
    for _ in range(6):
        before, out = engine.counters(), net(nd.array(data))
        engine.end_step()
        out = out.asnumpy()
    assert (engine.counters() - before).programs_run == 1
    image, weight = data.transpose(0, 2, 3, 1), net[0].weight.data().asnumpy()
    plain = convolution_forms.direct(image, weight, Window.of((3, 3), pad=(1, 1)), 1)
    assert_allclose(out, np.maximum(plain, 0).transpose(0, 3, 1, 2), atol=2e-5 * abs(plain).max())
    gc.collect(0)  # JAX lets go of the host arrays that programs have read when the collector runs.
    return {key: each.result for key, each in preparation._kept.items()}


def train(net):
    trainer = gluon.Trainer(net.collect_params(), "sgd", {"learning_rate": 1e-4})
    with autograd.record():
        out = net(nd.ones((2, 48, 24, 24)))
    out.backward()
    trainer.step(2)


@pytest.fixture(autouse=True)
def nothing_kept(monkeypatch):
    monkeypatch.setattr(preparation, "_kept", {})


def test_later_calls_and_other_sizes_share_one_prepared_weight(net):
    (first,) = predict(net).values()
    for side in (24, 32):
        (later,) = predict(net, side).values()
        assert later is first


@pytest.mark.parametrize(
    "write",
    [
        lambda net: net[0].weight.set_data(nd.ones((48, 48, 3, 3))),
        lambda net: net[0].weight.data().__setitem__(3, 1),
        lambda net: net[0].weight.data()[5:7].__imul__(-9),
        lambda net: net[0].weight.data().__setitem__((0, 0, 1, 1), 50),
        train,
    ],
    ids=["whole", "row", "view", "element", "step"],
)
def test_a_write_to_the_weight_counts_and_frees_what_was_made_from_it(net, write):
    for _ in range(2):
        (old,) = predict(net).values()
        write(net)
        (new,) = predict(net).values()
        assert new is not old


def test_a_training_step_keeps_nothing(net):
    train(net)
    nd.waitall()
    assert preparation.kept_bytes() == 0


def test_results_go_with_their_net():
    net = gluon.nn.HybridSequential()
    net.add(gluon.nn.Conv2D(48, 3, padding=1, use_bias=False), gluon.nn.Activation("relu"))
    net.initialize()
    net.hybridize()
    assert predict(net)
    del net
    gc.collect()
    assert preparation.kept_bytes() == 0


def test_past_the_bound_weights_are_prepared_at_each_call(net, monkeypatch):
    monkeypatch.setattr(preparation, "MOST_BYTES", 1000)
    assert not predict(net)


def test_nothing_is_kept_for_a_weight_that_another_library_may_write(net):
    capsule = net[0].weight.data().to_dlpack_for_write()
    assert not predict(net)
    del capsule
