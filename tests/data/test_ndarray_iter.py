import numpy as np
import pytest

import jmx as mx
from jmx import nd
from jmx.io import DataBatch, DataDesc, DataIter, NDArrayIter


def one_pass(batches):
    seen = " ".join("".join(map(str, b.data[0].asnumpy().astype(int))) + "+" * b.pad for b in batches)
    batches.reset()
    return seen


@pytest.mark.parametrize(
    ("rows", "size", "handle", "passes"),
    [
        (5, 2, "pad", ["01 23 40+"] * 2),
        (2, 5, "pad", ["01010+++"] * 2),
        (5, 2, "discard", ["01 23"] * 2),
        (7, 3, "roll_over", ["012 345", "601+ 234", "560++ 123 456", "012 345"]),
        (3, 4, "roll_over", ["", "0120+++", "1201++", "2012+"]),
    ],
)
def test_the_last_batch_is_handled_as_mxnet_does(rows, size, handle, passes):
    batches = NDArrayIter(np.arange(rows), batch_size=size, last_batch_handle=handle)
    for expected in passes:
        assert len(batches) == len(expected.split())
        assert one_pass(batches) == expected


def test_len_is_the_number_of_batches():
    assert len(NDArrayIter(np.ones((11, 2)), batch_size=4)) == 3


def test_a_numpy_seed_gives_the_order_that_mxnet_gives():
    np.random.seed(1)
    batches = NDArrayIter(np.arange(6), batch_size=6, shuffle=True)
    assert [one_pass(batches) for _ in range(3)] == ["214035", "034521", "453102"]


def test_inputs_are_named_typed_and_kept_beside_their_labels():
    ids = np.arange(6)
    batches = NDArrayIter(
        {"b": nd.array(ids, dtype="int32"), "a": ids[:, None]}, [ids, -ids], 4, shuffle=True
    )
    assert batches.provide_data == [("a", (4, 1)), ("b", (4,))]
    assert [each.dtype for each in batches.provide_data] == [np.float32, np.int32]
    assert [each.name for each in batches.provide_label] == ["_0_softmax_label", "_1_softmax_label"]
    for batch in batches:
        np.testing.assert_array_equal(batch.data[1].asnumpy(), -batch.label[1].asnumpy())


def test_a_sparse_matrix_gives_sparse_batches():
    from scipy import sparse

    batch = next(NDArrayIter(sparse.eye(5), np.arange(5), 3, shuffle=True, last_batch_handle="discard"))
    assert batch.data[0].stype == "csr"
    np.testing.assert_array_equal(batch.data[0].asnumpy(), np.eye(5)[batch.label[0].asnumpy().astype(int)])


def test_writing_to_a_batch_leaves_the_data_alone():
    data = nd.zeros((4, 2))
    next(NDArrayIter(data, batch_size=2)).data[0][0, 0] = 1
    assert not data.asnumpy().any()


def test_cutting_batches_gives_the_engine_no_work():
    batches = NDArrayIter(np.ones((50, 3)), np.ones(50), 4, shuffle=True)
    nd.waitall()
    before = mx.engine.counters()
    assert len(list(batches)) == 13
    nd.waitall()
    assert mx.engine.counters() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"label": np.ones(3)}, "one number of rows"),
        ({"batch_size": 0}, "batch_size"),
        ({"last_batch_handle": "keep"}, "roll_over"),
        ({"label": "y"}, "must be an array"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(mx.MXNetError, match=message):
        NDArrayIter(np.ones(4), **arguments)


def test_a_subclass_needs_only_the_getters():
    class Once(DataIter):
        left = 1

        def iter_next(self):
            self.left -= 1
            return self.left >= 0

        def getdata(self):
            return [nd.ones((2, 3))]

    (batch,) = Once()
    assert isinstance(batch, DataBatch)
    assert str(batch) == "DataBatch: data shapes: [(2, 3)] label shapes: None"


def test_a_description_is_a_pair_that_keeps_its_dtype_and_layout():
    import copy

    desc = copy.deepcopy(DataDesc("x", (3, 2), np.int32, "TN"))
    assert (tuple(desc), desc.dtype, DataDesc.get_batch_axis(desc.layout)) == (("x", (3, 2)), np.int32, 1)
