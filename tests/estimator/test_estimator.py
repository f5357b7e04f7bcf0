import math

import numpy as np
import pytest

import jmx as mx
from jmx import autograd, gluon, nd
from jmx.gluon.contrib import estimator as est

X = np.random.RandomState(0).randn(24, 3).astype("f")
Y = (X[:, 0] > 0).astype("f")


def new_net(ctx=None):
    net = gluon.nn.Dense(2, in_units=3)
    net.initialize(mx.init.Constant(np.arange(6).reshape(2, 3) / 10), ctx=ctx)
    return net


def new_estimator(net=None, rate=0.5, **options):
    net = net or new_net()
    trainer = gluon.Trainer(net.collect_params(), "sgd", {"learning_rate": rate, "momentum": 0.5})
    return est.Estimator(net, gluon.loss.SoftmaxCrossEntropyLoss(), trainer=trainer, **options)


def loader():
    return gluon.data.DataLoader(gluon.data.ArrayDataset(X, Y), 8)


def weights(estimator):
    return estimator.net.weight.list_data()[0].asnumpy()


class Scripted(mx.metric.EvalMetric):
    """Gives the next of its values in each epoch."""

    def __init__(self, name, values):
        self.values, self.updates = values, 0
        super().__init__(name)

    def update(self, labels, preds):
        self.num_inst, self.sum_metric = 1, self.values[self.updates // 3]
        self.updates += 1


class Snapshots(est.EpochEnd):
    def __init__(self):
        self.taken = []

    def epoch_end(self, estimator, *args, **kwargs):
        self.taken.append(weights(estimator))


def test_fit_equals_the_loop_written_by_hand():
    fitted, manual = new_estimator(), new_estimator()
    history = fitted.fit(loader(), epochs=2)
    for _ in range(2):
        losses = []
        for batch in loader():
            x, y = (each.as_in_context(manual.context[0]) for each in batch)
            with autograd.record():
                loss = manual.loss(manual.net(x), y)
            loss.backward()
            manual.trainer.step(8)
            losses.append(loss.asnumpy())
    np.testing.assert_allclose(weights(fitted), weights(manual), rtol=1e-5)
    assert history.latest["training softmaxcrossentropyloss"] == pytest.approx(np.mean(losses), rel=1e-5)


@pytest.mark.parametrize("progress", [False, True])
def test_a_warm_step_is_one_program(progress):
    class Count(est.BatchBegin):
        def batch_begin(self, estimator, *args, **kwargs):
            seen.append(mx.engine.counters())

    seen = []
    data = (np.tile(X, (4, 1)), np.tile(Y, 4))
    new_estimator().fit(data, epochs=2, batch_size=8, event_handlers=Count(), progress=progress)
    first, last = seen[-6], seen[-1]
    assert (last.programs_run - first.programs_run, last.cuts - first.cuts) == (5, 5)
    assert last.compiles == first.compiles


def test_arrays_in_any_dtype_train_as_a_loader_does():
    from_arrays, from_loader = new_estimator(), new_estimator()
    from_arrays.fit((X.astype("float64"), Y.astype(int)), epochs=1, batch_size=8, shuffle=False)
    from_loader.fit(loader(), epochs=1)
    np.testing.assert_allclose(weights(from_arrays), weights(from_loader), rtol=1e-5)


def test_uneven_batches_on_two_devices_train_as_on_one():
    one, two = new_estimator(), new_estimator(new_net([mx.cpu(0), mx.cpu(1)]))
    for each in (one, two):
        each.fit((X[:17], Y[:17]), epochs=1, batch_size=8, shuffle=False)
    np.testing.assert_allclose(weights(two), weights(one), rtol=1e-5)
    np.testing.assert_array_equal(*(each.asnumpy() for each in two.net.weight.list_data()))


def test_validation_split_holds_out_the_last_rows():
    split, whole = new_estimator(), new_estimator()
    history = split.fit((X, Y), epochs=1, batch_size=8, shuffle=False, validation_split=1 / 3)
    whole.fit((X[:16], Y[:16]), epochs=1, batch_size=8, shuffle=False)
    np.testing.assert_allclose(weights(split), weights(whole), rtol=1e-5)
    accuracy = (split.net(nd.array(X[16:])).asnumpy().argmax(1) == Y[16:]).mean()
    assert history["validation accuracy"] == [accuracy]
    assert split.evaluate((X[16:], Y[16:]))["validation accuracy"] == accuracy


def test_a_sample_of_weight_two_counts_twice_and_of_weight_zero_not_at_all():
    rows, weight = [0, 0, 2, 3, 4, 5, 6, 7], np.array([2, 0, 1, 1, 1, 1, 1, 1], "f")
    plain, by_keyword, by_loader = new_estimator(), new_estimator(), new_estimator()
    plain.fit((X[rows], Y[rows]), epochs=1)
    by_keyword.fit((X[:8], Y[:8]), epochs=1, sample_weight=weight)
    triples = gluon.data.DataLoader(gluon.data.ArrayDataset(X[:8], Y[:8], weight), 8)
    by_loader.fit(triples, epochs=1, sample_weight=True)
    for each in (by_keyword, by_loader):
        np.testing.assert_allclose(weights(each), weights(plain), rtol=1e-5)


@pytest.mark.parametrize(
    ("name", "values", "best_epoch"),
    [("loss", [5, 3, 4, 4, 1], 1), ("accuracy", [1, 2, 3, 3, 2, 9], 2), ("loss", [2, math.nan, math.nan], 0)],
)
def test_early_stopping_knows_which_way_is_better_and_restores_the_best_weights(name, values, best_epoch):
    monitor, snapshots = Scripted(name, values), Snapshots()
    estimator = new_estimator(train_metrics=monitor)
    stopper = est.EarlyStoppingHandler(monitor, patience=2, restore_best_weights=True)
    history = estimator.fit(loader(), epochs=9, event_handlers=[snapshots, stopper])
    assert history.epochs == best_epoch + 3
    np.testing.assert_array_equal(weights(estimator), snapshots.taken[best_epoch])


def test_resuming_passes_over_a_half_written_checkpoint_and_ends_as_an_unbroken_run(tmp_path):
    unbroken, resumed = new_estimator(), new_estimator()
    unbroken.fit(loader(), epochs=4)
    new_estimator().fit(loader(), epochs=3, event_handlers=est.CheckpointHandler(tmp_path))
    (tmp_path / "model-epoch2batch9.states").unlink()
    handler = est.CheckpointHandler(tmp_path, resume_from_checkpoint=True, max_checkpoints=1)
    assert resumed.fit(loader(), epochs=4, event_handlers=handler).epochs == 2
    np.testing.assert_allclose(weights(resumed), weights(unbroken), rtol=1e-5)
    assert (tmp_path / "model-epoch3batch12.params").exists()


def test_a_resumed_run_keeps_a_better_best_checkpoint(tmp_path):
    for epochs, values in ((1, [1]), (2, [7])):
        monitor = Scripted("loss", values)
        handler = est.CheckpointHandler(
            tmp_path, monitor=monitor, save_best=True, resume_from_checkpoint=True
        )
        new_estimator(train_metrics=monitor).fit(loader(), epochs=epochs, event_handlers=handler)
    assert (tmp_path / "model-best.params").read_bytes() == (
        tmp_path / "model-epoch0batch3.params"
    ).read_bytes()


def test_history_has_gaps_where_nothing_was_validated_and_plots_itself(tmp_path):
    estimator = new_estimator()
    handler = est.ValidationHandler(loader(), estimator.evaluate, epoch_period=2)
    history = estimator.fit(loader(), batches=8, event_handlers=handler)
    assert np.isnan(history["validation accuracy"]).tolist() == [True, False, True]
    pytest.importorskip("matplotlib")
    accuracy, _ = history.plot(tmp_path / "curves.png").axes
    assert [list(line.get_xdata()) for line in accuracy.lines] == [[1, 2, 3], [2]]
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")


def test_the_progress_bar_replaces_the_log(capsys):
    new_estimator().fit(loader(), loader(), epochs=2, progress=True)
    out, err = capsys.readouterr()
    assert not out
    assert "6/6" in err
    assert "validation accuracy" in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"train_data": (X, Y[:5])}, "same number of rows"),
        ({"train_data": X}, "pair of arrays"),
        ({"train_data": iter([])}, "gone through again"),
        ({"train_data": []}, "no batch"),
        ({"epochs": 0}, "positive count"),
        ({"batches": 1}, "one positive count"),
        ({"validation_split": 1.0}, "leaves one part empty"),
        ({"train_data": loader(), "sample_weight": Y}, "sample_weight=True"),
        ({"train_data": loader(), "batch_size": 4}, "already"),
        ({"event_handlers": est.EarlyStoppingHandler(mx.metric.Accuracy())}, "nothing updates"),
    ],
)
def test_a_mistake_in_fit_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        new_estimator().fit(**{"train_data": (X, Y), "epochs": 1} | arguments)


def test_each_sample_weight_scales_its_own_row_of_a_loss_that_is_a_column():
    class Column(gluon.loss.SoftmaxCrossEntropyLoss):
        def hybrid_forward(self, F, pred, label):
            return super().hybrid_forward(F, pred, label).reshape(-1, 1)

    plain, column = new_estimator(), new_estimator()
    column.loss = Column()
    for each in (plain, column):
        each.fit((X, Y), epochs=1, shuffle=False, sample_weight=np.arange(24) % 3)
    np.testing.assert_allclose(weights(column), weights(plain), rtol=1e-5)
