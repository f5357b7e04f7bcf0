import copy
import gc
import pickle
import weakref

import jax
import numpy as np
import pytest

import jmx as mx
from jmx import autograd, gluon, nd
from jmx.gluon import nn

X = np.random.RandomState(0).standard_normal((5, 3)).astype("float32")


class Add(nn.HybridBlock):
    def hybrid_forward(self, F, pair, extra=None):
        return pair[0] + pair[1], [pair[0] if extra is None else extra]


def test_names_follow_the_scopes_and_keys_follow_the_attributes():
    net = nn.HybridSequential("net_")
    with net.name_scope():
        inner = nn.HybridSequential("")
        with inner.name_scope():
            inner.add(nn.Dense(1, use_bias=False))
        net.add(inner, nn.Dense(1, "relu"), nn.Conv1D(1, 1, use_bias=False))
    assert list(net.collect_params()) == [
        "net_dense0_weight",
        "net_dense1_weight",
        "net_dense1_bias",
        "net_conv0_weight",
    ]
    assert list(net.collect_params(".*bias")) == ["net_dense1_bias"]
    assert list(net._collect_params_with_prefix()) == ["0.0.weight", "1.weight", "1.bias", "2.weight"]
    assert net[:2](mx.sym.var("x")).name == "net_dense1_relu_fwd"


@pytest.mark.parametrize("hybridize", [False, True])
def test_the_first_input_settles_deferred_shapes(make_net, hybridize):
    net = make_net()
    net.hybridize(hybridize)
    with pytest.raises(gluon.DeferredInitializationError, match="first forward pass"):
        net[0].weight.data()
    assert net(nd.array(X)).shape == (5, 2)
    assert [each.shape for each in net.collect_params(".*(weight|gamma)").values()] == [(4, 3), (4,), (2, 4)]


def test_mistakes_name_their_cause(make_net):
    with pytest.raises(RuntimeError, match="has not been initialized"):
        make_net(initialize=False)(nd.array(X))
    with pytest.raises(ValueError, match="NDArrays or Symbols, but got ndarray"):
        make_net()(X)
    with pytest.raises(RuntimeError, match=r"not on cpu\(1\)"):
        make_net()(nd.array(X, mx.cpu(1)))
    with pytest.raises(ValueError, match="must be HybridBlocks"):
        make_net().add(nn.Sequential())
    with pytest.raises(TypeError, match="no option 'static'"):
        make_net().hybridize(static=True)
    with pytest.raises(ValueError, match="no backend 'MKLDNN'"):
        make_net().hybridize(backend="MKLDNN")


def test_blocks_in_a_plain_list_are_reported():
    class Net(nn.HybridBlock):
        def __init__(self):
            super().__init__()
            self.layers = [nn.Dense(1)]

        def hybrid_forward(self, F, x):
            return self.layers[0](x)

    net = Net()
    net.hybridize()
    with pytest.warns(UserWarning, match="Net.layers"), pytest.raises(ValueError, match="register_child"):
        net(nd.ones((1, 1)))


def test_a_hybridized_block_keeps_the_nesting_of_its_arguments():
    block, one = Add(), nd.ones(1)
    block.hybridize()
    total, (first,) = block([one, one * 2], None)
    assert (total.asscalar(), first.asscalar()) == (3, 1)
    assert block((one, one))[0].asscalar() == 2
    with pytest.raises(ValueError, match=r"takes \[\['array', 'array'\]\]"):
        block([one, one], one)
    with pytest.raises(ValueError, match=r"but .* got int"):
        block([one, 1])


def test_a_graph_follows_changes_deep_in_the_tree_and_no_others(make_net):
    inner, outer = make_net(), nn.HybridSequential()
    outer.add(inner)
    outer.hybridize()
    before = outer(nd.array(X)).asnumpy()
    graph = outer._cached_op
    make_net()
    outer(nd.array(X))
    assert outer._cached_op is graph
    inner.add(nn.HybridLambda("negative"))
    np.testing.assert_allclose(outer(nd.array(X)).asnumpy(), -before, rtol=1e-5)


def test_operators_without_inputs_run_on_the_inputs_context():
    block = nn.HybridLambda(lambda F, x: x + F.ones(2))
    assert block(nd.ones(2, mx.cpu(1))).context == mx.cpu(1)


