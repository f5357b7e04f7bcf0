"""`Module`: a Symbol with its parameters and optimizer, on one or several devices."""

from __future__ import annotations

import itertools
import logging
import math
import warnings
from collections.abc import Sequence
from typing import Any

from jmx import checkpoint, ndarray
from jmx import optimizer as optimizers
from jmx.base import MXNetError, MXNetValueError
from jmx.checkpoint import Params, Path
from jmx.context import Context, cpu
from jmx.initializer import InitDesc
from jmx.io import DataDesc
from jmx.kvstore.updating import UpdatePath, store_for
from jmx.module.base_module import (
    DEFAULT_INITIALIZER,
    DEFAULT_OPTIMIZER_PARAMS,
    BaseModule,
    unknown_names,
    warn_of_unknown,
)
from jmx.module.executor_group import DataParallelExecutorGroup
from jmx.module.inputs import check_input_names, described, parse_data_desc, with_shape
from jmx.symbol import Symbol


class Module(BaseModule):
    """Runs and trains `symbol`. Each of its arguments that is no data, label or state is a parameter.

    Args:
        context: One context, or a list among which each batch is split, in the ratios of `work_load_list`.
        fixed_param_names: Parameters that training leaves alone.
        state_names: Inputs that come from `set_states` and not from the batches.
        group2ctxs: The context of each `ctx_group`: a dict, or a list with one for each of `context`.
        compression_params: For `KVStore.set_gradient_compression`.
    """

    def __init__(
        self,
        symbol: Symbol,
        data_names: Sequence[str] | None = ("data",),
        label_names: Sequence[str] | None = ("softmax_label",),
        logger: Any = logging,
        context: Context | Sequence[Context] | None = None,
        work_load_list: Sequence[float] | None = None,
        fixed_param_names: Sequence[str] | None = None,
        state_names: Sequence[str] | None = None,
        group2ctxs: Any = None,
        compression_params: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(logger)
        self._symbol, self._group2ctxs, self._compression_params = symbol, group2ctxs, compression_params
        self._context = (
            [cpu()] if context is None else [context] if isinstance(context, Context) else list(context)
        )
        self._work_load_list = work_load_list or [1] * len(self._context)
        if not self._context or len(self._work_load_list) != len(self._context):
            raise MXNetValueError("a module needs at least one context, and one work load for each")
        self._data_names = _checked(symbol, data_names, "data")
        self._label_names = _checked(symbol, label_names, "label")
        self._state_names = _checked(symbol, state_names, "state")
        self._fixed_param_names = _checked(symbol, fixed_param_names, "fixed_param")
        inputs = {*self._data_names, *self._label_names, *self._state_names}
        self._param_names = [name for name in symbol.list_arguments() if name not in inputs]
        self._aux_names, self._output_names = symbol.list_auxiliary_states(), symbol.list_outputs()
        self._arg_params: Params = {}
        self._aux_params: Params = {}
        self._exec_group: Any = None
        self._path: Any = None
        self._preload_opt_states: Path | None = None

    # Files

    @staticmethod
    def load(prefix: Path, epoch: int, load_optimizer_states: bool = False, **kwargs: Any) -> Module:
        """The module of a checkpoint, still to be bound. `kwargs` are those of `Module`."""
        symbol, arg_params, aux_params = checkpoint.load_checkpoint(prefix, epoch)
        module = Module(symbol, **kwargs)
        module._preload(arg_params, aux_params)
        if load_optimizer_states:
            module._preload_opt_states = checkpoint.file_name(prefix, epoch, "states")
        return module

    def _preload(self, arg_params: Params, aux_params: Params) -> None:
        """Hold parameters for `bind` to use."""
        self._arg_params = {name: array.copy() for name, array in arg_params.items()}
        self._aux_params = {name: array.copy() for name, array in aux_params.items()}
        for name in self._arg_params.keys() & set(self._aux_names):  # A file may not have marked them.
            self._aux_params[name] = self._arg_params.pop(name)
        self.params_initialized = True

    def save_checkpoint(
        self, prefix: Path, epoch: int, save_optimizer_states: bool = False, remove_amp_cast: bool = True
    ) -> None:
        """Write `prefix-symbol.json`, `prefix-<epoch>.params` and, if asked, `prefix-<epoch>.states`."""
        if save_optimizer_states:
            self.save_optimizer_states(checkpoint.file_name(prefix, epoch, "states"))
        checkpoint.save_checkpoint(prefix, epoch, self._symbol, *self.get_params(), remove_amp_cast)

    def save_optimizer_states(self, fname: Path) -> None:
        """Write the optimizer's states, with its counts of updates."""
        self._require(optimizer=True)
        self._path.save_states(fname)

    def load_optimizer_states(self, fname: Path) -> None:
        """Read what `save_optimizer_states` wrote, here or in MXNet."""
        self._require(optimizer=True)
        self._path.load_states(fname)

    # Binding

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
        if not self._begin_binding(for_training, inputs_need_grad, force_rebind):
            return
        if shared_module is not None and shared_module._exec_group is None:
            raise MXNetError("shared_module is not bound yet")
        if self._exec_group is not None and self.params_initialized:
            self._sync_params_from_devices()
        group = DataParallelExecutorGroup(
            self._symbol,
            self._context,
            self._work_load_list,
            *parse_data_desc(self._data_names, self._label_names, data_shapes, label_shapes),
            self._param_names,
            for_training,
            inputs_need_grad,
            None if shared_module is None else shared_module._exec_group,
            self.logger,
            self._fixed_param_names,
            grad_req,
            self._state_names,
            self._group2ctxs,
        )
        if shared_module is not None:
            self._arg_params, self._aux_params = shared_module._arg_params, shared_module._aux_params
            self.params_initialized = shared_module.params_initialized
        elif self.params_initialized:
            held = self._arg_params.keys() | self._aux_params.keys()
            # A loss layer's label counts as a parameter if `label_names` omits it, and needs no value.
            if missing := [
                n for n in self._param_names + self._aux_names if n not in held and "label" not in n
            ]:
                raise MXNetError(
                    f"the loaded parameters lack {missing}; are data_names and label_names right?"
                )
            group.set_params(self._arg_params, self._aux_params, allow_extra=True)
        self._exec_group, self._grad_req, self.binded = group, grad_req, True
        if shared_module is not None and shared_module.optimizer_initialized:
            self.borrow_optimizer(shared_module)
        elif self.optimizer_initialized:
            self._use(self._path)

    def reshape(self, data_shapes: Any, label_shapes: Any = None) -> None:
        """Take inputs of other shapes. `forward` does so by itself."""
        self._require(params=False)
        self._exec_group.reshape(
            *parse_data_desc(self._data_names, self._label_names, data_shapes, label_shapes)
        )

    def _fit_to(self, batch: Any, is_train: bool) -> None:
        """Reshape, if `batch` needs it."""
        group = self._exec_group
        data, labels = _shapes(batch, "data", group.data_layouts), None
        if len(data) != len(group.data_shapes):
            raise MXNetValueError(f"the batch has {len(data)} arrays for the data {group.data_names}")
        if self._label_names and (is_train or group.label_shapes):
            labels = _shapes(
                batch, "label", group.label_layouts or group.data_layouts[:1] * len(self._label_names)
            )
        if data == [desc.shape for desc in group.data_shapes] and (
            not labels or labels == [desc.shape for desc in group.label_shapes or ()]
        ):
            return
        templates = group.label_shapes or getattr(batch, "provide_label", None)
        layout = group.data_shapes[0].layout
        templates = templates or [DataDesc(name, (), layout=layout) for name in self._label_names]
        group.reshape(
            list(map(with_shape, group.data_shapes, data)),
            list(map(with_shape, described(templates), labels or ())),
        )

    # Parameters

    def get_params(self) -> tuple[Params, Params]:
        if self.binded or not self.params_initialized:
            self._require()
            self._sync_params_from_devices()
        return self._arg_params, self._aux_params

    def _sync_params_from_devices(self) -> None:
        self._exec_group.get_params(self._arg_params, self._aux_params)

    def init_params(
        self,
        initializer: Any = DEFAULT_INITIALIZER,
        arg_params: Params | None = None,
        aux_params: Params | None = None,
        allow_missing: bool = False,
        force_init: bool = False,
        allow_extra: bool = False,
    ) -> None:
        if self._keeps_params(force_init):
            return
        if allow_missing and not allow_extra:
            warn_of_unknown(self._symbol.list_inputs(), arg_params, aux_params)
        executor, attrs = self._exec_group.execs[0], self._symbol.attr_dict() if initializer else {}
        chosen: tuple[Params, Params] = {}, {}
        kinds = (
            (self._param_names, executor.arg_dict, arg_params),
            (self._aux_names, executor.aux_dict, aux_params),
        )
        for values, (names, bound, given) in zip(chosen, kinds):
            for name in sorted(names):
                like = bound[name]
                if given is not None and name in given:
                    values[name] = given[name]
                    if given[name].shape != like.shape:
                        raise MXNetValueError(f"{name} must have shape {like.shape}, not {given[name].shape}")
                elif not allow_missing and (given is not None or initializer is None):
                    raise MXNetError(f"no value is given for {name}; to go without, pass allow_missing=True")
                elif initializer is not None:
                    values[name] = ndarray.zeros(like.shape, cpu(), like.dtype)
                    initializer(InitDesc(name, attrs.get(name)), values[name])
        self._exec_group.set_params(*chosen)
        self._sync_params_from_devices()
        self.params_initialized = True

    def set_params(
        self,
        arg_params: Params,
        aux_params: Params,
        allow_missing: bool = False,
        force_init: bool = True,
        allow_extra: bool = False,
    ) -> None:
        extra = unknown_names(self._symbol.list_inputs(), arg_params, aux_params)
        if extra and allow_missing and not allow_extra:  # Else a misspelt name would pass unseen.
            raise MXNetValueError(f"the symbol has no {extra}; to skip them, pass allow_extra=True")
        super().set_params(arg_params, aux_params, allow_missing, force_init, allow_extra)

    # The optimizer

    def init_optimizer(
        self,
        kvstore: Any = "local",
        optimizer: Any = "sgd",
        optimizer_params: Any = DEFAULT_OPTIMIZER_PARAMS,
        force_init: bool = False,
    ) -> None:
        if self._keeps_optimizer(force_init):
            return
        store = store_for(kvstore, devices=len(self._context))
        workers = store.num_workers if store is not None and "async" not in store.type else 1
        rescale = 1 / (self._exec_group.batch_size * workers)
        if isinstance(optimizer, str):
            options = {"rescale_grad": rescale, **dict(optimizer_params or ())}
            options["param_idx2name"] = dict(enumerate(self._param_names))
            optimizer = optimizers.create(optimizer, sym=self._symbol, **options)
        elif not math.isclose(optimizer.rescale_grad, rescale):
            message = (
                f"the optimizer's rescale_grad is {optimizer.rescale_grad}, not 1 / batch size, {rescale}"
            )
            warnings.warn(message, stacklevel=2)
        names = _indexed(optimizer, self._param_names)
        path = UpdatePath(optimizer, names)
        path.connect(store, compression_params=self._compression_params)
        path.share(list(names), self._exec_group.param_arrays)
        self._use(path)
        if self._preload_opt_states is not None:
            self.load_optimizer_states(self._preload_opt_states)
            self._preload_opt_states = None

    def borrow_optimizer(self, shared_module: Module) -> None:
        """Use the optimizer of `shared_module`, and its states for the parameters of the same names."""
        shared_module._require(optimizer=True)
        self._use(shared_module._path)

    def _use(self, path: UpdatePath) -> None:
        indices = {name: index for index, name in path.names.items()}
        #: The index and the position in `param_arrays` of each parameter that has a gradient.
        self._trained = []
        for position, (name, grads) in enumerate(zip(self._param_names, self._exec_group.grad_arrays)):
            if grads[0] is not None:
                if name not in indices:
                    raise MXNetError(f"cannot borrow an optimizer that does not know the parameter {name}")
                self._trained.append((indices[name], position))
        self._path, self.optimizer_initialized = path, True

    @property
    def _optimizer(self) -> Any:
        return self._path and self._path.optimizer

    @property
    def _kvstore(self) -> Any:
        return self._path and self._path.store

    @property
    def _updater(self) -> Any:
        return self._path and self._path.updaters[0]

    # A step

    def forward(self, data_batch: Any, is_train: bool | None = None) -> None:
        """Compute the outputs for a batch of any shape, or for a list with a batch for each device."""
        self._require()
        is_train = self.for_training if is_train is None else is_train
        self._fit_to(data_batch, is_train)
        self._exec_group.forward(data_batch, is_train)

    def backward(self, out_grads: Any = None) -> None:
        self._require()
        self._exec_group.backward(out_grads)

    def update(self) -> None:
        self._require(optimizer=True)
        weights, grads = self._exec_group.param_arrays, self._exec_group.grad_arrays
        self._path.step(
            [index for index, _ in self._trained],
            [weights[position] for _, position in self._trained],
            [grads[position] for _, position in self._trained],
        )

    def update_metric(self, eval_metric: Any, labels: Any, pre_sliced: bool = False) -> None:
        self._require(params=False)
        self._exec_group.update_metric(eval_metric, labels, pre_sliced, self._label_names)

    def get_outputs(self, merge_multi_context: bool = True) -> list[Any]:
        self._require()
        return self._exec_group.get_outputs(merge_multi_context)

    def get_input_grads(self, merge_multi_context: bool = True) -> list[Any]:
        self._require()
        return self._exec_group.get_input_grads(merge_multi_context)

    def get_states(self, merge_multi_context: bool = True) -> list[Any]:
        self._require()
        return self._exec_group.get_states(merge_multi_context)

    def set_states(self, states: Any = None, value: float | None = None) -> None:
        self._require()
        self._exec_group.set_states(states, value)

    def install_monitor(self, mon: Any) -> None:
        self._require(params=False)
        self._exec_group.install_monitor(mon)

    @property
    def data_names(self) -> Sequence[str]:
        return self._data_names

    @property
    def label_names(self) -> Sequence[str]:
        return self._label_names

    @property
    def output_names(self) -> Sequence[str]:
        return self._output_names

    @property
    def data_shapes(self) -> list[DataDesc]:
        self._require(params=False)
        return self._exec_group.data_shapes

    @property
    def label_shapes(self) -> list[DataDesc] | None:
        self._require(params=False)
        return self._exec_group.label_shapes

    @property
    def _label_shapes(self) -> list[DataDesc] | None:
        """MXNet's tutorials pass this to `bind`."""
        return self.label_shapes if self.binded else None

    @property
    def output_shapes(self) -> Any:
        self._require(params=False)
        return self._exec_group.get_output_shapes()


def _indexed(optimizer: optimizers.Optimizer, names: Sequence[str]) -> dict[Any, str]:
    """`names` under their indices in `optimizer`. New ones get free indices, as it may serve other modules."""
    indices = {name: index for index, name in reversed(optimizer.idx2name.items())}
    free = (index for index in itertools.count() if index not in optimizer.idx2name)
    indexed = {indices[name] if name in indices else next(free): name for name in names}
    optimizer.idx2name = {**optimizer.idx2name, **indexed}
    return indexed


def _checked(symbol: Symbol, names: Sequence[str] | None, kind: str) -> list[str]:
    """A label may be one that only the metric reads."""
    listed = [names] if isinstance(names, str) else list(names or ())
    check_input_names(symbol, listed, kind, throw=kind != "label")
    return listed


def _shapes(batch: Any, part: str, axes: Sequence[int]) -> list[tuple[int, ...]]:
    """The shapes of a batch's data or labels. A list of batches, one per device, counts as their sum."""
    if not isinstance(batch, list):
        arrays = getattr(batch, part, None) or ()
        return [array.shape for array in (arrays if part == "data" else arrays[: len(axes)])]
    per_input = zip(*(_shapes(each, part, axes) for each in batch))
    return [
        tuple(sum(sizes) if i == axis else sizes[0] for i, sizes in enumerate(zip(*shapes)))
        for shapes, axis in zip(per_input, axes)
    ]
