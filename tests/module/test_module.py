import logging

import numpy as np
import pytest

import jmx
from jmx import engine, nd, sym
from jmx.io import DataBatch, DataDesc, NDArrayIter
from jmx.module import BucketingModule, Module, PythonLossModule, SequentialModule

RNG = np.random.RandomState(0)
X, WEIGHT = RNG.standard_normal((8, 3)).astype("f"), RNG.standard_normal((2, 3)).astype("f")
Y = (X[:, 0] > 0).astype("f")
BATCH = DataBatch([nd.array(X)], [nd.array(Y)])


def close(actual, expected):
    np.testing.assert_allclose(np.asarray(actual), np.asarray(expected), atol=1e-5)


def scores():
    return sym.FullyConnected(sym.var("data"), num_hidden=2, name="fc")


def classifier():
    return sym.SoftmaxOutput(scores(), name="softmax")


def prepared(module, **binding):
    module.bind([("data", X.shape)], [("softmax_label", Y.shape)], **binding)
    module.set_params({"fc_weight": nd.array(WEIGHT), "fc_bias": nd.zeros(2)}, {})
    module.init_optimizer(optimizer_params={"learning_rate": 0.5})
    return module


def step(module, batch=BATCH):
    module.forward_backward(batch)
    module.update()


def error_of(x, y):
    exponentials = np.exp(x @ WEIGHT.T)
    return exponentials / exponentials.sum(1, keepdims=True) - np.eye(2)[y.astype(int)]


STEPPED = WEIGHT - 0.5 * error_of(X, Y).T @ X / len(X)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"context": [jmx.cpu(0), jmx.cpu(1)]},
        {"context": [jmx.cpu(1), jmx.cpu(2)], "work_load_list": [3, 1]},
    ],
)
def test_a_step_descends_the_mean_gradient_on_any_devices(options):
    module = prepared(Module(classifier(), **options), inputs_need_grad=True)
    step(module)
    close(module.get_params()[0]["fc_weight"], STEPPED)
    close(module.get_input_grads()[0], error_of(X, Y) @ WEIGHT)
    assert module.output_shapes == [("softmax_output", (8, 2))]


@pytest.mark.parametrize("devices", [1, 2])
def test_sparse_data_updates_only_its_rows_of_a_sparse_weight(devices):
    table = sym.var("table_weight", shape=(3, 1), stype="row_sparse")
    net = sym.LinearRegressionOutput(sym.dot(sym.var("data", stype="csr"), table), name="softmax")
    module = Module(net, context=list(map(jmx.cpu, range(devices))))
    module.bind([("data", (2, 3))], [("softmax_label", (2, 1))])
    module.init_params(jmx.init.One())
    module.init_optimizer(optimizer_params={"learning_rate": 1, "wd": 0.25})
    batch = DataBatch([nd.array([[1, 0, 0], [0, 0, 2]]).tostype("csr")], [nd.zeros((2, 1))])
    module.prepare(batch, sparse_row_id_fn=lambda batch: {"table_weight": batch.data[0].indices})
    step(module, batch)
    weight = module.get_params()[0]["table_weight"]
    assert weight.stype == "row_sparse"
    close(weight, [[1 - 0.5 - 0.25], [1], [1 - 2 - 0.25]])


def test_batches_may_come_already_split_among_the_devices():
    module, metric = prepared(Module(classifier(), context=[jmx.cpu(0), jmx.cpu(1)])), jmx.metric.Accuracy()
    parts = [DataBatch([nd.array(x)], [nd.array(y)]) for x, y in zip(np.split(X, 2), np.split(Y, 2))]
    step(module, parts)
    module.update_metric(metric, [part.label for part in parts], pre_sliced=True)
    close(module.get_params()[0]["fc_weight"], STEPPED)
    assert metric.get()[1] == np.mean((X @ WEIGHT.T).argmax(1) == Y)


