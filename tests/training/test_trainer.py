import jax
import numpy as np
import optax
import pytest
from training import programs

import jmx as mx
from jmx import autograd, engine, gluon, nd


class Momentum(mx.optimizer.Optimizer):
    """An optimizer as users write them."""

    def create_state(self, index, weight):
        return nd.zeros_like(weight)

    def update(self, index, weight, grad, state):
        self._update_count(index)
        rate = self._get_lr(index) / self._index_update_count[index]
        state[:] = 0.9 * state - rate * (grad * self.rescale_grad + self._get_wd(index) * weight)
        weight += state


OPTIMIZERS = {
    "adam": lambda: "adam",
    "nadam": lambda: "nadam",
    "user's": Momentum,
    "optax": lambda: optax.inject_hyperparams(optax.adamw)(learning_rate=0.1),
}


@pytest.mark.parametrize("optimizer", ["adam", "user's", "optax"])
def test_a_warm_step_is_one_program_whatever_the_rate_and_batch_size(optimizer):
    net = gluon.nn.Sequential()
    net.add(gluon.nn.Dense(4), gluon.nn.Dropout(0.5), gluon.nn.Dense(3))
    net.initialize()
    trainer, metric = gluon.Trainer(net.collect_params(), OPTIMIZERS[optimizer]()), mx.metric.Accuracy()
    for step, rate in enumerate([0.1, 0.2, 0.3, 0.4, 0.5, 0.0, 1.0, 0.03]):
        before = engine.counters()
        trainer.set_learning_rate(rate)
        with autograd.record():
            out = net(nd.array(programs.noise(step, (5, 2))))
        out.backward()
        trainer.step(step + 1)
        metric.update([nd.zeros(5)], [out])
        nd.waitall()
        if step >= 5:
            spent = engine.counters() - before
            assert (spent.compiles, spent.programs_run, spent.cuts) == (0, 1, 1)


@pytest.mark.parametrize("on_store", [True, False])
@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_four_devices_end_with_the_weights_of_one(optimizer, on_store):
    def run(contexts):
        made = programs.make_trainer(mx, OPTIMIZERS[optimizer](), ctx=contexts, update_on_kvstore=on_store)
        return programs.train(mx, *made, range(2))

    for many, one in zip(run([mx.cpu(i) for i in range(4)]), run(None)):
        np.testing.assert_allclose(many, one, 1e-5, 1e-6)


def two_replicas(**options):
    parameter = gluon.Parameter("w", shape=(1,), init="zeros")
    parameter.initialize(ctx=[mx.cpu(0), mx.cpu(1)])
    return parameter, gluon.Trainer([parameter], "sgd", {"learning_rate": 1, "momentum": 0.5}, **options)


def backward(arrays):
    with autograd.record():
        losses = [array * 1 for array in arrays]
    autograd.backward(losses)


def values(arrays):
    return [array.asscalar() for array in arrays]


@pytest.mark.parametrize("on_store", [True, False])
def test_a_device_left_out_of_a_short_batch_adds_no_old_gradient(on_store):
    parameter, trainer = two_replicas(update_on_kvstore=on_store)
    backward(parameter.list_data())
    trainer.step(1)
    backward(parameter.list_data()[:1])
    trainer.step(1, ignore_stale_grad=True)
    assert values(parameter.list_data()) == [-4, -4]
    trainer.step(1, ignore_stale_grad=True)
    assert values(parameter.list_data()) == [-4, -4]


def test_a_stale_gradient_raises_before_any_weight_changes():
    parameters, trainer = programs.make_trainer(mx)
    backward(parameters["a_weight"].list_data())
    with pytest.raises(UserWarning, match=r"b_bias.*ignore_stale_grad"):
        trainer.step(1)
    np.testing.assert_array_equal(parameters["a_weight"].data().asnumpy(), programs.first_weights()[0])


def test_setting_weights_on_many_devices_keeps_the_momentum():
    parameter, trainer = two_replicas()
    for _ in range(2):
        parameter.set_data(nd.array([10]))
        backward(parameter.list_data())
        trainer.step(1)
    assert values(parameter.list_data()) == [7, 7]


