import random
import tracemalloc

import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from jmx import autograd, engine, nd

SHAPE = (3, 4, 5)
PLAIN = np.arange(60, dtype="float32").reshape(SHAPE)


def on_host(values):
    return nd.array(values)


def pending(values):
    return nd.from_jax(jnp.asarray(values, "float32")) + 0


def random_key(choose):
    def item(length):
        bound = [None, *range(-length - 1, length + 2)]
        return choose.choice(
            [
                choose.randrange(-length, length),
                slice(choose.choice(bound), choose.choice(bound), choose.choice([None, 1, 2, -1, -2])),
                slice(None),
                np.array(choose.sample(range(length), 2)) - choose.choice([0, length]),
            ]
        )

    key = [item(length) for length in SHAPE]
    if choose.random() < 0.5:
        start = choose.randrange(4)
        key[start : choose.randrange(start, 4)] = [...]
    if choose.random() < 0.3:
        key.insert(choose.randrange(len(key) + 1), None)
    return tuple(key)


@pytest.mark.parametrize("make", [on_host, pending])
def test_reads_and_writes_follow_numpy(make):
    choose = random.Random(0)
    for _ in range(400):
        key, x, model = random_key(choose), make(PLAIN), PLAIN.copy()
        ours = tuple(make(item) if isinstance(item, np.ndarray) else item for item in key)
        assert_array_equal(x[ours].asnumpy(), np.atleast_1d(model[key]), str(key), strict=True)
        x, values = make(PLAIN), -np.array(model[key])
        x[ours], model[key] = make(values), values
        assert_array_equal(x.asnumpy(), model, str(key))


def test_compiled_reads_writes_and_gradients_follow_numpy():
    keys = [random_key(random.Random(seed)) for seed in range(20)]
    for _ in range(3):
        x, written, before = pending(PLAIN), [pending(PLAIN) for _ in keys], engine.counters()
        x.attach_grad()
        with autograd.record():
            parts = [x[key] for key in keys]
        autograd.backward(parts)
        for target, key, part in zip(written, keys, parts):
            target[key] = -part
        engine.end_step()
        nd.waitall()
    assert (engine.counters() - before).programs_run == 1
    uses = np.zeros(SHAPE)
    for target, key, part in zip(written, keys, parts):
        model = PLAIN.copy()
        model[key] *= -1
        uses[key] += 1
        assert_array_equal(part.asnumpy(), np.atleast_1d(PLAIN[key]))
        assert_array_equal(target.asnumpy(), model)
    assert_array_equal(x.grad.asnumpy(), uses)


@pytest.mark.parametrize("make", [on_host, pending])
@pytest.mark.parametrize(
    ("part", "shares"),
    [
        (lambda x: x[1], True),
        (lambda x: x[1:], True),
        (lambda x: x[1, 2, 3], True),
        (lambda x: x[1, 1:3], True),
        (lambda x: x[1:2, 2], True),
        (lambda x: x[None], True),
        (lambda x: x[...], True),
        (lambda x: next(iter(x)), True),
        (lambda x: x.reshape(-3, 0)[5], True),
        (lambda x: x.detach(), True),
        (lambda x: x.flatten(inplace=True), True),
        (lambda x: x.expand_dims(1, inplace=True), True),
        (lambda x: x.astype("float32", copy=False), True),
        (lambda x: x[:, 1], False),
        (lambda x: x[::2], False),
        (lambda x: x[::-1], False),
        (lambda x: x[[0]], False),
        (lambda x: x.flatten(), False),
        (lambda x: nd.reshape(x, shape=-1), False),
        (lambda x: x.copy(), False),
        (lambda x: x.T, False),
        (lambda x: x.slice_axis(0, 0, 1), False),
    ],
)
def test_contiguous_selections_share_memory(make, part, shares):
    x = make(PLAIN)
    view = part(x)
    view[0] = -1
    assert (x.min().asscalar() == -1) == shares
    x[0], x[1:] = 99, 99
    assert (view.min().asscalar() == 99) == shares


@pytest.mark.parametrize("make", [on_host, pending])
def test_the_right_side_is_read_first(make):
    x = make([10, 20, 30, 40, 50, 60])
    x[1:] = x[:-1]
    assert x.asnumpy().tolist() == [10, 10, 20, 30, 40, 50]
    x[1:] += x[:-1]
    assert x.asnumpy().tolist() == [10, 20, 30, 50, 70, 90]


