import numpy as np
import pytest

import jmx as mx
from jmx import autograd, engine, nd, sym


def classifier():
    net = sym.BatchNorm(sym.FullyConnected(sym.var("data"), num_hidden=4, name="fc"), name="bn")
    return sym.SoftmaxOutput(sym.Dropout(net, p=0.2), name="softmax")


def listed(array):
    return array.asnumpy().tolist()


def test_bound_arrays_are_the_callers_own():
    x, grad = nd.array([1, 2]), nd.ones(2)
    executor = sym.var("x").square().bind(mx.current_context(), [x], [grad], grad_req="add")
    output = executor.forward(is_train=True)[0]
    x[:] = [3, 4]
    executor.forward(is_train=True)
    executor.backward(nd.array([1, 10]))
    assert (listed(output), listed(grad)) == ([9, 16], [7, 81])
    executor.forward(x=np.array([5, 6]))
    assert listed(x) == [5, 6]


def test_an_executor_stays_off_the_callers_tape():
    x = nd.ones(2)
    x.attach_grad()
    executor = (sym.var("x") * 3).bind(mx.current_context(), [x], [nd.zeros(2)])
    with autograd.record():
        executor.forward(is_train=True)
        executor.backward()
        (x * 5).backward()
    assert (listed(x.grad), listed(executor.grad_dict["x"])) == ([5, 5], [3, 3])


def test_a_warm_training_step_is_one_program_and_binding_compiles_nothing():
    def step():
        executor.forward(is_train=True, data=np.random.rand(8, 5))
        executor.backward()
        nd.sgd_update(executor.arg_dict["fc_weight"], executor.grad_dict["fc_weight"], 0.1, out=weight)
        engine.end_step()
        return executor.outputs[0].asnumpy()

    net = classifier()
    executor = net.simple_bind(mx.current_context(), data=(8, 5))
    weight = executor.arg_dict["fc_weight"]
    for _ in range(5):
        step()
    before = engine.counters()
    other = net.simple_bind(
        mx.current_context(), data=(3, 5), shared_exec=executor, shared_arg_names=["fc_weight"]
    )
    step()
    after = engine.counters()
    assert (after.compiles, after.programs_run) == (before.compiles, before.programs_run + 1)
    assert other.arg_dict["fc_weight"] is weight
    assert other.aux_dict["bn_moving_var"] is executor.aux_dict["bn_moving_var"]


def test_a_small_graph_compiles_nothing_until_it_repeats():
    graph, x = (sym.var("x").tanh() * 2 + 1).graph, nd.ones(7)
    before = engine.counters().compiles
    graph([x])[0].asnumpy()
    assert engine.counters().compiles == before
    for _ in range(1000):
        result = graph([x])[0].asnumpy()
    assert engine.counters().compiles == before + 1
    np.testing.assert_allclose(result, np.tanh(1) * 2 + 1, rtol=1e-6)


def test_a_second_backward_has_the_same_draws_and_leaves_the_statistics():
    executor = sym.Dropout(sym.BatchNorm(sym.var("x"), name="bn")).simple_bind(
        mx.current_context(), x=(40, 2)
    )
    executor.forward(is_train=True, x=np.random.rand(40, 2))
    mean, head, found = listed(executor.aux_dict["bn_moving_mean"]), nd.random.uniform(shape=(40, 2)), []
    for _ in range(2):
        executor.backward(head)
        found.append(executor.grad_dict["x"].asnumpy())
    np.testing.assert_allclose(*found, rtol=1e-5)
    assert listed(executor.aux_dict["bn_moving_mean"]) == mean != [0, 0]


def test_without_head_gradients_only_loss_layers_count_if_there_are_any():
    x = sym.var("x")
    for net, expected in ((sym.Group([sym.MakeLoss(x * 2), x * 100]), 2), (sym.Group([x * 2, x * 100]), 102)):
        executor = net.simple_bind(mx.current_context(), x=(1,))
        executor.forward(is_train=True)
        executor.backward()
        assert listed(executor.grad_dict["x"]) == [expected]


def test_reshape_shares_what_fits_and_asks_before_it_changes_more():
    executor = sym.FullyConnected(sym.var("x"), num_hidden=2, name="fc").simple_bind(
        mx.current_context(), x=(4, 3)
    )
    smaller = executor.reshape(x=(2, 3))
    smaller.arg_dict["x"][:] = 1
    assert smaller.arg_dict["fc_weight"] is executor.arg_dict["fc_weight"]
    assert executor.arg_dict["x"].asnumpy()[:, 0].tolist() == [1, 1, 0, 0]
    with pytest.raises(mx.MXNetError, match="allow_up_sizing"):
        executor.reshape(x=(5, 3))
    with pytest.raises(mx.MXNetError, match=r"fc_weight.*partial_shaping"):
        executor.reshape(x=(4, 2))


def test_groups_place_nodes_on_devices_and_gradients_come_back():
    with mx.AttrScope(ctx_group="first"):
        hidden = sym.var("a").square()
    with mx.AttrScope(ctx_group="second"):
        net = hidden * sym.var("b")
    executor = net.simple_bind(mx.cpu(0), group2ctx={"first": mx.cpu(1), "second": mx.cpu(2)}, a=(1,))
    (output,) = executor.forward(is_train=True, a=nd.array([3]), b=nd.array([5]))
    executor.backward()
    assert (output.context, listed(output)) == (mx.cpu(2), [45])
    assert [(each.context, listed(each)) for each in executor.grad_arrays] == [
        (mx.cpu(1), [30]),
        (mx.cpu(2), [9]),
    ]


