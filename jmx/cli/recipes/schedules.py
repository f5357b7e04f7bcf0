"""The learning-rate schedules that configs name, counted in epochs."""

from __future__ import annotations

from collections.abc import Sequence

from jmx.cli.recipes.options import ConfigError, Count, Fraction, NonNegative
from jmx.lr_scheduler import CosineScheduler, LRScheduler, MultiFactorScheduler


def constant() -> None:
    """The optimizer's rate throughout."""


def cosine(
    learning_rate: float, epochs: int, steps_per_epoch: int, warmup_epochs: NonNegative = 0
) -> LRScheduler:
    """A linear rise to the optimizer's rate, then half a cosine wave down to 0."""
    if warmup_epochs >= epochs:
        raise ConfigError(f"schedule.warmup_epochs must be less than epochs ({epochs}), not {warmup_epochs}")
    return CosineScheduler(
        epochs * steps_per_epoch, learning_rate, warmup_steps=int(warmup_epochs * steps_per_epoch)
    )


def steps(
    learning_rate: float, steps_per_epoch: int, after: Sequence[Count], factor: Fraction = 0.1
) -> LRScheduler:
    """The rate is multiplied by `factor` after each of the epochs in `after`."""
    return MultiFactorScheduler(
        [epoch * steps_per_epoch for epoch in sorted(set(after))], factor, learning_rate
    )
