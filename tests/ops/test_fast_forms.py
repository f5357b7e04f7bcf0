"""The faster forms behind some operators give what the plain ones give."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jmx import autograd, nd
from jmx.engine import interpreter
from jmx.ops import rng
from jmx.ops.neural.activations import softplus
from jmx.ops.neural.dense import times_transposed
from jmx.ops.registry import unchecked
from jmx.ops.sampling import variates
from jmx.ops.tensor.ordering import argsort


def on_every_tier(function, x):
    with jax.enable_x64(True), np.errstate(all="ignore"):
        traced = jax.jit(lambda x: function(jnp, x))
        return [function(np, x), np.asarray(traced(x)), *interpreter.prepare(traced.trace(x).jaxpr)(x)]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("kind", ["uniform", "normal"])
def test_draws_are_those_of_jax(kind, dtype):
    words = np.uint32([0xFFFFFFF0, 0x89ABCDEF])
    with jax.enable_x64(True):
        expected = getattr(jax.random, kind)(jax.random.wrap_key_data(words), (5000,), dtype)
    for size in (0, 1, 1003, 4096, 5000):
        found = rng.on_numpy(f"draw_{kind}", words, size, np.dtype(dtype))
        np.testing.assert_array_equal(found, np.asarray(expected)[:size], strict=True)


@pytest.mark.parametrize("is_ascend", [True, False])
def test_a_large_sort_is_stable_with_nan_as_the_largest(is_ascend):
    values = np.float32([-np.inf, -3e38, -1.5, -1, -0.0, 0, 1e-30, 2, np.inf, np.nan, -np.nan])
    ranks = np.array([0, 1, 2, 3, 4, 4, 5, 6, 7, 8, 8])
    picks = np.random.randint(0, len(values), (900, 5))
    expected = np.argsort(ranks[picks] * (1 if is_ascend else -1), 0, stable=True)
    for found in on_every_tier(
        lambda xp, x: argsort(x, axis=0, is_ascend=is_ascend, xp=xp, require=unchecked), values[picks]
    ):
        np.testing.assert_array_equal(found, expected)


def test_softplus_is_accurate_from_one_infinity_to_the_other():
    x = np.float32([*np.linspace(-80, 80, 4001), -np.inf, np.inf, np.nan, 3e38])
    with np.errstate(invalid="ignore"):
        expected = np.logaddexp(np.float64(x), 0)
    for found in on_every_tier(softplus, x):
        np.testing.assert_allclose(found, expected, rtol=5e-7)


def test_a_large_one_hot_sets_nothing_for_an_index_out_of_range():
    indices = np.random.randint(-5, 105, (30, 7))
    found = nd.one_hot(nd.array(indices).T, 100, on_value=3, off_value=-1, dtype="int8").asnumpy()
    expected = np.where(indices.T[..., None] == np.arange(100), 3, -1).astype("int8")
    np.testing.assert_array_equal(found, expected, strict=True)


def test_a_large_deconvolution_has_gradients_once_it_has_been_traced():
    x, weight = nd.ones((4, 8, 16, 16)), nd.ones((8, 3, 2, 2))
    x.attach_grad()
    with autograd.record():
        y = nd.Deconvolution(x, weight, kernel=(2, 2), stride=(2, 2), num_filter=3)
    y.backward()
    assert (y.asnumpy() == 8).all() and (x.grad.asnumpy() == 12).all()


@pytest.mark.parametrize(
    ("rows", "classes", "count"), [(70, 1024, 1), (3, 5001, 9), (80, 7, 2), (2, 300, 50)]
)
def test_categorical_draws_invert_the_running_sums_on_both_tiers(rows, classes, count):
    weights, words = np.random.rand(rows, classes).astype("float32"), np.uint32([5, 6])
    weights[:, 1 : classes // 2] = weights[:, -1] = 0
    running = weights.cumsum(1, "float64")
    targets = (1 - rng.NumpyTierRng(words).uniform((rows, count), np.float64)) * running[:, -1:]
    expected = list(map(np.searchsorted, running, targets))
    with jax.enable_x64(True):
        compiled = jax.jit(lambda x: variates.categorical(jnp, rng.Rng(words), x, count))(weights)
    for drawn, totals in (compiled, variates.categorical(np, rng.NumpyTierRng(words), weights, count)):
        np.testing.assert_array_equal(drawn, expected)
        np.testing.assert_allclose(totals, running[:, -1])


@pytest.mark.parametrize(("count", "outputs", "inputs"), [(3, 1100, 500), (260, 130, 20)])
def test_a_dense_layer_of_few_or_many_rows_is_the_plain_product(count, outputs, inputs):
    rows, weight, head = (
        np.random.randn(*each).astype("f") for each in [(count, inputs), (outputs, inputs), (count, outputs)]
    )
    out, pull = jax.vjp(times_transposed, rows, weight)
    for found, expected in zip([out, *pull(head)], [rows @ weight.T, head @ weight, head.T @ rows]):
        np.testing.assert_allclose(found, expected, atol=1e-3)
