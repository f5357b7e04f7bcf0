"""The ordinary loop, with no `hybridize` and no `jit`, is one compiled program per step."""

import gc
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

import jmx as mx
from jmx import autograd, engine, gluon, nd
from jmx.gluon import nn


class Loop:
    def __init__(self, optimizer="adam"):
        mx.random.seed(0)
        self.net = nn.HybridSequential()
        self.net.add(nn.Dense(16, "relu"), nn.BatchNorm(), nn.Dropout(0.5), nn.Dense(3))
        self.net.initialize()
        self.trainer = gluon.Trainer(self.net.collect_params(), optimizer)
        self.loss_of, self.accuracy = gluon.loss.SoftmaxCrossEntropyLoss(), mx.metric.Accuracy()
        self.batch = np.random.RandomState(0).randn(8, 5)

    def step(self, rate):
        x, y = nd.array(self.batch), nd.array(self.batch[:, :3].argmax(1))
        self.trainer.set_learning_rate(rate)
        with autograd.record():
            out = self.net(x)
            loss = self.loss_of(out, y)
        loss.backward()
        self.trainer.step(len(x))
        self.accuracy.update([y], [out])
        return loss


@pytest.mark.parametrize("reads", [True, False])
def test_a_warm_step_is_one_program_whatever_the_rate_and_the_draws(reads):
    loop, losses = Loop(), []

    def run(rates):
        for rate in rates:
            losses.append(loop.step(rate))
            if reads:
                losses[-1].asnumpy()
        nd.waitall()

    run([0.1] * 4)
    before = engine.counters()
    run([0.03, 1, 0.5, 0, 0, 0])
    spent = engine.counters() - before

    assert (spent.compiles, spent.programs_run, spent.numpy_calls) == (0, 6, 0)
    # At rate 0 the weights stand still, so only Dropout can tell these steps apart.
    assert len({each.sum().asscalar() for each in losses[-3:]}) == 3
    assert loop.accuracy.num_inst == 80


def test_laziness_does_not_change_what_is_learned():
    def losses():
        loop = Loop("sgd")
        return [loop.step(0.1 / (1 + i)).asnumpy() for i in range(6)]

    lazy = losses()
    with engine.laziness(False):
        assert_allclose(losses(), lazy, rtol=1e-4)


def live_objects():
    nd.waitall()
    gc.collect()
    return len(gc.get_objects())


def test_steps_and_unread_operators_leave_nothing_behind():
    loop, x = Loop(), nd.zeros(3)

    def work():
        nonlocal x
        for _ in range(300):
            loop.step(0.01)
        for _ in range(5000):
            x = x + 1
        return live_objects()

    work()
    assert abs(work() - work()) < 200


def test_importing_jmx_starts_no_back_end_and_loads_nothing_heavy():
    program = """
import sys, jax
import jmx as mx
from jmx import autograd, gluon, nd
jax.config.update("jax_num_cpu_devices", 3)  # Refused once a back end has started.
print(sorted({"optax", "cv2", "scipy", "orbax", "matplotlib", "requests"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"


def test_a_model_that_is_built_again_compiles_nothing():
    def train():
        loop = Loop()
        loop.net.hybridize()
        return [loop.step(0.1).asnumpy() for _ in range(4)]

    first, before = train(), engine.counters()
    assert_allclose(train(), first)
    assert (engine.counters() - before).compiles == 0
