import numpy as np
import pytest
from rnn.programs import noise, stacked

import jmx
from jmx import autograd, nd, sym
from jmx.gluon import contrib, nn, rnn

STEPS = 5
DATA = nd.array(noise("data", (2, STEPS, 3)))


def close(actual, expected):
    for pair in zip(actual, expected, strict=True):
        np.testing.assert_allclose(*map(np.asarray, pair), atol=1e-5)


class Unrolled(nn.HybridBlock):
    def __init__(self, cell):
        super().__init__()
        self.cell = cell

    def hybrid_forward(self, F, data, lengths=None):
        outputs, states = self.cell.unroll(STEPS, data, merge_outputs=True, valid_length=lengths)
        return [outputs, *states]


def values_and_gradients(net, *inputs):
    with autograd.record():
        results = net(*inputs)
    autograd.backward(results)
    return [each.asnumpy() for each in results + [p.grad() for p in net.collect_params().values()]]


@pytest.mark.parametrize(
    ("make", "lengths"),
    [(lambda: contrib.rnn.LSTMPCell(3, 2), [nd.array([2, 5])]), (lambda: rnn.RNNCell(2, "relu"), [])],
)
def test_a_long_unroll_agrees_with_the_steps_that_a_hook_sees(make, lengths):
    net, seen = Unrolled(make()), []
    net.initialize(jmx.init.Uniform(0.5))
    fused = values_and_gradients(net, DATA, *lengths)
    hook = net.cell.register_forward_hook(lambda *arguments: seen.append(arguments))
    close(fused, values_and_gradients(net, DATA, *lengths))
    assert len(seen) == STEPS
    hook.detach()
    net.hybridize()
    close(fused, values_and_gradients(net, DATA, *lengths))


def test_a_subclass_keeps_its_own_step():
    class Silent(rnn.GRUCell):
        def hybrid_forward(self, F, inputs, states, **weights):
            output, states = super().hybrid_forward(F, inputs, states, **weights)
            return output * 0, states

    cell = Silent(2)
    cell.initialize()
    assert not cell.unroll(STEPS, DATA, merge_outputs=True)[0].asnumpy().any()


def test_a_stack_gives_the_same_merged_as_step_by_step():
    cell = stacked(rnn.SequentialRNNCell(), rnn.GRUCell(2), rnn.DropoutCell(0.5), rnn.GRUCell(2))
    cell.initialize(jmx.init.Uniform(0.5))
    outputs, last = cell.unroll(STEPS, DATA, merge_outputs=True)
    states = cell.begin_state(batch_size=2)
    for step in range(STEPS):
        output, states = cell(DATA[:, step], states)
    close([outputs[:, -1], *last], [output, *states])
    assert isinstance(cell.unroll(STEPS, DATA)[0], list)


def evaluated(graph, **shapes):
    arguments = zip(graph.list_arguments(), graph.infer_shape(**shapes)[0])
    return graph.eval(**{name: nd.array(noise(name, shape)) for name, shape in arguments})


def test_an_unrolled_symbol_runs_as_loops_but_keeps_its_nodes():
    cell = stacked(jmx.rnn.SequentialRNNCell(), jmx.rnn.LSTMCell(2), jmx.rnn.GRUCell(2))
    outputs, states = cell.unroll(STEPS, sym.var("data"), merge_outputs=True)
    graph = sym.Group([outputs, *states, outputs.get_internals()["lstm_t2_f_output"]])
    assert '"RNN"' not in graph.tojson()
    program = str(outputs.to_jaxpr(data=DATA.shape))
    longer = cell.unroll(40, sym.var("data"), merge_outputs=True)[0].to_jaxpr(data=(2, 40, 3))
    assert program.count(" scan[") == 2
    assert program.count(" = ") == str(longer).count(" = ")
    close(evaluated(graph, data=DATA.shape), evaluated(sym.load_json(graph.tojson()), data=DATA.shape))


def test_an_early_step_needs_no_later_input():
    outputs, _ = jmx.rnn.RNNCell(2).unroll(STEPS, [sym.var(f"x{step}") for step in range(STEPS)])
    close(evaluated(outputs[0], x0=(2, 3)), evaluated(sym.load_json(outputs[0].tojson()), x0=(2, 3)))
