import re

import numpy as np
import pytest

import jmx as mx
from jmx import autograd, nd, sym


def as_arrays(function):
    return lambda *arrays: function(nd, *arrays)


def as_graph(function, calls):
    """A small graph runs as Python on its first call, and through `lax` from the second on."""

    def run(*arrays):
        names = [f"input{i}" for i in range(len(arrays))]
        graph = sym.Group(function(sym, *map(sym.var, names))).graph
        return [graph([arrays[names.index(name)] for name in graph.input_names]) for _ in range(calls)][-1]

    return run


every_form = pytest.mark.parametrize(
    "form",
    [as_arrays, lambda function: as_graph(function, 1), lambda function: as_graph(function, 2)],
    ids=["arrays", "first call", "compiled"],
)


def with_gradients(function, *values):
    arrays = [nd.array(each) for each in values]
    for each in arrays:
        each.attach_grad()
        each.grad[:] = 99
    with autograd.record():
        outputs = function(*arrays)
    autograd.backward(outputs)
    return [each.asnumpy().tolist() for each in outputs], [each.grad.asnumpy().tolist() for each in arrays]


def tripling(F, start):
    outputs, last = F.contrib.while_loop(lambda x: x < 20, lambda x: (x + 4, x * 3), start, max_iterations=5)
    return [outputs, last]


@every_form
def test_while_loop_pads_with_zeros_and_has_a_gradient(form):
    assert with_gradients(form(tripling), [1]) == ([[[5], [7], [13], [0], [0]], [27]], [[1 + 3 + 9 + 27]])


@every_form
def test_while_loop_stops_at_max_iterations(form):
    assert form(tripling)(nd.array([0.01]))[1].asscalar() == pytest.approx(2.43)


@pytest.mark.parametrize("calls", [1, 2])
def test_a_graph_whose_loop_never_runs_gives_zeros(calls):
    assert with_gradients(as_graph(tripling, calls), [50]) == ([[[0]] * 5, [50]], [[1]])


@every_form
def test_steps_after_the_end_of_a_loop_leak_no_nan_into_its_gradient(form):
    def roots(F, start):
        return [F.contrib.while_loop(lambda x: x > 0, lambda x: (None, x.sqrt() - 3), start, 4)[1]]

    assert with_gradients(form(roots), [4]) == ([[-1]], [[0.25]])


@every_form
def test_a_loop_has_second_derivatives(form):
    def squared_twice(F, start):
        return [F.contrib.while_loop(lambda x: x < 10, lambda x: (None, x * x), start, 4)[1]]

    def slope(x):
        return autograd.grad(form(squared_twice)(x), [x], create_graph=True)

    assert with_gradients(slope, [2]) == ([[4 * 2**3]], [[12 * 2**2]])


@every_form
def test_foreach_keeps_nested_lists_and_the_axis_of_a_vectors_rows(form):
    def weighted(F, rows, counts, weight):
        def step(data, states):
            total = states[0][0] + F.broadcast_mul(data[0] * weight, data[1])
            return [[data[1]], total], [[total]]

        ((seen,), totals), ((last,),) = F.contrib.foreach(step, [rows, counts], [[F.zeros((2,))]])
        return [seen, totals, last]

    outputs, gradients = with_gradients(form(weighted), [[1, 2], [3, 4]], [1, 10], [1, -1])
    assert outputs == [[[1], [10]], [[1, -2], [31, -42]], [31, -42]]
    assert gradients[2] == [3 * 1 + 2 * 30, 3 * 2 + 2 * 40]


@every_form
def test_a_tiny_loop_can_divide_and_sums_the_gradient_of_what_it_captured(form):
    def halving(F, rows, start, bias):
        return [F.contrib.foreach(lambda row, state: ([], state / row + bias), rows, start)[1]]

    assert with_gradients(form(halving), [2, 2], [8], [2]) == ([[5]], [[-1, -1.5], [0.25], [1.5]])


@pytest.mark.parametrize("calls", [1, 2])
def test_the_branch_not_taken_gets_a_gradient_of_zero(calls):
    def choice(F, a, b):
        return [F.contrib.cond(F.ones((1,)), lambda: a * 2, lambda: b.log())]

    assert with_gradients(as_graph(choice, calls), [1], [0]) == ([[2]], [[2], [0]])