def test_a_batch_is_split_as_in_mxnet_and_no_device_goes_without():
    def sizes(*arguments):
        return [part.stop - part.start for part in jmx.executor_manager._split_input_slice(*arguments)]

    assert (sizes(10, [1, 1, 1]), sizes(10, [3, 1]), sizes(6, [1] * 4)) == ([3, 3, 4], [8, 2], [2, 1, 1, 2])
    with pytest.raises(ValueError, match="too small"):
        sizes(2, [1, 1, 1])


def test_fixed_parameters_stay():
    module = prepared(Module(classifier(), fixed_param_names=["fc_weight"]))
    step(module)
    weights = module.get_params()[0]
    close(weights["fc_weight"], WEIGHT)
    assert weights["fc_bias"].asnumpy().all()


def test_forward_backward_update_and_metric_are_one_program():
    module, metric = prepared(Module(classifier())), jmx.metric.CrossEntropy()

    def train(steps):
        for _ in range(steps):
            batch = DataBatch([nd.array(X)], [nd.array(Y)])
            step(module, batch)
            module.update_metric(metric, batch.label)
            metric.get()

    train(8)
    before = engine.counters()
    train(5)
    spent = engine.counters() - before
    assert (spent.programs_run, spent.cuts, spent.compiles, spent.numpy_calls) == (5, 5, 0, 0)


def test_rebinding_with_a_shared_module_compiles_and_copies_nothing():
    net = sym.LinearRegressionOutput(
        sym.Convolution(sym.var("data"), kernel=(1,), num_filter=1), name="softmax"
    )
    owner = Module(net)
    owner.bind([("data", (1, 1, 2))], [("softmax_label", (1, 1, 2))])
    owner.init_params(jmx.init.One())
    owner.init_optimizer(optimizer_params={"learning_rate": 0.1})
    nd.waitall()

    before = engine.counters()
    for width in range(3, 9):
        other = Module(net)
        other.bind([("data", (1, 1, width))], [("softmax_label", (1, 1, width))], shared_module=owner)
    nd.waitall()
    assert engine.counters() - before == engine.Counters()
    assert other._exec_group.param_arrays[0][0] is owner._exec_group.param_arrays[0][0]

    step(other, DataBatch([nd.ones((1, 1, 8))], [nd.zeros((1, 1, 8))]))
    close(next(array for name, array in owner.get_params()[0].items() if "weight" in name), [[[0.9]]])


def test_adam_resumes_with_its_count_of_updates(tmp_path):
    net = sym.LinearRegressionOutput(
        sym.FullyConnected(sym.var("data"), num_hidden=1, no_bias=True), name="softmax"
    )

    def train(module, steps):
        module.bind([("data", (1, 1))], [("softmax_label", (1, 1))])
        if not module.params_initialized:
            module.init_params(jmx.init.Zero())
        module.init_optimizer(optimizer="adam", optimizer_params={"learning_rate": 0.05})
        for _ in range(steps):
            step(module, DataBatch([nd.ones((1, 1))], [nd.full((1, 1), 5)]))
        return module

    train(Module(net), 10).save_checkpoint(tmp_path / "model", 1, save_optimizer_states=True)
    resumed = train(Module.load(tmp_path / "model", 1, load_optimizer_states=True), 2)
    assert resumed.predict(nd.ones((1, 1))).asscalar() == pytest.approx(0.597, abs=1e-3)


@pytest.mark.parametrize("devices", [1, 2])
def test_scoring_and_validation_leave_the_padding_out(devices, caplog):
    data, labels = np.eye(2)[[0, 0, 0, 0, 0]], np.array([0, 0, 0, 1, 1])
    module = Module(
        sym.SoftmaxOutput(sym.var("data"), name="softmax"), context=list(map(jmx.cpu, range(devices)))
    )
    with caplog.at_level(logging.INFO):
        module.fit(NDArrayIter(data, labels, 4), NDArrayIter(data, labels, 4), num_epoch=1)
    assert "Validation-accuracy=0.600000" in caplog.text
    assert module.score(NDArrayIter(data, labels, 4), "acc") == [("accuracy", 0.6)]


