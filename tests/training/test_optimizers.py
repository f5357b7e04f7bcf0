import pickle

import jax
import numpy as np
import pytest
from training import programs

import jmx as mx
from jmx import engine, nd

each_optimizer = pytest.mark.parametrize("label", programs.OPTIMIZERS)


def test_every_optimizer_is_tested():
    built_in = {
        name for name, kind in mx.optimizer.Optimizer.opt_registry.items() if "jmx" in kind.__module__
    }
    assert built_in - {name for name, _ in programs.OPTIMIZERS.values()} == {"ccsgd", "sgld"}


@each_optimizer
def test_steps_are_those_of_mxnet(label, recorded):
    np.testing.assert_allclose(programs.run_optimizer(mx, label), recorded["optimizers"][label], 2e-4, 2e-6)


@pytest.mark.parametrize("label", [label for label in programs.OPTIMIZERS if "lbsgd" not in label])
def test_to_optax_takes_the_same_steps_under_scan(label, recorded):
    transformation = programs.make_optimizer(mx, label).to_optax()
    params = dict(zip(programs.SHAPES, programs.first_weights()))
    grads = dict(zip(params, map(np.stack, zip(*map(programs.gradients, range(programs.STEPS))))))

    def step(carry, grads):
        steps, state = transformation.update(grads, carry[1], carry[0])
        return (jax.tree.map(jax.numpy.add, carry[0], steps), state), None

    (params, _), _ = jax.lax.scan(step, (params, transformation.init(params)), grads)
    actual = np.concatenate([each.ravel() for each in params.values()])
    np.testing.assert_allclose(actual, recorded["optimizers"][label], 3e-4, 1e-5)


def test_to_optax_refuses_what_it_cannot_do():
    params = {"w": np.ones(2, "float32")}
    with pytest.raises(mx.MXNetError, match="MultiSteps"):
        mx.optimizer.LBSGD().to_optax().init(params)
    transformation = mx.optimizer.SGD().to_optax()
    with pytest.raises(mx.MXNetError, match="needs the parameters"):
        transformation.update(params, transformation.init(params))


def test_langevin_noise_has_the_rate_as_its_variance_and_is_new_each_step():
    optimizer, weight = mx.optimizer.SGLD(learning_rate=0.04), nd.zeros(4000)
    optimizer.update(0, weight, nd.full(4000, 50), None)
    assert weight.asnumpy().mean() == pytest.approx(-1, abs=0.02)
    assert weight.asnumpy().std() == pytest.approx(0.2, abs=0.02)

    transformation, zeros = optimizer.to_optax(), np.zeros(4000, "float32")
    first, state = transformation.update(zeros, transformation.init(zeros), zeros)
    second, _ = transformation.update(zeros, state, zeros)
    assert np.std(first - second) == pytest.approx(0.2 * 2**0.5, abs=0.02)


@each_optimizer
def test_master_weights_follow_float32_training(label):
    def run(dtype):
        optimizer = programs.make_optimizer(mx, label)
        optimizer.multi_precision = True
        updater = mx.optimizer.get_updater(optimizer)
        weight = nd.array(programs.first_weights()[0].astype("float16"), dtype=dtype)
        for step in range(4):
            updater(0, nd.array(programs.gradients(step)[0].astype("float16"), dtype=dtype), weight)
        return weight.asnumpy()

    np.testing.assert_array_equal(run("float16"), run("float32").astype("float16"), strict=True)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_steps_too_small_for_sixteen_bits_add_up_in_the_master(dtype):
    updater = mx.optimizer.get_updater(mx.optimizer.SGD(learning_rate=2**-13, multi_precision=True))
    weight, grad = nd.ones(2, dtype=dtype), nd.ones(2, dtype=dtype)
    for _ in range(32):
        updater(0, grad, weight)
        weight.wait_to_read()
    assert weight.astype("float32").asnumpy().tolist() == [1 - 2**-8] * 2


def test_float64_weights_get_float64_rates():
    weight = nd.zeros(1, dtype="float64")
    mx.optimizer.SGD(learning_rate=0.1).update(0, weight, nd.ones(1, dtype="float64"), None)
    assert weight.asscalar() == -0.1


