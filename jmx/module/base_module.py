"""The interface of every module, and the loops that are built on it."""

from __future__ import annotations

import itertools
import logging
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from jmx import metric, ndarray
from jmx.base import MXNetError, MXNetValueError
from jmx.callback import BatchEndParam
from jmx.checkpoint import Params, Path, read_params, write_params
from jmx.initializer import Uniform
from jmx.io import DataBatch
from jmx.module.inputs import Padding, check_input_names, parse_data_desc
from jmx.ndarray import NDArray

DEFAULT_INITIALIZER = Uniform(0.01)
DEFAULT_OPTIMIZER_PARAMS = (("learning_rate", 0.01),)

# Subclasses in detection code import these under MXNet's names.
_check_input_names, _parse_data_desc = check_input_names, parse_data_desc


def _as_list(items: Any) -> Sequence[Any]:
    return [] if items is None else items if isinstance(items, list | tuple) else [items]


def unknown_names(known: Iterable[str], *params: Params | None) -> list[str]:
    return sorted({name for each in params for name in each or ()}.difference(known))


def warn_of_unknown(known: Iterable[str], *params: Params | None) -> None:
    if names := unknown_names(known, *params):
        warnings.warn(f"the module has no {names}, so their values are unused", stacklevel=3)


def _call_each(callbacks: Any, *arguments: Any) -> None:
    for callback in _as_list(callbacks):
        callback(*arguments)


