import pickle
import struct
import zlib

import numpy as np
import optax
import pytest
from training import programs

import jmx as mx
from jmx import nd
from jmx.kvstore.updating import UpdatePath


def fill(parameters, arrays):
    for parameter, array in zip(parameters.values(), arrays):
        parameter.set_data(nd.array(array))


def assert_resumes(tmp_path, make, remake=None, **options):
    parameters, trainer = programs.make_trainer(mx, make())
    halfway = programs.train(mx, parameters, trainer, range(3))
    trainer.save_states(tmp_path / "a.states")
    others, resumed = programs.make_trainer(mx, (remake or make)(), **options)
    fill(others, halfway)
    resumed.load_states(tmp_path / "a.states")
    with mx.engine.laziness(False):
        expected = programs.train(mx, parameters, trainer, range(3, 5))
        for actual, each in zip(programs.train(mx, others, resumed, range(3, 5)), expected):
            np.testing.assert_array_equal(actual, each)
    assert resumed.optimizer.num_update == trainer.optimizer.num_update
    return resumed


@pytest.mark.parametrize("label", programs.OPTIMIZERS)
def test_training_resumes_exactly(label, tmp_path):
    assert_resumes(tmp_path, lambda: programs.make_optimizer(mx, label))


def test_optax_training_resumes_exactly_under_other_names(tmp_path):
    assert_resumes(tmp_path, lambda: optax.adam(optax.linear_schedule(0.1, 0, 9)), prefix="again_")


@pytest.mark.parametrize("ctx", [mx.cpu(1), [mx.cpu(2), mx.cpu(3)]])
def test_counts_go_on_on_any_device(tmp_path, ctx):
    assert assert_resumes(tmp_path, mx.optimizer.Adam, ctx=ctx).optimizer.num_update == 5


def test_the_saved_optimizer_and_schedule_replace_the_present_ones(tmp_path):
    def make():
        return mx.optimizer.Adam(beta1=0.5, lr_scheduler=mx.lr_scheduler.FactorScheduler(2, 0.5))

    resumed = assert_resumes(tmp_path, make, mx.optimizer.SGD)
    assert type(resumed.optimizer) is mx.optimizer.Adam


def test_a_schedule_of_any_class_or_a_function_goes_on(tmp_path):
    class Shrinking:
        rate = 1.0

        def __call__(self, count):
            self.rate *= 0.5
            return self.rate

    assert_resumes(tmp_path, lambda: mx.optimizer.SGD(lr_scheduler=Shrinking()))
    assert_resumes(tmp_path, lambda: mx.optimizer.SGD(lr_scheduler=lambda count: 1 / count))


def trainer_of(names):
    """Each parameter's momentum, after one step, is its position in `names`."""
    parameters = [mx.gluon.Parameter(name, shape=(1,)) for name in names]
    for position, parameter in enumerate(parameters):
        parameter.initialize(init="zeros")
        with mx.autograd.record():
            loss = parameter.data() * -position
        loss.backward()
    keyed = {f"{each.name} {position}": each for position, each in enumerate(parameters)}
    return parameters, mx.gluon.Trainer(keyed, "sgd", {"learning_rate": 1, "momentum": 1})


@pytest.mark.parametrize(
    ("saved", "loading", "momenta"),
    [
        (["dense7", "dense8"], ["dense9", "dense10"], [0, 1]),
        (["a", "b", "c"], ["c", "b", "a"], [2, 1, 0]),
        (["a", "b", "c"], ["c", "b"], [2, 1]),
        (["a", "c"], ["c", "b", "a"], [1, 0, 0]),
        (["w", "w"], ["w", "w"], [0, 1]),
    ],
)
def test_states_find_their_parameters_by_name_or_else_by_position(saved, loading, momenta, tmp_path):
    _, trainer = trainer_of(saved)
    trainer.step(1)
    trainer.save_states(tmp_path / "a.states")
    parameters, resumed = trainer_of(loading)
    resumed.load_states(tmp_path / "a.states")
    resumed.step(1)
    assert [each.data().asscalar() - position for position, each in enumerate(parameters)] == momenta


