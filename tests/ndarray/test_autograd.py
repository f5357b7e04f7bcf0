import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose

import jmx as mx
from jmx import autograd, engine, nd
from jmx.ndarray.invocation import invoke
from jmx.ops import Operator


def leaf(values, request="write", ctx=None):
    x = nd.array(values, ctx)
    x.attach_grad(request)
    return x


def gradient(function, values):
    x = leaf(values)
    with autograd.record():
        y = function(x)
    y.backward()
    return x.grad.asnumpy().tolist()


@pytest.mark.parametrize(("request_", "expected"), [("write", 7), ("add", 14)])
def test_requests(request_, expected):
    x, unreached = leaf([2], request_), leaf([1])
    unreached.grad[:] = 5
    for _ in range(2):
        with autograd.record():
            heads = [x * x, x * 3]
        autograd.backward(heads)
    assert (x.grad.asscalar(), unreached.grad.asscalar()) == (expected, 5)


def test_head_gradients_must_match_in_size():
    x = leaf([1, 1, 1, 1])
    with autograd.record():
        y = x * 3
    with pytest.raises(mx.MXNetError, match=r"\(2,\).*\(4,\)"):
        y.backward(nd.ones(2))
    y.backward(nd.array([[1, 2], [3, 4]]))
    assert x.grad.asnumpy().tolist() == [3, 6, 9, 12]


def test_the_graph_is_freed_unless_retained():
    x = leaf([2])
    with autograd.record():
        trunk = x * x
        first, second = trunk * 2, trunk * 3
    first.backward(retain_graph=True)
    second.backward()
    assert x.grad.asscalar() == 12
    with pytest.raises(mx.MXNetError, match="retain_graph"):
        first.backward()


def test_a_result_of_a_freed_graph_is_a_constant():
    x, hidden = leaf([2]), nd.ones(1)
    for _ in range(2):
        with autograd.record():
            hidden = hidden * x
        hidden.backward()
    assert x.grad.asscalar() == 2


@pytest.mark.parametrize("make", [lambda: nd.ones(1), lambda: leaf([1], "null")])
def test_backward_needs_a_leaf(make):
    x = make()
    with autograd.record():
        y = x * 2
    with pytest.raises(mx.MXNetError, match="attach_grad"):
        y.backward()


def test_the_tape_holds_the_values_that_forward_saw():
    x = leaf([2, 4])
    with autograd.record():
        y = nd.log(x)
    x[0], x[1:] = 10, 10
    y.backward()
    assert x.grad.asnumpy().tolist() == [0.5, 0.25]


def test_gradients_flow_through_views_copies_and_devices():
    assert gradient(lambda x: x.reshape(2, 2)[1] * x[0], [2, 3, 4, 5]) == [9, 0, 2, 2]
    assert gradient(lambda x: x.copy().as_in_context(mx.cpu(1)).astype("float64") * 3, [1]) == [3]
    assert gradient(lambda x: (x * 2).copyto(nd.zeros(2)), [1, 1]) == [2, 2]
    assert gradient(lambda x: nd.square(x, out=nd.zeros(1)), [3]) == [6]


def test_gradients_stop_at_detach_pause_and_integers():
    def paused(x):
        with autograd.pause():
            constant = x * 1
        return constant * x

    assert gradient(paused, [3]) == gradient(lambda x: x.detach() * x, [3]) == [3]
    assert gradient(lambda x: x.astype("int32").astype("float32"), [3]) == [0]


@pytest.mark.parametrize(
    "write",
    [
        lambda x, y, t: x.__iadd__(1),
        lambda x, y, t: y.__imul__(2),
        lambda x, y, t: t.__iadd__(y),
        lambda x, y, t: y.__setitem__(0, 1),
        lambda x, y, t: t.__setitem__(0, y[0]),
        lambda x, y, t: t[:1].__setitem__(slice(None), y[0]),
        lambda x, y, t: nd.exp(y[:1], out=t[:1]),
    ],
)
def test_writes_that_gradients_cannot_follow_are_refused(write):
    x, t = leaf([1, 2]), nd.zeros(2)
    with autograd.record():
        y = x * 2
        with pytest.raises(mx.MXNetError, match="when recording"):
            write(x, y, t)
    assert nd.concat(x, y, t, dim=0).asnumpy().tolist() == [1, 2, 2, 4, 0, 0]