class BaseModule:
    """A computation with parameters. Its life goes `bind`, `init_params`, `init_optimizer`, and then steps.

    Subclasses supply those, and `forward`, `backward`, `update` and the getters. They inherit `fit`, `score`
    and `predict`.
    """

    def __init__(self, logger: Any = logging) -> None:
        self.logger = logger
        self.binded = self.for_training = self.inputs_need_grad = False
        self.params_initialized = self.optimizer_initialized = False
        self._symbol: Any = None
        #: Scratch memory that the module holds. It stays 0, as XLA plans that anew for each program.
        self._total_exec_bytes = 0

    def _require(self, params: bool = True, optimizer: bool = False) -> None:
        """Raise unless the module is bound, and has got as far as the arguments say."""
        if not self.binded:
            raise MXNetError("this module is not bound yet: call bind first")
        if params and not self.params_initialized:
            raise MXNetError("this module has no parameters yet: call init_params or set_params first")
        if optimizer and not self.optimizer_initialized:
            raise MXNetError("this module has no optimizer yet: call init_optimizer first")

    def _begin_binding(self, for_training: bool, inputs_need_grad: bool, force_rebind: bool) -> bool:
        """Whether `bind` has work to do. If so, the module counts as unbound until that has succeeded."""
        if self.binded and not force_rebind:
            self.logger.warning("Already bound, ignoring bind()")
            return False
        if inputs_need_grad and not for_training:
            raise MXNetValueError("inputs_need_grad needs for_training")
        self.binded, self.for_training, self.inputs_need_grad = False, for_training, inputs_need_grad
        return True

    def _keeps_params(self, force_init: bool) -> bool:
        """Whether `init_params` must leave the parameters as they are."""
        self._require(params=False)
        if keeps := self.params_initialized and not force_init:
            warnings.warn(
                "the parameters are set already; pass force_init=True to replace them", stacklevel=3
            )
        return keeps

    def _keeps_optimizer(self, force_init: bool) -> bool:
        """Whether `init_optimizer` must leave the optimizer as it is."""
        self._require()
        if keeps := self.optimizer_initialized and not force_init:
            self.logger.warning("the optimizer is set already; pass force_init=True to replace it")
        return keeps

    # The loops

    def forward_backward(self, data_batch: Any) -> None:
        """A training `forward`, then `backward`."""
        self.forward(data_batch, is_train=True)
        self.backward()

    def fit(
        self,
        train_data: Any,
        eval_data: Any = None,
        eval_metric: Any = "acc",
        epoch_end_callback: Any = None,
        batch_end_callback: Any = None,
        kvstore: Any = "local",
        optimizer: Any = "sgd",
        optimizer_params: Any = DEFAULT_OPTIMIZER_PARAMS,
        eval_end_callback: Any = None,
        eval_batch_end_callback: Any = None,
        initializer: Any = DEFAULT_INITIALIZER,
        arg_params: Params | None = None,
        aux_params: Params | None = None,
        allow_missing: bool = False,
        force_rebind: bool = False,
        force_init: bool = False,
        begin_epoch: int = 0,
        num_epoch: int | None = None,
        validation_metric: Any = None,
        monitor: Any = None,
        sparse_row_id_fn: Callable[..., Any] | None = None,
    ) -> None:
        """Bind, initialise, and train from `begin_epoch` up to `num_epoch`, scoring `eval_data` after each.

        Each callback may be a list. `epoch_end_callback` receives the epoch, the symbol, the arguments and the
        auxiliary states; the others receive a `BatchEndParam`.
        """
        if num_epoch is None:
            raise MXNetValueError("fit needs num_epoch")
        shapes = {"data_shapes": train_data.provide_data, "label_shapes": train_data.provide_label}
        self.bind(**shapes, for_training=True, force_rebind=force_rebind)
        if monitor is not None:
            self.install_monitor(monitor)
        given: dict[str, Any] = {"arg_params": arg_params, "aux_params": aux_params}
        self.init_params(initializer=initializer, **given, allow_missing=allow_missing, force_init=force_init)
        self.init_optimizer(kvstore=kvstore, optimizer=optimizer, optimizer_params=optimizer_params)
        eval_metric = metric.create(eval_metric)

        for epoch in range(begin_epoch, num_epoch):
            tic = time.time()
            eval_metric.reset()
            data_iter = iter(train_data)
            next_data_batch, nbatch = next(data_iter, None), 0
            if next_data_batch is None:
                raise MXNetValueError("train_data gave no batch; if it has been read before, reset() it")
            self.prepare(next_data_batch, sparse_row_id_fn=sparse_row_id_fn)
            while (data_batch := next_data_batch) is not None:
                if monitor is not None:
                    monitor.tic()
                self.forward_backward(data_batch)
                self.update()
                self._tally(eval_metric, data_batch)
                if monitor is not None:
                    monitor.toc_print()
                next_data_batch = next(data_iter, None)
                if end_of_batch := next_data_batch is None:
                    totals = eval_metric.get_global_name_value()  # Before a callback can reset them.
                else:
                    self.prepare(next_data_batch, sparse_row_id_fn=sparse_row_id_fn)
                if batch_end_callback is not None:
                    _call_each(batch_end_callback, BatchEndParam(epoch, nbatch, eval_metric, locals()))
                nbatch += 1
            self._log(epoch, "Train", totals)
            self.logger.info("Epoch[%d] Time cost=%.3f", epoch, time.time() - tic)

            arg_params, aux_params = self.get_params()
            self.set_params(arg_params, aux_params)  # Every device goes on from the mean of the statistics.
            _call_each(epoch_end_callback, epoch, self.symbol, arg_params, aux_params)
            if eval_data is not None:
                results = self.score(
                    eval_data,
                    eval_metric if validation_metric is None else validation_metric,
                    score_end_callback=eval_end_callback,
                    batch_end_callback=eval_batch_end_callback,
                    epoch=epoch,
                )
                self._log(epoch, "Validation", results)
            train_data.reset()

    def _log(self, epoch: int, stage: str, results: Sequence[tuple[str, float]]) -> None:
        for name, value in results:
            self.logger.info("Epoch[%d] %s-%s=%f", epoch, stage, name, value)

    def _tally(self, eval_metric: Any, batch: Any) -> None:
        if isinstance(batch, list):
            self.update_metric(eval_metric, [part.label for part in batch], pre_sliced=True)
        else:
            self.update_metric(eval_metric, batch.label)

    def _forward_each(self, batches: Any, count: int | None, reset: bool, row_ids: Any) -> Iterator[Any]:
        """Each of the first `count` batches, once the module has predicted it."""
        self._require()
        if reset:
            batches.reset()
        for batch in itertools.islice(batches, None if count is None or count < 0 else count):
            self.prepare(batch, sparse_row_id_fn=row_ids)
            self.forward(batch, is_train=False)
            yield batch

    def score(
        self,
        eval_data: Any,
        eval_metric: Any,
        num_batch: int | None = None,
        batch_end_callback: Any = None,
        score_end_callback: Any = None,
        reset: bool = True,
        epoch: int = 0,
        sparse_row_id_fn: Callable[..., Any] | None = None,
    ) -> list[tuple[str, float]]:
        """The names and values of `eval_metric` over `eval_data`, with the padding left out."""
        eval_metric, nbatch = metric.create(eval_metric), 0
        eval_metric.reset()
        for eval_batch in self._forward_each(eval_data, num_batch, reset, sparse_row_id_fn):
            self._tally(eval_metric, eval_batch)
            if batch_end_callback is not None:
                _call_each(batch_end_callback, BatchEndParam(epoch, nbatch, eval_metric, locals()))
            nbatch += 1
        _call_each(score_end_callback, BatchEndParam(epoch, nbatch, eval_metric, locals()))
        return eval_metric.get_global_name_value()

    def iter_predict(
        self,
        eval_data: Any,
        num_batch: int | None = None,
        reset: bool = True,
        sparse_row_id_fn: Callable[..., Any] | None = None,
    ) -> Iterator[tuple[list[NDArray], int, Any]]:
        """For each batch: the outputs without the padding, the batch's number, and the batch."""
        for number, batch in enumerate(self._forward_each(eval_data, num_batch, reset, sparse_row_id_fn)):
            padding = _padding(batch, eval_data)
            yield [padding.strip(output) for output in self.get_outputs()], number, batch

    def predict(
        self,
        eval_data: Any,
        num_batch: int | None = None,
        merge_batches: bool = True,
        reset: bool = True,
        always_output_list: bool = False,
        sparse_row_id_fn: Callable[..., Any] | None = None,
    ) -> Any:
        """The outputs for an iterator, or the first output for one array.

        One output comes as an array and several as a list. Without `merge_batches`, there is a list per batch.
        """
        if isinstance(eval_data, NDArray | np.ndarray):
            data = eval_data if isinstance(eval_data, NDArray) else ndarray.array(eval_data)
            self.forward(DataBatch([data]), is_train=False)
            return self.get_outputs()[0].copy()
        if not hasattr(eval_data, "reset") and reset:
            raise MXNetValueError(f"predict takes a DataIter or an array, not {type(eval_data).__name__}")
        parts, axes = [], []
        for outputs, number, batch in self.iter_predict(eval_data, num_batch, reset, sparse_row_id_fn):
            parts.append(outputs)
            if number == 0:
                axes = list(map(_padding(batch, eval_data).axis, self.get_outputs()))
        if not merge_batches or not parts:
            return parts
        merged = [_joined(column, axis) for column, axis in zip(zip(*parts, strict=True), axes)]
        return merged[0] if len(merged) == 1 and not always_output_list else merged

    # Parameters

    def get_params(self) -> tuple[Params, Params]:
        """The arguments and the auxiliary states, by name, on the CPU."""
        raise NotImplementedError

    def init_params(
        self,
        initializer: Any = DEFAULT_INITIALIZER,
        arg_params: Params | None = None,
        aux_params: Params | None = None,
        allow_missing: bool = False,
        force_init: bool = False,
        allow_extra: bool = False,
    ) -> None:
        """Take the parameters from the dicts or, where a dict is None, from `initializer`.

        With `allow_missing`, `initializer` also fills what a dict lacks. A misspelt name would then pass unseen,
        so names that the module does not have give a warning, unless `allow_extra`.
        """
        raise NotImplementedError

    def set_params(
        self,
        arg_params: Params,
        aux_params: Params,
        allow_missing: bool = False,
        force_init: bool = True,
        allow_extra: bool = False,
    ) -> None:
        """Assign the parameters. With `allow_missing`, those left out keep their values."""
        flags = {"allow_missing": allow_missing, "force_init": force_init, "allow_extra": allow_extra}
        self.init_params(initializer=None, arg_params=arg_params, aux_params=aux_params, **flags)

    def save_params(self, fname: Path) -> None:
        write_params(fname, *self.get_params())

    def load_params(self, fname: Path) -> None:
        self.set_params(*read_params(fname))

    def get_states(self, merge_multi_context: bool = True) -> list[Any]:
        """The inputs in `state_names`, which stay from one batch to the next."""
        self._require()
        return []

    def set_states(self, states: Any = None, value: float | None = None) -> None:
        """Assign what `get_states` gives, or fill every state with `value`."""
        self._require()
        if states or value:
            raise MXNetValueError("this module has no states")

    # What a subclass computes

    def bind(
        self,
        data_shapes: Any,
        label_shapes: Any = None,
        for_training: bool = True,
        inputs_need_grad: bool = False,
        force_rebind: bool = False,
        shared_module: Any = None,
        grad_req: Any = "write",
    ) -> None:
        """Make the arrays for inputs of these shapes, given as `DataDesc`s or pairs of name and shape.

        With `shared_module`, the parameters, their gradients and the optimizer are that module's own.
        """
        raise NotImplementedError

    def init_optimizer(
        self,
        kvstore: Any = "local",
        optimizer: Any = "sgd",
        optimizer_params: Any = DEFAULT_OPTIMIZER_PARAMS,
        force_init: bool = False,
    ) -> None:
        """Choose how `update` works. An optimizer given by name divides gradients by the batch size."""
        raise NotImplementedError

    def prepare(self, data_batch: Any, sparse_row_id_fn: Callable[..., Any] | None = None) -> None:
        """Get ready for a batch that comes next. `sparse_row_id_fn` is a hint: all rows are always at hand."""

    def forward(self, data_batch: Any, is_train: bool | None = None) -> None:
        """Compute the outputs. `is_train` defaults to `for_training`."""
        raise NotImplementedError

    def backward(self, out_grads: Any = None) -> None:
        """Compute the gradients. Outputs that are no loss layers need `out_grads`."""
        raise NotImplementedError

    def update(self) -> None:
        """Apply the optimizer to the gradients."""
        raise NotImplementedError

    def update_metric(self, eval_metric: Any, labels: Any, pre_sliced: bool = False) -> None:
        """Add the last outputs to `eval_metric`. With `pre_sliced`, `labels` has a list for each device."""
        raise NotImplementedError

    def get_outputs(self, merge_multi_context: bool = True) -> list[Any]:
        """The last outputs. Without `merge_multi_context`, each is a list with an array per device."""
        raise NotImplementedError

    def get_input_grads(self, merge_multi_context: bool = True) -> list[Any]:
        """The gradients of the data, if bound with `inputs_need_grad`."""
        raise NotImplementedError

    def install_monitor(self, mon: Any) -> None:
        raise NotImplementedError

    @property
    def symbol(self) -> Any:
        return self._symbol

    @property
    def data_names(self) -> Sequence[str]:
        raise NotImplementedError

    @property
    def output_names(self) -> Sequence[str]:
        raise NotImplementedError

    @property
    def data_shapes(self) -> Any:
        raise NotImplementedError

    @property
    def label_shapes(self) -> Any:
        raise NotImplementedError

    @property
    def output_shapes(self) -> Any:
        """Pairs of name and shape."""
        raise NotImplementedError


def _padding(batch: Any, source: Any) -> Padding:
    descs = getattr(batch, "provide_data", None) or getattr(source, "provide_data", None) or [None]
    return Padding.of(batch, descs[0])


def _joined(parts: Sequence[NDArray], axis: int) -> NDArray:
    """On the host, as a program for each number of batches would take longer to compile than this takes."""
    whole = np.concatenate([part.asnumpy() for part in parts], axis)
    return ndarray.array(whole, parts[0].context, whole.dtype)