def test_the_states_of_another_model_are_refused(tmp_path):
    trainer_of(["a", "b"])[1].save_states(tmp_path / "a.states")
    with pytest.raises(mx.MXNetError, match="for 2 other parameters"):
        trainer_of(["c"])[1].load_states(tmp_path / "a.states")


def test_states_without_the_optimizer_still_hold_the_counts():
    def steps(updater, weight, count):
        for _ in range(count):
            updater(0, weight - 5, weight)

    weight, first, second = (
        nd.zeros(1),
        *(mx.optimizer.get_updater(mx.optimizer.Adam(0.05)) for _ in range(2)),
    )
    steps(first, weight, 10)
    second.set_states(first.get_states())
    steps(second, weight, 2)
    assert weight.asscalar() == pytest.approx(0.597, abs=1e-3)


@pytest.mark.parametrize("name", ["trainer", "trainer-protocol-0", "trainer-protocol-2", "jmx-version-1"])
def test_stored_files_resume_as_in_mxnet(name, recorded, recorded_folder):
    parameters, trainer = programs.make_trainer(mx, "adam")
    fill(parameters, recorded["saved weights"])
    trainer.load_states(recorded_folder / f"{name}.states")
    for actual, expected in zip(
        programs.train(mx, parameters, trainer, range(3, 8)), recorded["resumed weights"]
    ):
        np.testing.assert_allclose(actual, expected, 1e-5, 1e-6)


@pytest.mark.parametrize("name", ["named", "two-devices"])
def test_the_keys_of_mxnets_module_are_understood(name, recorded_folder):
    path = UpdatePath(mx.optimizer.SGD(momentum=0.9), dict(enumerate(programs.SHAPES)))
    path.load_states(recorded_folder / f"module-{name}.states")
    assert list(path.updaters[0].states) == [0, 1]
    for state, grad in zip(path.updaters[0].states.values(), programs.gradients(0)):
        np.testing.assert_array_equal(state.asnumpy(), -grad)


def load(data):
    updater = mx.optimizer.get_updater(mx.optimizer.Adam())
    updater.set_states(data)
    return updater


def test_a_pickled_call_is_refused_and_never_made(tmp_path, capsys):
    class Greeting:
        def __reduce__(self):
            return print, ("hello",)

    (tmp_path / "bad.states").write_bytes(pickle.dumps({0: Greeting()}))
    with pytest.raises(mx.MXNetError, match=r"bad\.states.*builtins\.print"):
        programs.make_trainer(mx)[1].load_states(tmp_path / "bad.states")
    assert capsys.readouterr().out == ""


def nested(depth, width):
    node = ()
    for _ in range(depth):
        node = (node,) * width
    return pickle.dumps({0: node})


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "exhausted"),
        (pickle.dumps([1]), "no optimizer states"),
        (nested(100, 1), "nested"),
        (nested(50, 2), "expands"),
        (b"\x80\x04\x8e" + struct.pack("<Q", 1 << 50), "expected"),
        (b"cbuiltins\nbytearray\n(L1000000000000L\ntR.", "malformed"),
        (b"JMXSTATE" + struct.pack("<IIQ", 2, 0, 0), "version 2"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_lying_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(mx.MXNetError, match=cause):
        load(data)


@pytest.mark.parametrize("name", ["trainer", "trainer-protocol-0", "jmx-version-1"])
def test_damaged_files_load_or_are_refused_with_nothing_changed(name, recorded_folder):
    whole, rng, refused = (recorded_folder / f"{name}.states").read_bytes(), np.random.RandomState(0), 0
    for attempt in range(400):
        data = bytearray(whole[: rng.randint(len(whole))] if attempt % 8 == 0 else whole)
        if attempt % 8:
            data[rng.randint(len(data))] = rng.randint(128)
        if name.startswith("jmx") and attempt % 2:  # Get past the checksum.
            data[12:16] = struct.pack("<I", zlib.crc32(data[24:]))
        updater = mx.optimizer.get_updater(mx.optimizer.Adam())
        try:
            updater.set_states(bytes(data))
        except mx.MXNetError:
            refused += 1
            assert (updater.states, updater.optimizer.num_update, updater.optimizer.beta1) == ({}, 0, 0.9)
    assert refused > 100
