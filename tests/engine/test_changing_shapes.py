import numpy as np
import pytest
from numpy.testing import assert_allclose

import jmx as mx
from jmx import engine, gluon, nd

LENGTHS = range(3, 9)


def epochs(count):
    """For each epoch over batches of several lengths: its losses, and what the engine did."""
    mx.random.seed(0)
    net = gluon.nn.Dense(3, "softrelu", flatten=False, in_units=2)
    net.initialize()
    trainer, loss_of = gluon.Trainer(net.collect_params(), "adadelta"), gluon.loss.SoftmaxCrossEntropyLoss()
    for _ in range(count):
        before, losses = engine.counters(), []
        for length in LENGTHS:
            x = nd.array(np.random.RandomState(length).randn(2, length, 2))
            with mx.autograd.record():
                loss = loss_of(net(x), nd.array(np.ones((2, length))))
            loss.backward()
            trainer.step(2)
            losses.append(loss.asnumpy())
        yield losses, engine.counters() - before


def test_steps_of_new_shapes_stop_compiling_until_a_shape_comes_again():
    losses, (first, _, third) = zip(*epochs(3))
    assert first.compiles <= 3
    assert (third.compiles, third.programs_run) == (0, len(LENGTHS))
    with engine.laziness(False):
        assert_allclose(losses, [each for each, _ in epochs(3)], rtol=1e-4)


def test_long_episodes_of_many_lengths_compile_no_step_until_one_keeps_coming():
    net = gluon.nn.Dense(1, "tanh", in_units=2)
    net.initialize()
    trainer = gluon.Trainer(net.collect_params(), "sgd")

    def episode(length):
        before = engine.counters()
        with mx.autograd.record():
            total = sum(net(nd.ones((1, 2))) for _ in range(length))
        total.backward()
        trainer.step(length)
        assert np.isfinite(total.asscalar())
        return engine.counters() - before

    assert sum(episode(length).compiles for length in [*range(22, 27)] * 4) == 0
    assert [episode(22).programs_run for _ in range(5)][-1] == 1


def test_a_decoder_whose_output_grows_compiles_no_program_for_each_length():
    table, before = nd.ones((9000, 100)), engine.counters()
    for _ in range(40):
        token = text = nd.zeros((4, 1))
        for _ in range(12):
            with mx.autograd.record():  # So that no call runs at once.
                scores = nd.dot(table.take(token[:, 0]), table, transpose_b=True)
                token = scores.argmax(1, keepdims=True) + 1
                text = nd.concat(text, token, dim=1)
            assert token.sum().asscalar() == 4
    assert text.asnumpy()[0].tolist() == [0] + [1] * 12
    assert (engine.counters() - before).compiles <= 2


@pytest.mark.cpu
def test_the_steps_of_many_devices_do_not_pass_for_steps_of_many_shapes():
    devices = [mx.cpu(i) for i in range(4)]
    net = gluon.nn.Dense(3, in_units=5)
    net.initialize(ctx=devices)
    trainer, parts = gluon.Trainer(net.collect_params(), "adam"), [nd.ones((2, 5), each) for each in devices]
    for _ in range(6):
        before = engine.counters()
        with mx.autograd.record():
            outputs = [net(each) for each in parts]
        mx.autograd.backward(outputs)
        trainer.step(8)
        nd.waitall()
    used = engine.counters() - before
    assert (used.programs_run, used.numpy_calls, used.compiles) == (8, 0, 0)
