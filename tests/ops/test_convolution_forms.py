"""Every form that a CPU may choose gives what XLA's own convolution and pooling give."""

import functools
import re

import jax
import numpy as np
import pytest
from jax.sharding import PartitionSpec

from jmx import autograd, gluon, nd
from jmx.ops import cpu
from jmx.ops.neural import activations, normalization, pooling, winograd
from jmx.ops.neural import convolution_forms as forms
from jmx.ops.neural.convolution import convolution
from jmx.ops.neural.windows import Window
from jmx.ops.tensor import slicing
from jmx.ops.vision import resizing

pytestmark = pytest.mark.cpu


def quickly(function, *arrays):
    return jax.jit(function, compiler_options={"xla_backend_optimization_level": 0})(*arrays)


def noise(*shape):
    return np.random.randn(*shape).astype("float32")


def objective_of(function):
    def objective(arrays):
        out = function(*arrays)
        return (out**2 * np.cos(np.arange(out.size, dtype="float32")).reshape(out.shape)).sum()

    return objective


def with_gradients(function, *arrays):
    return function(*arrays), jax.grad(objective_of(function))(arrays)


def with_derivatives(function, *arrays):
    """The result, its gradients, and the second derivatives along the inputs."""
    return function(*arrays), jax.jvp(jax.grad(objective_of(function)), (arrays,), (arrays,))


def assert_close(actual, expected):
    for got, wanted in zip(jax.tree.leaves(actual), jax.tree.leaves(expected), strict=True):
        np.testing.assert_allclose(got, wanted, rtol=0, atol=2e-5 * np.abs(wanted).max())


def assert_agree(transform, function, plain, *arrays):
    assert_close(*quickly(lambda *arrays: [transform(f, *arrays) for f in (function, plain)], *arrays))


