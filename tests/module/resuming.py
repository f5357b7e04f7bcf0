"""Small training runs that MXNet and jmx both execute. `mx` is either; this file imports neither."""

import pathlib

import numpy as np

RECORDED = pathlib.Path(__file__).parent / "recorded"
MODELS = ["batchnorm", "lstm", "foreach"]
BATCH, STEPS, FEATURES, CLASSES = 4, 3, 2, 3
SGD = {"learning_rate": 0.1, "momentum": 0.9, "wd": 0.01}
#: The steps before the checkpoint, and those after it.
BEFORE, AFTER = range(3), range(3, 8)


def batch(mx, step):
    rng = np.random.RandomState(step)
    return mx.nd.array(rng.standard_normal((BATCH, STEPS, FEATURES))), mx.nd.array(
        rng.randint(0, CLASSES, BATCH)
    )


def symbol(mx, model):
    data = mx.sym.Variable("data")
    if model == "batchnorm":
        hidden = mx.sym.Convolution(data, kernel=(2,), num_filter=4, name="conv")
        hidden = mx.sym.tanh(mx.sym.BatchNorm(hidden, fix_gamma=False, name="norm"))
    elif model == "lstm":
        hidden, _ = mx.rnn.LSTMCell(3, prefix="cell_").unroll(STEPS, data, merge_outputs=True)
        fused = mx.rnn.FusedRNNCell(2, bidirectional=True, prefix="fused_")
        hidden, _ = fused.unroll(STEPS, hidden.swapaxes(0, 1), layout="TNC", merge_outputs=True)
        hidden = hidden.swapaxes(0, 1)
    else:
        _, (hidden,) = mx.sym.contrib.foreach(
            mx.rnn.GRUCell(3), data.swapaxes(0, 1), [mx.sym.zeros((BATCH, 3))]
        )
    return mx.sym.SoftmaxOutput(mx.sym.FullyConnected(hidden, num_hidden=CLASSES, name="out"), name="softmax")


def bound(module):
    module.bind([("data", (BATCH, STEPS, FEATURES))], [("softmax_label", (BATCH,))])
    return module


def new_module(mx, model):
    module = bound(mx.mod.Module(symbol(mx, model)))
    module.init_params(mx.init.Uniform(0.5))
    module.init_optimizer(optimizer_params=SGD)
    return module


def predict(mx, module):
    return module.predict(mx.io.NDArrayIter(*batch(mx, 0), BATCH)).asnumpy()


def train_module(mx, module, steps):
    outputs = []
    for step in steps:
        data, label = batch(mx, step)
        module.forward_backward(mx.io.DataBatch([data], [label]))
        module.update()
        outputs.append(module.get_outputs()[0].asnumpy())
    return outputs


def finish_module(mx, module):
    """The outputs of each later step, and then a prediction, which reads the moving statistics.

    It comes last because MXNet's `foreach` gives wrong gradients in the step after a prediction.
    """
    return np.array([*train_module(mx, module, AFTER), predict(mx, module)])


def resume_module(mx, prefix):
    module = bound(mx.mod.Module.load(str(prefix), 1, load_optimizer_states=True))
    module.init_optimizer(optimizer_params=SGD)
    return finish_module(mx, module)


def network(mx, model):
    nn, rnn = mx.gluon.nn, mx.gluon.rnn

    class Loop(nn.HybridBlock):
        def __init__(self):
            super().__init__()
            with self.name_scope():
                self.cell = rnn.GRUCell(3, input_size=FEATURES)

        def hybrid_forward(self, F, x):
            return F.contrib.foreach(self.cell, x.swapaxes(0, 1), [F.zeros((BATCH, 3))])[1][0]

    net = nn.HybridSequential(prefix="net_")
    with net.name_scope():
        if model == "batchnorm":
            net.add(nn.Conv1D(4, 2), nn.BatchNorm(), nn.Activation("tanh"))
        else:
            net.add(rnn.LSTM(2, 2, layout="NTC", bidirectional=True) if model == "lstm" else Loop())
        net.add(nn.Dense(CLASSES))
    net.hybridize()
    return net


def train_network(mx, net, trainer, steps):
    outputs = []
    for step in steps:
        data, label = batch(mx, step)
        with mx.autograd.record():
            output = net(data)
            loss = mx.gluon.loss.SoftmaxCrossEntropyLoss()(output, label)
        loss.backward()
        trainer.step(BATCH)
        outputs.append(output.asnumpy())
    return np.array([*outputs, net(batch(mx, 0)[0]).asnumpy()])


def resume_network(mx, model, prefix):
    net = network(mx, model)
    net.load_parameters(f"{prefix}.params")
    trainer = mx.gluon.Trainer(net.collect_params(), "sgd", SGD)
    trainer.load_states(f"{prefix}.states")
    return train_network(mx, net, trainer, AFTER)
