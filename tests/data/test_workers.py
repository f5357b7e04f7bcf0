import gc
import multiprocessing
import os
import random
import signal
import subprocess
import sys
import threading
import time

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jmx as mx
from jmx import nd
from jmx.gluon.data import DataLoader, SimpleDataset

each_kind = pytest.mark.parametrize("thread_pool", [False, True], ids=["processes", "threads"])


def loader(function, count=8, **options):
    return DataLoader(
        SimpleDataset(range(count)).transform(function), **{"batch_size": 2, "num_workers": 2, **options}
    )


def joined(batches):
    return np.concatenate([batch.asnumpy() for batch in batches]).tolist()


@each_kind
@pytest.mark.parametrize("options", [{}, {"prefetch": 0}, {"auto_reload": True}, {"pin_memory": True}])
def test_batches_come_in_order_pass_after_pass(thread_pool, options):
    batches = loader(lambda n: nd.full((300, 300), n)[::2].max(), 7, thread_pool=thread_pool, **options)
    assert joined(batches) == joined(batches) == [[n] for n in range(7)]


def test_samples_are_made_in_other_processes_that_last_between_passes():
    batches = loader(lambda _: (time.sleep(0.01), os.getpid())[1])
    workers = set(joined(batches) + joined(batches) + joined(batches))
    assert len(workers) <= 2
    assert os.getpid() not in workers


def test_two_passes_at_once_do_not_mix():
    batches = loader(int)
    assert [(a.asnumpy()[0], b.asnumpy()[0]) for a, b in zip(batches, batches)] == [
        (n, n) for n in (0, 2, 4, 6)
    ]


def test_workers_draw_different_numbers_and_a_seed_repeats_them():
    def draws(seed, workers):
        for seeder in (mx.random.seed, np.random.seed, random.seed):
            seeder(seed)
        batches = loader(
            lambda _: [np.random.rand(), random.random(), float(nd.random.uniform())], num_workers=workers
        )
        return joined(batches) + joined(batches)

    first = draws(1, 2)
    assert len(np.unique(first)) == 16 * 3
    assert first == draws(1, 3) != draws(2, 2)


def test_threads_repeat_the_draws_of_jmx_and_of_its_augmenters():
    def draws():
        mx.random.seed(1)
        random.seed(1)
        jitter = mx.image.BrightnessJitterAug(0.5)
        return joined(loader(lambda _: jitter(nd.random.uniform(shape=(1, 1, 1))), 40, thread_pool=True))

    assert draws() == draws()


@pytest.mark.cpu
def test_a_batchify_function_may_stack_into_shared_memory():
    def batchify(samples):
        out = nd.empty((len(samples), 3), dtype="int64", ctx=mx.Context("cpu_shared", 0))
        return {"stacked": nd.stack(*samples, out=out), "plain": np.arange(2), "text": "kept"}

    batch = list(loader(lambda n: nd.ones(3, dtype="int64") * n, batchify_fn=batchify))[-1]
    batch["plain"] += 1
    batch["stacked"][0] += 1
    assert (batch["stacked"] + nd.ones((2, 3), dtype="int64")).asnumpy().tolist() == [[8] * 3] * 2
    assert (batch["plain"].tolist(), batch["text"]) == ([1, 2], "kept")


def test_workers_see_arrays_that_were_still_being_computed():
    square = nd.ones((600, 600))
    product = nd.dot(square, square)
    assert (
        joined(loader(lambda n: nd.dot(product[:300, :300], square[:300, :300])[n, 0], 2)) == [[180_000]] * 2
    )


def test_an_operator_that_needs_jax_moves_the_work_to_threads():
    batches = loader(lambda n: nd.Pooling(nd.full((1, 1, 2, 2), n), kernel=(2, 2)).reshape(1))
    assert joined(batches) == joined(batches) == [[n] for n in range(8)]


@pytest.mark.parametrize("product", [jnp.dot, jax.jit(jnp.dot), lambda a, b: jnp.asarray(a) @ b])
def test_the_users_own_jax_code_never_runs_in_a_child(product):
    square = np.ones((300, 300), "float32")
    product(square, square).block_until_ready()
    batches = loader(lambda _: (float(product(square, square)[0, 0]), os.getpid()), 2, timeout=30)
    assert [each.asnumpy().tolist() for each in next(iter(batches))] == [[300] * 2, [os.getpid()] * 2]


class NeedsTwo(Exception):
    def __init__(self, first, second):
        super().__init__(f"{first} and {second}")


@pytest.mark.parametrize("options", [{}, {"thread_pool": True}, {"num_workers": 0}])
@pytest.mark.parametrize("error", [ValueError("bad"), KeyError("bad"), FileNotFoundError(2, "bad")])
def test_an_exception_arrives_as_itself_with_the_samples_index(options, error):
    def prepare(n):
        if n == 5:
            raise type(error)(*error.args)
        return n

    batches = iter(loader(prepare, **options))
    assert joined([next(batches), next(batches)]) == [0, 1, 2, 3]
    with pytest.raises(type(error), match=r"(?s)bad.*sample 5"):
        next(batches)


def test_what_cannot_be_pickled_is_still_reported():
    def prepare(n):
        raise NeedsTwo("this", "that")

    with pytest.raises(mx.MXNetError, match="NeedsTwo: this and that"):
        list(loader(prepare))
    with pytest.raises(TypeError, match="pickle"):
        list(loader(int, batchify_fn=lambda _: threading.Lock()))


@pytest.mark.parametrize(
    ("die", "message"),
    [(lambda: os._exit(3), "exited with status 3"), (lambda: signal.raise_signal(signal.SIGKILL), "Killed")],
)
def test_a_dead_worker_is_an_error(die, message):
    with pytest.raises(mx.MXNetError, match=rf"{message}.*\[4, 5\]"):
        list(loader(lambda n: die() if n == 5 else n))


def test_a_stuck_worker_times_out():
    with pytest.raises(multiprocessing.TimeoutError, match="raise timeout"):
        list(loader(lambda _: time.sleep(60), timeout=0.2))


@each_kind
def test_leaving_early_or_dropping_the_loader_leaks_nothing(thread_pool):
    def resources():
        return len(multiprocessing.active_children()), len(os.listdir("/dev/fd")), threading.active_count()

    gc.collect()
    before, batches = resources(), loader(lambda n: np.full(100_000, n), 40, thread_pool=thread_pool)
    for _ in range(3):
        next(iter(batches))
    assert len(list(batches)) == 20
    del batches
    deadline = time.monotonic() + 30
    while np.any(np.greater(resources(), before)) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert np.all(np.less_equal(resources(), before))


@pytest.mark.slow
def test_a_script_needs_no_main_guard_and_ends_quietly(tmp_path):
    (tmp_path / "script.py").write_text(
        "from jmx import gluon, nd\n"
        "x = nd.dot(nd.ones((600, 600)), nd.ones((600, 600)))\n"
        "print('start')\n"
        "data = gluon.data.SimpleDataset(range(99)).transform(lambda n: nd.dot(x, x)[0, 0])\n"
        "batches = iter(gluon.data.DataLoader(data, 1, num_workers=2))\n"
        "print(int(next(batches)))\n"
    )
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, timeout=200)
    assert (done.stdout.split(), done.stderr) == (["start", str(600**3)], "")


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_process_that_the_program_forks_can_read_arrays_that_were_pending():
    pending = nd.ones(1 << 19) * 2
    context = multiprocessing.get_context("fork")
    child = context.Process(target=lambda: os._exit(int(pending[:3].sum().asscalar())))
    child.start()
    child.join(30)
    assert child.exitcode == 6
