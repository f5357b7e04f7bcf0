"""NumPy's reading of a jaxpr equals XLA's."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

from jmx import autograd, cpu, engine, nd, rnn, sym
from jmx.engine import interpreter
from jmx.ops.rng import Rng

UNARY = "abs sign exp log log1p expm1 sqrt square cbrt sin cos tan sinh cosh tanh floor ceil rsqrt logistic"
MORE_UNARY = "asin acos atan asinh atanh erf erfc erf_inv exp2"
ROWS = np.int32([2, 9, 0, -7])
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
    "more unary": lambda x: (
        sum(getattr(lax, name)(x / 2) for name in MORE_UNARY.split()) + lax.atan2(x, -x[::-1])
    ),
    "running": lambda x: (
        lax.cumsum(x, 1, True) + lax.cumprod(x, 2) + lax.cummax(x, 0) + lax.cummin(x, 2, True)
    ),
    "order": lambda x: (
        jnp.sort(x, 1) * jnp.argsort(-x) + x.argmax(1)[:, None] - x.argmin(0) + lax.clamp(0.7, x, 1.0)
    ),
    "gathers": lambda x: sum(
        x.at[:, ROWS, ROWS[::-1]].get(mode=mode, fill_value=2) for mode in ("clip", "fill")
    ),
    "batched gathers": lambda x: jax.vmap(lambda x, i: lax.dynamic_slice(x, (i, 1), (2, 2)), (2, 0))(x, ROWS),
    "scatters": lambda x: (
        x.at[:, ROWS].add(x[:, :1], mode="drop") * x.at[:, ROWS].max(1.0, mode="clip")
        + x.at[1, :, ROWS].set(x[0].T, mode="drop")
    ),
    "loops": lambda x: jnp.concatenate(
        lax.scan(lambda c, row: (jnp.tanh(c * row + x[0]), c.sum(0)), x[1], x, reverse=True)
    ),
    "branches": lambda x: lax.cond(x[0, 0, 0] > 1, jnp.sin, jax.checkpoint(jnp.cos), x),
    "convolutions": lambda x: lax.conv_general_dilated(
        x, x.reshape(2, 2, 6), (2,), [(4, 3)], (2,), (3,), ("NWC", "WIO", "CNW"), feature_group_count=2
    ),
    "pooling": lambda x: sum(
        lax.reduce_window(x, start, combine, (1, 2, 3), (1, 1, 2), [(0, 0), (1, 0), (1, 1)])
        for start, combine in [(0.0, lax.add), (-np.inf, lax.max), (np.inf, lax.min)]
    ),
    "draws": lambda x: x * Rng(np.uint32([1, 2])).normal(x.shape) + Rng(np.uint32([3, 4])).uniform((4,)),
    "calls": lambda x: jax.nn.relu(lax.optimization_barrier(x) - 1) * lax.stop_gradient(x),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_values_and_gradients(name):
    def both(x):
        out, pull = jax.vjp(FUNCTIONS[name], x)
        return out, *pull(out)

    x = np.random.uniform(0.5, 1.4, (2, 3, 4)).astype("f")
    routine = interpreter.prepare(jax.make_jaxpr(both)(x))
    for ours, xla in zip(routine(x), jax.jit(both)(x), strict=True):
        np.testing.assert_allclose(ours, np.asarray(xla), rtol=1e-4, atol=1e-5, strict=True)


def test_casts_rounding_and_integers_are_exactly_those_of_xla():
    def function(x, a, b):
        casts = [x.astype(dtype) for dtype in ("int8", "uint8", "int32", "int64", "float16", "bool")]
        rounded = [lax.round(x, method) for method in lax.RoundingMethod]
        return [
            *casts,
            *rounded,
            jnp.argsort(x),
            x.argmax(),
            *lax.top_k(-x, 11),
            lax.div(a, b),
            lax.rem(a, b),
            a**3,
        ]

    x = np.float32([-2.5, -0.5, 0.0, -0.0, 0.49999997, 1.5, 300, 2**31, -1e30, np.nan, np.inf, 2**63])
    arguments = x, np.int32([7, -7, 7, -7, 5, -(2**31)]), np.int32([2, 2, -2, -2, 0, -1])
    with jax.enable_x64(True), np.errstate(all="ignore"):
        routine = interpreter.prepare(jax.make_jaxpr(function)(*arguments))
        for ours, xla in zip(routine(*arguments), jax.jit(function)(*arguments), strict=True):
            np.testing.assert_array_equal(ours, np.asarray(xla), strict=True)


@pytest.mark.parametrize("function", [lambda x: x.astype("bfloat16"), jnp.fft.fft])
def test_what_numpy_lacks_is_left_to_xla_unless_nothing_needs_it(function):
    x = np.ones(3, "f")
    assert interpreter.prepare(jax.make_jaxpr(function)(x)) is None
    assert interpreter.prepare(jax.make_jaxpr(lambda x: (function(x), -x)[1])(x))(x)[0].tolist() == [-1] * 3


@pytest.mark.cpu
def test_large_work_is_compiled_once_it_has_cost_as_much_as_a_compile():
    x, compiles = nd.ones((1500, 1001)), []
    for _ in range(40):
        before = engine.counters()
        assert (x + x).asnumpy()[-1, -1] == 2
        compiles.append((engine.counters() - before).compiles)
    assert compiles[0] == 0 < sum(compiles) <= 2


def test_small_convolutions_and_lookups_at_new_shapes_compile_nothing():
    before = engine.counters()
    for width in range(3, 7):
        table = nd.ones((2, 1, 4, width))
        table.attach_grad()
        with autograd.record():
            image = nd.take(table, nd.array([1, 1]))
            y = nd.Convolution(image, nd.ones((2, 1, 3, 3)), kernel=(3, 3), num_filter=2, no_bias=True)
        y.backward()
        assert table.grad.sum((1, 2, 3)).asnumpy().tolist() == [0, 9 * y.size]
    assert (engine.counters() - before).compiles == 0


def test_an_executor_answers_without_compiling_and_later_gives_the_same():
    output, _ = rnn.GRUCell(4).unroll(6, sym.var("data"), merge_outputs=True)
    executor = output.simple_bind(cpu(), data=(2, 6, 3))
    for array in executor.arg_arrays:
        array[:] = np.random.uniform(-1, 1, array.shape)
    before, found = engine.counters(), []
    for run in range(3):
        executor.backward(executor.forward(is_train=True))
        found.append([each.asnumpy() for each in (*executor.outputs, *executor.grad_arrays)])
        assert run or (engine.counters() - before).compiles == 0
    for first, last in zip(found[0], found[-1]):
        np.testing.assert_allclose(first, last, rtol=1e-4, atol=1e-5)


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