def test_one_call_steps_many_weights_of_mixed_types():
    weights = [nd.ones(2, mx.cpu(i % 2), ["float32", "float64", "float16"][i % 3]) for i in range(40)]
    grads = [weight * i for i, weight in enumerate(weights)]
    mx.optimizer.get_updater(mx.optimizer.SGD(0.5, learning_rate=1))(list(range(40)), grads, weights)
    assert [weight.asnumpy()[0] for weight in weights] == [1 - i for i in range(40)]


def test_adamax_leaves_a_weight_with_no_gradient_alone():
    weight = nd.ones(2)
    mx.optimizer.get_updater(mx.optimizer.Adamax(0.5))(0, nd.array([0, 1]), weight)
    np.testing.assert_allclose(weight.asnumpy(), [1, 0.5], 1e-6)


def test_a_subclass_has_its_own_methods_called_for_each_weight():
    class Halved(mx.optimizer.SGD):
        def _get_lr(self, index):
            return super()._get_lr(index) / 2

    class Doubled(mx.optimizer.SGD):
        def update(self, index, weight, grad, state):
            super().update(index, weight, grad * 2, state)

    for kind, expected in [(Halved, -0.5), (Doubled, -2)]:
        weights = [nd.zeros(1), nd.zeros(1)]
        mx.optimizer.get_updater(kind(learning_rate=1))([0, 1], [nd.ones(1)] * 2, weights)
        assert [weight.asscalar() for weight in weights] == [expected] * 2


def test_a_subclass_that_asks_for_lists_gets_them():
    class Listing(mx.optimizer.Optimizer):
        aggregate_num, seen = 2, []

        def update(self, index, weight, grad, state):
            self.seen.append(index)

    mx.optimizer.get_updater(Listing())([0, 1, 2], [nd.ones(1)] * 3, [nd.ones(1)] * 3)
    assert Listing.seen == [[0, 1], [2]]


def test_multipliers_come_from_the_symbol_the_names_and_the_user():
    data = mx.sym.var("a_weight", lr_mult=3) + mx.sym.var("b_bias") + mx.sym.var("c_gamma", wd_mult=0.5)
    optimizer = mx.optimizer.SGD(
        learning_rate=1, wd=1, sym=data, param_idx2name=dict(enumerate(data.list_arguments()))
    )
    optimizer.set_lr_mult({2: 7})
    assert optimizer._get_lrs([0, 1, 2]) == [3, 1, 7]
    assert optimizer._get_wds([0, 1, 2]) == [1, 0, 0.5]


def test_an_optimizer_pickles_without_the_model():
    _, trainer = programs.make_trainer(mx, "adam", {"beta1": 0.5})
    copy = pickle.loads(pickle.dumps(trainer.optimizer))
    assert (copy.beta1, copy.param_dict) == (0.5, {})


def test_bad_updates_name_their_cause_and_change_nothing():
    weight = nd.ones(3)
    with pytest.raises(mx.MXNetError, match=r"one shape.*\(3,\), \(1,\)"):
        mx.optimizer.SGD().update(0, weight, nd.ones(1), None)
    with pytest.raises(mx.MXNetError, match="not one that Adam made"):
        mx.optimizer.Adam().update(0, weight, nd.ones(3), None)
    with pytest.raises(ValueError, match=r"unknown optimizer 'adm'.*adam"):
        mx.optimizer.create("adm")
    assert weight.asnumpy().tolist() == [1, 1, 1]


@pytest.mark.parametrize("name", programs.SCHEDULERS)
def test_schedules_are_those_of_mxnet(name, recorded):
    np.testing.assert_allclose(programs.run_scheduler(mx, name), recorded["schedulers"][name], 1e-12)