def test_a_monitor_sees_each_value_and_gradient_by_name():
    seen, net = [], sym.negative(sym.square(sym.var("x"), name="a"), name="b")
    executor = net.bind(mx.current_context(), [nd.array([3])], [nd.zeros(1)])
    executor.set_monitor_callback(lambda name, array: seen.append((name, array.asscalar())))
    executor.forward(is_train=True)
    executor.backward()
    executor.set_monitor_callback(None)
    executor.forward()
    assert seen == [("a_output", 9), ("b_output", -9), ("b_backward_output", -1), ("a_backward_output", -6)]


def test_debug_str_counts_what_backward_needs():
    net = sym.var("x").exp().exp()
    sizes = [
        net.simple_bind(mx.current_context(), req, x=(1 << 18,)).debug_str().splitlines()[-1]
        for req in ("null", "write")
    ]
    assert sizes == ["Total 1 MB allocated", "Total 3 MB allocated"]


def test_a_bad_value_is_reported_under_its_node_at_the_next_read():
    net = sym.take(sym.var("x"), sym.var("i"), mode="raise", name="lookup") + 1
    with pytest.raises(mx.MXNetError, match="node 'lookup'"):
        net.eval(x=nd.ones(2), i=nd.array([5]))[0].asnumpy()
    assert listed(net.eval(x=nd.ones(2), i=nd.array([1]))[0]) == [2]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda net, a: net.bind(mx.current_context(), {"a": a}), "lacks an array for 'b'"),
        (lambda net, a: net.bind(mx.current_context(), [a, nd.ones(3)]), r"node 'sum'.*a \(2,\), b \(3,\)"),
        (lambda net, a: net.graph([a, nd.ones(3)]), r"^node 'sum'.*b float32 \(3,\)\)$"),
        (lambda net, a: net.bind(mx.cpu(1), [a, a]), r"a is on .pu\(0\)"),
        (
            lambda net, a: net.bind(mx.current_context(), [a, a], grad_req="writes"),
            "'write', 'add' or 'null'",
        ),
        (
            lambda net, a: net.bind(mx.current_context(), [a, a]).forward(a=nd.ones(3)),
            r"bound with shape \(2,\)",
        ),
        (
            lambda net, a: (net + sym.var("a")).simple_bind(mx.current_context(), a=(2,)),
            "2 variables are named 'a'",
        ),
    ],
)
def test_a_mistake_in_binding_is_named(mistake, message):
    with pytest.raises(mx.MXNetError, match=message):
        mistake(sym.elemwise_add(sym.var("a"), sym.var("b"), name="sum"), nd.ones(2))


def test_an_operator_without_a_gradient_in_mxnet_binds_and_the_graph_is_not_rewritten():
    net = sym.batch_take(sym.var("x"), sym.var("i"))
    executor = net.simple_bind(mx.current_context(), x=(2, 2), i=(2,))
    executor.forward(is_train=True, i=nd.array([1, 0]))
    executor.backward()
    assert listed(executor.grad_dict["x"]) == [[0, 1], [1, 0]]
    assert executor.get_optimized_symbol() is net.optimize_for("MKLDNN") is net


def test_sparse_inputs_give_sparse_outputs_and_gradients():
    x, weight = sym.var("x", stype="csr"), sym.var("weight")
    executor = sym.Group([sym.dot(x, weight), x * 2]).simple_bind(
        mx.current_context(), x=(1, 3), weight=(3, 1)
    )
    product, doubled = executor.forward(is_train=True, x=nd.array([[0, 5, 0]]), weight=nd.ones((3, 1)))
    executor.backward()
    gradient = executor.grad_dict["weight"]
    assert [each.stype for each in (executor.arg_dict["x"], doubled, gradient)] == [
        "csr",
        "csr",
        "row_sparse",
    ]
    assert (listed(product), listed(gradient.indices), listed(gradient.data)) == ([[5]], [1], [[5]])


def test_an_embedding_that_asks_for_it_has_a_row_sparse_gradient():
    net = sym.Embedding(sym.var("x"), input_dim=9, output_dim=1, sparse_grad=True, name="e") * 2
    executor = net.simple_bind(mx.current_context(), x=(2,))
    executor.forward(is_train=True, x=nd.array([7, 7]))
    executor.backward()
    assert (listed(executor.grad_dict["e_weight"].indices), listed(executor.grad_dict["e_weight"].data)) == (
        [7],
        [[4]],
    )


def test_a_head_gradient_for_no_output_is_refused_and_not_replaced_by_ones():
    executor = sym.square(sym.var("x"), name="y").simple_bind(mx.current_context(), x=(2,))
    executor.forward(is_train=True)
    with pytest.raises(mx.MXNetError, match="'y_output'"):
        executor.backward({"y": nd.zeros(2)})


@pytest.mark.parametrize("last", [{"b": (3,)}, {"c": (2,)}])
def test_parameters_that_do_not_all_fit_change_none(last):
    executor = (sym.var("a") + sym.var("b")).simple_bind(mx.current_context(), a=(2,))
    with pytest.raises(mx.MXNetError):
        executor.copy_params_from({name: nd.ones(shape) for name, shape in ({"a": (2,)} | last).items()})
    assert listed(executor.arg_dict["a"]) == [0, 0]
