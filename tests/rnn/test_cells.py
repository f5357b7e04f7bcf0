import json

import numpy as np
import pytest
from rnn.programs import RECORDED, RUNS, stacked

import jmx
from jmx import autograd, nd
from jmx.gluon import contrib, nn, rnn


def close(actual, expected):
    np.testing.assert_allclose(np.asarray(actual), np.asarray(expected), atol=1e-5)


def ready(block):
    block.initialize(jmx.init.Uniform(0.5))
    return block


def sequence(*shape):
    return nd.array(np.random.standard_normal(shape))


@pytest.mark.parametrize("title", RUNS)
def test_a_cell_gives_mxnets_values_and_names_its_weights_alike(title):
    run, name = RUNS[title]
    arrays, names = run(jmx, name)
    recorded = json.loads(RECORDED.read_text())[title]
    assert names == recorded["names"]
    for array, expected in zip(arrays, recorded["arrays"], strict=True):
        close(array, expected)


@pytest.mark.parametrize(
    "make", [lambda: rnn.LSTM(2, 2, "NTC", bidirectional=True), lambda: rnn.GRU(2, layout="NTC")]
)
def test_a_layer_and_its_cells_agree_in_values_gradients_and_files(make, tmp_path):
    layer, data = ready(make()), sequence(2, 3, 4)
    with autograd.record():
        fused = layer(data)
    fused.backward()
    grads = {name: each.grad().asnumpy() for name, each in layer.collect_params().items()}

    cells = layer._unfuse()
    with autograd.record():
        unfused = nd.stack(*cells.unroll(3, list(data.swapaxes(0, 1)))[0], axis=1)
    unfused.backward()

    close(fused, unfused)
    for name, parameter in layer.collect_params().items():
        close(parameter.grad(), grads[name])
    layer.save_parameters(tmp_path / "layer.params")
    assert set(nd.load(tmp_path / "layer.params")) == set(cells._collect_params_with_prefix("_unfused"))


def test_a_hybridized_layer_gives_states_only_to_a_call_that_brings_them():
    layer, data = ready(rnn.GRU(2)), sequence(3, 1, 4)
    layer.hybridize()
    alone = layer(data)
    output, (state,) = layer(data, layer.begin_state(1)[0])
    close(alone, output)
    close(state[0], output[-1])
    assert repr(layer) == "GRU(4 -> 2, TNC)"


def test_a_layer_takes_the_lengths_of_its_sequences():
    layer, data = ready(rnn.RNN(2, activation="tanh", use_sequence_length=True)), sequence(3, 2, 4)
    output, (state,) = layer(data, layer.begin_state(2), sequence_length=nd.array([1, 3]))
    close(state[0, 0], output[0, 0])
    assert not output.asnumpy()[1:, 0].any()
    with pytest.raises(ValueError, match="sequence_length"):
        layer(data)


def test_channels_last_convolutional_cells_match_channels_first():
    first = ready(contrib.rnn.Conv1DLSTMCell((2, 5), 3, 3, 3))
    last = ready(contrib.rnn.Conv1DLSTMCell((5, 2), 3, 3, 3, conv_layout="NWC"))
    for source, target in zip(first.collect_params().values(), last.collect_params().values()):
        target.set_data(source.data().swapaxes(1, 2) if "weight" in source.name else source.data())
    data = sequence(2, 2, 2, 5)
    expected = first.unroll(2, data, merge_outputs=True)[0]
    close(last.unroll(2, data.swapaxes(2, 3), merge_outputs=True)[0], expected.swapaxes(2, 3))


@pytest.mark.parametrize("hybridize", [False, True])
def test_zoneout_keeps_the_previous_output(hybridize):
    cell = ready(
        stacked(rnn.HybridSequentialRNNCell(), rnn.ZoneoutCell(rnn.RNNCell(50), zoneout_outputs=0.5))
    )
    cell.hybridize(hybridize)
    states = cell.begin_state(batch_size=2, func=nd.zeros)
    with autograd.train_mode():
        first, states = cell(sequence(2, 3), states)
        second, (fresh,) = cell(sequence(2, 3), states)
    first, second, fresh = (each.asnumpy() for each in (first, second, fresh))
    assert ((second == fresh) | (second == first)).all()
    assert ((second == first) & (first != 0)).any()


