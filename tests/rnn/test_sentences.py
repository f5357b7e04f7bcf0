import numpy as np
import pytest

from jmx.rnn import BucketSentenceIter, encode_sentences


def test_words_are_numbered_as_they_appear_and_skip_the_invalid_label():
    encoded, vocab = encode_sentences([["a", "b"], ["b", "c"]], invalid_label=1)
    assert encoded == [[0, 2], [2, 3]]
    assert vocab == {"\n": 1, "a": 0, "b": 2, "c": 3}


def test_unknown_words_share_one_number_that_no_known_word_has():
    encoded, vocab = encode_sentences([["a", "x", "b", "y"]], {"a": 0, "b": 1}, unknown_token="?")
    assert encoded == [[0, 2, 1, 2]]
    assert vocab == {"a": 0, "b": 1, "?": 2}
    assert encode_sentences([["a", "b"]], unknown_token="?")[0] == [[0, 1]]
    with pytest.raises(ValueError, match="'x' is not in the vocabulary"):
        encode_sentences([["x"]], {"a": 0})


@pytest.mark.parametrize("layout", ["NT", "TN"])
def test_a_batch_comes_from_one_bucket_and_its_label_is_one_step_ahead(layout, caplog):
    sentences = [[1, 2], [3], [4, 5, 6], [7, 8, 9, 10], [1] * 9]
    batches = BucketSentenceIter(sentences, 2, [4, 2, 6], invalid_label=0, layout=layout)
    assert "left out 1 sentences" in caplog.text
    assert (batches.default_bucket_key, len(batches)) == (4, 2)

    seen = {}
    for batch in batches:
        assert batch.provide_data[0].shape == batch.data[0].shape
        data, label = (np.moveaxis(a[0].asnumpy(), layout.index("N"), 0) for a in (batch.data, batch.label))
        np.testing.assert_array_equal(label, np.pad(data[:, 1:], [(0, 0), (0, 1)]))
        seen[batch.bucket_key] = sorted(data.tolist())
    assert seen == {2: [[1, 2], [3, 0]], 4: [[4, 5, 6, 0], [7, 8, 9, 10]]}


def test_sentences_that_fill_no_batch_are_refused():
    with pytest.raises(ValueError, match="no sentence fits"):
        BucketSentenceIter([[1], [1, 2]], 2)
