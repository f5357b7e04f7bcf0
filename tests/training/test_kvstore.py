import jax
import numpy as np
import pytest
from training import programs

import jmx as mx
from jmx import autograd, engine, gluon, nd
from jmx.kvstore import collectives

DEVICES = [mx.cpu(i) for i in range(4)]
# cpu(4) is another name of the device cpu(0).
each_placement = pytest.mark.parametrize(
    "contexts", [DEVICES, [mx.cpu(0), mx.cpu(4)], [mx.cpu(1), mx.cpu(2), mx.cpu(5)]]
)


def spread(number, contexts=DEVICES, shape=(2,), dtype="float32"):
    return [nd.array(np.full(shape, number), ctx, dtype) for ctx in contexts]


def firsts(arrays):
    return [array.asnumpy().flat[0] for array in arrays]


@each_placement
def test_a_pull_gives_the_sum_of_the_last_push(contexts):
    store, outs = mx.kv.create("device"), [spread(0, contexts) for _ in range(2)]
    store.init(["a", "b"], [nd.ones(2)] * 2)
    store.pull("a", outs[0])
    assert firsts(outs[0]) == [1] * len(contexts)
    for number in (2, 3):
        store.push(["a", "b"], [spread(number, contexts), spread(1, contexts)])
    store.pull(["a", "b"], outs)
    assert firsts(outs[0] + outs[1]) == [3 * len(contexts)] * len(contexts) + [len(contexts)] * len(contexts)
    assert [out.to_jax().device for out in outs[0]] == [ctx.device for ctx in contexts]


@each_placement
def test_deferred_work_sees_arrays_and_rates_as_they_were_at_the_call(contexts):
    store, optimizer = mx.kv.create(), mx.optimizer.SGD(learning_rate=1)
    store.set_optimizer(optimizer)
    grads, early, late = (spread(1, contexts) for _ in range(3))
    store.broadcast(0, nd.zeros(2), early)
    store.pushpull(0, grads, early)
    optimizer.set_learning_rate(10)
    for grad in grads:
        grad *= 2
    store.pushpull(0, grads, late)
    assert firsts([late[-1], early[-1]]) == [-21 * len(contexts), -len(contexts)]


def test_what_was_pulled_can_be_pushed_to_another_key():
    store, arrays = mx.kv.create(), spread(1)
    store.init([0, 1], [nd.zeros(2)] * 2)
    store.pushpull(0, arrays)
    store.pushpull(1, arrays)
    assert firsts(arrays) == [16] * 4


def test_an_updater_runs_once_for_each_push_and_may_read():
    store, seen, out = mx.kv.create(), [], nd.zeros(2, dtype="float64")

    def updater(key, total, stored):
        seen.append((key, total.asnumpy()[0]))
        stored += total

    store._set_updater(updater)
    store.init("w", nd.ones(2))
    store.push("w", spread(1))
    store.push("w", spread(2))
    store.pull("w", out)
    assert (seen, out.asnumpy()[0]) == ([("w", 4), ("w", 8)], 13)


def test_a_loop_over_many_keys_is_one_collective_for_each_dtype():
    store, dtypes = mx.kv.create("device"), ["float32", "int64"] * 100
    numbers = [key if dtype == "float32" else 2**40 + key for key, dtype in enumerate(dtypes)]
    arrays = [spread(number, DEVICES[:2], (3,), dtype) for number, dtype in zip(numbers, dtypes)]
    store.init(list(range(200)), [each[0] for each in arrays])
    before = engine.counters()
    for key in range(200):
        store.push(key, arrays[key], priority=-key)
        store.pull(key, arrays[key], priority=-key)
    nd.waitall()
    assert (engine.counters() - before).collectives == 2
    assert firsts(each[1] for each in arrays) == [2 * number for number in numbers]


@pytest.fixture
def collectives_run(monkeypatch):
    """The compiled text of each collective that runs."""
    texts, usual = [], collectives._all_reduce

    def watching(devices):
        program, layout = usual(devices)

        def run(bucket):
            texts.append(program.lower(bucket).compile().as_text())
            return program(bucket)

        return run, layout

    monkeypatch.setattr(collectives, "_all_reduce", watching)
    return texts


def test_trainer_sums_with_an_all_reduce(collectives_run):
    programs.train(mx, *programs.make_trainer(mx, "sgd", ctx=DEVICES), [0])
    assert ["all-reduce" in text for text in collectives_run] == [True]


