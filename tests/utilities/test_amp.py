import jax
import numpy as np
import pytest

import jmx as mx
from jmx import autograd, gluon, nd
from jmx.contrib import amp

X = np.random.RandomState(0).randn(8, 4).astype("f")


class Residual(gluon.HybridBlock):
    def __init__(self):
        super().__init__()
        with self.name_scope():
            self.inner, self.norm = (
                gluon.nn.Dense(4, in_units=4, use_bias=False),
                gluon.nn.BatchNorm(in_channels=4),
            )
            self.head = gluon.nn.Dense(3, in_units=4)

    def hybrid_forward(self, F, x):
        scores = self.head(F.tanh(self.norm(self.inner(x))) + x)
        return scores, F.log_softmax(scores)


def new_net(hybridize=False):
    mx.random.seed(1)
    net = Residual()
    net.initialize(mx.init.Xavier())
    net.hybridize(hybridize)
    return net


def outputs_and_gradient(net):
    with autograd.record():
        scores, logs = net(nd.array(X))
    logs.backward()
    return scores, logs, net.inner.weight.grad().copy()


@pytest.mark.parametrize(
    ("dtype", "hybridize"), [("float16", False), ("bfloat16", False), ("bfloat16", True)]
)
def test_products_are_16_bit_while_softmax_and_gradients_stay_float32(dtype, hybridize):
    net = new_net(hybridize)
    exact = outputs_and_gradient(net)
    with amp.autocast(dtype):
        mixed = outputs_and_gradient(net)
    assert [np.dtype(each.dtype).name for each in mixed] == [dtype, "float32", "float32"]
    for low, high in zip(mixed, exact):
        np.testing.assert_allclose(
            low.astype("float32").asnumpy(), high.asnumpy(), atol=0.05 * high.abs().max().asscalar()
        )
    assert net(nd.array(X))[0].dtype == np.float32


@pytest.mark.parametrize("hybridize", [False, True])
def test_attention_stays_in_16_bits_but_float32_products_do_not_narrow(hybridize):
    attend = gluon.nn.HybridLambda(lambda F, scores, values: F.batch_dot(F.softmax(scores), values))
    attend.hybridize(hybridize)
    scores, values = nd.zeros((1, 2, 4)), nd.arange(4).reshape((1, 4, 1))
    with amp.autocast("bfloat16"):
        for dtype in ("bfloat16", "float32"):
            mixed = attend(scores, values.astype(dtype))
            assert (np.dtype(mixed.dtype).name, mixed.asnumpy().tolist()) == (dtype, [[[1.5], [1.5]]])


def test_the_lists_can_be_changed():
    x = nd.array(X)
    conditions = [("Activation", "act_type", ["tanh"])]
    with amp.autocast(
        "float16", target_precision_ops=["dot"], fp32_ops=["FullyConnected"], conditional_fp32_ops=conditions
    ):
        low = nd.dot(x.T, x)
        assert low.dtype == nd.Activation(low, act_type="relu").dtype == np.float16
        assert nd.Activation(low, act_type="tanh").dtype == np.float32
        assert nd.FullyConnected(low, x, no_bias=True, num_hidden=8).dtype == np.float32
    with pytest.raises(ValueError, match="no operator 'Dense'"):
        amp.init(fp32_ops=["Dense"])


def test_writes_in_place_and_float_indices_keep_working():
    with amp.autocast("bfloat16"):
        low, total = nd.arange(400).astype("bfloat16").reshape(400, 1) * 0, nd.zeros((400, 1))
        low[301] = 5
        low += nd.ones((400, 1))
        total += low
        assert nd.take(low, nd.array([301])).asscalar() == total[301].asscalar() == 6
        assert low.argmax(0).asscalar() == 301


def test_a_lowered_symbol_follows_the_policy():
    net = new_net()
    graph = net(mx.sym.var("data"))[0]
    arrays = [
        X if name == "data" else net.collect_params()[name].data().to_jax() for name in graph.list_inputs()
    ]
    with amp.autocast("bfloat16"):
        assert "bf16" in str(jax.make_jaxpr(graph.graph.pure)(arrays))