@pytest.mark.parametrize("layout", ["NT", "TN"])
def test_padding_is_found_in_outputs_that_are_flattened_or_time_major(layout):
    rows = np.arange(12).reshape(4, 3)
    data, kept = (rows, rows[:3]) if layout == "NT" else (rows.T, rows[:3].T)
    descs = [DataDesc("data", data.shape, layout=layout)]
    source = sym.var("data")
    module = Module(sym.Group([source * 1, source.reshape(-1), source.sum()]), label_names=None)
    module.bind(descs, for_training=False)
    module.init_params()
    whole, flat, total = module.predict([DataBatch([nd.array(data)], pad=1, provide_data=descs)], reset=False)
    close(whole, kept)
    close(flat, kept.ravel())
    close(total, [66])


def test_predict_joins_the_batches_and_iter_predict_keeps_each():
    module, expected = prepared(Module(classifier())), error_of(X, Y) + np.eye(2)[Y.astype(int)]
    close(module.predict(NDArrayIter(X, batch_size=3)), expected)
    close(module.predict(X[:2]), expected[:2])
    parts = [outputs[0] for outputs, _, _ in module.iter_predict(NDArrayIter(X, batch_size=3), num_batch=2)]
    close(nd.concat(*parts, dim=0), expected[:6])


def test_predicting_an_array_is_no_training_pass():
    module = Module(sym.Dropout(sym.var("data"), p=0.9), label_names=None)
    module.bind([("data", X.shape)], for_training=True)
    module.init_params()
    close(module.predict(X), X)


def test_labels_count_again_after_a_prediction_without_them():
    module = prepared(Module(classifier()))
    module.predict(X[:2])
    module.predict(X)
    step(module)
    close(module.get_params()[0]["fc_weight"], STEPPED)


def test_rebinding_keeps_what_was_learned():
    module = prepared(Module(classifier()))
    step(module)
    module.bind([("data", (1, 3))], for_training=False, force_rebind=True)
    close(module._exec_group.param_arrays[0][0], STEPPED)


def test_edits_to_what_get_params_gave_last_until_the_module_changes():
    module = prepared(Module(classifier()))
    module.get_params()[0]["fc_bias"][:] = 7
    module.set_params(*module.get_params())
    close(module._exec_group.param_arrays[1][0], [7, 7])


def test_moving_statistics_are_averaged_over_the_devices():
    module = Module(
        sym.BatchNorm(sym.var("data"), name="bn"), label_names=None, context=[jmx.cpu(0), jmx.cpu(1)]
    )
    module.bind([("data", X.shape)])
    module.init_params()
    module.forward(BATCH, is_train=True)
    close(module.get_params()[1]["bn_moving_mean"], 0.1 * X.mean(0))


def test_states_carry_over_between_batches():
    net = sym.var("data") + sym.var("total")
    module = Module(net, label_names=None, state_names=["total"], context=[jmx.cpu(0), jmx.cpu(1)])
    module.bind([("data", X.shape)], for_training=False)
    module.init_params()
    module.set_states(value=1)
    for merged in (True, False):
        module.forward(BATCH)
        module.set_states(module.get_outputs(merged))
    close(module.get_states()[0], 1 + 2 * X)


def test_bad_parameters_are_refused_before_any_is_changed():
    module = prepared(Module(classifier()))
    for given, allow_missing, message in [
        ({"fc_bias": nd.ones(2), "fc_weight": nd.ones(5)}, False, r"fc_weight must have shape \(2, 3\)"),
        ({"fc_bias": nd.ones(2)}, False, "no value is given for fc_weight"),
        ({"fc_bias": nd.ones(2), "fc_wieght": nd.ones((2, 3))}, True, "fc_wieght"),
    ]:
        with pytest.raises(jmx.MXNetError, match=message):
            module.set_params(given, {}, allow_missing)
    close(module.get_params()[0]["fc_bias"], [0, 0])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("chained", [False, True])
