"""Random programs give one answer: lazily, one operator at a time, and in a NumPy model."""

import random

import jax.numpy as jnp
import numpy as np
import pytest

import jmx as mx
from jmx import autograd, engine, nd

SHAPE = (4, 6)
KEYS = [
    np.s_[1],
    np.s_[-1],
    np.s_[1:3],
    np.s_[2, 1:4],
    np.s_[3, 5],
    np.s_[:, 2],
    np.s_[::2, ::-1],
    np.s_[[2, 0]],
    np.s_[1:, [4, 1]],
]


class Jmx:
    sigmoid, tanh, dot = staticmethod(nd.sigmoid), staticmethod(nd.tanh), staticmethod(nd.dot)

    def __init__(self):
        # Data that is not on the host makes each step record some calls, whatever its lines are.
        self.draws, self.one = [], nd.from_jax(jnp.ones(1))

    def array(self, values):
        return nd.array(values)

    def read(self, array):
        return array.asnumpy()

    def draw(self):
        drawn = nd.random.uniform(-1, 1, shape=SHAPE)
        self.draws.append(drawn.copy())
        return drawn

    def gradient(self, x, w, spoil):
        x = x.copy()
        x.attach_grad()
        with autograd.record():
            y = (nd.tanh(x * w)[1:] * x[0]).sum()
        x[:] = spoil
        y.backward()
        return x.grad


class Model:
    tanh, dot = staticmethod(np.tanh), staticmethod(np.dot)

    def __init__(self, draws):
        self.draws = iter(draws)
        self.one = 1

    def sigmoid(self, x):
        return 1 / (1 + np.exp(-x))

    def array(self, values):
        return np.array(values, "float32")

    def read(self, array):
        return np.array(array)

    def draw(self):
        return next(self.draws).copy()

    def gradient(self, x, w, spoil):
        inner = np.tanh(x * w)
        gradient = (1 - inner**2) * w * x[0]
        gradient[0] = inner[1:].sum(axis=0)
        return gradient


def statement(choose):
    """One line of a program: a function of a back end, its arrays, its views, its reads and the loop count."""
    a, b, c = (choose.randrange(4) for _ in range(3))
    key, number, row = choose.choice(KEYS), choose.uniform(-1, 1), choose.randrange(4)

    def combine(lib, x, views, reads, i):
        x[a] = lib.tanh(x[b] * x[c] + number * i / 100)

    def product(lib, x, views, reads, i):
        x[a] = lib.sigmoid(lib.dot(lib.dot(x[b], x[c].T), x[a]) / 4)

    def update(lib, x, views, reads, i):
        x[a] *= 0.5
        x[a] -= x[b] * (number / 2)

    def copy_part(lib, x, views, reads, i):
        x[a][key] = x[b][key] * 0.9

    def fill_part(lib, x, views, reads, i):
        x[a][key] = number

    def shift(lib, x, views, reads, i):
        x[a][1:] = x[a][:-1]

    def moving_row(lib, x, views, reads, i):
        x[a][(row + i) % 4][:] = x[b][i % 4]

    def take_view(lib, x, views, reads, i):
        views[a] = x[b][row] if c else x[b].reshape(2, 2, 6)[1, 0]

    def write_view(lib, x, views, reads, i):
        views[a][:] = lib.tanh(views[b] + number)

    def upload(lib, x, views, reads, i):
        x[a][:] = lib.array(np.full(SHAPE, number) + np.arange(6) / 10)

    def draw(lib, x, views, reads, i):
        x[a] = lib.draw()

    def differentiate(lib, x, views, reads, i):
        x[a] = lib.tanh(lib.gradient(x[b], x[c], number))

    def read(lib, x, views, reads, i):
        reads.append(lib.read(x[a] if b else views[a]))

    def keep(lib, x, views, reads, i):
        reads.append(x[a].copy())

    writes = [update, update, copy_part, fill_part, shift, moving_row, write_view, upload]
    return choose.choice([*writes, combine, product, take_view, draw, differentiate, read, keep])


def run(seed, lib):
    choose = random.Random(seed)
    mx.random.seed(seed)
    x = [lib.array(np.random.RandomState(seed + i).uniform(-1, 1, SHAPE)) for i in range(4)]
    views, reads = [each[0] for each in x], []
    for repeats in (1, 12, 1):
        body = [statement(choose) for _ in range(choose.randrange(6, 14))]
        for i in range(repeats):
            engine.begin_step()
            for line in body:
                line(lib, x, views, reads, i)
            for each in x:
                each *= lib.one
            engine.end_step()
    return [each if isinstance(each, np.ndarray) else lib.read(each) for each in reads + x + views]


@pytest.mark.parametrize(
    "seed", [*range(12), *(pytest.param(s, marks=pytest.mark.slow) for s in range(12, 50))]
)
def test_one_answer(seed):
    lazy, eager, before = Jmx(), Jmx(), engine.counters()
    results = run(seed, lazy)
    assert (engine.counters() - before).programs_run > 0
    with engine.laziness(False):
        eager_results = run(seed, eager)
    draws = [each.asnumpy() for each in lazy.draws]

    np.testing.assert_array_equal(draws, [each.asnumpy() for each in eager.draws])
    for ours, plain, model in zip(results, eager_results, run(seed, Model(draws)), strict=True):
        np.testing.assert_allclose(ours, plain, atol=2e-4)
        np.testing.assert_allclose(ours, model, atol=2e-4)