@pytest.mark.parametrize("length", [0, 1, 17, 300])
def test_foreach_on_arrays_takes_any_number_of_rows(length):
    rows = nd.array(np.arange(2 * length).reshape(length, 2))
    totals, last = nd.contrib.foreach(lambda row, total: (total + row,) * 2, rows, nd.zeros(2))
    assert last.asnumpy().tolist() == rows.asnumpy().sum(0).tolist()
    assert (totals.asnumpy().tolist() if length else totals) == rows.asnumpy().cumsum(0).tolist()


def test_loops_lower_to_lax_at_a_size_that_does_not_grow_with_their_length():
    def lowered(length):
        def step(row, state):
            _, state = sym.contrib.while_loop(lambda x: x < row, lambda x: (None, x + 1), state, length)
            return sym.contrib.cond(state > 3, lambda: state, lambda: -state), state

        outputs, _ = sym.contrib.foreach(step, sym.var("x"), sym.var("state"))
        return re.findall(r" = (\w+)", str(outputs.to_jaxpr(x=(length,))))

    assert {"scan", "while", "cond"} <= set(lowered(3))
    assert lowered(3) == lowered(3000)


def test_each_step_draws_anew_and_updates_the_statistics():
    outputs, _ = sym.contrib.foreach(
        lambda row, _: ([sym.Dropout(row), sym.BatchNorm(row, momentum=0.5, name="bn")], []), sym.var("x"), []
    )
    executor = sym.Group(outputs).simple_bind(mx.current_context(), grad_req="null", x=(3, 64, 1))
    dropped = executor.forward(is_train=True, x=nd.full((3, 64, 1), 8))[0].asnumpy()
    assert len({each.tobytes() for each in dropped}) == 3
    assert executor.arg_dict["bn_moving_mean"].asscalar() == 7


def test_a_bad_value_inside_a_loop_names_its_node():
    table = sym.var("table")
    net, _ = sym.contrib.foreach(
        lambda i, _: (table.take(i, mode="raise", name="lookup"), []), sym.var("i"), []
    )
    assert net.eval(table=nd.array([4, 5]), i=nd.array([1, 0]))[0].asnumpy().tolist() == [[5], [4]]
    with pytest.raises(mx.MXNetError, match="node 'lookup'"):
        net.eval(table=nd.array([4, 5]), i=nd.array([1, 7, 0]))[0].asnumpy()


def test_shapes_and_dtypes_flow_into_a_body_and_out_to_its_open_state():
    def step(row, state):
        state = sym.FullyConnected(row, num_hidden=3, name="fc") + state
        return state, state

    net = sym.Group(sym.contrib.foreach(step, sym.var("x"), sym.zeros((0, 3), "float64")))
    assert net.infer_shape(x=(5, 2, 4))[:2] == ([(5, 2, 4), (3, 4), (3,)], [(5, 2, 3), (2, 3)])
    assert net.infer_type()[0] == [np.float64] * 3


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda x: sym.contrib.while_loop(lambda x: x, lambda x: (x, x), x), "needs max_iterations"),
        (
            lambda x: sym.contrib.foreach(lambda row, state: (row, row), x, sym.var("idle")),
            "does not use idle",
        ),
        (lambda x: sym.contrib.foreach(lambda row, states: (row, []), x, [x]), "1 states but returned 0"),
        (lambda x: sym.contrib.foreach(lambda row, states: row, x, []), "must return a pair"),
        (lambda x: sym.contrib.while_loop(lambda x: x, lambda x: (x, x), x, 900)[1], "one element"),
        (
            lambda x: sym.contrib.while_loop(sym.sum, lambda x: (x, x.tile(2)), x, 900)[1],
            r"enters.*\(2,\).*\(4,\)",
        ),
        (lambda x: sym.contrib.cond(x.sum(), lambda: x, lambda: x.tile(2)), "must be equal"),
    ],
)
def test_a_mistake_in_control_flow_is_named(mistake, message):
    with pytest.raises(mx.MXNetError, match=message):
        mistake(sym.var("x")).graph([nd.ones(2)])
