"""A Python loop in a graph runs as a scan, with the results of its unrolled nodes."""

import numpy as np
import pytest

import jmx
from jmx import autograd, nd, sym
from jmx.gluon import contrib, rnn

STEPS = 40
SHAPES = {"x": (2, STEPS, 3), "w": (3, 3)}


def row(F, x, t):
    return F.squeeze(F.slice_axis(x, axis=1, begin=t, end=t + 1), axis=1)


def sliced_in_each_turn(F, x, w):
    state, states = F.zeros_like(row(F, x, 0)), []
    for t in range(STEPS):
        state = F.tanh(F.dot(state, w) + row(F, x, t))
        states.append(state)
    return [F.stack(*states, axis=-1), state]


def backwards_with_one_middle_output(F, x, w):
    state, states = row(F, x, 0), []
    for each in list(F.split(x, STEPS, axis=1, squeeze_axis=True))[::-1]:
        state = F.sin(F.dot(state, w) * each) + each
        states.append(state)
    return [states[17], F.concat(*states[30:], dim=0)]


def two_turns_back_and_no_sequence(F, x, w):
    older, newer = row(F, x, 0), row(F, x, 1)
    for _ in range(STEPS):
        older, newer = newer, F.tanh(F.dot(older, w) - newer * 0.5)
    return [older, newer]


def rows_that_keep_their_axis(F, x, w):
    state, states = row(F, x, 0), []
    for each in F.split(F.tile(x, (1, 2, 1)), STEPS, axis=-2):
        state = F.tanh(F.dot(state, w) + F.max(each, axis=1))
        states.append(state)
    return [F.concat(*states, dim=-1)]


def state_that_first_broadcasts(F, x, w):
    state = F.sum(w, keepdims=True)
    for each in F.split(x, STEPS, axis=1, squeeze_axis=True):
        state = F.tanh(F.dot(F.broadcast_add(each, state), w))
    return [state]


def another_number_in_each_turn(F, x, w):
    state = row(F, x, 0)
    for t in range(STEPS):
        state = F.tanh(F.dot(state, w) + 1 / (t + 1))
    return [state]


def growing_state(F, x, w):
    state = row(F, x, 0)
    for _ in range(STEPS):
        state = F.concat(state, F.mean(F.dot(state, w), axis=0, keepdims=True), dim=0)
    return [state]


def values_and_gradients(function, arrays):
    for each in arrays:
        each.attach_grad()
    with autograd.record():
        outputs = function(*arrays)
    autograd.backward(outputs)
    return [each.asnumpy() for each in (*outputs, *(array.grad for array in arrays))]


@pytest.mark.parametrize(
    "loop",
    [
        sliced_in_each_turn,
        backwards_with_one_middle_output,
        two_turns_back_and_no_sequence,
        rows_that_keep_their_axis,
        state_that_first_broadcasts,
    ],
)
def test_a_loop_gives_the_values_and_gradients_of_its_turns(loop):
    inputs = list(map(sym.var, SHAPES))
    graph = sym.Group(loop(sym, *inputs))
    assert str(graph.to_jaxpr(**SHAPES)).count(" scan[") == 1
    assert "_foreach" not in graph.tojson()
    arrays = [nd.random.normal(0, 0.5, shape) for shape in SHAPES.values()]
    block = jmx.gluon.SymbolBlock(graph, inputs)
    found = values_and_gradients(lambda *arrays: jmx.base._as_list(block(*arrays)), arrays)
    for pair in zip(found, values_and_gradients(lambda *arrays: loop(nd, *arrays), arrays), strict=True):
        np.testing.assert_allclose(*pair, rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize("loop", [another_number_in_each_turn, growing_state])
def test_turns_that_differ_stay_as_they_are(loop):
    assert " scan[" not in str(loop(sym, *map(sym.var, SHAPES))[0].to_jaxpr(**SHAPES))


def test_layers_with_weights_of_their_own_are_no_loop():
    x = mask = sym.var("x")
    for _ in range(STEPS):
        x = sym.relu(sym.FullyConnected(x, num_hidden=3)) * mask
    assert " scan[" not in str(x.to_jaxpr(x=(2, 3)))


def test_a_stack_of_modified_cells_traces_to_as_much_at_any_length():
    cell = rnn.HybridSequentialRNNCell()
    cell.add(rnn.ZoneoutCell(rnn.LSTMCell(3), 0.1, 0.1))
    cell.add(contrib.rnn.VariationalDropoutCell(rnn.ResidualCell(rnn.GRUCell(3)), drop_states=0.1))
    short, long = (
        str(cell.unroll(length, sym.var("x"), merge_outputs=True)[0].to_jaxpr(x=(2, length, 3)))
        for length in (20, 300)
    )
    assert short.count(" scan[") == 2
    assert short.count(" = ") == long.count(" = ")


def test_each_turn_draws_anew():
    state, states = sym.var("x"), []
    for _ in range(STEPS):
        state = sym.Dropout(state * 0 + 1, p=0.5)
        states.append(state)
    (drawn,) = sym.stack(*states).bind(jmx.current_context(), {"x": nd.ones(64)}).forward(is_train=True)
    assert len(np.unique(drawn.asnumpy(), axis=0)) == STEPS