@pytest.mark.parametrize("drop_states", [0, 0.2])
def test_variational_dropout_uses_one_mask_for_a_whole_sequence(drop_states):
    cell = ready(contrib.rnn.VariationalDropoutCell(rnn.RNNCell(50), 0.1, drop_states, drop_outputs=0.5))
    cell.hybridize()
    with autograd.train_mode():
        once, twice = (cell.unroll(3, sequence(2, 3, 9), merge_outputs=True)[0].asnumpy() == 0 for _ in "ab")
    assert once.any() and (once == once[:, :1]).all()
    assert (once != twice).any()


@pytest.mark.parametrize("hybridize", [False, True])
def test_dynamic_unroll_matches_unroll(hybridize):
    class Looped(nn.HybridBlock):
        def __init__(self):
            super().__init__()
            self.cell = rnn.GRUCell(2, input_size=4)

        def hybrid_forward(self, F, data, states, lengths):
            return contrib.rnn.rnn_cell.dynamic_unroll(
                self.cell, data, states, layout="NTC", valid_length=lengths
            )

    net, data, first, lengths = ready(Looped()), sequence(2, 3, 4), [sequence(2, 2)], nd.array([2, 3])
    expected, last = net.cell.unroll(3, data, first, valid_length=lengths)
    net.hybridize(hybridize)
    outputs, states = net(data, first, lengths)
    close(outputs, expected)
    close(states[0], last[0])


def test_first_states_follow_the_input_in_context_and_dtype():
    cell = rnn.LSTMCell(2)
    cell.initialize(ctx=jmx.cpu(1))
    cell.cast("float64")
    _, states = cell.unroll(2, nd.ones((1, 2, 3), jmx.cpu(1), "float64"))
    assert [(each.context, each.dtype) for each in states] == [(jmx.cpu(1), np.float64)] * 2


def test_misuse_names_its_cause():
    cell = ready(rnn.LSTMCell(2))
    with pytest.raises(ValueError, match="5 steps over a sequence of 3"):
        cell.unroll(5, sequence(2, 3, 4))
    with pytest.raises(ValueError, match="list of 2 states"):
        cell(sequence(2, 4), [nd.zeros((2, 2))])
    with pytest.raises(NotImplementedError, match="unroll"):
        rnn.BidirectionalCell(cell, cell)(sequence(2, 4), [])
    with pytest.raises(ValueError, match="odd"):
        contrib.rnn.Conv2DGRUCell((1, 4, 4), 2, 3, 2)


def test_a_checkpoint_of_a_fused_cell_loads_into_unfused_ones(tmp_path):
    fused, data = jmx.rnn.FusedRNNCell(2, 2, "lstm", bidirectional=True, forget_bias=3.0), sequence(2, 3, 4)

    def module_of(cell):
        module = jmx.mod.Module(cell.unroll(3, jmx.sym.var("data"), merge_outputs=True)[0], label_names=None)
        module.bind([("data", data.shape)], for_training=False)
        return module

    source, cells = module_of(fused), fused.unfuse()
    source.init_params(jmx.init.Uniform(0.5))
    jmx.rnn.do_rnn_checkpoint(fused, tmp_path / "model")(0, source.symbol, *source.get_params())
    target = module_of(cells)
    target.set_params(*jmx.rnn.load_rnn_checkpoint(cells, tmp_path / "model", 1)[1:])

    close(target.predict(data), source.predict(data))
    close(jmx.model.load_params(tmp_path / "model", 1)[0]["lstm_r1_i2h_f_bias"], [3, 3])
    repacked = fused.pack_weights(cells.unpack_weights(target.get_params()[0]))
    close(repacked["lstm_parameters"], source.get_params()[0]["lstm_parameters"])