@pytest.mark.parametrize("ctx", [[mx.cpu(0)], [mx.cpu(0), mx.cpu(1)]])
def test_an_overflow_skips_the_step_and_halves_the_scale(ctx):
    net = gluon.nn.Dense(1, in_units=1, use_bias=False)
    net.initialize(mx.init.One(), ctx)
    trainer = gluon.Trainer(net.collect_params(), "sgd", {"learning_rate": 0.125})
    weights = []
    with amp.autocast("float16"):
        amp.init_trainer(trainer)
        for _ in range(2):
            with autograd.record():
                losses = [net(nd.ones((1, 1), each)).astype("float32") for each in ctx]
                with amp.scale_loss(losses, trainer) as scaled:
                    autograd.backward(scaled)
            trainer.step(len(ctx))
            weights.append([each.asscalar() for each in net.weight.list_data()])
        with autograd.record(), amp.scale_loss(net(nd.ones((1, 1), ctx[0])), trainer) as scaled:
            scaled.backward()
        amp.unscale(trainer)
    # The first scale, 2**16, is just past the largest float16.
    assert weights == [[1] * len(ctx), [0.875] * len(ctx)]
    assert net.weight.list_grad()[0].asscalar() == 1


def test_a_warm_bfloat16_step_is_one_program():
    net = new_net()
    trainer = gluon.Trainer(net.collect_params(), "sgd")
    counts = []
    with amp.autocast("bfloat16"):
        amp.init_trainer(trainer)
        for _ in range(8):
            with autograd.record(), amp.scale_loss(net(nd.array(X))[1], trainer) as scaled:
                scaled.backward()
            trainer.step(8)
            counts.append(mx.engine.counters())
    assert (counts[-1].programs_run - counts[-2].programs_run, counts[-1].compiles) == (
        1,
        counts[-2].compiles,
    )


def went_through_float16(array):
    assert array.dtype == np.float32
    return np.array_equal(array.asnumpy().astype("float16"), array.asnumpy())


@pytest.mark.parametrize("cast_optional_params", [False, True])
def test_a_converted_block_needs_no_policy(cast_optional_params):
    net = new_net(hybridize=True)
    exact = net(nd.array(X))[1].asnumpy()
    converted = amp.convert_hybrid_block(net, "float16", cast_optional_params=cast_optional_params)
    scores, logs = converted(nd.array(X))
    assert (went_through_float16(scores), went_through_float16(logs)) == (True, False)
    np.testing.assert_allclose(logs.asnumpy(), exact, atol=0.02)
    dtypes = {name: each.data().dtype for name, each in converted.collect_params().items()}
    assert dtypes[net.head.weight.name] == (np.float16 if cast_optional_params else np.float32)
    assert dtypes[net.norm.gamma.name] == net.head.weight.data().dtype == np.float32


def test_a_converted_symbol_infers_its_shapes_and_leaves_excluded_nodes_alone():
    first = mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=3, name="first")
    graph = mx.sym.Group([first, mx.sym.FullyConnected(first, num_hidden=2, name="second")])
    converted = amp.convert_symbol(graph, excluded_sym_names=["second"])
    assert converted.list_arguments() == graph.list_arguments()
    executor = converted.simple_bind(mx.cpu(), data=(5, 4))
    for array in executor.arg_arrays:
        array[:] = np.random.rand(*array.shape)
    assert [(each.shape, went_through_float16(each)) for each in executor.forward()] == [
        ((5, 3), True),
        ((5, 2), False),
    ]


def test_a_module_and_a_recurrent_loop_train_in_bfloat16():
    cell, steps = gluon.rnn.RNNCell(3, input_size=4), mx.sym.var("data")
    _, (last,) = mx.sym.contrib.foreach(cell, steps.swapaxes(0, 1), [mx.sym.zeros((4, 3))])
    graph = mx.sym.SoftmaxOutput(mx.sym.FullyConnected(last, num_hidden=2), name="softmax")
    batches = mx.io.NDArrayIter(X.reshape(4, 2, 4), np.array([0, 1, 0, 1]), 4)
    module = mx.mod.Module(graph)
    with amp.autocast("bfloat16"):
        module.fit(
            batches, num_epoch=30, initializer=mx.init.Xavier(), optimizer_params={"learning_rate": 0.5}
        )
        assert module.score(batches, "acc")[0][1] == 1
