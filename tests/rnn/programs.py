"""Cells that MXNet and jmx both unroll, with the same weights. `mx` is either; this file imports neither."""

import pathlib
import zlib

import numpy as np

RECORDED = pathlib.Path(__file__).parent / "recorded.json"
VECTORS, LINES, MAPS = (2, 3, 3), (2, 3, 2, 5), (2, 3, 2, 4, 3)


def noise(name, shape):
    return np.random.RandomState(zlib.crc32(name.encode())).uniform(-0.7, 0.7, shape).astype("float32")


def stacked(stack, *cells):
    for cell in cells:
        stack.add(cell)
    return stack


#: From `gluon.rnn` and `gluon.contrib.rnn`: a cell, the shape of its input, and the sequences' lengths.
GLUON = {
    "plain": lambda r, c: (r.RNNCell(2, "softsign"), VECTORS, None),
    "lstm": lambda r, c: (r.LSTMCell(2, activation="relu", recurrent_activation="softrelu"), VECTORS, [1, 3]),
    "projected": lambda r, c: (c.LSTMPCell(3, 2), VECTORS, None),
    "bidirectional": lambda r, c: (r.BidirectionalCell(r.GRUCell(2), r.LSTMCell(1)), VECTORS, [2, 3]),
    "stack": lambda r, c: (
        stacked(r.SequentialRNNCell(), r.ResidualCell(r.GRUCell(3)), r.DropoutCell(0.5), r.RNNCell(2)),
        VECTORS,
        [3, 1],
    ),
    "conv plain": lambda r, c: (c.Conv1DRNNCell((2, 5), 2, 2, 3, i2h_pad=1, i2h_dilate=2), LINES, None),
    "conv gru": lambda r, c: (c.Conv1DGRUCell((2, 5), 1, 3, 3, h2h_dilate=2), LINES, None),
    "conv lstm": lambda r, c: (c.Conv2DLSTMCell((2, 4, 3), 1, (2, 3), (3, 1)), MAPS, None),
}
#: From `mx.rnn`.
SYMBOLIC = {
    "stack": lambda r: (stacked(r.SequentialRNNCell(), r.ResidualCell(r.LSTMCell(3)), r.GRUCell(2)), VECTORS),
    "bidirectional": lambda r: (
        r.BidirectionalCell(r.RNNCell(2, prefix="l_"), r.RNNCell(1, "relu", "r_")),
        VECTORS,
    ),
    "fused": lambda r: (r.FusedRNNCell(2, 2, "gru", bidirectional=True), VECTORS),
    "conv lstm": lambda r: (r.ConvLSTMCell((2, 2, 4, 3), 1, i2h_stride=(2, 2)), MAPS),
}


def run_gluon(mx, name):
    """The outputs and last states, and the keys under which the weights are saved."""
    cell, shape, lengths = GLUON[name](mx.gluon.rnn, mx.gluon.contrib.rnn)
    data, lengths = mx.nd.array(noise("data", shape)), lengths and mx.nd.array(lengths)
    cell.initialize()
    cell.unroll(3, data)
    parameters = cell._collect_params_with_prefix()
    for key, parameter in parameters.items():
        parameter.set_data(mx.nd.array(noise(key, parameter.shape)))
    outputs, states = cell.unroll(3, data, merge_outputs=True, valid_length=lengths)
    return [outputs, *states], list(parameters)


def run_symbolic(mx, name):
    """The outputs, and the names of the arguments."""
    cell, shape = SYMBOLIC[name](mx.rnn)
    outputs, _ = cell.unroll(3, mx.sym.Variable("data"), merge_outputs=True)
    names = outputs.list_arguments()
    arrays = {
        name: mx.nd.array(noise(name, each)) for name, each in zip(names, outputs.infer_shape(data=shape)[0])
    }
    return outputs.eval(**arrays), names


RUNS = {f"gluon {name}": (run_gluon, name) for name in GLUON}
RUNS.update({f"symbolic {name}": (run_symbolic, name) for name in SYMBOLIC})
