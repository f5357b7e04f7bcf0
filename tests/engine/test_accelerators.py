"""What differs on an accelerator. Where there is none, the last CPU device stands in for one."""

import jax
import numpy as np
import pytest
from jax.extend.core import jaxprs_in_params

import jmx as mx
from jmx import autograd, context, engine, nd
from jmx.ops import OPERATORS, Environment, cpu


@pytest.fixture
def gpu(monkeypatch):
    if not mx.num_gpus():
        monkeypatch.setattr(context, "_accelerators", jax.local_devices)
    nd.waitall()
    return mx.gpu(mx.num_gpus() - 1)


def test_small_work_at_new_shapes_compiles_nothing(gpu):
    before = engine.counters()
    for size in range(3, 9):
        x = nd.from_jax(jax.device_put(np.arange(size, dtype="f"), gpu.device), gpu)
        x.attach_grad()
        with autograd.record():
            y = (x * x).sum()
        y.backward()
        assert (x.grad.context, x.grad.asnumpy().tolist()) == (gpu, list(range(0, 2 * size, 2)))
    assert (engine.counters() - before).compiles == 0
    assert x.grad.to_jax().devices() == {gpu.device}


def test_large_arrays_stay_on_the_device(gpu):
    before = engine.counters()
    x = nd.ones((1500, 1000), gpu)
    x[7] = nd.array(np.arange(1000), gpu)
    x = x + x
    assert x.sum(axis=0)[:2].asnumpy().tolist() == [2998, 3000]
    assert isinstance(x._value.data, jax.Array)
    assert (engine.counters() - before).programs_run > 0


def test_sparse_updates_of_many_sizes_share_their_programs(gpu):
    table, before = nd.zeros((300_000, 4), gpu), engine.counters()
    for count in range(1, 30):
        grad = nd.sparse.row_sparse_array((np.ones((count, 4), "f"), np.arange(count)), table.shape, gpu)
        nd.sgd_update(table, grad, lr=1, out=table)
    assert (engine.counters() - before).compiles < 8
    assert table[:31, 0].asnumpy().tolist() == [*range(-29, 1), 0]


def test_a_shape_that_would_end_xla_is_refused(gpu):
    with pytest.raises(mx.MXNetError, match="no memory holds"):
        nd.ones((2**40, 2**40), gpu)


def equations(jaxpr):
    for equation in jaxpr.eqns:
        yield equation
        for inner in jaxprs_in_params(equation.params):
            yield from equations(inner)


def gradient_equations(name, *shapes, **attrs):
    def total(*arrays):
        op = OPERATORS[name]
        return sum(each.sum() for each in op.apply(arrays, op.parse(attrs), Environment())[0])

    return list(equations(jax.make_jaxpr(jax.grad(total))(*(np.ones(each, "f") for each in shapes)).jaxpr))


def test_a_convolution_takes_the_form_that_suits_its_own_device():
    def primitives(platform):
        with cpu.tracing_for(platform):
            shapes = (2, 16, 20, 20), (16, 1, 3, 3)
            found = gradient_equations(
                "Convolution", *shapes, kernel=(3, 3), num_filter=16, num_group=16, no_bias=True
            )
        return {each.primitive.name for each in found}

    assert "conv_general_dilated" in primitives("gpu") - primitives("cpu")
    assert "optimization_barrier" in primitives("cpu") - primitives("gpu")


@pytest.mark.parametrize("name", ["_linalg_gelqf", "_npi_qr"])
def test_the_products_in_a_factorisations_gradient_are_full_float32(name):
    products = [each for each in gradient_equations(name, (3, 3)) if each.primitive.name == "dot_general"]
    assert {each.params["precision"] for each in products} == {(jax.lax.Precision.HIGHEST,) * 2}
