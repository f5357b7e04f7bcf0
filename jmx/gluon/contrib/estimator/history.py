"""What `fit` returns: every metric, epoch by epoch."""

from __future__ import annotations

import io
import math
import os
from pathlib import Path
from typing import Any

from jmx import extras
from jmx.formats.atomic import atomic_write


class History(dict[str, list[float]]):
    """Each metric's name, and its value after each epoch: NaN where it was not measured."""

    @property
    def epochs(self) -> int:
        return max(map(len, self.values()), default=0)

    @property
    def latest(self) -> dict[str, float]:
        return {name: values[-1] for name, values in self.items()}

    def add_epoch(self, values: dict[str, float]) -> None:
        earlier = self.epochs
        for name in {**self, **values}:
            self.setdefault(name, [math.nan] * earlier).append(values.get(name, math.nan))

    def plot(self, path: str | os.PathLike[str] | None = None) -> Any:
        """A matplotlib figure with one panel per metric, also saved to `path` if given."""
        panels: dict[str, list[tuple[str, list[float]]]] = {}
        for name, values in self.items():
            stage, _, measure = name.partition(" ")
            panels.setdefault(measure or name, []).append((stage, values))
        count = max(len(panels), 1)
        figure = extras.require("matplotlib.figure", "plot").Figure((4.5 * count, 3.2), layout="constrained")
        for axes, (measure, curves) in zip(figure.subplots(1, count, squeeze=False)[0], panels.items()):
            for stage, values in curves:
                epochs = [epoch for epoch, value in enumerate(values, 1) if not math.isnan(value)]
                axes.plot(epochs, [values[epoch - 1] for epoch in epochs], marker=".", label=stage)
            axes.set_title(measure, parse_math=False)
            axes.set_xlabel("epoch")
            axes.xaxis.get_major_locator().set_params(integer=True)
            axes.grid(alpha=0.3)
            axes.legend()
        if path is not None:
            with atomic_write(path) as file:
                figure.savefig(file, format=Path(path).suffix[1:] or "png")
        return figure

    def _repr_png_(self) -> bytes | None:
        if not extras.installed("matplotlib"):
            return None
        picture = io.BytesIO()
        self.plot().savefig(picture, format="png")
        return picture.getvalue()
