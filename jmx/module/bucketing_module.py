"""One set of parameters under a family of Symbols, such as a network unrolled to several lengths."""

from __future__ import annotations

import logging
import numbers
import os
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

from jmx import checkpoint, ndarray, symbol
from jmx.base import MXNetError, MXNetValueError
from jmx.checkpoint import Params, Path
from jmx.module.base_module import DEFAULT_INITIALIZER, DEFAULT_OPTIMIZER_PARAMS, BaseModule
from jmx.module.module import Module
from jmx.name import NameManager
from jmx.symbol import Symbol

SymbolMaker = Callable[[Any], tuple[Symbol, Sequence[str], Sequence[str] | None]]


class BucketingModule(BaseModule):
    """A `Module` for each `bucket_key` that the batches bring, all sharing their parameters and optimizer.

    `sym_gen(key)` gives the symbol, the data names and the label names. The symbol of `default_bucket_key`
    must have every parameter. The other arguments are those of `Module`.
    """

    def __init__(
        self,
        sym_gen: SymbolMaker,
        default_bucket_key: Hashable = None,
        logger: Any = logging,
        context: Any = None,
        work_load_list: Sequence[float] | None = None,
        fixed_param_names: Sequence[str] | None = None,
        state_names: Sequence[str] | None = None,
        group2ctxs: Any = None,
        compression_params: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(logger)
        if default_bucket_key is None:
            raise MXNetValueError("BucketingModule needs default_bucket_key")
        self._sym_gen, self._default_bucket_key = sym_gen, default_bucket_key
        self._options: dict[str, Any] = {
            "logger": logger,
            "context": context,
            "work_load_list": work_load_list,
            "state_names": state_names,
            "group2ctxs": group2ctxs,
            "compression_params": compression_params,
        }
        self._grad_req: Any = "write"
        self._monitor: Any = None
        #: Loaded from a checkpoint, to stand in for those of `sym_gen`.
        self._saved_symbols: Mapping[Hashable, Symbol] = {}
        self._fixed_param_names = list(fixed_param_names or ())
        self._default = self._curr_module = self._new_module(default_bucket_key)
        self._buckets = {default_bucket_key: self._default}
        self._curr_bucket_key = default_bucket_key

    def _call_sym_gen(self, key: Hashable) -> tuple[Symbol, Sequence[str], Sequence[str] | None]:
        with NameManager():  # Unnamed layers must get the same names in every bucket.
            return self._sym_gen(key)

    def _new_module(self, key: Hashable) -> Module:
        graph, data_names, label_names = self._call_sym_gen(key)
        graph, fixed = self._saved_symbols.get(key, graph), self._fixed_param_names
        if key != self._default_bucket_key:
            fixed = [name for name in graph.list_arguments() if name in fixed]
        return Module(graph, data_names, label_names, fixed_param_names=fixed, **self._options)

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
        """Bind the default bucket. The others are bound as their batches come."""
        if not self._begin_binding(for_training, inputs_need_grad, force_rebind):
            return
        shared = getattr(shared_module, "_default", shared_module)
        self._default.bind(data_shapes, label_shapes, for_training, inputs_need_grad, True, shared, grad_req)
        self._curr_module, self._curr_bucket_key = self._default, self._default_bucket_key
        self._buckets, self._grad_req = {self._default_bucket_key: self._default}, grad_req
        self.params_initialized = self._default.params_initialized
        self.optimizer_initialized = self._default.optimizer_initialized
        self.binded = True

    def _bucket(self, key: Hashable, data_shapes: Any, label_shapes: Any) -> Module:
        self._require(params=False)
        if key not in self._buckets:
            module, default = self._new_module(key), self._default
            if extra := {*module._param_names, *module._aux_names} - {
                *default._param_names,
                *default._aux_names,
            }:
                raise MXNetError(
                    f"bucket {key!r} has parameters that the default bucket lacks: {sorted(extra)}"
                )
            flags = self.for_training, self.inputs_need_grad
            module.bind(data_shapes, label_shapes, *flags, shared_module=default, grad_req=self._grad_req)
            if self._monitor is not None:
                module.install_monitor(self._monitor)
            self._buckets[key] = module
        return self._buckets[key]

    def _bucket_of(self, batch: Any) -> tuple[Hashable, Any, Any]:
        key = self._default_bucket_key if batch.bucket_key is None else batch.bucket_key
        if key not in self._buckets and not batch.provide_data:
            raise MXNetValueError(f"the first batch of bucket {key!r} needs provide_data")
        return key, batch.provide_data, batch.provide_label

    def switch_bucket(self, bucket_key: Hashable, data_shapes: Any, label_shapes: Any = None) -> None:
        """Make a bucket the current one, binding it if it is new."""
        self._curr_module, self._curr_bucket_key = (
            self._bucket(bucket_key, data_shapes, label_shapes),
            bucket_key,
        )

    def prepare(self, data_batch: Any, sparse_row_id_fn: Callable[..., Any] | None = None) -> None:
        self._bucket(*self._bucket_of(data_batch)).prepare(data_batch, sparse_row_id_fn)

    def get_params(self) -> tuple[Params, Params]:
        return self._default.get_params()

    def init_params(
        self,
        initializer: Any = DEFAULT_INITIALIZER,
        arg_params: Params | None = None,
        aux_params: Params | None = None,
        allow_missing: bool = False,
        force_init: bool = False,
        allow_extra: bool = False,
    ) -> None:
        if not self._keeps_params(force_init):
            self._default.init_params(initializer, arg_params, aux_params, allow_missing, True, allow_extra)
            self.params_initialized = True
            for module in self._buckets.values():
                module.params_initialized = True

    def init_optimizer(
        self,
        kvstore: Any = "local",
        optimizer: Any = "sgd",
        optimizer_params: Any = DEFAULT_OPTIMIZER_PARAMS,
        force_init: bool = False,
    ) -> None:
        if self._keeps_optimizer(force_init):
            return
        self._default.init_optimizer(kvstore, optimizer, optimizer_params, force_init=True)
        for module in self._buckets.values():
            module.borrow_optimizer(self._default)
        self.optimizer_initialized = True

    def forward(self, data_batch: Any, is_train: bool | None = None) -> None:
        self.switch_bucket(*self._bucket_of(data_batch))
        self._curr_module.forward(data_batch, is_train)

    def backward(self, out_grads: Any = None) -> None:
        self._curr_module.backward(out_grads)

    def update(self) -> None:
        self._curr_module.update()

    def update_metric(self, eval_metric: Any, labels: Any, pre_sliced: bool = False) -> None:
        self._curr_module.update_metric(eval_metric, labels, pre_sliced)

    def get_outputs(self, merge_multi_context: bool = True) -> list[Any]:
        return self._curr_module.get_outputs(merge_multi_context)

    def get_input_grads(self, merge_multi_context: bool = True) -> list[Any]:
        return self._curr_module.get_input_grads(merge_multi_context)

    def get_states(self, merge_multi_context: bool = True) -> list[Any]:
        return self._curr_module.get_states(merge_multi_context)

    def set_states(self, states: Any = None, value: float | None = None) -> None:
        self._curr_module.set_states(states, value)

    def install_monitor(self, mon: Any) -> None:
        self._monitor = mon
        for module in self._buckets.values():
            module.install_monitor(mon)

    def save_checkpoint(
        self, prefix: Path, epoch: int, remove_amp_cast: bool = False, *, save_optimizer_states: bool = False
    ) -> None:
        """Write the parameters, and the symbols of the buckets so far whose keys are integers."""
        stem = os.fspath(prefix)
        checkpoint.save_checkpoint(prefix, epoch, None, *self.get_params())
        if save_optimizer_states:
            self._default.save_optimizer_states(checkpoint.file_name(prefix, epoch, "states"))
        keys = [key for key in self._buckets if isinstance(key, numbers.Integral)]
        for key in keys:
            self._buckets[key].symbol.save(f"{stem}-{key}-symbol.json", remove_amp_cast=remove_amp_cast)
        ndarray.save(f"{stem}.buckets", [ndarray.array(keys, dtype="int32")] if keys else [])

    @staticmethod
    def load(
        prefix: Path,
        epoch: int,
        sym_gen: SymbolMaker | None = None,
        default_bucket_key: Hashable = None,
        *,
        load_optimizer_states: bool = False,
        **kwargs: Any,
    ) -> BucketingModule:
        """A module from `save_checkpoint`'s files, still to be bound. `sym_gen` makes any further buckets."""
        stem = os.fspath(prefix)
        keys = [
            key for array in ndarray.load(f"{stem}.buckets") for key in array.asnumpy().astype(int).tolist()
        ]
        symbols = {key: symbol.load(f"{stem}-{key}-symbol.json") for key in keys}
        params = checkpoint.load_params(prefix, epoch)
        module = BucketingModule.load_dict(symbols, sym_gen, default_bucket_key, *params, **kwargs)
        if load_optimizer_states:
            module._default._preload_opt_states = checkpoint.file_name(prefix, epoch, "states")
        return module

    @staticmethod
    def load_dict(
        sym_dict: Mapping[Any, Symbol] | None = None,
        sym_gen: SymbolMaker | None = None,
        default_bucket_key: Hashable = None,
        arg_params: Params | None = None,
        aux_params: Params | None = None,
        **kwargs: Any,
    ) -> BucketingModule:
        """As `load`, from symbols by bucket key and from parameters."""
        if sym_gen is None or arg_params is None:
            raise MXNetValueError("loading a BucketingModule needs sym_gen and the parameters")
        module = BucketingModule(sym_gen, default_bucket_key, **kwargs)
        module._saved_symbols = sym_dict or {}
        default = module._default = module._curr_module = module._new_module(default_bucket_key)
        module._buckets = {default_bucket_key: default}
        default._preload(arg_params, aux_params or {})
        module.params_initialized = True
        return module

    @property
    def symbol(self) -> Symbol:
        return self._curr_module.symbol

    @property
    def data_names(self) -> Sequence[str]:
        return self._curr_module.data_names

    @property
    def output_names(self) -> Sequence[str]:
        return self._curr_module.output_names

    @property
    def data_shapes(self) -> Any:
        return self._curr_module.data_shapes

    @property
    def label_shapes(self) -> Any:
        return self._curr_module.label_shapes

    @property
    def output_shapes(self) -> Any:
        return self._curr_module.output_shapes
