"""Scales the loss, so that small float16 gradients do not vanish, and skips the steps that overflow."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

from jmx import autograd
from jmx import ndarray as nd
from jmx.base import MXNetError, MXNetTypeError, bfloat16
from jmx.contrib.amp.activation import active_policy
from jmx.gluon import Trainer

_FIRST_SCALE, _LARGEST_SCALE = 2.0**16, 2.0**24
_CLEAN_STEPS_TO_DOUBLE = 2000


class LossScaler:
    """Halves the scale at each overflow, and doubles it after many steps without one."""

    def __init__(self, loss_scale: float = _FIRST_SCALE) -> None:
        self.loss_scale, self._clean_steps = loss_scale, 0

    def has_overflow(self, params: list[Any]) -> bool:
        """Whether some gradient is not finite. This reads one number from each device."""
        by_device = zip(*(each.list_grad() for each in params if each.grad_req != "null"))
        flags = [nd.multi_all_finite(*grads, num_arrays=len(grads)) for grads in by_device]
        if overflow := not all(flag.asscalar() for flag in flags):
            self.loss_scale, self._clean_steps = max(self.loss_scale / 2, 1), 0
        else:
            self._clean_steps += 1
            if self._clean_steps % _CLEAN_STEPS_TO_DOUBLE == 0:
                self.loss_scale = min(self.loss_scale * 2, _LARGEST_SCALE)
        return overflow


def init_trainer(optimizer_or_trainer: Any) -> None:
    """Make a `Trainer` undo the loss scale and skip steps that overflow. In bfloat16 neither is needed."""
    trainer, policy = optimizer_or_trainer, active_policy()
    if not isinstance(trainer, Trainer):
        raise MXNetTypeError(f"init_trainer takes a gluon.Trainer, not a {type(trainer).__name__}")
    if policy is None:
        raise MXNetError("call amp.init() before amp.init_trainer()")
    if "_amp_loss_scaler" in vars(trainer):
        return
    if policy.half == bfloat16:
        vars(trainer).update(_amp_loss_scaler=LossScaler(1.0), _amp_original_scale=trainer._scale)
        return
    # Workers skip the same steps only if each sees the summed gradients.
    if trainer._kvstore_params["update_on_kvstore"] or trainer._update_on_kvstore:
        raise MXNetError("loss scaling needs a Trainer with update_on_kvstore=False")
    trainer._kvstore_params["update_on_kvstore"] = False
    scaler, update = LossScaler(), trainer._update

    def update_unless_overflow(ignore_stale_grad: bool = False) -> None:
        fresh = [each for each in trainer._params if any(array._fresh_grad for array in each._data or ())]
        if not scaler.has_overflow(fresh):
            update(ignore_stale_grad)

    vars(trainer).update(
        _amp_loss_scaler=scaler, _amp_original_scale=trainer._scale, _update=update_unless_overflow
    )


def _scaler_of(trainer: Any) -> LossScaler:
    if not hasattr(trainer, "_amp_loss_scaler"):
        raise MXNetError("call amp.init_trainer(trainer) first")
    return trainer._amp_loss_scaler


@contextlib.contextmanager
def scale_loss(loss: Any, optimizer_or_trainer: Any) -> Iterator[Any]:
    """Gives the loss, or list of losses, to call backward on. The trainer's next step undoes the scale."""
    trainer, scale = optimizer_or_trainer, _scaler_of(optimizer_or_trainer).loss_scale
    trainer._scale = trainer._amp_original_scale / scale

    def scaled(each: Any) -> Any:
        with autograd.record(autograd.is_training()):
            return each if scale == 1 else nd.amp_cast(each, dtype="float32") * scale

    yield [scaled(each) for each in loss] if isinstance(loss, list | tuple) else scaled(loss)


def unscale(optimizer_or_trainer: Any) -> None:
    """Take the scale out of the gradients now, as is needed before clipping them."""
    trainer = optimizer_or_trainer
    _scaler_of(trainer)
    factor, trainer._scale = trainer._scale / trainer._amp_original_scale, trainer._amp_original_scale
    with autograd.pause():
        for parameter in trainer._params:
            for grad in parameter._grad or ():
                grad *= factor
