import numpy as np
import pytest
from numpy.testing import assert_allclose

import jmx as mx
from jmx import engine, gluon, nd


class Loop:
    def __init__(self):
        mx.random.seed(0)
        self.net = gluon.nn.HybridSequential()
        self.net.add(gluon.nn.Dense(7, "tanh", in_units=5), gluon.nn.Dense(3, in_units=7))
        self.net.initialize()
        self.net.hybridize()
        self.trainer = gluon.Trainer(self.net.collect_params(), "adam", {"learning_rate": 0.1})
        self.x = nd.array(np.random.RandomState(0).randn(4, 5))

    def step(self):
        with mx.autograd.record():
            self.loss = (self.net(self.x) - 1) ** 2
        self.loss.backward()
        self.trainer.step(4)

    @property
    def weight(self):
        return self.net[0].weight.data()


def log(loop):
    return (loop.loss.mean() * 3 + nd.ones(1)).asnumpy()


TAILS = [
    log,
    lambda loop: loop.loss.asnumpy(),
    lambda loop: (loop.loss.max() + 0.25).asnumpy(),
    lambda loop: loop.net(loop.x[:3]).asnumpy(),
    lambda loop: (loop.weight * loop.net[0].weight.grad()).asnumpy(),
    lambda loop: loop.weight.__imul__(0.5).asnumpy(),
]


def outcomes(tails):
    loop, seen = Loop(), []
    for tail in tails:
        loop.step()
        seen.append(tail(loop))
    return seen


def test_a_step_compiles_once_whatever_follows_it():
    before = engine.counters()
    seen = outcomes([log] * 3 + TAILS * 2)
    assert (engine.counters() - before).compiles <= 1
    with engine.laziness(False):
        for ours, wanted in zip(seen, outcomes([log] * 3 + TAILS * 2)):
            assert_allclose(ours, wanted, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("pending", [True, False])
def test_a_tail_may_read_what_the_step_replaces(pending):
    loop = Loop()
    for _ in range(3):
        loop.step()
        log(loop)
    wanted = loop.weight.asnumpy()
    old = nd.from_jax(loop.weight.to_jax())
    loop.step()
    change = loop.weight - old
    if pending:
        del old
    assert_allclose(change.asnumpy(), loop.weight.asnumpy() - wanted, atol=1e-6)


@pytest.mark.cpu
def test_a_small_step_whose_new_tail_stays_becomes_one_program():
    loop = Loop()
    for tail in [log] * 3 + [TAILS[3]] * 40:
        before = engine.counters()
        loop.step()
        tail(loop)
    used = engine.counters() - before
    assert (used.programs_run, used.numpy_calls, used.compiles) == (1, 1, 0)  # One call slices the data.


def test_a_large_graph_is_not_compiled_again_to_save_a_few_small_calls():
    net = gluon.nn.HybridSequential()
    net.add(*[gluon.nn.Dense(1200, "tanh", in_units=1200) for _ in range(3)])
    net.initialize()
    net.hybridize()
    x = nd.ones((600, 1200))
    for step in range(8):
        if step == 2:
            before = engine.counters()
        (net(x)[0, :4] * 2).sum().asscalar()
    assert (engine.counters() - before).compiles == 0