@pytest.mark.parametrize("make", [on_host, pending])
@pytest.mark.parametrize("kind", [list, np.array, lambda mask: nd.array(mask, dtype=bool)])
def test_booleans_are_masks(make, kind):
    v, mask = make([10, 20, 30]), kind([True, False, True])
    assert v[mask].asnumpy().tolist() == [10, 30]
    v[mask] = 0
    assert v.asnumpy().tolist() == [0, 20, 0]


def test_a_comparison_indexes_as_positions_with_a_warning():
    v = nd.array([10, 20, 30])
    with pytest.warns(UserWarning, match="astype"):
        v[v > 25] = 0
    assert v.asnumpy().tolist() == [0, 0, 30]


@pytest.mark.parametrize("make", [on_host, pending])
@pytest.mark.parametrize("key", [7, -4, [1, 7], (0, 0), [True, False], "a", (..., ...)])
def test_a_bad_index_raises_at_the_call(make, key):
    v = make([10, 20, 30])
    with pytest.raises(IndexError):
        v[key]
    with pytest.raises(IndexError):
        v[key] = 0
    assert v.asnumpy().tolist() == [10, 20, 30]


def test_a_bad_pending_index_raises_by_the_next_read():
    v = nd.array([10, 20, 30])
    with pytest.raises(IndexError, match="outside"):
        v[pending([1, 7])].asnumpy()
    with pytest.raises(IndexError, match="outside"):
        v[pending([1, 7])] = 0
        v.asnumpy()
    assert v.asnumpy().tolist() == [10, 20, 30]


@pytest.mark.parametrize(("key", "value"), [(-1, -PLAIN[0]), ((1, -2), -PLAIN[0, 0]), ((2, 0, 4), -1.5)])
@pytest.mark.parametrize(
    "hold", [lambda x: x.copy(), lambda x: pending(0 * PLAIN) + x, lambda x: x.asnumpy()]
)
def test_a_write_at_integers_reaches_views_and_no_earlier_reader(key, value, hold):
    x, expected = on_host(PLAIN), PLAIN.copy()
    view, held = x.reshape(-1), hold(x)
    for factor in (1, 2):  # The second time, nothing else holds the data.
        x[key] = expected[key] = factor * value
        assert_array_equal(view.asnumpy(), expected.ravel())
    assert_array_equal(np.asarray(held), PLAIN)


@pytest.mark.parametrize("key", [3, -4, (0, 4), (0, 0, 5), (0, 0, 0, 0), (0, 0, 2**70)])
def test_a_write_at_bad_integers_changes_nothing(key):
    x = on_host(PLAIN)
    with pytest.raises(IndexError, match="array of shape"):
        x[key] = np.ones(SHAPE[np.size(key) :])
    assert_array_equal(x.asnumpy(), PLAIN)


def test_assignment_casts_broadcasts_and_drops_leading_ones():
    x = nd.zeros((2, 3), dtype="int32")
    x[0], x[1, 1:] = np.array([[[1.9, 2.9, -3.9]]]), nd.array([7.5])
    assert x.asnumpy().tolist() == [[1, 2, -3], [0, 7, 7]]
    with pytest.raises(ValueError, match=r"shape \(2,\) to a place of shape \(3,\)"):
        x[0] = [1, 2]


def fill_rows(x, i, row):
    x[i] = row


def fill_views(x, i, row):
    x[i][:] = row


def fill_cells(x, i, row):
    x[i, 3] = 1.0


def fill_from_the_last_row(x, i, row):
    x[i] = x[i - 1] * 0 + row


def fill_and_read(x, i, row):
    x[i] = row * 1
    assert x[i, 3].asscalar() == 1


@pytest.mark.parametrize("fill", [fill_rows, fill_views, fill_cells, fill_from_the_last_row, fill_and_read])
@pytest.mark.parametrize("start", [nd.empty, lambda shape: nd.ones(shape) * 0])
@pytest.mark.cpu
def test_filling_an_array_never_copies_it_per_write(fill, start):
    x, row = start((2000, 1000)), pending(np.ones(1000))
    for i in range(10):
        fill(x, i, row)
    before = engine.counters()
    tracemalloc.start()
    for i in range(10, 300):
        fill(x, i, row)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert peak < x.size
    assert (engine.counters() - before).programs_run <= 290 * (fill is fill_from_the_last_row)
    assert x[:, 3].sum().asscalar() == 300


@pytest.mark.cpu
def test_empty_touches_no_memory_past_32_bits():
    x = nd.empty((2**16 + 1, 2**16), dtype="uint8")
    x[-1, -1], x[-1][:2] = 7, 3
    assert x.size > 2**32
    assert x[-1].astype("int32").sum().asscalar() == 13
    assert x[[0, 2**16], -1].asnumpy().tolist() == [0, 7]
