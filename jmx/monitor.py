"""Statistics of a graph's inner values, for debugging."""

from __future__ import annotations

import logging
import math
import re
from collections.abc import Callable
from typing import Any

from jmx.base import MXNetTypeError
from jmx.executor import Executor
from jmx.ndarray import NDArray

__all__ = ["Monitor"]


def _root_mean_square(array: NDArray) -> NDArray:
    return array.astype("float32", copy=False).norm() / math.sqrt(array.size or 1)


class Monitor:
    """Takes `stat_func` of each output, gradient and weight whose name matches `pattern`.

    It watches one batch in every `interval`, between `tic` and `toc`; the others run at full speed.

    Args:
        stat_func: From an array to an array or a list of them. By default, the root mean square.
        sort: Whether to report in the order of the names.
        monitor_all: Whether to watch the operators' inputs too.
    """

    def __init__(
        self,
        interval: int,
        stat_func: Callable[[NDArray], Any] | None = None,
        pattern: str = ".*",
        sort: bool = False,
        monitor_all: bool = False,
    ) -> None:
        self.interval, self.stat_func = interval, stat_func or _root_mean_square
        self.re_prog, self.sort, self.monitor_all = re.compile(pattern), sort, monitor_all
        self.activated, self.step = False, 0
        self.exes: list[Executor] = []
        self.queue: list[tuple[int, str, Any]] = []

    def install(self, exe: Executor) -> None:
        """Watch `exe` too."""
        self.exes.append(exe)
        self._switch(self.activated)

    def tic(self) -> None:
        """Call before a batch's forward pass."""
        if self.step % self.interval == 0:
            self.queue = []
            self._switch(True)
        self.step += 1

    def toc(self) -> list[tuple[int, str, str]]:
        """Call after the batch. Gives its number, a name and the statistics as text for each array."""
        if not self.activated:
            return []
        self._switch(False)
        bound = {id(a): (name, a) for exe in self.exes for name, a in (exe.arg_dict | exe.aux_dict).items()}
        for name, array in bound.values():
            self.stat_helper(name, array)
        taken, self.queue = sorted(self.queue, key=lambda entry: entry[1]) if self.sort else self.queue, []
        return [(step, name, _as_text(statistics)) for step, name, statistics in taken]

    def toc_print(self) -> None:
        """Log what `toc` gives."""
        for step, name, text in self.toc():
            logging.info("Batch: %7d %-30s %s", step, name, text)

    def stat_helper(self, name: str, array: NDArray) -> None:
        if self.re_prog.match(name):
            self.queue.append((self.step, name, self.stat_func(array.copy())))

    def _switch(self, on: bool) -> None:
        self.activated = on
        for exe in self.exes:
            exe.set_monitor_callback(self.stat_helper if on else None, self.monitor_all)


def _as_text(statistics: Any) -> str:
    arrays = statistics if isinstance(statistics, list | tuple) else [statistics]
    if not all(isinstance(each, NDArray) for each in arrays):
        raise MXNetTypeError("a monitor's stat_func must give an NDArray or a list of them")
    return "".join(f"{each.asscalar() if each.shape == (1,) else each.asnumpy()!s}\t" for each in arrays)