def test_shared_parameters_sum_their_gradients():
    first = nn.Dense(1, in_units=1, use_bias=False)
    second = nn.Dense(1, use_bias=False, params=first.params)
    first.initialize(mx.init.Constant(3))
    with autograd.record():
        y = second(first(nd.ones((1, 1))))
    y.backward()
    assert (y.asscalar(), first.weight.grad().asscalar()) == (9, 6)
    with pytest.raises(AssertionError, match=r"\(1, 1\), which does not fit \(2, 0\)"):
        nn.Dense(2, params=first.params)


def test_gradients_accumulate_freeze_and_survive_a_cast():
    layer = nn.Dense(1, in_units=1)
    layer.initialize()

    def bias_gradient(dtype="float32"):
        with autograd.record():
            y = layer(nd.ones((1, 1), dtype=dtype))
        y.backward()
        return layer.bias.grad().asscalar()

    layer.collect_params().setattr("grad_req", "add")
    assert [bias_gradient(), bias_gradient()] == [1, 2]
    layer.cast("float64")
    assert bias_gradient("float64") == 3
    layer.collect_params().zero_grad()
    assert bias_gradient("float64") == 1
    layer.bias.grad_req = "null"
    with pytest.raises(RuntimeError, match="grad_req is 'null'"):
        bias_gradient("float64")


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_batch_norm_stays_float32_in_a_16_bit_network(make_net, dtype):
    net = make_net()
    net.cast(dtype)
    assert np.dtype(net(nd.array(X, dtype=dtype)).dtype) == dtype
    assert net[1].running_var.data().dtype == np.float32


def test_infer_type_follows_the_inputs():
    layer = nn.Dense(1)
    layer.infer_type(nd.ones((1, 1), dtype="float64"))
    assert layer.weight.dtype == layer.bias.dtype == np.float64


def test_a_constant_is_never_trained():
    constant = gluon.ParameterDict().get_constant("c", [1, 2])
    constant.initialize(default_init=mx.init.Zero())
    constant.grad_req = "write"
    assert (constant.grad_req, constant.data().asnumpy().tolist()) == ("null", [1, 2])


def test_copies_on_several_contexts_are_separate_and_are_saved_as_their_mean():
    parameter = gluon.Parameter("w", shape=2, init="ones")
    parameter.initialize(ctx=[mx.cpu(0), mx.cpu(1)])
    parameter.data(mx.cpu(1))[0] = 5
    assert parameter.data(mx.cpu_pinned(0)).asnumpy().tolist() == [1, 1]
    parameter.reset_ctx(mx.cpu(2))
    assert (parameter.list_ctx(), parameter.data().asnumpy().tolist()) == ([mx.cpu(2)], [3, 1])


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda net: pickle.loads(pickle.dumps(net))])
def test_a_copy_of_a_network_trains_on_its_own(make_net, duplicate):
    net = make_net()
    net.hybridize()
    net(nd.array(X))
    twin = duplicate(net)
    with autograd.record():
        y = twin(nd.array(X))
    y.backward()
    assert twin[3].bias.grad().asnumpy().tolist() == [5, 5]
    assert net[3].bias.grad().asnumpy().tolist() == [0, 0]


def test_a_dropped_network_frees_its_weights_at_once(make_net):
    gc.disable()
    try:
        net = make_net()
        net.hybridize()
        net(nd.array(X)).wait_to_read()
        weight = weakref.ref(net[0].weight)
        del net
        assert weight() is None
    finally:
        gc.enable()


def test_hooks_see_only_real_passes_until_detached():
    layer, seen = nn.Dense(2, "relu"), []
    layer.initialize()
    layer.register_forward_pre_hook(lambda block, inputs: seen.append(inputs[0].shape)).detach()
    with layer.act.register_forward_hook(lambda block, inputs, output: seen.append(output.shape)):
        layer(nd.array(X))
    layer(nd.array(X))
    assert seen == [(5, 2)]


def test_an_op_hook_sees_each_node_of_the_graph():
    layer, seen = nn.Dense(2, "relu", prefix="d_"), []
    layer.initialize()
    layer.hybridize()
    layer.register_op_hook(lambda name, operator, array: seen.append((name, operator, array.shape)))
    layer(nd.array(X))
    assert seen == [
        (b"d_fwd_output", b"FullyConnected", (5, 2)),
        (b"d_relu_fwd_output", b"Activation", (5, 2)),
    ]


