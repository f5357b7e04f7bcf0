"""Learning rates that follow the number of updates."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

from jmx.base import MXNetValueError


class LRScheduler:
    """Called with the number of updates so far, it gives the learning rate.

    For the first `warmup_steps`, the rate rises from `warmup_begin_lr` to `base_lr` (``"linear"``), or stays
    at `warmup_begin_lr` (``"constant"``). An optimizer that is given a `learning_rate` sets `base_lr`.
    """

    def __init__(
        self,
        base_lr: float = 0.01,
        warmup_steps: int = 0,
        warmup_begin_lr: float = 0,
        warmup_mode: str = "linear",
    ) -> None:
        if warmup_steps < 0:
            raise MXNetValueError(f"warmup_steps cannot be negative: {warmup_steps}")
        if warmup_begin_lr > base_lr:
            raise MXNetValueError(f"warmup_begin_lr={warmup_begin_lr} is above base_lr={base_lr}")
        if warmup_mode not in ("linear", "constant"):
            raise MXNetValueError(f"warmup_mode must be 'linear' or 'constant', not {warmup_mode!r}")
        self.base_lr = self.warmup_final_lr = base_lr
        self.warmup_steps, self.warmup_begin_lr, self.warmup_mode = warmup_steps, warmup_begin_lr, warmup_mode

    def get_warmup_lr(self, num_update: int) -> float:
        """The rate while `num_update` is below `warmup_steps`."""
        rise = self.warmup_final_lr - self.warmup_begin_lr if self.warmup_mode == "linear" else 0
        return self.warmup_begin_lr + rise * num_update / self.warmup_steps

    def __call__(self, num_update: int) -> float:
        raise NotImplementedError(f"{type(self).__name__} must define __call__(num_update)")


def _check_factor(factor: float) -> None:
    if factor > 1:
        raise MXNetValueError(f"the factor must be at most 1, so that the rate falls, not {factor}")


class FactorScheduler(LRScheduler):
    """Multiplies `base_lr` by `factor` after every `step` updates, down to `stop_factor_lr`. It never goes back."""

    def __init__(
        self,
        step: int,
        factor: float = 1,
        stop_factor_lr: float = 1e-8,
        base_lr: float = 0.01,
        warmup_steps: int = 0,
        warmup_begin_lr: float = 0,
        warmup_mode: str = "linear",
    ) -> None:
        super().__init__(base_lr, warmup_steps, warmup_begin_lr, warmup_mode)
        _check_factor(factor)
        if step < 1:
            raise MXNetValueError(f"the step must be at least 1, not {step}")
        self.step, self.factor, self.stop_factor_lr = step, factor, stop_factor_lr
        #: The update at which the rate last fell.
        self.count = 0

    def __call__(self, num_update: int) -> float:
        if num_update < self.warmup_steps:
            return self.get_warmup_lr(num_update)
        if (drops := math.ceil((num_update - self.count) / self.step) - 1) > 0:
            self.count += drops * self.step
            self.base_lr = max(self.base_lr * self.factor**drops, self.stop_factor_lr)
        return self.base_lr


class MultiFactorScheduler(LRScheduler):
    """Multiplies `base_lr` by `factor` after each number of updates listed in `step`. It never goes back."""

    def __init__(
        self,
        step: Sequence[int],
        factor: float = 1,
        base_lr: float = 0.01,
        warmup_steps: int = 0,
        warmup_begin_lr: float = 0,
        warmup_mode: str = "linear",
    ) -> None:
        super().__init__(base_lr, warmup_steps, warmup_begin_lr, warmup_mode)
        _check_factor(factor)
        self.step, self.factor = list(step), factor
        if any(each < 1 for each in self.step) or any(a >= b for a, b in itertools.pairwise(self.step)):
            raise MXNetValueError(f"the steps must be at least 1 and rise, not {step}")
        self.cur_step_ind = self.count = 0

    def __call__(self, num_update: int) -> float:
        if num_update < self.warmup_steps:
            return self.get_warmup_lr(num_update)
        while self.cur_step_ind < len(self.step) and self.step[self.cur_step_ind] < num_update:
            self.count, self.base_lr = self.step[self.cur_step_ind], self.base_lr * self.factor
            self.cur_step_ind += 1
        return self.base_lr


class _CurveScheduler(LRScheduler):
    """Falls from the `base_lr` that it was made with to `final_lr`, between the warm-up and `max_update`."""

    def __init__(
        self,
        max_update: int,
        base_lr: float = 0.01,
        final_lr: float = 0,
        warmup_steps: int = 0,
        warmup_begin_lr: float = 0,
        warmup_mode: str = "linear",
    ) -> None:
        super().__init__(base_lr, warmup_steps, warmup_begin_lr, warmup_mode)
        if max_update < 1:
            raise MXNetValueError(f"max_update must be at least 1, not {max_update}")
        self.base_lr_orig, self.final_lr = base_lr, final_lr
        self.max_update, self.max_steps = max_update, max_update - warmup_steps

    def _height(self, progress: float) -> float:
        """Falls from 1 to 0 as `progress` goes from 0 to 1."""
        raise NotImplementedError

    def __call__(self, num_update: int) -> float:
        if num_update < self.warmup_steps:
            return self.get_warmup_lr(num_update)
        progress = 1.0 if num_update >= self.max_update else (num_update - self.warmup_steps) / self.max_steps
        self.base_lr = self.final_lr + (self.base_lr_orig - self.final_lr) * self._height(progress)
        return self.base_lr


class PolyScheduler(_CurveScheduler):
    """Falls from `base_lr` to `final_lr` at `max_update`, as ``(1 - progress) ** pwr``."""

    def __init__(
        self,
        max_update: int,
        base_lr: float = 0.01,
        pwr: float = 2,
        final_lr: float = 0,
        warmup_steps: int = 0,
        warmup_begin_lr: float = 0,
        warmup_mode: str = "linear",
    ) -> None:
        super().__init__(max_update, base_lr, final_lr, warmup_steps, warmup_begin_lr, warmup_mode)
        self.power = pwr

    def _height(self, progress: float) -> float:
        return (1 - progress) ** self.power


class CosineScheduler(_CurveScheduler):
    """Falls from `base_lr` to `final_lr` at `max_update`, along half a cosine wave."""

    def _height(self, progress: float) -> float:
        return (1 + math.cos(math.pi * progress)) / 2
