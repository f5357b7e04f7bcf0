"""NumPy's reading of a jaxpr equals XLA's."""

import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

from jmx import autograd, engine, nd
from jmx.engine import interpreter

UNARY = "abs sign exp log log1p expm1 sqrt square cbrt sin cos tan sinh cosh tanh floor ceil rsqrt logistic"
FUNCTIONS = {
    "unary": lambda x: sum(getattr(lax, name)(x) for name in UNARY.split()),
    "binary": lambda x: (
        jnp.maximum(x, 1) / jnp.minimum(-x, -0.7) + x ** x[0] + x**-2 - lax.rem(x, x[::-1] / 3.1)
    ),
    "logic": lambda x: jnp.where(
        (x > 1) & ~(x >= 1.5) | (x == 0) ^ (x <= 0.7), x, jnp.isfinite(x) * (x != 2)
    ),
    "reductions": lambda x: x.max(0).prod(1).sum() + x.min((0, 2)) * (x > 1).any() * (x < 9).all(),
    "products": lambda x: jnp.einsum("abc,dbc->bda", x, x).sum() + jnp.einsum("abc,dec->ebad", x, x),
    "shapes": lambda x: lax.reshape(x, (4, 1, 6), (2, 0, 1)).squeeze(1).T + jnp.arange(4, dtype="f"),
    "joins": lambda x: jnp.concatenate([jnp.stack(jnp.unstack(x, axis=1)[1:], 1), *jnp.split(x, [1], 1)], 1),
    "slices": lambda x: lax.pad(
        lax.slice(x, (0, 1, 0), (2, 3, 4), (1, 1, 3)), x[0, 0, 0], [(1, 0, 0), (0, 2, 1), (1, 1, 2)]
    ),
    "blocks": lambda x: lax.dynamic_update_slice(
        x, lax.dynamic_slice(x, (1, 9, 1), (1, 2, 2)) ** 2, (7, 0, 1)
    ),
    "calls": lambda x: jax.nn.relu(lax.optimization_barrier(x) - 1) * lax.stop_gradient(x),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_values_and_gradients(name):
    def both(x):
        out, pull = jax.vjp(FUNCTIONS[name], x)
        return out, *pull(out)

    x = np.random.uniform(0.5, 1.4, (2, 3, 4)).astype("f")
    closed = jax.make_jaxpr(both)(x)
    assert interpreter.cost(closed) < math.inf
    for ours, xla in zip(interpreter.evaluate(closed, [x]), jax.jit(both)(x), strict=True):
        np.testing.assert_allclose(ours, np.asarray(xla), rtol=1e-4, atol=1e-5, strict=True)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x.astype("int32"),
        lambda x: lax.div(jnp.arange(3), 2),
        lambda x: x.astype("float16"),
        lambda x: jnp.broadcast_to(x, (10**5, 3)),
        jnp.sort,
    ],
)
def test_what_numpy_would_get_wrong_or_run_slowly_is_left_to_xla(function):
    assert interpreter.cost(jax.make_jaxpr(function)(np.ones(3, "f"))) == math.inf


def test_small_gradients_at_new_shapes_compile_nothing():
    before = engine.counters()
    for length in range(1, 6):
        x = nd.ones((length, 3))
        x.attach_grad()
        with autograd.record():
            y = nd.dot(x, x.T).relu().sum() / 2
        y.backward()
        assert x.grad.asnumpy().tolist() == [[length] * 3] * length
    assert (engine.counters() - before).compiles == 0
