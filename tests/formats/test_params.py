import io
import struct
import subprocess
import tracemalloc

import numpy as np
import pytest
from data.programs import RECORDED

import jmx as mx
from jmx import nd
from jmx.base import DTYPE_FLAGS
from jmx.formats import params

DENSE = [[0, 0, 0], [1, 0, 2], [0, 0, 3]]


def from_mxnet(name):
    with np.load(RECORDED) as recorded:
        return recorded[name].tobytes()


def listing(*records):
    return struct.pack("<3Q", 0x112, 0, len(records)) + b"".join(records) + bytes(8)


def values(arrays):
    return [each.asnumpy().tolist() for each in arrays]


@pytest.mark.parametrize("name", ["model.params", "model.SafeTensors"])
def test_every_dtype_and_shape_comes_back_bit_for_bit(tmp_path, name):
    rng = np.random.default_rng(0)
    arrays = {
        str(dtype): np.frombuffer(rng.bytes(6 * dtype.itemsize), dtype).reshape(2, 3) for dtype in DTYPE_FLAGS
    }
    arrays |= {"bool": np.array([True, False]), "scalar é": np.array(-7.0), "empty": np.ones((0, 3))}
    arrays |= {f"large {i}": rng.random(9001 + i) for i in range(3)}
    nd.save(tmp_path / name, {key: nd.array(each, dtype=each.dtype) for key, each in arrays.items()})
    loaded = {key: each.asnumpy() for key, each in nd.load(tmp_path / name).items()}
    assert loaded.keys() == arrays.keys()
    for key, array in arrays.items():
        assert (loaded[key].dtype, loaded[key].shape, loaded[key].tobytes()) == (
            array.dtype,
            array.shape,
            array.tobytes(),
        )


def test_views_are_saved_by_value_and_loaded_arrays_are_independent(tmp_path):
    x = nd.arange(60_000).reshape(3, -1)
    nd.save(tmp_path / "f", [x[0], x.T, x[1]])
    first, turned, second = nd.load(tmp_path / "f")
    first[1:] = 5
    assert values([turned, second]) == values([x.T, x[1]])


def test_a_scalar_loads_whoever_saved_it(tmp_path):
    nd.save(tmp_path / "f", [nd.array(-7), nd.array(DENSE)])
    assert (tmp_path / "f").read_bytes() == from_mxnet("v3")
    for name in ("v3", "scalar"):
        assert values(nd.load_frombuffer(from_mxnet(name))) == [-7, DENSE]


def test_a_file_loads_whichever_shape_semantics_saved_it(tmp_path):
    for saving in (True, False):
        with mx.np_shape(saving):
            nd.save(tmp_path / "f", nd.ones(2))
        with mx.np_shape(not saving):
            assert values(nd.load(tmp_path / "f")) == [[1, 1]]


def test_the_older_versions_load_onto_the_cpu():
    on_gpu = struct.pack("<3i2f", 2, 1, 0, 1.5, 2.5)
    legacy, first = struct.pack("<3I", 2, 1, 2), struct.pack("<Ii2q", 0xF993FAC8, 2, 1, 2)
    loaded = nd.load_frombuffer(listing(legacy + on_gpu, struct.pack("<I", 0), first + on_gpu))
    assert values(loaded) == [[[1.5, 2.5]], [], [[1.5, 2.5]]]
    assert loaded[0].context == mx.cpu()


def test_sparse_records_are_decoded_and_written_back_unchanged():
    records, again = params.read_list(io.BytesIO(from_mxnet("sparse")), "sparse"), io.BytesIO()
    assert [each.to_dense().tolist() for each in records] == [DENSE] * 2 + [[[0] * 3] * 3] * 2
    params.write_list(again, records)
    assert again.getvalue() == from_mxnet("sparse")
    assert values(nd.load_frombuffer(from_mxnet("sparse")))[:2] == [DENSE] * 2


def test_a_sparse_array_that_mxnet_saved_before_computing_it_loads():
    racy = bytearray(from_mxnet("sparse"))
    struct.pack_into("<q", racy, 36, 0)  # The count of values, which MXNet writes before it waits for them.
    assert values(nd.load_frombuffer(racy))[0] == DENSE


def test_one_record_is_what_a_pickled_array_holds():
    assert params.decode_record(params.encode_record(np.int8([[1, -2]]))).tolist() == [[1, -2]]


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "not that of a file that nd.save wrote"),
        (b"version https://git-lfs", "not that of a file that nd.save wrote"),
        (struct.pack("<3Q", 0x112, 0, 2**60), "claims .* arrays"),
        (
            listing(struct.pack("<I2i2q3i", 0xF993FAC9, 0, 2, 10**6, 10**6, 1, 0, 0)),
            "array 1 of 1 needs 4,000,000,000,000",
        ),
        (listing(struct.pack("<I2iq3i", 0xF993FAC9, 0, 1, 1, 1, 0, 99)), "dtype number 99"),
        (listing(struct.pack("<I2i", 0xF993FAC9, 0, 33)), "33 axes"),
        (listing() + b"x", "stray bytes"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(tmp_path, contents, cause):
    (tmp_path / "bad.params").write_bytes(contents)
    with pytest.raises(mx.MXNetError, match=rf"bad\.params.*{cause}"):
        nd.load(tmp_path / "bad.params")


@pytest.mark.parametrize("name", ["absent.params", "absent.safetensors", "cut.safetensors"])
def test_a_missing_or_cut_file_is_named(tmp_path, name):
    (tmp_path / "cut.safetensors").write_bytes(struct.pack("<Q", 2**40) + b"{")
    with pytest.raises(mx.MXNetError, match=name):
        nd.load(tmp_path / name)


@pytest.mark.parametrize("name", ["sparse", "v3", "saved_arrays.0"])
def test_damage_gives_a_clear_error_or_arrays_and_never_a_large_allocation(name):
    whole, rng = from_mxnet(name), np.random.default_rng(0)
    for length in range(len(whole)):
        with pytest.raises(mx.MXNetError, match="cannot load f"):
            params.read_list(io.BytesIO(whole[:length]), "f")
    refused = 0
    tracemalloc.start()
    try:
        for _ in range(1500):
            damaged = np.frombuffer(whole, np.uint8).copy()
            damaged[rng.integers(len(whole), size=2)] = rng.choice([0, 1, 2, 127, 128, 255], 2)
            try:
                params.read_list(io.BytesIO(damaged), "f")
            except mx.MXNetError:
                refused += 1
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert 300 < refused < 1500
    assert peak < 5 << 20


@pytest.mark.parametrize("data", [{1: nd.ones(1)}, [np.ones(1)], "text"])
def test_what_cannot_be_saved_leaves_the_old_file(tmp_path, data):
    (tmp_path / "f").write_bytes(b"old")
    with pytest.raises(mx.MXNetError, match="save takes"):
        nd.save(tmp_path / "f", data)
    assert (tmp_path / "f").read_bytes() == b"old"


def test_mxnet_reads_what_jmx_saves(tmp_path, reference_python):
    nd.save(tmp_path / "f", {"w": nd.array(DENSE, dtype="int64") + 2**40})
    script = "import mxnet as mx; w = mx.nd.load('f')['w']; mx.nd.save('f', {'v': w.T})"
    subprocess.run([reference_python, "-c", script], cwd=tmp_path, check=True, capture_output=True)
    np.testing.assert_array_equal(nd.load(tmp_path / "f")["v"].asnumpy(), np.transpose(DENSE) + 2**40)
