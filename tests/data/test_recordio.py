import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from data.programs import PAYLOADS, PHOTO, RECORDED

import jmx as mx
from jmx.gluon.data import RecordFileDataset
from jmx.recordio import MXIndexedRecordIO, MXRecordIO, pack, pack_img, unpack, unpack_img


def write(payloads, prefix="a"):
    with MXIndexedRecordIO(f"{prefix}.idx", f"{prefix}.rec", "w") as writer:
        for key, payload in enumerate(payloads):
            writer.write_idx(key, payload)


def read_all(path="a.rec"):
    return list(iter(MXRecordIO(path, "r").read, None))


def test_what_mxnet_wrote_is_read_in_order_and_by_key():
    with np.load(RECORDED) as recorded:
        recorded["record_files.0"].tofile("a.rec")
        recorded["record_files.1"].tofile("a.idx")
    assert read_all()[:-2] == PAYLOADS
    reader = pickle.loads(pickle.dumps(MXIndexedRecordIO("a.idx", "a.rec", "r")))
    assert [reader.read_idx(key) for key in reader.keys[-3::-1]] == PAYLOADS[::-1]
    reader.seek(reader.keys[-2])
    assert unpack(reader.read()) == ((0, 1.5, 2**40, 7), b"x")
    assert unpack(reader.read())[0].label.tolist() == [1, 2]


def test_threads_share_a_reader():
    payloads = [bytes([key]) * (key * 300) for key in range(200)]
    write(payloads)
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(MXIndexedRecordIO("a.idx", "a.rec", "r").read_idx, range(200))) == payloads


def test_a_data_set_needs_no_index():
    write(PAYLOADS)
    Path("a.idx").unlink()
    assert list(RecordFileDataset("a.rec")) == PAYLOADS


def test_an_index_saved_on_windows_reads_the_same():
    write(PAYLOADS)
    Path("a.idx").write_bytes(b"\xef\xbb\xbf" + Path("a.idx").read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert list(RecordFileDataset("a.rec")) == PAYLOADS


def test_images_are_packed_as_opencv_holds_them():
    header, image = unpack_img(pack_img((0, 2, 5, 0), PHOTO, img_fmt=".png"))
    assert (header.label, image.tolist()) == (2, PHOTO.tolist())
    np.testing.assert_array_equal(
        mx.image.imdecode(unpack(pack_img(header, PHOTO, 3, ".png"))[1]), PHOTO[..., ::-1]
    )


def test_a_cut_file_is_named_with_the_position():
    write([b"12345678"] * 3)
    whole = Path("a.rec").read_bytes()
    for length in range(33, 48):
        Path("a.rec").write_bytes(whole[:length])
        with pytest.raises(mx.MXNetError, match=r"a\.rec is cut.* at byte 32"):
            read_all()


@pytest.mark.parametrize(
    ("index", "message"),
    [
        ("0\t0\n1\t4\n", r"a\.rec has no record at byte 4: a\.idx does not match"),
        ("0\t0\n1\t999\n", r"a\.idx, line 2: .*no offset 999"),
        ("0\t0\nnonsense\n", r"a\.idx, line 2: expected a key"),
        ("0\t0\n0\t16\n", r"a\.idx, line 2: the key 0"),
    ],
)
def test_an_index_that_does_not_match_is_named(index, message):
    write([b"12345678"] * 3)
    Path("a.idx").write_text(index)
    with pytest.raises(mx.MXNetError, match=message):
        list(RecordFileDataset("a.rec"))


def test_damage_gives_a_clear_error_or_records():
    write([pack((0, [1, 2], 0, 0), each) for each in PAYLOADS])
    whole, rng, refused = np.fromfile("a.rec", np.uint8), np.random.default_rng(0), 0
    for _ in range(400):
        damaged = whole.copy()
        damaged[rng.integers(len(whole))] = rng.integers(256)
        damaged.tofile("b.rec")
        try:
            list(map(unpack, read_all("b.rec")))
        except mx.MXNetError:
            refused += 1
    assert 50 < refused < 400


def test_a_key_cannot_be_written_twice():
    with MXIndexedRecordIO("a.idx", "a.rec", "w") as writer:
        writer.write_idx(1, b"kept")
        with pytest.raises(mx.MXNetError, match="key 1 already"):
            writer.write_idx(1, b"would hide it")
    assert read_all() == [b"kept"]


def test_a_dropped_writer_finishes_its_file_and_a_failed_one_keeps_the_old():
    MXRecordIO("a.rec", "w").write(b"old")
    with pytest.raises(mx.MXNetError, match="encode"):
        write([b"new", "text"])
    assert (read_all(), [each.name for each in Path().iterdir()]) == ([b"old"], ["a.rec"])


@pytest.mark.slow
@pytest.mark.parametrize(("ending", "expected"), [("pass", b"new"), ("1 / 0", b"old")])
def test_a_script_that_never_closes_replaces_a_file_only_if_it_ends_well(ending, expected):
    write([b"old"])
    script = f"import jmx; w = jmx.recordio.MXRecordIO('a.rec', 'w'); w.write(b'new'); {ending}"
    subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert read_all() == [expected]