@pytest.mark.parametrize("optimizer", ["adam", "user's"])
def test_training_goes_on_when_the_parameters_move_to_other_devices(optimizer):
    parameters, trainer = programs.make_trainer(mx, OPTIMIZERS[optimizer]())
    for step, contexts in enumerate([mx.cpu(0), [mx.cpu(1), mx.cpu(2)], mx.cpu(3), [mx.cpu(0), mx.cpu(1)]]):
        parameters.reset_ctx(contexts)
        moved = programs.train(mx, parameters, trainer, [step])
    stayed = programs.train(mx, *programs.make_trainer(mx, OPTIMIZERS[optimizer]()), range(4))
    np.testing.assert_allclose(moved[0], stayed[0], 1e-5, 1e-6)


def test_summed_gradients_can_be_changed_between_the_halves_of_a_step():
    parameter, trainer = two_replicas(update_on_kvstore=False)
    backward(parameter.list_data())
    trainer.allreduce_grads()
    assert values(parameter.list_grad()) == [2, 2]
    for grad in parameter.list_grad():
        grad *= 3
    trainer.update(2)
    assert values(parameter.list_data()) == [-3, -3]
    with pytest.raises(AssertionError, match="update_on_kvstore=False"):
        two_replicas()[1].allreduce_grads()


def test_a_plug_in_store_sums_the_gradients():
    parameter, trainer = two_replicas(kvstore="teststore")
    backward(parameter.list_data())
    trainer.step(1)
    assert values(parameter.list_data()) == [-2, -2]


def test_an_optimizer_used_by_a_second_trainer_is_not_rescaled_twice():
    optimizer = mx.optimizer.SGD(rescale_grad=3)
    first, second = (programs.train(mx, *programs.make_trainer(mx, optimizer), [0]) for _ in range(2))
    np.testing.assert_array_equal(first[0], second[0])


def test_multipliers_and_freezing_take_effect_at_the_next_step():
    parameters, trainer = programs.make_trainer(mx, "sgd", {"learning_rate": 1})
    weight, bias = parameters.values()
    weight.lr_mult, bias.grad_req = 0.5, "null"
    backward(weight.list_data())
    trainer.step(1)
    np.testing.assert_allclose(weight.data().asnumpy(), programs.first_weights()[0] - 0.5, 1e-6)
    np.testing.assert_array_equal(bias.data().asnumpy(), programs.first_weights()[1])


@pytest.mark.parametrize(
    "transformation",
    [
        optax.chain(
            optax.clip_by_global_norm(0.5),
            optax.adamw(
                optax.linear_schedule(0.1, 0, 5), weight_decay=0.5, mask={"a_weight": True, "b_bias": False}
            ),
        ),
        optax.MultiSteps(optax.noisy_sgd(0.1, key=0), 2).gradient_transformation(),
    ],
)
def test_an_optax_transformation_steps_as_it_does_in_jax(transformation):
    params = dict(zip(programs.SHAPES, programs.first_weights()))
    state, update = transformation.init(params), jax.jit(transformation.update)
    for step in range(4):
        grads = {name: params[name] - target for name, target in zip(params, programs.gradients(step))}
        steps, state = update(grads, state, params)
        params = optax.apply_updates(params, steps)
    for actual, expected in zip(
        programs.train(mx, *programs.make_trainer(mx, transformation), range(4)), params.values()
    ):
        np.testing.assert_allclose(actual, expected, 1e-5, 1e-6)


def test_an_optax_rate_can_be_set_only_where_optax_shows_it():
    parameters, trainer = programs.make_trainer(mx, optax.inject_hyperparams(optax.sgd)(learning_rate=0.25))
    assert trainer.learning_rate == 0.25
    trainer.set_learning_rate(1)
    np.testing.assert_allclose(
        programs.train(mx, parameters, trainer, [0])[0], programs.gradients(0)[0], atol=1e-6
    )
    with pytest.raises(UserWarning, match="inject_hyperparams"):
        programs.make_trainer(mx, optax.sgd(0.1))[1].set_learning_rate(1)
    scheduled = optax.inject_hyperparams(optax.sgd)(learning_rate=optax.linear_schedule(1.0, 0.0, 4))
    with pytest.raises(UserWarning, match="schedule"):
        programs.make_trainer(mx, scheduled)[1].set_learning_rate(1)


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match=r"Parameters.*NDArray"):
        gluon.Trainer([nd.ones(1)], "sgd")
    with pytest.raises(TypeError, match="optax transformation"):
        programs.make_trainer(mx, optax.adam)
    with pytest.raises(AssertionError, match="given by name"):
        programs.make_trainer(mx, mx.optimizer.SGD(), {"momentum": 0.9})
