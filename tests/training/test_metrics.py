import copy
import json
import math

import numpy as np
import pytest
from training import programs

import jmx as mx
from jmx import engine, nd

each_metric = pytest.mark.parametrize("label", programs.METRICS)


def make(label):
    return mx.metric.create(programs.METRICS[label][0], **programs.METRICS[label][1])


def feed(metric, label, seed, ctx=None):
    labels, preds = programs.batch(label, seed, 9)
    metric.update([nd.array(labels)], [nd.array(preds, ctx)])


@each_metric
def test_values_are_those_of_mxnet(label, recorded):
    name, value = recorded["metrics"][label]
    assert programs.run_metric(mx, label) == [name, pytest.approx(value, rel=1e-5)]


@pytest.mark.parametrize("label", [label for label in programs.METRICS if label != "pcc"])
def test_updates_read_nothing_and_join_the_compiled_step(label):
    compiled, plain = make(label), make(label)
    for seed in range(2):
        before = engine.counters()
        feed(compiled, label, seed)
        assert (engine.counters() - before).cuts == 0
        engine.end_step()
        with engine.compiling_steps():
            engine.begin_step()
    assert (engine.counters() - before).programs_run == 1
    with engine.laziness(False):
        for seed in range(2):
            feed(plain, label, seed, mx.cpu(seed % 2))
    assert compiled.get()[1] == pytest.approx(plain.get()[1], rel=1e-5)


def test_a_validation_loop_that_never_reads_is_cut_once_for_each_batch():
    metric, weight = mx.metric.create(["acc", "ce"]), nd.ones((4, 3))
    for seed in range(4):
        before = engine.counters()
        scores = nd.FullyConnected(nd.array(programs.noise(seed, (5, 3))), weight, no_bias=True, num_hidden=4)
        metric.update([nd.zeros(5)], [nd.softmax(scores)])
    assert (engine.counters() - before).cuts == 1
    assert metric.get()[1] == [1, pytest.approx(math.log(4))]


@each_metric
def test_the_global_value_outlives_a_local_reset(label):
    metric, whole, last = make(label), make(label), make(label)
    assert math.isnan(metric.get()[1])
    feed(metric, label, 0)
    metric = copy.deepcopy(metric)
    metric.reset_local()
    for each, seed in [(metric, 1), (whole, 0), (whole, 1), (last, 1)]:
        feed(each, label, seed)
    assert metric.get()[1] == pytest.approx(last.get()[1])
    assert metric.get_global()[1] == pytest.approx(whole.get()[1])
    feed(metric, label, 2)
    metric.reset()
    assert math.isnan(metric.get_global()[1])


@pytest.mark.parametrize("label", [label for label in programs.METRICS if label != "top k"])
def test_a_config_makes_an_equal_metric(label):
    first = make(label)
    second = mx.metric.create(json.dumps(first.get_config()))
    for seed in range(2):
        feed(first, label, seed)
        feed(second, label, seed)
    assert first.get() == second.get()


def test_counts_stay_exact_past_what_float32_holds():
    metric, labels = mx.metric.Accuracy(), nd.zeros(2**18 + 1, dtype="uint8")
    for _ in range(65):
        metric.update(labels, labels)
    assert metric.sum_metric == metric.num_inst == 65 * (2**18 + 1)


def test_a_correlation_over_batches_survives_large_means():
    metric, (x, y) = mx.metric.PearsonCorrelation(average="micro"), programs.batch("pearson", 0, 20)
    for part in (slice(7), slice(7, 20)):
        metric.update(*(nd.array(each[part].astype("float64") + 1e9, dtype="float64") for each in (x, y)))
    assert metric.get()[1] == pytest.approx(np.corrcoef(x, y)[0, 1], rel=1e-5)


def test_a_subclass_adds_floats_to_what_the_device_counted():
    class Generous(mx.metric.Accuracy):
        def update(self, labels, preds):
            super().update(labels, preds)
            self.sum_metric += 0.5

    class Size(mx.metric.EvalMetric):
        def update(self, labels, preds):
            self.sum_metric += preds[0].size
            self.num_inst += 1

    metric = mx.metric.create([Generous(), Size("size"), lambda label, pred: (pred.sum(), 4)])
    metric.update([nd.array([0, 1])], [nd.array([0, 2])])
    assert metric.get_name_value() == [("accuracy", 0.75), ("size", 2), ("custom(<lambda>)", 0.5)]


def test_names_choose_the_arrays():
    metric = mx.metric.create([mx.metric.MAE(output_names=["b"], label_names=["y"])])
    metric.update_dict({"x": nd.ones(1), "y": nd.zeros(1)}, {"a": nd.ones(1), "b": nd.array([3])})
    assert metric.get() == (["mae"], [3])


def test_top_k_counts_no_nan_and_not_every_tie():
    metric = mx.metric.TopKAccuracy(2)
    metric.update(nd.array([0, 1, 2, 0, 7]), nd.array([[0, 0, 0]] * 3 + [[np.nan] * 3, [0, 0, 1]]))
    assert metric.get() == ("top_k_accuracy_2", 0.4)


def test_a_metric_inside_record_stays_off_the_tape():
    x, metric = nd.ones(2), mx.metric.Loss()
    x.attach_grad()
    with mx.autograd.record():
        y = x * 3
        metric.update(None, y)
    y.backward()
    assert (metric.get()[1], x.grad.asnumpy().tolist()) == (3, [3, 3])


def test_mismatched_shapes_raise_at_the_update():
    with pytest.raises(ValueError, match="3 labels for 2 predictions"):
        mx.metric.Accuracy().update([nd.zeros(3)], [nd.zeros((2, 4))])
    with pytest.raises(ValueError, match="1 against 2"):
        mx.metric.Accuracy().update([nd.zeros(2)], [nd.zeros(2)] * 2)


@pytest.mark.parametrize(
    ("name", "message"), [("f1", "more than two classes"), ("ce", "not one of the predicted")]
)
def test_impossible_labels_raise_when_the_metric_is_read(name, message):
    metric = mx.metric.create(name)
    metric.update([nd.array([0, 1, 2])], [nd.ones((3, 2))])
    with pytest.raises(ValueError, match=message):
        metric.get()
