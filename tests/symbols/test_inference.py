import numpy as np
import pytest
from ops import sweep
from ops.cases import cases_of

import jmx as mx
from jmx import nd, sym


def declared(*shape):
    return sym.var("other", shape=shape)


@pytest.mark.parametrize(
    ("partial", "graph", "expected"),
    [
        ((0, 3), lambda x: x + declared(2, 0), (2, 3)),
        (None, lambda x: sym.Dropout(x.astype("float32").relu()) * declared(2, 3), (2, 3)),
        ((0, 7), lambda x: sym.FullyConnected(x, num_hidden=3) + declared(2, 0), (2, 7)),
        (
            (0, 2, 0, 0),
            lambda x: sym.Convolution(x, kernel=(3, 2), num_filter=4) + declared(5, 0, 6, 6),
            (5, 2, 8, 7),
        ),
        (None, lambda x: sym.concat(x, sym.ones((0, 2))) + declared(4, 5), (4, 3)),
        (None, lambda x: sym.split(x, 3)[1] + declared(4, 5), (4, 15)),
        (None, lambda x: sym.split(x, 3, axis=0, squeeze_axis=True)[0] + declared(4), (3, 4)),
        (None, lambda x: sym.stack(x, x, axis=1) + declared(4, 2, 3), (4, 3)),
        (None, lambda x: x.transpose((1, 2, 0)).expand_dims(0) + declared(1, 2, 3, 4), (4, 2, 3)),
        ((0, 4), lambda x: x.reshape(-1) + declared(12), (3, 4)),
    ],
)
def test_a_shape_follows_from_what_comes_after_it(partial, graph, expected):
    assert graph(sym.var("x", shape=partial)).infer_shape()[0][0] == expected


def test_known_sizes_pass_an_unknown_batch():
    net = sym.Convolution(sym.var("x"), kernel=(3, 3), num_filter=4, stride=(2, 2))
    net = sym.FullyConnected(sym.Pooling(net, global_pool=True).flatten(), num_hidden=6)
    arguments, outputs, _ = net.infer_shape_partial(x=(0, 2, 0, 0))
    assert arguments == [(0, 2, 0, 0), (4, 2, 3, 3), (4,), (6, 4), (6,)]
    assert outputs == [(0, 6)]


def test_too_little_gives_none_and_a_warning_that_names_what_is_missing():
    net = sym.broadcast_add(sym.var("a"), sym.var("b"))
    with pytest.warns(UserWarning, match="shapes of b"):
        assert net.infer_shape(a=(2, 3)) == (None, None, None)
    assert net.infer_shape_partial(a=(2, 3)) == ([(2, 3), ()], [()], [])
    with pytest.raises(mx.MXNetError, match="b unknown"):
        net.simple_bind(mx.current_context(), a=(2, 3))


def test_a_contradiction_names_the_node_and_both_shapes():
    with pytest.raises(mx.MXNetError, match=r"'flat'.*\(2, 4\).*x \(14,\)"):
        sym.reshape(sym.var("x"), (2, 4), name="flat").infer_shape(x=(14,))
    with pytest.raises(mx.MXNetError, match=r"'sum'.*\(\?, 3\) and \(2, 4\)"):
        sym.elemwise_add(sym.var("a"), sym.var("b"), name="sum").infer_shape(a=(0, 3), b=(2, 4))


def test_dtypes_spread_to_weights_and_back_to_data():
    net = sym.FullyConnected(sym.BatchNorm(sym.var("x")), num_hidden=2, no_bias=True, name="fc")
    half, single = np.float16, np.float32
    assert net.infer_type(fc_weight=half) == ([half, single, single, half], [half], [single, single])
    with pytest.raises(mx.MXNetError, match=r"'fc'.*one dtype"):
        net.infer_type(x=single, fc_weight=half)


def test_a_state_of_zeros_takes_the_batch_of_each_call():
    state = sym.FullyConnected(sym.zeros((0, 3)), sym.ones((2, 3)), sym.ones((2,)), num_hidden=2)
    with pytest.raises(mx.MXNetError, match="nothing in the graph decides"):
        state.eval()
    for batch in (1, 4):
        assert (sym.var("x") + state).eval(x=nd.ones((batch, 2)))[0].asnumpy().tolist() == [[2, 2]] * batch


def test_an_open_range_takes_the_length_of_what_it_meets():
    net = sym.var("x") + sym.arange(3, step=2, infer_range=True)
    assert net.eval(x=nd.zeros(3))[0].asnumpy().tolist() == [3, 5, 7]


@sweep.each_family
def test_inferred_dtypes_are_those_that_each_operator_gives(family):
    def check(case):
        dtypes = {f"input{i}": each.dtype for i, each in enumerate(case.arrays())}
        graph = sym.Group(case.call(sym, [sym.var(name) for name in dtypes]))
        expected = [each.dtype for each in sweep.decode(sweep.recorded(family)[str(case)]["outputs"])]
        assert graph.infer_type(**dtypes)[1] == expected

    sweep.check_each([case for case in cases_of(family) if case.recorded], check)