def assert_convolution_agrees(transform, image, filters, window, groups=1):
    pair = (functools.partial(f, window=window, groups=groups) for f in (forms.convolve, forms.direct))
    assert_agree(transform, *pair, noise(*image), noise(filters, image[-1] // groups, *window.kernel))


@pytest.fixture(autouse=True)
def tuned_at_any_size(monkeypatch):
    monkeypatch.setattr(forms, "worth_tuning", lambda *_: True)


SAME = Window.of((3, 3), pad=(1, 1))
SHAPES = {
    "pointwise": ((2, 5, 6, 3), 4, Window.of((1, 1), (2, 2), pad=(1, 0))),
    "one channel": ((2, 7, 6, 1), 2, Window.of((3, 2), (2, 3), (2, 1), (1, 2))),
    "few windows": ((2, 2, 2, 5), 9, SAME),
    "volume": ((1, 3, 4, 3, 8), 2, Window.of((2, 2, 1), (1, 2, 1))),
    "cropped line": ((2, 40, 3), 2, Window((4,), (3,), (1,), ((2, -1),))),
    "dilated": ((1, 9, 10, 8), 3, Window.of((3, 2), dilate=(2, 2), pad=(2, 1))),
    "strided": ((2, 8, 17, 8), 3, Window.of((3, 3), (2, 2), pad=(1, 1))),
    "depthwise": ((2, 6, 5, 3), 6, Window.of((3, 2), (2, 1), (1, 2), (1, 1)), 3),
    "depthwise, uneven bands": ((2, 21, 7, 5), 5, Window.of((3, 2), (2, 1), (2, 1), (2, 2)), 5),
    "depthwise, stride 1": ((2, 11, 6, 4), 4, Window.of((3, 4), dilate=(2, 1), pad=(5, 0)), 4),
    "depthwise line": ((2, 19, 3), 3, Window.of((4,), pad=(1,)), 3),
    "strided volume": ((2, 7, 4, 5, 3), 2, Window.of((3, 3, 2), (2, 1, 2), (2, 1, 1), (1, 1, 0))),
    "grey rows in runs": ((2, 5, 19, 1), 5, Window.of((2, 5), dilate=(2, 1), pad=(1, 1))),
    "colour line in runs": ((2, 11, 3), 6, Window.of((3,), pad=(4,))),
    "few filters": ((2, 7, 9, 8), 2, Window.of((3, 2), (1, 2), (2, 1), (3, 1))),
    "text": ((2, 6, 9, 1), 3, Window.of((3, 9), pad=(1, 0))),
    "patches": ((2, 17, 26, 2), 3, Window.of((8, 8), (8, 8))),
    "long kernel": ((2, 150, 2), 3, Window.of((140,), pad=(3,))),
    "groups": ((2, 9, 48), 12, Window.of((3,), pad=(1,)), 6),
}


@pytest.mark.parametrize("case", SHAPES)
def test_each_convolution_agrees_with_the_direct_one(case):
    assert_convolution_agrees(with_gradients, *SHAPES[case])


def test_gradients_agree_where_the_windows_are_too_many_to_gather(monkeypatch):
    monkeypatch.setattr(forms, "_MOST_PATCHES", 0)
    assert_convolution_agrees(with_gradients, (2, 9, 8, 8), 3, Window.of((3, 2), (2, 3), (1, 2), (1, 2)))


def test_a_long_kernels_gradients_agree_where_the_windows_are_too_many_to_gather(monkeypatch):
    monkeypatch.setattr(forms, "_MOST_PATCHES", 0)
    assert_convolution_agrees(with_gradients, (2, 300, 1), 2, Window.of((270,), (2,)))


def test_a_kernel_nearly_as_large_as_the_image_makes_a_short_program():
    convolve = functools.partial(forms.convolve, window=Window.of((61, 61)), groups=1)
    program = jax.make_jaxpr(functools.partial(with_gradients, convolve))
    assert str(program(noise(2, 64, 64, 3), noise(4, 3, 61, 61))).count("\n") < 1000


@pytest.mark.parametrize(("kernel", "tile", "pad"), [(3, 2, 0), (3, 4, 3), (5, 2, 2), (5, 4, 0)])
def test_winograds_method_agrees_with_the_direct_one(monkeypatch, kernel, tile, pad):
    monkeypatch.setattr(winograd, "best_tile", lambda *_: tile)
    assert_convolution_agrees(with_gradients, (2, 9, 7, 16), 5, Window.of((kernel, kernel), pad=(pad, pad)))


def test_winograds_method_agrees_on_a_batch_that_it_takes_in_slices(monkeypatch):
    monkeypatch.setattr(winograd, "best_tile", lambda *_: 2)
    monkeypatch.setattr(winograd, "_MOST_VALUES", 1)
    assert_convolution_agrees(with_gradients, (3, 5, 4, 6), 7, SAME)


def test_winograds_method_is_for_many_channels_and_positions():
    def tile(batch, side, channels, window=SAME):
        return winograd.best_tile(batch, (side, side), channels, channels, window, 50)

    assert tile(32, 28, 128) == 4
    assert tile(32, 28, 3) is tile(1, 4, 512) is tile(32, 28, 128, SAME._replace(stride=(2, 2))) is None


@pytest.mark.parametrize(
    "transform",
    [
        with_derivatives,
        lambda f, *arrays: jax.jvp(f, arrays, arrays),
        lambda f, *arrays: jax.grad(lambda a: (jax.grad(objective_of(f))(a)[0] ** 2).sum())(arrays),
        lambda f, x, w: with_gradients(jax.vmap(f, (0, None)), x[:, None], w),
        lambda f, x, w: jax.vmap(lambda x: with_gradients(f, x, w))(x[:, None]),
        lambda f, x, w: jax.grad(lambda w: f(x, w).sum())(w),
        lambda f, x, w: with_gradients(jax.checkpoint(f), x, w),
        lambda f, x, w: with_gradients(lambda x, w: jax.lax.map(lambda x: f(x, w), x), x[:, None], w),
    ],
    ids=["second", "forward", "reverse twice", "of vmap", "in vmap", "weight alone", "checkpoint", "loop"],
)
def test_hand_written_gradients_survive_every_transformation(transform):
    assert_convolution_agrees(transform, (2, 4, 3, 8), 3, Window.of((2, 2), (2, 1)))


def test_a_replicated_weight_gets_the_gradient_of_all_shards():
    mesh, rows = jax.sharding.Mesh(jax.devices("cpu")[:2], "rows"), PartitionSpec("rows")

    def transform(function, *arrays):
        sharded = jax.shard_map(function, mesh=mesh, in_specs=(rows, PartitionSpec()), out_specs=rows)
        return with_gradients(sharded, *arrays)

    assert_convolution_agrees(transform, (2, 4, 3, 8), 3, Window.of((2, 2)))


@pytest.mark.parametrize("filters", [3, 9])
def test_deconvolution_agrees_with_the_transpose_of_the_direct_one(filters):
    window, source = Window.of((4, 3), (2, 2), pad=(1, 1)), np.zeros((2, 8, 6, filters), "float32")

    def plain(image, weight):
        return jax.vjp(lambda source: forms.direct(source, weight, window, 1), source)[1](image)[0]

    tuned = functools.partial(forms.deconvolve, window=window, groups=1, sizes=(8, 6))
    assert_agree(with_gradients, tuned, plain, noise(2, 4, 3, 5), noise(5, filters, 4, 3))


def test_padding_wider_than_the_kernel_has_the_right_gradient(monkeypatch):
    """XLA's own gives stray memory here in JAX 0.10."""
    monkeypatch.undo()
    data, weight = nd.ones((1, 2, 5, 5)), noise(20, 2, 1, 1)
    convolve = functools.partial(nd.Convolution, kernel=(1, 1), pad=(2, 2), num_filter=20, no_bias=True)
    data.attach_grad()
    with autograd.record():
        out = convolve(data, nd.array(weight))
    out.backward()
    compiled = jax.jit(jax.grad(lambda x: convolve(nd.from_jax(x), nd.array(weight)).to_jax().sum()))
    for gradient in (data.grad.asnumpy(), compiled(data.to_jax())):
        assert_close(gradient[0], np.broadcast_to(weight.sum(0), (2, 5, 5)))


@pytest.mark.parametrize(("axes", "gamma"), [((0, 1), (1, 1, 5)), ((2,), (4, 1))], ids=["batch", "groups"])
def test_the_gradients_of_normalization_agree_with_those_that_jax_derives(axes, gamma):
    def plain(x, gamma, beta):
        return jax.nn.standardize(x, axes, epsilon=0.1) * gamma + beta

    def tuned(*arrays):
        return normalization._standardize(jax.numpy, *arrays, axes, 0.1)[0]

    assert_agree(with_derivatives, tuned, plain, noise(3, 4, 5), noise(*gamma), noise(*gamma))


@pytest.mark.parametrize("pool_type", ["max", "avg"])
@pytest.mark.parametrize(
    "attrs",
    [
        {"kernel": (3, 3), "stride": (2, 2), "pad": (1, 1)},
        {"kernel": (2, 1), "stride": (2, 3), "pooling_convention": "full"},
        {"kernel": (7, 5), "stride": (1, 2), "pad": (3, 2)},
    ],
)
def test_pooling_by_shifts_agrees_with_xla_windows_also_in_ties(monkeypatch, pool_type, attrs):
    data = np.random.randint(1, 4, (10, 9, 7, 7)).astype("float32")
    pool = functools.partial(pooling.pooling, pool_type=pool_type, **attrs)
    shifted = quickly(lambda x: with_derivatives(pool, x), data)
    monkeypatch.setattr(pooling, "worth_tuning", lambda image: False)
    assert_close(shifted, quickly(lambda x: with_derivatives(pool, x), data))


def test_a_convolution_and_its_gradients_keep_xlas_fast_order_inside_a_loop():
    def total(frames, weight):
        def step(frame):
            arrays = map(nd.from_jax, (frame, weight))
            return nd.Convolution(*arrays, kernel=(3, 3), num_filter=16, no_bias=True).to_jax()

        return (jax.lax.map(step, frames) ** 2).sum()

    arrays = np.ones((2, 4, 8, 12, 12), "float32"), np.ones((16, 8, 3, 3), "float32")
    text = jax.jit(jax.grad(total, (0, 1))).lower(*arrays).as_text()
    orders = re.findall(r"convolution.*dim_numbers = (.*?), window", text)
    assert set(orders) == {"[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]"}


def test_a_graph_that_keeps_its_images_channels_last_gives_what_its_calls_give():
    class Joined(gluon.HybridBlock):
        def hybrid_forward(self, F, x, weight):
            y = F.Convolution(x, weight, kernel=(1, 1), num_filter=3, no_bias=True)
            y = F.LeakyReLU(y).clip(-0.1, 1) + x
            pooled = F.Pooling(y, global_pool=True, pool_type="avg")
            return F.concat(F.broadcast_mul(y, F.sigmoid(pooled)), F.Activation(y, act_type="relu"))

    def results(block, *arrays):
        return with_gradients(lambda *given: block(*map(nd.from_jax, given)).to_jax(), *arrays)

    graph = Joined()
    graph.hybridize()
    assert_agree(results, graph, Joined(), noise(2, 3, 4, 5), noise(3, 3, 1, 1))


def test_calls_that_keep_convolved_images_channels_last_give_what_the_plain_ones_give(monkeypatch):
    def layers(x):
        y = activations.activation(x, act_type="tanh", xp=jax.numpy)
        y = slicing.concat(y, x[:, :1], xp=jax.numpy)
        return resizing.upsampling(y, y[..., ::2], scale=3, sample_type="nearest")

    data, results = noise(2, 3, 5, 4), []
    for known in ([], [(2, 5, 4), (2, 5, 2)]):
        monkeypatch.setattr(cpu, "_convolved", known)
        results.append(quickly(lambda x: with_derivatives(layers, x), data))
    assert_close(*results)


def test_a_nan_in_a_first_layer_stays_in_its_rows_and_near_its_windows():
    image = noise(2, 1, 60, 60)
    image[0, 0, 30, 31] = np.nan
    convolve = functools.partial(convolution, kernel=(3, 3), pad=(1, 1), num_filter=8)
    spoilt = np.isnan(quickly(convolve, image, noise(8, 1, 3, 3)))
    assert spoilt[0, :, 29:32, 30:33].all()
    spoilt[0, :, 29:32, 24:39] = False
    assert not spoilt.any()