def test_module_sums_with_an_all_reduce_and_ends_as_on_one_device(collectives_run):
    def run(contexts):
        net = mx.sym.LinearRegressionOutput(
            mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=1), name="softmax"
        )
        module = mx.mod.Module(net, context=contexts)
        batches = mx.io.NDArrayIter(programs.noise(0, (12, 3)), programs.noise(1, (12, 1)), 6)
        module.fit(batches, eval_metric="mse", optimizer="adam", initializer=mx.init.One(), num_epoch=1)
        return np.concatenate([array.asnumpy().ravel() for array in module.get_params()[0].values()])

    np.testing.assert_allclose(run(DEVICES), run(mx.cpu()), 1e-5)
    assert ["all-reduce" in text for text in collectives_run] == [True, True]


@pytest.mark.slow
def test_a_step_of_resnet_50_takes_ten_collectives_at_most():
    net = gluon.model_zoo.vision.resnet50_v1()
    net.infer_shape(nd.zeros((1, 3, 32, 32)))
    net.initialize("zeros", DEVICES[:2])
    parameters = [each for each in net.collect_params().values() if each.grad_req != "null"]
    for parameter in parameters:
        for array in parameter.list_data():
            array._fresh_grad = True
    before = engine.counters()
    gluon.Trainer(parameters, "sgd").step(1)
    assert len(parameters) > 150
    assert 1 <= (engine.counters() - before).collectives <= 10


def test_a_warm_step_on_many_devices_compiles_nothing_and_moves_nothing_through_the_host():
    net = gluon.nn.Dense(2, in_units=3)
    net.initialize(ctx=DEVICES[:2])
    trainer = gluon.Trainer(net.collect_params(), "adam")
    for step in range(6):
        before = engine.counters()
        with autograd.record():
            losses = [net(part) for part in spread(step, DEVICES[:2], (2, 3))]
        autograd.backward(losses)
        trainer.step(4)
    spent = engine.counters() - before
    assert (spent.compiles, spent.numpy_calls, spent.collectives, spent.programs_run) == (0, 0, 1, 4)
    assert all(isinstance(array._value.force("a test"), jax.Array) for array in net.weight.list_data())


def test_two_bit_compression_sends_the_threshold_and_keeps_the_rest():
    store, out = mx.kv.create("device"), nd.zeros(3)
    store.set_gradient_compression({"type": "2bit", "threshold": 0.5})
    store.init(0, out)
    received = []
    for _ in range(3):
        store.pushpull(0, [nd.array([0.2, -2, 0.5], ctx) for ctx in DEVICES[:2]], out)
        received.append(out.asnumpy().tolist())
    assert received == [[0, -1, 1], [0, -1, 1], [1, -1, 1]]


def test_a_store_saves_and_loads_its_optimizer(tmp_path):
    stores, outs = [mx.kv.create() for _ in range(2)], spread(0, DEVICES[:2])
    for store in stores:
        store.set_optimizer(mx.optimizer.SGD(momentum=0.5, learning_rate=1))
        store.init("w", nd.zeros(2))
    stores[0].push("w", spread(1))
    stores[0].save_optimizer_states(tmp_path / "a.states")
    stores[1].load_optimizer_states(tmp_path / "a.states")
    stores[1].pushpull("w", spread(0), outs)
    assert firsts(outs) == [-2, -2]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda store: store.init(0, nd.ones(2)), "only once"),
        (lambda store: store.init("a", nd.ones(2)), "all ints or all strs"),
        (lambda store: store.push([0, 1], [nd.ones(2)] * 2), "key 1 has not been initialised"),
        (lambda store: store.push(0, nd.ones(3)), r"key 0 has shape \(2,\), not \(3,\)"),
        (lambda store: store.push(0, nd.ones(2, dtype="int32")), "holds float32"),
        (lambda store: store.pull(0), "needs an NDArray"),
        (lambda store: store.set_gradient_compression({"type": "2bit"}), "use 'device'"),
        (lambda store: store.save_optimizer_states("unused"), "set_optimizer"),
        (lambda store: mx.kv.create("cloud"), "unknown kind"),
        (lambda store: mx.kv.create("dist_async"), "dist_sync"),
    ],
)
def test_misuse_names_its_cause_and_changes_nothing(call, cause):
    store, out = mx.kv.create(), nd.ones(2)
    store.init(0, nd.zeros(2))
    with pytest.raises(mx.MXNetError, match=cause):
        call(store)
    store.pull(0, out)
    assert out.asnumpy().tolist() == [0, 0]
