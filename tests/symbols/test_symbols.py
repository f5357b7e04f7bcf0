import copy
import pickle
import threading

import jax
import numpy as np
import pytest

import jmx as mx
from jmx import autograd, nd, sym


@pytest.fixture(autouse=True)
def fresh_names():
    with mx.name.NameManager():
        yield


def test_calling_a_symbol_gives_a_copy_on_other_inputs():
    layer = sym.FullyConnected(num_hidden=2, name="fc")
    composed = layer(fc_data=sym.var("x") * 2, name="top")
    assert composed.name == "top"
    assert composed.list_arguments() == ["x", "fc_weight", "fc_bias"]
    assert layer.list_arguments() == ["fc_data", "fc_weight", "fc_bias"]
    with pytest.raises(mx.MXNetError, match="no variable 'data'"):
        layer(data=sym.var("x"))


def test_outputs_are_picked_by_position_name_or_slice():
    parts = sym.split(sym.var("x"), 3, name="s")
    assert parts[-1].list_outputs() == parts["s_output2"].list_outputs() == ["s_output2"]
    assert parts[::2].list_outputs() == ["s_output0", "s_output2"]
    assert (parts.name, sym.Group([parts, sym.var("y")]).name) == ("s", None)
    assert parts.get_children().list_outputs() == ["x"]
    for index in (3, -4):
        with pytest.raises(IndexError):
            parts[index]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda x: sym.FullyConnected(x, num_hiden=2), "did you mean 'num_hidden'"),
        (lambda x: sym.FullyConnected(x), "needs the attribute 'num_hidden'"),
        (lambda x: sym.FullyConnected(x, bias=x, num_hidden=2, no_bias=True), "no input 'bias'"),
        (lambda x: sym.relu(sym.split(x, 2)), "must have one output"),
        (lambda x: sym.dot(x, nd.ones(2)), "cannot hold an NDArray"),
        (lambda x: x[:, 0], "use slice or slice_axis"),
        (lambda x: bool(x > 1), "needs values"),
        (lambda x: x.asnumpy(), "needs values"),
        (lambda x: sym.var("y", mood="calm"), "__mood__"),
    ],
)
def test_a_mistake_is_named_where_it_is_made(mistake, message):
    with pytest.raises(mx.MXNetError, match=message):
        mistake(sym.var("x"))


def test_an_operator_without_attributes_warns_of_a_keyword_and_ignores_it():
    with pytest.warns(UserWarning, match="'slope' has no effect"):
        sym.relu(sym.var("x"), slope=2)
    with pytest.warns(UserWarning, match="'dtype' has no effect"):
        assert nd.zeros_like(nd.ones(1), dtype="int64").dtype == np.float32


def test_augmented_assignment_numpy_scalars_and_separate_sizes_work_as_on_arrays():
    def formula(x):
        y = np.float32(2) * x
        y += x
        return y.reshape(3, -1)

    x = nd.arange(6)
    np.testing.assert_array_equal(formula(sym.var("x")).eval(x=x)[0].asnumpy(), formula(x).asnumpy())


def test_scopes_belong_to_their_thread():
    made = []
    with mx.name.Prefix("mine_"), mx.AttrScope(ctx_group="mine"):
        thread = threading.Thread(target=lambda: made.append(sym.relu(sym.var("x"))))
        thread.start()
        thread.join()
        made.append(sym.relu(sym.var("x")))
    assert [(each.name, each.attr("ctx_group")) for each in made] == [("relu0", None), ("mine_relu0", "mine")]


def test_a_copy_keeps_its_own_attributes():
    original = sym.relu(sym.var("x"))
    for duplicate in (copy.copy(original), copy.deepcopy(original), pickle.loads(pickle.dumps(original))):
        assert duplicate.tojson() == original.tojson()
        duplicate._set_attr(lr_mult="2")
        assert (duplicate.attr("__lr_mult__"), original.attr("__lr_mult__")) == ("2", None)


def test_a_jaxpr_takes_every_variable_and_names_each_node():
    net = sym.BatchNorm(sym.FullyConnected(sym.var("x"), num_hidden=3, name="fc"), name="bn")
    jaxpr = net.to_jaxpr(x=(2, 5))
    assert [each.shape for each in jaxpr.in_avals] == [(2, 5), (3, 5), (3,), (3,), (3,), (3,), (3,)]
    assert {str(each.source_info.name_stack).split("/")[0] for each in jaxpr.eqns} == {"fc", "bn"}
    assert len(net.to_jaxpr(x=(2, 5), is_train=True).out_avals) == 3


def test_a_jaxpr_computes_the_graph_and_draws_from_its_last_input():
    jaxpr = (sym.Dropout(sym.var("x"), mode="always") * 3).to_jaxpr(x=(100,))
    first, second = (
        jax.core.eval_jaxpr(jaxpr.jaxpr, jaxpr.consts, np.ones(100, "f"), jax.random.key(seed))[0]
        for seed in (0, 1)
    )
    assert set(first.tolist()) == {0, 6}
    assert first.tolist() != second.tolist()


def test_a_shape_that_depends_on_data_runs_but_names_its_node_when_lowered():
    net = sym.contrib.boolean_mask(sym.var("x") * 2, sym.var("keep"), name="masked").sum()
    assert net.eval(x=nd.array([1, 2, 3]), keep=nd.array([1, 0, 1]))[0].asscalar() == 8
    with pytest.raises(mx.MXNetError, match=r"'masked'.*depends on data"):
        net.to_jaxpr(x=(3,), keep=(3,))


def test_the_tape_becomes_a_symbol():
    x, offset = nd.array([[1, 2], [3, 4]]), nd.array([5, 6])
    x.attach_grad()
    with autograd.record():
        y = nd.concat((x * x).sum(axis=0) * 2 + offset, offset, dim=0)
    symbol = sym.load_json(autograd.get_symbol(y).tojson())
    assert symbol.eval(var0=x, var1=offset)[0].asnumpy().tolist() == y.asnumpy().tolist()


def test_a_cached_op_runs_a_symbol_on_the_tape():
    x = nd.array([1, 2])
    x.attach_grad()
    with autograd.record():
        y = nd.CachedOp(sym.var("x").square() * 3)(x)
    y.backward()
    assert x.grad.asnumpy().tolist() == [6, 12]


@pytest.mark.slow
def test_a_graph_of_50000_nodes_needs_no_recursion():
    state, rate = sym.zeros((0, 2)), sym.var("rate")
    for _ in range(25_000):
        state = (state + rate).relu()
    state = pickle.loads(pickle.dumps(copy.copy(state)))
    assert len(state.get_internals()) == 50_002
    assert state.infer_shape(rate=(3, 2))[1] == [(3, 2)]
    executor = state.simple_bind(mx.current_context(), rate=(3, 2))
    assert (executor.forward(is_train=True, rate=nd.ones((3, 2)))[0].asnumpy() == 25_000).all()
    executor.backward()
    assert (executor.grad_dict["rate"].asnumpy() == 25_000).all()