@pytest.mark.parametrize(
    "settings",
    [{"step": 0}, {"factor": 2}, {"warmup_steps": -1}, {"warmup_mode": "log"}, {"warmup_begin_lr": 9}],
)
def test_a_schedule_refuses_bad_settings(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        mx.lr_scheduler.FactorScheduler(**{"step": 2, **settings})


def test_a_list_update_is_the_single_update_of_each_and_new_rates_compile_nothing():
    together, alone = ([nd.array(programs.noise(i, 3)) for i in range(6)] for _ in range(2))
    for rate in np.linspace(0, 1, 8):
        engine.begin_step()
        before = engine.counters()
        nd.multi_sgd_mom_update(
            *together, lrs=[rate, 0.2], wds=[0.1, 0], momentum=0.9, num_weights=2, out=together[::3]
        )
        nd.sgd_mom_update(*alone[:3], lr=rate, wd=0.1, momentum=0.9, out=alone[0])
        nd.sgd_mom_update(*alone[3:], lr=0.2, momentum=0.9, out=alone[3])
        engine.end_step()
    np.testing.assert_allclose(nd.stack(*together).asnumpy(), nd.stack(*alone).asnumpy(), 1e-5)
    assert (engine.counters() - before).compiles == 0


def test_the_lamb_operators_step_as_the_optimizer_does_and_move_the_master():
    start, grad = (
        programs.first_weights()[0].astype("float16"),
        nd.array(programs.gradients(0)[0], dtype="float16"),
    )
    expected = nd.array(start)
    mx.optimizer.get_updater(mx.optimizer.LAMB(0.1, wd=0.2))(0, grad.astype("float32"), expected)
    weight, master, mean, var = (
        nd.array(start, dtype="float16"),
        nd.array(start),
        nd.zeros((2, 3)),
        nd.zeros((2, 3)),
    )
    nd.contrib.multi_mp_lamb_update(
        [weight], [grad], [mean], [var], [master], [1], [0.1], [0.2], out=[weight]
    )
    np.testing.assert_allclose(master.asnumpy(), expected.asnumpy(), 1e-5)
    np.testing.assert_array_equal(weight.asnumpy(), master.asnumpy().astype("float16"))


@pytest.mark.parametrize(("scale", "expected"), [(0.5, 0.8), (0, 1), (np.nan, 1), (np.inf, 1)])
def test_adamw_skips_an_overflowed_step_and_leaves_the_gradient_alone(scale, expected):
    weight, grad, mean, var = nd.ones(1), nd.ones(1), nd.zeros(1), nd.zeros(1)
    nd.contrib.multi_adamw_update(
        [weight], [grad], [mean], [var], scale, [0.1], [0.1], [1], beta2=0.99, out=[weight]
    )
    assert (weight.asscalar(), grad.asscalar()) == (pytest.approx(expected), 1)


def test_reset_arrays_clears_even_nan():
    arrays = [nd.array([np.nan]), nd.ones(1, dtype="int32")]
    nd.reset_arrays(*arrays, num_arrays=2)
    assert [array.asscalar() for array in arrays] == [0, 0]


def test_centered_rmsprop_survives_a_steady_gradient():
    optimizer = mx.optimizer.RMSProp(centered=True, gamma1=0.3)
    updater, weight, grad = mx.optimizer.get_updater(optimizer), nd.zeros(50), nd.arange(50) + 100.1
    for _ in range(40):
        updater(0, grad, weight)
        assert np.isfinite(weight.asnumpy()).all()


def test_lars_corrects_the_momentum_of_every_weight_when_the_rate_changes():
    updater = mx.optimizer.get_updater(mx.optimizer.LARS(momentum=1, learning_rate=1))
    weights = [nd.zeros(1) for _ in range(6)]
    for rate, grad in [(1, 1), (0.5, 0)]:
        updater.optimizer.set_learning_rate(rate)
        for index, weight in enumerate(weights):
            updater(index, nd.array([grad]), weight)
    assert [weight.asscalar() for weight in weights] == [-1.5] * 6


def test_a_large_convolution_weight_steps_as_a_flat_one():
    start, grad = programs.noise(0, (256, 256, 3, 3)), programs.noise(1, (256, 256, 3, 3))
    weights = [nd.array(start), nd.array(start.ravel())]
    updater = mx.optimizer.get_updater(mx.optimizer.SGD(momentum=0.9, wd=0.1))
    for _ in range(2):
        updater([0, 1], [nd.array(grad), nd.array(grad.ravel())], weights)
    np.testing.assert_allclose(weights[0].asnumpy().ravel(), weights[1].asnumpy(), atol=1e-6)