def test_integer_leaves_have_gradients():
    x = nd.array([[1, 2], [3, 4]], dtype="int32")
    x.attach_grad()
    with autograd.record():
        y = x[:, 1] * x[0] * nd.array([1, 10], dtype="int32")
    y.backward()
    assert (x.grad.dtype, x.grad.asnumpy().tolist()) == (np.int32, [[2, 41], [0, 20]])


def test_modes_nest_and_belong_to_their_thread():
    def modes():
        return autograd.is_recording(), autograd.is_training()

    seen = []
    with autograd.record():
        thread = threading.Thread(target=lambda: seen.append(modes()))
        thread.start(), thread.join()
        for scope in (
            autograd.pause(),
            autograd.predict_mode(),
            autograd.pause(True),
            autograd.record(False),
        ):
            with scope:
                seen.append(modes())
        seen.append(modes())
    assert seen == [(False, False), (False, False), (True, False), (False, True), (True, False), (True, True)]
    assert modes() == (False, False)


def test_derivatives_of_any_order():
    x = leaf([0.5, 2])
    with autograd.record():
        y = x * x * x * x * x
        for _ in range(4):
            (y,) = autograd.grad(y, x, create_graph=True)
    assert_allclose(y.asnumpy(), [60, 240])
    assert not x.grad.asnumpy().any()
    y.backward()
    assert_allclose(x.grad.asnumpy(), [120, 120])


def test_grad_names_an_unreachable_variable():
    x, other = leaf([1]), leaf([1])
    with autograd.record():
        y = x * 2
    with pytest.raises(mx.MXNetError, match="variable 1"):
        autograd.grad(y, [x, other])


def test_a_costly_forward_runs_once_even_if_read_before_backward():
    import jax

    runs = []

    def body(data):
        jax.debug.callback(lambda: runs.append(1))
        return jax.numpy.exp(data) * data

    x = leaf([1])
    with autograd.record():
        y = invoke(Operator(body), [x], {})
    y.wait_to_read()
    y.backward()
    assert x.grad.asscalar() == pytest.approx(2 * np.e)
    jax.effects_barrier()
    assert runs == [1]


def test_a_long_tape_needs_no_recursion():
    x = y = leaf([1])
    with autograd.record():
        for _ in range(5000):
            y = y + 1
    y.backward(retain_graph=True)
    del y
    assert x.grad.asscalar() == 1


class Scale(autograd.Function):
    def forward(self, x, factor):
        self.save_for_backward(factor)
        self.modes = autograd.is_recording(), autograd.is_training()
        return x * factor, x + 1

    def backward(self, first, second):
        return first * self.saved_tensors[0] * 10 + second, nd.empty(())


def test_a_function_supplies_its_own_gradient():
    x, factor, scale = leaf([1, 2]), leaf([3, 4]), Scale()
    factor.grad[:] = 9
    with autograd.record():
        y = scale(x * 2, factor)[0]
    y.backward()
    assert (x.grad.asnumpy().tolist(), factor.grad.asnumpy().tolist()) == ([60, 80], [0, 0])
    assert scale.modes == (False, True)
    with pytest.raises(mx.MXNetError, match="called already"):
        scale(x, factor)


def test_a_function_compiles_with_its_step():
    x = leaf([1, 2])
    for _ in range(4):
        before = engine.counters()
        with autograd.record():
            y = Scale()(x * 2, x)[0]
        y.backward()
        engine.end_step()
        nd.waitall()
    spent = engine.counters() - before
    assert (spent.compiles, spent.programs_run) == (0, 1)
