"""Checkpoints, and `FeedForward`, the interface that came before Module."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np

from jmx import io, metric
from jmx.base import MXNetValueError
from jmx.callback import BatchEndParam
from jmx.checkpoint import Params, Path, load_checkpoint, load_params, save_checkpoint
from jmx.module import BaseModule, BucketingModule, Module
from jmx.module.base_module import DEFAULT_INITIALIZER
from jmx.module.inputs import Padding
from jmx.ndarray import NDArray
from jmx.symbol import Symbol

__all__ = ["BatchEndParam", "FeedForward", "load_checkpoint", "load_params", "save_checkpoint"]

_FIT_OPTIONS = """
    eval_data eval_metric epoch_end_callback batch_end_callback kvstore logger work_load_list
    eval_end_callback eval_batch_end_callback
""".split()  # noqa: SIM905


class FeedForward:
    """A Symbol with its parameters, trained and run by a `Module`. It takes arrays as well as iterators.

    Args:
        symbol: A Symbol, or a function from a bucket key to one.
        epoch_size: The batches in an epoch, if not one pass over the data.
        numpy_batch_size: The batch size for data given as arrays.
        allow_extra_params: Whether `arg_params` and `aux_params` may hold names that `symbol` lacks.
        kwargs: The optimizer's arguments.
    """

    def __init__(
        self,
        symbol: Any,
        ctx: Any = None,
        num_epoch: int | None = None,
        epoch_size: int | None = None,
        optimizer: Any = "sgd",
        initializer: Any = DEFAULT_INITIALIZER,
        numpy_batch_size: int = 128,
        arg_params: Params | None = None,
        aux_params: Params | None = None,
        allow_extra_params: bool = False,
        begin_epoch: int = 0,
        **kwargs: Any,
    ) -> None:
        self.symbol: Any = symbol if isinstance(symbol, Symbol) else None
        self.sym_gen: Any = None if isinstance(symbol, Symbol) else symbol
        self.ctx, self.num_epoch, self.epoch_size, self.begin_epoch = ctx, num_epoch, epoch_size, begin_epoch
        self.optimizer, self.kwargs, self.initializer = optimizer, kwargs, initializer
        self.arg_params, self.aux_params = arg_params, aux_params
        self.numpy_batch_size, self.allow_extra_params = numpy_batch_size, allow_extra_params

    def _batches(self, X: Any, y: Any = None, training: bool = False) -> Any:
        if not isinstance(X, np.ndarray | NDArray):
            return X
        if y is None and training:
            raise MXNetValueError("training on an array needs its labels, y")
        y = np.zeros(len(X)) if y is None else y if isinstance(y, NDArray) else np.asarray(y)
        y = y.reshape(-1) if y.shape[1:] == (1,) else y
        batch_size = min(len(X), self.numpy_batch_size)
        return io.NDArrayIter(X, y, batch_size, training, "roll_over" if training else "pad")

    def _module(self, batches: Any, **options: Any) -> BaseModule:
        data_names = [desc[0] for desc in batches.provide_data]
        given_labels = [desc[0] for desc in batches.provide_label or ()]

        def with_names(graph: Symbol) -> tuple[Symbol, Sequence[str], Sequence[str]]:
            arguments = graph.list_arguments()
            return graph, data_names, [n for n in arguments if n in given_labels or n.endswith("label")]

        module: BaseModule
        if self.sym_gen is None:
            module = Module(*with_names(self.symbol), context=self.ctx, **options)
        else:
            key = batches.default_bucket_key
            module = BucketingModule(
                lambda key: with_names(self.sym_gen(key)), key, context=self.ctx, **options
            )
            self.symbol = module.symbol
        given = {**(self.arg_params or {}), **(self.aux_params or {})}
        if not self.allow_extra_params and (extra := given.keys() - set(self.symbol.list_inputs())):
            raise MXNetValueError(f"the symbol has no {sorted(extra)}; allow_extra_params=True ignores them")
        return module

    def _predictor(self, batches: Any) -> BaseModule:
        module = self._module(batches)
        module.bind(batches.provide_data, for_training=False)
        module.set_params(self.arg_params or {}, self.aux_params or {})
        return module

    def fit(
        self,
        X: Any,
        y: Any = None,
        eval_data: Any = None,
        eval_metric: Any = "acc",
        epoch_end_callback: Any = None,
        batch_end_callback: Any = None,
        kvstore: Any = "local",
        logger: Any = None,
        work_load_list: Sequence[float] | None = None,
        monitor: Any = None,
        eval_end_callback: Any = None,
        eval_batch_end_callback: Any = None,
    ) -> None:
        """Train. `eval_data` is an iterator, or a pair of data and labels. See `Module.fit`."""
        batches = self._batches(X, y, training=True)
        module = self._module(batches, logger=logger or logging, work_load_list=work_load_list)
        module.fit(
            batches
            if self.epoch_size is None
            else io.ResizeIter(batches, self.epoch_size, reset_internal=False),
            self._batches(*eval_data) if isinstance(eval_data, list | tuple) else eval_data,
            eval_metric,
            epoch_end_callback,
            batch_end_callback,
            kvstore,
            self.optimizer,
            self.kwargs,
            eval_end_callback,
            eval_batch_end_callback,
            self.initializer,
            self.arg_params,
            self.aux_params,
            allow_missing=True,
            begin_epoch=self.begin_epoch,
            num_epoch=self.num_epoch,
            monitor=monitor,
        )
        self.arg_params, self.aux_params = module.get_params()

    def predict(
        self, X: Any, num_batch: int | None = None, return_data: bool = False, reset: bool = True
    ) -> Any:
        """The output as a NumPy array, or a list if there are several; with `return_data`, also data and labels."""
        batches = self._batches(X)
        columns: list[list[list[NDArray]]] = [[], [], []] if return_data else [[]]
        for outputs, _, batch in self._predictor(batches).iter_predict(batches, num_batch, reset):
            strip = Padding.of(batch, batches.provide_data[0]).strip
            columns[0].append(outputs)
            for column, arrays in zip(columns[1:], (batch.data, batch.label)):
                column.append(list(map(strip, arrays)))
        merged = [[np.concatenate([p.asnumpy() for p in parts]) for parts in zip(*each)] for each in columns]
        results = tuple(arrays[0] if len(arrays) == 1 else arrays for arrays in merged)
        return results if return_data else results[0]

    def score(
        self,
        X: Any,
        eval_metric: Any = "acc",
        num_batch: int | None = None,
        batch_end_callback: Any = None,
        reset: bool = True,
    ) -> Any:
        """The value of `eval_metric` over an iterator."""
        eval_metric = metric.create(eval_metric)
        self._predictor(X).score(X, eval_metric, num_batch, batch_end_callback, reset=reset)
        return eval_metric.get_global()[1]

    def save(self, prefix: Path, epoch: int | None = None, remove_amp_cast: bool = True) -> None:
        """Write a checkpoint, by default as epoch `num_epoch`."""
        epoch = self.num_epoch if epoch is None else epoch
        if epoch is None or self.arg_params is None:
            raise MXNetValueError("saving needs an epoch and parameters; fit or load the model first")
        save_checkpoint(prefix, epoch, self.symbol, self.arg_params, self.aux_params or {}, remove_amp_cast)

    @staticmethod
    def load(prefix: Path, epoch: int, ctx: Any = None, **kwargs: Any) -> FeedForward:
        """The model of a checkpoint, which `fit` continues from `epoch`."""
        symbol, arg_params, aux_params = load_checkpoint(prefix, epoch)
        return FeedForward(
            symbol, ctx, arg_params=arg_params, aux_params=aux_params, begin_epoch=epoch, **kwargs
        )

    @staticmethod
    def create(symbol: Any, X: Any, y: Any = None, *args: Any, **kwargs: Any) -> FeedForward:
        """Make a model and `fit` it. The arguments of both are taken."""
        options = {key: kwargs.pop(key) for key in _FIT_OPTIONS if key in kwargs}
        model = FeedForward(symbol, *args, **kwargs)
        model.fit(X, y, **options)
        return model