def test_an_unknown_name_beside_missing_ones_warns_unless_allowed(chained):
    module = Module(scores(), label_names=None)
    if chained:
        top = Module(sym.FullyConnected(sym.var("data"), num_hidden=2), label_names=None)
        module = SequentialModule().add(module).add(top, auto_wiring=True)
    module.bind([("data", X.shape)])
    given = {"fc_bias": nd.ones(2), "fc_wieght": nd.ones((2, 3))}
    with pytest.warns(UserWarning, match=r"has no \['fc_wieght'\]"):
        module.init_params(arg_params=given, allow_missing=True)
    module.init_params(arg_params=given, allow_missing=True, force_init=True, allow_extra=True)
    close(module.get_params()[0]["fc_bias"], [1, 1])


def test_a_checkpoint_that_lacks_a_weight_is_refused(tmp_path):
    jmx.model.save_checkpoint(tmp_path / "model", 0, classifier(), {"fc_bias": nd.ones(2)}, {})
    with pytest.raises(jmx.MXNetError, match="fc_weight"):
        Module.load(tmp_path / "model", 0).bind([("data", X.shape)])


def test_a_model_with_a_loss_layer_predicts_without_labels():
    module = Module(classifier(), label_names=None)
    module.bind([("data", X.shape)], label_shapes=module._label_shapes, for_training=False)
    module.set_params({"fc_weight": nd.array(WEIGHT), "fc_bias": nd.zeros(2)}, {}, allow_missing=True)
    close(module.predict(X), error_of(X, Y) + np.eye(2)[Y.astype(int)])


def test_calls_out_of_order_say_what_comes_first():
    module = Module(classifier())
    with pytest.raises(jmx.MXNetError, match="call bind"):
        module.init_params()
    module.bind([("data", X.shape)])
    with pytest.raises(jmx.MXNetError, match="call init_params"):
        module.forward(BATCH)
    with pytest.raises(ValueError, match=r"\['image'\].*\['data', 'softmax_label'\]"):
        Module(classifier(), ["image"])


def summing(key):
    """Buckets whose parameters come in different orders."""
    data = sym.var("data")
    a, b = (sym.broadcast_mul(data, sym.var(f"{name}_weight", shape=(1,))) for name in "ab")
    return sym.MakeLoss({3: a + 2 * b, 2: 2 * b + a, 1: 2 * b}[key]), ["data"], None


def bucket(key):
    return DataBatch([nd.ones((1, key))], bucket_key=key, provide_data=[("data", (1, key))])


def test_buckets_share_weights_and_optimizer_states_by_name(tmp_path):
    def start(module):
        module.bind([("data", (1, 3))])
        if not module.params_initialized:
            module.init_params(jmx.init.Zero())
        module.init_optimizer(optimizer_params={"learning_rate": 1, "momentum": 0.5})
        return module

    module = start(BucketingModule(summing, 3))
    step(module, bucket(3))
    step(module, bucket(2))
    module.save_checkpoint(tmp_path / "model", 1, save_optimizer_states=True)
    module = start(BucketingModule.load(tmp_path / "model", 1, summing, 3, load_optimizer_states=True))
    step(module, bucket(1))

    weights = {name: array.asscalar() for name, array in module.get_params()[0].items()}
    assert weights == {"a_weight": -3 - (1.5 + 2), "b_weight": -6 - (3 + 4) - (3.5 + 2)}


def test_a_bucket_with_parameters_of_its_own_is_refused():
    module = BucketingModule(summing, 1)
    module.bind([("data", (1, 1))])
    module.init_params()
    with pytest.raises(jmx.MXNetError, match="a_weight"):
        module.forward(bucket(2))


@pytest.mark.parametrize(
    "make_loss",
    [
        lambda: Module(sym.SoftmaxOutput(sym.var("data"), name="softmax")),
        lambda: PythonLossModule(grad_func=lambda x, y: (x.softmax() - y.one_hot(2)).asnumpy()),
    ],
)
def test_a_chain_trains_and_scores_as_one_module_does(make_loss):
    chain = SequentialModule().add(Module(scores(), label_names=None))
    prepared(chain.add(make_loss(), take_labels=True, auto_wiring=True))
    assert chain.score(NDArrayIter(X, Y, 5), "acc") == [("accuracy", np.mean((X @ WEIGHT.T).argmax(1) == Y))]
    step(chain)
    close(chain.get_params()[0]["fc_weight"], STEPPED)


