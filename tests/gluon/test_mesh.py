"""The imperative loop on a mesh: one SPMD program per step, with the weights of one device."""

import jax
import numpy as np
import optax
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import jmx as mx
from jmx import autograd, engine, gluon, nd
from jmx.gluon import nn
from jmx.gluon.sharded import load_sharded, save_sharded

pytestmark = pytest.mark.cpu


def cpus():
    return jax.sharding.Mesh(jax.devices("cpu"), ("data",))


def build(ctx, optimizer="adam", hybridize=False, dropout=0.2):
    mx.random.seed(1)
    net = nn.HybridSequential()
    net.add(
        nn.Dense(32, use_bias=False), nn.BatchNorm(), nn.Activation("relu"), nn.Dropout(dropout), nn.Dense(3)
    )
    net.initialize(mx.init.Xavier(), ctx)
    net.hybridize(hybridize)
    return net, gluon.Trainer(net.collect_params(), optimizer)


def train(net, trainer, ctx, steps, rows=16):
    loss_of, accuracy = gluon.loss.SoftmaxCrossEntropyLoss(), mx.metric.Accuracy()
    for step in steps:
        batch = np.random.RandomState(step).randn(rows, 12)
        x, y = nd.array(batch, ctx), nd.array(batch[:, :3].argmax(1), ctx)
        with autograd.record():
            out = net(x)
            loss = loss_of(out, y)
        loss.backward()
        trainer.step(rows)
        accuracy.update([y], [out])
        loss.mean().asscalar()
    return accuracy.get()[1]


def weights(net):
    return np.concatenate([each.data().asnumpy().ravel() for each in net.collect_params().values()])


def first(count):
    return mx.mesh(jax.make_mesh((count,), ("data",), devices=jax.devices("cpu")[:count]), "data")


@pytest.mark.parametrize(("split", "hybridize", "rows"), [((), False, 16), ("data", True, 16), ((), True, 7)])
def test_a_mesh_trains_as_one_device_does(split, hybridize, rows):
    alone = build(mx.cpu(), hybridize=hybridize)
    expected = train(*alone, mx.cpu(), range(5), rows)
    spread = build(mx.mesh(cpus(), split=split), hybridize=hybridize)
    assert train(*spread, mx.mesh(cpus(), split="data"), range(5), rows) == expected
    assert_allclose(weights(spread[0]), weights(alone[0]), atol=1e-5)


def test_a_step_is_one_program_and_each_device_holds_a_quarter():
    ctx = mx.mesh(cpus(), split="data")
    net, trainer = build(ctx, hybridize=True)
    train(net, trainer, ctx, range(3))
    before = engine.counters()
    train(net, trainer, ctx, range(3))
    spent = engine.counters() - before
    assert (spent.compiles, spent.programs_run) == (0, 3)

    arrays = jax.tree.leaves([net.collect_params(), list(trainer._updaters[0].states.values())])
    held = dict.fromkeys(jax.devices("cpu"), 0)
    for shard in (shard for array in arrays for shard in array.addressable_shards):
        held[shard.device] += shard.data.nbytes
    assert_allclose(list(held.values()), sum(array.nbytes for array in arrays) / 4, rtol=0.02)


def test_sharded_jax_arrays_cross_over_without_a_copy():
    mesh = jax.sharding.Mesh(np.reshape(jax.devices("cpu"), (2, 2)), ("data", "model"))
    array = jax.device_put(np.arange(8.0, dtype="f"), jax.NamedSharding(mesh, jax.P("model")))
    x = nd.from_jax(array)
    assert x.context == mx.mesh(mesh, "model")
    assert x.to_jax() is array
    x[1] = -1
    assert (x + nd.ones(8, mx.mesh(mesh))).as_in_context(mx.cpu())[:3].asnumpy().tolist() == [1, 0, 3]


def test_an_unknown_axis_is_named():
    with pytest.raises(mx.MXNetError, match="no axis 'batch'"):
        mx.mesh(cpus(), split="batch")


@pytest.mark.parametrize("optimizer", ["adam", pytest.param(optax.adamw(0.01), marks=pytest.mark.slow)])
def test_a_sharded_checkpoint_resumes_on_another_number_of_devices(tmp_path, optimizer):
    net, trainer = build(first(4), optimizer, dropout=0)
    train(net, trainer, first(4), range(3))
    save_sharded(tmp_path / "3", net, trainer)
    resumed = build(first(2), optimizer, dropout=0)
    load_sharded(tmp_path / "3", *resumed)
    assert_array_equal(weights(resumed[0]), weights(net))
    assert len(resumed[0][0].weight.data().to_jax().devices()) == 2

    train(net, trainer, first(4), range(3, 6))
    train(*resumed, first(2), range(3, 6))
    assert_allclose(weights(resumed[0]), weights(net), atol=1e-5)


def test_a_checkpoint_is_never_overwritten_or_half_loaded(tmp_path):
    def dense(units, dtype="float64"):
        layer = nn.Dense(units, in_units=4, dtype=dtype, weight_initializer=mx.init.Normal())
        layer.initialize(ctx=first(4))
        return layer

    saved, same, other = dense(4), dense(4), dense(8)
    save_sharded(tmp_path / "a", saved)
    with pytest.raises(mx.MXNetError, match="exists"):
        save_sharded(tmp_path / "a", other)
    before = weights(other)
    with pytest.raises(mx.MXNetError, match=r"\(4, 4\)"):
        load_sharded(tmp_path / "a", other)
    with pytest.raises(mx.MXNetError, match="cannot load"):
        load_sharded(tmp_path / "missing", other)
    assert_array_equal(weights(other), before)
    load_sharded(tmp_path / "a", same)
    assert_array_equal(weights(same), weights(saved), strict=True)


def test_a_sharded_checkpoint_holds_parameters_that_are_kept_in_a_list(tmp_path):
    def block(value):
        made = nn.Block()
        made.listed = [made.params.get("scale", shape=(4,), init=mx.init.Constant(value))]
        made.initialize(ctx=first(4))
        return made

    save_sharded(tmp_path / "a", block(3))
    load_sharded(tmp_path / "a", loaded := block(0))
    assert loaded.listed[0].data().asnumpy().tolist() == [3] * 4
