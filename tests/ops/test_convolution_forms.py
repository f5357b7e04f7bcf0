"""Every form that a CPU may choose gives what XLA's own convolution and pooling give."""

import functools

import jax
import numpy as np
import pytest

from jmx.ops import convolution_forms as forms
from jmx.ops import pooling
from jmx.ops.windows import Window


def quickly(function, *arrays):
    return jax.jit(function, compiler_options={"xla_backend_optimization_level": 0})(*arrays)


def with_derivatives(function, *arrays):
    """The result, its gradients, and the second derivatives along the inputs."""

    def objective(arrays):
        out = function(*arrays)
        return (out**2 * np.cos(np.arange(out.size, dtype="float32")).reshape(out.shape)).sum()

    return function(*arrays), jax.jvp(jax.grad(objective), (arrays,), (arrays,))


def assert_close(actual, expected):
    for got, wanted in zip(jax.tree.leaves(actual), jax.tree.leaves(expected), strict=True):
        np.testing.assert_allclose(got, wanted, rtol=0, atol=2e-5 * np.abs(wanted).max())


@pytest.mark.parametrize(
    ("form", "image", "filters", "groups", "window"),
    [
        (forms.by_patches, (2, 5, 6, 3), 4, 1, Window.of((1, 1), (2, 2))),
        (forms.by_patches, (2, 7, 6, 1), 2, 1, Window.of((3, 2), (2, 3), (2, 1), (1, 2))),
        (forms.by_patches, (2, 2, 2, 5), 3, 1, Window.of((3, 3), pad=(1, 1))),
        (forms.by_patches, (1, 3, 4, 3, 2), 9, 1, Window.of((2, 2, 1), (1, 2, 1))),
        (forms.direct_forward, (2, 19, 3), 2, 1, Window((4,), (3,), (1,), ((2, -1),))),
        (forms.by_taps, (2, 6, 5, 3), 6, 3, Window.of((3, 2), (2, 1), (1, 2), (1, 1))),
        (forms.by_groups, (2, 9, 48), 12, 6, Window.of((3,), pad=(1,))),
        (forms.winograd, (8, 15, 12, 64), 96, 1, Window.of((3, 3), pad=(1, 1))),
        (forms.winograd, (16, 16, 15, 24), 48, 1, Window.of((5, 5))),
    ],
)
def test_each_convolution_agrees_with_the_direct_one(form, image, filters, groups, window):
    image = np.random.randn(*image).astype("float32")
    weight = np.random.randn(filters, *window.kernel, image.shape[-1] // groups).astype("float32")
    assert forms.choose_form(image, weight, window, groups) is form

    def both(*arrays):
        return [
            with_derivatives(lambda x, w, f=f: f(x, w, window, groups), *arrays) for f in (form, forms.direct)
        ]

    assert_close(*quickly(both, image, weight))


@pytest.mark.parametrize("pool_type", ["max", "avg"])
@pytest.mark.parametrize(
    "attrs",
    [
        {"kernel": (3, 3), "stride": (2, 2), "pad": (1, 1)},
        {"kernel": (2, 1), "stride": (2, 3), "pooling_convention": "full"},
    ],
)
def test_pooling_by_shifts_agrees_with_xla_windows_also_in_ties(monkeypatch, pool_type, attrs):
    data = np.random.randint(1, 4, (10, 9, 7, 7)).astype("float32")
    pool = functools.partial(pooling.pooling, pool_type=pool_type, **attrs)
    shifted = quickly(lambda x: with_derivatives(pool, x), data)
    monkeypatch.setattr(pooling, "worth_tuning", lambda image: False)
    assert_close(shifted, quickly(lambda x: with_derivatives(pool, x), data))
