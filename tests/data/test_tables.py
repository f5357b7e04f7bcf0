from pathlib import Path

import numpy as np
import pytest

import jmx as mx
from jmx.formats import image_lists, tables


def rows_of(text, width=2, **options):
    Path("a.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    batches = mx.io.CSVIter(data_csv="a.csv", data_shape=width, batch_size=1, **options)
    return [batch.data[0].asnumpy()[0].tolist() for batch in batches]


@pytest.mark.parametrize(
    "text",
    [
        "1.5,2\n-3,4e1",
        "\ufeff1.5,2\r\n-3,40\r\n\r\n",
        "1.5,2\r-3,40\r",
        "Export of 2024\n\nwidth,height\n1.5, 2\n,\n-3, 40\n",
        '"1.5","2"\n"-3","40"\n',
        "sep=;\n1,5;2\n-3;40\n",
        '"1,5",2\n\u22123,40\n',
        "1.5\t2\t\n-3\t40\t\n",
        "  1.5   2\n -3    40\n",
        "1.5,2,,\n-3,40,,\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text):
    assert rows_of(text) == [[1.5, 2], [-3, 40]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2\n\n3\n", "line 3: it has 1 values, but the shape needs 2"),
        ("1,2\n3,4,5\n", "line 2: it has 3 values"),
        ("1,2\n,4\n", "line 2, column 1: the cell is empty"),
        ("1,2\n3,four\n", "line 2, column 2: 'four' is not a number"),
        ("#N/A,#N/A\n1,2\n", "line 1, column 1"),
        ("x,2\n1,2\n", "line 1, column 1"),
        ("1,234\t2\n", "line 1, column 1: .*thousands"),
        ("a,b\n", "has no rows of numbers"),
        ("1,2\n".encode("utf-16"), "is not UTF-8"),
    ],
)
def test_a_bad_row_is_named_and_never_becomes_zeros(text, message):
    with pytest.raises(mx.MXNetError, match=rf"a\.csv,? {message}"):
        rows_of(text)


def test_integers_are_exact_or_refused():
    assert rows_of(f"{2**60 + 1},2.0\n", dtype="int64") == [[2**60 + 1, 2]]
    for text in ("1,2.5\n", "1,300\n"):
        with pytest.raises(mx.MXNetError, match="column 2: uint8 cannot hold"):
            rows_of(text, dtype="uint8")


def test_labels_must_be_as_many_as_rows():
    Path("labels.csv").write_text("label\n1\n")
    with pytest.raises(mx.MXNetError, match=r"a\.csv has 2 rows, but labels\.csv has 1"):
        rows_of("1,2\n3,4\n", label_csv="labels.csv")


def test_a_long_file_is_held_a_few_blocks_at_a_time(monkeypatch):
    monkeypatch.setattr(tables, "_BLOCK_CHARACTERS", 20)
    Path("a.csv").write_text(
        "".join(f"{row},{-row}\r\n" + "\n" * (row % 3) for row in range(900)) + "0,x\n", newline=""
    )
    table = tables.NumberTable("a.csv", 2, np.dtype("int32"))
    assert table.take(np.arange(890))[:, 1].tolist() == list(range(0, -890, -1))
    assert table._block.cache_info().currsize <= 64
    with pytest.raises(mx.MXNetError, match="line 1801, column 2"):
        table.take(np.array([900]))


@pytest.mark.parametrize(
    "text",
    [
        "7\t1.5\tcats/é 1.jpg\n",
        "\ufeffid\tlabel\tpath\r\n\r\n7\t1,5\tcats/é 1.jpg\t\r\n",
        '7,1.5,"cats/é 1.jpg"\n',
        "7;1,5;cats\\é 1.jpg\n;;\n",
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(text):
    Path("a.lst").write_text(text, "utf-8", newline="")
    ((key, label, path),) = image_lists.read_list("a.lst")
    assert (key, label.tolist(), image_lists.locate("root", path)) == (7, [1.5], "root/cats/é 1.jpg")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0\t1\ta.jpg\n1\tb.jpg\n", "line 2: expected"),
        ("0\tcat\ta.jpg\n", "line 1, column 2"),
        ("0\t1\ta\n0\t1\tb\n", "line 2: the id"),
    ],
)
def test_a_bad_line_of_a_list_is_named(text, message):
    Path("a.lst").write_text(text)
    with pytest.raises(mx.MXNetError, match=rf"a\.lst, {message}"):
        image_lists.read_list("a.lst")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1 3:1", "index 3 is outside"),
        ("1 0:1 0:2", "twice"),
        ("1 0:x", "expected"),
        ("1 0 1:2:3", "expected"),
        ("1 0.5:1", "expected"),
    ],
)
def test_a_bad_line_of_a_libsvm_file_is_named(line, message):
    Path("a.svm").write_text(f"# made by hand\r\n1 2:1 0:4\r\n# more\r\n{line}\r\n")
    with pytest.raises(mx.MXNetError, match=rf"a\.svm, line 4: .*{message}"):
        mx.io.LibSVMIter(data_libsvm="a.svm", data_shape=3, batch_size=1)
