"""Language modelling on any text file."""

from __future__ import annotations

import collections
import unicodedata
from pathlib import Path
from typing import Literal

import numpy as np

from jmx.cli.recipes.data import Data
from jmx.cli.recipes.options import ConfigError, Count, Fraction

_UNKNOWN = "<unknown>"


def text(
    path: Path,
    unit: Literal["character", "word"] = "character",
    sequence_length: Count = 64,
    vocabulary: Count = 10_000,
    test_share: Fraction = 0.1,
) -> Data:
    """Sequences of tokens, each labelled with the next. The end of the text is kept for testing.

    Tokens beyond the `vocabulary` commonest of the training part count as one unknown token.
    """
    try:
        content = unicodedata.normalize("NFC", path.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeDecodeError) as error:
        raise ConfigError(f"data.path must be a text file in UTF-8, and {path} is not: {error}") from None
    tokens = content.split() if unit == "word" else content
    split = len(tokens) - round(len(tokens) * test_share)
    if min(split, len(tokens) - split) <= sequence_length:
        raise ConfigError(
            f"{path} has {len(tokens)} {unit}s: too few for data.sequence_length = {sequence_length} "
            f"with data.test_share = {test_share}"
        )
    known = [_UNKNOWN, *(token for token, _ in collections.Counter(tokens[:split]).most_common(vocabulary))]
    number_of = collections.defaultdict(int, {token: number for number, token in enumerate(known)})
    numbers = np.fromiter(map(number_of.__getitem__, tokens), np.float32, len(tokens))
    train, test = (_sequences(part, sequence_length) for part in (numbers[:split], numbers[split:]))
    return Data(train, test, classes=known, preprocessing={"unit": unit})


def _sequences(numbers: np.ndarray, length: int) -> tuple[np.ndarray, np.ndarray]:
    end = (len(numbers) - 1) // length * length
    return numbers[:end].reshape(-1, length), numbers[1 : end + 1].reshape(-1, length)