def test_branches_are_joined_and_keep_their_axis_when_sliced():
    for kind in (gluon.contrib.nn.Concurrent, gluon.contrib.nn.HybridConcurrent):
        net = kind(axis=0)
        net.add(gluon.contrib.nn.Identity(), nn.HybridLambda("negative"), nn.HybridLambda("abs"))
        np.testing.assert_array_equal(net[:2](nd.array(X)).asnumpy(), np.concatenate([X, -X]))


@pytest.mark.cpu
def test_sync_batch_norm_refuses_copies_that_it_cannot_synchronize():
    layer = gluon.contrib.nn.SyncBatchNorm(3)
    layer.initialize(ctx=[mx.cpu(0), mx.cpu(1)])
    with pytest.raises(ValueError, match="mesh"):
        layer(nd.array(X))


def test_summary_counts_each_layer(make_net, capsys):
    make_net().summary(nd.array(X))
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert {"Input (5, 3) 0", "Dense-2 (5, 4) 16", "Total params: 42", "Trainable params: 34"} <= set(lines)


def test_notebook_tables_keep_names_as_text():
    net = nn.Sequential("<b>_")
    with net.name_scope():
        net.register_child(nn.Dense(2, in_units=3), "<script>")
    for table in (net._repr_html_(), net.collect_params()._repr_html_()):
        assert "&lt;b&gt;" in table and "8 parameters" in table and "(2, 3)" in table
        assert "<b>" not in table and "<script>" not in table


def test_infer_shape_can_be_overridden():
    class Scale(nn.HybridBlock):
        def __init__(self):
            super().__init__()
            self.factors = self.params.get("factors", shape=0, init="ones", allow_deferred_init=True)

        def hybrid_forward(self, F, x, factors):
            return F.broadcast_mul(x, factors)

    block = Scale()
    block.initialize()
    with pytest.raises(ValueError, match=r"cannot work out the shape of 'scale.*_factors'"):
        block(nd.array(X))
    Scale.infer_shape = lambda self, x: setattr(self.factors, "shape", x.shape[1])
    np.testing.assert_array_equal(block(nd.array(X)).asnumpy(), X)


@pytest.mark.cpu
def test_sync_batch_norm_spans_a_mesh():
    layer, x = gluon.contrib.nn.SyncBatchNorm(3, epsilon=0), X[:4]
    devices = jax.sharding.Mesh(jax.devices("cpu"), ("data",))
    layer.initialize(ctx=mx.mesh(devices))
    with autograd.train_mode():
        y = layer(nd.array(x, mx.mesh(devices, "data")))
    np.testing.assert_allclose(y.asnumpy(), (x - x.mean(0)) / x.std(0), rtol=1e-4)


def test_the_executors_hints_leave_the_graph_as_it_is(make_net):
    net, graphs = make_net(), []
    for hints in ({}, {"inline_limit": 0, "static_alloc": True}):
        net.optimize_for(nd.array(X), clear=True, **hints)
        graphs.append(net._cached_graph[1].tojson())
    assert graphs[0] == graphs[1]


def test_a_layer_added_after_one_was_taken_out_replaces_no_other():
    net = nn.Sequential()
    net.add(*(nn.Dense(units) for units in (1, 2)))
    del net._children["0"]
    net.add(nn.Dense(3))
    assert [layer._units for layer in net] == [2, 3]


def test_a_library_can_give_an_imported_graph_back_the_nesting_of_its_arrays(tmp_path):
    class Nested(gluon.HybridBlock):
        def hybrid_forward(self, F, x, pair):
            return [x + pair[0], [x * pair[1]]]

    net, arguments = Nested(), [nd.ones(1), [nd.ones(1), nd.zeros(1)]]
    net.hybridize()
    net(*arguments)
    leaves, layout = gluon.block._flatten(arguments, "input")
    assert (len(leaves), layout) == (3, net._in_format)
    assert gluon.block._regroup([1, None, 2], [0, [-1, 0]]) == [1, [None, 2]]
    imported = gluon.SymbolBlock.imports(net.export(tmp_path / "net")[0], ["data0", "data1", "data2"])
    imported._in_format, imported._out_format = net._in_format, net._out_format
    total, (product,) = imported(*arguments)
    assert (total.asscalar(), product.asscalar()) == (2, 0)


def test_moving_a_parameter_that_has_no_values_is_a_value_error():
    with pytest.raises(ValueError, match="not been initialized"):
        gluon.Parameter("w", shape=1).reset_ctx(mx.cpu())
