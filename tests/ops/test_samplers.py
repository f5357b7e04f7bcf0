import numpy as np
import pytest
from scipy import stats

import jmx as mx
from jmx import autograd, engine, nd

COUNT = 20_000
DISTRIBUTIONS = [
    ("uniform", (-1, 3), stats.uniform(-1, 4)),
    ("normal", (2, 0.5), stats.norm(2, 0.5)),
    ("exponential", (4,), stats.expon(scale=4)),
    ("gamma", (0.7, 3), stats.gamma(0.7, scale=3)),
    ("gamma", (6, 1), stats.gamma(6)),
    ("poisson", (3,), stats.poisson(3)),
    ("poisson", (1e6,), stats.poisson(1e6)),
    ("poisson", (12,), stats.poisson(12)),
    ("negative_binomial", (3, 0.4), stats.nbinom(3, 0.4)),
    ("generalized_negative_binomial", (2, 0.5), stats.nbinom(2, 0.5)),
]


def assert_drawn_from(draws, distribution):
    points = distribution.ppf(np.linspace(0.02, 0.98, 15))
    np.testing.assert_allclose((draws[:, None] <= points).mean(0), distribution.cdf(points), atol=0.015)


@pytest.mark.parametrize(("name", "parameters", "distribution"), DISTRIBUTIONS)
def test_draws_follow_their_distribution(name, parameters, distribution):
    assert_drawn_from(getattr(nd.random, name)(*parameters, COUNT).asnumpy(), distribution)


def test_each_element_of_the_parameters_has_its_own_draws():
    first, second = nd.random.normal(nd.array([0, 9]), nd.array([1, 3]), COUNT).asnumpy()
    assert_drawn_from(first, stats.norm(0, 1))
    assert_drawn_from(second, stats.norm(9, 3))


@pytest.mark.parametrize(
    ("low", "high", "dtype"), [(-2, 5, None), (-(2**31), 2**31, "int32"), (2**50, 2**50 + 3, "int64")]
)
def test_randint_covers_its_range_evenly(low, high, dtype):
    draws = nd.random.randint(low, high, COUNT, dtype).asnumpy()
    assert low <= draws.min() and draws.max() < high
    assert_drawn_from(draws.astype("int64") - low, stats.randint(0, high - low))


def test_shuffle_gives_every_order_of_whole_rows_alike():
    rows = nd.arange(6).reshape(3, 2)
    draws = np.array([nd.random.shuffle(rows).asnumpy() for _ in range(600)])
    orders, counts = np.unique(draws, axis=0, return_counts=True)
    assert len(orders) == 6 and counts.min() > 60 and (np.diff(orders) == 1).all()


def test_multinomial_draws_in_proportion_to_weights_that_do_not_sum_to_one():
    draws = nd.sample_multinomial(nd.array([[0, 0.1, 0.3, 0], [5, 0, 0, 5]]), COUNT).asnumpy()
    shares = np.array([np.bincount(row, minlength=4) for row in draws]) / COUNT
    np.testing.assert_allclose(shares, [[0, 0.25, 0.75, 0], [0.5, 0, 0, 0.5]], rtol=0.05)


def test_the_log_probability_of_a_draw_has_a_gradient():
    weights = nd.array([0.25, 0.75])
    weights.attach_grad()
    with autograd.record():
        draws, log_probability = nd.random.multinomial(weights, 9, get_prob=True)
    log_probability.backward()
    np.testing.assert_allclose(log_probability.asnumpy(), np.log([0.25, 0.75])[draws.asnumpy()], rtol=1e-6)
    np.testing.assert_allclose(
        weights.grad.asnumpy(), np.bincount(draws.asnumpy(), minlength=2) / [0.25, 0.75]
    )


def test_zipfian_candidates_come_with_their_expected_counts():
    draws, expected, _ = nd.contrib.rand_zipfian(nd.arange(5), COUNT, 5)
    np.testing.assert_allclose(np.bincount(draws.asnumpy()), expected.asnumpy(), rtol=0.08)
    classes, trials = nd._internal._sample_unique_zipfian(6, shape=(2, 6))
    assert np.sort(classes.asnumpy()).tolist() == [list(range(6))] * 2 and trials.min().asscalar() >= 6


@pytest.mark.parametrize("sample", [mx.random.uniform, nd.uniform, nd.random_uniform])
def test_a_draw_takes_its_shape_and_dtype_from_out(sample):
    out = nd.zeros((2, 3), dtype="float64")
    assert sample(1, 2, out=out) is out
    assert len(np.unique(out.asnumpy())) == 6 and out.asnumpy().min() >= 1


@pytest.mark.parametrize(
    "draw",
    [
        lambda: nd.random.normal(0, -2, shape=3),
        lambda: nd.random.randint(3, 3),
        lambda: nd.random.multinomial(nd.zeros(2)),
        lambda: nd.random.multinomial(nd.array([2, -1])),
    ],
)
def test_a_bad_parameter_raises_at_the_next_read_and_names_the_calling_line(draw):
    result = draw()
    with pytest.raises(mx.MXNetError, match=rf"_(random|sample)_\w+.*{draw.__code__.co_firstlineno}"):
        result.asnumpy()


@pytest.mark.parametrize(
    "draw",
    [
        lambda: nd.random.normal(shape=(2, -1)),
        lambda: nd.random.uniform(dtype="int32"),
        lambda: nd.random.uniform(0, low=1),
        lambda: nd.random.uniform(size=3),
        lambda: nd.random.uniform(0, nd.ones(2)),
        lambda: nd.random.randint(0, 2**40),
    ],
)
def test_a_bad_shape_or_type_raises_at_the_call(draw):
    with pytest.raises(mx.MXNetError):
        draw()


def test_new_parameters_compile_nothing():
    def draw(scale):
        return nd.random.normal(0, scale, shape=2**19).clip(-scale, scale).max().asscalar()

    for scale in range(1, 40):
        draw(scale)
    before = engine.counters()
    assert [draw(scale) for scale in (0.5, 0, 1)] == [0.5, 0, 1]
    assert (engine.counters() - before).compiles == 0
