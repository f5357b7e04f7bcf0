"""LibSVM's text format for sparse rows."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from jmx.formats.atomic import Path
from jmx.formats.errors import FormatError
from jmx.formats.tables import RowFile

# A label, perhaps with a weight; perhaps a query's id; the pairs; perhaps a comment.
_NUMBER = r"(?:[-+]?+(?:\d++\.?+\d*+|\.\d++)(?:e[-+]?\d++)?+|[-+]?inf|nan)"
_LINE = re.compile(
    rf"\s*({_NUMBER})(?::{_NUMBER})?(?:\s+qid:\d+)?((?:\s++\d++:{_NUMBER})*+)\s*(?:#.*)?", re.I | re.A
)


class LibSvmTable(RowFile):
    """A file whose lines are ``label index:value ...``, with indices below `width`."""

    def __init__(self, path: Path, width: int) -> None:
        self.width = width
        super().__init__(path)

    @staticmethod
    def _is_skipped(line: str) -> bool:
        return not line.partition("#")[0].strip()

    def _parse(self, rows: Mapping[int, str]) -> tuple[np.ndarray, Any]:
        import scipy.sparse

        labels, texts = [], []
        for number, line in rows.items():
            if not (match := _LINE.fullmatch(line)):
                raise FormatError(
                    f"{self.path}, line {number}: expected 'label index:value ...', not {line!r:.60}"
                )
            labels.append(match[1])
            texts.append(match[2])
        indices, values = np.array("".join(texts).replace(":", " ").split(), float).reshape(-1, 2).T
        counts = np.array([text.count(":") for text in texts], int)
        lines = np.repeat(list(rows), counts)
        if (outside := np.flatnonzero(indices >= self.width)).size:
            raise FormatError(
                f"{self.path}, line {lines[outside[0]]}: the index {indices[outside[0]]:.0f} is outside the shape "
                f"({self.width},); indices count from 0"
            )
        starts = np.append(0, counts.cumsum())
        matrix = scipy.sparse.csr_matrix(
            (values.copy(), indices.astype(int), starts), (len(rows), self.width)
        )
        matrix.sort_indices()
        if (repeats := np.flatnonzero((np.diff(matrix.indices) == 0) & (np.diff(lines) == 0))).size:
            raise FormatError(f"{self.path}, line {lines[repeats[0]]}: an index stands twice")
        return np.array(labels, float), matrix

    def take(self, rows: np.ndarray) -> tuple[np.ndarray, Any]:
        """The labels of those rows, and their values as a SciPy matrix."""
        import scipy.sparse

        labels, parts = zip(
            *((labels[places], matrix[places]) for (labels, matrix), places in self._runs(rows))
        )
        return np.concatenate(labels), scipy.sparse.vstack(parts, "csr")