def test_modules_that_share_an_optimizer_count_each_update_once():
    top = sym.SoftmaxOutput(sym.FullyConnected(sym.var("data"), num_hidden=2), name="softmax")
    chain = SequentialModule().add(Module(scores(), label_names=None))
    chain.add(Module(top), take_labels=True, auto_wiring=True).bind(
        [("data", X.shape)], [("softmax_label", Y.shape)]
    )
    chain.init_params()
    optimizer = jmx.optimizer.SGD(rescale_grad=1 / len(X))
    chain.init_optimizer(optimizer=optimizer)
    step(chain)
    assert optimizer.num_update == 1


def test_fit_learns_and_its_callbacks_log_and_save(tmp_path, caplog):
    module, seen = Module(classifier()), []
    with caplog.at_level(logging.INFO):
        module.fit(
            NDArrayIter(X, Y, 2),
            NDArrayIter(X, Y, 2),
            num_epoch=6,
            optimizer_params={"learning_rate": 1},
            batch_end_callback=[
                lambda param: seen.append((param.epoch, param.nbatch, param.locals["self"])),
                jmx.callback.log_train_metric(3),
                jmx.callback.ProgressBar(4, 8),
                jmx.callback.Speedometer(2, 2),
            ],
            epoch_end_callback=[
                jmx.callback.do_checkpoint(tmp_path / "a", 4),
                jmx.callback.module_checkpoint(module, tmp_path / "b", 6, save_optimizer_states=True),
            ],
            eval_end_callback=jmx.callback.LogValidationMetricsCallback(),
        )
    assert seen == [(epoch, batch, module) for epoch in range(6) for batch in range(4)]
    for line in ["Epoch[5] Batch [0-2]\tSpeed: ", "Iter[5] Batch[3] Train-accuracy=1.0", "[====----] 50%"]:
        assert line in caplog.text
    assert caplog.text.count("Epoch[5] Validation-accuracy=1.000000") == 2
    saved = {"a-symbol.json", "a-0004.params", "b-symbol.json", "b-0006.params", "b-0006.states"}
    assert {path.name for path in tmp_path.iterdir()} == saved


def test_a_monitor_reports_the_batches_that_it_watches():
    module, monitor = (
        prepared(Module(classifier())),
        jmx.mon.Monitor(2, lambda x: x.sum(), "fc_(out|w)", sort=True),
    )
    module.install_monitor(monitor)
    reports = []
    for rows in (8, 8, 2):
        monitor.tic()
        module.forward(DataBatch([nd.array(X[:rows])]), is_train=False)
        reports.append([(number, name, float(text)) for number, name, text in monitor.toc()])
    for number, rows in [(1, 8), (3, 2)]:
        output, weight = (pytest.approx(each.sum(), abs=1e-5) for each in (X[:rows] @ WEIGHT.T, WEIGHT))
        assert reports[number - 1] == [(number, "fc_output", output), (number, "fc_weight", weight)]
    assert reports[1] == []


@pytest.mark.parametrize("epoch_size", [None, 3])
def test_feedforward_trains_on_arrays_and_survives_a_checkpoint(epoch_size, tmp_path):
    options = {"num_epoch": 8, "epoch_size": epoch_size, "numpy_batch_size": 2, "learning_rate": 1}
    jmx.model.FeedForward.create(classifier(), X, Y, eval_data=(X, Y), **options).save(tmp_path / "model")
    model = jmx.model.FeedForward.load(tmp_path / "model", 8)
    outputs, data, labels = model.predict(NDArrayIter(X, Y, 3), return_data=True)
    close(outputs.argmax(1), Y)
    close(data, X)
    close(labels, Y)
    assert model.score(NDArrayIter(X, Y, 3)) == 1
